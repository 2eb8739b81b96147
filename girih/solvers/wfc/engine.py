"""Runs the kernels: owns their memory, and looks at the clock between their turns."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from girih.models.domains import BySlot
from girih.models.slots import Slots
from girih.solvers.backend import Run
from girih.solvers.jit.bits import Words, unpack
from girih.solvers.jit.decorators import compiled
from girih.solvers.options import Consistency, Order
from girih.solvers.wfc.bounds import is_hopeless
from girih.solvers.wfc.kernels import search
from girih.solvers.wfc.kernels.order import ORDERS, UNDIVIDED
from girih.solvers.wfc.kernels.propagators import with_scratch
from girih.solvers.wfc.kernels.wave import QUEUED, SIZE_UNIT
from girih.solvers.wfc.memory import deep_consistency, new_wave
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.targets import Steered
from girih.util.arrays import Bools, Floats, Ints

TURN = 500_000  # work between looks at the clock: some 10 ms
COUNTED = ("decisions", "backtracks", "repairs")

_SHALLOW_SIZE = 6  # larger domains seldom narrow their neighbours enough to pay for it
_MANY_PATTERNS = 512
_REDRAFTS = 4  # of a draft that is thrown away; the last is taken as it is
_FEW_DECISIONS, _SPREAD = 8, 256  # a bare draft has at most so many, each for so many slots
_CHANCE = 16  # slots by which any draft may overshoot
_FRAMES = 60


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
        self.wave = new_wave(prepared, start, weights, steered, seed, propagator, order)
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
        """Begin as a new search with that seed would, in this one's memory.

        Only for a draft without propagators, whose watches would steer the next.
        """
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
        self.wave.queue[: len(slots)] = slots
        self.wave.listed[slots] |= QUEUED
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
        registers: Any = self.registers
        for name in COUNTED:
            self.run.tally(name, int(registers[name]))
            registers[name] = 0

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
        """Throw away a draft that has overshot a target or, with no feedback, is bare."""
        registers, chance = self.registers, min(_CHANCE, len(self.wave.patterns) / 8)
        is_poor = registers.overshoot > chance if registers.period else self._is_bare()
        if not (is_poor and self._redrafts):
            return False
        # With half the biases, for they may be what tipped it into one texture.
        self.wave.targets["first_bias"] **= 0.5
        self._redrafts -= 1
        self._begin()
        return True

    def _is_bare(self) -> bool:
        """Whether a choice or two have spread over the level: a roof that can have no edge, say."""
        wave, decisions = self.wave, self.registers.decisions - self._decisions_before
        if not 0 < decisions <= min(len(wave.start) // _SPREAD, _FEW_DECISIONS):
            return False
        used, allowed = map(np.bitwise_or.reduce, (wave.domains, wave.start))
        return bool(2 * np.bitwise_count(used).sum() < np.bitwise_count(allowed).sum())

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
