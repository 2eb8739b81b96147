"""Levels as Tiled maps."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from PIL import Image

from girih.errors import InputError
from girih.formats.saved import Saved
from girih.formats.stacks import origins
from girih.formats.tiled import flips
from girih.formats.tiled.documents import document_bytes
from girih.formats.tiled.json_form import LAYER_TAGS
from girih.formats.tiled.layer_data import Bounds, cut, write_layer
from girih.formats.tiled.maps import Cell, Map, tileset_entry
from girih.formats.tiled.tiles import HEIGHT_LAYER, Home, Origin
from girih.formats.tiled.tilesets import NAME_PROPERTY, Tileset
from girih.formats.xml_files import texts, whole
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.topology.staggered import Staggering
from girih.render.pictures import enlarged, png_bytes, require_drawable, tile_art
from girih.render.shapes import cut_to_cells
from girih.render.sheets import laid_out
from girih.util.arrays import Ints

COLOUR_SIDE = 16  # pixels, for tiles that are one colour; the editor needs some to work with
_VERSIONS = {"version": "1.8", "tiledversion": "1.8.0"}  # the oldest that has all that we write


def write(saved: Saved, path: Path) -> dict[Path, bytes]:
    """The map and, for tiles that came from no Tiled file, a picture of them beside it."""
    level = saved.level
    files: dict[Path, bytes] = {}
    if level.kind == "graph":
        raise InputError("a Tiled map cannot hold a graph")
    found = origins(level.palette, Origin)
    if not found:
        found, files = _made_tileset(level, saved.scale, path)
    home = found[0].home
    table = np.array([[home.map.gid(cell) for cell in origin.stack] for origin in found])
    gids = np.moveaxis(np.pad(table, [(0, 1), (0, 0)])[level.tiles], -1, 0)
    planes = gids.reshape(-1, *gids.shape[-2:])  # a stack's layers, or a 3D level's heights
    if home.box is not None and planes.shape == (len(home.places), *home.box[:1:-1]):
        root = _completed(home, home.box, np.where(level.tiles < 0, -1, planes))
    else:
        root = _new_map(home.map_for(level), home.places, gids)
        _record(root, saved.origin)
    _number_layers(root)
    return {path: document_bytes(root, path), **files}


def _completed(home: Home, box: Bounds, gids: Ints) -> Element:
    """The drawing with its blanks filled. All else stays, down to holes (-1) and unused flags."""
    copy = home.map.including([])
    corner = copy.bounds[:2] if copy.infinite else None
    for place, new in zip(home.places, gids, strict=True):
        cells = home.map.gids(place)
        old = cut(cells, box)
        changed = (flips.canonical(old, copy.is_hexagonal) != new) & (new >= 0)
        old[changed] = new[changed]
        write_layer(copy.layers[place].element, cells, corner)
    return copy.root


def _new_map(example: Map, places: Sequence[int], gids: Ints) -> Element:
    """A map with the settings, tilesets and learnt layers of an example, but not its objects."""
    copy = example.including([])
    root, layers = copy.root, [copy.layers[place] for place in places]
    kept = {element for layer in layers for element in (layer.element, *layer.groups)}
    for parent in (root, *root.iter("group")):
        for child in list(parent):
            if child.tag in (*LAYER_TAGS, "editorsettings") and child not in kept:
                parent.remove(child)
    for entry, tileset in zip(root.findall("tileset"), copy.tilesets, strict=True):
        root[list(root).index(entry)] = tileset_entry(tileset, whole(entry, "firstgid"))
    if gids.ndim == 4:
        root.extend([deepcopy(layers[0].element) for _ in gids[0, 1:]])
        elements, gids = root.findall("layer"), gids[0]
        for height, element in enumerate(elements):
            element.set("name", HEIGHT_LAYER.format(height))
    else:
        elements = [layer.element for layer in layers]
    for element, cells in zip(elements, gids, strict=True):
        write_layer(element, cells, None)
    height, width = gids.shape[1:]
    root.attrib = {**_VERSIONS, "renderorder": "right-down", **root.attrib}
    root.attrib |= texts(width=width, height=height, infinite=0, nextobjectid=1)
    return root


def _record(root: Element, origin: Mapping[str, Any]) -> None:
    """Note the version, backend and seed as properties. They are text: a seed has 64 bits."""
    properties = root.find("properties")
    if properties is None:
        root.insert(0, properties := Element("properties"))
    notes = {f"girih_{key.removeprefix('girih_')}": str(value) for key, value in origin.items()}
    properties[:] = [entry for entry in properties if entry.get("name") not in notes]
    properties.extend([Element("property", name=name, value=notes[name]) for name in notes])


def _number_layers(root: Element) -> None:
    """Give an id to each layer that is new, or too old to have one."""
    layers = [
        child
        for parent in (root, *root.iter("group"))
        for child in parent
        if child.tag in LAYER_TAGS
    ]
    free = max([whole(root, "nextlayerid", 1), *(whole(layer, "id", 0) + 1 for layer in layers)])
    for layer in layers:
        if not whole(layer, "id", 0):
            layer.set("id", str(free))
            free += 1
    root.set("nextlayerid", str(free))


def _made_tileset(level: Level, scale: int, path: Path) -> tuple[list[Origin], dict[Path, bytes]]:
    """A home for tiles from elsewhere, and the picture that its tileset needs."""
    pictures = _pictures(level.palette, scale)
    width, height = pictures[0].size
    if level.stagger is not None:
        shaped = cut_to_cells(np.array(pictures), Staggering(level.stagger, level.kind == "hex"))
        pictures = [Image.fromarray(pixels) for pixels in shaped]
    image = laid_out(pictures, gap=0)
    element = Element(
        "tileset", texts(name=f"{path.stem}.tiles", tilewidth=width, tileheight=height)
    )
    # The picture is not there yet, and an older one must not be measured in its place.
    entry = SubElement(element, "image", texts(width=image.width, height=image.height))
    for index, tile in enumerate(level.palette):
        properties = SubElement(SubElement(element, "tile", id=str(index)), "properties")
        SubElement(properties, "property", name=NAME_PROPERTY, value=tile.name)
        for tag in sorted(tile.tags):
            SubElement(properties, "property", name=tag, type="bool", value="true")
    tileset = Tileset(element)
    sheet = _place_for(content := png_bytes(image), path)
    entry.set("source", str(sheet.absolute()))
    home = Home(Map.blank(tileset), (0,))
    found = [Origin(home, (Cell(tileset.key, at),)) for at in range(len(pictures))]
    return found, {sheet: content}


def _place_for(content: bytes, path: Path) -> Path:
    """A name beside a map for its picture. One that differs may be an input, or repainted."""
    names = (f"{path.stem}.tiles{f'-{number}' if number > 1 else ''}.png" for number in count(1))
    places = map((path.resolve() if path.is_symlink() else path).with_name, names)
    return next(place for place in places if not place.exists() or place.read_bytes() == content)


def _pictures(palette: Palette, scale: int) -> list[Image.Image]:
    art = tile_art(palette)[:-1]
    scale = COLOUR_SIDE if art[0].size == 4 and scale == 1 else scale
    require_drawable(palette, len(palette), scale)
    return [enlarged(Image.fromarray(pixels), scale) for pixels in art]
