"""Every way to put objects on a level, by backtracking."""

from collections.abc import Iterable, Iterator

import numpy as np

from girih.models.constraints.primitives import Sum, holds
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.objects.placer import Placer
from girih.util.arrays import Ints


def placings(problem: Problem, tiles: Ints, run: Run) -> Iterator[Ints | None]:
    """Each valid level with these tiles, and None for each dead end, so that a caller can pause."""
    placer = Placer(problem, tiles, run, np.random.default_rng(0))
    kinds, step = range(len(placer.counts)), len(problem.palette)
    room = np.array([placer.room(kind) for kind in kinds]).T
    room[placer.tiles < 0, 0] = True
    options = [
        tile + step * np.flatnonzero(row) for tile, row in zip(placer.tiles, room, strict=True)
    ]
    parts = [one.primitive for one in problem.object_requirements]
    sums = [part for part in parts if isinstance(part, Sum)]
    others = [part for part in parts if not isinstance(part, Sum)]
    if not room.any(axis=1).all():
        yield None
        return
    # For each cell, `[option, sum]`: what it adds. Then the least and most that later cells can.
    inside = np.array([np.isin(np.arange(len(options)), total.cells) for total in sums], bool)
    counted = np.array([total.tiles for total in sums], bool).reshape(-1, len(problem.contents))
    inside = inside.reshape(len(sums), len(options))
    adds = [(counted[:, own].T & inside[:, cell]).astype(int) for cell, own in enumerate(options)]
    least, most = (
        np.cumsum([np.zeros(len(sums), int), *(bound(add, axis=0) for add in adds[::-1])], 0)[::-1]
        for bound in (np.min, np.max)
    )
    low, high = np.array([(total.low, total.high) for total in sums], int).reshape(-1, 2).T
    level, stack = placer.level, [(-1, 0, np.zeros(len(sums), int))]
    while stack:
        run.check_time()
        cell, entry, totals = stack.pop()
        if cell >= 0:
            level[cell] = entry
        if (cell := cell + 1) == len(options):
            yield level.reshape(tiles.shape).copy() if holds(others, level) else None
            continue
        after = totals + adds[cell]
        fits = ((after + most[cell + 1] >= low) & (after + least[cell + 1] <= high)).all(axis=1)
        stack += [(cell, options[cell][at], after[at]) for at in np.flatnonzero(fits)[::-1]]
        if not fits.any():
            yield None


def with_loose(problem: Problem, levels: Iterable[Ints], run: Run) -> Iterator[Ints]:
    """Each level of `problem.without_loose_objects`, with those objects placed as usual."""
    core, random = problem.without_loose_objects.contents, np.random.default_rng(run.seed)
    numbers = np.array([0, *(problem.contents.numbers[kind.name] for kind in core.kinds)])
    for level in levels:
        placer = Placer(problem, core.tiles(level), run, random)
        placer.put_as_in(numbers[core.kinds_in(level)])
        placer.settled.update(numbers.tolist())
        placer.put_pinned()
        placer.put_the_rest()
        if not placer.first_broken():  # a drawn one may lack its ground
            yield placer.level.reshape(level.shape)
