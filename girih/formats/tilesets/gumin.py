"""Tilesets in the XML of Gumin's WaveFunctionCollapse."""

from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from girih.errors import InputError, unknown
from girih.formats.images import pixels_of
from girih.formats.xml_files import attribute, truth
from girih.models.rules.authored import family, rules_from_neighbours
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.poses import POSES
from girih.models.tiles.tile import Tile
from girih.util.files import naming

_VARIANT_IN_POSE = {
    "X": (0, 0, 0, 0, 0, 0, 0, 0),
    "I": (0, 1, 0, 1, 0, 1, 0, 1),
    "\\": (0, 1, 0, 1, 1, 0, 1, 0),
    "T": (0, 1, 2, 3, 0, 3, 2, 1),
    "L": (0, 1, 2, 3, 1, 0, 3, 2),
    "F": (0, 1, 2, 3, 4, 5, 6, 7),
    "P": (0, 1, 2, 3, 4, 7, 6, 5),  # fast-wfc's letter for F, which it mirrors before turning
}


def read_tileset(root: Element, path: Path, subset: str | None) -> Rules:
    if root.tag == "samples":
        raise InputError("this is a list of jobs; run it with `girih generate FILE -o FOLDER`")
    elements = root.findall("tiles/tile")
    if root.tag != "set" or not elements:
        raise InputError("this is not a tileset: it needs a <set> with <tiles>")
    letters = {attribute(tile, "name"): tile.get("symmetry", "X") for tile in elements}
    kept = set(letters) if subset is None else _subset(root, subset)
    elements = [element for element in elements if element.get("name") in kept]
    art = _Art(path, elements, truth(root.get("unique", "False")))
    palette = Palette(tile for element in elements for tile in _variants(element, art))
    indices = {name: index for index, name in enumerate(palette.names)}
    pairs = [
        [_variant_name(attribute(rule, side), letters) for side in ("left", "right")]
        for rule in root.iterfind("neighbors/neighbor")
    ]
    return rules_from_neighbours(
        palette, [(indices[a], indices[b]) for a, b in pairs if a in indices and b in indices]
    )


class _Art:
    """The tiles' pictures: in a folder named after the XML file or, in the old layout, by it."""

    def __init__(self, path: Path, elements: list[Element], unique: bool) -> None:
        self.unique = unique
        self.folder = path.with_suffix("")
        if not self.folder.is_dir():
            self.folder = path.parent
        self.exists = any(
            (self.folder / f"{element.get('name')}{number}.png").exists()
            for element in elements
            for number in ("", " 0")
        )

    def on(self, tile: Tile) -> Tile:
        return replace(tile, art=pixels_of(self.folder / f"{tile.name}.png"))


def _variants(element: Element, art: _Art) -> list[Tile]:
    name, weight = attribute(element, "name"), element.get("weight", "1")
    try:
        number = float(weight)
    except ValueError:
        raise InputError(f'tile "{name}": the weight "{weight}" is not a number') from None
    tile = Tile(name, number)
    letter = element.get("symmetry", "X")
    if letter not in _VARIANT_IN_POSE:
        with naming(f'tile "{name}"'):
            raise unknown("symmetry", letter, _VARIANT_IN_POSE)
    looks = _VARIANT_IN_POSE[letter]
    poses = sorted(POSES, key=looks.__getitem__)
    if art.exists and art.unique:
        return [art.on(variant) for variant in family(tile, looks, poses)]
    return family(art.on(tile) if art.exists else tile, looks, poses)


def _subset(root: Element, name: str) -> set[str]:
    subsets = {attribute(subset, "name"): subset for subset in root.iterfind("subsets/subset")}
    if name not in subsets:
        raise unknown("subset", name, subsets)
    return {attribute(tile, "name") for tile in subsets[name].iterfind("tile")}


def _variant_name(text: str, letters: dict[str, str]) -> str:
    """The variant that one side of a rule names. Its number may be that of any pose."""
    name, *numbers = text.split() or [""]
    if name not in letters:
        raise unknown("tile in a <neighbor>", name, letters)
    if len(numbers) > 1 or not set(numbers) <= set(map(str, POSES)):
        raise InputError(f'"{text}" in a <neighbor> must be a name and a number from 0 to 7')
    number = int(numbers[0]) if numbers else 0
    looks = _VARIANT_IN_POSE.get(letters[name], POSES)
    return f"{name} {number if number in looks else looks[number]}"
