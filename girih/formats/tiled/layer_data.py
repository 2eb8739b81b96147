"""The cells of a tile layer, in each of Tiled's encodings."""

import base64
import gzip
import math
import zlib
from collections.abc import Sequence
from itertools import product
from typing import TypeVar
from xml.etree.ElementTree import Element, SubElement

import msgspec
import numpy as np
from numpy.typing import NDArray

from girih.errors import InputError, unknown
from girih.formats.xml_files import number, texts, whole
from girih.util import limits
from girih.util.arrays import Ints

Bounds = tuple[int, int, int, int]
"""Left, top, width and height, in cells."""

Scalar = TypeVar("Scalar", bound=np.generic)

CHUNK_SIDE = 16


def bounds_of(frame: Element) -> Bounds:
    """The cells that a chunk, a layer or a map covers."""
    left, top = (int(number(frame, key, 0)) if frame.tag == "chunk" else 0 for key in "xy")
    return checked((left, top, whole(frame, "width"), whole(frame, "height")))


def checked(bounds: Bounds) -> Bounds:
    if min(bounds[2:]) < 1:
        raise InputError(f"a map cannot be {bounds[2]}x{bounds[3]} cells")
    limits.CELLS.check(math.prod(bounds[2:]), f"the size {bounds[2]}x{bounds[3]}")
    return bounds


def cut(cells: NDArray[Scalar], box: Bounds) -> NDArray[Scalar]:
    """A view of a rectangle in `[..., y, x]`."""
    left, top, width, height = box
    return cells[..., top : top + height, left : left + width]


def read_layer(layer: Element, bounds: Bounds) -> Ints:
    """`[y, x]`: the layer's gids within bounds that hold all its chunks."""
    left, top, width, height = bounds
    gids = np.zeros((height, width), np.int64)
    for data in layer.iterfind("data"):
        blocks = [(chunk, chunk) for chunk in data.iterfind("chunk")]
        if not blocks and (len(data) or (data.text or "").strip()):
            blocks = [(data, layer)]
        for block, frame in blocks:
            x, y, columns, rows = bounds_of(frame)
            target = cut(gids, (x - left, y - top, columns, rows))
            target[:] = decode(data, block, frame)[: len(target), : target.shape[1]]
    return gids


def decode(data: Element, block: Element, frame: Element) -> Ints:
    """The gids in `block`, which is `data` or a chunk of it, and has the size of `frame`."""
    _, _, width, height = bounds_of(frame)
    encoding, text = data.get("encoding"), block.text or ""
    if encoding not in (None, "csv", "base64"):
        raise unknown("encoding", encoding, ["csv", "base64"])
    try:
        if encoding == "base64":
            packed = base64.b64decode(text)
            raw = _unpacked(packed, data.get("compression", ""), 4 * (width * height + 1))
            gids = np.frombuffer(raw, "<u4").astype(np.int64)
        elif encoding == "csv":
            gids = _numbers(text)
        else:
            gids = np.array([tile.get("gid", 0) for tile in block.iterfind("tile")], np.int64)
    except (ValueError, OverflowError, zlib.error) as error:
        raise InputError(f"the cells are damaged: {error}") from None
    if len(gids) != width * height or (gids >> 32).any():
        raise InputError(f"the cells are not {width}x{height} numbers of 32 bits")
    return gids.reshape(height, width)


def write_layer(layer: Element, gids: Ints, corner: tuple[int, int] | None) -> None:
    """Replace a layer's cells, in the encoding that it has.

    Infinite maps give their corner. They keep their chunks, and gain those that are needed.
    """
    data = layer.find("data")
    if data is None:
        data = SubElement(layer, "data")
    chunks = [bounds_of(chunk) for chunk in data.iterfind("chunk")]
    data[:], data.text = [], None
    data.attrib.setdefault("encoding", "csv")
    if data.get("compression") == "zstd":  # not every build of Tiled reads it
        data.set("compression", "zlib")
    height, width = gids.shape
    if corner is None:
        layer.attrib |= texts(width=width, height=height)
        data.text = _encoded(gids, data)
        return
    unwritten = gids != 0
    grid = product(range(0, height, CHUNK_SIDE), range(0, width, CHUNK_SIDE))
    spare = [(corner[0] + x, corner[1] + y, CHUNK_SIDE, CHUNK_SIDE) for y, x in grid]
    for at, (x, y, columns, rows) in enumerate(chunks + spare):
        box = np.s_[y - corner[1] : y - corner[1] + rows, x - corner[0] : x - corner[0] + columns]
        if at < len(chunks) or unwritten[box].any():
            unwritten[box] = False
            place = texts(x=x, y=y, width=gids[box].shape[1], height=len(gids[box]))
            SubElement(data, "chunk", place).text = _encoded(gids[box], data)


def csv_text(gids: Sequence[int], width: int) -> str:
    rows = (msgspec.json.encode(gids[at : at + width])[1:-1] for at in range(0, len(gids), width))
    return "\n" + b",\n".join(rows).decode() + "\n"


def _numbers(text: str) -> NDArray[np.int64]:
    try:
        found = msgspec.json.decode(f"[{text}]", type=list[int])
    except msgspec.DecodeError:  # not as Tiled writes it: with a comma too many or too few, say
        return np.array(text.replace(",", " ").split(), np.int64)
    return np.fromiter(found, np.int64, len(found))


def _encoded(gids: Ints, data: Element) -> str:
    if data.get("encoding") == "csv":
        return csv_text(gids.ravel().tolist(), gids.shape[1])
    raw = gids.astype("<u4").tobytes()
    if data.get("compression") == "gzip":
        raw = gzip.compress(raw, mtime=0)
    elif data.get("compression"):
        raw = zlib.compress(raw)
    return base64.b64encode(raw).decode()


def _unpacked(packed: bytes, compression: str, most: int) -> bytes:
    if compression in ("zlib", "gzip"):
        return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(packed, most)
    if compression == "zstd":
        import zstandard

        try:
            return zstandard.ZstdDecompressor().stream_reader(packed).read(most)
        except zstandard.ZstdError as error:
            raise ValueError(error) from None
    if compression:
        raise unknown("compression", compression, ["zlib", "gzip", "zstd"])
    return packed
