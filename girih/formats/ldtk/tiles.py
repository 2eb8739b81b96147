"""What a level's IntGrid and tile layers hold in a cell as one of girih's tiles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from girih.formats.ldtk.drawing import draw_level, shows_auto_tiles, sprite
from girih.formats.ldtk.levels import Home, Stack
from girih.formats.ldtk.projects import Part, expecting_form
from girih.formats.stacks import origins, stack_name
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile, colour_art
from girih.util.arrays import Floats

_FLIP_SUFFIXES = ("", "x", "y", "xy")
_FLIPS_OF_POSE = {4: 1, 6: 2, 2: 3}


@dataclass(frozen=True)
class Origin:
    home: Home
    stack: Stack
    is_diamond = False
    has_auto_tiles = True

    @property
    def csv_number(self) -> int | None:
        """What LDtk's CSV export has for it."""
        return self.stack[0] if len(self.stack) == 1 and isinstance(self.stack[0], int) else None

    @property
    def cell_size(self) -> tuple[int, int]:
        return self.home.side, self.home.side

    def flipped(self, pose: int) -> "Origin | None":
        """The stack with its art in a pose. LDtk has no quarter turns."""
        if (flips := _FLIPS_OF_POSE.get(pose)) is None:
            return None
        parts = (
            part if isinstance(part, int) else tuple((tile, own ^ flips) for tile, own in part)
            for part in self.stack
        )
        return replace(self, stack=tuple(parts))

    def tiles(self, origins: Sequence["Origin"]) -> list[Tile]:
        return [tile_of(self.home, origin.stack) for origin in origins]

    def must_draw(self, palette: Palette) -> bool:
        """Whether levels have auto tiles to show, and all else has art."""
        if not origins(palette, Origin) or any(tile.art is None for tile in palette):
            return False
        project, model = self.home.project, self.home.model
        with expecting_form(project.path):
            return any(shows_auto_tiles(project, model, layer) for layer in model["layerInstances"])

    def draw(self, level: Level) -> Image.Image:
        home, stacks = self.home, [origin.stack for origin in origins(level.palette, Origin)]
        tiles = level.tiles.reshape(-1, level.tiles.shape[-1])
        size = tiles.shape[1] * home.side, len(tiles) * home.side
        with expecting_form(home.project.path):
            picture = draw_level(home.project, home.level_of(stacks, tiles), home.layers[0], size)
        picture.putalpha(Image.fromarray(tiles >= 0).resize(size, Image.Resampling.NEAREST))
        return picture

    def centres(self, level: Level) -> Floats:
        rows, columns = np.divmod(np.arange(level.tiles.size), level.tiles.shape[-1])
        return np.asarray((np.stack([columns, rows], axis=1) + 0.5) * self.home.side)


def name_of(home: Home, stack: Stack) -> str:
    return home.given_names.get(stack) or stack_name(map(_part_name, stack))


def tile_of(home: Home, stack: Stack) -> Tile:
    name, project, side = name_of(home, stack), home.project, home.side
    tags: list[str | None] = [*home.given_tags.get(name, ())]
    art = Image.new("RGBA", (side, side), tuple(colour_art(home.model["__bgColor"]).ravel()))
    is_whole = True
    for layer, part in zip(home.layers, stack, strict=True):
        definition = project.layer(layer)
        if part and len(stack) > 1:
            tags.append(definition.identifier)
        if isinstance(part, int):
            groups = {group.uid: group.identifier for group in definition.int_grid_values_groups}
            for value in definition.int_grid_values:
                if value.value == part:
                    tags += [value.identifier, groups.get(value.group_uid)]
                    art.paste(tuple(colour_art(value.color).ravel()), (0, 0, side, side))
            continue
        for tile, flips in part:
            enums = project.tileset(layer).enum_tags
            tags += [tag.enum_value_id for tag in enums if tile in tag.tile_ids]
            if shown := sprite(project, layer, tile, flips):
                picture, x, y = shown
                art.alpha_composite(picture.crop((-x, -y, side - x, side - y)))
            else:
                is_whole = False
    members = {member for part in stack for member in _part_name(part).split("&") if member}
    return Tile(
        name,
        art=np.array(art) if is_whole else None,
        tags=frozenset(str(tag) for tag in tags if tag),
        parts=tuple(_part_name(part) if part else "" for part in stack),
        members=frozenset(members | {member.rstrip("xy") for member in members}),
        origin=Origin(home, stack),
    )


def _part_name(part: Part) -> str:
    if isinstance(part, int):
        return str(part)
    return "&".join(f"{tile}{_FLIP_SUFFIXES[flips]}" for tile, flips in part)
