"""Rules from the tables `[sample]`, `[tileset]`, `[tiles]`, `[tags]` and `[adjacency]`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from girih.errors import InputError, unknown
from girih.formats import gumin
from girih.formats.examples import are_pixels, read_examples
from girih.formats.files import by_ending, located, naming
from girih.formats.images import pixels_of
from girih.formats.legends import with_legend
from girih.formats.schema import (
    AdjacencyTable,
    ProblemTables,
    SampleTable,
    TilesetTable,
    TileTable,
    convert,
)
from girih.formats.sheets import with_matched_edges
from girih.formats.stacks import origins
from girih.formats.tiled import wang
from girih.formats.tiled.documents import MAP_ENDINGS, TILESET_ENDINGS
from girih.formats.tiled.tiles import Origin
from girih.models import tiled
from girih.models.grid import Grid
from girih.models.learning import Sample, learn_adjacent, learn_overlapping
from girih.models.level import Level
from girih.models.potentials import learn_field
from girih.models.rules import Rules
from girih.models.tiles import Selector, colour_art

TILESET_READERS: dict[str, Callable[[Path, str | None], Rules]] = {
    ".xml": gumin.read_tileset,
    **dict.fromkeys([*TILESET_ENDINGS, *MAP_ENDINGS, ".json"], wang.read_tileset),
}

DEFAULT_N = 3


def build_rules(tables: ProblemTables, folder: Path, dimensions: int) -> tuple[Rules, Grid]:
    """The rules, and a grid of the kind that they are for.

    `dimensions` serves inline tiles; samples and tilesets have their own.
    """
    with naming("[adjacency]"):
        adjacency = convert(tables.adjacency or {}, AdjacencyTable)
    rules, grid = _brought(tables, folder, adjacency.match_edges) or (None, _cell(dimensions))
    axes, sides = grid.axes, tiled.sides_of(grid.axes)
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
            rules = _amended(rules, adjacency, grid)
    return rules, grid


def _cell(dimensions: int, kind: str = "square", stagger: str | None = None) -> Grid:
    return Grid((1,) * dimensions, (False,) * dimensions, None, kind, stagger)


def _amended(rules: Rules, table: AdjacencyTable, grid: Grid) -> Rules:
    if table.match_edges:
        grid.require_kind(["square"], "match_edges")
        rules = with_matched_edges(rules, table.tolerance)
    elif table.tolerance:
        raise InputError("tolerance applies only with match_edges")
    return tiled.amend_adjacency(
        rules, grid.axes, only=table.only, allow=table.allow, forbid=table.forbid
    )


def _brought(tables: ProblemTables, folder: Path, by_pixels: bool) -> tuple[Rules, Grid] | None:
    """The rules of the sample or the tileset, if there is one."""
    if tables.sample is not None and tables.tileset is not None:
        raise InputError("rules come from [sample] or from [tileset], not from both")
    if tables.sample is not None:
        with naming("[sample]"):
            defaults = {"model": "adjacent"} if by_pixels else {}
            sample = convert(defaults | tables.sample, SampleTable)
        examples = read_examples(sample, folder)
        rules = _learn(sample, examples)
        if sample.legend is not None:
            legend = _file(sample.legend, folder, "[sample] legend")
            rules = replace(rules, palette=with_legend(rules.palette, legend))
        return rules, examples[0].grid()
    if tables.tileset is not None:
        with naming("[tileset]"):
            tileset = convert(tables.tileset, TilesetTable)
        return _read_tileset(
            _file(tileset.path, folder, "[tileset] path"), tileset.subset, by_pixels
        )
    if not tables.tiles:
        raise InputError("there are no rules: give [sample], [tileset] or [tiles]")
    return None


def _file(given: Any, folder: Path, key: str) -> Path:
    if not isinstance(path := located(given, folder), Path):
        raise InputError(f"{key} must be that of a file")
    return path


def _read_tileset(path: Path, subset: str | None, by_pixels: bool) -> tuple[Rules, Grid]:
    read = by_ending(TILESET_READERS, path, "read tilesets from")
    if by_pixels and subset is None and read is wang.read_tileset:
        rules = Rules.of_tiles(wang.read_all_tiles(path), {})
    else:
        rules = read(path, subset)
    if found := origins(rules.palette, Origin):
        return rules, _cell(2, found[0].home.map.kind, found[0].home.stagger)
    return rules, _cell(len(rules.window))


def _learn(table: SampleTable, examples: list[Level]) -> Rules:
    pixels = are_pixels(table, examples)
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
        n = n if examples[0].stagger is None else min(n)  # a rhombus has equal sides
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
