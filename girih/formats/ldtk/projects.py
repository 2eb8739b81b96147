"""An LDtk project as its JSON, with the levels that lie in files of their own read in."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from girih.errors import InputError
from girih.formats import stacks
from girih.formats.links import link_from, linked
from girih.util.files import read_json

Json = dict[str, Any]

_LINKS = ("relPath", "__tilesetRelPath", "bgRelPath", "externalRelPath")

understood = partial(stacks.understood, what="a project as LDtk saves it")


@dataclass(frozen=True, eq=False)
class Project:
    table: Json
    folder: Path  # the paths in the table start here
    level_files: Mapping[Path, Path] = field(default_factory=dict)  # and the project of each

    @classmethod
    def read(cls, path: Path) -> "Project":
        with understood(path):
            level_files: dict[Path, Path] = {}
            project = cls(read_json(path), path.parent.absolute(), level_files)
            if re.match(r"0\.[0-7](\.|$)", version := project.table.get("jsonVersion", "")):
                raise InputError(
                    f"LDtk {version} is too old; save the project in LDtk 0.8 or later"
                )
            for level in project.levels:
                if level["layerInstances"] is None:
                    file = linked(level["externalRelPath"], project.folder)
                    level["layerInstances"] = read_json(file)["layerInstances"]
                    level_files[file.resolve()] = path.resolve()
        return project

    @property
    def worlds(self) -> list[Json]:
        """What holds the levels and their layout: each world, or else the project itself."""
        return self.table.get("worlds") or [self.table]

    @property
    def levels(self) -> list[Json]:
        return [level for world in self.worlds for level in world["levels"]]

    def definition(self, kind: str, uid: int) -> Json:
        """One of the "layers" or "tilesets"."""
        definitions: dict[int, Json] = {entry["uid"]: entry for entry in self.table["defs"][kind]}
        return definitions[uid]

    def files(self, path: Path) -> dict[Path, bytes]:
        """The project saved at a path. This changes its table."""
        if path.parent.resolve() != self.folder.resolve():
            self._relink(self.table, path)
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

    def _relink(self, node: Any, path: Path) -> None:
        """Make each path within a part of the table start from the new file."""

        def moved(link: Any) -> Any:
            if isinstance(link, list):
                return [moved(item) for item in link]
            return link and link_from(path, linked(link, self.folder))

        if isinstance(node, list):
            for item in node if node and not isinstance(node[0], int) else ():
                self._relink(item, path)
        elif isinstance(node, dict):
            if node.get("__type") in ("FilePath", "Array<FilePath>") and "__value" in node:
                node["__value"] = moved(node["__value"])
                for value in filter(None, node["realEditorValues"]):
                    value["params"] = moved(value["params"])
            for key, value in node.items():
                if key in _LINKS:
                    node[key] = moved(value)
                else:
                    self._relink(value, path)


def is_project(source: Any) -> bool:
    return isinstance(source, Path) and source.suffix.lower() == ".ldtk"


def _encoded(table: Json) -> bytes:
    return json.dumps(table, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
