"""The cells that the shapes on a map's object layers cover, such as its collision rectangles."""

from collections import defaultdict
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from girih.errors import InputError
from girih.formats.tiled.drawing import cell_centres, layer_offset
from girih.formats.tiled.maps import Map
from girih.formats.tiled.tilesets import layer_tags, own_tags
from girih.formats.xml_files import number
from girih.util.arrays import Bools

_Points = NDArray[np.complex128]


def covered_cells(map_: Map) -> dict[str, Bools]:
    """For each tag of an object or its layer, `[y, x]`: whether the cell's centre is in a shape."""
    objects = [
        (layer, shape)
        for layer in map_.layers_of("objectgroup")
        for shape in layer.element.iterfind("object[@x]")
    ]
    if not objects:
        return {}
    centres = cell_centres(map_)
    order = np.argsort(centres.imag, axis=None, kind="stable")
    points = centres.ravel()[order]
    heights = points.imag.copy()
    covered: dict[str, Bools] = defaultdict(lambda: np.zeros(centres.shape, bool))
    for layer, shape in objects:
        origin = complex(number(shape, "x"), number(shape, "y", 0)) + complex(*layer_offset(layer))
        turn = np.exp(1j * np.radians(number(shape, "rotation", 0)))
        outline = origin + _outline(shape) * turn
        near = slice(*np.searchsorted(heights, [outline.imag.min(), outline.imag.max()]))
        cells = order[near][_inside(points[near], outline)]
        for tag in layer_tags(layer.element, *layer.groups) | own_tags(shape):
            if "=" not in tag:  # such values are of one object, not of a kind
                covered[tag].flat[cells] = True
    return covered


def _outline(shape: Element) -> _Points:
    """Its corners, from its own position. A point or a line encloses nothing."""
    if (polygon := shape.find("polygon")) is not None:
        try:
            points = [point.split(",") for point in polygon.get("points", "").split()]
            return np.array([complex(float(x), float(y)) for x, y in points] or [0j])
        except ValueError:
            raise InputError("the points of a <polygon> must be pairs of numbers") from None
    unit = np.array([0, 1, 1 + 1j, 1j]) - 1j * ("gid" in shape.attrib)  # a tile stands on its place
    if shape.find("ellipse") is not None:
        unit = (1 + 1j + np.exp(2j * np.pi * np.arange(32) / 32)) / 2
    return np.asarray(
        unit.real * number(shape, "width", 0) + 1j * unit.imag * number(shape, "height", 0)
    )


def _inside(points: _Points, outline: _Points) -> Bools:
    """By the number of sides that a ray to the left crosses."""
    inside = np.zeros(len(points), bool)
    for start, end in zip(outline, np.roll(outline, 1), strict=True):
        if start.imag != end.imag:
            share = (points.imag - start.imag) / (end.imag - start.imag)
            spans = (start.imag <= points.imag) != (end.imag <= points.imag)
            inside ^= spans & (points.real >= start.real + share * (end.real - start.real))
    return inside
