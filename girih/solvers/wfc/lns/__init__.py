"""Large neighbourhood search: meets counts and routes in a level that keeps every local rule."""

import numpy as np

from girih.models.constraints.changes import Changes
from girih.models.constraints.primitives import Primitive, Sum
from girih.models.constraints.routes import Connected, Route
from girih.models.problem import Problem
from girih.models.slots import Slots
from girih.solvers.jit.bits import Words, pack
from girih.solvers.jit.decorators import compiled
from girih.solvers.wfc.engine import TURN, Search
from girih.solvers.wfc.kernels.order import FEWEST
from girih.solvers.wfc.kernels.propagators import with_scratch
from girih.solvers.wfc.kernels.search import DONE, PAUSED, REFILL, TRAIL_FULL
from girih.solvers.wfc.kernels.tables import as_indices
from girih.solvers.wfc.kernels.wave import SIZE_UNIT
from girih.solvers.wfc.lns.loop import Footprints, improve
from girih.solvers.wfc.lns.parameters import Parameters
from girih.solvers.wfc.lns.proposer import LOCAL, ROUTES, SOFT, Proposer, Sweep
from girih.solvers.wfc.lns.records import records
from girih.solvers.wfc.lns.state import new_state
from girih.solvers.wfc.lns.tables import FAR, build_goals, has_moves


class Lns:
    """Takes over a search that has found a level. It can be paused and resumed."""

    parameters = records(Parameters, [{}])[0]

    def __init__(self, search: Search, start: Words, gentle: bool = False) -> None:
        """Slots are cleared to `start`. If `gentle`, each change is as small as it can be."""
        self.search, problem = search, search.prepared.problem
        search.wave = search.wave._replace(start=start)
        self._model = model = problem.derived(_Model)
        self._propagators = search.propagators or with_scratch(search.prepared.propagators)
        self._state = new_state(model.tables, model.goals, search.level().ravel())
        self._sweep = records(Sweep, [{"gentle": gentle, "target": -1}])[0]
        cells = self._propagators.cells
        demands = np.empty((problem.grid.cells + 3 * self.parameters.longest_bridge, 2), np.uint32)
        domains = cells.neighbours, cells.owner, cells.offset, start, model.sets
        self._proposer = Proposer(
            self.parameters, self._sweep, search.wave.random, demands, *domains
        )
        registers = search.registers
        registers["mode"], registers["order"] = REFILL, FEWEST
        registers["depth"] = registers["trail_size"] = registers["settled"] = 0
        largest = max(registers["size_limit"], self.parameters.size_limit * SIZE_UNIT)
        registers["size_limit"] = registers["least_size_limit"] = largest

    @property
    def nearest(self) -> int:
        """The sum of each goal's lowest penalty so far."""
        return sum(int(goal.best) for goal in self._state.goals)

    def limit_changes(self, most: int) -> None:
        """Tighten the problem's `Changes`, and go on as if the level were a fresh draft."""
        self._sweep.number = self._sweep.faults = 0
        for goal, primitive in zip(self._state.goals, self._model.primitives, strict=True):
            goal.best, goal.weight, goal.stalls = FAR, 1, 0
            if isinstance(primitive, Changes):
                goal.high = most

    def advance(self, work: float = np.inf) -> bool:
        """Go on for at most that much work; True once every count and route holds.

        From then on the limit is off, so that a valid level is not thrown away for its look.
        """
        search, run, sweep, model = self.search, self.search.run, self._sweep, self._model
        run.note("mending")
        limit, outcome = search.work + work, PAUSED
        while outcome != DONE and search.work < limit:
            until = int(min(search.work + TURN, limit))
            outcome = compiled(improve, run)(
                *(search.prepared.tables, search.wave, self._propagators, model.footprints),
                *(model.tables, self._state, self._proposer, until),
            )
            run.tally("windows_tried", int(sweep.windows_tried))
            run.tally("windows_kept", int(sweep.windows_kept))
            sweep.windows_tried = sweep.windows_kept = 0
            if outcome == TRAIL_FULL:
                search.grow_trail()
            if sweep.stage == SOFT and self._state.goals[sweep.target].stage == SOFT:
                limit = np.inf
            if outcome != DONE:
                run.check_time()
                run.report("mending")
        return outcome == DONE


class _Model:
    """What all searches of one problem share."""

    def __init__(self, problem: Problem) -> None:
        slots, cells = problem.slots, problem.grid.existing
        hard = sorted(filter(has_moves, problem.global_primitives), key=_cost)
        # Erasing a component is easier than joining it, so a soft count keeps its tiles common.
        networks = [part.network for part in hard if isinstance(part, Connected)]
        soft = [Sum(cells, network.present[0], 0, FAR) for network in networks]
        if any(isinstance(part, Changes) for part in hard):
            soft = []  # then the fewest changes are the look to keep
        self.primitives = [*hard, *soft]
        self.tables, self.goals = build_goals(
            problem.grid.cells, len(problem.palette), self.primitives
        )
        for goal, part in zip(self.goals, self.primitives, strict=True):
            goal.stage = SOFT if part in soft else ROUTES if isinstance(part, Route) else LOCAL
        self.sets = pack(self.tables.members[:, slots.rules.blocks.T])
        self.footprints = _footprints(slots)


def _cost(primitive: Primitive) -> int:
    """The order in which goals judge a change: those that are quick to measure come first."""
    return 0 if isinstance(primitive, Sum | Changes) else 2 if isinstance(primitive, Route) else 1


def _footprints(slots: Slots) -> Footprints:
    window, cells = slots.rules.window, slots.grid.existing
    middle = slots.offsets[np.ravel_multi_index(tuple(extent // 2 for extent in window), window)]
    centres = np.full(slots.grid.cells + 1, len(slots))
    centres[cells] = slots.owner[cells]
    centres[slots.frame[slots.anchors + middle]] = np.arange(len(slots))
    centres[-1] = len(slots)
    blocks = np.ascontiguousarray(slots.rules.blocks, np.int32)
    return Footprints(blocks, as_indices(centres), sum(extent // 2 for extent in window))
