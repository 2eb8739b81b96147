import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from PIL import Image

import girih
from girih.solvers.wfc import blocks as wfc_blocks
from girih.worlds import World, blocks, strips

COAST = {"tiles": {"W": {}, "S": {}, "L": {}}, "adjacency": {"forbid": [["W", "L"]]}}
ROOMS = ["#####.", "#...#.", "#.....", "#...#.", "##.##.", "......"]
GUMIN = ["samples/Knot.png", "samples/Town.png", "tilesets/Castle.xml", "tilesets/Summer.xml"]


def load(source, side, depth=(), kind=None, **flags):
    problem = girih.load(source, size=(side, side, *depth), **flags)
    if kind in (None, "square"):
        return problem
    rules, grid = replace(problem.rules, adjacency={}), replace(problem.grid, kind=kind)
    return replace(problem, rules=rules, grid=grid)


def check_nine_chunks(source, side=16, **flags):
    """Far out, in opposite orders and in two worlds: equal, and valid when joined."""
    world = World(load(source, side, **flags), seed=1)
    twin = pickle.loads(pickle.dumps(world))
    columns, rows = [10**6 // side + step for step in range(3)], [-2, -1, 0]
    places = list(product(columns, rows))
    chunks = {place: world.chunk(*place).tiles for place in places}
    twin.chunk(5, 5)
    assert all((twin.chunk(*place).tiles == chunks[place]).all() for place in places[::-1])
    joined = np.block([[chunks[column, row] for column in columns] for row in rows])
    assert girih.verify(load(source, 3 * side, **flags), joined) == []
    assert len({chunk.tobytes() for chunk in chunks.values()}) == 9
    return world


def test_coast_has_no_bad_pair_on_any_seam():
    check_nine_chunks(COAST, 16)


@pytest.mark.parametrize("name", GUMIN)
def test_gumins_samples(corpus, name):
    world = check_nine_chunks(corpus / "gumin" / name, 48)
    tiles = world.rect(0, 0, 300, 300).tiles
    # The background repeats after 24 cells, and blocks after 46: neither may come through.
    agreement = [(tiles[:, lag:] == tiles[:, :-lag]).mean() for lag in (24, 46, 37)]
    assert max(agreement) - agreement[-1] < 0.06


@pytest.mark.parametrize(
    "constraint",
    [
        girih.Separation("W", 7),
        girih.Separation("W", 30),
        girih.MaxRun("S", 2),
        girih.ForbidBlock(["W?W", "?S?"]),
        girih.Ban("W"),
    ],
    ids=lambda constraint: constraint.kind,
)
@pytest.mark.parametrize("kind", ["square", "hex"])
def test_constraints_on_nearby_cells_hold_across_seams(constraint, kind):
    check_nine_chunks(COAST, 40, kind=kind, constraints=[constraint])


@pytest.mark.parametrize("kind", ["square", "hex", "staggered"])
def test_windows_hold_across_seams(kind):
    source = {"sample": {"rows": ROOMS, "n": 2, "wrap_input": True}}
    world = check_nine_chunks(source, 32, kind=kind)
    odd = world.rect(3, 5, 20, 20)
    assert girih.verify(odd.problem, odd.tiles) == []


@pytest.mark.parametrize(
    ("rules", "settings"),
    [
        ({"tiles": COAST["tiles"]}, {}),
        ({"tiles": COAST["tiles"]}, {"backend": "anneal", "sweeps": 30}),
        (COAST, {"sweeps": 20, "backend": "gibbs"}),
        (
            COAST | {"constraint": [{"kind": "max_run", "tiles": "W", "length": 4}]},
            {"sweeps": 4, "backend": "gibbs"},
        ),
    ],
)
def test_soft_fields_form_patches_across_the_walls(rules, settings):
    world = check_nine_chunks(rules | {"potentials": {"same": 4}, "solve": settings}, 40)
    tiles = world.rect(10**6, -80, 160, 120).tiles
    assert (tiles[:, 1:] == tiles[:, :-1]).mean(axis=0).min() > 0.65  # unrelated cells: 0.33


def test_a_3d_world_keeps_its_depth_and_its_floor():
    check_nine_chunks(COAST, depth=[3], constraints=[girih.Pin("L", sides="bottom")])


def test_a_block_that_runs_out_of_work_leaves_no_trace(monkeypatch):
    monkeypatch.setattr(wfc_blocks, "_WORK_PER_SLOT", 10)
    monkeypatch.setattr(blocks, "_MOST_FAILURES", 1)
    unlike = {"forbid": [[tile, tile] for tile in COAST["tiles"]]}
    done, refill = [], wfc_blocks.BlockRefill.__call__
    monkeypatch.setattr(
        wfc_blocks.BlockRefill, "__call__", lambda *given: done.append(refill(*given)) or done[-1]
    )
    check_nine_chunks(COAST | {"adjacency": unlike}, 100)
    assert 0.05 < np.mean(done) < 0.9


def test_the_world_depends_on_the_seed_but_not_on_chunks_or_threads():
    world, other = (World(girih.load(COAST, size=(side, side)), seed=1) for side in (100, 7))
    with ThreadPoolExecutor(4) as threads:
        chunks = list(threads.map(lambda column: world.chunk(column, 10**30).tiles, range(8)))
    assert (np.hstack(chunks) == other.rect(0, 10**32, 800, 100).tiles).all()
    assert (World(world.problem, seed=2).chunk(0, 10**30).tiles != chunks[0]).mean() > 0.5


def test_rules_that_repeat_after_five_and_seven_cells():
    problem = girih.load(np.arange(35).reshape(5, 7), n=2, wrap_input=True, size=(35, 35))
    assert set(np.bincount(World(problem).chunk(-1, 1).tiles.ravel())) == {35}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"connected": "L"}, r"constraint 1 \(connected\).*cannot hold in an endless world"),
        ({"constraints": [girih.Count("L", max=3)]}, "count"),
        ({"constraints": [girih.Mirror("x")]}, "mirror"),
        ({"constraints": [girih.Pin("L", sides="top")]}, "pin"),
        ({"constraints": [girih.Separation("L", 999)]}, "at most 100 cells"),
        ({"mask": np.ones((4, 4), bool)}, "no mask"),
    ],
)
def test_what_needs_edges_is_refused(flags, message):
    with pytest.raises(girih.InputError, match=message):
        World(girih.load(COAST, size=(4, 4), **flags))


def test_rules_without_a_world_are_refused(cases):
    for problem, message in [
        (girih.load(ROOMS, ground=True), "ground"),
        (girih.load(["AB", "CD"], n=2, size=(2, 2)), "cannot fill even"),
        (girih.load(cases / "local/jeandel_rao.toml"), "none was found"),
    ]:
        with pytest.raises(girih.InputError, match=message):
            World(problem, seed=1)
    with pytest.raises(girih.Unsupported, match='"wfc"'):
        World(girih.load(COAST), backend="csp")


def test_a_streamed_file_keeps_the_permissions_of_an_older_one(tmp_path, monkeypatch):
    monkeypatch.setattr(strips, "_WHOLE_CELLS", 0)
    (path := tmp_path / "world.txt").touch(0o600)
    mode = path.stat().st_mode
    World(girih.load(COAST), seed=1).save((0, 0, 5, 4), path)
    assert (path.stat().st_mode, len(path.read_text().split())) == (mode, 4)


@pytest.mark.parametrize("depth", [(), (3,)])
def test_a_streamed_file_equals_one_written_whole(tmp_path, monkeypatch, depth):
    world = World(girih.load(COAST, size=(8, 8, *depth)), seed=1)
    endings = [".npy"] if depth else [".npy", ".txt", ".csv", ".png"]
    world.rect(-9, 3, 50, 41).save(*(tmp_path / f"whole{ending}" for ending in endings), scale=2)
    for name, value in {"_WHOLE_CELLS": 0, "_STRIP_CELLS": 500, "_STRIP_PIXELS": 700}.items():
        monkeypatch.setattr(strips, name, value)
    monkeypatch.delattr(girih.Result, "save")
    world.save((-9, 3, 50, 41), *(tmp_path / f"strips{ending}" for ending in endings), scale=2)

    def content(path):
        if path.suffix != ".png":
            return path.read_bytes()
        with Image.open(path) as image:
            return image.tobytes(), image.size, image.info["seed"]

    for ending in endings:
        assert content(tmp_path / f"strips{ending}") == content(tmp_path / f"whole{ending}")


def test_an_interrupted_stream_leaves_the_older_file(tmp_path, monkeypatch):
    monkeypatch.setattr(strips, "_STRIP_CELLS", 4096)

    def interrupt(stage, done):
        if done:
            raise KeyboardInterrupt

    (path := tmp_path / "a.npy").write_text("older")
    with pytest.raises(KeyboardInterrupt):
        World(girih.load(COAST)).save((0, 0, 1024, 10**5), path, on_progress=interrupt)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["older"]
