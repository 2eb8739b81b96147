"""Checks of a whole level, for the constraints that a block move cannot judge."""

from collections.abc import Sequence

import numpy as np

from girih.models.constraints.loops import Loops
from girih.models.constraints.primitives import Primitive, holds
from girih.models.constraints.routes import Acyclic, Connected, Route
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.jit.decorators import compiled, kernel
from girih.solvers.wfc.lns.goals import measure
from girih.solvers.wfc.lns.state import State, new_state
from girih.solvers.wfc.lns.tables import GoalTables, build_goals
from girih.util.arrays import Ints


class Checks:
    """The native search's measures serve for networks, and are much quicker than `faults`."""

    def __init__(self, problem: Problem, primitives: Sequence[Primitive], level: Ints) -> None:
        kinds = Connected | Acyclic | Loops | Route
        self._plain = [part for part in primitives if not isinstance(part, kinds)]
        self._goals = None
        if measured := [part for part in primitives if isinstance(part, kinds)]:
            tables, goals = build_goals(problem.grid.cells, len(problem.palette), measured)
            self._goals = tables, new_state(tables, goals, level)

    def hold(self, level: Ints, run: Run) -> bool:
        if self._goals is not None and not compiled(_are_met, run)(*self._goals, level):
            return False
        return holds(self._plain, level)


@kernel
def _are_met(tables: GoalTables, state: State, level: Ints) -> bool:
    for cell in range(len(level)):
        state.tiles[cell] = min(np.uint32(level[cell]), state.tiles[len(level)])  # a hole has none
    for goal in state.goals:
        measure(tables, state, goal)
        if goal.penalty:
            return False
    return True
