"""A scene's tile map layers, and the cells that they hold."""

import base64
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from girih.errors import InputError
from girih.formats.godot.geometry import Geometry
from girih.formats.godot.resources import BASE64_FORMAT, Resource
from girih.formats.godot.scenes import ROOT, Node, Scene
from girih.formats.godot.syntax import Call, Value
from girih.formats.godot.tile_sets import Cell, TileSet
from girih.models.topology.staggered import array_indices
from girih.util import limits
from girih.util.arrays import Bools, Floats, Ints

Box = tuple[int, int, int, int]  # left, top, width and height, in places
Records = NDArray[np.void]

BLANK = 2**64 - 1  # the code of a cell without a tile
RECT_MARK = "metadata/girih_rect"  # of the root: the box of a level, which blanks may border
ART_MARK = "metadata/girih_art"  # of a layer that only shows what another editor drew

_RECORD = np.dtype([("cell", "<i2", 2), ("code", "<u8")])
_VERSION = b"\0\0"  # before a TileMapLayer's records
_OLD_FORMAT = 2  # of a TileMap, whose layers have the same records in an array of integers
_OLD_KEY = re.compile(r"layer_([0-9]{1,3})/")


@dataclass(frozen=True, eq=False)
class Layer:
    """A TileMapLayer, or one layer of the TileMap that Godot had until 4.2."""

    node: Node
    tile_set: TileSet
    prefix: str = ""  # of a TileMap's keys for this layer

    @property
    def name(self) -> str:
        if not self.prefix:
            return self.node.name
        return self.get("name", "") or f"Layer {self.prefix[len('layer_') : -1]}"

    @property
    def path(self) -> str:
        if self.prefix:
            return f"{self.node.path}/{self.name}".removeprefix("./")
        return self.name if self.node.path == ROOT else self.node.path

    @property
    def key(self) -> str:
        """The property that has its cells."""
        return f"{self.prefix}tile_data" if self.prefix else "tile_map_data"

    def get(self, key: str, default: Value) -> Value:
        return self.node.get(self.prefix + key, default)

    @property
    def tint(self) -> Floats:
        own = self.get("modulate", (1.0,) * 4) if self.prefix else 1
        return np.asarray(self.node.tint * own * (1, 1, 1, self.get("enabled", True)))

    @property
    def z_index(self) -> int:
        z = self.get("z_index", 0) if self.prefix else 0
        for node in self.node.canvas_lineage:
            z += node.get("z_index", 0)
            if not node.get("z_as_relative", True):
                break
        return z

    @cached_property
    def records(self) -> Records:
        """In the file's order."""
        if (value := self.node.value(self.key)) is None:
            return np.zeros(0, _RECORD)
        if self.prefix and self.node.get("format", 0) != _OLD_FORMAT:
            raise InputError(f'"{self.path}" has tiles of Godot 3; save the scene with Godot 4')
        try:
            return np.frombuffer(self._bytes_of(value), _RECORD)
        except (ValueError, TypeError, OverflowError):
            raise InputError(f'the {self.key} of "{self.path}" is damaged') from None

    def _bytes_of(self, value: object) -> bytes:
        if not isinstance(value, Call):
            raise TypeError
        if self.prefix:
            return np.array(value.arguments, "<i4").tobytes()
        is_text = bool(value.arguments) and isinstance(value.arguments[0], str)
        data = base64.b64decode(value.arguments[0], validate=True) if is_text else value.arguments
        if bytes(data[:2]) not in (b"", _VERSION):
            raise ValueError
        return bytes(data[2:])

    def text_of(self, records: Records) -> str:
        """The value of its key for other records, in the form that its file has."""
        if self.prefix:
            numbers = np.frombuffer(records.tobytes(), "<i4").tolist()
            return f"PackedInt32Array({str(numbers)[1:-1]})"
        data, old = _VERSION + records.tobytes(), self.node.value(self.key)
        if isinstance(old, Call) and old.arguments:
            is_base64 = isinstance(old.arguments[0], str)
        else:
            is_base64 = self.node.document.format >= BASE64_FORMAT
        text = f'"{base64.b64encode(data).decode()}"' if is_base64 else str(list(data))[1:-1]
        return f"PackedByteArray({text})"

    @cached_property
    def cells(self) -> set[Cell]:
        """The tiles on it. As in Godot, one that its tile set lacks leaves a blank."""
        found = map(Cell.of, np.unique(self.records["code"]).tolist())
        return {cell for cell in found if cell.plain in self.tile_set.tiles}

    @cached_property
    def drawn(self) -> Records:
        codes = np.array([cell.code for cell in self.cells], np.uint64)
        return self.records[np.isin(self.records["code"], codes)]

    @property
    def grid(self) -> tuple[Geometry, tuple[float, ...]]:
        """Equal for layers whose cells differ by a shift at most."""
        return self.tile_set.geometry, tuple(self.node.transform[:2, :2].round(3).ravel().tolist())


def layers_of(scene: Scene) -> list[Layer]:
    """Those that have a tile set and are part of the level, in the order of the tree."""
    tile_sets: dict[Resource, TileSet] = {}
    layers = []
    for node in scene.nodes:
        if not node.is_off_the_level and not _is_prefab(node) and (link := node.link("tile_set")):
            if link not in tile_sets:
                tile_sets[link] = TileSet(link.followed())
            if node.type == "TileMap":
                keys = filter(None, map(_OLD_KEY.match, node.section.properties))
                count = max((int(key[1]) for key in keys), default=0) + 1
                layers += [Layer(node, tile_sets[link], f"layer_{at}/") for at in range(count)]
            elif node.type in ("TileMapLayer", ""):
                layers.append(Layer(node, tile_sets[link]))
    return layers


def _is_prefab(node: Node) -> bool:
    """Whether it is an instance that was put somewhere, and not drawn on."""
    keys = node.section.properties
    return (
        bool(node.instance and node.parent) and "position" in keys and "tile_map_data" not in keys
    )


def on_commonest_grid(layers: Sequence[Layer]) -> list[Layer]:
    grids = defaultdict(list)
    for layer in layers:
        grids[layer.grid].append(layer)
    return max(
        grids.values(),
        key=lambda alike: (len(alike), sum(len(layer.drawn) for layer in alike)),
        default=[],
    )


class Layers(tuple[Layer, ...]):
    """Layers on one grid, bottom first. Places and pixels are those of the first.

    A cell of a layer that is shifted lies on the place that it mostly covers.
    """

    @property
    def scene(self) -> Scene:
        return self[0].node.scene

    @property
    def geometry(self) -> Geometry:
        return self[0].tile_set.geometry

    @property
    def from_world(self) -> Floats:
        return self[0].node.from_world

    def point_of(self, node: Node) -> Floats:
        """Its position."""
        point = (self.from_world @ node.transform)[:2, 2]
        if not (np.abs(point) < 2**31).all():
            raise InputError(f'"{node.path}" is too far away')
        return np.asarray(point)

    def centres(self, places: Ints) -> Floats:
        return self.geometry.centres(self.geometry.grid.halves(places))

    def place_at(self, point: Floats) -> Ints:
        return self.geometry.grid.cells(self.geometry.grid.halves_at(point))

    def shift(self, layer: Layer) -> tuple[Ints, Floats]:
        """How far a layer is shifted: in halves, and by how many pixels more."""
        grid, zero = self.geometry.grid, np.zeros(2, np.int64)
        halves = grid.halves_at(point := self.centres(zero) + self.point_of(layer.node))
        return halves - grid.halves(zero), point - grid.centres(halves)

    def places(self, layer: Layer, records: Records) -> Ints:
        halves = self.geometry.halves(records["cell"].astype(np.int64))
        return self.geometry.grid.cells(halves + self.shift(layer)[0])

    def cells(self, layer: Layer, places: Ints) -> Ints:
        """The inverse of `places`."""
        return self.geometry.cells(self.geometry.grid.halves(places) - self.shift(layer)[0])

    @cached_property
    def drawn(self) -> Ints:
        """The place of each tile on each layer."""
        return np.concatenate([self.places(layer, layer.drawn) for layer in self])

    def codes(self, box: Box) -> Ints:
        """`[layer, y, x]`, within a box that holds all their tiles."""
        limits.CELLS.check(len(self) * box[2] * box[3], "the scene, with all its layers,")
        codes = np.full((len(self), box[3], box[2]), BLANK, np.uint64)
        for plane, layer in zip(codes, self, strict=True):
            x, y = (self.places(layer, layer.drawn) - box[:2]).T
            plane[y, x] = layer.drawn["code"]
        return codes

    def rewritten(self, layer: Layer, old: Records, box: Box, codes: Ints, where: Bools) -> Records:
        """A layer's records, in their order, with other codes in some places of a box."""
        places = self.places(layer, old) - box[:2]
        inside = np.flatnonzero(((places >= 0) & (places < box[2:])).all(axis=1))
        x, y = places[inside].T
        records, is_new = old.copy(), where & (codes != BLANK)
        records["code"][inside] = np.where(where[y, x], codes[y, x], old["code"][inside])
        is_new[y, x] = False
        cells = self.cells(layer, np.argwhere(is_new)[:, ::-1] + box[:2])
        if (cells.astype(np.int16) != cells).any():
            raise InputError("Godot stores cells only from -32,768 to 32,767")
        added = np.zeros(len(cells), _RECORD)
        added["cell"], added["code"] = cells, codes[is_new]
        erased = inside[where[y, x] & (codes[y, x] == BLANK)]
        return np.concatenate([np.delete(records, erased), added], dtype=_RECORD)


def bounds(places: Ints) -> Box:
    (left, top), (right, bottom) = places.min(axis=0).tolist(), places.max(axis=0).tolist()
    return left, top, right + 1 - left, bottom + 1 - top


def corners(box: Box) -> Ints:
    """Its first and its last place."""
    return np.array([box[:2], np.add(box[:2], box[2:]) - 1])


def places_in(box: Box) -> Ints:
    """`[y, x]`: that place."""
    return np.add(array_indices(box[:1:-1])[..., ::-1], box[:2])
