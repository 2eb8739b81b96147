"""A chain that keeps hard rules and constraints, by moving whole blocks of slots."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from girih.models.constraints.primitives import Clausal, Nogoods, Paired, Primitive, Sum
from girih.models.fields.field import Field
from girih.models.matching import patterns_in
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.jit.arrays import aligned_full
from girih.solvers.jit.bits import pack
from girih.solvers.jit.decorators import compiled
from girih.solvers.jit.random import generator
from girih.solvers.mcmc.block_kernel import move_blocks
from girih.solvers.mcmc.block_state import Constraints, Energies, State, Wiring
from girih.solvers.mcmc.checks import Checks
from girih.solvers.wfc.kernels.propagators import TileSets, build_cells, build_watches
from girih.solvers.wfc.kernels.tables import build_tables, row_length
from girih.util.arrays import Floats, Ints

_MOST_TERMS = 2**22  # of one constraint's nogoods; with more, whole levels are checked instead
_MOVES_PER_TURN = 2000  # between looks at the clock
_CHECKED_CELLS = 2**18  # by whole-level checks in one sweep, at most
_TUNING_SWEEPS = 50


class _Tables(NamedTuple):
    wiring: Wiring
    constraints: Constraints
    checked: list[Primitive]  # what the kernel does not know


class BlockSampler:
    """A sweep draws about as many slots as there are."""

    def __init__(
        self, problem: Problem, field: Field, level: Ints, seed: int, usual_size: int
    ) -> None:
        self.field = field
        self._tables = problem.derived(_build_tables)
        self._state = _new_state(problem, self._tables, level.ravel(), seed)
        self._checks = Checks(problem, self._tables.checked, self._state.tiles)
        self._usual_size = usual_size
        self._moves = max(2 * len(problem.slots) // usual_size, 4)
        self._batch = 1  # moves between whole-level checks
        self._sweeps = 0

    @property
    def level(self) -> Ints:
        return self._state.tiles.copy()

    def sweep(self, betas: Floats, run: Run) -> None:
        if not self._tables.checked and (betas == betas[0]).all():
            self._move(self._moves * len(betas), betas[0], run)
            return
        for beta in betas:
            if self._tables.checked:
                self._sweep_with_checks(beta, run)
            else:
                self._move(self._moves, beta, run)

    def _sweep_with_checks(self, beta: float, run: Run) -> None:
        """Take back each batch of moves that ends in a fault: a Metropolis rule of its own."""
        state = self._state
        level = state.patterns, state.tiles, state.totals
        most = min(max(_CHECKED_CELLS // len(state.tiles), 2), 32)
        batches = min(-(-self._moves // self._batch), most)
        faults = 0
        for _ in range(batches):
            before = [part.copy() for part in level]
            if self._move(self._batch, beta, run) and not self._checks.hold(state.tiles, run):
                faults += 1
                for part, old in zip(level, before, strict=True):
                    part[...] = old
        self._sweeps += 1
        # A batch size that went on following the level would bias the chain.
        if self._sweeps <= _TUNING_SWEEPS or beta != 1:
            if faults > 0.6 * batches:
                self._batch = max(self._batch * 2 // 3, 1)
            elif faults < 0.4 * batches:
                self._batch = min(self._batch * 3 // 2 + 1, self._moves)

    def _move(self, moves: int, beta: float, run: Run) -> int:
        field, (wiring, constraints, _) = self.field, self._tables
        cells = field.cell_logs
        energies = Energies(field.neighbours, field.pairs.legal_logs, cells.kinds, cells.rows)
        arguments = wiring, energies, constraints, self._state
        changes = 0
        for done in range(0, moves, _MOVES_PER_TURN):
            turn = min(moves - done, _MOVES_PER_TURN)
            changes += compiled(move_blocks, run)(*arguments, turn, self._usual_size, beta)
            run.check_time()
        return changes


def _build_tables(problem: Problem) -> _Tables:
    sums, nogoods, checked = [], [], []
    for part in problem.global_primitives:
        if isinstance(part, Sum):
            sums.append(part)
        elif isinstance(part, Clausal) and (listed := _if_few(part.nogoods())) is not None:
            nogoods += listed
        else:
            checked.append(part)
    return _Tables(_wiring(problem), _constraints(problem, nogoods, sums), checked)


def _if_few(nogoods: Iterable[Nogoods]) -> list[Nogoods] | None:
    listed, terms = [], 0
    for part in nogoods:
        listed.append(part)
        if (terms := terms + part.cells.size) > _MOST_TERMS:
            return None
    return listed


def _wiring(problem: Problem) -> Wiring:
    slots, allowed, cells = problem.slots, problem.allowed, problem.derived_from_slots(build_cells)
    domains = pack(allowed.rows)[allowed.kinds]
    if not slots.outlines.all():  # else one level would count several times
        domains = pack(slots.one_of_each_look(allowed.rows[allowed.kinds]))
    twins = np.arange(len(slots), dtype=np.int32)
    for part in problem.global_primitives:
        if isinstance(part, Paired):
            first, second = slots.owner[part.first], slots.owner[part.second]
            twins[first], twins[second] = second, first
    tables = problem.derived_from_slots(build_tables)
    return Wiring(tables, domains, slots.rules.blocks, cells, twins)


def _constraints(problem: Problem, nogoods: Sequence[Nogoods], sums: Sequence[Sum]) -> Constraints:
    cells, tiles = problem.grid.cells, len(problem.palette)
    sets, counted = TileSets(tiles), [np.bincount(part.cells, minlength=cells) for part in sums]
    return Constraints(
        build_watches(cells, nogoods, sets),
        sets.members(),
        np.array(counted, np.int32).reshape(-1, cells),
        np.array([part.tiles for part in sums], bool).reshape(-1, tiles),
        np.reshape([(part.low, part.high) for part in sums], (-1, 2)).clip(-1, 2**62).astype(int),
    )


def _new_state(problem: Problem, tables: _Tables, level: Ints, seed: int) -> State:
    wiring, constraints, _ = tables
    (slots, words), patterns = wiring.domains.shape, len(wiring.blocks)
    totals = (constraints.counted * constraints.counting[:, level]).sum(axis=1, dtype=np.int64)
    return State(
        patterns=patterns_in(problem, level).astype(np.int32),
        tiles=level.astype(np.int32),
        random=generator(seed),
        totals=np.array([totals, totals]),
        block=np.empty(slots, np.int32),
        ranks=np.full(slots + 1, -1, np.int32),
        opened=np.empty((slots, words), np.uint64),
        domains=np.empty((slots, words), np.uint64),
        grown=np.empty(slots, np.int32),
        pending=np.empty(slots + 1, np.int32),
        is_pending=np.zeros(slots, bool),
        supports=aligned_full([row_length(wiring.tables.neighbours.shape[1], words)], 0, np.uint64),
        options=np.empty(patterns, np.int32),
        odds=np.empty(patterns),
    )
