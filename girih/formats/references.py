"""What the copy of an example's object refers to in a new level: other objects, and places."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from heapq import nsmallest
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from girih.formats.objects import editor_name
from girih.models.level import Level
from girih.models.objects import Object
from girih.models.surroundings import footprint
from girih.util.arrays import Bools, Ints

FAR = 1e9  # the distance to a target in another level
_MOST_TRIED = 8  # targets, for one that does not shut the player off
_SCALES = 16  # the most sizes at which a path is tried


class Link(NamedTuple):
    """A reference that needs a target, and what it had in the example."""

    holder: int | None  # among the level's objects; None for the level itself
    field: str
    names: Sequence[str]  # of the objects that it may refer to, the best first
    distance: float = 0
    is_mutual: bool = False  # its target referred back


def distance(first: Object, second: Object) -> float:
    return math.dist((first.x, first.y, first.z or 0), (second.x, second.y, second.z or 0))


def relink(
    objects: Sequence[Object], links: Sequence[Link], level: Level | None = None
) -> list[int | None]:
    """For each link, its target among the objects, if one suits.

    Targets are shared out, so that two buttons get two doors, and lie about as far off as in the
    example. Mutual links are made in pairs. Given the level's tiles, no button gets a door that
    shuts the player off from it, if another will do.
    """
    named: dict[str, list[int]] = defaultdict(list)
    for number, one in enumerate(objects):
        named[editor_name(one)].append(number)
    held: dict[int | None, list[int]] = defaultdict(list)
    for at, link in enumerate(links):
        held[link.holder].append(at)
    targets: list[int | None] = [None] * len(links)
    uses: Counter[tuple[int, str]] = Counter()

    shuts_off = _shutting(objects, level)

    def way_back(start: int, end: int | None) -> int | None:
        name = None if end is None else editor_name(objects[end])
        free = (at for at in held[start] if links[at].is_mutual and targets[at] is None)
        return next((at for at in free if name in links[at].names), None)

    for at, (holder, field, names, wanted, is_mutual) in enumerate(links):
        taken = {holder, *(targets[other] for other in held[holder] if links[other].field == field)}
        options = [
            (
                rank,
                uses[other, field],
                0 if holder is None else abs(distance(objects[holder], objects[other]) - wanted),
                other,
            )
            for rank, name in enumerate(names if targets[at] is None else ())
            for other in named[name]
            if other not in taken and not (is_mutual and way_back(other, holder) is None)
        ]
        if options:
            best = [option[-1] for option in nsmallest(_MOST_TRIED, options)]
            fair = (one for one in best if is_mutual or not shuts_off(one, holder))
            targets[at] = target = next(fair, best[0])
            uses[target, field] += 1
            if is_mutual and (back := way_back(target, holder)) is not None:
                targets[back] = holder
    return targets


def _shutting(objects: Sequence[Object], level: Level | None) -> Callable[[int, int | None], bool]:
    """A test of whether a door bars the only way from the player to the object that opens it.

    The player is the first object of which a level may have only one.
    """
    start = next((one for one in objects if one.most == 1), None)
    if start is None or level is None or level.kind != "square" or level.tiles.ndim != 2:
        return lambda *_: False
    tiles, kinds = level.tiles, [*(tile.tags or tile.name for tile in level.palette), None]

    def at(one: Object, offsets: Any = ((0, 0),)) -> tuple[Ints, ...]:
        return tuple(np.add(offsets, (one.y, one.x)).clip(0, np.subtract(tiles.shape, 1)).T)

    @cache
    def reached(name: str, door: int | None) -> Bools:
        """From the player, over the tiles that objects stand on; `name` may be on a wall."""
        from scipy.ndimage import label

        ground = {kinds[tiles[at(one)].item()] for one in objects if one.name != name}
        is_open = np.array([kind in ground for kind in kinds])[tiles]
        if door is not None:
            is_open[at(objects[door], footprint(objects[door].box)[0])] = False
        areas = label(is_open)[0]
        return np.asarray(is_open & (areas == areas[at(start)]))

    def shuts_off(door: int, holder: int | None) -> bool:
        if holder is None:
            return False
        name, sides = objects[holder].name, footprint(objects[holder].box)[1]
        near = at(objects[holder], np.concatenate(sides))
        return bool(reached(name, None)[near].any() and not reached(name, door)[near].any())

    return shuts_off


def retraced(example: Level, path: Ints, level: Level, start: Sequence[int]) -> Ints:
    """A path of `[point, (x, y)]` in an example, such as a patrol, from a cell of a new level.

    It is mirrored and shrunk until it crosses only such tiles as it did, and stops on such. If most
    of its points lay on a floor, they do so again. At worst, all its points are the start.
    """
    path = np.clip(path, 0, np.subtract(example.size, 1))
    tags = {tile.name: tile.tags for tile in level.palette}
    kinds: dict[Hashable, int] = {}

    def terrain(of: Level) -> Callable[[Ints], Ints]:
        """A number for each of some cells, the same for tiles with the same tags; -1 for none."""
        keys = (tags.get(name) or name for name in of.tile_names)
        table = np.array([*(kinds.setdefault(key, len(kinds)) for key in keys), -1])

        def at(cells: Ints) -> Ints:
            is_inside = ((cells >= 0) & (cells < of.size)).all(axis=1)
            x, y = cells.T * is_inside
            return np.where(is_inside, table[of.tiles[y, x]], -1)

        return at

    old, new = terrain(example), terrain(level)
    own = new(np.array([start]))
    ground, stops = (np.setdiff1d([*own, *old(cells)], -1) for cells in (_cells(path), path[1:]))

    def held(at: Callable[[Ints], Ints], cells: Ints) -> Bools:
        """Which of them have something else underneath."""
        return np.isin(at(np.add(cells, [0, 1])), [-1, *stops], invert=True)

    is_loop = np.isin(old(_cells(path[[-1, 0]])), ground).all()
    on_floor = held(old, path)
    footing = held(old, _cells(path)).mean() if on_floor.mean() > 0.5 else 0
    offsets = path - path[0]
    steps = min(int(abs(offsets).max()), _SCALES)
    for step, down, right in product(range(steps, 0, -1), (1, -1), (1, -1)):
        points: Ints = np.add(start, np.rint(offsets * (right, down) * step / steps).astype(int))
        cells = _cells(np.vstack([points, points[:1]]) if is_loop else points)
        if not (np.isin(new(cells), ground).all() and np.isin(new(points[1:]), stops).all()):
            continue
        is_held = held(new, points)[1:][on_floor[1:]].all()
        if not footing or (is_held and held(new, _cells(points)).mean() >= footing):
            return points
    return np.tile(start, (len(path), 1))


def _cells(points: Ints) -> Ints:
    """Those on the straight lines from each point to the next."""
    legs = (np.linspace(one, other, abs(other - one).max() + 1) for one, other in pairwise(points))
    return np.asarray(np.rint(np.vstack([points, *legs])), np.int64)
