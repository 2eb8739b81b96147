"""Every feature on a small and a large input on which nothing was tuned."""

import warnings
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tomlkit

import girih
from benchmarks.common import corpus, milliseconds, row, run_python, sample, table

LIMIT = 60  # seconds for each call
WHITE = "#ffffff"
JUMPS = [[[0, -1], [0, -2], [1, -2], [2, -2]], [[1, -1], [2, -1], [3, -1]]]


def example(name, **keys):
    return {"sample": {"path": str(corpus(name)), **keys}}


def tiles(name):
    return {"tileset": {"path": str(corpus(name))}}


def constrained(tables, *constraints, **objects):
    return tables | {"constraint": list(constraints), "objects": objects}


TOP_DOWN = example("ldtk/Typical_TopDown_example.ldtk")
LAKES = example("tiled/examples/isometric_grass_and_water.tmx")
HEXES = example("godot/hexagonal_map/map.tscn")
BLOB = tiles("tiled/tests/wangtiles/wangblob.tsx")
SHORES = tiles("tiled/tests/wangtiles/grassAndWater.tsx")
HILLS = tiles("markovjunior/MarchingHills.xml")
ROOMS = {"sample": {"path": str(sample("LessRooms"))}}
PAIRS = {"sample": {"path": str(sample("LessRooms")), "n": 2}}
JOINED = {"kind": "connected", "tiles": WHITE}
ONE = {"on": WHITE, "count": 1}
CONNECTED = constrained(ROOMS, JOINED)
OBJECTS = constrained(
    ROOMS,
    {"kind": "reachable", "from": "hero", "targets": "chest", "tiles": WHITE},
    {"kind": "separation", "tiles": "chest", "distance": 6},
    hero=ONE,
    chest=ONE | {"count": 12},
)
LOCKS = constrained(
    ROOMS,
    JOINED,
    {"kind": "progression", "from": "hero", "to": "exit", "tiles": WHITE}
    | {"locks": [["key", "door"], ["gem", "gate"]]},
    **{name: {"on": WHITE} for name in ("hero", "exit", "key", "door", "gem", "gate")},
)
JUMPING = constrained(
    example("vglc/Super Mario Bros/Processed/mario-[34]-1.txt", by_row=True),
    {"kind": "path", "from": "hero", "to": "flag", "no_traps": True}
    | {"moves": {"solid": ["X", "S", "?", "Q", "<", ">", "[", "]"], "jumps": JUMPS}},
    hero={"on": "-"},
    flag={"on": "-"},
)
CLASH = constrained(
    ROOMS,
    JOINED,
    {"kind": "pin", "tiles": WHITE, "at": [4, 4]},
    {"kind": "pin", "tiles": WHITE, "at": [-5, -5]},
    {"kind": "ban", "tiles": WHITE, "rect": [16, 0, 1, 17]},
    {"kind": "ban", "tiles": WHITE, "rect": [0, 16, 17, 1]},
)
PIECES = {
    "tiles": {"grass": {"weight": 30}, "barn": {"size": [4, 3]}, "tower": {"size": [2, 2]}},
    "constraint": [{"kind": "separation", "tiles": "tower", "distance": 5}],
}


def solved(problem, **keywords):
    result = girih.solve(problem, **{"seed": 1, "time_limit": LIMIT} | keywords)
    if result.status == "unknown":
        raise girih.OutOfTime
    return result


# Each job does what need not be timed, and returns the call to time.
def generate(file):
    return lambda: solved(girih.load(file))


def write(ending, file):
    return partial(solved(girih.load(file), backend="wfc").save, f"level.{ending}")


def verify(ending, file):
    return partial(girih.verify, girih.load(file), f"level.{ending}")


def repair(file):
    level = solved(problem := girih.load(file)).tiles.copy()
    random = np.random.default_rng(1)
    level.flat[random.integers(level.size, size=20)] = random.choice(level.ravel(), 20)
    return partial(solved, problem, repair=level)


def complete(file):
    level = solved(girih.load(file)).level
    return lambda: solved(girih.load(file, complete=level, redo=(4, 4, 16, 16)), seed=2)


def explain(file):
    return lambda: solved(girih.load(file)).conflict.lines()


def limited(function, file):
    return lambda: function(girih.load(file), time_limit=LIMIT)


def export(ending, file):
    return lambda: girih.export(girih.load(file), f"problem.{ending}", seed=1)


def batch(file):
    return lambda: list(girih.solve_many(girih.load(file), 100, seed=1, jobs=1))


def world(file):
    problem = girih.load(file)
    return lambda: girih.World(problem, seed=1).rect(10**6, 0, *problem.grid.size)


def places(size):
    return np.random.default_rng(1).integers(2, np.subtract(size, 2), (10, 2)).tolist()


def strokes(file):
    session = girih.Session(girih.load(file), seed=1, time_limit=LIMIT)
    session.prepare()
    names, cells = session.result.level.names, places(session.problem.grid.size)
    brushes = [names[y, x] for x, y in reversed(cells)]
    return lambda: [session.paint(tile, at=at) for tile, at in zip(brushes, cells, strict=True)]


def studio(file):
    def work():
        from tests.studios import serving

        with serving(file) as driver:
            driver.rest()
            names, cells = driver.names, places(driver["grid"]["size"])
            for at, (x, y) in zip(cells, reversed(cells), strict=True):
                assert not driver.paint(names[y, x], at).get("error")

    return work


def command(name, *words):
    return lambda file: partial(run_python, "-m", "girih", name, file, *words, kill_after=LIMIT)


def cases():
    """Each as a feature, its input, the two sizes, and a job for each way to call it."""
    generating = {"Python": generate, "command": command("generate", "--seed", 1, "-o", "a.json")}
    editing = {"Python": strokes, "studio, with opening": studio}
    yield "Map model", "isometric_grass_and_water.tmx", LAKES, (25, 200), generating
    yield "Map model", "Godot's hexagonal map", HEXES, (25, 200), {"Python": generate}
    yield "Learnt objects", "LDtk's top-down example", TOP_DOWN, (32, 256), generating
    yield "Objects", "LessRooms", OBJECTS, (48, 512), generating
    yield "Two locks", "LessRooms", LOCKS, (48, 512), generating
    yield "Movement", "Two Mario levels", JUMPING, ((50, 14), (1000, 14)), generating
    yield "Pieces", "Barns and towers", PIECES, (48, 1024), {"Python": generate}
    yield "3D", "MarchingHills", HILLS, ((16, 16, 4), (128, 128, 16)), {"Python": generate}
    for ending, name, tables, sizes in [
        ("tmx", "wangblob", BLOB, (48, 1024)),
        ("tmj", "wangblob", BLOB, (48, 1024)),
        ("csv", "wangblob", BLOB, (48, 1024)),
        ("json", "wangblob", BLOB, (48, 1024)),
        ("ldtk", "LDtk's top-down example", TOP_DOWN, (32, 256)),
        (
            "tscn",
            "Godot's hexagonal map",
            example(HEXES["sample"]["path"], model="adjacent"),
            (25, 512),
        ),
        ("vox", "MarchingHills", HILLS, ((16, 16, 4), (48, 48, 16))),
    ]:
        jobs = {"save": partial(write, ending), "verify": partial(verify, ending)}
        yield f"`.{ending}`", name, tables, sizes, jobs
    yield "Repair, 20 cells", "LessRooms, connected", CONNECTED, (48, 512), {"Python": repair}
    yield "Repair, 20 cells", "isometric_grass_and_water.tmx", LAKES, (25, 128), {"Python": repair}
    yield "Redo 16×16", "LessRooms, connected", CONNECTED, (48, 512), {"Python": complete}
    yield "Redo 16×16", "LDtk's top-down example", TOP_DOWN, (32, 256), {"Python": complete}
    yield "Explanation", "LessRooms, cut in two", CLASH, (48, 512), {"Python": explain}
    yield "Count", "LessRooms, n = 2", PAIRS, (3, 4), {"Python": partial(limited, girih.count)}
    yield "Marginals", "wangblob", BLOB, (32, 256), {"Python": partial(limited, girih.marginals)}
    linting = {"Python": partial(limited, girih.lint)}
    yield "Lint", "grassAndWater", SHORES, (32, 512), linting
    yield "Lint", "LDtk's top-down example", TOP_DOWN, (32, 256), linting
    yield "Lint", "MarchingHills", HILLS, ((16, 16, 4), (128, 128, 16)), linting
    yield (
        "Inspect",
        "LDtk's top-down example",
        TOP_DOWN,
        (32, 1024),
        {"command": command("inspect", "-o", "a.png")},
    )
    exporting = {f"to `.{ending}`": partial(export, ending) for ending in ("lp", "pb.txt")}
    yield "Export", "LessRooms, connected", CONNECTED, (16, 64), exporting
    comparing = command("compare", "--seeds", 2, "--report", "a.html")
    yield "Compare, 4 backends", "wangblob", BLOB, (8, 32), {"command": comparing}
    yield "Batch of 100", "LessRooms, connected", CONNECTED, (32, 128), {"Python": batch}
    yield "World", "wangblob", BLOB, (64, 1024), {"Python": world}
    yield "10 strokes", "LessRooms, two locks", LOCKS, (48, 256), editing
    yield "10 strokes", "LDtk's top-down example", TOP_DOWN, (32, 128), editing


def problem_file(tables, size):
    size = list(size) if isinstance(size, tuple) else [size, size]
    Path("problem.toml").write_text(tomlkit.dumps(tables | {"grid": {"size": size}}), "utf-8")
    return Path("problem.toml").absolute(), "×".join(map(str, size))


def cost(job, file):
    """CPU milliseconds, of this process or of a command."""
    try:
        call = job(file)
        if getattr(call, "func", None) is run_python:
            return 1000 * call().cpu_seconds
        return milliseconds(call)
    except girih.OutOfTime:
        return "out of time"


def sweep(_):
    """Loading counts, except for files and edits. The small input runs once before, to warm up."""
    warnings.simplefilter("ignore")
    table("Feature", "Input", "Small, large", "Call", "Small, ms", "Large, ms")
    for feature, name, tables, sizes, jobs in cases():
        times, texts = {way: [] for way in jobs}, []
        for size in (sizes[0], *sizes):
            with TemporaryDirectory() as folder, chdir(folder):
                file, text = problem_file(tables, size)
                texts.append(text)
                for way, job in jobs.items():
                    times[way].append(cost(job, file))
        for way, taken in times.items():
            row(feature, name, ", ".join(texts[1:]), way, *taken[1:])


PARTS = [sweep]
