"""The map model's levels: annealed, by cluster moves, toward the examples' statistics."""

from collections.abc import Callable
from functools import partial

import numpy as np

from girih.models.constraints.play import is_side_view
from girih.models.constraints.primitives import Allowed, Predicate, holds
from girih.models.matching import patterns_in
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.jit.bits import unpack
from girih.solvers.jit.decorators import expecting
from girih.solvers.maps.annealing import Annealing, MapModel
from girih.solvers.maps.kernels.loop import anneal
from girih.solvers.maps.mirrors import symmetric, with_seams
from girih.solvers.maps.side_view import joined, without_play
from girih.solvers.wfc.engine import start_domains
from girih.solvers.wfc.prepared import Prepared, has_moves
from girih.solvers.wfc.refill import Refills
from girih.util.arrays import Bools, Ints
from girih.util.seeds import seed_of_turn

_CHECKED_ATTEMPTS = 4  # times more, under a check in Python, which says nothing of where it fails
_REPAIR_COST = 0.2  # the unlikeness that repairing a few illegal pairs may add
_SMALL_REPAIR = 0.02  # of the cells; after a larger one the level is annealed again


def solve_map(problem: Problem, run: Run, afresh: Callable[[], Ints | None]) -> Ints | None:
    """A level like the examples, or None if there is no level. `afresh` is a complete search.

    Annealing knows pairs, pins, counts and routes. Whatever it leaves broken is repaired.
    The routes of a side view come only after it; see `side_view`.
    """
    with expecting(anneal, partial(Annealing, problem)):
        if problem.requirements and start_domains(problem.derived(Prepared), run) is None:
            return None
    run.note("annealing")
    others = [part for part in problem.global_primitives if not has_moves(part)]
    checks = [part for part in others if isinstance(part, Predicate)]
    has_play = any(map(is_side_view, problem.global_primitives))
    sketch = problem.derived(without_play) if has_play else problem
    draft, has_faults = _best_draft(sketch.derived(with_seams), run, checks)
    if not (has_faults or problem.has_program or has_play) and holds(others, draft):
        return draft

    run.note("repair")
    draft = symmetric(draft, problem)
    level = None
    if has_play and not problem.has_program:
        level = joined(problem.derived(_with_whole_things), draft, run)
    if level is None and not problem.has_program:
        level = _redrawn(problem, draft, run)
    if level is None or not holds(others, level):
        from girih.solvers.repair import repair_level

        repaired = repair_level(problem, draft, run.child(), afresh, prove=False)
        if repaired is None:
            return None
        run.check_time()  # a repair that the clock cut short is valid, but not the seed's level
        level = repaired
    changed = np.mean(level != draft)
    needs_smoothing = changed > 0 if has_play else changed >= _SMALL_REPAIR and not others
    if problem.has_program or not needs_smoothing:
        return level
    annealing = Annealing(problem, run, level)
    annealing.cool(keeping=True)
    return level if annealing.has_faults or not holds(others, annealing.level) else annealing.level


def _redrawn(problem: Problem, draft: Ints, run: Run) -> Ints | None:
    """The draft with its faults searched away, if that is quick."""
    patterns = patterns_in(problem, draft)
    for stricter in (problem.derived(_with_whole_things), problem):
        found = Refills(stricter, run, problem.weights).redraw(patterns, patterns[:0], run)
        if found is not None:
            return problem.slots.tiles(found)
    return None


def _with_whole_things(problem: Problem) -> Problem:
    """The problem without the tiles that annealing keeps from the border, which would cut them."""
    board, cells = problem.derived(MapModel).board, problem.grid.existing
    domains = unpack(board.domains, len(problem.palette))[:, np.argsort(board.indices[:-1])]
    return problem.with_more([Allowed(cells, domains, board.kinds[cells])])


def fill_blanks(problem: Problem, level: Ints, blanks: Bools, run: Run) -> Ints:
    """A valid level with some of its cells made again, like the examples."""
    cells = np.setdiff1d(problem.grid.existing, np.flatnonzero(blanks))
    pinned = problem.with_more([Allowed.as_in(level, cells, problem.palette)])
    filled = solve_map(pinned, run.child(), lambda: level)
    return level if filled is None else filled


def _best_draft(problem: Problem, run: Run, checks: list[Predicate]) -> tuple[Ints, bool]:
    """The first attempt that is nearly whole and like the examples, or else the best one."""
    model, drafts = problem.derived(MapModel), []
    for attempt in range(model.attempts * (_CHECKED_ATTEMPTS if checks else 1)):
        turn = run.child(seed_of_turn(run.seed, attempt), stats=run.stats)
        turn.on_frame = run.on_frame
        annealing = Annealing(problem, turn)
        annealing.cool(is_retry=attempt > 0)
        passes = holds(checks, annealing.level)
        misses = annealing.misses_goal or not passes
        has_faults = misses or annealing.has_faults
        cost = annealing.unlikeness + misses + _REPAIR_COST * has_faults
        if passes and annealing.has_few_faults and annealing.unlikeness <= 1:
            return annealing.level, has_faults
        drafts.append((cost, annealing.level, has_faults))
    return min(drafts, key=lambda draft: draft[0])[1:]
