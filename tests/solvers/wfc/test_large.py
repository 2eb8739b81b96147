"""Large levels, which are solved block by block. Here small ones count as large."""

from pathlib import Path

import numpy as np
import pytest

import girih
from girih.models import locality, strips
from girih.models.constraints.routes import components
from girih.solvers.wfc.large import drafting, mending, plan
from girih.solvers.wfc.large.layout import Layout

CAVE = [
    "##########",
    "#...##...#",
    "#........#",
    "#...##...#",
    "##.#####.#",
    "##.##....#",
    "#...#....#",
    "#...#.####",
    "#.....####",
    "##########",
]
COAST = {
    "tiles": {"~": {}, "s": {}, "g": {}, "T": {}},
    "adjacency": {"forbid": [list(pair) for pair in ("~g", "~T", "sT", "TT")]},
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(locality, "_LARGE", 2500)
    monkeypatch.setattr(plan, "_PITCHES", (32, 32))
    monkeypatch.setattr(plan, "_WIDE_MARGIN", 16)
    monkeypatch.setattr(strips, "_STRIP_CELLS", 500)


def cave(*constraints, size=(131, 100), n=3, grid=None, **flags):
    tables = {"sample": {"rows": CAVE, "n": n, "symmetry": 8}, "constraint": list(constraints)}
    tables["grid"] = grid or {}
    return girih.load(tables, size=size, **flags)


def coast(*constraints, size=(131, 100), grid=None, **flags):
    tables = COAST | {"constraint": list(constraints), "grid": grid or {}}
    return girih.load(tables, size=size, **flags)


def whole_violations(problem, tiles):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(locality, "_LARGE", np.inf)
        return girih.verify(problem, tiles)


WALLS = {"kind": "pin", "sides": "all", "tiles": "#"}
CONNECTED = {"kind": "connected", "tiles": "."}
HALF = {"kind": "count", "tiles": ".", "min": "50%"}
EXACT = {"kind": "count", "tiles": "g", "min": 2001, "max": 2001}
APART = {"kind": "separation", "tiles": "T", "distance": 5}
ROUTE = {"kind": "path", "from": [2, 2], "to": [-3, -3], "tiles": "s"}
RADII = np.hypot(*np.ogrid[-40:60, -45:86])
RING = {"mask": (RADII > 7) & (RADII < 52) & (np.arange(13100).reshape(100, 131) % 97 > 0)}
MEADOW = Path(__file__).parents[3] / "samples/meadow/meadow.tsx"
PROBLEMS = {
    "open": cave,
    "torus": lambda: cave(wrap=True),
    "narrow ring": lambda: cave(size=(400, 20), wrap=True),
    "pins": lambda: cave(WALLS, {"kind": "pin", "rect": [30, 31, 40, 2], "tiles": "."}),
    "connected": lambda: cave(CONNECTED, WALLS, n=2),
    "connected torus": lambda: cave(CONNECTED, wrap=True, n=2),
    "exact count": lambda: coast({"kind": "count", "tiles": "g", "min": 4001, "max": 4001}),
    "count and connected": lambda: cave(CONNECTED, HALF, n=2),
    "separation": lambda: coast(APART, wrap=True),
    "runs": lambda: coast({"kind": "max_run", "tiles": "~", "length": 3}),
    "hex": lambda: coast({"kind": "connected", "tiles": ["s", "g"]}, grid={"kind": "hex"}),
    "hex torus": lambda: coast(grid={"kind": "hex", "stagger": "x-even"}, size=98, wrap=True),
    "mask": lambda: cave(grid=RING),
    "masked torus": lambda: cave(WALLS, grid=RING, wrap=True),
    "masked goals": lambda: cave(CONNECTED, HALF, grid=RING, n=2),
    "masked hexes": lambda: coast(APART, EXACT, grid=RING | {"kind": "hex"}),
    "masked cubes": lambda: coast(size=(131, 100, 2), grid={"mask": np.stack([RING["mask"]] * 2)}),
    "route": lambda: coast(ROUTE),
    "route on a torus": lambda: coast(ROUTE, EXACT, wrap=True),
    "route and connected": lambda: cave(CONNECTED, ROUTE | {"tiles": "."}, n=2),
    "terrains": lambda: girih.load(MEADOW, size=(131, 100), wrap=True),
    "cubes": lambda: coast({"kind": "pin", "at": [33, 33, 1], "tiles": "T"}, size=(70, 81, 3)),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_blocks_make_one_valid_level_on_any_number_of_threads(name):
    problem = PROBLEMS[name]()
    one, three, other = (
        girih.solve(problem, seed=seed, threads=threads)
        for seed, threads in [(1, 1), (1, 3), (2, 2)]
    )
    assert set(one.stats["steps"]) - {"mending"} == {"blocks"}
    assert "slots" not in vars(problem)
    assert np.array_equal(one.tiles, three.tiles) and not np.array_equal(one.tiles, other.tiles)
    assert not whole_violations(problem, one.tiles)


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("size", [(64, 51), (97, 130), (300, 9)])
def test_blocks_that_overlap_never_run_together(size, wrap):
    problem = cave(size=size, wrap=wrap)
    layout, covers = Layout(problem, 32, 2, 10), {}
    for block in layout.blocks:
        covers[block] = np.zeros(problem.grid.shape, bool)
        covers[block][layout.cells(block)] = True
        assert covers[block].sum() == np.prod(layout.size)
        met = {other for other in covers if (covers[other] & covers[block]).any()}
        assert met - {block} <= set(layout.earlier(block))
    assert np.any(list(covers.values()), axis=0).all()


@pytest.mark.parametrize("wrap", [False, True])
def test_a_larger_block_fills_the_hole_of_one_that_fails(monkeypatch, wrap):
    fill, problem = drafting._fill, cave(size=131, wrap=wrap)
    layout = Layout(problem, 32, 2, 10)
    failing = [layout.blocks[4], layout.blocks[-1]]

    def sometimes(canvas, template, lessons, block, run):
        fails = block in failing and template.layout.size == layout.size
        return None if fails else fill(canvas, template, lessons, block, run)

    monkeypatch.setattr(drafting, "_fill", sometimes)
    result = girih.solve(problem, seed=1)
    assert result.stats["steps"] == ["blocks"] and not whole_violations(problem, result.tiles)


def test_the_whole_level_is_searched_where_blocks_cannot_do():
    mirrored = girih.solve(coast({"kind": "mirror", "axis": "x"}), seed=1)
    assert mirrored.status == "solved" and "blocks" not in mirrored.stats["steps"]
    pins = ({"kind": "pin", "at": [60 + n, 50], "tiles": tile} for n, tile in enumerate("~T"))
    assert girih.solve(coast(*pins), seed=1).status == "unsatisfiable"


def test_the_time_limit_ends_all_threads():
    result = girih.solve(cave(size=2000), seed=1, time_limit=0.05, threads=2)
    assert result.status == "unknown"


def test_cancelling_ends_the_mending(monkeypatch):
    improve = mending._improve

    def cancelling(*arguments):
        arguments[-1].cancel()
        return improve(*arguments)

    monkeypatch.setattr(mending, "_improve", cancelling)
    result = girih.solve(cave(CONNECTED, n=2), seed=1, threads=2)
    assert (result.status, result.stats["steps"]) == ("unknown", ["blocks", "mending"])


def test_seams_stand_out_no_more_than_lines_do_in_a_search_of_the_whole(monkeypatch):
    def unevenness():
        level = girih.solve(cave(size=(200, 1500)), seed=1).tiles
        edges = (np.diff(level, axis=1) != 0).mean(axis=0)[12:-12]
        return np.abs(edges / edges.mean() - 1).max()

    in_blocks = unevenness()
    monkeypatch.setattr(locality, "_LARGE", np.inf)
    assert in_blocks < 1.5 * unevenness()


def test_terrains_go_on_across_seams():
    level = girih.solve(girih.load(MEADOW, size=(200, 1500)), seed=1).tiles
    edges = (np.diff(level, axis=1) != 0).mean(axis=0)[12:-12]
    assert np.abs(edges / edges.mean() - 1).max() < 0.3


@pytest.mark.parametrize(
    "name", ["open", "torus", "hex", "hex torus", "cubes", "masked torus", "masked hexes"]
)
def test_strips_find_what_a_check_of_the_whole_level_finds(name):
    problem, random = PROBLEMS[name](), np.random.default_rng(1)
    problem, level = problem.with_only([]), girih.solve(problem, seed=1).tiles
    broken = 0
    for row in range(problem.grid.size[1]):
        tiles = level.copy()
        columns = np.flatnonzero((tiles[..., row, :] >= 0).reshape(-1, tiles.shape[-1]).all(axis=0))
        if len(columns):
            column = random.choice(columns[[0, -1, len(columns) // 4]])
            tiles[..., row, column] = random.integers(len(problem.palette))
        found = whole_violations(problem, tiles)
        assert strips.strips_keep_rules(problem, tiles.ravel()) == (not found)
        broken += bool(found)
    assert broken > 10


BRIDGE = {"+": {"exits": [["east", "west"], ["north", "south"]]}, "-": {"exits": ["east", "west"]}}


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize(
    ("tiles", "size", "grid"),
    [
        ({}, (1, 80), {}),
        ({}, (131, 100), RING),
        ({}, (9, 8, 7), {}),
        ({}, (30, 40), {"kind": "hex", "stagger": "x-odd"}),
        ({}, (30, 40), {"kind": "staggered"}),
        (BRIDGE, (31, 40), {}),
    ],
)
def test_parts_are_the_components(tiles, size, grid, wrap):
    walked = {"kind": "connected", "tiles": [".", *tiles]}
    tables = {"tiles": {".": {}, "#": {}, "~": {}} | tiles, "grid": grid, "constraint": [walked]}
    problem, random = girih.load(tables, size=size, wrap=wrap), np.random.default_rng(1)
    [connected] = problem.global_primitives
    level = random.integers(len(problem.palette), size=problem.grid.cells)
    level[problem.grid.numbers.ravel() < 0] = -1
    parts, nodes = connected.parts(level), np.flatnonzero(connected.network.nodes(level))
    ours, theirs = parts.at(nodes), components(connected.network, level)[nodes]
    assert parts.number == len(set(theirs)) == len(set(zip(ours, theirs, strict=True))) > 10
