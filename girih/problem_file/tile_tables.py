"""What the tables `[tiles.NAME]` say of tiles, with the files that they name read in."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from girih.errors import InputError, unknown
from girih.formats.levels.registry import read_level
from girih.formats.tilesets.sheets import read_art
from girih.models.rules.authored import (
    Definition,
    amend_tiles,
    rules_from_definitions,
    sides_of,
    variants,
)
from girih.models.rules.new_tiles import with_new_tiles
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.pieces import block_of_size, block_of_tiles, piece_tiles
from girih.models.tiles.poses import COMPASS, ring_of
from girih.models.tiles.tile import Tile, canonical_name, colour_art
from girih.models.topology.grid import Grid, size_text
from girih.problem_file.schema import AdjacencyTable, TileTable, convert
from girih.util.arrays import Bools, Pixels
from girih.util.files import located, naming


def read_definitions(tiles: Mapping[str | int, Any], grid: Grid, folder: Path) -> list[Definition]:
    sides, definitions = sides_of(grid.axes), []
    for name, table in tiles.items():
        with naming(f"[tiles.{name}]"):
            definitions.append(_definition(str(name), convert(table, TileTable), sides, folder))
    return definitions


def with_definitions(
    rules: Rules | None, definitions: list[Definition], adjacency: AdjacencyTable, grid: Grid
) -> tuple[Rules, Bools | bool]:
    """The rules with what `[tiles]` says, and the new tiles whose neighbours are still open."""
    new = [found for found in definitions if _is_new(found, rules, adjacency)]
    others = [found for found in definitions if found not in new]
    if rules is not None:
        with naming("[tiles]"):
            rules = amend_tiles(rules, others, grid.axes) if others else rules
    elif others:
        rules = rules_from_definitions(others, grid)
    if rules is not None and not new:
        return rules, False
    known = Palette(()) if rules is None else rules.palette
    tiles = [tile for found in new for tile in _new_tiles(found, known, grid)]
    return with_new_tiles(rules, tiles, grid)


def _is_new(definition: Definition, rules: Rules | None, adjacency: AdjacencyTable) -> bool:
    """Whether it adds a tile. An unknown name with no rule of its own is refused as a typo."""
    if rules is None:
        return definition.is_piece
    if rules.palette.knows(name := canonical_name(definition.name)):
        return False
    given = definition.given
    if (
        definition.is_piece
        or {name, *given.get("tags", ())} & adjacency.names
        or (adjacency.match_edges and given.keys() & {"art", "voxels"})
        or ("edges" in given and rules.palette[0].edges)
    ):
        return True
    slip = rules.palette.unknown(name)
    raise InputError(f"[tiles]: {slip} (to add a tile, say in [adjacency] what it may touch)")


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
        given |= read_art(located(table.image, folder))
    if table.rect is not None:
        if table.image is None or "art" not in given:
            raise InputError("rect is a part of a picture, so it needs one as image")
        given["art"] = cropped(given["art"], *table.rect)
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
    if table.tags is not None:
        given["tags"] = frozenset([table.tags] if isinstance(table.tags, str) else table.tags)
    if table.exits is not None:
        names: list[str] = list(map(str, table.exits)) if isinstance(table.exits, dict) else []
        given["exits"] = _lanes(table.exits, sides)
        given["lane_tags"] = tuple(frozenset([lane]) for lane in names)
        if names:
            given["tags"] = frozenset([*given.get("tags", ()), *names])
    if sum(shape is not None for shape in (table.size, table.rows, table.level)) > 1:
        raise InputError("give just one of size, rows and level")
    size = table.size if table.size and max(table.size) > 1 else None
    level = located(table.level, folder) if table.rows is None else table.rows
    return Definition(name, given, table.rotate, table.mirror, size, level)


def _new_tiles(definition: Definition, known: Palette, grid: Grid) -> list[Tile]:
    """The variants of a tile, or the cells of those of a piece, which may hold known tiles."""
    if not definition.is_piece:
        return variants(definition, ring_of(grid.sides))
    with naming(f"[tiles.{definition.name}]"):
        grid.require_kind(("square", "cube"), "a piece of several cells")
        name = canonical_name(definition.name)
        if definition.size is not None:
            block = block_of_size(name, definition.size)
        else:
            block = block_of_tiles(read_level(definition.level, known).names, known)
        if len(block) > 1 and grid.kind != "cube":
            raise InputError("the piece is 3D, but the grid is 2D; give it a size of three numbers")
        return piece_tiles(name, block, definition.given, definition.poses(COMPASS), known)


def cropped(sheet: Pixels, x: int, y: int, width: int, height: int) -> Pixels:
    art = sheet[y : y + height, x : x + width]
    if art.shape[:2] != (height, width):
        size = size_text(sheet.shape[1::-1])
        raise InputError(f"rect {[x, y, width, height]} reaches beyond the {size} pixels of image")
    return art.copy()


def _lanes(
    exits: Sequence[str | list[str]] | dict[str, list[str]], sides: Sequence[str]
) -> tuple[frozenset[str], ...]:
    exits = list(exits.values()) if isinstance(exits, dict) else exits
    lanes = [lane for lane in exits if isinstance(lane, list)]
    if lanes and len(lanes) < len(exits):
        raise InputError("exits must be a list of sides, or a list or table of such lists")
    lanes = lanes or [[side for side in exits if isinstance(side, str)]]
    for side in (side for lane in lanes for side in lane):
        if side not in sides:
            raise unknown("side", side, sides)
    return tuple(map(frozenset, lanes))
