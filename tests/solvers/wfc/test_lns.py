"""Global constraints at game size. `solve` verifies each level, so "solved" means valid."""

from pathlib import Path as FilePath

import numpy as np
import pytest

import girih
from girih import Acyclic, Connected, Count, ForbidBlock, MaxRun, Mirror, Path, Pin, Separation
from girih.models.constraints.routes import components
from girih.solvers.jit.decorators import kernel
from girih.solvers.wfc.lns.components import change_in_components
from girih.solvers.wfc.lns.state import new_state
from girih.solvers.wfc.lns.tables import build_goals

SAMPLES = FilePath(__file__).parents[3] / "samples"
FREE = {"tiles": {"A": {}, "B": {}}}
BRIDGES = {
    "tiles": {
        "A": {},
        "B": {},
        "bend": {"exits": ["north", "east"], "rotate": True},
        "bridge": {"exits": [["north", "south"], ["east", "west"]]},
    }
}
WHITE = "#ffffff"
CORNERS = [2, 2], [-3, -3]


def solved(source, *constraints, seeds=3, backend="wfc", **flags):
    problem = girih.load(source, constraints=list(constraints), **flags)
    results = [girih.solve(problem, backend, seed) for seed in range(seeds)]
    assert [result.status for result in results] == ["solved"] * seeds
    return results


@pytest.mark.parametrize("kind", [Connected, Acyclic])
def test_the_estimate_of_a_change_is_never_too_low_and_with_effort_exact(kind):
    estimate = kernel(change_in_components.py_func)
    random = np.random.default_rng(0)
    for size, wrap in [((9, 8), False), ((7, 6), True), ((5, 2), True), ((1, 6), True)]:
        constraints = [kind(["A", "bend", "bridge"])]
        problem = girih.load(BRIDGES, size=size, wrap=wrap, constraints=constraints)
        network = problem.global_primitives[0].network
        tables, goals = build_goals(problem.grid.cells, 7, problem.global_primitives)

        def slow(level, network=network):
            nodes = network.nodes(level)
            parts = len(set(components(network, level)[nodes]))
            return parts + (len(network.arcs(level)[0]) - nodes.sum()) * (kind is Acyclic)

        for _ in range(150):
            before = random.choice(7, problem.grid.cells, p=[0.4, 0.2, 0.05, 0.05, 0.05, 0.05, 0.2])
            changed = random.choice(len(before), random.integers(1, 5), replace=False)
            state = new_state(tables, goals, before)
            state.tiles[changed] = random.integers(7, size=len(changed))
            state.changed[: len(changed)], state.registers.changes = changed, len(changed)
            change = slow(state.tiles[:-1].astype(int)) - slow(before)
            assert estimate(tables, state, goals[0], 0) >= change
            assert estimate(tables, state, goals[0], 10**6) == change


@pytest.mark.parametrize(
    "constraints",
    [
        [Connected("A"), Acyclic("A")],
        [Count("A", min=777, max=777), Connected("A")],
        [Path(*CORNERS, "A", max_length=118)],
        [Path(*CORNERS, "A", min_length=354)],
        [Connected("A"), Path([0, 30], [-1, 30], "A", min_length=150, max_length=170)],
        [Pin("A", at=[2, 2]), Pin("A", at=[-3, -3]), Path(*CORNERS, "A", reachable=False)],
        [Separation("A", 7), Count("A", min=40)],
        [MaxRun("A", 3), MaxRun("B", 3), Connected("A")],
        [Mirror("x"), Mirror("y"), Connected("A")],
        [ForbidBlock(["AB", "BA"]), ForbidBlock(["BA", "AB"]), Connected("A")],
    ],
    ids=lambda constraints: "-".join(constraint.kind for constraint in constraints),
)
def test_mixes_hold_and_seeds_differ(constraints):
    results = solved(FREE, *constraints, size=(64, 64))
    assert len({result.tiles.tobytes() for result in results}) == 3


def test_a_mirror_holds_round_holes_that_are_not_symmetric():
    mask = np.ones((20, 31), bool)
    mask[3:9, 4:7] = mask[12, 20] = False
    solved(SAMPLES / "dungeon/dungeon.toml", Mirror("x"), mask=mask, size=(31, 20))


def test_a_count_is_spread_over_the_level():
    for result in solved(FREE, Count("B", min="20%", max="22%"), size=(64, 64)):
        quarters = result.level.holds("B").reshape(4, -1).mean(axis=1)
        assert np.ptp(quarters) < 0.08


def test_regions_come_in_sequence():
    tiles = {"tiles": {name: {} for name in ("start", "key", "door", "goal", "floor")}}
    problem = girih.load(
        tiles,
        size=(4, 1),
        constraints=[
            Pin("start", at=[0, 0]),
            Pin("goal", at=[-1, 0]),
            Count("door", min=1, max=1),
            Path("start", "key", "floor"),
        ],
    )
    found = [result.level.names.tolist() for result in girih.levels(problem)]
    assert found == [[["start", "key", "door", "goal"]]]


def test_a_thousand_seeds_give_a_thousand_levels_within_their_share():
    results = solved(
        FREE, Count("B", min="20%", max="30%"), seeds=1000, backend="auto", size=(10, 10)
    )
    assert all(20 <= result.level.holds("B").sum() <= 30 for result in results)


@pytest.mark.parametrize(
    "constraints",
    [
        [Pin("B", rect=[60, 0, 1, 128]), Path(*CORNERS, "A")],
        [
            Pin("B", rect=[60, 0, 1, 128]),
            Pin("A", at=[2, 2]),
            Pin("A", at=[-3, -3]),
            Connected("A"),
        ],
        [Count("A", min="60%"), Count("B", min="50%")],
        [Count("A", max=100), Pin("A", sides="top")],
        [Path(*CORNERS, "A", max_length=245)],
    ],
)
def test_plainly_impossible_large_problems_are_refuted(constraints):
    assert (
        girih.solve(girih.load(FREE, size=(128, 128), constraints=constraints)).status
        == "unsatisfiable"
    )


def test_a_subtly_impossible_large_problem_ends_at_its_limit():
    constraints = [Connected("A"), Separation("A", 2), Count("A", min=2)]
    problem = girih.load(FREE, size=(128, 128), constraints=constraints)
    assert girih.solve(problem, seed=1, time_limit=0.5).status in ("unknown", "unsatisfiable")


def test_auto_hands_what_it_cannot_settle_to_an_exact_solver():
    constraints = [Connected("A"), Count("A", max=9), Pin("A", at=[0, 0]), Pin("A", at=[5, 5])]
    result = girih.solve(girih.load(FREE, size=(6, 6), constraints=constraints), seed=1)
    assert result.status == "unsatisfiable"
    assert "asp on the whole level" in result.stats["steps"]


@pytest.mark.parametrize("name", ["Rooms", "Dungeon", "Cave"])
def test_connecting_keeps_the_share_of_floor(corpus, name):
    path = corpus / f"gumin/samples/{name}.png"
    plain, joined = (
        np.mean([result.level.holds(WHITE) for result in solved(path, *more, size=(128, 128))])
        for more in ([], [Connected(WHITE)])
    )
    assert abs(plain - joined) < 0.12


def test_a_maze_becomes_one_snake_and_a_knot_one_strand(corpus):
    solved(corpus / "gumin/samples/Mazelike.png", Connected(WHITE), size=(32, 32))
    tiles = {
        "corner": {"exits": ["north", "east"]},
        "line": {"exits": ["east", "west"]},
        "cross": {"exits": [["east", "west"], ["north", "south"]]},
    }
    knots = {"tileset": {"path": corpus / "gumin/tilesets/Knots.xml", "subset": "Standard"}}
    for result in solved(knots | {"tiles": tiles}, Connected(list(tiles)), size=(128, 128)):
        assert result.level.holds("empty").mean() < 0.3


def test_mario_levels_are_playable_and_distinct(corpus):
    moves = corpus / "vglc/PlatformerPathfinding/SMB.json"
    results = solved(
        {"sample": {"path": corpus / "vglc/Super Mario Bros/Processed/*.txt", "by_row": True}},
        {"kind": "path", "from": [0, -2], "to": [-1, -2], "moves": moves},
        Count("E", min=5, max=10),
        Count("-", min=6, max=25, sides="bottom"),
        seeds=100,
        size=(100, 14),
    )
    assert len({result.tiles.tobytes() for result in results}) == 100
