"""The guesses that narrow a draft's domains."""

import numpy as np
import pytest

import girih
from girih import Acyclic, Connected, Path, Pin
from girih.solvers.backend import Run
from girih.solvers.jit.bits import unpack
from girih.solvers.wfc.bounds import least_length
from girih.solvers.wfc.engine import start_domains
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.streamliners import with_mazes, without_ends

PIPES = {
    "tiles": {
        "blank": {},
        "end": {"exits": ["north"], "rotate": True, "tags": "pipe"},
        "bend": {"exits": ["north", "east"], "rotate": True, "tags": "pipe"},
        "line": {"exits": ["north", "south"], "rotate": True, "tags": "pipe"},
    }
}


def test_tiles_with_one_exit_are_banned_but_where_they_are_pinned():
    constraints = [Connected("pipe"), Pin("end", at=[1, 1])]
    problem = girih.load(PIPES, size=5, constraints=constraints)
    start = start_domains(problem.derived(Prepared), Run(0))
    domains = without_ends(problem.slots, start, problem.global_primitives[0].network)
    is_end, pinned = problem.palette.select("end"), np.arange(25) == 6
    assert np.array_equal(unpack(domains, len(is_end)), pinned[:, None] == is_end)


@pytest.mark.parametrize("wrap", [False, True])
def test_strands_with_dead_ends_are_joined_in_few_tries(corpus, wrap):
    mazelike = corpus / "gumin/samples/Mazelike.png"
    problem = girih.load(mazelike, size=40, wrap=wrap, connected="#ffffff")
    for seed in range(5):
        result = girih.solve(problem, "wfc", seed)
        assert result.stats["windows_tried"] < 400
        assert result.level.holds("#ffffff").mean() > 0.35


@pytest.mark.parametrize("grid", [{}, {"kind": "hex"}, {"wrap": True}])
@pytest.mark.parametrize("most", [None, 330])
def test_a_maze_makes_a_route_nearly_long_enough_and_never_too_long(grid, most):
    route = Path([1, 1], [50, 60], "A", min_length=300, max_length=most)
    tables = {"tiles": {"A": {}, "B": {}}, "grid": {"size": [90, 90], **grid}}
    problem = girih.load(tables, constraints=[route])
    prepared, routes = problem.derived(Prepared), problem.global_primitives
    for seed in range(5):
        domains = with_mazes(prepared, Run(0), start_domains(prepared, Run(0)), routes, seed)
        assert 200 < least_length(problem.slots, domains, routes[0]) <= (most or 600)


def test_dead_ends_stay_where_the_rules_have_junctions():
    fork = {"exits": ["north", "east", "south"], "rotate": True, "tags": "pipe"}
    problem = girih.load({"tiles": PIPES["tiles"] | {"fork": fork}}, size=5, connected="pipe")
    start = start_domains(problem.derived(Prepared), Run(0))
    assert without_ends(problem.slots, start, problem.global_primitives[0].network) is start


def test_a_forest_without_dead_ends_keeps_some_forks_and_most_of_its_pipes(corpus):
    exits = {"corner": ["north", "east"], "line": ["east", "west"], "t": ["east", "south", "west"]}
    exits["cross"] = [["east", "west"], ["north", "south"]]
    tiles = {name: {"exits": sides, "tags": "pipe"} for name, sides in exits.items()}
    tables = {"tileset": {"path": corpus / "gumin/tilesets/Knots.xml"}, "tiles": tiles}
    problem = girih.load(tables, size=48, constraints=[Acyclic("pipe")])
    for seed in range(4):
        level = girih.solve(problem, "wfc", seed).level
        assert level.holds("pipe").mean() > 0.8
        assert level.holds("t").sum() > 10
