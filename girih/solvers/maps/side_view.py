"""Maps on which a player falls.

Annealing toward a route would dig straight for its goal, one cell wide. So a map is first made
without it. The native search then joins its caves and ledges, and it is annealed again.
"""

from dataclasses import replace

import numpy as np

from girih.models.constraints.network import Need, Network
from girih.models.constraints.play import Reach, is_side_view
from girih.models.constraints.primitives import Allowed, Primitive
from girih.models.constraints.routes import Route
from girih.models.matching import patterns_in
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.wfc.refill import Refills
from girih.util.arrays import Bools, Ints

_WORK, _WORK_PER_CELL = 2_000_000, 4_000
_CRAMPED = 0.1  # the share of a ceiling's cells that are right above a floor, in roomy examples


def without_play(problem: Problem) -> Problem:
    """The problem without such a player's routes, but with their fixed ends as open cells."""
    parts: list[Primitive] = []
    for part, _ in problem.requirements:
        if not is_side_view(part):
            parts.append(part)
            continue
        for cells, tiles in (part.start, part.targets if isinstance(part, Reach) else part.goal):
            if len(cells) < len(problem.grid.existing) and tiles.any():
                parts.append(Allowed.everywhere(cells, tiles & part.network.present.any(axis=0)))
    return problem.with_primitives(parts)


def joined(problem: Problem, draft: Ints, run: Run) -> Ints | None:
    """The draft with roomy ways opened, and most footholds in reach; None if that is not quick."""
    roomy = problem.derived(_with_roomy_ways)
    work = _WORK + _WORK_PER_CELL * problem.grid.cells
    lns = Refills(roomy, run, problem.weights).near(patterns_in(problem, draft), work)
    if lns is None:
        return None
    lns.cover()
    return lns.search.level() if lns.advance(work) else None


def _with_roomy_ways(problem: Problem) -> Problem:
    return problem.with_more(roomy_ways(problem))


def roomy_ways(problem: Problem) -> list[Primitive]:
    """Streamliners: the ways again, through gaps of two cells, if the examples have no less."""
    ways: list[Primitive] = []
    for part in filter(is_side_view, problem.global_primitives):
        if not _is_roomy(problem, part.network.present[0]):
            continue
        if isinstance(part, Reach):
            ways.append(replace(part, network=_with_room(part.network)))
        elif isinstance(part, Route) and part.reachable:
            ways.append(Route(_with_room(part.network), part.start, part.goal))
    return ways


def _is_roomy(problem: Problem, free: Bools) -> bool:
    ceilings = cramped = 0
    for _, tiles in problem.rules.examples:
        is_free = np.append(free, True)[tiles]
        under_ceiling = ~is_free[:-2] & is_free[1:-1]
        ceilings += int(under_ceiling.sum())
        cramped += int((under_ceiling & ~is_free[2:]).sum())
    return cramped <= _CRAMPED * ceilings


def _with_room(network: Network) -> Network:
    """A move across needs room above where it ends; one up or down, off ladders, room beside."""
    grid, moves = network.grid, []
    above, beside = grid.shifted((0, -1)), grid.shifted((1, 0))
    for move in network.moves:
        is_upright = (move.to - np.arange(grid.cells)) % grid.size[0] == 0
        room = Need(np.where(is_upright, beside[move.to], above[move.to]), network.present[0])
        on_ladder = move.name in ("climb", "descend")
        moves.append(move if on_ladder else move._replace(needs=(*move.needs, room)))
    return replace(network, moves=moves)
