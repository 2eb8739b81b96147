"""Locks go to a level's chokepoints."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import girih
from girih.solvers import backend_named
from girih.solvers.backend import Run
from girih.solvers.objects.locks.cuts import UNCUTTABLE, Cutter
from tests.brute import distances

LOCKS = [["a", "A"], ["b", "B"]]
RING = [
    "###################",
    "#.....#####.......#",
    "#.................#",
    "#.....#####.......#",
    "###.##########.####",
    "###.##########.####",
    "#.....#####.......#",
    "#.....#####.......#",
    "#.................#",
    "#.................#",
    "#.....#####.......#",
    "###################",
]
ROOMS = [
    "#####################",
    "#.....###.....#.....#",
    "#...................#",
    "#.....###.....#.....#",
    "#####################",
]
LADDERS = [
    "..................",
    ".H################",
    ".H................",
    ".H................",
    "################H.",
    "................H.",
    "................H.",
    "##################",
]


def problem_for(rows=None, locks=LOCKS, objects="SEaAbB", kinds=(), more=(), size=(24, 24), **keys):
    """The level of some rows, or else an open field. Names that are not objects are tiles."""
    rule = {"kind": "progression", "from": "S", "to": "E", "locks": locks}
    rule |= keys if "moves" in keys else {"tiles": ".", **keys}
    tiles = {".": {"weight": 9}, "#": {}, "H": {"weight": 0}}
    tiles |= {name: {"weight": 0.1} for name in "SEaAbB$" if name not in objects}
    pins = [{"kind": "pin", "rows": rows}] if rows else []
    spec = {"tiles": tiles, "grid": {"size": [len(rows[0]), len(rows)] if rows else list(size)}}
    spec["objects"] = {name: {"on": "."} | dict(kinds).get(name, {}) for name in objects}
    return girih.load(spec | {"constraint": [*pins, rule, *more]})


def solved(problem, seed=1, **options):
    result = girih.solve(problem, seed=seed, time_limit=30, **options)
    assert result.status == "solved"
    return result


def places(result, name):
    return sorted((one.x, one.y) for one in result.objects if one.name == name)


def zone_sizes(result):
    problem = result.problem
    rule = next(one for one in problem.constraints if one.kind == "progression")
    zones = rule.stages(problem.contents, problem.grid).zones(result.contents.ravel())
    return np.bincount(zones + 1)[1:]


@pytest.mark.parametrize("seed", range(30))
def test_each_cut_is_the_cheapest_for_what_lies_behind_it(seed):
    random, nodes = np.random.default_rng(seed), 9
    linked = np.triu(random.random((nodes, nodes)) < 0.2, 2) | np.eye(nodes, k=1, dtype=bool)
    linked[0, -1] = False
    linked |= linked.T
    costs = np.append(random.integers(1, 6, nodes - 1), UNCUTTABLE)
    kept = np.arange(nodes) == nodes - 1
    cuts = Cutter(*np.nonzero(linked), nodes, Run(0)).cuts(
        0, costs, np.ones(nodes, bool), kept, random.permutation(nodes)
    )

    def parts(cut, behind):
        graph = {at: set(np.flatnonzero(linked[at])) - set(cut) for at in range(nodes)}
        return not behind & {*cut, *distances(graph, [nodes - 1])}

    subsets = [cut for size in range(nodes) for cut in combinations(range(1, nodes - 1), size)]
    possible = [at for at, cost in enumerate(cuts.within(costs)) if cost < UNCUTTABLE]
    assert possible
    for at in possible:
        cut, behind = cuts.nodes(at), set(np.flatnonzero(cuts.passed <= at))
        assert parts(cut, behind)
        assert costs[cut].sum() == min(costs[[*one]].sum() for one in subsets if parts(one, behind))
        assert len(behind) == cuts.behind(np.ones(nodes, int))[at]


@pytest.mark.parametrize("seed", range(4))
def test_doors_stand_in_the_doorways_of_rooms(seed):
    result = solved(problem_for(ROOMS), seed)
    doors = sorted(places(result, "A") + places(result, "B"))
    assert doors in ([(6, 2), (14, 2)], [(8, 2), (14, 2)])
    assert all(ROOMS[1][x] == "." for name in "SEab" for x, _ in places(result, name))


@pytest.mark.parametrize("seed", range(4))
def test_a_ring_takes_two_doors_and_they_avoid_the_wide_corridor(seed):
    result = solved(problem_for(RING, LOCKS[:1], "SEaA"), seed)
    assert len(places(result, "A")) == 2
    assert zone_sizes(result).min() > 15


def test_a_wide_corridor_takes_a_straight_door():
    rows = ["#" * 19, *RING[6:]]
    (x, y), (other_x, other_y) = places(solved(problem_for(rows, LOCKS[:1], "SEaA")), "A")
    assert (x, y + 1) == (other_x, other_y)
    assert x in (6, 10)


def test_a_key_lies_off_the_direct_way():
    rows = ["###.#########", "###.#########", "###.#########", ".............", "#############"]
    problem = problem_for(rows, LOCKS[:1], "aA", **{"from": [0, 3], "to": [12, 3]})
    assert places(solved(problem), "a") == [(3, 0)]


@pytest.mark.parametrize("count", [1, 5])
def test_an_open_field_gets_walls_and_so_many_doors(count):
    result = solved(problem_for(kinds={name: {"count": count} for name in "AB"}))
    assert [len(places(result, name)) for name in "AB"] == [count, count]
    assert zone_sizes(result).min() > 50


def test_doors_stand_only_on_their_own_tiles():
    rows = [*ROOMS[:2], "#......H......H.....#", *ROOMS[3:]]
    result = solved(problem_for(rows, kinds={name: {"on": "H"} for name in "AB"}, tiles=[".", "H"]))
    assert sorted(places(result, "A") + places(result, "B")) == [(7, 2), (14, 2)]


def test_doors_that_stand_in_walls_join_closed_rooms():
    rows = [*ROOMS[:2], ROOMS[1], *ROOMS[3:]]
    result = solved(problem_for(rows, kinds={name: {"on": "#"} for name in "AB"}))
    doors = places(result, "A") + places(result, "B")
    assert sorted(x for x, _ in doors) == [6, 7, 8, 14]


def test_pinned_keys_and_doors_are_planned_round():
    pins = [
        {"kind": "pin", "tiles": "A", "at": [7, 2]},
        {"kind": "pin", "tiles": "a", "at": [1, 1]},
    ]
    result = solved(problem_for(ROOMS, more=pins))
    assert [places(result, name) for name in "aAB"] == [[(1, 1)], [(7, 2)], [(14, 2)]]


def test_the_last_door_may_be_the_goal():
    result = solved(problem_for(RING, objects="SaAbB", to="B"))
    assert len(places(result, "B")) == 1


def test_ends_that_no_way_joins_are_joined():
    ends = {"from": [0, 0], "to": [-1, -1]}
    walls = {"kind": "count", "tiles": "#", "min": "55%"}
    assert zone_sizes(solved(problem_for(objects="aAbB", more=[walls], **ends))).min() > 10


@pytest.mark.parametrize("objects", ["", "ab", "SEAB"])
def test_keys_and_doors_may_be_tiles(objects):
    result = solved(problem_for(objects=objects, size=(40, 40)))
    assert zone_sizes(result).min() > 150
    assert "asp on the whole level" not in result.stats["steps"]


@pytest.mark.parametrize("no_traps", [False, True])
def test_a_side_view_has_its_keys_on_the_ground(no_traps):
    moves = {"solid": "#", "climb": "H"}
    result = solved(problem_for(LADDERS, moves=moves, no_traps=no_traps))
    assert all(LADDERS[y + 1][x] == "#" for name in "SEab" for x, y in places(result, name))


def test_zones_and_treasure_are_as_asked():
    keys = {"min_zone": [60, 250, 60], "treasure": "$", "min_detour": 10}
    result = solved(problem_for(objects="SEaAbB$", kinds={"$": {"count": 4}}, **keys))
    assert zone_sizes(result)[1] >= 250
    assert len(places(result, "$")) == 4


def test_treasure_may_be_a_tile():
    keys = {"treasure": "$", "min_detour": 10, "more": [{"kind": "count", "tiles": "$", "min": 9}]}
    assert solved(problem_for(objects="", **keys)).level.holds("$").sum() >= 9


def test_a_side_view_may_start_at_a_position_and_be_paced():
    moves = {"solid": "#", "climb": "H", "dig": "$"}
    keys = {"from": [0, 7], "pacing": [{"steps": "climb", "min": 4}]}
    ground = {"kind": "pin", "tiles": "#", "sides": "bottom"}
    result = solved(problem_for(objects="EaAbB", size=(20, 9), moves=moves, more=[ground], **keys))
    assert result.level.holds("H").sum() >= 4


@pytest.mark.parametrize("objects", ["SEaAbB", "SEab"])
def test_verify_never_adds_walls_to_make_the_locks_fit(objects):
    problem = problem_for(objects=objects, kinds={"A": {"count": 1}}, size=(12, 12))
    assert girih.verify(problem, ["." * 12] * 12)
    assert not girih.verify(problem, ["".join(row) for row in solved(problem).level.names])


def test_repair_moves_only_the_key_that_comes_too_early():
    problem = problem_for(RING)
    level = solved(problem).level
    (x, y), *_ = ((one.x, one.y) for one in level.objects if one.name == "S")
    beside = [x + 1 if RING[y][x + 1] == "." else x - 1, y]
    objects = tuple(one.moved(beside) if one.name == "b" else one for one in level.objects)
    result = solved(problem, repair=replace(level, objects=objects))
    assert {one.name for one in set(objects) - set(result.objects)} == {"b"}


@pytest.mark.parametrize("kind", ["hex", "cube"])
def test_other_grids(kind):
    rule = {"kind": "progression", "from": "S", "to": "E", "locks": LOCKS, "tiles": "."}
    grid = {"kind": kind, "size": [20, 20] if kind == "hex" else [10, 10, 4]}
    spec = {"tiles": {".": {}, "#": {}}, "grid": grid, "constraint": [rule]}
    result = solved(girih.load(spec | {"objects": {name: {"on": "."} for name in "SEaAbB"}}))
    assert zone_sizes(result).min() > 10


def test_a_seed_gives_the_same_level_again():
    first, second = (solved(problem_for(kinds={"A": {"count": 1}})) for _ in range(2))
    assert np.array_equal(first.contents, second.contents)


@pytest.mark.parametrize("backend", ["asp", "cpsat"])
def test_an_exact_solver_draws_the_tiles_that_locks_change(backend, monkeypatch):
    kind, levels = type(backend_named(backend)), []
    solve = kind.solve
    monkeypatch.setattr(kind, "solve", lambda *given: levels.append(solve(*given)) or levels[-1])
    spec = {"tiles": {"#": {}, ".": {}}, "objects": {name: {"on": "."} for name in "SGaAbB"}}
    locks = girih.Progression("S", "G", LOCKS, ".", min_zone=70)
    result = girih.solve(girih.load(spec, size=20, constraints=[locks]), backend, 1)
    assert len(levels) > 1
    assert np.array_equal(result.tiles, levels[-1])
