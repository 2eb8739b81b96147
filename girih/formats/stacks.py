"""What editors have in common: all that their layers hold in one cell is one tile."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from girih.errors import InputError, unknown
from girih.formats.images import pixels_of
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, canonical_name
from girih.util import limits
from girih.util.arrays import Ints, Pixels, number_rows
from girih.util.files import naming

EMPTY = "empty"  # the tile of a cell with nothing on any layer
LONGEST_SIDE = 4096  # of a cell, in pixels

Origin = TypeVar("Origin")


@contextmanager
def understood(path: Path, what: str) -> Iterator[None]:
    """Name the file whose JSON does not have the form that the code within relies on."""
    with naming(path):
        try:
            yield
        except InputError:
            raise
        except msgspec.ValidationError as error:
            raise InputError(f"this is not {what}: {error}") from None
        except KeyError as error:
            raise InputError(f'this is not {what}: "{error.args[0]}" is missing') from None
        except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError) as error:
            raise InputError(f"this is not {what}: a value is wrong ({error})") from None


def stack_name(parts: Iterable[str]) -> str:
    """Such as "9+31", from the name on each layer, bottom first. A blank layer has no name."""
    names = list(parts)
    while names and not names[-1]:
        names.pop()
    return canonical_name("+".join(names)) or EMPTY


def sheet_pixels(path: Path) -> Pixels | None:
    """A tileset's picture. Like the editors, do without one that is absent or cannot be decoded."""
    try:
        return pixels_of(path) if path.is_file() else None
    except (InputError, OSError):
        return None


def distinct_stacks(layers: Ints) -> tuple[list[list[int]], Ints]:
    """The distinct columns of `[layer, y, x]`, in order, and which of them each cell has."""
    flat = layers.reshape(len(layers), -1)
    values, codes = np.unique(flat, return_inverse=True)
    firsts, numbers = number_rows(iter(codes.reshape(flat.shape)), len(values))
    limits.TILES.check(len(firsts), "the map")
    return flat[:, firsts].T.tolist(), numbers.reshape(layers.shape[1:]).astype(np.int32)


def editor_palette(tiles: Sequence[Tile]) -> Palette:
    """A palette whose tags come from an editor, where one may well be a tile's name too."""
    names = {name for tile in tiles for name in (tile.name, tile.family)}
    return Palette(
        replace(tile, tags=frozenset(f"tag {tag}" if tag in names else tag for tag in tile.tags))
        for tile in tiles
    )


def origins(palette: Palette, kind: type[Origin]) -> list[Origin]:
    """Each tile's origin, if all come from one kind of editor; else nothing."""
    found = [tile.origin for tile in palette if isinstance(tile.origin, kind)]
    return found if len(found) == len(palette) else []


def chosen(what: str, names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """The places of the wanted names among those of a file's layers or levels."""
    for name in wanted:
        if name not in names:
            raise unknown(what, name, names)
    return [place for place, name in enumerate(names) if name in wanted]
