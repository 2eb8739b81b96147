"""The examples that a `[sample]` table names."""

import glob
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from girih.errors import InputError
from girih.formats import images
from girih.formats.ldtk import reading as ldtk
from girih.formats.levels.registry import FORMATS, is_image, is_tiled_map, read_level
from girih.formats.tiled import reading as tiled
from girih.formats.tilesets.merrell import all_labels
from girih.formats.tilesets.sheets import Cutter
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.problem_file.schema import SampleTable
from girih.util.files import located, naming

MOST_COLOURS = 1000  # pixel art has tens


def read_examples(table: SampleTable, folder: Path, cubic: bool) -> tuple[list[Level], list[Level]]:
    """The examples and the negative ones, read together so that they name their tiles alike."""
    if (table.path is None) == (table.rows is None):
        raise InputError("[sample] needs either path or rows")
    sources = _sources(table.path, table, folder)
    if not sources:
        raise InputError("[sample] path is an empty list")
    _require_use(table, sources)
    if table.rows is not None:
        with naming("[sample] rows"):
            sources = [Level.from_rows(table.rows, layers=cubic)]
    found = list(_read([*sources, *negative_sources(table, folder)], table))
    examples, negatives = (
        list(chain(*part)) for part in (found[: len(sources)], found[len(sources) :])
    )
    for source, levels in zip(sources, found, strict=False):
        typed = isinstance(source, Path) and source.suffix.lower() in (".txt", ".csv")
        if typed and not cubic and levels[0].tiles.ndim == 3 and not all_labels(levels[0].palette):
            raise InputError(
                f"{source}: empty lines part the layers of a 3D example; "
                "take them out, or give a size of three numbers"
            )
    return examples if table.free is None else _without(examples, table.free), negatives


def negative_sources(table: SampleTable, folder: Path) -> list[Any]:
    if table.negative is None:
        return []
    return [table.negative] if is_rows(table.negative) else _sources(table.negative, table, folder)


def is_rows(source: Any) -> bool:
    """Whether a list is the rows of one example, not several examples."""
    return isinstance(source, list | tuple) and all(
        isinstance(row, list | tuple)
        or (isinstance(row, str) and not row.lower().endswith(tuple(FORMATS)))
        for row in source
    )


def are_pixels(table: SampleTable, examples: Sequence[Level]) -> bool:
    """Whether each tile is one pixel of a picture of squares."""
    return (
        table.tile_size is None
        and examples[0].grid().kind == "square"
        and all(
            tile.art is not None and tile.origin is None
            for example in examples
            for tile in example.palette
        )
    )


def _sources(given: Any, table: SampleTable, folder: Path) -> list[Any]:
    listed = given if isinstance(given, list | tuple) else [given]
    legend = located(table.legend, folder)
    return [match for source in listed for match in _matches(source, folder, legend)]


def _matches(source: Any, folder: Path, legend: Any) -> list[Any]:
    """The files that a glob stands for, less the legend; anything else stands for itself."""
    path = located(source, folder)
    if not isinstance(path, Path) or path.exists() or not glob.has_magic(str(source)):
        return [path]
    root = folder if isinstance(source, str) else Path()
    names = glob.glob(str(source), root_dir=root, recursive=True)  # noqa: PTH207 (may be absolute)
    if not (paths := [root / name for name in sorted(names) if root / name != legend]):
        raise InputError(f"{path}: no file matches")
    return paths


def _is_project(source: Any) -> bool:
    return isinstance(source, Path) and source.suffix.lower() == ".ldtk"


def _require_use(table: SampleTable, sources: Sequence[Any]) -> None:
    projects = sum(map(_is_project, sources))
    if table.tile_size is not None and not all(map(is_image, sources)):
        raise InputError("tile_size applies only to images")
    if table.levels is not None and not projects:
        raise InputError("levels applies only to an LDtk project")
    if table.layers is not None and not projects and not any(map(is_tiled_map, sources)):
        raise InputError("layers applies only to a Tiled map or an LDtk project")
    if projects > 1:
        raise InputError("learn from one LDtk project at a time: its tiles mean nothing in another")


def _read(sources: Sequence[Any], table: SampleTable) -> Iterator[list[Level]]:
    """The levels of each source."""
    layers, levels = (
        [names] if isinstance(names, str) else names for names in (table.layers, table.levels)
    )
    maps = [source for source in sources if is_tiled_map(source)]
    from_maps = iter(tiled.read_examples(maps, layers) if maps else ())
    cutter = None if table.tile_size is None else Cutter(table.tile_size)
    for source in sources:
        if is_tiled_map(source):
            yield [next(from_maps)]
        elif _is_project(source):
            yield ldtk.read_examples(source, layers, levels)
        elif is_image(source):
            with naming(source if isinstance(source, Path) else None):
                yield [_from_image(source, cutter)]
        else:
            yield [read_level(source)]


def _from_image(source: Any, cutter: Cutter | None) -> Level:
    if images.is_jpeg(source):
        raise InputError(
            "this is a JPEG, whose compression gives equal pixels different colours; "
            "save the original as PNG"
        )
    pixels = images.pixels_of(source)
    if cutter is not None:
        return cutter.cut(pixels)
    if (colours := len(np.unique(pixels.view(np.uint32)))) > MOST_COLOURS:
        raise InputError(
            f"the image has {colours:,} colours, and each would be a tile. It was probably "
            "smoothed, scaled or compressed: reduce its colours or, if it is made of tiles, "
            "give tile_size"
        )
    return Level.from_pixels(pixels)


def _without(examples: list[Level], free: str | int) -> list[Level]:
    """The examples with no tile where they have the marker of an undrawn cell."""
    if not any(free in example.palette for example in examples):
        examples[0].palette.select(free)  # names the nearest
    cleared = []
    for example in examples:
        palette = example.palette
        kept = ~palette.select(free) if free in palette else np.ones(len(palette), bool)
        numbers = np.append(np.where(kept, kept.cumsum() - 1, -1), -1).astype(np.int32)
        rest = Palette(tile for tile, keep in zip(palette, kept, strict=True) if keep)
        cleared.append(replace(example, tiles=numbers[example.tiles], palette=rest))
    return cleared
