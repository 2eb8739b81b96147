"""A large level as it forms: a pattern for each slot and a tile for each cell, and no more."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import reduce
from typing import Any, NamedTuple

import numba
import numpy as np

from girih.models.constraints.primitives import Allowed
from girih.models.domains import allowed_patterns, allowed_tiles
from girih.models.slots import Slots
from girih.solvers.backend import Run
from girih.solvers.jit.arrays import Indices
from girih.solvers.jit.bits import Words, pack
from girih.solvers.wfc.engine import Search, arc_consistent
from girih.solvers.wfc.kernels.search import RESTART
from girih.solvers.wfc.large.layout import Block, Layout, Outcome, slot_shape
from girih.solvers.wfc.large.plan import Plan, Template
from girih.util.arrays import Bools, Floats, Ints
from girih.util.seeds import seed_of


class View(NamedTuple):
    """What a block finds, by its own slots."""

    patterns: Ints  # -1 where none is chosen yet
    domains: Words  # those patterns, and the start where there is none
    start: Words  # what a slot may be cleared to: the rim stays as it is
    rim: Bools
    zones: tuple[Indices, Floats] | None  # of terrains


class Canvas:
    """A block leaves its rim as it is, and no rule reaches further than the rim is wide.

    So a block sees every rule that it could break, and what is drawn always keeps them all.
    Patterns go on under the holes of a mask, so that all blocks can have the same slots.
    """

    def __init__(self, plan: Plan, template: Template, seed: int) -> None:
        grid, rules, terrains = plan.problem.grid, plan.problem.rules, template.terrains
        self.patterns = np.full(
            slot_shape(plan.problem), -1, np.min_scalar_type(-len(rules.blocks))
        )
        self.tiles = np.full(grid.shape, -1, np.int32)
        self._threads = template.options.threads or numba.config.NUMBA_NUM_THREADS
        self._pins = allowed_tiles(grid, rules.palette, plan.pins) if plan.pins else None
        self._noises = terrains.noises(grid, seed) if terrains else []
        self._sweeps = 0

    def sweep(
        self,
        layout: Layout,
        blocks: Sequence[Block],
        work: Callable[[Block, Run], Outcome],
        run: Run,
    ) -> Generator[Outcome, None, None]:
        """Work on some blocks, each with a run of its own. Close it to stop them."""
        self._sweeps += 1

        def if_compiling(stage: str, _: float | None) -> None:
            if stage == "compiling":
                run.report(stage)

        def attempt(block: Block) -> tuple[Outcome, dict[str, Any]]:
            seed = seed_of(run.seed, self._sweeps, *block)
            report = if_compiling if block == blocks[0] else None
            own = Run(seed, run.time_limit, report, clock=run.clock)
            return work(block, own), own.stats

        with closing(layout.outcomes(blocks, attempt, self._threads)) as outcomes:
            for outcome, stats in outcomes:
                for name in sorted(stats.keys() - {"steps"}):
                    run.tally(name, stats[name])
                yield outcome

    def is_drawn(self, template: Template, block: Block) -> bool:
        """Whether each of its slots that covers a cell has a pattern."""
        blank = np.flatnonzero(self.patterns[template.layout.slots(block)] < 0)
        if (mask := template.layout.mask(block)) is None:
            return not len(blank)
        return not mask.take(template.prepared.problem.slots.cells(blank)).any()

    def view(self, template: Template, block: Block, run: Run, drafting: bool) -> View | None:
        """None if its rim and its pins leave it no level."""
        layout, problem, free = template.layout, template.prepared.problem, template.start
        patterns, rim = self.patterns[layout.slots(block)], layout.rim(block)
        # Beside open slots the rim of a draft may be a dead end, so it too may be cleared there.
        fixed = np.flatnonzero(rim & layout.settled(patterns >= 0) if drafting else rim)
        patterns = patterns.flatten()
        domains = problem.derived_from_slots(_single_patterns).take(patterns, axis=0)
        if (pins := self._pins_in(layout, block)) is not None:
            allowed = allowed_patterns(problem.slots, [pins])
            free = free & pack(allowed.rows).take(allowed.kinds, axis=0)
        start = free.copy()
        start[fixed] = held = free.take(fixed, axis=0) & domains.take(fixed, axis=0)
        if _are_empty(held).any():
            return None
        if pins is not None:
            if (pruned := arc_consistent(template.prepared, run, start)) is None:
                return None
            start = pruned
        domains &= start
        dead_ends = np.flatnonzero(_are_empty(domains))
        patterns[dead_ends], domains[dead_ends] = -1, start[dead_ends]
        zones = None
        if template.terrains is not None:
            noises = [noise.at(layout.places(block)) for noise in self._noises]
            zones = template.terrains.laid_over(free, noises)
        return View(patterns, domains, start, rim, zones)

    def store(self, layout: Layout, block: Block, view: View, search: Search) -> None:
        """What is new on the rim only showed that there is a way on, and is left open."""
        found, level, mask = search.wave.patterns, search.level(), layout.mask(block)
        kept = np.where(view.rim & (found != view.patterns), -1, found)
        self.patterns[layout.slots(block)] = kept.reshape(layout.shape)
        self.tiles[layout.cells(block)] = level if mask is None else np.where(mask, level, -1)

    def _pins_in(self, layout: Layout, block: Block) -> Allowed | None:
        if self._pins is None:
            return None
        kinds = self._pins.kinds.reshape(self.tiles.shape)[layout.cells(block)].ravel()
        cells = np.flatnonzero(kinds > 0)
        return Allowed(cells, self._pins.rows, kinds[cells]) if len(cells) else None


def new_search(template: Template, view: View, run: Run, seed: int) -> Search:
    """It begins with all that is drawn, but a local restart may clear what is not on the rim."""
    search = Search(
        template.prepared,
        run,
        view.domains,
        RESTART,
        seed=seed,
        order=template.options.order or "fewest",
        propagator=template.options.propagator or "bitset",
        weights=template.weights,
    )
    search.wave = search.wave._replace(start=view.start)
    if view.zones is not None:
        search.wave = search.wave._replace(zones=view.zones[0], zone_factors=view.zones[1])
    if view.patterns.min() < 0:
        search.propagate_from(np.flatnonzero(view.patterns >= 0))
    return search


def _single_patterns(slots: Slots) -> Words:
    """The domain of each pattern alone; and last, for none, a full one."""
    patterns = np.arange(len(slots.rules.blocks), dtype=np.uint64)
    domains = np.zeros((len(patterns) + 1, -(-len(patterns) // 64)), np.uint64)
    domains[patterns, patterns >> 6], domains[-1] = np.uint64(1) << (patterns & 63), ~np.uint64(0)
    return domains


def _are_empty(domains: Words) -> Bools:
    return np.asarray(reduce(np.bitwise_or, domains.T) == 0)  # numpy is slow along short rows
