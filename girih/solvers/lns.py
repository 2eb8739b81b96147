"""Large neighbourhood search in plain Python: free a window of a level, and solve it again.

It knows a primitive only by its `faults`, and leaves the solving of a window to its caller.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from girih.models.constraints.primitives import Paired, Primitive
from girih.models.problem import Problem
from girih.models.topology.balls import ball, spread
from girih.solvers.backend import Run
from girih.util.arrays import Ints

Redraw = Callable[[Ints, Ints, Run], Ints | None]
"""From each slot's pattern and the slots of a window, to other patterns; None if it finds none."""

Faults = list[tuple[Primitive, Ints]]

# What a fault of so many cells costs. A primitive does not say whether a smaller fault is nearer
# to holding (a heap too large) or a larger one (too few of a tile), so these take turns.
_COSTS: tuple[Callable[[int], float], ...] = (
    lambda cells: 1 + cells,
    lambda cells: 1,
    lambda cells: 1 + 1 / (1 + cells),
)
_PATIENCE = 40  # tries without a gain, before the next of those costs takes over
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
        self._phase, self._batch = 0, 1

    @property
    def level(self) -> Ints:
        return self.problem.slots.tiles(self.patterns)

    def window(self, cells: Ints, radius: int) -> Ints:
        """The slots round some cells, and round their mirror images."""
        slots = self.problem.slots
        for part in self.problem.global_primitives:
            if isinstance(part, Paired):
                cells = np.append(cells, part.second[np.isin(part.first, cells)])
        return ball(slots.neighbours, slots.owner[cells], radius)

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
        slots, patterns = self.problem.slots, self.patterns
        # The ruler sequence: a window twice as wide is tried half as often.
        tries = self.stalls + 1
        radius = least_radius(self.problem) + (tries & -tries) - 1
        cells = np.concatenate([cells for _, cells in self.faults])
        cells = self.random.choice(cells if len(cells) else self.problem.grid.existing, self._batch)
        drawn = self._drawn(patterns, self.window(cells, radius), redraw)
        if drawn is not None and self._batch > 1:
            nearest = spread(slots.neighbours, slots.owner[cells], radius + _BLAME_STEPS)[0][:-1]
            harm = self._blame(self._faults(drawn), nearest) - self._blame(self.faults, nearest)
            if (undone := (harm > 0)[nearest] & (nearest >= 0)).any():
                drawn = self._drawn(np.where(undone, patterns, drawn), cells[:0], redraw)
        self._offer(drawn)
        most = 1 if self._phase % len(_COSTS) else len(slots) // (4 * (radius + 2) ** 2) + 1
        self._batch = -(-self._batch // 2) if self.stalls else min(2 * self._batch, most)
        if self.stalls and not self.stalls % (_PATIENCE << self._phase // len(_COSTS)):
            self._phase, self._batch = self._phase + 1, 1

    def _drawn(self, patterns: Ints, window: Ints, redraw: Redraw) -> Ints | None:
        self.run.check_time()
        return redraw(
            patterns, window, self.run.child(int(self.random.integers(2**63)), stats=self.run.stats)
        )

    def _offer(self, drawn: Ints | None) -> None:
        self.stalls += 1
        if drawn is None:
            return
        faults, cost = self._faults(drawn), _COSTS[self._phase % len(_COSTS)]
        before, after = (sum(cost(len(at)) for _, at in each) for each in (self.faults, faults))
        if after <= before:
            self.patterns, self.faults = drawn, faults
        if after < before:
            self.gains, self.stalls = self.gains + 1, 0

    def _faults(self, patterns: Ints) -> Faults:
        level = self.problem.slots.tiles(patterns).ravel()
        faults = [(part, fault.cells) for part in self.primitives for fault in part.faults(level)]
        self.faults_seen += len(faults)
        return [(part, np.asarray(cells, np.intp)) for part, cells in faults]

    def _blame(self, faults: Faults, nearest: Ints) -> Ints:
        """For each slot, the faulty cells that have it as their nearest centre."""
        cells = np.concatenate([nearest[:0], *(cells for _, cells in faults)])
        centres = nearest[self.problem.slots.owner[cells]]
        return np.bincount(centres[centres >= 0], minlength=len(nearest))


def least_radius(problem: Problem) -> int:
    """Of a window that holds every slot over the cell that it is round."""
    return sum(extent - 1 for extent in problem.rules.window)


def holds(primitives: Iterable[Primitive], level: Ints) -> bool:
    return not any(any(part.faults(level.ravel())) for part in primitives)
