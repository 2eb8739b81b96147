"""Tiles whose art is a block of voxels."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np

from girih.models.tiles.poses import posed_array
from girih.models.tiles.tile import Tile
from girih.util.arrays import Ints, Pixels


class Volume(NamedTuple):
    numbers: Ints  # [z, y, x]; 0 is empty
    colours: Pixels  # [number, RGBA]

    @property
    def voxels(self) -> Pixels:
        """`[z, y, x, RGBA]`."""
        return np.asarray(self.colours[self.numbers])


@dataclass(frozen=True, eq=False)
class VoxelTile(Tile):
    """Its flat art is the view from above."""

    voxels: Pixels = field(kw_only=True)  # [z, y, x, RGBA]

    def __post_init__(self) -> None:
        super().__post_init__()
        from_top = self.voxels[::-1]
        highest = (from_top[..., 3:] > 0).argmax(axis=0, keepdims=True)
        object.__setattr__(self, "art", np.take_along_axis(from_top, highest, axis=0)[0])

    def posed(self, pose: int) -> "VoxelTile":
        turned = super().posed(pose)
        assert isinstance(turned, VoxelTile)
        return replace(turned, voxels=posed_array(self.voxels, pose, (1, 2)))

    @property
    def is_plain(self) -> bool:
        return bool((self.voxels == self.voxels[0, 0, 0]).all())

    @property
    def look(self) -> Hashable:
        return self.voxels.shape, self.voxels.tobytes()


def changed(tile: Tile, changes: Mapping[str, Any]) -> Tile:
    """A tile with new fields. Flat art and voxels take each other's place."""
    plain = {part.name: getattr(tile, part.name) for part in fields(Tile)} | dict(changes)
    if "voxels" in changes:
        return VoxelTile(**plain)
    if "art" in changes and isinstance(tile, VoxelTile):
        return Tile(**plain)
    return replace(tile, **changes)
