"""The examples that a `[sample]` table names."""

import glob
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from girih.errors import InputError
from girih.formats import images
from girih.formats.godot import reading as godot
from girih.formats.ldtk import reading as ldtk
from girih.formats.levels.pixel_art import example_of
from girih.formats.levels.registry import (
    BLANKS,
    FORMATS,
    has_tile_layers,
    is_image,
    is_project,
    is_scene,
    is_tiled_map,
    is_vox,
    read_level,
)
from girih.formats.tiled import reading as tiled
from girih.formats.tilesets.merrell import all_labels
from girih.formats.tilesets.sheets import Cutter
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import canonical_name
from girih.problem_file.schema import SampleTable, TilesetTable
from girih.util.files import located, naming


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
    read = _Reader(table, [*sources, *(negatives := negative_sources(table, folder))])
    examples = [_shaped(level, source, cubic) for source in sources for level in read(source)]
    if table.free is not None:
        examples = _without(examples, table.free)
    palette = Palette.merged(level.palette for level in examples)
    return examples, [level for source in negatives for level in read(source, palette)]


def tile_pictures(tileset: TilesetTable | None, sample: SampleTable, folder: Path) -> list[Path]:
    """The files of a folder, glob or list, if each is the art of one tile."""
    given = sample.path if tileset is None else tileset.path
    if given is None or sample.tile_size is not None:
        return []
    paths = _sources(given, sample, folder)
    is_art = all(isinstance(path, Path) and (is_image(path) or is_vox(path)) for path in paths)
    return paths if is_art and paths != [located(given, folder)] else []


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
            tile.art is not None and tile.art.shape[:2] == (1, 1) and tile.origin is None
            for example in examples
            for tile in example.palette
        )
    )


def _sources(given: Any, table: SampleTable, folder: Path) -> list[Any]:
    listed = given if isinstance(given, list | tuple) else [given]
    legend = located(table.legend, folder)
    return [match for source in listed for match in _matches(source, folder, legend)]


def _matches(source: Any, folder: Path, legend: Any) -> list[Any]:
    """The files of a glob, less the legend, or a folder's art; anything else stands for itself."""
    path = located(source, folder)
    if isinstance(path, Path) and path.is_dir():
        files = (file for file in _in_order(path.iterdir()) if not file.name.startswith("."))
        if not (pictures := [file for file in files if is_image(file) or is_vox(file)]):
            raise InputError(f"{path}: this folder has no pictures")
        return pictures
    if not isinstance(path, Path) or path.exists() or not glob.has_magic(str(source)):
        return [path]
    root = folder if isinstance(source, str) else Path()
    names = glob.glob(str(source), root_dir=root, recursive=True)  # noqa: PTH207 (may be absolute)
    if not (paths := _in_order(root / name for name in names if root / name != legend)):
        raise InputError(f"{path}: no file matches")
    return paths


def _in_order(paths: Iterable[Path]) -> list[Path]:
    """The same on every system, so that a seed is too. Windows's paths sort without case."""
    return sorted(paths, key=lambda path: path.as_posix())


def _require_use(table: SampleTable, sources: Sequence[Any]) -> None:
    projects = sum(map(is_project, sources))
    if table.tile_size is not None and not all(map(is_image, sources)):
        raise InputError("tile_size applies only to images")
    if (table.margin or table.spacing) and table.tile_size is None:
        raise InputError("margin and spacing apply only with tile_size")
    if table.levels is not None and not projects:
        raise InputError("levels applies only to an LDtk project")
    if table.layers is not None and not projects and not any(map(has_tile_layers, sources)):
        raise InputError("layers applies only to a Tiled map, an LDtk project or a Godot scene")
    if projects > 1:
        raise InputError("learn from one LDtk project at a time: its tiles mean nothing in another")


class _Reader:
    """Gives the levels of each source, in the order listed. Maps and cut pictures share tiles."""

    def __init__(self, table: SampleTable, sources: Sequence[Any]) -> None:
        self._table = table
        self._layers, self._levels = (
            [names] if isinstance(names, str) else names for names in (table.layers, table.levels)
        )
        maps = [source for source in sources if is_tiled_map(source)]
        self._maps = iter(tiled.read_examples(maps, self._layers) if maps else ())
        scenes = [source for source in sources if is_scene(source)]
        self._scenes = iter(godot.read_examples(scenes, self._layers) if scenes else ())
        self._cutter = (
            None
            if table.tile_size is None
            else Cutter(table.tile_size, table.margin, table.spacing)
        )

    def __call__(self, source: Any, palette: Palette | None = None) -> list[Level]:
        if is_tiled_map(source):
            return [next(self._maps)]
        if is_scene(source):
            return [next(self._scenes)]
        if is_project(source):
            if palette is None or any(tile.origin for tile in palette):
                return ldtk.read_examples(source, self._layers, self._levels)
        elif is_image(source) and (self._cutter or palette is None):
            with naming(source if isinstance(source, Path) else None):
                image = images.lossless_image(source)
                if self._cutter:
                    if images.labels_of(image) is not None:
                        raise InputError("this image holds labels, not art; leave out tile_size")
                    return [self._cutter.cut(images.pixels_of(image))]
                chosen = self._table.n is not None or self._table.model is not None
                return [example_of(image, source if isinstance(source, Path) else None, chosen)]
        return [read_level(source, palette)]


def _shaped(example: Level, source: Any, cubic: bool) -> Level:
    """Without the third axis of a flat .vox file, or the blank margin of a spreadsheet."""
    tiles = example.tiles
    if is_vox(source) and len(tiles) == 1 and not cubic:
        return replace(example, tiles=tiles[0])
    if not isinstance(source, Path) or source.suffix.lower() not in (".txt", ".csv"):
        return example
    if tiles.ndim == 3 and not cubic and not all_labels(example.palette):
        raise InputError(
            f"{source}: empty lines part the layers of a 3D example; "
            "take them out, or give a size of three numbers"
        )
    ends = [places.max(initial=0) + 1 for places in (tiles >= 0).nonzero()]
    return replace(example, tiles=tiles[..., : ends[-2], : ends[-1]])


def _without(examples: list[Level], free: str | int) -> list[Level]:
    """The examples with no tile where they have the marker of an undrawn cell."""
    is_hole = canonical_name(free) in BLANKS and any(one.tiles.min() < 0 for one in examples)
    if not is_hole and not any(free in example.palette for example in examples):
        examples[0].palette.select(free)  # names the nearest
    return [
        example.without(example.palette.select(free)) if free in example.palette else example
        for example in examples
    ]
