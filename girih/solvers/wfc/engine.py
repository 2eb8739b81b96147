"""Runs the kernels: owns their memory, and looks at the clock between their turns."""

from functools import partial
from typing import NamedTuple

import numpy as np

from girih.errors import Unsupported
from girih.models.domains import BySlot
from girih.models.slots import Slots
from girih.solvers.backend import Run
from girih.solvers.jit.arrays import Indices, aligned_full
from girih.solvers.jit.bits import Words, unpack
from girih.solvers.jit.decorators import compiled
from girih.solvers.jit.random import generator
from girih.solvers.jit.records import layout, records
from girih.solvers.options import Consistency, Order
from girih.solvers.wfc.bounds import is_hopeless
from girih.solvers.wfc.kernels import search
from girih.solvers.wfc.kernels.feedback import Entry, Target, Term
from girih.solvers.wfc.kernels.order import ORDERS, RANKS, UNDIVIDED
from girih.solvers.wfc.kernels.propagators import with_scratch
from girih.solvers.wfc.kernels.tables import Tables, row_length
from girih.solvers.wfc.kernels.wave import (
    ENDS,
    PLACES,
    QUEUED,
    SIZE_UNIT,
    SLOTS,
    Link,
    Registers,
    Wave,
)
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.targets import Records, Steered
from girih.util.arrays import Bools, Floats, Ints

TURN = 500_000  # work between looks at the clock: some 10 ms
COUNTED = ("decisions", "backtracks", "repairs")

_SHALLOW_SIZE = 6  # larger domains seldom narrow their neighbours enough to pay for it
_MANY_PATTERNS = 512
_BLOCK = (64, 64, 16)  # the largest width, height and depth of the blocks of a large grid
_REDRAFTS = 4  # of a draft that is thrown away; the last is taken as it is
_FEW_DECISIONS, _SPREAD = 8, 256  # a bare draft has at most so many, each for so many slots
_CHANCE = 16  # slots by which any draft may overshoot
_FRAMES = 60
_MOST_COUNTERS = 2**30


class Tactics(NamedTuple):
    """How a draft is to search."""

    size_limit: int  # domains of up to so many patterns always propagate
    oldest_first: bool = False  # among slots of one rank


def usual_tactics(patterns: int) -> Tactics:
    return Tactics(min(max(patterns // 3, 1), _SHALLOW_SIZE))


class Search:
    """One search, which can be paused and resumed."""

    def __init__(
        self,
        prepared: Prepared,
        run: Run,
        start: Words,
        mode: int,
        *,
        seed: int = 0,
        order: Order = "fewest",
        propagator: Consistency = "bitset",
        weights: BySlot[np.float64] | None = None,
        keeping: Ints | None = None,
        tactics: Tactics | None = None,
    ) -> None:
        """`keeping` has a pattern or -1 for each slot: the search changes as few as it can."""
        run.check_time()
        self.prepared, self.run, self.slots = prepared, run, prepared.problem.slots
        self.weights = weights = weights or prepared.weights
        steered = weights if keeping is None and isinstance(weights, Steered) else None
        self._redrafts = _REDRAFTS if mode == search.RESTART and keeping is None else 0
        self.wave = _new_wave(prepared, start, weights, steered, seed, propagator, order)
        constrained = prepared.constrained and mode != search.PRUNE
        self.propagators = with_scratch(prepared.propagators) if constrained else None
        largest = len(self.wave.options)
        self.registers = registers = self.wave.registers
        if mode == search.RESTART and propagator == "bitset" and not _must_feel_ground(prepared):
            size_limit, registers.oldest_first = tactics or usual_tactics(largest)
            largest = min(size_limit, largest)
        # Where the front meets itself round a torus, a mismatch wanders until much is cleared.
        grid, rules = self.slots.grid, self.slots.rules
        registers.shares_failures = rules.overlapping and any(grid.wrap) and len(start) <= UNDIVIDED
        registers.upright = rules.heights is not None and grid.kind == "cube" and not grid.wrap[2]
        registers.mode, registers.order = mode, ORDERS[order]
        registers.least_size_limit = largest * SIZE_UNIT
        if steered is not None:
            registers.period = steered.period
        if keeping is not None:
            self.wave.patterns[:], registers.keeping = keeping, True
        self._begin()

    def repeat(self, run: Run, seed: int) -> None:
        """Begin as a new search with that seed would, in this one's memory. No propagators."""
        run.check_time()
        self.run, self.wave.random[0], self.registers.work = run, seed, 0
        if self._redrafts < _REDRAFTS and isinstance(self.weights, Steered):
            self.wave.targets[:] = self.weights.targets
        self._redrafts = _REDRAFTS
        self._begin()

    def _begin(self) -> None:
        seed, self._shown = self.wave.random.item(), 0
        self._decisions_before = self.registers.decisions
        compiled(search.begin, self.run)(self.wave, self.propagators is not None)
        if isinstance(self.weights, Steered) and (terrains := self.weights.terrains):
            zones, factors = terrains.laid_out(self.wave.domains[:-1], seed)
            self.wave = self.wave._replace(zones=zones, zone_factors=factors)

    @property
    def work(self) -> int:
        return int(self.registers.work)

    def advance(self, work: float = np.inf) -> int:
        """Go on for at most that much work. Says why it stopped."""
        run, tables = self.run, self.prepared.tables
        limit = self.work + work
        turn = TURN if run.on_frame is None else max(len(self.slots) // _FRAMES, 1)
        while True:
            until = int(min(self.work + turn, limit))
            if self.propagators is None:
                outcome = compiled(search.advance, run)(tables, self.wave, until)
            else:
                outcome = compiled(search.advance_constrained, run)(
                    tables, self.wave, self.propagators, until
                )
            if outcome == search.TRAIL_FULL:
                self.grow_trail()
                continue
            if self.registers.mode == search.RESTART:
                self._offer(outcome == search.DONE)
            if outcome == search.PAUSED and until < limit:
                run.check_time()
                self._show()
            elif outcome != search.DONE or not self._begins_again():
                return outcome

    def propagate_from(self, slots: Ints) -> None:
        """Before the first step: have some slots tell their neighbours what they hold."""
        self.wave.queue[: len(slots)], self.wave.listed[slots] = (
            slots,
            self.wave.listed[slots] | QUEUED,
        )
        self.registers.tail = len(slots)

    def reject(self) -> None:
        """Have the search go back from where it stopped, as from a contradiction."""
        registers, wave = self.registers, self.wave
        # The spare slot has no pattern. Its failures are not counted, as no restart is near it.
        wave.queue[registers.tail % len(wave.queue)] = len(self.slots)
        registers.tail += 1
        registers.stopped = False

    def report(self) -> None:
        """Move the counts of what has been done to the run's stats."""
        for name in COUNTED:
            self.run.tally(name, int(getattr(self.registers, name)))
            setattr(self.registers, name, 0)

    def level(self) -> Ints:
        return self.slots.tiles(self.wave.patterns)

    def domains(self) -> Bools:
        return unpack(self.wave.domains[:-1], len(self.wave.options))

    def grow_trail(self) -> None:
        trail, domains = self.wave.trail, self.wave.trail_domains
        self.wave = self.wave._replace(
            trail=np.concatenate([trail, trail]), trail_domains=np.concatenate([domains, domains])
        )

    def _begins_again(self) -> bool:
        """Throw away a draft that has overshot a target, or is bare."""
        chance = min(_CHANCE, len(self.wave.patterns) / 8)
        if not self._redrafts or not (self.registers.overshoot > chance or self._is_bare()):
            return False
        # With half the biases, for they may be what tipped it into one texture.
        self.wave.targets["first_bias"] **= 0.5
        self._redrafts -= 1
        self._begin()
        return True

    def _is_bare(self) -> bool:
        """Whether a choice or two have spread over the level: a roof that can have no edge, say."""
        wave, decisions = self.wave, self.registers.decisions - self._decisions_before
        # Feedback sees by itself when a pattern takes over.
        if self.registers.period or not 0 < decisions <= min(
            len(wave.start) // _SPREAD, _FEW_DECISIONS
        ):
            return False
        used, allowed = (
            np.bitwise_count(np.bitwise_or.reduce(sets)).sum()
            for sets in (wave.domains, wave.start)
        )
        return bool(2 * used < allowed)

    def _offer(self, is_whole: bool) -> None:
        """The search over windows goes on in the same patterns, so the run sees its gains too."""
        if is_whole:
            self.run.drafts.offer(partial(self.slots.tiles, self.wave.patterns))
        else:
            self.run.drafts.under_way = partial(_so_far, self.slots, self.wave.domains)

    def _show(self) -> None:
        run = self.run
        if self.registers.mode == search.PRUNE or not (run.on_progress or run.on_frame):
            return
        done = np.count_nonzero(self.wave.sizes == 1) / len(self.slots)
        run.report("solving", done)
        if run.on_frame is not None and done * _FRAMES >= self._shown:
            self._shown = int(done * _FRAMES) + 1
            domains = self.domains()
            domains[~domains.any(axis=1)] = True  # a contradiction that is about to be cleared
            run.on_frame(_tile_odds(self.slots, domains, self.weights))


def _must_feel_ground(prepared: Prepared) -> bool:
    """A side view must feel its ground from afar, or it grows from the sky and stays bare.

    That is dear with many patterns, where `by_row` does without; and with no table, too dear.
    """
    rules = prepared.problem.rules
    if rules.heights is None or not len(prepared.tables.by_byte):
        return False
    return rules.heights.counts is None or len(rules.patterns) <= _MANY_PATTERNS


def _so_far(slots: Slots, domains: Words) -> Ints:
    """The level, with -1 in the cells of undecided slots."""
    counts = np.bitwise_count(domains[:-1])
    words = counts.argmax(axis=1)
    bits = np.bitwise_count(domains[np.arange(len(words)), words] - np.uint64(1))
    decided = counts.sum(axis=1) == 1
    tiles = slots.tiles(np.where(decided, 64 * words + bits, 0))
    return np.where(decided[slots.owner].reshape(tiles.shape), tiles, -1)


def _tile_odds(slots: Slots, domains: Bools, weights: BySlot[np.float64]) -> Floats:
    """`[cell, tile]`: the share of the weight, among the patterns left, that puts it there."""
    existing = slots.grid.existing
    rows, patterns = np.nonzero(domains[slots.owner[existing]])
    cells = existing[rows]
    odds = np.zeros((slots.grid.cells, len(slots.rules.palette)))
    tiles = slots.rules.blocks[patterns, slots.owner_offset[cells]]
    np.add.at(odds, (cells, tiles), weights.rows[weights.kinds[slots.owner[cells]], patterns])
    odds[existing] /= odds[existing].sum(axis=1, keepdims=True)
    return odds


def start_domains(prepared: Prepared, run: Run) -> Words | None:
    """The arc-consistent domains, worked out once for a problem; None if they hold no level."""
    if prepared.start is None and not prepared.refuted:
        start = arc_consistent(prepared, run, prepared.first_domains())
        slots = prepared.problem.slots
        run.check_time()
        prepared.refuted = start is None or is_hopeless(slots, start, prepared.unpropagated)
        prepared.start = None if prepared.refuted else start
    return prepared.start


def arc_consistent(
    prepared: Prepared, run: Run, domains: Words, propagator: Consistency | None = None
) -> Words | None:
    propagator = propagator or deep_consistency(prepared.tables)
    pruning = Search(prepared, run, domains, search.PRUNE, order="scanline", propagator=propagator)
    return pruning.wave.domains[:-1] if pruning.advance() == search.DONE else None


def deep_consistency(tables: Tables) -> Consistency:
    """The better one for full propagation: with no table, AC-4 does least for a small change."""
    return "ac4" if not len(tables.by_byte) and _counters_fit(tables) else "bitset"


def _counters_fit(tables: Tables) -> bool:
    counters = tables.neighbours.size * int(np.diff(tables.far_starts).max())
    return counters <= _MOST_COUNTERS and tables.near.shape[1] < 2**16


def _by_rows(slots: Slots) -> Indices:
    return _sequence(np.zeros(len(slots), np.uint16))


def _by_blocks(slots: Slots) -> Indices:
    """Square blocks, since a front that only ever moves one way draws things out along it."""
    grid = slots.grid
    if grid.graph is not None:
        return _by_rows(slots)
    cells = slots.frame[slots.anchors]
    cells[cells < 0] = slots.cells(np.flatnonzero(cells < 0)).max(axis=1)
    parts = [-(-length // side) for length, side in zip(grid.size, _BLOCK, strict=False)][::-1]
    places = [np.arange(n) * count // n for n, count in zip(grid.shape, parts, strict=True)]
    if slots.rules.heights is not None and len(parts) == 2:  # a side view grows from its ground
        places[0] = places[0][::-1]
    blocks = np.ravel_multi_index(np.ix_(*places), parts)
    return _sequence(blocks.astype(np.min_scalar_type(blocks.max())).take(cells))


def _sequence(blocks: Ints) -> Indices:
    """`Wave.sequence`, from the number of each slot's block."""
    sequence = np.full((3, len(blocks) + 1), len(blocks), np.uint32)
    sequence[SLOTS, :-1] = np.argsort(blocks, kind="stable")
    sequence[PLACES, sequence[SLOTS]] = np.arange(len(blocks) + 1)
    sizes = np.bincount(blocks)
    sequence[ENDS, :-1] = sizes.cumsum().repeat(sizes)
    return sequence


def _copied(rows: Records) -> Records:
    """As bytes, since numpy copies records field by field."""
    return rows.view(np.uint8).copy().view(rows.dtype)


def _new_wave(
    prepared: Prepared,
    start: Words,
    weights: BySlot[np.float64],
    steered: Steered | None,
    seed: int,
    propagator: Consistency,
    order: Order,
) -> Wave:
    tables = prepared.tables
    (slots, words), ports = start.shape, tables.neighbours.shape[1]
    patterns = weights.rows.shape[1]
    counters, counted = (0, 0, 0), (0, 0)
    if propagator == "ac4":
        if not _counters_fit(tables):
            raise Unsupported('this problem is too large for "ac4"; use propagator = "bitset"')
        counters, counted = (slots, ports, np.diff(tables.far_starts).max()), (slots + 1, words)
    sequence = _by_rows if order == "scanline" or slots <= UNDIVIDED else _by_blocks
    # What the kernels write before they read it is left unset: untouched pages cost nothing.
    return Wave(
        registers=records(Registers, 1)[0],
        random=generator(seed),
        start=np.ascontiguousarray(start),
        domains=np.zeros((slots + 1, words), np.uint64),
        sizes=np.zeros(slots + 1, np.uint32),
        sequence=prepared.problem.derived_from_slots(sequence),
        weight_rows=weights.kinds.astype(np.int32, copy=False).view(np.uint32),
        weights=weights.rows.copy() if steered else np.ascontiguousarray(weights.rows),
        zones=np.empty(0, np.uint32),
        zone_factors=np.empty((0, 0)),
        targets=_copied(steered.targets) if steered else np.empty(0, layout(Target)),
        terms=steered.terms if steered else np.empty(0, layout(Term)),
        entries=_copied(steered.entries) if steered else np.empty((0, 0), layout(Entry)),
        fresh=np.empty(slots, np.uint32),
        tallied=np.empty(slots, np.uint32),
        pair_factors=prepared.pair_factors,
        queue=np.empty(1 << slots.bit_length(), np.uint32),
        trail=np.empty(2 * slots + 2, np.uint32),
        trail_domains=np.empty((2 * slots + 2, words), np.uint64),
        listed=np.zeros(slots + 1, np.uint8),
        decisions=np.empty((slots, 3), np.uint32),
        links=np.empty(slots + RANKS, layout(Link)),
        supports=aligned_full([row_length(ports, words)], 0, np.uint64),
        counters=np.empty(counters, np.uint16),
        counted=np.zeros(counted, np.uint64),
        failures=np.zeros(slots + 1, np.uint32),
        ball=np.empty(slots + 1, np.uint32),
        stamps=np.zeros(slots + 1, np.uint32),
        options=np.empty(patterns, np.uint32),
        totals=np.empty(patterns),
        patterns=np.empty(slots, np.int32),
    )
