"""What editors have in common: all that their layers hold in one cell is one tile."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from girih.errors import InputError, unknown
from girih.formats.images import pixels_of
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, canonical_name
from girih.util import limits
from girih.util.arrays import Ints, Pixels, number_rows, ranked
from girih.util.files import as_input, naming

EMPTY = "empty"  # the tile of a cell with nothing on any layer
LONGEST_SIDE = 4096  # of a cell, in pixels

Origin = TypeVar("Origin")
Item = TypeVar("Item")
Cell = TypeVar("Cell", bound=Hashable)
Stack = TypeVar("Stack", bound=tuple[Hashable, ...])


@contextmanager
def expecting_form(path: Path, what: str) -> Iterator[None]:
    """A missing key or a wrong type in the block becomes "PATH: this is not WHAT"."""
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
        return pixels_of(path) if as_input(path).is_file() else None
    except (InputError, OSError):
        return None


def distinct_stacks(layers: Ints) -> tuple[list[list[int]], Ints]:
    """The distinct columns of `[layer, y, x]`, in order, and which of them each cell has."""
    flat = layers.reshape(len(layers), -1)
    values, codes = ranked(flat)
    firsts, numbers = number_rows(iter(codes), len(values))
    limits.TILES.check(len(firsts), "the map")
    return flat[:, firsts].T.tolist(), numbers.reshape(layers.shape[1:]).astype(np.int32)


def stack_names(
    stacks: Sequence[Stack],
    known: Mapping[Stack, str],
    name_of: Callable[[Stack], str],
    has_empty: bool,
) -> list[str]:
    """Each stack's name among the `known` ones, or else a new one.

    A blank stack has no name, unless the rules have a tile for it: `has_empty`.
    """
    blank = EMPTY if has_empty else ""
    return [known.get(stack) or (name_of(stack) if any(stack) else blank) for stack in stacks]


def named_level(
    names: Sequence[str], tiles: Ints, kind: str = "square", stagger: str | None = None
) -> Level:
    """A level from the name of each stack, and which stack each cell has. No name is no tile."""
    if not any(names):
        return Level(np.full(tiles.shape, -1), Palette([]), kind, stagger)
    row = Level.from_rows([names])
    return Level(row.tiles[0][tiles], row.palette, kind, stagger)


def shown_or_named(tiles: Iterable[Tile], named: Set[str]) -> Palette:
    """All of a tileset, less the transparent tiles that a problem file does not name."""
    kept = [tile for tile in tiles if not tile.is_clear or named & {*tile.members, *tile.tags}]
    if not kept:
        raise InputError("the tileset has no tiles")
    return editor_palette(kept)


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


def paired(
    items: Sequence[Item], others: Sequence[Item], *keys: Callable[[Item], object]
) -> list[int | None]:
    """For each item, the index of its match among `others`, each of which matches only once.

    The keys are tried in turn, so the strictest comes first.
    """
    places: list[int | None] = [None] * len(items)
    for key in keys:
        for at, item in enumerate(items):
            if places[at] is None:
                free = (place for place in range(len(others)) if place not in places)
                places[at] = next(
                    (place for place in free if key(others[place]) == key(item)), None
                )
    return places


def with_partial_stacks(
    drawn: Sequence[tuple[Cell | None, ...]],
    names: Sequence[str],
    known: Sequence[tuple[Cell | None, ...]],
    palette: Palette,
    has_marker: bool,
    class_of: Callable[[int, Cell], Iterable[str]],
) -> tuple[list[str], Palette]:
    """Names for the stacks of a drawing to complete, and a palette with a tag for each new name.

    A tree with no ground under it is no tile, so it becomes "+31+?": a tag of every tile with that
    tree. If a whole layer is blank but no cell is, and there is no marker, every stack is renamed.
    `known` has each tile's stack. A drawn part that none has stands for the tiles of its class.
    """

    def fitting(depth: int, cell: Cell | None, is_open: bool) -> list[bool]:
        same = [stack[depth] == cell or (is_open and cell is None) for stack in known]
        if cell is None or any(same):
            return same
        return [not tile.tags.isdisjoint(class_of(depth, cell)) for tile in palette]

    undrawn = [not any(cells) for cells in zip(*drawn, strict=True)]
    is_bare = any(undrawn) and not has_marker and all(map(any, drawn))
    renamed, tags = list(names), {}
    for index, (stack, name) in enumerate(zip(drawn, names, strict=True)):
        if (is_new := bool(name) and name not in palette.indices) or is_bare:
            fits = [fitting(at, cell, is_new or undrawn[at]) for at, cell in enumerate(stack)]
            if len(found := np.flatnonzero(np.all(fits, axis=0))):
                renamed[index] = f"{name}+?"
                tags[renamed[index]] = [palette.names[tile] for tile in found]
    return renamed, palette.tagged({tag: [*tiles] for tag, tiles in tags.items()})
