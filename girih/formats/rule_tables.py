"""Rules from the tables `[sample]`, `[tileset]`, `[tiles]`, `[tags]` and `[adjacency]`."""

import glob
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from girih.errors import InputError, unknown
from girih.formats import gumin
from girih.formats.files import by_ending, located, naming
from girih.formats.images import pixels_of
from girih.formats.levels import read_level
from girih.formats.schema import (
    AdjacencyTable,
    ProblemTables,
    SampleTable,
    TilesetTable,
    TileTable,
    convert,
)
from girih.models import tiled
from girih.models.grid import AXES
from girih.models.learning import Sample, learn_adjacent, learn_overlapping
from girih.models.level import Level
from girih.models.poses import COMPASS
from girih.models.potentials import learn_field
from girih.models.rules import Rules
from girih.models.tiles import Selector, colour_art

TILESET_READERS: dict[str, Callable[[Path, str | None], Rules]] = {".xml": gumin.read_tileset}

DEFAULT_N = 3


def build_rules(tables: ProblemTables, folder: Path, dimensions: int) -> Rules:
    """`dimensions` serves inline tiles; samples and tilesets have their own."""
    rules = _brought(tables, folder)
    axes = AXES[: dimensions if rules is None else len(rules.window)]
    sides = (*COMPASS, "up", "down")[: 2 * len(axes)]
    definitions = []
    for name, table in tables.tiles.items():
        with naming(f"[tiles.{name}]"):
            definitions.append(_definition(str(name), convert(table, TileTable), sides, folder))
    if rules is None:
        rules = tiled.rules_from_definitions(definitions, axes)
    elif definitions:
        with naming("[tiles]"):
            rules = tiled.amend_tiles(rules, definitions, axes)
    for tag, selector in tables.tags.items():
        with naming(f"[tags] {tag}"):
            rules = replace(rules, palette=rules.palette.tagged({tag: _selector(selector)}))
    if tables.adjacency is not None:
        with naming("[adjacency]"):
            entries = msgspec.structs.asdict(convert(tables.adjacency, AdjacencyTable))
            rules = tiled.amend_adjacency(rules, axes, **entries)
    return rules


def _brought(tables: ProblemTables, folder: Path) -> Rules | None:
    """The rules of the sample or the tileset, if there is one."""
    if tables.sample is not None and tables.tileset is not None:
        raise InputError("rules come from [sample] or from [tileset], not from both")
    if tables.sample is not None:
        with naming("[sample]"):
            sample = convert(tables.sample, SampleTable)
        return _learn(sample, _examples(sample, folder))
    if tables.tileset is not None:
        with naming("[tileset]"):
            tileset = convert(tables.tileset, TilesetTable)
            if not isinstance(path := located(tileset.path, folder), Path):
                raise InputError("path must be that of a file")
        return by_ending(TILESET_READERS, path, "read tilesets from")(path, tileset.subset)
    if not tables.tiles:
        raise InputError("there are no rules: give [sample], [tileset] or [tiles]")
    return None


def _examples(table: SampleTable, folder: Path) -> list[Level]:
    if (table.path is None) == (table.rows is None):
        raise InputError("[sample] needs either path or rows")
    if table.rows is not None:
        with naming("[sample] rows"):
            return [Level.from_rows(table.rows)]
    sources = table.path if isinstance(table.path, list | tuple) else [table.path]
    return [read_level(match) for source in sources for match in _matches(source, folder)]


def _matches(source: Any, folder: Path) -> list[Any]:
    """The files that a glob stands for; anything else stands for itself."""
    path = located(source, folder)
    if not isinstance(path, Path) or path.exists() or not glob.has_magic(str(source)):
        return [path]
    root = folder if isinstance(source, str) else Path()
    names = glob.glob(str(source), root_dir=root, recursive=True)  # noqa: PTH207 (may be absolute)
    if not names:
        raise InputError(f"{path}: no file matches")
    return [root / name for name in sorted(names)]


def _learn(table: SampleTable, examples: list[Level]) -> Rules:
    pixels = all(tile.art is not None for example in examples for tile in example.palette)
    symmetry = table.symmetry
    if symmetry is None:
        symmetry = ("mirror" if table.ground or table.by_row else "all") if pixels else "none"
    wrap = pixels if table.wrap_input is None else table.wrap_input
    sample = Sample(examples, symmetry, wrap, table.ground, table.by_row)
    if table.model != "overlapping":
        if table.n is not None:
            raise InputError(f'n has no meaning with model = "{table.model}"')
        return learn_field(sample) if table.model == "field" else learn_adjacent(sample)
    n = table.n
    if n is None and not wrap and len({example.tiles.ndim for example in examples}) == 1:
        n = np.minimum(DEFAULT_N, max((example.size for example in examples), key=min)).tolist()
    return learn_overlapping(sample, DEFAULT_N if n is None else n)


def _definition(
    name: str, table: TileTable, sides: Sequence[str], folder: Path
) -> tiled.Definition:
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
        given["art"] = pixels_of(located(table.image, folder))
    if table.edges is not None:
        if len(table.edges) != len(sides):
            raise InputError(f"edges must be {len(sides)}: {', '.join(sides)}")
        given["edges"] = {
            side: tuple(map(str, edge if isinstance(edge, list) else [edge]))
            for side, edge in zip(sides, table.edges, strict=True)
        }
    if table.exits is not None:
        given["exits"] = _lanes(table.exits, sides)
    if table.tags is not None:
        given["tags"] = frozenset([table.tags] if isinstance(table.tags, str) else table.tags)
    return tiled.Definition(name, given, table.rotate, table.mirror)


def _lanes(exits: list[str | list[str]], sides: Sequence[str]) -> tuple[frozenset[str], ...]:
    lanes = [lane for lane in exits if isinstance(lane, list)]
    if lanes and len(lanes) < len(exits):
        raise InputError("exits must be a list of sides, or a list of such lists")
    lanes = lanes or [[side for side in exits if isinstance(side, str)]]
    for side in (side for lane in lanes for side in lane):
        if side not in sides:
            raise unknown("side", side, sides)
    return tuple(map(frozenset, lanes))


def _selector(given: Any) -> Selector:
    try:
        selector: Selector = msgspec.convert(given, Selector)
    except msgspec.ValidationError:
        raise InputError("give a tile, or a list of them") from None
    return selector
