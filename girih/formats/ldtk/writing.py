"""Levels added to a copy of their LDtk project, or to a new one."""

import re
import warnings
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import msgspec

from girih.errors import InputError
from girih.formats.ldtk.fields import fields_of
from girih.formats.ldtk.levels import Home
from girih.formats.ldtk.new_project import add_missing_layers, new_project
from girih.formats.ldtk.placing import Placer
from girih.formats.ldtk.projects import OWN_IID, Json, Project, entities_of, expecting_form, iid_of
from girih.formats.ldtk.reading import intgrid_values
from girih.formats.ldtk.tiles import Origin
from girih.formats.objects import notify
from girih.formats.saved import Notice, Saved
from girih.formats.stacks import origins
from girih.models.tiles.palette import Palette
from girih.util.files import is_same_file, require_writable
from girih.util.words import numbered

_LINEAR_GAP = 48  # pixels that LDtk leaves between the levels of a horizontal or vertical world
_GAP = 2  # steps of the world's grid between new levels and the others


def write(saved: Saved, path: Path) -> dict[Path, bytes]:
    return write_levels([saved], path)


def project_files(palette: Palette) -> list[Path]:
    """Those of the project that gains the levels of these tiles. Writing over them loses nothing.

    Tiles from elsewhere get a new project, so they have none.
    """
    projects = [origin.home.project for origin in origins(palette, Origin)[:1]]
    return [path for project in projects for path in (project.path, *project.level_files)]


def require_addable(palette: Palette, path: Path) -> None:
    """A batch goes to its own project or to a new file, and never in another project's place."""
    require_writable(path)
    if path.exists() and not any(is_same_file(path, own) for own in project_files(palette)):
        raise InputError(
            f"{path}: the tiles do not come from this project, so their levels cannot be added "
            "to it; learn from it, or choose another output"
        )


def write_levels(levels: Sequence[Saved], path: Path) -> dict[Path, bytes]:
    """The files of the project with these levels of one problem."""
    first = levels[0].level
    if first.tiles.ndim != 2 or first.kind != "square":
        raise InputError("an LDtk project holds only flat levels of square cells")
    found = origins(first.palette, Origin)
    if not found:
        home = new_project(first.palette, path)
        found = [Origin(home, (value,)) for value in intgrid_values(first.palette)]
    home, stacks = found[0].home, [origin.stack for origin in found]
    with expecting_form(home.project.path):
        project = _to_add_to(home, path)
        world, files = project.world_of(home.model), dict[Path, bytes]()
        placer = Placer(project, home, [saved.level for saved in levels], path, files)
        added = []
        for saved in levels:
            added.append(level := home.level_of(stacks, saved.level.tiles))
            add_missing_layers(project, level)
            _add(project, world, level, saved)
            placer.place(level, saved.level)
        if world["worldLayout"].startswith("Linear"):  # their order is all that counts
            for level in added:
                level["worldX"] = level["worldY"] = -1
        else:
            _lay_in_a_row(world, added, path)
        for level in added:
            _note_entities(project, world, level)
        placer.notify()
        surplus = _surplus(project, world, added)
        notify("the project has more entities than LDtk lets you place", surplus)
    with expecting_form(path):
        return project.files(path) | files


def _to_add_to(home: Home, path: Path) -> Project:
    """A copy of the project. Its own file is read again, since it may have gained levels."""
    is_new = not home.project.levels
    if is_new or not is_same_file(path, home.project.path):
        return replace(home.project, table=msgspec.to_builtins(home.project.table))
    project = Project.read(path)
    layers = {layer.uid for layer in project.definitions.layers}
    is_same = project.table.get("iid") == home.project.table.get("iid")
    if not is_same or not layers >= {layer.uid for layer in home.project.definitions.layers}:
        raise InputError("the project has been replaced or has lost a layer; load it again")
    return project


def _add(project: Project, world: Json, level: Json, saved: Saved) -> None:
    """Add a level's copy with fresh ids, also where its entities refer to one another."""
    uid = project.new_uid()
    salt = f"{level.get('iid')}/{uid}/{zlib.crc32(saved.level.tiles.astype('<i4').tobytes())}"
    layers = level["layerInstances"]
    entities = [entity for _, entity in entities_of(level)]
    iids = [iid_of(salt, number) for number in range(1 + len(layers) + len(entities))]
    iids[0] = OWN_IID + iids[0][len(OWN_IID) :]
    parts = [level, *layers, *entities]
    # A level without entities has no references to itself: its fields mean the model's.
    fresh = {part.get("iid"): iid for part, iid in zip(parts, iids, strict=True) if entities}

    def renewed(node: Any) -> Any:
        text = msgspec.json.encode(node).decode()
        text = re.sub(r"[0-9a-f-]{36}", lambda old: fresh.get(old[0], old[0]), text)
        return msgspec.json.decode(text)

    for layer, iid in zip(layers, iids[1:], strict=False):
        layer |= {"iid": iid, "levelId": uid, "entityInstances": renewed(layer["entityInstances"])}
    level |= {
        "identifier": _identifier(project, saved.origin.get("seed", uid)),
        "iid": iids[0],
        "uid": uid,
        "useAutoIdentifier": False,
        "fieldInstances": renewed(level["fieldInstances"]),
        "__neighbours": [],
        "externalRelPath": None,
    }
    world["levels"].append(level)


def _identifier(project: Project, seed: Any) -> str:
    styles = {"Uppercase": "GENERATED", "Lowercase": "generated"}
    stem = styles.get(project.table.get("identifierStyle", ""), "Generated")
    stem += re.sub(r"\W", "", f"_{seed}")
    taken = {level["identifier"].lower() for level in project.levels}
    return next(name for name in numbered(stem, "_") if name.lower() not in taken)


def _lay_in_a_row(world: Json, added: list[Json], path: Path) -> None:
    """Side by side, to the right of all other levels, whose neighbours so stay as they are."""
    across, down = world["worldGridWidth"], world.get("worldGridHeight")
    is_gridded = world["worldLayout"] == "GridVania"
    right = max(level["worldX"] + level["pxWid"] for level in world["levels"][: -len(added)])
    x = (right // across + _GAP) * across
    for level in added:
        level["worldX"], level["worldY"] = x, 0
        x += level["pxWid"]
        x += -x % across if is_gridded else 0
    for west, east in pairwise(added):
        if west["worldX"] + west["pxWid"] == east["worldX"]:
            for level, other, side in ((west, east, "e"), (east, west, "w")):
                # Before LDtk 1.0, levels had no iid.
                key = "iid" if "iid" in world["levels"][0] else "uid"
                level["__neighbours"].append({f"level{key.title()}": other[key], "dir": side})
    width, height = added[0]["pxWid"], added[0]["pxHei"]
    if is_gridded and (width % across or height % down):
        warnings.warn(
            f"{path}: levels of {width}x{height} pixels do not fill the world's grid of "
            f"{across}x{down}; without a size, girih chooses one that does",
            Notice,
            stacklevel=1,
        )


def _note_entities(project: Project, world: Json, level: Json) -> None:
    """Say where a level's entities are in the world, in them and in the table of contents."""
    x, y = level["worldX"], level["worldY"]
    if is_linear := world["worldLayout"].startswith("Linear"):
        is_row = world["worldLayout"] == "LinearHorizontal"
        before = takewhile(lambda other: other is not level, world["levels"])
        start = sum(other["pxWid" if is_row else "pxHei"] + _LINEAR_GAP for other in before)
        x, y = (start, 0) if is_row else (0, start)
    entries = {entry["identifier"]: entry for entry in project.table.get("toc", ())}
    has_old_form = "ExportOldTableOfContentData" in project.table.get("flags", ())
    for layer, entity in entities_of(level):
        place = {"worldX": x + entity["px"][0], "worldY": y + entity["px"][1]}
        if not is_linear:
            entity |= {f"__{key}": pixel for key, pixel in place.items()}
        if entry := entries.get(project.entity(entity).identifier):
            iids = project.reference(level, layer, entity)
            if has_old_form or "instancesData" not in entry:
                entry["instances"].append(iids)
            fields = fields_of(project, entity)
            values = {
                field.identifier: of["__value"] for of, field in fields if field.export_to_toc
            }
            size = {"widPx": entity["width"], "heiPx": entity["height"]}
            entry.get("instancesData", []).append({"iids": iids, **place, **size, "fields": values})


def _surplus(project: Project, world: Json, added: Sequence[Json]) -> dict[str, int]:
    """How many there are of each entity that the new levels bring over its limit."""
    new, counts, surplus = {level["uid"] for level in added}, Counter[object](), {}
    for level in world["levels"]:
        for layer, entity in entities_of(level):
            known = project.entity(entity)
            scopes = {"PerLayer": (level["uid"], layer["layerDefUid"]), "PerLevel": level["uid"]}
            counts[key := (known.uid, scopes.get(known.limit_scope))] += 1
            if level["uid"] in new and counts[key] > known.max_count > 0:
                scope = known.limit_scope.removeprefix("Per").lower()
                what = f'"{known.identifier}" (at most {known.max_count} in a {scope})'
                surplus[what] = counts[key]
    return surplus
