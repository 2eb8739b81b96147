"""Large neighbourhood search in plain Python: free a window of a level, and solve it again.

It knows a primitive only by its `faults`, and leaves the solving of a window to its caller.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from girih.models.constraints.primitives import Paired, Primitive
from girih.models.problem import Problem
from girih.models.topology.balls import ball, spread
from girih.solvers.backend import Run
from girih.util.arrays import Ints

Redraw = Callable[[Ints, Ints, Run], Ints | None]
"""From each slot's pattern and the slots of a window, to other patterns; None if it finds none."""

Faults = list[tuple[Primitive, Ints]]

# A primitive does not say whether a smaller fault is nearer to holding (a patch that is too large)
# or a larger one (too few of a tile). So what each cell adds to a fault's cost goes through these.
_SLOPES = (1, 0, -1)
_PATIENCE = 40  # tries without a gain, before the next slope; it doubles after each round of them
_BLAME_STEPS = 3  # a fault so near to a window is put down to it


class PlainLns:
    """A level, as each slot's pattern, that keeps whichever redrawn window makes it no worse."""

    def __init__(
        self, problem: Problem, patterns: Ints, primitives: Sequence[Primitive], run: Run
    ) -> None:
        self.problem, self.primitives, self.run = problem, primitives, run
        self.random = np.random.default_rng(run.seed)
        self.gains = self.stalls = 0
        """The tries that lowered the cost, and the tries since the last of them."""
        self.faults_seen = 0
        """A measure of the work that judging levels has taken."""
        self.patterns, self.faults = patterns, self._faults(patterns)
        self.sideways = True
        """Whether a change that neither gains nor loses is kept."""
        self._phase, self._batch = 0, 1

    @property
    def level(self) -> Ints:
        return self.problem.slots.tiles(self.patterns)

    def window(self, cells: Ints, radius: int) -> Ints:
        return window_round(self.problem, cells, radius)

    def attempt(self, window: Ints, redraw: Redraw) -> None:
        self._offer(self._drawn(self.patterns, window, redraw))

    def sweep(self, cells: Ints, radius: int, redraw: Redraw, overlap: int) -> None:
        """Try a window round each of some cells, unless an earlier one held it well inside."""
        owner, fresh = self.problem.slots.owner, np.zeros(len(self.patterns), bool)
        for cell in cells[:, None]:
            if not fresh[owner[cell[0]]]:
                fresh[self.window(cell, radius - overlap)] = True
                self.attempt(self.window(cell, radius), redraw)

    def step(self, redraw: Redraw) -> None:
        """Try windows round some faults: many at once, for as long as that gains."""
        # The ruler sequence: a window twice as wide is tried half as often.
        tries = self.stalls + 1
        radius = least_radius(self.problem) + (tries & -tries) - 1
        cells = np.concatenate([cells for _, cells in self.faults])
        if not len(cells) or (self._slope <= 0 and self.random.random() < 0.5):
            cells = self.problem.grid.existing  # what helps may lie outside the fault
        cells = self.random.choice(cells, self._batch)
        drawn = self._drawn(self.patterns, self.window(cells, radius), redraw)
        if drawn is not None and self._batch > 1:
            harmful = self._harmful(with_images(self.problem, cells), radius, drawn)
            if len(undone := self.window(harmful, radius)):
                drawn[undone] = self.patterns[undone]
                drawn = self._drawn(drawn, undone[:0], redraw)
        self._offer(drawn)
        most = len(self.patterns) // (4 * (radius + 2) ** 2) + 1
        self._batch = -(-self._batch // 2) if self.stalls else min(2 * self._batch, most)
        if self.stalls and not self.stalls % (_PATIENCE << self._phase // len(_SLOPES)):
            self._phase += 1

    @property
    def _slope(self) -> int:
        return _SLOPES[self._phase % len(_SLOPES)]

    def _cost(self, faults: Faults) -> float:
        sizes = np.array([1.0 + len(cells) for _, cells in faults])
        return math.fsum(1 + sizes**self._slope)

    def _harmful(self, centres: Ints, radius: int, drawn: Ints) -> Ints:
        """The centres of the windows near which the faults have got worse."""
        slots = self.problem.slots
        nearest = spread(slots.neighbours, slots.owner[centres], radius + _BLAME_STEPS)[0]

        def blame(faults: Faults) -> Ints:
            near = nearest[slots.owner[np.concatenate([centres[:0], *(at for _, at in faults)])]]
            return np.bincount(near[near >= 0], minlength=len(slots))[slots.owner[centres]]

        harm = blame(self._faults(drawn)) - blame(self.faults)
        return centres[harm * (self._slope or 1) > 0]

    def _drawn(self, patterns: Ints, window: Ints, redraw: Redraw) -> Ints | None:
        # Each time, or the windows that were tried in vain would crowd it out.
        self.run.drafts.offer(partial(self.problem.slots.tiles, self.patterns))
        self.run.check_time()
        return redraw(
            patterns, window, self.run.child(int(self.random.integers(2**63)), stats=self.run.stats)
        )

    def _offer(self, drawn: Ints | None) -> None:
        self.stalls += 1
        if drawn is None:
            return
        faults = self._faults(drawn)
        before, after = self._cost(self.faults), self._cost(faults)
        if after < before or (after == before and self.sideways):
            self.patterns, self.faults = drawn, faults
        if after < before:
            self.gains, self.stalls = self.gains + 1, 0

    def _faults(self, patterns: Ints) -> Faults:
        level = self.problem.slots.tiles(patterns).ravel()
        faults = [(part, fault.cells) for part in self.primitives for fault in part.faults(level)]
        self.faults_seen += len(faults)
        return [(part, np.asarray(cells, np.intp)) for part, cells in faults]


def window_round(problem: Problem, cells: Ints, radius: int) -> Ints:
    """The slots round some cells, and round their mirror images."""
    slots = problem.slots
    return ball(slots.neighbours, slots.owner[with_images(problem, cells)], radius)


def with_images(problem: Problem, cells: Ints) -> Ints:
    """Some cells and their mirror images, which can only change together."""
    for part in problem.global_primitives:
        if isinstance(part, Paired):
            cells = np.append(cells, part.second[np.isin(part.first, cells)])
    return cells


def least_radius(problem: Problem) -> int:
    """Of a window that holds every slot over the cell that it is round."""
    return sum(extent - 1 for extent in problem.rules.window)
