"""What the tables `[tiles.NAME]` say of tiles, with the files that they name read in."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from girih.errors import InputError, unknown
from girih.formats.images import pixels_of
from girih.formats.levels.registry import is_vox
from girih.formats.vox_file import read_volume
from girih.models.rules.authored import Definition, sides_of
from girih.models.tiles.tile import colour_art
from girih.models.topology.grid import Grid
from girih.problem_file.schema import TileTable, convert
from girih.util.files import located, naming


def read_definitions(tiles: Mapping[str | int, Any], grid: Grid, folder: Path) -> list[Definition]:
    sides, definitions = sides_of(grid.axes), []
    for name, table in tiles.items():
        with naming(f"[tiles.{name}]"):
            definitions.append(_definition(str(name), convert(table, TileTable), sides, folder))
    return definitions


def _definition(name: str, table: TileTable, sides: Sequence[str], folder: Path) -> Definition:
    if not name:
        raise InputError("a tile needs a name")
    if table.color is not None and table.image is not None:
        raise InputError("give color or image, not both")
    given: dict[str, Any] = {}
    if table.weight is not None:
        given["weight"] = table.weight
    if table.color is not None:
        given["art"] = colour_art(table.color)
    if table.image is not None:
        if is_vox(image := located(table.image, folder)):
            given["voxels"] = read_volume(image).voxels
        else:
            given["art"] = pixels_of(image)
    if table.edges is not None:
        edges = table.edges
        if isinstance(edges, list) and len(edges) == len(sides):
            edges = dict(zip(sides, edges, strict=True))
        if isinstance(edges, list) or edges.keys() != set(sides):
            raise InputError(f"edges must be {len(sides)}: {', '.join(sides)}")
        given["edges"] = {
            side: tuple(map(str, edge if isinstance(edge, list) else [edge]))
            for side, edge in edges.items()
        }
    if table.exits is not None:
        given["exits"] = _lanes(table.exits, sides)
    if table.tags is not None:
        given["tags"] = frozenset([table.tags] if isinstance(table.tags, str) else table.tags)
    return Definition(name, given, table.rotate, table.mirror)


def _lanes(exits: list[str | list[str]], sides: Sequence[str]) -> tuple[frozenset[str], ...]:
    lanes = [lane for lane in exits if isinstance(lane, list)]
    if lanes and len(lanes) < len(exits):
        raise InputError("exits must be a list of sides, or a list of such lists")
    lanes = lanes or [[side for side in exits if isinstance(side, str)]]
    for side in (side for lane in lanes for side in lane):
        if side not in sides:
            raise unknown("side", side, sides)
    return tuple(map(frozenset, lanes))
