"""Global constraints at game size. `solve` verifies each level, so "solved" means valid."""

from pathlib import Path as FilePath

import numpy as np
import pytest

import girih
from girih import Acyclic, Connected, Count, ForbidBlock, MaxRun, Mirror, Path, Pin, Separation
from girih.models.constraints.routes import components
from girih.solvers.backend import Run
from girih.solvers.jit.decorators import kernel
from girih.solvers.jit.records import records
from girih.solvers.wfc import new_portfolio
from girih.solvers.wfc.lns import Lns
from girih.solvers.wfc.lns.components import change_in_components
from girih.solvers.wfc.lns.parameters import Parameters
from girih.solvers.wfc.lns.routes import route_penalty, unchanged_steps
from girih.solvers.wfc.lns.state import copy_traversal, new_state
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
def test_the_estimate_of_a_change_holds_it_and_with_effort_is_exact(kind):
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
            least, most = estimate(tables, state, goals[0], 0)
            assert least <= change <= most
            assert estimate(tables, state, goals[0], 10**6) == (change, change)


@pytest.mark.parametrize("wrap", [False, True])
def test_a_resumed_search_for_a_route_finds_what_a_whole_one_does(wrap):
    search, unchanged, copy = (
        kernel(one.py_func) for one in (route_penalty, unchanged_steps, copy_traversal)
    )
    route = Path([0, 0], [6, 5], ["A", "bend", "bridge"], min_length=99)
    problem = girih.load(BRIDGES, size=(12, 11), wrap=wrap, constraints=[route])
    tables, goals = build_goals(problem.grid.cells, 7, problem.global_primitives)
    random, odds = np.random.default_rng(0), [0.62, 0.2, 0.02, 0.02, 0.02, 0.02, 0.1]

    def surveyed(tiles):
        state = new_state(tables, goals, tiles)
        return state, search(tables, state, state.goals[0], state.survey, False)

    def distances(survey):
        nodes = survey.queue[: survey.extent.nodes]
        assert set(np.flatnonzero(survey.seen[:-1] == survey.extent.stamp)) == set(nodes)
        return [(node, survey.visits[node]["distance"]) for node in nodes]

    resumed = 0
    for _ in range(400):
        state, _ = surveyed(random.choice(7, problem.grid.cells, p=odds))
        changed, goal = random.choice(problem.grid.cells, 3, replace=False), state.goals[0]
        state.tiles[changed] = random.choice(7, 3)
        state.changed[:3], state.registers.changes = changed, 3
        goal.unchanged = unchanged(tables, state, goal)
        resumed += goal.unchanged > 1
        whole, penalty = surveyed(state.tiles[:-1].astype(int))
        assert search(tables, state, goal, state.scratch, False) == penalty
        copy(state.scratch, state.survey)
        assert distances(state.survey) == distances(whole.survey)
    assert resumed > 50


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


def test_a_thousand_seeds_give_a_thousand_levels():
    results = solved(
        FREE, Count("B", min="20%", max="30%"), seeds=1000, backend="auto", size=(10, 10)
    )
    assert len({result.tiles.tobytes() for result in results}) == 1000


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


def test_a_subtly_impossible_large_problem_is_searched_until_its_limit():
    constraints = [Connected("A"), Separation("A", 2), Count("A", min=2)]
    problem = girih.load(FREE, size=(128, 128), constraints=constraints)
    result = girih.solve(problem, "wfc", 1, time_limit=0.5)
    assert result.status == "unknown"
    assert result.stats["seconds"] >= 0.5


def test_auto_hands_what_it_cannot_settle_to_an_exact_solver():
    constraints = [Connected("A"), Count("A", max=9), Pin("A", at=[0, 0]), Pin("A", at=[5, 5])]
    result = girih.solve(girih.load(FREE, size=(6, 6), constraints=constraints), seed=1)
    assert result.status == "unsatisfiable"
    assert "asp on the whole level" in result.stats["steps"]


@pytest.mark.parametrize("name", ["route80", "route128", "hex60"])
def test_long_routes_among_other_constraints_are_found_on_every_seed(name):
    problem = girih.load(FilePath(__file__).parent / f"routes/{name}.toml")
    for seed in (*range(5), 5011):
        result = girih.solve(problem, "wfc", seed)
        assert result.status == "solved"
        assert result.stats["windows_tried"] < 10 * problem.grid.cells


def test_a_finish_that_is_a_tile_moves_where_nothing_can_be_cut():
    field = {"tiles": {"A": {}, "S": {}, "G": {}}}
    for result in solved(field, Path("S", "G", "A", min_length=45), size=48):
        assert "backtracking (fewest, bitset)" not in result.stats["steps"]


def test_scattered_floor_is_not_taken_for_strands_and_kept_off_the_border():
    sparse = {"tiles": {"A": {}, "B": {"weight": 3}}}
    for result in solved(sparse, Connected("A"), Path([0, 9], [-1, 20], "A"), size=40):
        assert result.stats["windows_tried"] < 10_000


def test_a_few_of_a_tile_that_neighbours_force_are_added_to_a_draft_without_it(corpus):
    castle = corpus / "gumin/tilesets/Castle.xml"
    for result in solved(castle, Count("bridge", min=12, max=12), size=128):
        assert result.stats["windows_tried"] < 1000


def shares(results, tiles):
    return np.array([result.level.holds(tiles).mean() for result in results])


def test_connecting_rooms_that_have_no_doors_keeps_their_share_in_each_level(monkeypatch):
    """They are rectangles, so all that can be done is to make one of them large."""
    rooms = np.zeros((17, 19), int)
    rooms[2:7, 2:8] = rooms[2:6, 11:17] = rooms[10:15, 3:9] = rooms[9:15, 12:17] = 1
    source = {"sample": {"path": rooms, "n": 3}}
    natural = shares(solved(source, seeds=6, size=32), "1").mean()
    assert shares(solved(source, Connected("1"), seeds=6, size=32), "1").min() > 0.6 * natural
    monkeypatch.setattr(Lns, "parameters", records(Parameters, [{"kept_share": 0}])[0])
    assert shares(solved(source, Connected("1"), seeds=6, size=32), "1").min() < 0.6 * natural


def test_the_largest_part_and_its_share_are_given_up_for_a_pin_that_is_walled_off():
    wall = Pin("B", rect=[3, 0, 1, 24])
    for result in solved(FREE, Connected("A"), wall, Pin("A", at=[0, 0]), size=24):
        assert not result.level.holds("A")[:, 3:].any()
        assert "backtracking (fewest, bitset)" not in result.stats["steps"]


@pytest.mark.parametrize(
    ("name", "tiles"),
    [
        ("gumin/tilesets/Summer.xml", ["road", "roadturn"]),
        ("vglc/The Legend of Zelda/Processed/tloz1_1.txt", ["F", "D", "M", "S"]),
    ],
)
def test_connecting_sparse_tiles_keeps_their_share(corpus, name, tiles):
    plain, joined = (
        shares(solved(corpus / name, *more, seeds=6, size=48), tiles)
        for more in ([], [Connected(tiles)])
    )
    assert joined.mean() > 0.6 * plain.mean()
    assert joined.min() > 0.45 * plain.mean()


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


def test_windows_do_not_favour_a_scarce_tile_as_the_draft_does():
    tiles = {"tiles": {"A": {}, "B": {}, "gem": {"weight": 1e-6}}}
    constraints = [Count("gem", min=9, max=9), Count("A", min="70%")]
    problem = girih.load(tiles, size=48, constraints=constraints)
    draft = new_portfolio(problem, Run(0))._new_draft(None)
    draft.search.advance()
    tuned = draft.search.weights.rows / problem.weights.rows
    assert (tuned[0, [0, 2]] > 1.5).all()
    used = Lns(*draft).search.wave.weights / problem.weights.rows
    assert used[0].tolist() == [tuned[0, 0], 1, 1]
