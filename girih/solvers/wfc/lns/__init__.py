"""Large neighbourhood search: meets counts and routes in a level that keeps every local rule."""

import numpy as np

from girih.models.constraints.changes import Changes
from girih.models.constraints.loops import Loops
from girih.models.constraints.play import FromStart
from girih.models.constraints.primitives import Primitive, Sum
from girih.models.constraints.routes import Acyclic, Connected
from girih.models.problem import Problem
from girih.models.rules.shares import wanted_frequencies
from girih.solvers.jit.arrays import as_indices
from girih.solvers.jit.bits import Words, pack
from girih.solvers.jit.decorators import compiled
from girih.solvers.jit.records import records
from girih.solvers.wfc.engine import TURN, Search
from girih.solvers.wfc.kernels.order import FEWEST
from girih.solvers.wfc.kernels.propagators import build_cells, with_scratch
from girih.solvers.wfc.kernels.search import DONE, PAUSED, REFILL, TRAIL_FULL
from girih.solvers.wfc.kernels.wave import SIZE_UNIT
from girih.solvers.wfc.lns.loop import improve
from girih.solvers.wfc.lns.moves import Proposer, Sweep
from girih.solvers.wfc.lns.parameters import Parameters
from girih.solvers.wfc.lns.state import new_state
from girih.solvers.wfc.lns.tables import FAR, REACH, build_goals
from girih.solvers.wfc.prepared import with_moves
from girih.solvers.wfc.targets import Steered
from girih.util.arrays import Bools


class Lns:
    """Takes over a search that has found a level. It can be paused and resumed."""

    parameters = records(Parameters, [{}])[0]

    def __init__(self, search: Search, start: Words, gentle: bool = False) -> None:
        """Slots are cleared to `start`. If `gentle`, each change is as small as it can be."""
        self.search, search.wave = search, search.wave._replace(start=start)
        self._model = model = search.prepared.problem.derived(_Model)
        self._propagators = search.propagators or with_scratch(search.prepared.propagators)
        self._tables = model.tables
        self._state = new_state(model.tables, model.goals, search.level().ravel())
        if isinstance(search.weights, Steered) and not search.weights.shares and not gentle:
            for number, count in model.in_sample.items():  # drafts that follow it can still be bare
                self._state.goals[number].low = count
        if not gentle:
            self.cover()
        self._sweep = records(Sweep, [{"gentle": gentle}])[0]
        demands = np.empty((3 * len(self._state.tiles), 2), np.uint32)
        self._proposer = Proposer(
            self.parameters, self._sweep, search.wave.random, demands, start, *model.geometry
        )
        registers = search.registers
        registers.mode, registers.order = REFILL, FEWEST
        registers.depth = registers.trail_size = registers.settled = 0
        if registers.period:  # the windows must not inherit the draft's last correction
            assert isinstance(search.weights, Steered)
            rows, plain = search.weights.rows, search.weights.entries["weight"][:, :-1]
            search.wave.weights[:] = np.where(model.scarce, np.minimum(rows, plain), rows)
            registers.period = 0
        least = self.parameters.size_limit * SIZE_UNIT
        registers.least_size_limit = max(registers.size_limit, least)

    @property
    def nearest(self) -> int:
        """The sum of each goal's lowest penalty so far."""
        goals, sweep = self._state.goals, self._sweep
        gained = goals[sweep.target].best - goals[sweep.target].penalty if sweep.number else 0
        return sum(int(goal.best) for goal in goals) - max(int(gained), 0)

    def cover(self) -> None:
        """With the targets of a `Reach`, bring most footholds into reach, as far as that goes."""
        for goal in self._state.goals:
            goal.coverage = self.parameters.coverage * (goal.kind == REACH)

    def limit_changes(self, most: int) -> None:
        """Tighten the problem's `Changes`, and go on as if the level were a fresh draft."""
        self._sweep.number = self._sweep.faults = 0
        for goal, primitive in zip(self._state.goals, self._model.primitives, strict=True):
            goal.best, goal.weight, goal.stalls = FAR, 1, 0
            goal.high = most if isinstance(primitive, Changes) else goal.high

    def restate(self, old: Primitive, new: Primitive) -> None:
        """Before the first step: give a count other bounds, or a network's moves other heads."""
        goal, tables = self._state.goals[self._model.primitives.index(old)], self._tables
        if isinstance(new, Sum):
            goal.low, goal.high = new.low, new.high
            return
        assert isinstance(new, Connected) and new.network.states == 1
        self._tables = tables = tables._replace(steps=tables.steps.copy())
        for arc, move in enumerate(new.network.moves, int(tables.arc_starts[goal.first_state])):
            heads = tables.steps[tables.arcs[arc].step]
            heads[:-1] = np.minimum(move.to.view(np.uint32), heads[-1])

    def advance(self, work: float = np.inf) -> bool:
        """Go on for at most that much work; True once every count and route holds.

        Soft goals are then seen through whatever the limit, or a valid level would be dropped.
        """
        search, run, sweep = self.search, self.search.run, self._sweep
        goals = self._tables, self._state, self._proposer
        run.note("mending")
        limit, outcome = search.work + work, PAUSED
        while outcome != DONE and search.work < limit:
            wfc = search.prepared.tables, search.wave, self._propagators
            outcome = compiled(improve, run)(*wfc, *goals, int(min(search.work + TURN, limit)))
            run.tally("windows_tried", int(sweep.windows_tried))
            run.tally("windows_kept", int(sweep.windows_kept))
            sweep.windows_tried = sweep.windows_kept = 0
            if outcome == TRAIL_FULL:
                search.grow_trail()
            if outcome != DONE:
                limit = np.inf if self._state.goals[sweep.target].soft else limit
                run.check_time()
                run.report("mending")
        return outcome == DONE


class _Model:
    """What all searches of one problem share."""

    def __init__(self, problem: Problem) -> None:
        slots, grid, window = problem.slots, problem.grid, problem.rules.window
        # Goals judge a change in this order, so the slowest to measure come last.
        hard = with_moves(problem.global_primitives)
        hard.sort(
            key=lambda part: (isinstance(part, FromStart), not isinstance(part, Sum | Changes))
        )
        # Erasing is the easiest way to mend a network, so a soft count keeps its tiles common.
        networks = [part.network for part in hard if isinstance(part, Connected | Acyclic | Loops)]
        common = {network.present[0].tobytes(): network.present[0] for network in networks}
        soft = [Sum(grid.existing, tiles, 0, FAR) for tiles in common.values()]
        soft = [total for total in soft if not any(_overrules(part, total) for part in hard)]
        self.primitives = hard + soft
        self.tables, self.goals = build_goals(grid.cells, len(problem.palette), self.primitives)
        is_forest, parameters = any(isinstance(part, Acyclic) for part in hard), Lns.parameters
        work = parameters.work_per_cell_of_forest if is_forest else parameters.work_per_cell
        for goal in self.goals[len(hard) :]:
            goal.soft, goal.most_work = True, work * grid.cells
        like_sample = enumerate([] if is_forest else soft, len(hard))  # a sample has rooms
        self.in_sample = {number: _in_sample(problem, total.tiles) for number, total in like_sample}
        scarce = np.zeros(len(problem.palette), bool)
        for part in hard:
            if isinstance(part, Sum) and part.high <= parameters.scarce_share * len(part.cells):
                scarce |= part.tiles
        self.scarce = scarce[problem.rules.blocks].any(axis=1)
        """Patterns that a window is not to favour as a draft does, or each would add some."""
        middle = tuple(extent // 2 for extent in window)
        centres = np.append(slots.owner, 0)
        middles = slots.anchors + slots.offsets[np.ravel_multi_index(middle, window)]
        centres[slots.frame[middles]] = np.arange(len(slots))
        centres[np.append(grid.numbers.ravel() < 0, True)] = len(slots)
        cells, blocks = problem.derived_from_slots(build_cells), as_indices(problem.rules.blocks)
        sets = pack(self.tables.members[:, blocks.T])
        places = cells.neighbours, cells.owner, cells.offset
        self.geometry = *places, sets, blocks, as_indices(centres), sum(middle)
        """The last fields of a `Proposer`."""


def _overrules(part: Primitive, soft: Sum) -> bool:
    """Whether the user wants the fewest changes, or has said how common those tiles are to be."""
    if isinstance(part, Sum) and part.low > 1 and len(part.cells) == len(soft.cells):
        return np.array_equal(part.tiles, soft.tiles)
    return isinstance(part, Changes)


def _in_sample(problem: Problem, tiles: Bools) -> int:
    """How many cells hold the tiles if the patterns that pins leave keep their frequencies."""
    allowed, owners = problem.allowed, problem.slots.owner[problem.grid.existing]
    odds = allowed.rows * wanted_frequencies(problem.rules)
    shares = (odds * tiles[problem.rules.blocks].mean(axis=1)).sum(axis=1)
    return int((shares / odds.sum(axis=1).clip(1e-300))[allowed.kinds[owners]].sum().round(3))
