"""Reports as headless Chromium shows them. A test that needs it skips without it."""

import html
import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from PIL import Image

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
]

# Reports forbid scripts, so they are read from a page that frames them.
_FRAME = """<!doctype html><meta charset="utf-8"><body style="margin: 0"><output hidden></output>
<script>
function look(page) {
  const all = (selector, root = page) => [...root.querySelectorAll(selector)];
  document.querySelector("output").textContent = JSON.stringify({
    title: page.title,
    text: page.body.innerText,
    tags: [...new Set(all("*").map(element => element.localName))],
    tables: all("table").map(table =>
      [...table.rows].map(row => [...row.cells].map(cell => cell.innerText))),
    pictures: all("img").map(image => image.alt),
    broken: all("img").filter(image => !image.naturalWidth).map(image => image.alt),
    links: all("[src], [href]").map(link => link.getAttribute("src") ?? link.getAttribute("href"))
      .filter(link => !/^(data:|#)/.test(link)),
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
  });
}
</script>
<iframe src="page.html" onload="look(this.contentDocument)"
        style="width: %dpx; height: 100vh; border: 0; display: block"></iframe>
"""


@dataclass
class Page:
    title: str
    text: str  # as a reader sees it
    tags: list[str]  # the kinds of element in it
    tables: list[list[list[str]]]
    pictures: list[str]  # each one's `alt`
    broken: list[str]  # those that did not load
    links: list[str]  # what it names outside itself
    overflows: bool  # it is wider than the window
    screenshot: Image.Image


def open_page(path, width=1280, height=1600):
    """Open a copy of an HTML file, away from anything that lay beside it."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        shutil.copy(path, folder / "page.html")
        (folder / "frame.html").write_text(_FRAME % width, encoding="utf-8")
        command = [
            chromium,
            *FLAGS,
            *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
            "--allow-file-access-from-files",
            f"--user-data-dir={folder / 'profile'}",
            f"--window-size={width},{height}",
            f"--screenshot={folder / 'page.png'}",
            "--dump-dom",
            (folder / "frame.html").as_uri(),
        ]
        dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
        seen = json.loads(html.unescape(re.search("<output.*?>(.*?)</output>", dom, re.S)[1]))
        with Image.open(folder / "page.png") as screenshot:
            return Page(**seen, screenshot=screenshot.convert("RGB"))
