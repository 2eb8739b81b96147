"""What constraints on objects ask of the tiles alone."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from msgspec import structs

from girih.models.constraints.kinds import Acyclic, Connected, Loops, Path, Reachable
from girih.models.constraints.play import Reach
from girih.models.constraints.primitives import Allowed, Apart, Nogoods, Primitive, Sum
from girih.models.constraints.routes import End
from girih.models.contents import Unplaced
from girih.models.problem import Problem
from girih.models.tiles.palette import Selector
from girih.models.topology.balls import ball
from girih.solvers.backend import Run
from girih.solvers.objects.side_view import roaming
from girih.util.arrays import Bools, Ints


def object_limits(problem: Problem) -> list[Allowed]:
    """Pins and bans of objects, and the bans outside a region that is to hold all of a kind."""
    parts, cells = [one.primitive for one in problem.object_requirements], problem.grid.existing
    sums = [part for part in parts if isinstance(part, Sum)]
    limits = [part for part in parts if isinstance(part, Allowed)]
    for whole, part in product(sums, repeat=2):
        is_within = len(part.cells) < len(whole.cells) == len(cells) and part.low >= whole.high
        if is_within and np.array_equal(part.tiles, whole.tiles):
            limits.append(Allowed.everywhere(np.setdiff1d(cells, part.cells), ~part.tiles))
    return limits


def with_pins(problem: Problem) -> Problem:
    """The tiles' problem, with what pins of objects imply. Every level's tiles keep it."""
    limits = [part for part in _implied(problem) if isinstance(part, Allowed)]
    return problem.tiles_only.with_more([*limits, *roaming(problem)])


def with_room(problem: Problem) -> Problem:
    """The same, with enough tiles for the objects to stand on."""
    sums = [part for part in _implied(problem) if isinstance(part, Sum)]
    least = np.array([0, *(kind.least for kind in problem.objects.kinds)])
    sums += room_for(problem.grid.existing, problem.contents.legal, least)
    binding = (one for one in sums if one.low > len(one.cells) * one.tiles.all() or _caps(one))
    return problem.derived(with_pins).with_more(list(binding))


def room_for(cells: Ints, grounds: Bools, numbers: Ints) -> list[Sum]:
    """Enough of the cells have tiles for so many of each kind: Hall's condition, in part."""
    needed = grounds[numbers > 0]
    return [
        _at_least(cells, tiles, int(numbers[(grounds <= tiles).all(axis=1)].sum()))
        for tiles in np.unique([*needed, needed.any(axis=0)], axis=0)
    ]


def with_ground_for(problem: Problem, kinds: list[int]) -> Problem:
    """The same, with a tile for each of some more kinds."""
    sums = [_at_least(problem.grid.existing, problem.contents.legal[kind], 1) for kind in kinds]
    return problem.derived(with_room).with_more(sums)


def around_objects(problem: Problem, level: Ints) -> Problem:
    """A streamliner: the tiles' problem, where the objects are to stand as they do in a level."""
    contents, kinds = problem.contents, problem.contents.kinds_in(level)
    cells = np.flatnonzero(kinds)
    parts: list[Primitive] = [Allowed(cells, contents.legal, kinds[cells])]
    for part, _, _ in problem.object_requirements:
        parts += _given(part, problem, kinds)
    sources = {id(one.source): one.source for one in problem.object_requirements}
    for source in sources.values():
        if isinstance(source, Path | Reachable):
            parts += _between_cells(source, problem, level)
        elif isinstance(source, Connected | Acyclic | Loops):
            parts += source.reduce(Unplaced(contents), problem.grid)
    return problem.derived(with_room).with_more(parts)


def with_tiles(problem: Problem, tiles: Ints) -> Problem:
    """The problem with every cell pinned to its tile in a level."""
    return problem.with_more([Allowed.as_in(tiles, problem.grid.existing, problem.palette)])


def _at_least(cells: Ints, tiles: Bools, least: int) -> Sum:
    return Sum(cells, tiles, min(least, len(cells) + 1), len(cells))


def _caps(total: Sum) -> bool:
    return total.high < len(total.cells) and bool(total.tiles.any())


def _implied(problem: Problem) -> Iterator[Primitive]:
    legal = problem.contents.legal
    for part, _, _ in problem.object_requirements:
        if isinstance(part, Allowed | Sum):
            sets = part.tiles.reshape(*part.tiles.shape[:-1], *legal.shape)
            may, must = (sets & legal).max(axis=-2), (sets | ~legal).min(axis=-2)
            if isinstance(part, Sum):
                yield _at_least(part.cells, may, part.low)
                yield Sum(part.cells, must, 0, part.high)
            elif not may.all():
                yield Allowed(part.cells, may, part.which)


def _given(part: Primitive, problem: Problem, kinds: Ints) -> Iterator[Primitive]:
    """What is left of a local primitive once each cell's kind of object is known."""
    shape = problem.contents.legal.shape
    if isinstance(part, Apart):
        first, second = part.first.reshape(shape), part.second.reshape(shape)
        for own, other in ((first, second), (second, first)):
            holders = np.flatnonzero((own.all(axis=1) & ~own[0].all())[kinds])
            near = np.setdiff1d(ball(part.grid.neighbours, holders, part.distance - 1), holders)
            yield Allowed.everywhere(near, ~other[0])
    elif isinstance(part, Nogoods):
        sets = part.tiles.reshape(-1, *shape)
        rows, which = np.unique(kinds[part.cells], axis=0, return_inverse=True)
        for number, row in enumerate(rows):
            if (tiles := sets[np.arange(len(row)), row]).any(axis=1).all():
                yield Nogoods(part.cells[which.ravel() == number], tiles)


def _between_cells(source: Path | Reachable, problem: Problem, level: Ints) -> Iterator[Primitive]:
    """A constraint on routes, with the cells of the objects that are its ends in their place."""

    def cells_of(selector: Selector) -> Ints:
        return np.flatnonzero(np.append(problem.contents.select(selector), False)[level])

    ends: dict[str, object] = {}
    for key in ("start", "goal"):
        if isinstance(end := getattr(source, key, None), str) and not problem.palette.knows(end):
            if not len(cells := cells_of(end)):
                return
            ends[key] = problem.grid.positions(cells)[0]
    for part in structs.replace(source, **ends).reduce(Unplaced(problem.contents), problem.grid):
        if not isinstance(part, Reach) or part.targets.tiles.any():
            yield part
        if isinstance(part, Reach) and isinstance(source, Reachable):
            cells = cells_of(source.targets)
            if len(cells := cells[~part.targets.tiles[problem.contents.tiles(level)[cells]]]):
                yield replace(part, targets=End(cells, np.ones_like(part.targets.tiles)))


def drafted(problem: Problem, run: Run, turn: int) -> Ints | None:
    """The native search, with bounded work. None proves nothing."""
    from girih.solvers.wfc import is_map, solve_upright, solve_within

    def search() -> Ints | None:
        level = solve_upright(problem, run)
        return solve_within(problem, run, rounds=2 + turn // 2)[0] if level is None else level

    if not is_map(problem):
        return search()
    from girih.solvers.maps import solve_map

    return solve_map(problem, run, search)
