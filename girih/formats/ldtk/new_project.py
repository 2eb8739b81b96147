"""A project with one IntGrid layer, for a level that came from none."""

import json
import re
import uuid
from pathlib import Path

from girih.formats.ldtk.levels import NAMES_NOTE, TAGS_NOTE, Home
from girih.formats.ldtk.projects import Json, Project
from girih.formats.ldtk.reading import intgrid_values
from girih.models.tiles.palette import Palette
from girih.render.pictures import mean_colours

_GRID_SIZE, _LAYER_UID, _LAYER_NAME, _BACKGROUND = 16, 1, "Level", "#696A79"


def new_project(palette: Palette, path: Path) -> Home:
    """The project has no level yet; its model has just the fields that a new one does not set."""
    project, world = (
        str(uuid.uuid5(uuid.NAMESPACE_OID, repr((part, palette.names)))) for part in range(2)
    )
    table = {
        "iid": project,
        "dummyWorldIid": world,
        "jsonVersion": "1.5.3",
        "appBuildId": 0,
        "nextUid": _LAYER_UID + 1,
        "identifierStyle": "Free",
        "levelNamePattern": "Level_%idx",
        "worldLayout": "LinearHorizontal",
        "imageExportMode": "None",
        "backupLimit": 10,
        **dict.fromkeys(["worldGridWidth", "worldGridHeight"], 16 * _GRID_SIZE),
        **dict.fromkeys(["defaultLevelWidth", "defaultLevelHeight"], 16 * _GRID_SIZE),
        **dict.fromkeys(
            ["defaultGridSize", "defaultEntityWidth", "defaultEntityHeight"], _GRID_SIZE
        ),
        **dict.fromkeys(["defaultPivotX", "defaultPivotY"], 0),
        **dict.fromkeys(["bgColor", "defaultLevelBgColor"], _BACKGROUND),
        **dict.fromkeys(["minifyJson", "externalLevels", "exportTiled", "exportLevelBg"], False),
        **dict.fromkeys(["simplifiedExport", "backupOnSave"], False),
        **_empty("toc", "customCommands", "flags", "levels", "worlds"),
        "defs": {
            "layers": [_layer_definition(palette)],
            **_empty("entities", "tilesets", "enums", "externalEnums", "levelFields"),
        },
    }
    layer: Json = {
        "__identifier": _LAYER_NAME,
        "__type": "IntGrid",
        "__gridSize": _GRID_SIZE,
        "__opacity": 1,
        "layerDefUid": _LAYER_UID,
        "visible": True,
        "seed": 0,
        **dict.fromkeys(["__pxTotalOffsetX", "__pxTotalOffsetY", "pxOffsetX", "pxOffsetY"], 0),
        **dict.fromkeys(["__tilesetDefUid", "__tilesetRelPath", "overrideTilesetUid"]),
        "optionalRules": [],
    }
    model = {
        "iid": project,
        "uid": 0,
        "worldDepth": 0,
        "bgPivotX": 0.5,
        "bgPivotY": 0.5,
        **dict.fromkeys(["__bgColor", "__smartColor"], _BACKGROUND),
        "bgColor": None,
        "fieldInstances": [],
        "layerInstances": [layer],
    }
    return Home(Project(table, path.absolute()), model, [layer], (16, 16))


def _layer_definition(palette: Palette) -> Json:
    colours = mean_colours(palette)[:-1, :3]
    numbers = intgrid_values(palette)
    values = [
        {
            "value": value,
            "identifier": _identifier(name),
            "groupUid": 0,
            "tile": None,
            "color": f"#{colour.tobytes().hex().upper()}",
        }
        for value, name, colour in zip(numbers, palette.names, colours, strict=True)
        if value
    ]
    notes = []
    if list(map(str, numbers)) != [*palette.names]:
        notes.append(NAMES_NOTE + json.dumps(palette.names))
    if tags := {tile.name: sorted(tile.tags) for tile in palette if tile.tags}:
        notes.append(TAGS_NOTE + json.dumps(tags))
    return {
        "__type": "IntGrid",
        "type": "IntGrid",
        "identifier": _LAYER_NAME,
        "uid": _LAYER_UID,
        "gridSize": _GRID_SIZE,
        "displayOpacity": 1,
        "inactiveOpacity": 1,
        **dict.fromkeys(["pxOffsetX", "pxOffsetY", "parallaxFactorX", "parallaxFactorY"], 0),
        **dict.fromkeys(["guideGridWid", "guideGridHei", "tilePivotX", "tilePivotY"], 0),
        **dict.fromkeys(["parallaxScaling", "canSelectWhenInactive", "renderInWorldView"], True),
        **dict.fromkeys(["hideInList", "hideFieldsWhenInactive", "useAsyncRender"], False),
        **_empty("requiredTags", "excludedTags", "uiFilterTags"),
        **_empty("autoRuleGroups", "intGridValuesGroups"),
        "intGridValues": values,
        "doc": " ".join(notes) or None,
    }


def _identifier(name: str) -> str | None:
    """The name, as far as LDtk allows it."""
    word = name.replace(" ", "_")
    return word if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", word) else None


def _empty(*keys: str) -> Json:
    return {key: [] for key in keys}
