"""Tiles whose art is a block of voxels."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from girih.models.arrays import Pixels
from girih.models.poses import posed_array
from girih.models.tiles import Tile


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
    def look(self) -> Hashable:
        return self.voxels.shape, self.voxels.tobytes()
