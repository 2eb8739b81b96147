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

_KINDS: dict[str, Literal["corner", "edge", "mixed"]] = {"corner": "corner", "edge": "edge"}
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
            numbers = colour_numbers("terrain", attribute(tile, "terrain"))
            corners = dict(zip(_TERRAIN_PLACES, numbers, strict=True))
            ids[whole(tile, "id")] = [corners.get(place, -1) + 1 for place in range(8)]
        found.append(_terrains("Terrains", "corner", colours, ids.items()))
    return found


def _wang_set(element: Element) -> Terrains:
    edges, corners = element.findall("wangedgecolor"), element.findall("wangcornercolor")
    # Before Tiled 1.5, a set had no type, but colours for its edges, its corners or both.
    implied = "mixed" if bool(edges) == bool(corners) else "edge" if edges else "corner"
    ids = []
    for tile in element.iterfind("wangtile"):
        if any(truth(tile.get(key, "0")) for key in ("hflip", "vflip", "dflip")):
            continue  # before Tiled 1.5, flipped copies were listed; it now drops them too
        wang_id = colour_numbers("wangid", attribute(tile, "wangid"))
        if corners:  # they were numbered apart from the edges
            wang_id[1::2] = [colour and colour + len(edges) for colour in wang_id[1::2]]
        ids.append((whole(tile, "tileid"), wang_id))
    colours = [*edges, *corners, *element.iterfind("wangcolor")]
    return _terrains(element.get("name", ""), element.get("type", implied), colours, ids)


def _terrains(
    name: str, kind: str, colours: Sequence[Element], ids: Iterable[tuple[int, Sequence[int]]]
) -> Terrains:
    names = (colour.get("name") or f"colour {at}" for at, colour in enumerate(colours, 1))
    wang_set = WangSet(name, _KINDS.get(kind, "mixed"), tuple(names))
    labels = {}
    for tile, given in ids:
        wang_id = tuple(given[place] * (place in wang_set.places) for place in range(8))
        if min(wang_id) < 0 or max(wang_id) > len(colours):
            raise InputError(f'tile {tile} has a colour that the Wang set "{name}" lacks')
        if any(wang_id):
            labels[tile] = WangLabel(wang_set, wang_id)
    return Terrains(wang_set, tuple(number(colour, "probability", 1) for colour in colours), labels)


def colour_numbers(key: str, text: str) -> list[int]:
    """A list between commas, where a blank is -1; or the digits of a hex number, lowest first."""
    count = 8 if key == "wangid" else 4
    try:
        if "," not in text:
            return [int(text, 16) >> 4 * place & 15 for place in range(count)]
        if len(numbers := [int(part or -1) for part in text.split(",")]) == count:
            return numbers
    except ValueError:
        pass
    raise InputError(f'the {key} "{text}" must be {count} numbers')
