"""MagicaVoxel's .vox files, as a volume of colour numbers and a table of colours."""

import io
import math
import struct
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from girih.errors import InputError
from girih.models.tiles.voxels import Volume
from girih.models.topology.grid import size_text
from girih.util import limits
from girih.util.arrays import Ints, Pixels
from girih.util.files import naming, read_bytes

MOST_COLOURS = 255
_LONGEST_SIDE = 256  # of one model; a larger volume is a scene of several
_MOST_NODES = 100_000  # visited in a scene, which a damaged file could make endless


class _Model(NamedTuple):
    size: Ints  # x, y and z
    places: Ints  # [voxel, x y z]
    numbers: Ints


class _Node(NamedTuple):
    """A transform, a group or a shape of the scene."""

    children: tuple[int, ...] = ()
    model: int | None = None
    hidden: bool = False
    layer: int = -1
    frame: Mapping[str, str] = {}


class _Stream(io.BytesIO):
    def integers(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}i", self.read(4 * count))

    def integer(self) -> int:
        return self.integers(1)[0]

    def dictionary(self) -> dict[str, str]:
        words = [self.read(self.integer()).decode("latin-1") for _ in range(2 * self.integer())]
        return dict(zip(words[::2], words[1::2], strict=True))


def read_volume(path: Path) -> Volume:
    with naming(path):
        content = read_bytes(path)
        if content[:4] != b"VOX " or content[8:12] != b"MAIN":
            raise InputError("this is not a MagicaVoxel file")
        try:
            return _parse(content)
        except InputError:
            raise
        except (struct.error, ValueError, LookupError, OverflowError):
            raise InputError("the MagicaVoxel file is damaged or cut short") from None


def encode_volume(volume: Volume) -> bytes:
    if len(volume.colours) > MOST_COLOURS + 1:
        count = len(volume.colours) - 1
        raise InputError(f"a .vox file holds {MOST_COLOURS} colours, and the tiles have {count}")
    chunks, centres = [], []
    for corner in product(*(range(0, length, _LONGEST_SIDE) for length in volume.numbers.shape)):
        part = volume.numbers[tuple(slice(start, start + _LONGEST_SIDE) for start in corner)]
        z, y, x = np.nonzero(part)
        voxels = np.stack([x, y, z, part[z, y, x]], axis=1, dtype=np.uint8, casting="unsafe")
        chunks.append(_chunk(b"SIZE", *part.shape[::-1]))
        chunks.append(_chunk(b"XYZI", len(voxels), voxels.tobytes()))
        centres.append((corner + np.array(part.shape) // 2)[::-1])
    if len(centres) > 1:
        chunks += _scene_chunks(centres)
    chunks.append(_chunk(b"RGBA", volume.colours[1:].tobytes().ljust(4 * 256, b"\0")))
    body = b"".join(chunks)
    return struct.pack("<4si4sii", b"VOX ", 150, b"MAIN", 0, len(body)) + body


def _parse(content: bytes) -> Volume:
    sizes, models, nodes, hidden_layers = [], [], {}, set()
    colours = _default_colours()
    for name, chunk in _chunks(content):
        if name == b"SIZE":
            sizes.append(np.array(chunk.integers(3)))
        elif name == b"XYZI":
            count = chunk.integer()
            voxels = np.frombuffer(chunk.read(), np.uint8, 4 * count).reshape(-1, 4)
            models.append(_Model(sizes[-1], voxels[:, :3].astype(np.intp), voxels[:, 3]))
        elif name == b"RGBA":
            # Some programs write an alpha of 0 for solid voxels, so only the colour counts.
            colours[1:, :3] = np.frombuffer(chunk.read(), np.uint8, 4 * 255).reshape(-1, 4)[:, :3]
        elif name == b"LAYR":
            layer = chunk.integer()
            if chunk.dictionary().get("_hidden") == "1":
                hidden_layers.add(layer)
        elif name in (b"nTRN", b"nGRP", b"nSHP"):
            number = chunk.integer()
            nodes[number] = _node(name, chunk)
    if len(models) > 1 and not nodes:
        raise InputError(f"it holds {len(models)} models and no scene that places them")
    placed = _placed(models, nodes, hidden_layers) if nodes else []
    if len(models) == 1 and len(placed) < 2:  # a lone model is read as the model editor shows it
        return Volume(_filled([(np.zeros(3, np.intp), models[0])]), colours)
    if not placed:
        raise InputError("it shows no model")
    return Volume(_filled(placed), colours)


def _chunks(content: bytes) -> Iterator[tuple[bytes, _Stream]]:
    own, children = struct.unpack_from("<II", content, 12)
    start, end = 20 + own, 20 + own + children
    while start < end:
        name, own, children = struct.unpack_from("<4sII", content, start)
        yield name, _Stream(content[start + 12 : start + 12 + own])
        start += 12 + own + children


def _node(name: bytes, chunk: _Stream) -> _Node:
    hidden = chunk.dictionary().get("_hidden") == "1"
    if name == b"nGRP":
        return _Node(chunk.integers(chunk.integer()), hidden=hidden)
    if name == b"nSHP":
        return _Node(model=chunk.integers(2)[1], hidden=hidden)
    child, _, layer, frames = chunk.integers(4)
    return _Node((child,), None, hidden, layer, chunk.dictionary() if frames else {})


def _placed(
    models: list[_Model], nodes: Mapping[int, _Node], hidden_layers: set[int]
) -> list[tuple[Ints, _Model]]:
    """Each model that the scene shows, turned, with its lowest corner."""
    placed = []
    waiting: list[tuple[int, Ints, Ints]] = [(0, np.eye(3, dtype=np.intp), np.zeros(3, np.intp))]
    for number, turn, shift in waiting:
        if len(waiting) > _MOST_NODES:
            raise InputError("the scene holds itself, or is too large")
        node = nodes[number]
        if node.hidden or node.layer in hidden_layers:
            continue
        shift = shift + turn @ np.array(node.frame.get("_t", "0 0 0").split(), np.intp)
        turn = turn @ _rotation(int(node.frame.get("_r", 4)))
        waiting += [(child, turn, shift) for child in node.children]
        if node.model is not None:
            size, places, numbers = models[node.model]
            corner = np.minimum(turn @ -(size // 2), turn @ (size - size // 2))
            turned = (2 * (places - size // 2) + 1) @ turn.T // 2 - corner
            placed.append((corner + shift, _Model(np.abs(turn) @ size, turned, numbers)))
    return placed


def _rotation(bits: int) -> Ints:
    first, second = bits & 3, bits >> 2 & 3
    signs = [[-1 if bits >> bit & 1 else 1] for bit in (4, 5, 6)]
    return np.asarray(np.eye(3, dtype=np.intp)[[first, second, 3 - first - second]] * signs)


def _filled(placed: list[tuple[Ints, _Model]]) -> Ints:
    low = np.min([corner for corner, _ in placed], axis=0)
    size = (np.max([corner + model.size for corner, model in placed], axis=0) - low).tolist()
    if min(size) < 1:
        raise InputError(f"the size {size_text(size)} is empty")
    limits.VOXELS.check(math.prod(size), f"the size {size_text(size)}")
    numbers = np.zeros(size[::-1], np.uint8)
    for corner, model in placed:
        x, y, z = (model.places + corner - low).T
        numbers[z, y, x] = model.numbers
    return numbers


def _default_colours() -> Pixels:
    """A cube of six shades without black, then ramps of red, green, blue and grey."""
    cube = list(product(range(255, -1, -51), repeat=3))[:-1]
    shades = [shade for shade in range(238, 0, -17) if shade % 51]
    ramps = [np.multiply(shade, hue) for hue in (*np.eye(3), np.ones(3)) for shade in shades]
    return np.array([(0, 0, 0, 0), *((*colour, 255) for colour in [*cube, *ramps])], np.uint8)


def _chunk(name: bytes, *parts: int | bytes) -> bytes:
    body = b"".join(part if isinstance(part, bytes) else struct.pack("<i", part) for part in parts)
    return struct.pack("<4sii", name, len(body), 0) + body


def _scene_chunks(centres: list[Ints]) -> list[bytes]:
    """A group with a transform and a shape for each model."""
    transforms = range(2, 2 + 2 * len(centres), 2)
    chunks = [
        _chunk(b"nTRN", 0, 0, 1, -1, -1, 1, 0),
        _chunk(b"nGRP", 1, 0, len(centres), *transforms),
    ]
    for model, (node, centre) in enumerate(zip(transforms, centres, strict=True)):
        shift = " ".join(map(str, centre)).encode()
        chunks.append(_chunk(b"nTRN", node, 0, node + 1, -1, 0, 1, 1, 2, b"_t", len(shift), shift))
        chunks.append(_chunk(b"nSHP", node + 1, 0, 1, model, 0))
    return chunks
