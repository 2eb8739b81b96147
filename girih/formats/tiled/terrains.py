"""A tileset's Wang sets, in each of the three forms that Tiled has saved them in."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from xml.etree.ElementTree import Element

from girih.errors import InputError
from girih.formats.xml_files import attribute, number, truth, whole
from girih.models.tiles.wang import WangLabel, WangSet

_TERRAIN_PLACES = (7, 1, 5, 3)  # top left, top right, bottom left, bottom right


@dataclass(frozen=True, eq=False)
class Terrains:
    """A Wang set, with the tiles that it labels."""

    wang_set: WangSet
    probabilities: tuple[float, ...]  # of each colour
    labels: dict[int, WangLabel]  # by tile id

    def probability(self, label: WangLabel) -> float:
        return math.prod(self.probabilities[colour - 1] for colour in label.id if colour)

    @cached_property
    def sole_colours(self) -> dict[int, str]:
        """The colour of each tile that has no other."""
        used = {
            tile: {label.id[place] for place in self.wang_set.places}
            for tile, label in self.labels.items()
        }
        return {
            tile: self.wang_set.colours[min(colours) - 1]
            for tile, colours in used.items()
            if len(colours) == 1
        }


def read_terrains(tileset: Element) -> list[Terrains]:
    found = [_wang_set(element) for element in tileset.iterfind("wangsets/wangset")]
    if colours := tileset.findall("terraintypes/terrain"):
        ids = {}
        for tile in tileset.iterfind("tile[@terrain]"):
            corners = dict(zip(_TERRAIN_PLACES, _numbers(tile, "terrain", 4), strict=True))
            ids[whole(tile, "id")] = [corners.get(place, -1) + 1 for place in range(8)]
        found.append(_terrains("Terrains", "corner", colours, ids.items()))
    return found


def _wang_set(element: Element) -> Terrains:
    edges, corners = element.findall("wangedgecolor"), element.findall("wangcornercolor")
    kind = element.get("type") or ("" if edges and corners else "edge" if edges else "corner")
    if not (edges or corners or "type" in element.attrib):
        kind = "mixed"
    ids = []
    for tile in element.iterfind("wangtile"):
        if any(truth(tile.get(key, "0")) for key in ("hflip", "vflip", "dflip")):
            continue  # before Tiled 1.5, flipped copies were listed; it now drops them too
        wang_id = _numbers(tile, "wangid", 8)
        if corners:  # they were numbered apart from the edges
            wang_id[1::2] = [colour and colour + len(edges) for colour in wang_id[1::2]]
        ids.append((whole(tile, "tileid"), wang_id))
    colours = [*edges, *corners, *element.iterfind("wangcolor")]
    known: Literal["corner", "edge", "mixed"]
    known = "corner" if kind == "corner" else "edge" if kind == "edge" else "mixed"
    return _terrains(element.get("name", ""), known, colours, ids)


def _terrains(
    name: str,
    kind: Literal["corner", "edge", "mixed"],
    colours: Sequence[Element],
    ids: Iterable[tuple[int, Sequence[int]]],
) -> Terrains:
    names = (colour.get("name") or f"colour {at}" for at, colour in enumerate(colours, 1))
    wang_set = WangSet(name, kind, tuple(names))
    labels = {}
    for tile, given in ids:
        wang_id = tuple(given[place] * (place in wang_set.places) for place in range(8))
        if min(wang_id) < 0 or max(wang_id) > len(colours):
            raise InputError(f'tile {tile} has a colour that the Wang set "{name}" lacks')
        if any(wang_id):
            labels[tile] = WangLabel(wang_set, wang_id)
    return Terrains(wang_set, tuple(number(colour, "probability", 1) for colour in colours), labels)


def _numbers(tile: Element, key: str, count: int) -> list[int]:
    """A list between commas, where a blank is -1; or the digits of a hex number, lowest first."""
    text = attribute(tile, key)
    try:
        if "," not in text:
            return [int(text, 16) >> 4 * place & 15 for place in range(count)]
        if len(numbers := [int(part or -1) for part in text.split(",")]) == count:
            return numbers
    except ValueError:
        pass
    raise InputError(f'the {key} "{text}" must be {count} numbers')
