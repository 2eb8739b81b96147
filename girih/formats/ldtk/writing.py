"""A level added to a copy of its LDtk project, or to a new one."""

import json
import math
import re
import uuid
import warnings
import zlib
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from girih.errors import InputError
from girih.formats.ldtk.new_project import new_project
from girih.formats.ldtk.projects import Json, Project, understood
from girih.formats.ldtk.reading import (
    Home,
    Origin,
    Part,
    atlas_position,
    intgrid_values,
    layer_parts,
)
from girih.formats.saved import Notice, Saved
from girih.formats.stacks import origins

_GAP = 2  # world grid steps between the new level and the others


def write(saved: Saved, path: Path) -> dict[Path, bytes]:
    level = saved.level
    if level.tiles.ndim != 2 or level.kind != "square":
        raise InputError("an LDtk project holds only flat levels of square cells")
    found = origins(level.palette, Origin)
    if not found:
        home = new_project(level.palette, path.parent.absolute())
        found = [Origin(home, (value,)) for value in intgrid_values(level.palette)]
    home = found[0].home
    project = replace(home.project, table=deepcopy(home.project.table))
    with understood(path):
        added = _blank_level(project, home, saved)
        layers = {layer["layerDefUid"]: layer for layer in added["layerInstances"]}
        for depth, model in enumerate(home.layers):
            parts = [*(origin.stack[depth] for origin in found), None]
            cells = [parts[at] for at in level.tiles.flat]
            if home.is_drawing and len(old := layer_parts(model)) == len(cells):
                cells = [was if new is None else new for new, was in zip(cells, old, strict=True)]
            _fill(layers[model["layerDefUid"]], cells, home)
        if any(layer.get("autoRuleGroups") for layer in project.table["defs"]["layers"]):
            warnings.warn(
                f'{path}: the level "{added["identifier"]}" has no auto tiles yet. In LDtk, open '
                "each layer's rules, switch its top group off and on, and save",
                Notice,
                stacklevel=1,
            )
        return project.files(path)


def _blank_level(project: Project, home: Home, saved: Saved) -> Json:
    """Add a level with the model's settings. Only that of a drawing has its other layers too."""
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
        return str(
            uuid.uuid5(uuid.NAMESPACE_OID, f"{home.model.get('iid')}/{uid}/{checksum}/{part}")
        )

    level = deepcopy(home.model)
    is_copy = home.is_drawing and saved.level.size == (
        home.layers[0]["__cWid"],
        home.layers[0]["__cHei"],
    )
    if is_copy:
        level = _moved_copy(level, iid, _free_place(world))
    else:
        level["pxWid"], level["pxHei"] = (
            cells * home.layers[0]["__gridSize"] for cells in saved.level.size
        )
        level |= dict.fromkeys(["bgRelPath", "bgPos", "__bgPos"])
    level |= {
        "identifier": _identifier(project, saved.origin.get("seed", uid)),
        "iid": iid("level"),
        "uid": uid,
        "useAutoIdentifier": False,
        **_free_place(world),
        "__neighbours": [],
        "externalRelPath": None,
    }
    filled = [layer["layerDefUid"] for layer in home.layers]
    for layer in level["layerInstances"]:
        layer |= {"iid": iid(layer["layerDefUid"]), "levelId": uid, "autoLayerTiles": []}
        if not is_copy:
            for axis in "XY":
                layer[f"__pxTotalOffset{axis}"] -= layer[f"pxOffset{axis}"]
                layer[f"pxOffset{axis}"] = 0
        if not is_copy or layer["layerDefUid"] in filled:
            columns, rows = (
                math.ceil(level[key] / layer["__gridSize"]) for key in ("pxWid", "pxHei")
            )
            layer |= {"__cWid": columns, "__cHei": rows, "gridTiles": [], "entityInstances": []}
            layer["intGridCsv"] = [0] * (columns * rows) if layer["__type"] == "IntGrid" else []
            layer |= {"intGrid": []} if "intGrid" in layer else {}
    world["levels"].append(level)
    return level


def _moved_copy(level: Json, iid: Callable[[object], str], place: Json) -> Json:
    """A level with fresh ids, also where its entities refer to one another."""
    fresh = {level.get("iid"): iid("level")}
    for layer in level["layerInstances"]:
        fresh[layer.get("iid")] = iid(layer["layerDefUid"])
        for entity in layer["entityInstances"]:
            fresh[entity.get("iid")] = iid(entity.get("iid"))
            for axis in "XY":
                if entity.get(f"__world{axis}") is not None:
                    entity[f"__world{axis}"] += place[f"world{axis}"] - level[f"world{axis}"]
    text = re.sub(r"[0-9a-f-]{36}", lambda old: fresh.get(old[0], old[0]), json.dumps(level))
    copy: Json = json.loads(text)
    return copy


def _fill(layer: Json, parts: list[Part | None], home: Home) -> None:
    for cell, part in enumerate(parts):
        if isinstance(part, int):
            layer["intGridCsv"][cell] = part
            if part and "intGrid" in layer:  # the form that came before, kept until LDtk 1.0
                layer["intGrid"].append({"coordId": cell, "v": part - 1})
        elif part:
            pixels = [layer["__gridSize"] * place for place in divmod(cell, layer["__cWid"])[::-1]]
            for tile, flips in part:
                source = atlas_position(home.tileset(layer), tile)
                # The editor goes by `d`, and games by `px`.
                entry = {"px": pixels, "src": source, "f": flips, "t": tile, "d": [cell], "a": 1}
                layer["gridTiles"].append(entry)


def _identifier(project: Project, seed: Any) -> str:
    styles = {"Uppercase": "GENERATED", "Lowercase": "generated"}
    stem = styles.get(project.table.get("identifierStyle", ""), "Generated") + re.sub(
        r"\W", "", f"_{seed}"
    )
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
