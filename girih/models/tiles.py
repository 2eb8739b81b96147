"""Tiles, and the names and tags by which users pick them."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np

from girih.errors import InputError, unknown
from girih.models import limits
from girih.models.arrays import Bools, Floats, Ints, Pixels
from girih.models.poses import MIRRORS, compose, posed_array, posed_side, reverses_edge

Selector = str | int | list[str | int]
"""A name, a tag or a list of them."""

Edge = tuple[str, ...]

TRANSPARENT = "#00000000"
_COLOUR = re.compile(r"#[0-9a-f]{6}([0-9a-f]{2})?", re.IGNORECASE)


def canonical_name(name: str | int) -> str:
    """The one spelling of a name: colours are lower case, with alpha only if it matters."""
    name = str(name)
    if not is_colour(name):
        return name
    name = name.lower()
    return {"ff": name[:7], "00": TRANSPARENT}.get(name[7:], name)


def is_colour(name: str) -> bool:
    return _COLOUR.fullmatch(name) is not None


def colour_art(colour: str) -> Pixels:
    """One pixel of a colour written as "#rrggbb" or "#rrggbbaa"."""
    if not is_colour(colour):
        raise InputError(f'"{colour}" is not a colour; write "#rrggbb" or "#rrggbbaa"')
    return np.frombuffer(bytes.fromhex(colour[1:].ljust(8, "f")), np.uint8).reshape(1, 1, 4)


@dataclass(frozen=True)
class WangSet:
    """Colours that an editor paints on the corners of tiles, on their edges, or on both."""

    name: str
    kind: Literal["corner", "edge", "mixed"]
    colours: tuple[str, ...]  # colour 1 comes first; 0 is no colour

    @property
    def places(self) -> range:
        """The indices of a Wang id that count."""
        return {"corner": range(1, 8, 2), "edge": range(0, 8, 2), "mixed": range(8)}[self.kind]


@dataclass(frozen=True)
class WangLabel:
    """A tile's colours in a Wang set."""

    wang_set: WangSet
    id: tuple[int, ...]  # eight colours, clockwise from the top edge

    @property
    def edges(self) -> dict[str, Edge]:
        reading = {"north": (7, 0, 1), "east": (1, 2, 3), "south": (5, 4, 3), "west": (7, 6, 5)}
        return {side: tuple(str(self.id[at]) for at in places) for side, places in reading.items()}

    def posed(self, pose: int) -> "WangLabel":
        sign = -1 if pose >= 4 else 1
        return replace(self, id=tuple(self.id[(sign * at + 2 * pose) % 8] for at in range(8)))


@dataclass(frozen=True, eq=False)
class Tile:
    """What a user sees in one cell."""

    name: str
    weight: float = 1.0
    art: Pixels | None = None
    edges: Mapping[str, Edge] = field(default_factory=dict)  # by side
    exits: tuple[frozenset[str], ...] | None = None  # the sides of each lane; None is all sides
    tags: frozenset[str] = frozenset()
    family: str | None = None  # the name of a variant without its number
    poses: tuple[int, ...] = (0,)  # the poses of the family's first tile that look like this one
    wang: WangLabel | None = None  # if the rules come from a Wang set
    origin: object = None  # its place in an editor's file; only that file's format reads this

    def __post_init__(self) -> None:
        if not 0 <= self.weight < np.inf:
            raise InputError(f'tile "{self.name}": weight must be 0 or more, not {self.weight}')

    def posed(self, pose: int) -> "Tile":
        """This tile with its art, edges and exits turned."""
        return replace(
            self,
            art=None if self.art is None else posed_array(self.art, pose, (0, 1)),
            edges={
                posed_side(side, pose): edge[::-1] if reverses_edge(side, pose) else edge
                for side, edge in self.edges.items()
            },
            exits=self.exits
            and tuple(frozenset(posed_side(side, pose) for side in lane) for lane in self.exits),
            wang=self.wang and self.wang.posed(pose),
        )

    @property
    def joints(self) -> Hashable:
        """Equal for tiles that meet their neighbours in the same way."""
        return frozenset(self.edges.items()), self.exits and frozenset(self.exits)

    @property
    def is_clear(self) -> bool:
        """Whether its art shows nothing."""
        return self.art is not None and not self.art[..., 3].any()

    @property
    def look(self) -> Hashable:
        """Equal for tiles that are drawn the same."""
        return None if self.art is None else (self.art.shape, self.art.tobytes())


class Palette:
    """The tiles of a problem or level, in the order of their indices."""

    def __init__(self, tiles: Iterable[Tile]) -> None:
        self._tiles = tuple(islice(tiles, limits.TILES.most + 1))
        limits.TILES.check(len(self._tiles), "the set of tiles")
        self.names = tuple(tile.name for tile in self._tiles)
        self._groups: dict[str, list[int]] = defaultdict(list)
        for index, tile in enumerate(self._tiles):
            if tile.name in self._groups and self.names[self._groups[tile.name][0]] == tile.name:
                raise InputError(f'two tiles are named "{tile.name}"')
            for name in {tile.name, tile.family or tile.name}:
                self._groups[name].append(index)
        tile_names = set(self._groups)
        for index, tile in enumerate(self._tiles):
            for tag in sorted(tile.tags):
                if tag in tile_names:
                    raise InputError(f'"{tag}" is both a tile and a tag; rename one of them')
                self._groups[tag].append(index)
        self._groups = dict(self._groups)

    def __len__(self) -> int:
        return len(self._tiles)

    def __iter__(self) -> Iterator[Tile]:
        return iter(self._tiles)

    def __getitem__(self, index: int | np.integer) -> Tile:
        return self._tiles[index]

    def __contains__(self, name: str | int) -> bool:
        return canonical_name(name) in self._groups

    def select(self, selector: Selector | Sequence[str]) -> Bools:
        """Which tiles a name, a tag or a list of them stands for."""
        chosen = np.zeros(len(self), bool)
        for name in [selector] if isinstance(selector, str | int) else selector:
            if name not in self:
                raise unknown("tile or tag", name, self._groups)
            chosen[self._groups[canonical_name(name)]] = True
        return chosen

    def tagged(self, tags: Mapping[str, Selector]) -> "Palette":
        """This palette with more tags, each given to the tiles of a selector."""
        palette = self
        for tag, selector in tags.items():
            palette = Palette(
                replace(tile, tags=tile.tags | {tag}) if chosen else tile
                for tile, chosen in zip(palette, palette.select(selector), strict=True)
            )
        return palette

    @cached_property
    def weights(self) -> Floats:
        return np.array([tile.weight for tile in self], float)

    @cached_property
    def values(self) -> Ints | None:
        """The number that each tile is named by, if all are named by numbers."""
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in self.names):
            return np.array([int(name) for name in self.names])
        return None

    def mirrored(self, axis: str) -> Ints:
        """The index of each tile's mirror image along "x" or "y"; -1 if it has none."""
        return np.array([self._mirror_image(index, MIRRORS[axis]) for index in range(len(self))])

    def _mirror_image(self, index: int, mirror: int) -> int:
        tile = self[index]
        pose = compose(mirror, tile.poses[0])
        for variant in self._groups[tile.family] if tile.family else ():
            if pose in self[variant].poses:
                return variant
        # Tiles drawn one by one: go by how they join, and let the art break a tie.
        image = tile.posed(mirror)
        if image.joints == tile.joints and image.look == tile.look:
            return index
        fitting = [other for other in range(len(self)) if self[other].joints == image.joints]
        alike = [other for other in fitting if self[other].look == image.look]
        if len(alike) == 1:
            return alike[0]
        if index in fitting:
            return index
        return fitting[0] if len(fitting) == 1 else -1
