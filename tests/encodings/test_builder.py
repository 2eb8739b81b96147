"""Levels in which most slots are decided, as when a window is drawn again."""

from itertools import product

import numpy as np
import pytest

import girih
from girih.solvers import backend_named
from girih.solvers.backend import Run

JUMPS = girih.Moves("A", [[[0, -1], [1, -1], [2, -1]], [[1, -1], [2, -2]]])


def drawn(level, *constraints, wrap=False):
    rows = ["".join("AB?"[tile] for tile in row) for row in level]
    spec = {"tiles": {"A": {}, "B": {}}, "grid": {"size": level.shape[::-1], "wrap": wrap}}
    return girih.load(spec, constraints=[girih.Pin(rows=rows), *constraints])


@pytest.mark.parametrize("seed", range(48))
def test_the_shrunken_graph_keeps_every_level(seed):
    random = np.random.default_rng(seed)
    low, ends = int(random.integers(10, 15)), ([0, 0], [-1, -1])
    constraint, share = [
        (girih.Connected("B"), 0.75),
        (girih.Acyclic("B"), 0.4),
        (girih.Path(*ends, "B", min_length=low), 0.75),
        (girih.Path(*ends, "B", max_length=low), 0.75),
        (girih.Path(*ends, "B", reachable=False), 0.7),
        (girih.Path(*ends, moves=JUMPS, min_length=7, max_length=low - 3), 0.7),
    ][seed % 6]
    whole = girih.load({"tiles": {"A": {}, "B": {}}}, size=(7, 5), constraints=[constraint])
    expected = set()
    for _ in range(40):  # look for a drawing in which the open cells matter
        level = (random.random((5, 7)) < share).astype(int)
        level[0, 0] = level[-1, -1] = 1
        cells = random.choice(level.size, 4, replace=False)
        expected = set()
        for tiles in product((0, 1), repeat=len(cells)):
            level.flat[cells] = tiles
            if not girih.verify(whole, level):
                expected.add(tuple(level.flat))
        if 0 < len(expected) < 16:
            break
    level.flat[cells] = 2
    for backend in ("cpsat", "asp"):
        found = girih.levels(drawn(level, constraint), backend)
        assert sorted(tuple(result.tiles.flat) for result in found) == sorted(expected)


@pytest.mark.parametrize(
    "constraint",
    [
        girih.Connected("B"),
        girih.Count(tiles="A", max=5),
        girih.Separation("A", 3),
        girih.Path([0, 0], [-1, -1], "B"),
        girih.Path([0, 0], [-1, -1], "B", min_length=30),
    ],
)
def test_decided_slots_add_nothing(constraint):
    sizes = []
    for side in (16, 48):
        level = np.ones((side, side), int)
        level[5:8, 5:8] = 2
        formula = backend_named("asp").build_whole(drawn(level, constraint), Run(1, np.inf)).formula
        sizes.append(formula.size)
    assert sizes[0] == sizes[1] > 0


@pytest.mark.parametrize("backend", ["cpsat", "asp"])
def test_a_zone_counts_cells_that_an_open_cell_may_let_into_the_zone_before(backend):
    locks = girih.Progression([0, 0], [-1, 0], [("a", "A")], ".", min_zone=[2, 5])
    pins = [girih.Pin(rows=[".aA..", "#?..."]), girih.Ban(["a", "A"], at=[1, 1])]
    problem = girih.load({"tiles": {name: {} for name in ".#aA"}}, size=(5, 2))
    assert girih.count(problem.with_constraints([*pins, locks]), backend) == 1
