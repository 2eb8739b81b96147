"""A level's cells on the layers of a project, with the auto tiles that they get there."""

import json
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from girih.formats.ldtk.auto_tiles import auto_tiles
from girih.formats.ldtk.projects import Json, Part, Project, layer_parts
from girih.formats.stacks import EMPTY
from girih.models.objects import Object
from girih.util import limits
from girih.util.arrays import Ints

Stack = tuple[Part, ...]

# In the notes of a layer that girih makes, JSON follows these words.
NAMES_NOTE, TAGS_NOTE = "girih names the values from 1: ", "girih tags the tiles: "
_SEEDS = 9_999_999  # LDtk draws a layer's seed below this


@dataclass(frozen=True, eq=False)
class Home:
    """The project that levels are added to."""

    project: Project
    model: Json  # the level that lends its settings
    layers: list[Json]  # those of it that a stack is made of, bottom first
    size: tuple[int, int]  # in cells: of a drawing, or else one that suits the world
    is_drawing: bool = False  # new levels then have all else that the model has
    objects: tuple[Object, ...] = ()  # of a drawing
    left_out: Mapping[str, int] = field(default_factory=dict)  # of the examples, as in `Level`

    @cached_property
    def side(self) -> int:
        """Of a cell, in pixels."""
        return self.project.layer(self.layers[0]).grid_size

    @cached_property
    def given_names(self) -> dict[Stack, str]:
        """The names that tiles had before girih made IntGrid values of them."""
        names = self._noted(NAMES_NOTE)
        values = {str(name): value for value, name in enumerate([EMPTY, *names] if names else [])}
        return {(value,): name for name, value in values.items()}

    @cached_property
    def given_tags(self) -> dict[str, list[str]]:
        """Likewise their tags, by name."""
        return dict(self._noted(TAGS_NOTE))

    def _noted(self, words: str) -> Any:
        notes = self.project.layer(self.layers[0]).doc or ""
        return json.JSONDecoder().raw_decode(notes.partition(words)[2] or "[]")[0]

    def is_copied_for(self, tiles: Ints) -> bool:
        return self.is_drawing and tiles.shape[::-1] == self.size

    def level_of(self, stacks: Sequence[Stack], tiles: Ints) -> Json:
        """A level like the model, with `[y, x]` indices into stacks. It shares what is the same.

        A drawing keeps its other layers, what it has in holes (-1), and its seeds, so that
        unchanged cells keep their auto tiles.
        """
        level = self._copy() if self.is_copied_for(tiles) else self._blank(tiles)
        layers = {layer["layerDefUid"]: layer for layer in level["layerInstances"]}
        y, x = np.nonzero(tiles >= 0)
        for depth, model in enumerate(self.layers):
            layer, parts = layers[model["layerDefUid"]], [stack[depth] for stack in stacks]
            cells = list(layer_parts(layer))  # an offset may give it more than the level has
            places = (y * layer["__cWid"] + x).tolist()
            for cell, at in zip(places, tiles[y, x].tolist(), strict=True):
                cells[cell] = parts[at]
            self._fill(layer, cells)
        for layer in layers.values():
            layer["autoLayerTiles"] = auto_tiles(self.project, level, layer)
        return level

    def _copy(self) -> Json:
        return self.model | {"layerInstances": [*map(dict, self.model["layerInstances"])]}

    def _blank(self, tiles: Ints) -> Json:
        """Its layers get seeds of their own, or all levels would have the same random details."""
        level: Json = self._copy() | dict.fromkeys(["bgRelPath", "bgPos", "__bgPos"])
        level["pxHei"], level["pxWid"] = (cells * self.side for cells in tiles.shape)
        checksum = zlib.crc32(tiles.astype("<i4").tobytes())
        for layer in level["layerInstances"]:
            for axis in "XY":
                layer[f"__pxTotalOffset{axis}"] -= layer[f"pxOffset{axis}"]
                layer[f"pxOffset{axis}"] = 0
            side = self.project.layer(layer).grid_size
            columns, rows = (math.ceil(level[key] / side) for key in ("pxWid", "pxHei"))
            limits.CELLS.check(columns * rows, f'the layer "{layer["__identifier"]}"')
            layer |= {"__cWid": columns, "__cHei": rows, "gridTiles": [], "entityInstances": []}
            layer["seed"] = (layer["seed"] + checksum) % _SEEDS
            self._fill(layer, [0] * (columns * rows) if layer["__type"] == "IntGrid" else [])
        return level

    def _fill(self, layer: Json, parts: Sequence[Part]) -> None:
        if layer["__type"] == "IntGrid":
            layer["intGridCsv"] = parts
            if "intGrid" in layer:  # the form that came before, kept until LDtk 1.0
                values = enumerate(layer["intGridCsv"])
                layer["intGrid"] = [
                    {"coordId": at, "v": value - 1} for at, value in values if value
                ]
            return
        layer["gridTiles"] = []
        for cell, part in enumerate(parts):
            pixels = [self.side * place for place in divmod(cell, layer["__cWid"])[::-1]]
            for tile, flips in () if isinstance(part, int) else part:
                source = self.project.tileset(layer).position(tile)
                # The editor goes by `d`, and games by `px`.
                entry = {"px": pixels, "src": source, "f": flips, "t": tile, "d": [cell], "a": 1}
                layer["gridTiles"].append(entry)
