"""What the page shows of a problem, a level and their faults, as plain data."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import girih
from girih.studio.screen import data_url

Data = dict[str, Any]

_SWATCH, _THUMBNAIL, _EXAMPLE = 96, 320, 1600  # pixels
_EXAMPLES = 12
_EDITORS = {ending: ending for ending in (".tmx", ".tmj", ".ldtk", ".tscn")}
_EDITORS |= {".tsx": ".tmx", ".tsj": ".tmj", ".tres": ".tscn"}


def problem(base: girih.Problem, view: girih.View) -> Data:
    """The palette has a brush for each object, tile, variant of a piece, family and tag."""
    order = list(base.palette)
    if (cells := base.rules.example_cells) is not None:  # an example's commonest tiles come first
        counts = dict(zip(order, cells.tolist(), strict=False))
        order.sort(key=lambda tile: -counts.get(tile, 0))
    tiles = {_brush(tile): tile for tile in order}
    tags = {tag: name for name, tile in reversed(tiles.items()) for tag in sorted(tile.tags)}
    art = {name: data_url(view.art(name), _SWATCH) for name in tiles}
    brushes: list[Data] = [
        {"name": kind.name, "kind": "object", "art": data_url(view.art(kind.name), _SWATCH)}
        for kind in base.objects.kinds
    ]
    brushes += [{"name": "", "kind": "object", "label": "no object"}] * bool(brushes)
    variants = Counter(tile.stem for tile in tiles.values())
    stems = {name: tile.stem if variants[tile.stem] > 1 else name for name, tile in tiles.items()}
    brushes += [
        {"name": name, "kind": "piece" if tile.piece else "tile", "art": art[name]}
        | {"tags": sorted(tile.tags), "family": stems[name]}
        for name, tile in tiles.items()
    ]
    families = {stems[name]: name for name, tile in reversed(tiles.items()) if not tile.piece}
    families = {stem: name for stem, name in reversed(families.items()) if stem not in tiles}
    brushes += [{"name": stem, "kind": "family", "art": art[families[stem]]} for stem in families]
    brushes += [{"name": tag, "kind": "tag", "art": art[tags[tag]]} for tag in sorted(tags)]
    return {
        "brushes": brushes,
        "first_brush": _first_brush(base, sorted(order, key=lambda tile: variants[tile.stem] > 1)),
        "grid": {"size": list(base.grid.size), "kind": base.grid.kind},
        "examples": [
            {"picture": data_url(image, _EXAMPLE), "width": image.width}
            for image in view.examples(_EXAMPLES)
        ],
    }


def level(session: girih.Session) -> Data:
    result, locked = session.result, session.locked
    about = {
        "seed": str(session.seed),
        "backend": result.backend,
        "solved": result.tiles is not None,
        "undo": session.can_undo,
        "restore": session.can_restore,
        "changed": result.stats.get("changed"),
        "seconds": result.stats.get("seconds", 0) - result.stats.get("compile_seconds", 0),
    }
    return {
        "level": about,
        "pinned": np.flatnonzero(session.pinned & ~locked).tolist(),
        "locked": np.flatnonzero(locked).tolist(),
    }


def shares(result: girih.Result) -> dict[str, str]:
    """For each brush, its share of the level's cells; for an object, how many there are."""
    if result.tiles is None:
        return {}
    palette, tiles = result.problem.palette, result.tiles[result.tiles >= 0]
    found = Counter[str]()
    for tile, cells in zip(palette, np.bincount(tiles, minlength=len(palette)), strict=True):
        found.update(dict.fromkeys({_brush(tile), tile.stem, *tile.tags}, 100 * cells / len(tiles)))
    objects = Counter(one.name for one in result.level.objects or ())
    texts = {name: f"{share:.0f}%" if not 0 < share < 1 else "<1%" for name, share in found.items()}
    return texts | {name: f"×{count}" for name, count in objects.items()}


def file(source: girih.ProblemFile, base: girih.Problem | None, home: Path, is_copy: bool) -> Data:
    tables = source.tables
    places = numbers(base, tables) if base else {}
    texts = {places.get(id(one)): one.demand() for one in (base.constraints if base else ())}
    tables = json.loads(json.dumps(tables, default=str), parse_constant=str)  # JSON has no "inf"
    own = (item for item in tables.get("tiles", {}).items() if isinstance(item[1], dict))
    aims = {name: table["share"] for name, table in own if "share" in table}
    return {
        "name": (source.path or source.source).name,
        "home": str(home),
        "is_copy": is_copy,
        "ending": _ending(source),
        "settings": {name: tables.get(name) for name in ("grid", "sample", "solve")},
        "aims": aims | tables.get("shares", {}),
        "constraints": [
            {"entry": entry, "text": texts.get(number)}
            for number, entry in enumerate(tables.get("constraint", []))
        ],
    }


def numbers(base: girih.Problem, tables: Data) -> dict[int, int]:
    """For the `id` of each constraint that a file gave a problem, its place in the file."""
    entries = enumerate(tables.get("constraint", []))
    enabled = [number for number, entry in entries if entry.get("enabled", True)]
    return dict(zip(map(id, base.constraints), enabled, strict=False))


def clash(
    result: girih.Result, causes: Sequence[girih.Cause] | None, known: dict[int, int]
) -> Data:
    """Why an edit was not made. None stands for causes that are still sought."""
    return {
        "status": result.status,
        "can_overrule": result.status == "unsatisfiable" and any(map(_is_paint, causes or ())),
        "causes": causes
        and [
            {
                "text": cause.message,
                "origin": cause.origin,
                "cells": _cells(result, cause.cells),
                "can_drop": cause.origin == "pin" or id(cause.constraint) in known,
            }
            for cause in causes
        ],
    }


def marks(result: girih.Result, constraints: Iterable[Any]) -> list[Data]:
    return [
        {
            "role": mark.role,
            "label": mark.label,
            "stage": mark.stage,
            "cells": mark.numbers.tolist(),
        }
        for constraint in (constraints if result.tiles is not None else ())
        for mark in result.marks(constraint)
    ]


def lint(report: girih.LintReport) -> Data:
    palette = report.problem.palette
    findings = []
    for finding in report.findings:
        named = palette.select([name for name in finding.tiles if palette.knows(name)])
        brushes = [*dict.fromkeys(_brush(palette[index]) for index in np.flatnonzero(named))]
        words = {key: getattr(finding, key) for key in ("severity", "message", "remedy")}
        findings.append(words | {"brushes": brushes})
    late = [name for name, status, _ in report.checks if status in ("cut short", "out of time")]
    return {"summary": report.summary, "findings": findings, "unfinished": late}


def thumbnail(result: girih.Result) -> Data:
    return {"seed": str(result.seed), "picture": data_url(result.image(), _THUMBNAIL)}


def brush_at(level: girih.Level, index: list[int]) -> str:
    """The object at an array index, or else the tile or piece."""
    objects = (one.name for one in level.objects or () if one.position == index[::-1])
    return next(objects, _brush(level.palette[level.tiles[*index]]))


def _ending(source: girih.ProblemFile) -> str:
    """The format to offer first: that of the editor whose files the problem reads."""
    endings = {path.suffix.lower() for path in source.inputs}
    return next((own for ending, own in _EDITORS.items() if ending in endings), ".png")


def _first_brush(base: girih.Problem, order: Sequence[Any]) -> str:
    """One that can be dragged: a tile that fits beside itself or, in a Wang set, its terrain."""
    every = np.arange(len(base.palette))
    clashes = (~relation.allows(every, every) for relation in base.rules.adjacency.values())
    unfit = {base.palette[index] for found in clashes for index in np.flatnonzero(found)}
    tile = next((tile for tile in order if tile not in unfit), order[0])
    terrains = tile.wang.wang_set.colours if tile.wang else ()
    return next((name for name in terrains if name in tile.tags), _brush(tile))


def _is_paint(cause: girih.Cause) -> bool:
    return cause.origin == "pin" and getattr(cause.constraint, "name", None) != "lock"


def _brush(tile: Any) -> str:
    return str(tile.piece.variant if tile.piece else tile.name)


def _cells(result: girih.Result, positions: Sequence[Sequence[int]]) -> list[int]:
    if not len(positions):
        return []
    index = tuple(np.transpose(positions)[::-1])
    return [*map(int, np.ravel_multi_index(index, result.problem.grid.shape))]
