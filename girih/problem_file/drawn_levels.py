"""What a level to complete, redo or repair adds to a problem."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from girih.errors import InputError
from girih.formats.levels.drawings import Drawing
from girih.formats.tiled.tiles import Origin
from girih.models.constraints.kinds import Ban, Constraint, Pin
from girih.models.constraints.kinds.objects import DrawnObjects
from girih.models.contents import Contents
from girih.models.level import Level
from girih.models.objects import ObjectKind, Objects, stray_text
from girih.models.rules.learned_objects import learn_kinds, standing_as_in
from girih.models.tiles.palette import Palette
from girih.models.topology.grid import Grid
from girih.models.topology.regions import Region
from girih.problem_file.region_tables import with_region_read
from girih.problem_file.schema import convert
from girih.util.arrays import Bools
from girih.util.files import naming


class Drawn(NamedTuple):
    """The parts of a problem that such a level changes."""

    grid: Grid  # with holes where the level is to be left alone
    objects: Objects
    constraints: list[Constraint]
    settings: dict[str, Any]


def task_of(flags: Mapping[str, Any]) -> str | None:
    """What is to be done with a level, if one is given to edit."""
    if flags.keys() >= {"complete", "repair"}:
        raise InputError("give a level to complete or a level to repair, not both")
    if "redo" in flags and "complete" not in flags:
        raise InputError("redo names a part of a level to complete, and there is none")
    return next((task for task in ("redo", "complete", "repair") if task in flags), None)


def drawn_on(grid: Grid, objects: Objects, drawing: Drawing, flags: Mapping[str, Any]) -> Drawn:
    palette, free = drawing.palette, flags.get("free")
    erased = _erased(drawing.level, flags.get("redo"), grid)
    level, alone = drawing.split(erased, free)
    if alone.any():
        grid = replace(grid, mask=(grid.numbers >= 0) & ~alone.reshape(grid.shape))
    bans = _only_where_drawn(level, palette, grid)
    if "repair" in flags:
        return Drawn(grid, objects, [*bans], {"repair": level})
    objects, kept = _objects_to_complete(objects, palette, grid, drawing.level, level, erased, free)
    if "redo" in flags and free is None:
        free = ""  # the level is whole, so a "?" in it marks no free cell
    name = str(drawing.source) if isinstance(drawing.source, Path) else None
    return Drawn(grid, objects, [*kept, Pin(level=level, free=free, name=name), *bans], {})


def _erased(level: Level, region: Any, grid: Grid) -> Bools:
    """The cells to redo: a rectangle, or those of a region's keys."""
    erased = np.zeros(level.tiles.shape, bool)
    if region is not None:
        with naming("redo"):
            keys = region if isinstance(region, Mapping) else {"rect": region}
            erased.flat[convert(with_region_read(keys, Path()), Region).cells(grid)] = True
    return erased


def _only_where_drawn(level: Level, palette: Palette, grid: Grid) -> list[Ban]:
    """Tiles flipped in a way that their tileset forbids are banned wherever they are not drawn."""
    names = [
        tile.name for tile in palette if isinstance(tile.origin, Origin) and tile.origin.only_drawn
    ]
    if not names or not (elsewhere := ~np.isin(level.names, names) & (grid.numbers >= 0)).any():
        return []
    return [Ban([*names], mask=elsewhere, name="the tileset's transformations")]


def _objects_to_complete(
    objects: Objects,
    palette: Palette,
    grid: Grid,
    whole: Level,
    level: Level,
    erased: Bools,
    free: Any,
) -> tuple[Objects, list[DrawnObjects]]:
    """The objects for a partly drawn level, and the pins of those of its own that stay.

    `level` is what erasing leaves of the `whole`. Objects in an erased part get new cells there.
    """
    drawn, contents = level.objects or (), Contents(palette, objects)
    governed = contents.governed(grid, drawn)
    for one, host in contents.strays(replace(grid, mask=None), drawn):
        if host is None or not erased[one.index_in(grid)]:
            raise InputError(f"{stray_text(one, host)}; move it, or repair the level")
    kinds = standing_as_in(whole, objects.kinds, palette)
    if erased.any():
        moving = tuple(one for cell, one in governed.items() if erased.flat[cell])
        own = {kind.name: kind for kind in learn_kinds([replace(whole, objects=moving)], palette)}
        numbers = Counter(one.name for one in governed.values())
        kinds = tuple(_redone(kind, own.get(kind.name), numbers[kind.name]) for kind in kinds)
    is_free = [name not in palette or name == str(free) for name in level.tile_names]
    undrawn = np.array([*is_free, True])[level.tiles].ravel()
    staying = (one for cell, one in governed.items() if not erased.flat[cell])
    by_name = groupby(staying, lambda one: one.name)  # `governed` goes kind by kind
    return Objects(kinds, drawn, undrawn), [DrawnObjects(list(own)) for _, own in by_name]


def _redone(kind: ObjectKind, moving: ObjectKind | None, number: int) -> ObjectKind:
    """A learnt kind keeps its number. Those that move look for places like their own."""
    if kind.is_declared:
        return kind
    if moving is not None:
        kind = replace(kind, models=moving.models, surroundings=moving.surroundings)
    return replace(kind, aim=number, density=0)
