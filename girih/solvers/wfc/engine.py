"""Runs the kernels: owns their memory, and looks at the clock between their turns."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from girih.errors import Unsupported
from girih.models.arrays import Bools, Floats, Ints
from girih.models.domains import BySlot
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.native.bits import Words, aligned, pack, unpack
from girih.solvers.native.jit import compiled
from girih.solvers.native.random import generator
from girih.solvers.wfc import search
from girih.solvers.wfc.order import ORDERS, RANKS
from girih.solvers.wfc.tables import Tables, build_tables, row_length
from girih.solvers.wfc.wave import REACH_UNIT, REGISTERS, Wave

Order = Literal["entropy", "fewest", "scanline"]
Propagator = Literal["ac4", "bitset"]

SHALLOW_REACH = 6  # larger domains seldom narrow their neighbours enough to pay for it
_TURN = 500_000  # work between looks at the clock: some 10 ms
_FRAMES = 60
_MOST_COUNTERS = 2**30


class Search:
    """One search, which can be paused and resumed."""

    def __init__(
        self,
        problem: Problem,
        run: Run,
        start: Words,
        goal: int,
        seed: int = 0,
        order: Order = "fewest",
        propagator: Propagator = "bitset",
    ) -> None:
        self.problem = problem
        self.run = run
        self.tables = problem.derived_from_slots(build_tables)
        self.wave = _new_wave(self.tables, start, problem.weights, seed, propagator)
        self.registers = self.wave.registers[0]
        shallow = goal == search.REPAIR and propagator == "bitset"
        reach = REACH_UNIT * (SHALLOW_REACH if shallow else len(self.wave.options))
        self.registers["reach"] = self.registers["least_reach"] = reach
        self.registers["goal"], self.registers["order"] = goal, ORDERS[order]
        self._answered = False
        self._shown = 0
        compiled(search.begin, run)(self.wave)

    def advance(self, work: float = np.inf) -> int:
        """Go on for that much work; after an answer, to the next one. Says why it stopped."""
        run, registers = self.run, self.registers
        limit = registers["work"] + work
        turn = _TURN if run.on_frame is None else max(len(self.wave.patterns) // _FRAMES, 1)
        while True:
            until = int(min(registers["work"] + turn, limit))
            outcome = compiled(search.advance, run)(self.tables, self.wave, until, self._answered)
            self._answered = outcome == search.DONE
            if outcome == search.TRAIL_FULL:
                self._grow_trail()
            elif outcome != search.PAUSED or until == limit:
                return outcome
            run.check_time()
            self._show()

    def level(self) -> Ints:
        return self.problem.slots.tiles(self.wave.patterns)

    def domains(self) -> Bools:
        return unpack(self.wave.domains[:-1], len(self.wave.options))

    def _grow_trail(self) -> None:
        trail, domains = self.wave.trail, self.wave.trail_domains
        self.wave = self.wave._replace(
            trail=np.concatenate([trail, trail]), trail_domains=np.concatenate([domains, domains])
        )

    def _show(self) -> None:
        run = self.run
        if self.registers["goal"] == search.PRUNE or not (run.on_progress or run.on_frame):
            return
        done = np.count_nonzero(self.wave.sizes == 1) / len(self.wave.patterns)
        run.report("solving", done)
        if run.on_frame is not None and done * _FRAMES >= self._shown:
            self._shown = int(done * _FRAMES) + 1
            run.on_frame(self._tile_odds())

    def _tile_odds(self) -> Floats:
        slots, weights = self.problem.slots, self.problem.weights
        domains = self.domains()
        domains[~domains.any(axis=1)] = True  # a contradiction that is about to be cleared
        odds = np.zeros((slots.grid.cells, len(self.problem.palette)))
        cells = slots.grid.existing
        for offset in np.unique(slots.owner_offset[cells]):
            own = cells[slots.owner_offset[cells] == offset]
            owners = slots.owner[own]
            rows, patterns = np.nonzero(domains[owners])
            shares = weights.rows[weights.kinds[owners[rows]], patterns]
            np.add.at(odds, (own[rows], slots.rules.blocks[patterns, offset]), shares)
        odds[cells] /= odds[cells].sum(axis=1, keepdims=True)
        return odds


@dataclass
class _Start:
    known: bool = False
    domains: Words | None = None


def _new_start(_: Problem) -> _Start:
    return _Start()


def start_domains(problem: Problem, run: Run) -> Words | None:
    """The arc-consistent domains, worked out once for a problem; None if one is empty."""
    start = problem.derived(_new_start)
    if not start.known:
        start.domains, start.known = arc_consistent(problem, run), True
    return start.domains


def arc_consistent(problem: Problem, run: Run, propagator: Propagator = "bitset") -> Words | None:
    slots = problem.slots
    domains = pack(problem.allowed.rows)[problem.allowed.kinds]
    # Only slots that have lost a pattern propagate, so take out those that no pattern supports.
    supported = pack(
        np.array([np.isin(relation.near, relation.pairs[:, 0]) for relation in slots.relations])
    )
    if (supported != pack(np.ones(len(problem.rules.patterns), bool))).any():
        for links, neighbours in zip(slots.links.T, slots.neighbours.T, strict=True):
            domains[neighbours >= 0] &= supported[links[neighbours >= 0]]
    pruning = Search(problem, run, domains, search.PRUNE, order="scanline", propagator=propagator)
    return pruning.wave.domains[:-1] if pruning.advance() == search.DONE else None


def counters_fit(tables: Tables) -> bool:
    """Whether AC-4's counters hold their counts, and the memory holds them."""
    counters = tables.neighbours.size * int(np.diff(tables.far_starts).max())
    return counters <= _MOST_COUNTERS and tables.near.shape[1] < 2**16


def _new_wave(
    tables: Tables, start: Words, weights: BySlot[np.float64], seed: int, propagator: Propagator
) -> Wave:
    (slots, words), ports = start.shape, tables.neighbours.shape[1]
    patterns = weights.rows.shape[1]
    counters, counted = (0, 0, 0), (0, 0)
    if propagator == "ac4":
        if not counters_fit(tables):
            raise Unsupported('this problem is too large for "ac4"; use propagator = "bitset"')
        counters, counted = (slots, ports, np.diff(tables.far_starts).max()), (slots + 1, words)
    # What the kernels write before they read it is left unset: untouched pages cost nothing.
    return Wave(
        registers=np.zeros(1, REGISTERS),
        random=generator(seed),
        start=start,
        domains=np.zeros((slots + 1, words), np.uint64),
        sizes=np.zeros(slots + 1, np.uint32),
        weight_rows=weights.kinds.view(np.uint32),
        weights=weights.rows,
        queue=np.empty(1 << slots.bit_length(), np.uint32),
        queued=np.zeros(slots + 1, np.uint8),
        trail=np.empty(2 * slots + 2, np.uint32),
        trail_domains=np.empty((2 * slots + 2, words), np.uint64),
        trailed=np.zeros(slots + 1, np.uint8),
        decisions=np.empty((slots, 3), np.uint32),
        links=np.empty((slots + RANKS, 2), np.uint32),
        supports=aligned(row_length(ports, words)),
        counters=np.empty(counters, np.uint16),
        counted=np.zeros(counted, np.uint64),
        failures=np.zeros(slots, np.uint32),
        ball=np.empty(slots + 1, np.uint32),
        stamps=np.zeros(slots + 1, np.uint32),
        options=np.empty(patterns, np.uint32),
        totals=np.empty(patterns),
        patterns=np.empty(slots, np.int32),
    )
