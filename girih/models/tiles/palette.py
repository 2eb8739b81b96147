"""The tiles of a problem, and the names and tags by which users pick them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from girih.errors import InputError, unknown
from girih.models.tiles.poses import MIRRORS, compose
from girih.models.tiles.tile import Tile, canonical_name
from girih.util import limits
from girih.util.arrays import Bools, Floats, Ints

Selector = str | int | list[str | int]
"""A name, a tag or a list of them."""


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
