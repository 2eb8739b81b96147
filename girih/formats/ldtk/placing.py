"""Levels' objects as entities."""

from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np

from girih.formats.ldtk.definitions import define, takes
from girih.formats.ldtk.entities import Origin, cell_of, field_for, name_of
from girih.formats.ldtk.fields import (
    default_field,
    fields_of,
    items_of,
    set_property,
    set_values,
)
from girih.formats.ldtk.levels import Home
from girih.formats.ldtk.linking import Linker, Placed
from girih.formats.ldtk.projects import Json, Project, entities_of, iid_of, shift
from girih.formats.ldtk.schema import EntityDefinition
from girih.formats.objects import CLEARED, LACKING, Changes, changes, editor_name, notify
from girih.formats.references import retraced
from girih.models.level import Level
from girih.models.objects import ONE_CELL, Object


class Placer:
    """Puts objects in the levels that a project gains. Pictures that they need join the files."""

    def __init__(
        self,
        project: Project,
        home: Home,
        levels: Sequence[Level],
        path: Path,
        files: dict[Path, bytes],
    ) -> None:
        self._project, self._home = project, home
        new = [one for level in levels for one in self._changes(level).new]
        define(project, new, home.side, path, files)
        self._definitions = {name_of(one): one for one in reversed(project.definitions.entities)}
        self._layers = {  # by definition: one that has such entities
            entity["defUid"]: layer["layerDefUid"]
            for level in project.levels
            for layer, entity in entities_of(level)
        }
        self._linker, self._unset = Linker(project), Counter[str]()

    def place(self, table: Json, level: Level) -> None:
        """Give a level its objects. It has its ids, and a drawing's copy has its entities."""
        staying, going, new = self._changes(level)
        found = entities_of(table)
        placed = [Placed(one, *found[_origin(was).number]) for was, one in staying]
        for (was, one), own in zip(staying, placed, strict=True):
            if one.position != was.position:
                self._put(own, _origin(was), table, level)
        gone = [found[_origin(one).number] for one in going]
        for layer, entity in gone:
            layer["entityInstances"].remove(entity)
        if not self._home.is_copied_for(level.tiles):
            gone = entities_of(self._home.model)  # to which the level's fields may refer
            self._keep_points_inside(table)
        placed += [self._added(table, level, one, number) for number, one in enumerate(new)]
        names = {one.get("iid", ""): name_of(self._project.entity(one)) for _, one in gone}
        self._linker.link(table, level, placed, names)

    def notify(self) -> None:
        notify(LACKING, Counter(self._home.left_out) + self._linker.left_out)
        notify(CLEARED, self._linker.cleared)
        notify("some fields need a value", self._unset)

    def _changes(self, level: Level) -> Changes:
        is_copy = self._home.is_copied_for(level.tiles)
        return changes(self._home.objects if is_copy else (), level.objects)

    def _added(self, table: Json, level: Level, one: Object, number: int) -> Placed:
        project, definition = self._project, self._definitions[editor_name(one)]
        entity, wanted = _blank(definition), self._layers.get(definition.uid)
        origin = one.origin if isinstance(one.origin, Origin) else None
        if origin and origin.entity["defUid"] == definition.uid:
            entity, wanted = entity | deepcopy(origin.entity), origin.layer["layerDefUid"]
            if origin.entities.project.folder != project.folder:  # a drawing in another file
                origin.entities.project.rebase(entity, project.path)
        else:
            origin = None
        if one.box != (origin.model.box if origin else ONE_CELL):
            width, height = (max(round(cells * self._home.side), 1) for cells in one.box[2:])
            entity |= {"width": width} if definition.resizable_x else {}
            entity |= {"height": height} if definition.resizable_y else {}
        had = {instance["defUid"]: instance for instance in entity["fieldInstances"]}
        entity["fieldInstances"] = [
            had.get(of.uid) or default_field(of) for of in definition.field_defs
        ]
        entity["iid"] = iid_of(table["iid"], number)
        layers = {layer["layerDefUid"]: layer for layer in table["layerInstances"]}
        suitable = [uid for uid, layer in layers.items() if takes(project.layer(layer), definition)]
        placed = Placed(one, layers[wanted if wanted in suitable else suitable[0]], entity, origin)
        placed.layer["entityInstances"].append(entity)
        self._put(placed, origin, table, level)
        self._fill(placed)
        return placed

    def _put(self, placed: Placed, origin: Origin | None, table: Json, level: Level) -> None:
        """On its cell, where its origin was within its own. Its points go with it."""
        side, definition = self._home.side, self._project.entity(placed.entity)
        inset = (np.clip([definition.pivot_x, definition.pivot_y], 0, 1) * side).astype(int)
        if origin:
            corner = np.multiply(origin.model.position, origin.entities.side)
            inset = origin.entities.pixel(origin.number) - corner
        first = self._home.layers[0]["layerDefUid"]
        [frame] = [layer for layer in table["layerInstances"] if layer["layerDefUid"] == first]
        pixel = np.multiply((placed.one.x, placed.one.y), side) + inset - shift(placed.layer, frame)
        cell = cell_of(definition, pixel, placed.layer["__gridSize"])
        placed.entity |= {"px": pixel.tolist(), "__grid": list(cell)}
        for instance, field in fields_of(self._project, placed.entity, "Point"):
            if origin and any(points := items_of(instance)):
                set_values(instance, field, _points(points, origin, placed, level, frame))

    def _fill(self, placed: Placed) -> None:
        """Set the fields that are not to be as in the example."""
        one, origin = placed.one, placed.copy_of
        known = origin.model.properties if origin else {}
        fields = self._project.entity(placed.entity).field_defs
        given = {
            field_for(key, one.properties, fields): value
            for key, value in one.properties.items()
            if key not in known or known[key] != value
        }
        for instance, field in fields_of(self._project, placed.entity):
            if field.identifier in given:
                set_property(self._project, placed.entity, field, instance, given[field.identifier])
            elif instance["__value"] is None and not (origin or field.can_be_null):
                self._unset[f'"{field.identifier}" of "{one.name}"'] += 1

    def _keep_points_inside(self, table: Json) -> None:
        grid = self._project.table.get("defaultGridSize", self._home.side)
        last = {"cx": (table["pxWid"] - 1) // grid, "cy": (table["pxHei"] - 1) // grid}
        for instance, field in fields_of(self._project, table, "Point"):
            points = [
                at and {key: min(at[key], last[key]) for key in last} for at in items_of(instance)
            ]
            set_values(instance, field, points)


def _origin(one: Object) -> Origin:
    assert isinstance(one.origin, Origin)
    return one.origin


def _blank(definition: EntityDefinition) -> Json:
    return {
        "__identifier": definition.identifier,
        "__pivot": [definition.pivot_x, definition.pivot_y],
        "__tags": definition.tags,
        "__tile": definition.tile_rect,
        "__smartColor": definition.color,
        "width": definition.width,
        "height": definition.height,
        "defUid": definition.uid,
        "fieldInstances": [],
    }


def _points(
    points: Sequence[Json | None], origin: Origin, placed: Placed, level: Level, frame: Json
) -> list[Json | None]:
    """Those of an example's entity, for its copy. They count in cells of the entity's layer."""
    source, model, layer = origin.entities, origin.model, placed.layer
    assert source.level is not None
    given = np.array([(at["cx"], at["cy"]) for at in points if at])
    pixels = (given + 0.5) * origin.layer["__gridSize"] + shift(origin.layer, source.frame)
    path = np.vstack([(model.x, model.y), pixels // source.side]).astype(np.int64)
    moved = retraced(source.level, path, level, (placed.one.x, placed.one.y))[1:]
    pixels = moved * frame["__gridSize"] + pixels % source.side - shift(layer, frame)
    cells = (pixels // layer["__gridSize"]).clip(0, [layer["__cWid"] - 1, layer["__cHei"] - 1])
    found = ({"cx": int(x), "cy": int(y)} for x, y in cells)
    return [at and next(found) for at in points]
