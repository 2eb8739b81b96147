"""A level's entities as objects on the cells of its IntGrid and tile layers."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from girih.formats.ldtk.drawing import entity_art
from girih.formats.ldtk.fields import field_name, fields_of
from girih.formats.ldtk.projects import Json, Project, entities_of, shared_size, shift
from girih.formats.ldtk.schema import EntityDefinition, FieldDefinition
from girih.formats.objects import named_apart
from girih.models.level import Level
from girih.models.objects import Object
from girih.models.tiles.palette import Palette
from girih.util.arrays import Ints, Pixels

NAME_NOTE = "girih names it: "  # in the notes of an entity or field whose identifier cannot be that
_REFERENCES = ("EntityRef", "Point")  # the kinds of field that mean nothing outside their level


class Origin(NamedTuple):
    entities: "Entities"
    number: int  # among the level's

    @property
    def layer(self) -> Json:
        return self.entities.all[self.number][0]

    @property
    def entity(self) -> Json:
        return self.entities.all[self.number][1]

    @property
    def model(self) -> Object:
        """The object as it was read."""
        return self.entities.read[self.number]


class Entities:
    """Those of a level, whose cells are those of some layers."""

    def __init__(self, project: Project, level: Json, layers: list[Json]) -> None:
        self.project, self.all, self.frame = project, entities_of(level), layers[0]
        self.side = project.layer(self.frame).grid_size
        self.level: Level | None = None  # the tiles under them, once those have names
        self.left_out: Counter[str] = Counter()
        self.read: dict[int, Object] = {}
        self._art: dict[object, tuple[Pixels, tuple[int, int]]] = {}
        width, height = shared_size(layers)
        for number in range(len(self.all)):
            if 0 <= (one := self._object(number)).x < width and 0 <= one.y < height:
                self.read[number] = one
            else:
                self.left_out[f'"{one.name}" (outside the level)'] += 1
        self.objects = tuple(self.read.values())
        self.numbers = {entity.get("iid"): at for at, (_, entity) in enumerate(self.all)}

    def on(self, level: Level, palette: Palette) -> Level:
        """The level with these objects, under names that a palette does not have."""
        self.level = level
        return replace(level, objects=named_apart(self.objects, palette), left_out=self.left_out)

    def pixel(self, number: int) -> Ints:
        """Where an entity's pivot is, from the corner of the first cell."""
        layer, entity = self.all[number]
        return np.asarray(entity["px"] + shift(layer, self.frame))

    def _object(self, number: int) -> Object:
        entity, pixel = self.all[number][1], self.pixel(number)
        definition = self.project.entity(entity)
        size = entity.get("width", definition.width), entity.get("height", definition.height)
        look = repr((definition.uid, size, entity.get("__tile"), entity.get("__smartColor")))
        if look not in self._art:
            self._art[look] = entity_art(self.project, entity, size)
        (art, size), cell = self._art[look], cell_of(definition, pixel, self.side)
        corner = pixel - np.multiply(size, (definition.pivot_x, definition.pivot_y))
        left, top = (corner / self.side - cell - 0.5).tolist()
        return Object(
            name_of(definition),
            *cell,
            properties={
                name_of(field): instance["__value"]
                for instance, field in fields_of(self.project, entity)
                if field.item_kind not in _REFERENCES
            },
            art=art,
            box=(left, top, size[0] / self.side, size[1] / self.side),
            origin=Origin(self, number),
            most=definition.max_count if definition.max_count > 0 else None,
        )


def name_of(definition: EntityDefinition | FieldDefinition) -> str:
    return (definition.doc or "").partition(NAME_NOTE)[2] or definition.identifier


def field_for(key: str, keys: Container[str], fields: Sequence[FieldDefinition]) -> str | None:
    """The identifier of the field for one of an object's properties, if the entity has one.

    That is the field of its name; or else of its spelling in LDtk, unless that is another's.
    """
    named = {name_of(field): field.identifier for field in fields}
    spelt = field_name(key)
    return named.get(key) or (None if spelt in keys else named.get(spelt))


def cell_of(definition: EntityDefinition, pixel: Ints, side: int) -> tuple[int, int]:
    """As in LDtk: that of the pivot or, if that is on the far side, of the pixel before it."""
    x, y = (pixel - [definition.pivot_x == 1, definition.pivot_y == 1]) // side
    return int(x), int(y)
