"""A streamliner for long side views with objects: a route from one end of the level to the other.

Tiles that are drawn without one fall into ledges, and all objects would have to share one of them.
"""

from collections.abc import Iterator

import numpy as np

from girih.models.constraints.kinds import Path, Pin, Reachable
from girih.models.constraints.kinds.base import Place
from girih.models.constraints.primitives import Allowed, Primitive
from girih.models.contents import Unplaced
from girih.models.problem import Problem
from girih.models.topology.regions import Region
from girih.solvers.backend import Run
from girih.solvers.objects.placer import Placer
from girih.solvers.objects.projection import drafted, with_room
from girih.solvers.objects.routes import grounded
from girih.solvers.objects.side_view import Played, is_long, played
from girih.util.arrays import Ints
from girih.util.seeds import seed_of_turn

_TURNS = 4
_LEEWAY = 4  # cells by which chance may move an end
_RIM = 2  # cells from the top and sides, where the rules may leave no way to a ledge


def crossings(problem: Problem, run: Run) -> Iterator[tuple[Problem, Ints, Run]]:
    """A few times: the problem with its ends pinned, tiles that join them, and the turn's run."""
    sources = filter(_may_be_long, played(problem))
    if not is_long(problem.grid) or (source := next(sources, None)) is None:
        return
    plain = problem.derived(with_room)
    for turn in range(_TURNS):
        child = run.child(seed_of_turn(run.seed, turn), stats=run.stats)
        if (draft := drafted(plain, child, turn)) is None:
            return
        placer = Placer(problem, draft, child, np.random.default_rng([child.seed, 3]))
        if (ends := _ends(source, placer)) is None:
            continue
        run.note("a route from end to end")
        if (
            tiles := drafted(plain.with_more([*_way(source, ends, placer)]), child, turn)
        ) is not None:
            places = zip(_places(source), problem.grid.positions(ends), strict=True)
            pins = [Pin(place, at=at) for place, at in places if isinstance(place, str)]
            yield problem.with_constraints([*problem.constraints, *pins]), tiles, child


def _may_be_long(source: Played) -> bool:
    return not isinstance(source, Path) or (source.reachable and source.max_length is None)


def _places(source: Played) -> tuple[Place, Place | None]:
    return source.start, None if isinstance(source, Reachable) else source.goal


def _ends(source: Played, placer: Placer) -> Ints | None:
    """On a draft's ground: from left to right, or up a tower, unless an end is given."""
    placer.put_pinned()
    rooms = [_room(place, source, placer) for place in _places(source)]
    if not all(map(len, rooms)):
        return None
    (height, width), (y, x) = placer.problem.grid.shape, placer.problem.grid.coordinates.T
    along, lowness = (x, y) if width > height else (-y, 0 * y)
    start, goal = (along[room] for room in rooms)
    forward = 1 if goal.max() - start.min() >= start.max() - goal.min() else -1
    is_inner = np.minimum(y, np.minimum(x, width - 1 - x)) >= _RIM
    worth = lowness + _LEEWAY * (placer.random.random(len(along)) + 2 * is_inner)
    ends = [
        room[(worth + side * along)[room].argmax()]
        for room, side in zip(rooms, (-forward, forward), strict=True)
    ]
    return np.array(ends)


def _room(place: Place | None, source: Played, placer: Placer) -> Ints:
    """The cells where an end may be. A goal of our own may be on any ground."""
    contents, grid = placer.contents, placer.problem.grid
    if place is None:
        assert source.moves is not None
        room = np.append(source.moves.free(contents, source.tiles), False)[placer.level]
    elif not isinstance(place, str | int):
        return Region(at=place).cells(grid)
    else:
        room = np.append(entries := contents.select(place), False)[placer.level]
        kinds = np.flatnonzero(entries.reshape(len(placer.counts), -1).all(axis=1))
        if len(kinds) and not room.any():
            room = placer.room(int(kinds[0]))
    return np.flatnonzero(grounded(room, source, placer))


def _way(source: Played, ends: Ints, placer: Placer) -> Iterator[Primitive]:
    """What the constraint asks of the tiles alone. The ends keep the ground that they have."""
    grid, palette = placer.problem.grid, Unplaced(placer.contents)
    chosen = ends[[not isinstance(place, list | tuple) for place in _places(source)]]
    yield Allowed.as_in(placer.tiles, chosen, palette)
    assert source.moves is not None
    floors, below = source.moves.floors(palette), grid.shifted((0, 1))[chosen]
    yield Allowed.everywhere(below[(below >= 0) & floors[placer.tiles[below]]], floors)
    shared = {*source.__struct_fields__} & {*Path.__struct_fields__} - {"start", "goal"}
    keys = {key: getattr(source, key) for key in shared}
    start, goal = grid.positions(ends)
    yield from Path(start, goal, **keys).reduce(palette, grid)
    if isinstance(source, Reachable) and source.round_trip:
        yield from Path(goal, start, **keys).reduce(palette, grid)
