"""Legends of the Video Game Level Corpus, which say what each character of a level is."""

import re
from dataclasses import replace
from pathlib import Path

import msgspec

from girih.errors import InputError
from girih.formats.stacks import editor_palette
from girih.models.tiles.palette import Palette
from girih.util.files import naming, read_json, read_text


class _Legend(msgspec.Struct):
    tiles: dict[str, list[str]]


def with_legend(palette: Palette, path: Path) -> Palette:
    """The palette with the legend's tags. It describes a whole game, so it may have more tiles."""
    with naming(path):
        legend = _read(path)
        if not legend.keys() & set(palette.names):
            raise InputError("the legend has none of the examples' tiles")
    return editor_palette(
        [replace(tile, tags=tile.tags | {*legend.get(tile.name, ())}) for tile in palette]
    )


def _read(path: Path) -> dict[str, list[str]]:
    if path.suffix.lower() != ".json":
        lines = re.findall(r"^(\S+) = (.*\S)", read_text(path), re.MULTILINE)
        return {name: [tag] for name, tag in lines}
    try:
        return msgspec.convert(read_json(path), _Legend).tiles
    except msgspec.ValidationError:
        raise InputError('a legend must be such as {"tiles": {"X": ["solid", "ground"]}}') from None
