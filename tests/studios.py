"""A studio that runs in this process, and its page in Chromium."""

import json
import shutil
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from girih import ProblemFile
from girih.studio.server import Server
from girih.studio.studio import Studio
from tests.browser import FLAGS

PATIENCE = 900  # seconds; kernels may have to be compiled, on a busy machine
SAMPLES = Path(__file__).parents[1] / "samples"
COAST = """\
# My coast

[tiles]
water = { color = "#0000ff" }  # the sea
sand = { color = "#ffff00" }
land = { color = "#00ff00" }

[adjacency]
forbid = [["water", "land"]]

[grid]
size = [16, 12]

# It is an island
[[constraint]]
name = "sea all round"
kind = "pin"
tiles = "water"
sides = "all"
"""


@contextmanager
def serving(source=None, seed=1, **flags):
    studio = Studio(source and ProblemFile(source, **flags), seed)
    server = Server(studio)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield Driver(studio, server.address)
    finally:
        server.stop()
        thread.join()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def endless(backend, problem, run, **options):
    """In place of a backend's `solve`."""
    while True:
        run.report("searching", 0.5)
        run.check_time()
        time.sleep(0.005)


class Driver:
    """Gives commands as the page does, and reads what the page would show."""

    def __init__(self, studio, address):
        self.studio, self.address = studio, address

    def __getitem__(self, part):
        return self.studio.screen[part]

    @property
    def session(self):
        return self.studio.editor.session

    def do(self, action, **keys):
        """The reply, once the background tasks are done too."""
        news = []
        with self.studio.screen.listening(news.append):
            self.studio.submit(json.dumps({"do": action, "ids": ["test"], "keys": keys}))
            replies = lambda: (one.get("reply") for one in news[:] if isinstance(one, dict))  # noqa: E731
            reply = until(lambda: next((one for one in replies() if one and one["ids"]), None))
        until(lambda: not self["busy"])
        return reply

    def stroke(self, tool, *positions, **keys):
        cells = [y * self["grid"]["size"][0] + x for x, y in positions]
        return self.do("stroke", tool=tool, cells=cells, **keys)

    def paint(self, brush, *positions, **keys):
        return self.stroke("paint", *positions, brush=brush, **keys)

    @property
    def names(self):
        return self.session.result.level.names

    def rest(self):
        """Wait for all that has been asked so far."""
        self.do("wait")


def chromium_path():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = [flag for flag in FLAGS if flag != "--headless"]
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=flags)
        yield browser
        browser.close()


class Tab:
    """The page, with ways to reach cells by the pointer."""

    def __init__(self, browser, driver, size=(1280, 760), **options):
        viewport = {"width": size[0], "height": size[1]}
        self.context = browser.new_context(viewport=viewport, **options)
        self.page, self.driver, self.errors = self.context.new_page(), driver, []
        self.page.set_default_timeout(1000 * PATIENCE)
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        self.page.goto(driver.address)
        self.rest()

    def evaluate(self, body, given=None):
        """Run a script that has the page's `state`, `send` and `viewport`, and `given`."""
        return self.page.evaluate(
            f"""async (given) => {{
              const {{ state, send }} = await import(new URL("state.js", document.baseURI));
              const {{ viewport }} = await import(new URL("stage.js", document.baseURI));
              {body}
            }}""",
            given,
        )

    def rest(self):
        """Wait until the server has done all that the page asked, and the page shows it."""
        script = """
            const deadline = Date.now() + 1000 * given;
            const frame = () => new Promise(requestAnimationFrame);
            // A reply may make the page ask for more, so it has to be found at rest twice.
            for (let rests = 0; rests < 2; rests = state.busy ? 0 : rests + 1) {
              await send("wait", {}, { quiet: true });
              do {
                if (Date.now() > deadline) return false;
                await frame();
              } while (state.busy);
              await frame();
            }
            return true;"""
        assert self.evaluate(script, PATIENCE)

    def point(self, x, y):
        """Where a cell is in the window."""
        view = self.driver.studio.editor.view
        centre = view.centres[y * self.driver["grid"]["size"][0] + x].tolist()
        return self.evaluate(
            """const { left, top } = viewport.canvas.getBoundingClientRect();
            const { x, y, zoom } = viewport.camera;
            return [left + x + given[0] * zoom, top + y + given[1] * zoom];""",
            centre,
        )

    def drag(self, *cells, wait=True):
        first, *rest = (self.point(*cell) for cell in cells)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point, steps=3)
        self.page.mouse.up()
        if wait:
            self.rest()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()
        self.rest()

    def choose(self, brush):
        self.page.locator(f"#palette [role=option][value={json.dumps(brush)}]").click()
        self.rest()
