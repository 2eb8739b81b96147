"""An LDtk project as its JSON, with the levels that lie in files of their own read in."""

import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from girih.errors import InputError
from girih.formats import stacks
from girih.formats.ldtk.schema import (
    Definitions,
    EntityDefinition,
    LayerDefinition,
    LevelFile,
    ProjectFile,
    Tileset,
)
from girih.formats.links import link_from, linked
from girih.util.arrays import Ints, Pixels
from girih.util.files import read_json

Json = dict[str, Any]

Part = int | tuple[tuple[int, int], ...]
"""What one layer has in a cell: an IntGrid value, or the id and flips of each tile there."""

Definition = TypeVar("Definition", EntityDefinition, LayerDefinition, Tileset)

OWN_IID = "9121f000-"  # begins the id of each level that girih makes; LDtk keeps ids
_LINKS = ("relPath", "__tilesetRelPath", "bgRelPath", "externalRelPath")

expecting_form = partial(stacks.expecting_form, what="a project as LDtk saves it")


@dataclass(frozen=True, eq=False)
class Project:
    table: Json
    path: Path  # the paths in the table start at its folder
    level_files: Mapping[Path, Path] = field(default_factory=dict)  # and the project of each

    @classmethod
    def read(cls, path: Path) -> "Project":
        with expecting_form(path):
            table, level_files = read_json(path), dict[Path, Path]()
            if re.match(r"0\.[0-7](\.|$)", version := table.get("jsonVersion", "")):
                raise InputError(
                    f"LDtk {version} is too old; save the project in LDtk 0.8 or later"
                )
            msgspec.convert(table, ProjectFile)
            project = cls(table, path.absolute(), level_files)
            for level in project.levels:
                if level["layerInstances"] is None:
                    with expecting_form(file := linked(level["externalRelPath"], project.folder)):
                        msgspec.convert(own := read_json(file), LevelFile)
                    level["layerInstances"] = own["layerInstances"]
                    level_files[file.resolve()] = path.resolve()
        return project

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def worlds(self) -> list[Json]:
        """What holds the levels and their layout: each world, or else the project itself."""
        return self.table.get("worlds") or [self.table]

    @property
    def levels(self) -> list[Json]:
        return [level for world in self.worlds for level in world["levels"]]

    def world_of(self, level: Json) -> Json:
        for world in self.worlds:
            if any(other["uid"] == level["uid"] for other in world["levels"]):
                return world
        return self.worlds[0]

    def layer(self, layer: Json) -> LayerDefinition:
        return _defined(self.definitions.layers, layer["layerDefUid"], "layer")

    def tileset(self, layer: Json) -> Tileset:
        return _defined(self.definitions.tilesets, layer["__tilesetDefUid"], "tileset")

    def entity(self, entity: Json) -> EntityDefinition:
        return _defined(self.definitions.entities, entity["defUid"], "entity")

    def reference(self, level: Json, layer: Json, entity: Json) -> Json:
        """How fields and the table of contents name an entity."""
        world = self.world_of(level)
        return {
            "entityIid": entity["iid"],
            "layerIid": layer["iid"],
            "levelIid": level["iid"],
            "worldIid": world.get("dummyWorldIid" if world is self.table else "iid", ""),
        }

    def new_uid(self) -> int:
        self.table["nextUid"] += 1
        return int(self.table["nextUid"]) - 1

    def redefined(self) -> None:
        """Forget what was read of the table's definitions, which have changed."""
        vars(self).pop("definitions", None)

    @cached_property
    def definitions(self) -> Definitions:
        return msgspec.convert(self.table["defs"], Definitions)

    @cached_property
    def atlases(self) -> dict[int, Pixels | None]:
        """By tileset uid."""
        return {
            tileset.uid: stacks.sheet_pixels(linked(tileset.rel_path or "", self.folder))
            for tileset in self.definitions.tilesets
        }

    def files(self, path: Path) -> dict[Path, bytes]:
        """The project saved at a path. This changes its table."""
        if path.parent.resolve() != self.folder.resolve():
            self.rebase(self.table, path)
        files: dict[Path, bytes] = {}
        for level in self.levels if self.table["externalLevels"] else ():
            name = f"{path.stem}/{Path(level['identifier']).name}.ldtkl"
            if path.parent / name in files:
                raise InputError(f"two levels would both be saved as {name}; rename one")
            owner = self.level_files.get((path.parent / name).resolve(), path.resolve())
            if owner != path.resolve():
                raise InputError(f"{name} is a level of {owner.name}; choose another name")
            header = {key: self.table[key] for key in self.table.keys() & {"__header__"}}
            files[path.parent / name] = _encoded(header | level | {"externalRelPath": None})
            level |= {"externalRelPath": name, "layerInstances": None}
        return {path: _encoded(self.table), **files}

    def rebase(self, node: Any, path: Path) -> None:
        """Make each path within a part of the table start from the new file."""

        def moved(link: Any) -> Any:
            if isinstance(link, list):
                return [moved(item) for item in link]
            return link and link_from(path, linked(link, self.folder))

        if isinstance(node, list):
            for item in node if node and not isinstance(node[0], int) else ():
                self.rebase(item, path)
        elif isinstance(node, dict):
            if node.get("__type") in ("FilePath", "Array<FilePath>") and "__value" in node:
                node["__value"] = moved(node["__value"])
                for value in filter(None, node["realEditorValues"]):
                    value["params"] = moved(value["params"])
            for key, value in node.items():
                if key in _LINKS:
                    node[key] = moved(value)
                elif key not in ("autoLayerTiles", "gridTiles"):
                    self.rebase(value, path)


def is_generated(level: Json) -> bool:
    """Whether girih made a level. Release 0.1.0 left only its name and an id of version 5."""
    iid, name = level.get("iid", ""), level["identifier"].lower()
    return bool(iid.startswith(OWN_IID) or (iid[14:15] == "5" and name.startswith("generated_")))


def iid_of(*parts: object) -> str:
    """An id that follows from its parts, so that the same seed gives the same file."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, "/".join(map(str, parts))))


def entities_of(level: Json) -> list[tuple[Json, Json]]:
    """Each entity's layer, and the entity."""
    return [(layer, one) for layer in level["layerInstances"] for one in layer["entityInstances"]]


def shift(layer: Json, frame: Json) -> Ints:
    """Of one layer's corner from another's, in pixels."""
    return np.array([layer[key] - frame[key] for key in ("__pxTotalOffsetX", "__pxTotalOffsetY")])


def shared_size(layers: list[Json]) -> tuple[int, int]:
    return min(layer["__cWid"] for layer in layers), min(layer["__cHei"] for layer in layers)


def layer_parts(layer: Json) -> Sequence[Part]:
    if layer["__type"] == "IntGrid":
        return list(layer["intGridCsv"])
    cells: list[tuple[tuple[int, int], ...]] = [()] * (layer["__cWid"] * layer["__cHei"])
    for tile in layer["gridTiles"]:
        x, y = (pixel // layer["__gridSize"] for pixel in tile["px"])
        if 0 <= x < layer["__cWid"] and 0 <= y < layer["__cHei"]:
            cells[y * layer["__cWid"] + x] += ((tile["t"], tile["f"] & 3),)
    return cells


def _defined(definitions: Sequence[Definition], uid: int, what: str) -> Definition:
    for definition in definitions:
        if definition.uid == uid:
            return definition
    raise InputError(f"a level uses the {what} with uid {uid}, which the project lacks")


def _encoded(table: Json) -> bytes:
    return msgspec.json.encode(table) + b"\n"
