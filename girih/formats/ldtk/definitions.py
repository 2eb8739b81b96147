"""The definitions that a project needs for objects from elsewhere."""

import math
import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from PIL import Image

from girih.formats.ldtk.entities import NAME_NOTE, field_for, name_of
from girih.formats.ldtk.fields import KINDS, field_name
from girih.formats.ldtk.new_project import add_missing_layers, layer_definition
from girih.formats.ldtk.projects import Json, Project
from girih.formats.ldtk.schema import EntityDefinition, FieldDefinition, LayerDefinition
from girih.formats.links import link_from
from girih.formats.objects import editor_name, has_picture, picture_beside
from girih.formats.saved import Notice
from girih.models.objects import ONE_CELL, Object
from girih.util.arrays import Pixels
from girih.util.words import numbered

_COLOURS = ("#E43B44", "#FEAE34", "#63C74D", "#0099DB", "#B55088", "#F77622", "#2CE8F5", "#EAD4AA")


def define(
    project: Project, objects: Sequence[Object], side: int, path: Path, files: dict[Path, bytes]
) -> None:
    """Add the entities, fields and layer that some objects lack. Their art joins the files."""
    defs = project.table["defs"]
    kinds: dict[str, list[Object]] = {}
    for one in objects:
        kinds.setdefault(editor_name(one), []).append(one)
    for name, alike in kinds.items():
        entities = zip(project.definitions.entities, defs.setdefault("entities", []), strict=True)
        entity = next((table for known, table in entities if name_of(known) == name), None)
        if entity is None:
            defs["entities"].append(entity := _entity(project, alike, side, path, files))
        keys = dict.fromkeys(key for one in alike for key in one.properties)
        for key in sorted(keys, key=lambda key: key != field_name(key)):
            fields = msgspec.convert(entity["fieldDefs"], list[FieldDefinition])
            if field_for(key, keys, fields) is None:
                values = [one.properties[key] for one in alike if key in one.properties]
                entity["fieldDefs"].append(_field(project, key, values, entity["fieldDefs"]))
        project.redefined()
        known = msgspec.convert(entity, EntityDefinition)
        if not any(takes(layer, known) for layer in project.definitions.layers):
            layer = _identifier(project, "Entities", defs["layers"])
            defs["layers"].insert(0, layer_definition("Entities", layer, project.new_uid(), side))
            project.redefined()
            for level in project.levels:
                add_missing_layers(project, level)


def takes(layer: LayerDefinition, entity: EntityDefinition) -> bool:
    tags = set(entity.tags)
    is_wanted = not layer.required_tags or not tags.isdisjoint(layer.required_tags)
    return layer.kind == "Entities" and is_wanted and tags.isdisjoint(layer.excluded_tags)


def _entity(
    project: Project, alike: Sequence[Object], side: int, path: Path, files: dict[Path, bytes]
) -> Json:
    model, others = (
        min(alike, key=lambda one: one.box != ONE_CELL),
        project.table["defs"]["entities"],
    )
    name, (left, top, across, down) = editor_name(model), model.box
    identifier = _identifier(project, name, others)
    usual = _identifier(project, name, [])
    if any(
        other["identifier"] == usual and NAME_NOTE not in (other.get("doc") or "")
        for other in others
    ):
        said = f'"{name}" became the entity "{identifier}"; for the project\'s, name it "{usual}"'
        warnings.warn(said, Notice, stacklevel=1)
    # LDtk puts a pivot at the same share of its cell as of its entity.
    pivot_x, pivot_y = (
        0.5 if cells <= 1 else round(min(max((-0.5 - start) / (cells - 1), 0), 1), 3)
        for start, cells in ((left, across), (top, down))
    )
    tile, colour = None, _COLOURS[len(others) % len(_COLOURS)]
    if model.art is not None and has_picture(model):
        tile = _tile(project, name, model.art, path, files)
    elif model.art is not None:
        colour = f"#{model.art.tobytes()[:3].hex().upper()}"
    return {
        "identifier": identifier,
        "uid": project.new_uid(),
        "doc": None if identifier == name else NAME_NOTE + name,
        "width": max(round(across * side), 1),
        "height": max(round(down * side), 1),
        "pivotX": pivot_x,
        "pivotY": pivot_y,
        "color": colour,
        "renderMode": "Tile" if tile else "Rectangle",
        "tileRenderMode": "Stretch",
        "tilesetId": tile and tile["tilesetUid"],
        "tileRect": tile,
        "tileOpacity": 1,
        **dict.fromkeys(["fillOpacity", "lineOpacity"], 0 if tile else 1),
        **dict.fromkeys(["resizableX", "resizableY"], len({one.box[2:] for one in alike}) > 1),
        **dict.fromkeys(["exportToToc", "allowOutOfBounds", "keepAspectRatio", "hollow"], False),
        "showName": True,
        "maxCount": 0,
        "limitScope": "PerLevel",
        "limitBehavior": "MoveLastOne",
        **{key: [] for key in ("tags", "nineSliceBorders", "fieldDefs")},
    }


def _tile(project: Project, name: str, art: Pixels, path: Path, files: dict[Path, bytes]) -> Json:
    """Add a tileset that is one picture, and give its rectangle."""
    tilesets, (height, width) = project.table["defs"]["tilesets"], art.shape[:2]
    picture = picture_beside(path, name, Image.fromarray(art), files)
    side = math.gcd(width, height)
    tilesets.append(
        {
            "identifier": _identifier(project, name, tilesets),
            "uid": (uid := project.new_uid()),
            "relPath": link_from(project.path, picture),
            "pxWid": width,
            "pxHei": height,
            "tileGridSize": side,
            "__cWid": width // side,
            "__cHei": height // side,
            **dict.fromkeys(["spacing", "padding"], 0),
            **{key: [] for key in ("tags", "enumTags", "customData", "savedSelections")},
        }
    )
    return {"tilesetUid": uid, "x": 0, "y": 0, "w": width, "h": height}


def _field(project: Project, key: str, values: Sequence[Any], others: Iterable[Json]) -> Json:
    """Of the narrowest kind that holds all the values. Any can be text."""
    is_array = all(isinstance(value, list | tuple) for value in values)
    items = [item for value in values for item in (value if is_array else [value])]
    kinds = {KINDS.get(type(item), "String") for item in items if item is not None}
    kind = "Float" if kinds == {"Int", "Float"} else kinds.pop() if len(kinds) == 1 else "String"
    inner = "Text" if any(isinstance(item, str) and "\n" in item for item in items) else kind
    if inner == "Text" and "UseMultilinesType" in project.table.get("flags", ()):
        kind = "Multilines"
    return {
        "identifier": (identifier := _unlike(field_name(key), others)),
        "doc": None if identifier == key else NAME_NOTE + key,
        "uid": project.new_uid(),
        "__type": f"Array<{kind}>" if is_array else kind,
        "type": f"F_{inner}",
        "isArray": is_array,
        "canBeNull": kind != "Bool",
        "editorDisplayMode": "NameAndValue",
        "editorDisplayPos": "Above",
        "editorDisplayScale": 1,
        "editorLinkStyle": "StraightArrow",
        "allowedRefs": "OnlySame",
        "allowedRefTags": [],
        **dict.fromkeys(["allowOutOfLevelRef", "autoChainRef", "editorCutLongValues"], True),
        **dict.fromkeys(["editorAlwaysShow", "editorShowInWorld", "exportToToc"], False),
        **dict.fromkeys(["searchable", "symmetricalRef", "useForSmartColor"], False),
    }


def _identifier(project: Project, name: str, others: Iterable[Json]) -> str:
    """A name in the project's style, to which LDtk would change it, and unlike some others."""
    word, style = field_name(name), project.table.get("identifierStyle", "Capitalize")
    capitalised = re.sub("^_*[a-z]", lambda start: start[0].upper(), word)
    styles = {"Capitalize": capitalised, "Uppercase": word.upper(), "Lowercase": word.lower()}
    return _unlike(styles.get(style, word), others)


def _unlike(word: str, others: Iterable[Json]) -> str:
    taken = {other["identifier"] for other in others}
    return next(name for name in numbered(word) if name not in taken)
