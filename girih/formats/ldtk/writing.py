"""A level added to a copy of its LDtk project, or to a new one."""

import math
import re
import uuid
import warnings
import zlib
from copy import deepcopy
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from girih.errors import InputError
from girih.formats.ldtk.new_project import new_project
from girih.formats.ldtk.projects import Json, Project, understood
from girih.formats.ldtk.reading import Home, Origin, Part, atlas_position, intgrid_values
from girih.formats.saved import Notice, Saved
from girih.formats.stacks import origins

_GAP = 2  # world grid steps between the new level and the others


def write(saved: Saved, path: Path) -> dict[Path, bytes]:
    level = saved.level
    if level.tiles.ndim != 2 or level.kind != "square":
        raise InputError("an LDtk project holds only flat levels of square cells")
    found = origins(level.palette, Origin)
    if not found:
        home = new_project(level.palette, path.parent.resolve())
        found = [Origin(home, (value,)) for value in intgrid_values(level.palette)]
    home = found[0].home
    project = replace(home.project, table=deepcopy(home.project.table))
    with understood(path):
        added = _blank_level(project, home, saved)
        layers = {layer["layerDefUid"]: layer for layer in added["layerInstances"]}
        for depth, model in enumerate(home.layers):
            parts = [*(origin.stack[depth] for origin in found), None]
            _fill(layers[model["layerDefUid"]], [parts[at] for at in level.tiles.flat], home)
        if any(layer.get("autoRuleGroups") for layer in project.table["defs"]["layers"]):
            warnings.warn(
                f'{path}: the level "{added["identifier"]}" has no auto tiles yet. In LDtk, open '
                "each layer's rules, switch its top group off and on, and save",
                Notice,
                stacklevel=1,
            )
        return project.files(path)


def _blank_level(project: Project, home: Home, saved: Saved) -> Json:
    """Add a level with the model's settings and nothing in it."""
    world = next(
        (
            world
            for world in project.worlds
            if any(level["uid"] == home.model["uid"] for level in world["levels"])
        ),
        project.worlds[0],
    )
    uid = project.table["nextUid"]
    project.table["nextUid"] += 1
    checksum = zlib.crc32(saved.level.tiles.astype("<i4").tobytes())

    def iid(part: object) -> str:  # the same seed must give the same file
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{home.model['iid']}/{uid}/{checksum}/{part}"))

    width, height = (length * home.layers[0]["__gridSize"] for length in saved.level.size)
    level = deepcopy(home.model)
    level |= {
        "identifier": _identifier(project, saved.origin.get("seed", uid)),
        "iid": iid("level"),
        "uid": uid,
        "useAutoIdentifier": False,
        "pxWid": width,
        "pxHei": height,
        **_free_place(world),
        "__neighbours": [],
        **dict.fromkeys(["bgRelPath", "bgPos", "__bgPos", "externalRelPath"]),
    }
    for layer in level["layerInstances"]:
        columns, rows = (math.ceil(pixels / layer["__gridSize"]) for pixels in (width, height))
        for axis in "XY":
            layer[f"__pxTotalOffset{axis}"] -= layer[f"pxOffset{axis}"]
            layer[f"pxOffset{axis}"] = 0
        layer |= {
            "iid": iid(layer["layerDefUid"]),
            "levelId": uid,
            "__cWid": columns,
            "__cHei": rows,
            "autoLayerTiles": [],
            "gridTiles": [],
            "entityInstances": [],
            "intGridCsv": [0] * (columns * rows) if layer["__type"] == "IntGrid" else [],
        }
    world["levels"].append(level)
    return level


def _fill(layer: Json, parts: list[Part | None], home: Home) -> None:
    for cell, part in enumerate(parts):
        if isinstance(part, int):
            layer["intGridCsv"][cell] = part
        elif part:
            pixels = [layer["__gridSize"] * place for place in divmod(cell, layer["__cWid"])[::-1]]
            for tile, flips in part:
                source = atlas_position(home.tileset(layer), tile)
                # The editor goes by `d`, and games by `px`.
                entry = {"px": pixels, "src": source, "f": flips, "t": tile, "d": [cell], "a": 1}
                layer["gridTiles"].append(entry)


def _identifier(project: Project, seed: Any) -> str:
    styles = {"Uppercase": "GENERATED", "Lowercase": "generated"}
    stem = styles.get(project.table["identifierStyle"], "Generated") + re.sub(r"\W", "", f"_{seed}")
    taken = {level["identifier"].lower() for level in project.levels}
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(name for name in names if name.lower() not in taken)


def _free_place(world: Json) -> Json:
    """To the right of all other levels. A linear layout has no positions."""
    if world["worldLayout"].startswith("Linear"):
        return {"worldX": -1, "worldY": -1}
    step = world["worldGridWidth"]
    right = max(level["worldX"] + level["pxWid"] for level in world["levels"])
    return {"worldX": (right // step + _GAP) * step, "worldY": 0}
