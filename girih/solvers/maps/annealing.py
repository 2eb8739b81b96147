"""The rounds in which one level is annealed.

The first rounds lay down large patches of the examples, and the later
ones small ones. An illegal pair or a missed constraint costs more from round to round.
"""

import math
from functools import partial

import numpy as np

from girih.models.constraints.network import walking
from girih.models.constraints.primitives import Sum
from girih.models.constraints.routes import Connected
from girih.models.problem import Problem
from girih.models.topology.balls import spread
from girih.solvers.backend import Run
from girih.solvers.jit.arrays import Indices
from girih.solvers.jit.decorators import compiled
from girih.solvers.jit.records import records
from girih.solvers.maps.board import build_board
from girih.solvers.maps.copies import build_copies
from girih.solvers.maps.exemplar import Exemplar
from girih.solvers.maps.histogram import build_histogram
from girih.solvers.maps.kernels.counts import new_tally
from girih.solvers.maps.kernels.goals import Goals
from girih.solvers.maps.kernels.loop import anneal
from girih.solvers.maps.kernels.state import new_state
from girih.solvers.maps.networks import find_networks
from girih.solvers.maps.parameters import Parameters
from girih.solvers.maps.side_view import roomy_ways
from girih.solvers.maps.starts import erased, start_level
from girih.solvers.maps.streamliners import as_drawn, inland, streamlined
from girih.solvers.wfc.engine import TURN
from girih.solvers.wfc.lns import state as lns
from girih.solvers.wfc.lns.routes import NO_ROUTE
from girih.solvers.wfc.lns.tables import REACH, build_goals
from girih.solvers.wfc.prepared import with_moves
from girih.util.arrays import Ints

_SMALL = 256  # cells; a smaller level has less to get right
_RIGID = 1e9


class MapModel:
    """What all levels of one problem share. Get it with `problem.derived(MapModel)`."""

    parameters = records(Parameters, [{}])[0]

    def __init__(self, problem: Problem) -> None:
        grid, rules, parameters = problem.grid, problem.rules, self.parameters
        self.exemplar = exemplar = Exemplar(rules)
        self.board = board = build_board(problem, exemplar, parameters)
        networks = find_networks(rules, exemplar)
        shaped = [tiles for tiles, _ in networks if not tiles[exemplar.order[0]]]
        self.histogram = build_histogram(problem, board, exemplar, shaped, parameters)
        self.copies = build_copies(grid, board, exemplar, parameters)
        stated = [*with_moves(problem.global_primitives), *roomy_ways(problem)]
        hard = [part for primitive in stated for part in streamlined(primitive, rules)]
        hard, soft = hard or [Sum.trivial(problem.palette)], []
        for tiles, _ in networks:
            drawn = as_drawn(walking(grid, problem.palette, tiles), rules)
            soft.append(Connected(drawn if tiles[exemplar.order[0]] else inland(drawn)))
        self.hard = len(hard)
        self.tables, self.goals = build_goals(grid.cells, len(problem.palette), [*hard, *soft])
        for goal, network in zip(self.goals[self.hard :], networks, strict=True):
            goal.low, goal.high = 0, network.most_components(len(grid.existing))
        # A large level has its networks surveyed only when moves aim at them.
        self.surveyed = self.hard if grid.cells > parameters.unhurried_cells else len(self.goals)
        self.start = start_level(problem, board, exemplar)
        self.leaves_no_tile = not board.domains.max(axis=1)[board.kinds[grid.existing]].all()
        self.attempts = parameters.attempts
        if len(board.free) > parameters.most_attempted:
            self.attempts = 1
        elif len(board.free) > exemplar.area and not problem.all_constraints:
            # Only bad luck then makes it unlike them: a shore laid in the wrong place, say.
            self.attempts *= 2

    def work(self, is_retry: bool, effort: float) -> int:
        """For one round. A large level gets only the share `effort` of its cells' work."""
        parameters, cells = self.parameters, len(self.board.free)
        crowded = min(math.sqrt(cells / self.exemplar.area), cells / _SMALL, 2)
        per_cell = parameters.work_per_cell * (parameters.retry_work if is_retry else 1)
        counted = min(cells, max(effort * cells, parameters.unhurried_cells))
        work = max(per_cell * counted, parameters.least_work * crowded)
        return int(min(work, parameters.most_work)) // parameters.rounds


class Annealing:
    """One level, from the model's start or a given one."""

    def __init__(self, problem: Problem, run: Run, start: Ints | None = None) -> None:
        self._grid, self._run = problem.grid, run
        self._model = model = problem.derived(MapModel)
        level = model.start if start is None else start.ravel()
        shifts, parameters = len(model.copies.is_near), model.parameters
        self._state = new_state(model.board, model.exemplar.tiles, shifts, parameters, run.seed)
        self._tally = new_tally(model.histogram)
        self._goals = Goals(
            model.tables, lns.new_state(model.tables, model.goals, level), model.hard
        )
        self._lay(level, problem.grid.existing)
        self._level = partial(_level_of, self._state.tiles, model.exemplar, problem.grid.shape)
        run.drafts.offer(self._level)

    @property
    def level(self) -> Ints:
        return self._level()

    @property
    def misses_goal(self) -> bool:
        return any(goal.penalty for goal in self._goals.state.goals[: self._goals.hard])

    @property
    def has_faults(self) -> bool:
        """Whether a pair is illegal, or a pin, count or route is missed."""
        return self.misses_goal or self._state.registers.conflicts > 0 or self._model.leaves_no_tile

    @property
    def has_few_faults(self) -> bool:
        """Whether they are so few for its size that a repair would hardly show."""
        model, goals = self._model, self._goals.state.goals[: self._goals.hard]
        faults = self._state.registers.conflicts + sum(int(goal.penalty) for goal in goals)
        most = len(model.board.free) // model.parameters.cells_per_fault
        return faults <= most and not model.leaves_no_tile

    @property
    def unlikeness(self) -> float:
        """Above 1 if it lacks many of the examples' parts, has counts far off, or is a copy."""
        model, parameters = self._model, self._model.parameters
        if 2 * len(model.board.free) < model.exemplar.area:  # they could not all be there
            return 0
        parts = model.exemplar.parts.max(axis=1).sum()
        wanted, counts = model.histogram.wanted[:parts], self._tally.counts[:parts]
        expected = wanted >= 1
        missing = (counts[expected] == 0).mean() if expected.any() else 0
        variation = math.fsum(abs(counts - wanted)) / max(2 * math.fsum(wanted), 1)
        copied = self._state.registers.excess / (parameters.most_excess * model.copies.most_votes)
        lacking = missing / (1 - parameters.least_kinds)
        return float(max(lacking, variation / parameters.most_variation, copied))

    def cool(self, keeping: bool = False, is_retry: bool = False) -> None:
        """Go through the rounds. If `keeping`, no move may add a fault."""
        model, parameters, registers = self._model, self._model.parameters, self._state.registers
        span = parameters.first_span * math.sqrt(min(model.exemplar.area, len(model.board.free)))
        registers.temperature, registers.hardness = parameters.hot, _RIGID if keeping else 1
        registers.most_size = int(parameters.most_size * max(model.exemplar.area, _SMALL))
        if keeping:
            self._keep_coverage()
        for number in range(parameters.rounds + parameters.spare_rounds):
            if (is_spare := number >= parameters.rounds) and not self.has_faults:
                break
            if number == parameters.erasing_round and registers.conflicts:
                self._erase_conflicts()
            self._show(min(number / parameters.rounds, 1))
            registers.span = int(span) if number < parameters.layout_rounds else 0
            registers.is_lax = number < parameters.lax_rounds and not keeping
            registers.at_fault = parameters.at_last_fault if is_spare else parameters.at_fault
            work = model.work(is_retry, self._effort)
            self._advance(min(work, TURN) if is_spare else work)
            span *= parameters.narrowing
            registers.temperature *= parameters.cooling
            if registers.hardness < parameters.hardest or is_spare:
                registers.hardness *= parameters.hardening
        self._run.tally("moves_tried", int(registers.stamp))
        self._run.tally("moves_kept", int(registers.accepted))

    @property
    def _effort(self) -> float:
        """A large level is soon like most examples, and more work then changes little."""
        least = self._model.parameters.least_effort
        return 1 if self.misses_goal else min(max(self.unlikeness, least), 1)

    def _keep_coverage(self) -> None:
        """Ask for about as many footholds in reach as the level has."""
        for goal in (goal for goal in self._goals.state.goals if goal.kind == REACH):
            for tenths in reversed(range(10)):
                goal.coverage = tenths / 10
                self._turn(0, self._model.surveyed)
                if not goal.penalty:
                    break

    def _lay(self, level: Ints, cells: Ints) -> None:
        """Give some cells the tiles that they have in a level, whatever it costs."""
        state = self._state
        state.registers.stamp, state.registers.size = state.registers.stamp + 1, len(cells)
        state.tiles[cells] = self._model.exemplar.ranks[level[cells]]
        state.cluster[: len(cells)], state.stamps[cells] = cells, state.registers.stamp
        self._turn(0, len(self._model.goals))

    def _erase_conflicts(self) -> None:
        model, level = self._model, self.level.ravel()
        cleared = erased(level, model.board, model.exemplar)
        if np.mean(cleared != level) < model.parameters.most_erased:
            self._lay(cleared, np.flatnonzero(cleared != level))

    def _advance(self, work: int) -> None:
        """The goals are measured in full afterwards."""
        self._measure_gaps()
        registers = self._state.registers
        limit, until = registers.work + work, -1
        while until < limit:
            until = min(registers.work + TURN, limit)
            self._turn(until, self._model.surveyed * (until == limit))

    def _turn(self, until: int, survey: int) -> None:
        self._run.check_time()
        parts = self._model.board, self._model.copies, self._tally, self._goals, self._state
        compiled(anneal, self._run)(*parts, until, survey)

    def _measure_gaps(self) -> None:
        """Steps to the finish of a route that is missing, by which moves can near it."""
        level, grid = self._goals.state, self._grid
        missing = [goal for goal in level.goals if NO_ROUTE <= goal.penalty <= 2 * NO_ROUTE]
        if missing and level.gaps[missing[0].finish]:
            level.gaps[:] = spread(grid.neighbours, np.array([missing[0].finish]), grid.cells)[1]
            self._turn(0, self._model.surveyed)

    def _show(self, done: float) -> None:
        self._run.report("annealing", done)
        if self._run.on_frame is not None:
            tiles = len(self._model.exemplar.counts)
            self._run.on_frame((self.level.reshape(-1, 1) == np.arange(tiles)).astype(float))


def _level_of(ranks: Indices, exemplar: Exemplar, shape: tuple[int, ...]) -> Ints:
    indices = np.append(exemplar.order, -1).astype(np.int32)
    return np.asarray(indices[ranks[:-1]].reshape(shape))
