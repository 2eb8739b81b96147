"""The voxel tilesets of Gumin's MarkovJunior."""

from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from girih.errors import InputError, unknown
from girih.formats.vox_file import read_volume
from girih.formats.xml_files import attribute, number, truth
from girih.models.rules.relation import Relation
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.voxels import Volume, VoxelTile
from girih.models.topology.grid import AXES, size_text
from girih.util.arrays import Ints

ROOT = "tileset"

# A symmetry is a word of quarter turns and the mirror "m", applied from the right.
# These are in the order in which MarkovJunior numbers the variants of a tile.
_PLANES = {"z": (2, 1), "y": (0, 2), "x": (1, 0)}  # of an array, as `numpy.rot90` takes them
_UPRIGHT = [mirror + "z" * turns for turns in range(4) for mirror in ("", "m")]
_POSES = dict(zip(_UPRIGHT, (0, 4, 3, 7, 2, 6, 1, 5), strict=True))
_EVERY = [
    mirror + tilt + "z" * turns
    for tilt in ("", "y", "yy", "yyy", "zy", "zyyy")
    for turns in range(4)
    for mirror in ("", "m")
]


def read_tileset(root: Element, path: Path, subset: str | None) -> Rules:
    """Tiles are in a folder named after the file; `subset` picks one of several folders in it."""
    elements = root.findall("tiles/tile")
    if not elements:
        raise InputError("the <tileset> has no <tiles>")
    full = truth(root.get("fullSymmetry", "False"))
    symmetries = _EVERY if full else _UPRIGHT
    names = [attribute(element, "name") for element in elements]
    folder = _folder(path.with_suffix(""), names[0], subset)
    volumes = {name: read_volume(folder / f"{name}.vox") for name in names}
    _require_same_shape(volumes, full)

    tiles: list[VoxelTile] = []
    indices: dict[bytes, int] = {}  # by voxels, so tiles that look alike count as the first
    for name, element in zip(names, elements, strict=True):
        numbers, colours = volumes[name]
        looks: dict[bytes, list[str]] = {}
        for word in symmetries:
            looks.setdefault(_moved(numbers, word).tobytes(), []).append(word)
        for count, (look, words) in enumerate(looks.items()):
            indices.setdefault(look, len(tiles))
            poses = (0,) if full else tuple(_POSES[word] for word in words)
            voxels = colours[_moved(numbers, words[0])]
            variant, weight = f"{name} {count}", number(element, "weight", 1)
            tiles.append(VoxelTile(variant, weight, family=name, poses=poses, voxels=voxels))

    pairs: dict[str, list[list[int]]] = {axis.name: [] for axis in AXES}
    for rule, word in product(root.iterfind("neighbors/neighbor"), symmetries):
        axis, blocks = _pair(rule, volumes, word)
        if any(block.tobytes() not in indices for block in blocks):
            raise InputError('a <neighbor> tips a tile over, which needs fullSymmetry="True"')
        pairs[axis].append([indices[block.tobytes()] for block in blocks])
    adjacency = {}
    for axis, listed in pairs.items():
        first, second = np.array(listed, np.intp).reshape(-1, 2).T
        adjacency[axis] = Relation.from_pairs(first, second, len(tiles))
    return Rules.of_tiles(Palette(tiles), adjacency, dimensions=3)


def _folder(folder: Path, first: str, subset: str | None) -> Path:
    inner = {place.name: place for place in sorted(folder.glob("*"), key=str) if place.is_dir()}
    if subset is None:
        return folder if (folder / f"{first}.vox").exists() else next(iter(inner.values()), folder)
    if subset not in inner:
        raise unknown("subset", subset, inner)
    return inner[subset]


def _require_same_shape(volumes: Mapping[str, Volume], cubes: bool) -> None:
    height, _, side = next(iter(volumes.values())).numbers.shape
    wanted = (side if cubes else height, side, side)
    for name, volume in volumes.items():
        if volume.numbers.shape != wanted:
            found = size_text(volume.numbers.shape[::-1])
            raise InputError(f'tile "{name}" is {found} voxels, not {size_text(wanted[::-1])}')


def _moved(block: Ints, word: Iterable[str]) -> Ints:
    for letter in reversed(list(word)):
        block = block[..., ::-1] if letter == "m" else np.rot90(block, 1, _PLANES[letter])
    return block


def _pair(rule: Element, volumes: Mapping[str, Volume], word: str) -> tuple[str, list[Ints]]:
    """A rule under a symmetry: the axis, and the two tiles in its order."""
    sides, dimension = (("bottom", "top"), 0) if "top" in rule.attrib else (("left", "right"), 2)
    blocks = [_moved(_named(attribute(rule, side), volumes), word) for side in sides]
    order = _moved(np.expand_dims([0, 1], [at for at in range(3) if at != dimension]), word)
    axis = AXES[2 - order.shape.index(2)]
    return axis.name, [blocks[at] for at in order.ravel()[:: sum(axis.step)]]


def _named(text: str, volumes: Mapping[str, Volume]) -> Ints:
    *turns, name = text.split() or [""]
    if name not in volumes:
        raise unknown("tile in a <neighbor>", name, volumes)
    if not set(word := "".join(turns)) <= _PLANES.keys():
        raise InputError(f'"{text}" in a <neighbor> must be turns about x, y or z, and a name')
    return _moved(volumes[name].numbers, word)
