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

VARIANT_IN_POSE = {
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
    folder, unique = _art_folder(path, kept), truth(root.get("unique", "False"))
    palette = Palette(tile for element in elements for tile in _variants(element, folder, unique))
    indices = palette.indices
    pairs = [
        [_variant_name(attribute(rule, side), letters) for side in ("left", "right")]
        for rule in root.iterfind("neighbors/neighbor")
    ]
    return rules_from_neighbours(
        palette, [(indices[a], indices[b]) for a, b in pairs if a in indices and b in indices]
    )


def _art_folder(path: Path, names: set[str]) -> Path | None:
    """It is named after the XML file or, in the old layout, holds it. A set may have no art."""
    folder = path.with_suffix("") if path.with_suffix("").is_dir() else path.parent
    files = (folder / f"{name}{variant}.png" for name in names for variant in ("", " 0"))
    return folder if any(file.exists() for file in files) else None


def _variants(element: Element, folder: Path | None, unique: bool) -> list[Tile]:
    """If they are `unique`, each has a picture of its own."""

    def drawn(tile: Tile) -> Tile:
        return tile if folder is None else replace(tile, art=pixels_of(folder / f"{tile.name}.png"))

    name, weight = attribute(element, "name"), element.get("weight", "1")
    try:
        number = float(weight)
    except ValueError:
        raise InputError(f'tile "{name}": the weight "{weight}" is not a number') from None
    tile = Tile(name, number)
    letter = element.get("symmetry", "X")
    if letter not in VARIANT_IN_POSE:
        with naming(f'tile "{name}"'):
            raise unknown("symmetry", letter, VARIANT_IN_POSE)
    looks = VARIANT_IN_POSE[letter]
    poses = sorted(POSES, key=looks.__getitem__)
    if unique:
        return [drawn(variant) for variant in family(tile, looks, poses)]
    return family(drawn(tile), looks, poses)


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
    looks = VARIANT_IN_POSE.get(letters[name], POSES)
    return f"{name} {number if number in looks else looks[number]}"
