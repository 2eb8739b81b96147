"""A level's objects put on the object layers of a map, with ids and references of their own."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from PIL import Image

from girih.formats.objects import (
    CLEARED,
    changes,
    editor_name,
    has_picture,
    look_of,
    notify,
    picture_beside,
)
from girih.formats.references import Link, distance, relink, retraced
from girih.formats.tiled.drawing import Frame, layer_offset
from girih.formats.tiled.json_form import LAYER_TAGS, property_element
from girih.formats.tiled.layer_data import Bounds
from girih.formats.tiled.maps import Cell, Map, empty_like
from girih.formats.tiled.matching import Layer, give_keys
from girih.formats.tiled.objects.layers import Origin, Shapes
from girih.formats.tiled.objects.shapes import (
    CELL_SHIFT,
    HEIGHT_OBJECTS,
    IS_OBJECT,
    Shape,
    Stamp,
    alignment,
    elements_of,
    references,
)
from girih.formats.tiled.tiles import Home
from girih.formats.tiled.tilesets import Tileset
from girih.formats.xml_files import texts, whole
from girih.models.level import Level
from girih.models.objects import ONE_CELL, Object

_NEW_LAYER = "Objects"
_PICTURES = ".objects"  # ends the name of a tileset that girih makes of objects' art


def with_objects(
    home: Home, level: Level, box: Bounds | None, path: Path, files: dict[Path, bytes]
) -> Map:
    """A copy of the home's map with the level's objects. Pictures that they need join the files.

    A drawing, whose cells are in a box, keeps those of its own that stay and all its other shapes.
    """
    staying, going, new = changes(home.objects if box else (), level.objects)
    base = home.map if box else home.map_for(level)
    stamps = _stamps(new, base, path, files)
    map_ = base.including(stamp.tileset for stamp in stamps if stamp)
    corner = np.add(map_.bounds[:2], box[:2]).tolist() if box else (0, 0)
    frame = Frame(map_, corner, [map_.layers[place] for place in home.places])

    found = elements_of(map_)
    holders = [found[_origin(one).number][1] for one, _ in staying]
    first = [whole(map_.root, "nextobjectid", 1), *(whole(one, "id", 0) + 1 for _, one in found)]
    placer = _Placer(frame, level, home, max(first) if box else 1)
    gone = [found[_origin(one).number] for one in going] if box else found
    for layer, element in gone:
        layer.element.remove(element)
    lost = {element.get("id") for _, element in gone}
    own = _origin(home.objects[0]).shapes if home.objects else None
    numbers = {element: number for number, element in enumerate(holders)}
    for element in (map_.root, *_layers_and_shapes(map_.root)):
        for entry in references(element):
            if not box or entry.get("value") in lost:
                placer.refer(entry, own, numbers.get(element))

    for (was, one), element in zip(staying, holders, strict=True):
        if one.position != was.position:
            placer.move(element, one, _origin(was), found)
    for one, stamp in zip(new, stamps, strict=True):
        holders.append(placer.place(one, stamp, len(holders)))
    placer.link([*(one for _, one in staying), *new], holders)
    if new or not box:
        map_.root.set("nextobjectid", str(next(placer.ids)))
    return map_


class _Placer:
    def __init__(self, frame: Frame, level: Level, home: Home, first_id: int) -> None:
        self.ids = count(first_id)
        self._frame, self._level, self._map = frame, level, frame.map
        self._links: list[tuple[Element, Link]] = []
        used = Counter(_origin(one).shape.layer for one in home.objects)
        plain = Layer(Element("objectgroup", name=_NEW_LAYER), ())
        self._usual = max(used, key=used.__getitem__, default=plain)

    def place(self, one: Object, stamp: Stamp | None, number: int) -> Element:
        """Add an object, which is to be the level's of that number."""
        origin = one.origin if isinstance(one.origin, Origin) else None
        element = deepcopy(origin.shape.element) if origin else Element("object")
        layer = self._layer_for(one, origin.shape.layer if origin else self._usual)
        self._add(element, layer)
        if origin and _looks_as_read(one):
            self._put(element, layer, self._anchor(one, origin))
        else:
            self._shape(element, one, stamp, layer)
        full = origin.shape.full if origin and _looks_as_read(one) else element
        if not Shape(self._frame, layer, element, full, stamp).is_object:
            _set(element, IS_OBJECT, True)
        if origin:
            self._follow(element, one, origin, number)
        known = origin.shape.properties if origin else {}
        # Tiled 1.9 alone calls the class by that name.
        is_class = "class" in element.attrib or self._map.root.get("version") == "1.9"
        element.set("class" if is_class else "type", editor_name(one))
        if stamp and ("gid" in element.attrib or "template" not in element.attrib):
            element.set("gid", str(self._map.gid(Cell(stamp.tileset.key, *stamp[1:]))))
        for name, value in one.properties.items():
            if name not in known or known[name] != value:
                _set(element, name, value)
        return element

    def _follow(self, element: Element, one: Object, origin: Origin, number: int) -> None:
        """Give a copy paths of its own, and note its other references."""
        for entry in list(references(element)):
            if line := origin.shapes.path_of(entry):
                path, on = deepcopy(line.element), self._layer_like(line.layer)
                self._retrace(self._add(path, on), on, line, one, origin)
                entry.set("value", path.attrib["id"])
                for own in references(path):
                    self.refer(own, origin.shapes, None)
            else:
                self.refer(entry, origin.shapes, number, origin.shape)

    def move(
        self, element: Element, one: Object, origin: Origin, found: Sequence[tuple[Layer, Element]]
    ) -> None:
        """Bring one of a drawing's own to another cell, with the paths that it alone follows."""
        layer = own = found[origin.number][0]
        if one.z != origin.model.z:
            own.element.remove(element)
            (layer := self._layer_for(one, own)).element.append(element)
        self._put(element, layer, self._anchor(one, origin))
        for line in filter(None, map(origin.shapes.path_of, references(element))):
            if origin.shapes.followers[line] == 1:
                on, path = found[origin.shapes.all.index(line)]
                self._retrace(path, on, line, one, origin)

    def refer(
        self, entry: Element, shapes: Shapes | None, number: int | None, holder: Shape | None = None
    ) -> None:
        """Note a reference to one of some shapes, for `link` to find it a target."""
        link = Link(number, entry.get("name", ""), ())
        if shapes and (target := shapes.by_id.get(entry.get("value"))) in shapes.read:
            assert target is not None
            link = link._replace(names=[target.name])
            if holder is not None:
                back = (other.get("value") for other in references(target.element))
                apart = distance(shapes.read[holder], shapes.read[target])
                is_mutual = target is not holder and holder.element.get("id") in back
                link = link._replace(distance=apart, is_mutual=is_mutual)
        self._links.append((entry, link))

    def link(self, objects: Sequence[Object], elements: Sequence[Element]) -> None:
        targets = relink(objects, [link for _, link in self._links])
        cleared: Counter[str] = Counter()
        for (entry, link), target in zip(self._links, targets, strict=True):
            entry.set("value", "0" if target is None else elements[target].get("id", "0"))
            if target is None:
                of = "" if link.holder is None else f' of "{objects[link.holder].name}"'
                cleared[f'"{link.field}"{of}'] += 1
        notify(CLEARED, cleared)

    def _anchor(self, one: Object, origin: Origin) -> complex:
        """In its cell, where its origin was in its own."""
        was = origin.shapes.frame.centre(origin.model.x, origin.model.y)
        return complex(origin.shape.anchor - was + self._frame.centre(one.x, one.y))

    def _shape(self, element: Element, one: Object, stamp: Stamp | None, layer: Layer) -> None:
        """Make it a tile if it has one, a rectangle if it has a size, and else a point."""
        element[:] = element.findall("properties")
        _set(element, CELL_SHIFT, None)
        for key in ("gid", "width", "height", "rotation"):
            element.attrib.pop(key, None)
        centre = complex(self._frame.centre(one.x, one.y))
        if stamp is None and one.box == ONE_CELL:
            SubElement(element, "point")
            self._put(element, layer, centre)
            return
        (left, top, across, down), (width, height) = one.box, self._map.cell_size
        if stamp:
            part = alignment(stamp.tileset, self._map)
            anchor = complex((left + part.real * across) * width, (top + part.imag * down) * height)
            element.set("gid", "")
        else:
            width = height if self._map.orientation == "isometric" else width
            anchor = self._frame.projected(complex(left * width, top * height))
        self._put(element, layer, centre + anchor)
        element.attrib |= _numbers(width=across * width, height=down * height)
        x, y = Shape(self._frame, layer, element, element, stamp).foot
        if (x, y) != (one.x, one.y):
            _set(element, CELL_SHIFT, f"{one.x - x},{one.y - y}")

    def _retrace(
        self, path: Element, layer: Layer, line: Shape, one: Object, origin: Origin
    ) -> None:
        """Make a path for an object what a line was for its origin."""
        model, example, level = origin.model, origin.shapes.level, self._level
        assert example is not None and line.line is not None
        cells = np.array([(model.x, model.y), *map(line.frame.cell, line.outline.tolist())])
        moved = retraced(_at(example, model.z), cells, _at(level, one.z), (one.x, one.y))
        points = line.outline - line.frame.centre(*cells[1:].T) + self._frame.centre(*moved[1:].T)
        own = (self._frame.unprojected(point - points[0]) for point in points.tolist())
        pairs = (",".join(_numbers(x=point.real, y=point.imag).values()) for point in own)
        path.attrib.pop("rotation", None)
        path[:] = [*path.findall("properties"), Element(line.line.tag, points=" ".join(pairs))]
        self._put(path, layer, points[0])

    def _add(self, element: Element, layer: Layer) -> Element:
        element.set("id", str(next(self.ids)))
        layer.element.append(element)
        return element

    def _put(self, element: Element, layer: Layer, anchor: complex) -> None:
        own = self._frame.unprojected(anchor - complex(*layer_offset(layer)))
        element.attrib |= _numbers(x=own.real, y=own.imag)

    def _layer_for(self, one: Object, model: Layer) -> Layer:
        of_height = Layer(Element("objectgroup", name=HEIGHT_OBJECTS.format(one.z)), ())
        return self._layer_like(model if one.z is None else of_height)

    def _layer_like(self, model: Layer) -> Layer:
        """The map's object layer of that name, best in the same groups. It is added if need be."""

        def likeness(layer: Layer) -> tuple[bool, bool]:
            groups, own = ([group.get("name") for group in one.groups] for one in (layer, model))
            return groups == own, layer.element.get("id") == model.element.get("id")

        namesakes = [one for one in self._map.layers_of("objectgroup") if one.name == model.name]
        if not namesakes:
            self._map.root.append(element := empty_like(model.element))
            for entry in references(element):
                self.refer(entry, None, None)
            return Layer(element, ())
        return max(namesakes, key=likeness)


def _origin(one: Object) -> Origin:
    assert isinstance(one.origin, Origin)
    return one.origin


def _looks_as_read(one: Object) -> bool:
    """Whether it is a map's, and has not been given other art or another size."""
    if not isinstance(one.origin, Origin):
        return False
    return one.box == one.origin.model.box and (
        one.art is one.origin.model.art or not has_picture(one)
    )


def _at(level: Level, z: int | None) -> Level:
    return level if z is None else replace(level, tiles=level.tiles[z])


def _layers_and_shapes(parent: Element) -> Iterator[Element]:
    for child in parent:
        if child.tag in (*LAYER_TAGS, "object"):
            yield child
            yield from _layers_and_shapes(child)


def _stamps(
    objects: Sequence[Object], map_: Map, path: Path, files: dict[Path, bytes]
) -> list[Stamp | None]:
    """The tile of each, in a tileset that the map has or can be given."""
    known, keyed = list(map_.tilesets), {tileset: tileset for tileset in map_.tilesets}
    pictured = _pictured(objects, known, path, files)
    stamps = []
    for one in objects:
        stamp = _origin(one).shape.stamp if _looks_as_read(one) else pictured.get(look_of(one))
        if stamp and stamp.tileset not in keyed:  # only maps that were read together share keys
            give_keys([own := copy(stamp.tileset)], known)
            keyed[stamp.tileset] = own
            known.append(own)
        stamps.append(stamp and stamp._replace(tileset=keyed[stamp.tileset]))
    return stamps


def _pictured(
    objects: Sequence[Object], known: Sequence[Tileset], path: Path, files: dict[Path, bytes]
) -> dict[object, Stamp]:
    """Tiles for the art of objects from elsewhere, by look. Those of an earlier run serve again."""
    foreign = {look_of(one): one for one in objects if has_picture(one) and not _looks_as_read(one)}
    stamps: dict[object, Stamp] = {}
    element = Element("tileset", name=f"{path.stem}{_PICTURES}")
    added: list[tuple[object, tuple[int, ...]]] = []
    earlier = [Stamp(old, at) for old in known if old.name.endswith(_PICTURES) for at in old.ids]
    for look, one in foreign.items():
        art = np.asarray(one.art)
        for stamp in earlier:
            if stamp.tileset.class_of(stamp.id) == editor_name(one):
                shown = stamp.tileset.picture(stamp.id)
                stamps |= {look: stamp} if shown is not None and np.array_equal(shown, art) else {}
        if look not in stamps:
            source = picture_beside(path, editor_name(one), Image.fromarray(art), files)
            tile = SubElement(element, "tile", texts(id=len(added), type=editor_name(one)))
            SubElement(tile, "image", texts(width=art.shape[1], height=len(art), source=source))
            added.append((look, art.shape[:2]))
    if added:
        height, width = np.max([shape for _, shape in added], axis=0)
        element.attrib |= texts(tilewidth=width, tileheight=height)
        tileset = Tileset(element)
        stamps |= {look: Stamp(tileset, at) for at, (look, _) in enumerate(added)}
    return stamps


def _set(element: Element, name: str, value: Any) -> None:
    """Give an object a property, or with None take it away."""
    for properties in element.iterfind("properties"):
        properties[:] = [entry for entry in properties if entry.get("name") != name]
    if value is None:
        return
    # Tiled 1.8 has no lists, tables or large integers.
    if not isinstance(value, float | str) and not (isinstance(value, int) and abs(value) < 2**31):
        value = json.dumps(value, ensure_ascii=False)
    if element.find("properties") is None:
        element.insert(0, Element("properties"))
    element.findall("properties")[0].append(
        property_element({"name": name, "value": value}, "property")
    )


def _numbers(**values: float) -> dict[str, str]:
    return {
        key: f"{round(value, 3) + 0.0:.3f}".rstrip("0").rstrip(".") for key, value in values.items()
    }
