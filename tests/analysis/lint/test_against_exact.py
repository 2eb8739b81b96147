"""Faults planted in sound sets: an exact backend confirms each claim, and that none is missed."""

import random
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

import girih
from girih.models.topology.grid import Grid

SIDES = {"east": (2, 1), "west": (0, 1), "south": (1, 2), "north": (1, 0)}


def planted(seed):
    """Pipes or corner tiles with a tile dropped or mistyped, or listed pairs with some dropped."""
    rng = random.Random(seed)
    if seed % 3 == 0:
        pairs = list(product("ABCDE", ["left-of", "above"], "ABCDE"))
        only = [list(pair) for pair in rng.sample(pairs, rng.randint(14, 26))]
        return {"tiles": {name: {} for name in "ABCDE"}, "adjacency": {"only": only}}
    labels = [list(label) for label in product("ab", repeat=4)]
    labels = rng.sample(labels, rng.choice([3, 4, 5, 6, 8, 15]))
    if rng.random() < 0.5:
        rng.choice(labels)[rng.randrange(4)] = rng.choice("abc")
    if seed % 3 == 2:
        labels = [[[nw, ne], [ne, se], [sw, se], [nw, sw]] for nw, ne, se, sw in labels]
    return {"tiles": {f"t{at}": {"edges": edges} for at, edges in enumerate(labels)}}


def exists(problem, size, *constraints, wrap=False, mask=None):
    posed = replace(problem, grid=Grid(size, (wrap, wrap), mask), constraints=constraints)
    status = girih.solve(posed, backend="cpsat", seed=0).status
    assert status != "unknown"
    return status == "solved"


def pin(tiles, x, y):
    return girih.Pin(tiles, at=[x, y])


def holes_by_brute_force(problem, live):
    """Whether live tiles can stand round a cell that no live tile fills."""
    across, down = (problem.rules.adjacency[axis].table()[np.ix_(live, live)] for axis in "xy")
    for east, west, south, north in product(range(len(live)), repeat=4):
        corners = (
            across[:, north] & down[:, west],
            across[north] & down[:, east],
            across[:, south] & down[west],
            across[south] & down[east],
        )
        middle = across[west] & across[:, east] & down[north] & down[:, south]
        if not middle.any() and all(corner.any() for corner in corners):
            return True
    return False


@pytest.mark.parametrize("seed", [*range(27), 96, 102, 140])  # the last ones isolate a group
def test_claims_hold_and_no_fault_is_missed(seed):
    problem = girih.load(planted(seed), size=(2, 2))
    report, names = girih.lint(problem), problem.tile_names
    found = {
        code: [] for code in ("no-neighbour", "dead-tile", "isolated-group", "unfillable-hole")
    }
    for finding in report.findings:
        found.setdefault(finding.code, []).append(finding)

    stuck = {
        (n, s) for f in found["no-neighbour"] for n, ss in f.details["sides"].items() for s in ss
    }
    for name, side in product(names, SIDES) if len(names) < 7 else stuck:
        size = (2, 1) if side in ("east", "west") else (1, 2)
        place = (0, 0) if side in ("east", "south") else (-1, -1)
        assert exists(problem, size, pin(name, *place)) != ((name, side) in stuck)

    for finding in found["dead-tile"]:
        margin = finding.details["margin"]
        assert not exists(problem, (2 * margin + 1,) * 2, pin(finding.tiles, margin, margin))
    for finding in found["dead-tile"] + found["no-neighbour"]:
        somewhere = exists(problem, (11, 11), girih.Count(finding.tiles, min=1))
        assert somewhere != ("fits nowhere" in finding.message)

    if report.plane == "impossible":
        ((side, _),) = [
            f.details["size"] for f in found["unsatisfiable-size"] if "size" in f.details
        ]
        assert not exists(problem, (side, side))
        assert exists(problem, (side - 1, side - 1))
        return
    assert report.plane == "periodic"
    witness = report.witness.level
    assert not girih.verify(replace(problem, grid=witness.grid(wrap=True)), witness.tiles)
    for finding in found.get("unsatisfiable-size", ()):
        for size in [(1, 2), (2, 3), (3, 3), (4, 2), (5, 4), (6, 6)]:
            assert exists(problem, size, wrap=True) == (list(size) in finding.details["wraps"])

    dead = {tile for f in found["dead-tile"] + found["no-neighbour"] for tile in f.tiles}
    live = [name for name in names if name not in dead]
    assert all(exists(problem, (9, 9), pin(name, 4, 4)) for name in live)

    for finding in found["isolated-group"]:
        rest = [name for name in live if name not in finding.tiles]
        for x, y in SIDES.values():
            assert not exists(problem, (11, 11), pin(finding.tiles, 5, 5), pin(rest, 4 + x, 4 + y))

    indices = [names.index(name) for name in live]
    assert bool(found["unfillable-hole"]) == holes_by_brute_force(problem, indices)
    for finding in found["unfillable-hole"][:2]:
        pins = [pin(name, *SIDES[side]) for side, name in finding.details["neighbours"].items()]
        assert exists(problem, (3, 3), *pins, mask=np.arange(9).reshape(3, 3) != 4)
        assert not exists(problem, (3, 3), *pins, pin(live, 1, 1))
        cross = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], bool)
        for fewer in combinations(pins, len(pins) - 1):
            assert exists(problem, (3, 3), *fewer, pin(live, 1, 1), mask=cross)


@pytest.mark.parametrize("dropped", range(16))
def test_the_tile_to_draw_is_the_one_that_was_dropped(dropped):
    labels = [
        [[nw, ne], [ne, se], [sw, se], [nw, sw]] for nw, ne, se, sw in product("ab", repeat=4)
    ]
    edges = labels.pop(dropped)
    problem = girih.load(
        {"tiles": {f"t{at}": {"edges": e} for at, e in enumerate(labels)}}, size=(2, 2)
    )
    (hole,) = [f for f in girih.lint(problem).findings if f.code == "unfillable-hole"]
    sides = ("north", "east", "south", "west")
    assert hole.details["edges"] == dict(zip(sides, edges, strict=True))
    assert hole.details["met"] > 0
