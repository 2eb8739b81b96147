"""Hex, staggered, cube and graph grids."""

import pickle
from itertools import product

import numpy as np
import pytest

import girih
from girih.models.tiles.poses import FLAT, POINTED, compose, posed_side, ring_poses
from girih.models.topology.graph import Graph
from girih.models.topology.grid import Grid
from girih.models.topology.staggered import STAGGERS
from girih.models.verifier import violations
from tests.tiny import as_array
from tests.tiny_spaces import MAKERS, tiny_space

FREE = {"tiles": {"A": {}, "B": {}}}
TRIANGLE = {"cells": [[0, 0], [2, 0], [1, 2]], "edges": [[0, 1], [1, 2], [2, 0]]}


def drawn(problem):
    return sorted("".join(result.level.names.flat) for result in girih.levels(problem, seed=1))


@pytest.mark.parametrize(("space", "seed"), list(product(MAKERS, range(22))))
def test_the_verifier_accepts_just_what_the_twin_does(space, seed):
    problem, twin, valid = tiny_space(space, seed)
    problem = pickle.loads(pickle.dumps(problem))
    for names in list(product(twin.names, repeat=len(twin.cells)))[::11]:
        tiles = as_array(problem, dict(zip(twin.cells, names, strict=True)))
        assert bool(violations(problem, tiles)) != (tuple(tiles.flat) in valid)


@pytest.mark.parametrize(
    ("stagger", "slanted"),
    [
        ("y-odd", [[2, 0], [2, 2]]),
        ("y-even", [[0, 0], [0, 2]]),
        ("x-odd", [[0, 2], [2, 2]]),
        ("x-even", [[0, 0], [2, 0]]),
    ],
)
def test_hex_neighbours_are_those_of_tiled(stagger, slanted):
    grid = Grid((3, 3), (False, False), kind="hex", stagger=stagger)
    expected = [[0, 1], [2, 1], [1, 0], [1, 2], *slanted]
    assert sorted(grid.positions(grid.neighbours[4])) == sorted(expected)


def test_a_graph_keeps_every_edge_once_in_few_ports():
    pairs = {tuple(sorted(pair)) for pair in np.random.default_rng(1).integers(0, 40, (150, 2))}
    pairs = [[int(a), int(b)] for a, b in pairs if a != b]
    graph = Graph(np.zeros((40, 2)), pairs + [pair[::-1] for pair in pairs])
    cells, ports = np.nonzero(graph.neighbours >= 0)
    others = graph.neighbours[cells, ports]
    assert (graph.neighbours[others, ports ^ 1] == cells).all()
    assert sorted(np.stack([cells, others], 1)[cells < others].tolist()) == sorted(pairs)
    assert graph.neighbours.shape[1] <= np.bincount(cells).max() + 3


@pytest.mark.parametrize("ring", [POINTED, FLAT])
def test_the_poses_of_a_hexagon_compose(ring):
    for first, second, side in product(ring_poses(ring), ring_poses(ring), ring):
        after_both = posed_side(posed_side(side, first), second)
        assert posed_side(side, compose(second, first)) == after_both


@pytest.mark.parametrize("stagger", ["y-odd", "x-odd"])
@pytest.mark.parametrize(
    ("edges", "mirror", "variants"),
    [
        ("aaaaaa", True, 1),
        ("abaaba", True, 3),
        ("ababab", True, 2),
        ("abcaaa", False, 6),
        ("abcaaa", True, 12),
    ],
)
def test_a_hex_tile_turns_into_its_distinct_variants(stagger, edges, mirror, variants):
    tile = {"edges": list(edges), "rotate": True, "mirror": mirror}
    assert len(girih.load({"tiles": {"t": tile}}, stagger=stagger).palette) == variants


@pytest.mark.parametrize("stagger", STAGGERS)
def test_edges_with_a_direction_still_meet_when_hex_tiles_turn(stagger):
    """Each edge names its two corners, so the levels are the colourings of the corners."""
    pointed = stagger[0] == "y"
    tiles = {}
    for corners in {min(row[k:] + row[:k] for k in range(6)) for row in product("ab", repeat=6)}:
        edges = [[corners[k], corners[(k + 1) % 6]] for k in range(6)]
        clockwise = (0, 1, 5)  # the sides that are read that way round
        edges = [edge if k in clockwise else edge[::-1] for k, edge in enumerate(edges)]
        tiles["".join(corners)] = {"edges": edges, "rotate": True}
    problem = girih.load({"tiles": tiles}, stagger=stagger, size=(1, 2) if pointed else (2, 1))
    assert girih.count(problem) == 2**10
    result = girih.solve(girih.load({"tiles": tiles}, stagger=stagger, size=(9, 9)), seed=1)
    assert result.stats["backtracks"] == 0  # three tiles always agree on their shared corner


@pytest.mark.parametrize(("kind", "stagger"), list(product(["hex", "staggered"], STAGGERS)))
def test_an_example_keeps_its_own_rules_to_its_rim(kind, stagger):
    example = np.random.default_rng(1).integers(0, 9, (8, 7))
    problem = girih.load(example, kind=kind, stagger=stagger, n=3, size=(7, 8))
    assert girih.verify(problem, girih.Level.from_values(example)) == []
    assert (girih.solve(problem, seed=1).values == example).all()


@pytest.mark.parametrize(
    ("grid", "constraint", "message"),
    [
        ({"graph": TRIANGLE}, {"kind": "mirror", "axis": "x"}, "mirror has no meaning on a graph"),
        ({"graph": TRIANGLE}, {"kind": "max_run", "tiles": "A", "length": 1}, "straight run"),
        ({"graph": TRIANGLE}, {"kind": "forbid_block", "rows": ["AA"]}, "block has no meaning"),
        ({"graph": TRIANGLE}, {"kind": "ban", "tiles": "A", "sides": "all"}, "use at or mask"),
        ({"graph": TRIANGLE, "wrap": True}, None, "cannot wrap"),
        ({"graph": TRIANGLE | {"edges": [[0, 3]]}}, None, "two of the cells 0 to 2"),
        ({"graph": TRIANGLE | {"edges": [[0, 1, "in"]]}}, None, "must be two cells"),
        ({"kind": "graph"}, None, "needs graph"),
        ({"kind": "hex", "size": [4, 3], "wrap": True}, None, "height is even"),
        ({"kind": "hex", "size": [4, 4, 4]}, None, "cannot have the size"),
        ({"kind": "hex", "size": [4, 4]}, {"kind": "mirror", "axis": "y"}, "odd number of rows"),
        ({"kind": "square", "stagger": "y-odd"}, None, "has no stagger"),
        (
            {"kind": "hex"},
            {"kind": "path", "from": "A", "to": "B", "moves": {"solid": "A"}},
            "squares",
        ),
    ],
)
def test_what_has_no_meaning_is_refused(grid, constraint, message):
    with pytest.raises(girih.InputError, match=message):
        girih.load(FREE | {"grid": grid, "constraint": [constraint] * bool(constraint)})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"graph": TRIANGLE, "n": 2}, "flat rules about pairs"),
        ({"graph": TRIANGLE | {"edges": [[0, 1, "in", "out"]]}}, "do not say which tiles meet"),
        ({"kind": "hex", "ground": True}, "ground or by_row has no meaning"),
        ({"kind": "hex", "n": [3, 2]}, "side of a rhombus"),
        ({"kind": "cube"}, "for a square grid"),
    ],
)
def test_a_sample_that_cannot_teach_a_grid_is_refused(flags, message):
    with pytest.raises(girih.InputError, match=message):
        girih.load(["AABB"] * 4, **flags)


def test_a_square_example_teaches_a_graph():
    path = {"cells": TRIANGLE["cells"], "edges": [[0, 1, "east", "west"], [1, 2]]}
    assert drawn(girih.load(["ABC"], graph=path)) == ["ABA", "ABC", "BCB"]


@pytest.mark.parametrize(
    "tables",
    [
        FREE | {"sample": {"negative": ["AB"]}},
        {"sample": {"rows": ["AABBA"], "model": "adjacent", "negative": ["AB"]}},
        {"sample": {"rows": ["AABBA"], "n": [2, 1], "negative": ["AB"]}},
    ],
)
def test_a_negative_example_takes_out_just_its_pair(tables):
    assert drawn(girih.load(tables, size=(2, 1))) == ["AA", "BA", "BB"]


def test_a_small_negative_example_takes_out_the_patterns_that_hold_it(tmp_path):
    (tmp_path / "bad.txt").write_text("BB\n")
    problem = girih.load(["AAABABBA"], n=[3, 1], size=(3, 1), negative=tmp_path / "bad.txt")
    assert drawn(problem) == ["AAA", "AAB", "ABA", "BAB"]
    with pytest.raises(girih.InputError, match="none of the problem's tiles"):
        girih.load(["AAAB"], negative=["XY"])


def test_a_negative_hex_example_takes_out_its_rhombus():
    sample = {"rows": ["AAAA", "ABAA", "AAAA", "AAAA"], "n": 2, "wrap_input": True}
    flags = {"kind": "hex", "size": (4, 4), "wrap": True}
    assert girih.count(girih.load({"sample": sample}, **flags)) > 1
    assert drawn(girih.load({"sample": sample}, negative=["BA", "AA"], **flags)) == ["A" * 16]


@pytest.mark.parametrize("backend", ["gibbs", "anneal"])
@pytest.mark.parametrize(
    "grid",
    [
        {"kind": "hex", "size": [6, 6]},
        {"kind": "staggered", "size": [6, 6]},
        {"size": [3, 3, 3]},
        {"graph": TRIANGLE},
    ],
)
def test_soft_backends_keep_hard_rules_on_every_grid(grid, backend):
    rules = {"adjacency": {"forbid": [["B", "B"]]}, "score": [{"tiles": "B", "value": 1000}]}
    problem = girih.load(FREE | rules | {"grid": grid})
    held = girih.solve(problem, backend, seed=1).tiles.ravel() == 1
    assert held.mean() > 0.15
    assert not np.append(held, False)[problem.grid.neighbours[held]].any()


def test_the_field_model_learns_layers_in_3d():
    rows = ["AAAA"] * 4 + [""] + ["BBBB"] * 4
    problem = girih.load([*rows, "", *rows], model="field", size=(8, 8, 8))
    tiles = girih.solve(problem, "gibbs", seed=1).tiles
    assert (tiles[1:] != tiles[:-1]).mean() > 0.8 > 0.2 > (tiles[:, 1:] != tiles[:, :-1]).mean()
