"""Levels as Tiled maps."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from girih.errors import InputError
from girih.formats.objects import LACKING, notify, picture_beside
from girih.formats.saved import Saved
from girih.formats.sprites import placed_pictures
from girih.formats.stacks import origins
from girih.formats.tiled import flips
from girih.formats.tiled.documents import document_bytes
from girih.formats.tiled.json_form import LAYER_TAGS
from girih.formats.tiled.layer_data import Bounds, cut, write_layer
from girih.formats.tiled.maps import NEW_LAYER, Cell, Map, tileset_entry
from girih.formats.tiled.placing import with_objects
from girih.formats.tiled.tiles import HEIGHT_LAYER, Home, Origin
from girih.formats.tiled.tilesets import NAME_PROPERTY, Tileset
from girih.formats.xml_files import texts, whole
from girih.models.level import Level
from girih.render.sheets import laid_out
from girih.util.arrays import Ints

_VERSIONS = {"version": "1.8", "tiledversion": "1.8.0"}  # the oldest that has all that we write


def write(saved: Saved, path: Path) -> dict[Path, bytes]:
    """The map and, for tiles and objects that came from no Tiled file, pictures beside it."""
    level = saved.level
    files: dict[Path, bytes] = {}
    if level.kind == "graph":
        raise InputError("a Tiled map cannot hold a graph")
    found = origins(level.palette, Origin) or _made_tileset(level, saved.scale, path, files)
    home = found[0].home
    table = np.array([[home.map.gid(cell) for cell in origin.stack] for origin in found])
    gids = np.moveaxis(np.pad(table, [(0, 1), (0, 0)])[level.tiles], -1, 0)
    planes = gids.reshape(-1, *gids.shape[-2:])  # a stack's layers, or a 3D level's heights
    if home.box is not None and planes.shape == (len(home.places), *home.box[:1:-1]):
        copy = with_objects(home, level, home.box, path, files)
        root = _completed(copy, home.places, home.box, np.where(level.tiles < 0, -1, planes))
    else:
        root = _new_map(with_objects(home, level, None, path, files), home.places, gids)
        _record(root, saved.notes)
        notify(LACKING, home.left_out)
    _number_layers(root)
    return {path: document_bytes(root, path), **files}


def _completed(copy: Map, places: Sequence[int], box: Bounds, gids: Ints) -> Element:
    """The drawing with its blanks filled. All else stays, down to holes (-1) and unused flags."""
    corner = copy.bounds[:2] if copy.infinite else None
    for place, new in zip(places, gids, strict=True):
        cells = copy.gids(place)
        old = cut(cells, box)
        changed = (flips.canonical(old, copy.is_hexagonal) != new) & (new >= 0)
        old[changed] = new[changed]
        write_layer(copy.layers[place].element, cells, corner)
    return copy.root


def _new_map(copy: Map, places: Sequence[int], gids: Ints) -> Element:
    """An example's copy with its settings and tilesets, and the layers that are in use."""
    root, layers = copy.root, [copy.layers[place] for place in places]
    with_shapes = [one for one in copy.layers_of("objectgroup") if one.element.findall("object")]
    kept = {element for layer in layers + with_shapes for element in (layer.element, *layer.groups)}
    for parent in (root, *root.iter("group")):
        for child in list(parent):
            if child.tag in (*LAYER_TAGS, "editorsettings") and child not in kept:
                parent.remove(child)
    for entry, tileset in zip(root.findall("tileset"), copy.tilesets, strict=True):
        root[list(root).index(entry)] = tileset_entry(tileset, whole(entry, "firstgid"))
    if gids.ndim == 4:
        above = max(at + 1 for at, child in enumerate(root) if list(child.iter("layer")))
        root[above:above] = [deepcopy(layers[0].element) for _ in gids[0, 1:]]
        elements, gids = root.findall("layer"), gids[0]
        for height, element in enumerate(elements):
            element.set("name", HEIGHT_LAYER.format(height))
    else:
        elements = [layer.element for layer in layers]
    for element, cells in zip(elements, gids, strict=True):
        write_layer(element, cells, None)
    height, width = gids.shape[1:]
    root.attrib = {**_VERSIONS, "renderorder": "right-down", **root.attrib}
    root.attrib |= texts(width=width, height=height, infinite=0)
    return root


def _record(root: Element, notes: Mapping[str, str]) -> None:
    properties = root.find("properties")
    if properties is None:
        root.insert(0, properties := Element("properties"))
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


def _made_tileset(level: Level, scale: int, path: Path, files: dict[Path, bytes]) -> list[Origin]:
    """A home for tiles from elsewhere. The picture that its tileset needs joins the files."""
    pictures, cell, (x, y), is_isometric = placed_pictures(level, scale)
    width, height = pictures[0].size
    image = laid_out(pictures, gap=0)
    element = Element(
        "tileset", texts(name=f"{path.stem}.tiles", tilewidth=width, tileheight=height)
    )
    if (x, y + height) != (0, cell[1]):  # tiles stand on the bottom left of their cell
        SubElement(element, "tileoffset", texts(x=x, y=y + height - cell[1]))
    # The picture is not there yet, and an older one must not be measured in its place.
    entry = SubElement(element, "image", texts(width=image.width, height=image.height))
    for index, tile in enumerate(level.palette):
        properties = SubElement(SubElement(element, "tile", id=str(index)), "properties")
        SubElement(properties, "property", name=NAME_PROPERTY, value=tile.name)
        for tag in sorted(tile.tags):
            SubElement(properties, "property", name=tag, type="bool", value="true")
    tileset = Tileset(element)
    entry.set("source", str(picture_beside(path, "tiles", image, files)))
    root = Element("map", orientation="isometric" if is_isometric else "orthogonal")
    root.attrib |= texts(width=1, height=1, tilewidth=cell[0], tileheight=cell[1])
    home = Home(Map(root, ()).including([tileset], [NEW_LAYER]), (0,))
    return [Origin(home, (Cell(tileset.key, at),)) for at in range(len(pictures))]
