"""A problem from the tables of a problem file, and from the flags that override them."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from girih.errors import InputError
from girih.formats.ldtk import tiles as ldtk
from girih.formats.levels.drawings import Drawing
from girih.formats.levels.registry import FORMATS, has_tile_layers, read_level, read_mask
from girih.formats.stacks import origins
from girih.formats.tiled.documents import kind_of
from girih.models.constraints.kinds import Connected, Mirror, WholePiece
from girih.models.level import Level
from girih.models.problem import Problem
from girih.models.rules.rules import Rules
from girih.models.tiles.poses import MIRRORS
from girih.models.topology.grid import Grid, size_text
from girih.problem_file.constraint_tables import build_constraint
from girih.problem_file.drawn_levels import drawn_on, task_of
from girih.problem_file.examples import is_rows
from girih.problem_file.field_tables import with_potentials
from girih.problem_file.grid_kinds import read_graph, sized
from girih.problem_file.object_tables import read_objects, with_names_apart
from girih.problem_file.rule_tables import EDITOR_OF_TILESET, build_rules
from girih.problem_file.schema import (
    PATH_KEYS,
    PATH_SETTINGS,
    AdjacencyTable,
    GridTable,
    ProblemTables,
    SampleTable,
    TilesetTable,
    convert,
)
from girih.util.files import by_ending, located, naming, read_tables

_SCHEMAS = {
    "sample": SampleTable,
    "tileset": TilesetTable,
    "adjacency": AdjacencyTable,
    "grid": GridTable,
}
TABLE_OF_FLAG = {
    key: table for table, schema in _SCHEMAS.items() for key in schema.__struct_encode_fields__
}
TABLE_OF_ENDING = {
    ".toml": None,
    **dict.fromkeys(EDITOR_OF_TILESET, "tileset"),
    **dict.fromkeys(FORMATS, "sample"),
}

SAMPLE_SIDE, TILESET_SIDE, CUBE_SIDE = 48, 24, 12  # default sizes; the first two are Gumin's


def load_problem(source: Any, flags: Mapping[str, Any]) -> Problem:
    """The problem of a file, an example or a dict of tables. A flag of None is not given."""
    flags = {flag: value for flag, value in flags.items() if value is not None}
    source = located(source)
    path = source if isinstance(source, Path) else None
    with naming(path):
        convert(given := tables_of(source, flags), ProblemTables)  # before flags go into them
        located_flags = flags | {flag: located(flags[flag]) for flag in flags.keys() & PATH_KEYS}
        tables = convert(with_flags(given, located_flags), ProblemTables)
        return _build(tables, flags, Path(flags.get("folder", "")) if path is None else path.parent)


def tables_of(source: Any, flags: Mapping[str, Any]) -> Mapping[str, Any]:
    if isinstance(source, Mapping):
        return source
    if not isinstance(source, Path):
        return {"sample": {"rows" if is_rows(source) else "path": source}}
    if source.is_dir():
        if not flags.get("match_edges"):
            raise InputError(
                "this is a folder; name a problem file, a sample or a tileset, "
                "or give match_edges if it has a picture for each tile"
            )
        return {"tileset": {"path": source}}
    kind = kind_of(source)
    if kind == "tileset" or ("subset" in flags and has_tile_layers(source)):  # a Wang set of a map
        return {"tileset": {"path": source}}
    if (table := by_ending(TABLE_OF_ENDING, source, "read")) is not None:
        return {table: {"path": source}}
    tables: Mapping[str, Any] = read_tables(source, tomllib.loads, "TOML")
    return tables


def with_flags(tables: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the tables in which each flag has set the key of its name, if there is one."""
    tables = dict(tables)
    for flag, value in flags.items():
        name = TABLE_OF_FLAG.get(flag)
        if name is None or (flag == "free" and "complete" in flags):
            continue
        if tables.get(name) is None and flag == "free":
            raise InputError(
                "free marks the undrawn cells of a level to complete, and there is none"
            )
        if tables.get(name) is None and name in ("sample", "tileset") and flag != "negative":
            raise InputError(f"{flag} applies only to a {name}, and there is none")
        if flag == "size" and isinstance(value, int | np.integer):
            value = [value, value]
        tables[name] = {**(tables.get(name) or {}), flag: value}
        if flag == "model" and str(value) != "overlapping" and "n" not in flags:
            tables[name].pop("n", None)
    return tables


def _build(tables: ProblemTables, flags: Mapping[str, Any], folder: Path) -> Problem:
    with naming("[grid]"):
        table = convert(tables.grid, GridTable)
        mask = None if table.mask is None else read_mask(located(table.mask, folder))
        graph = None if table.graph is None else read_graph(located(table.graph, folder))
    size = table.size if table.size is not None or mask is None else mask.shape[::-1]
    task = task_of(flags)
    source = located(flags.get("complete", flags.get("repair", flags.get("size_of"))))
    entries = [(entry, folder) for entry in _enabled(tables.constraint)]
    entries += [(entry, Path()) for entry in _enabled(_flag_constraints(flags))]
    shape = msgspec.structs.replace(table, size=size, graph=graph)
    rules, like = build_rules(tables, folder, shape, source, _mirror_axes(entries))

    drawing = None
    if task is not None:
        asked = size if "size" in flags else None
        drawing = Drawing.read(source, task, rules.palette, flags.get("free"), asked)
        rules = replace(rules, palette=drawing.palette)
        size, like = drawing.level.size, _grid_for(drawing.level, like, source)
        if asked is not None and tuple(asked) not in (size, (*size, 1)):  # one layer reads as flat
            raise InputError(
                f"the level is {size_text(size)}, so the size cannot be {size_text(asked)}"
            )
    elif "size_of" in flags:
        level = read_level(source, rules.palette)
        size, like = level.size, _grid_for(level, like, source)
    elif graph is not None:
        size = size or like.size
    elif size is None:
        size = _default_size(rules, learnt=bool({"path", "rows"} & set(tables.sample or ())))
    from_file = source is not None or (table.size is None and mask is not None)
    if like.kind == "cube" and (from_file or _is_one_layer(rules)):  # files keep one layer as flat
        size = [*size, 1][:3]
    grid = sized(like, size, table.wrap, mask)

    rules, settings = with_names_apart(rules), _settings(tables.solve, folder)
    objects = read_objects(tables, rules, folder)
    if drawing is not None:
        grid, objects, pins, more = drawn_on(grid, objects, drawing, flags)
        entries, settings = entries + [(pin, Path()) for pin in pins], settings | more
    constraints = []
    for number, (entry, base) in enumerate(entries, 1):
        with naming(f"constraint {number}"):
            constraints.append(build_constraint(entry, rules.palette, base))
    pieces = dict.fromkeys(tile.stem for tile in rules.palette if tile.piece)
    whole = tuple(WholePiece(piece, grid.sides) for piece in pieces)
    problem = Problem(
        rules, grid, tuple(constraints), settings, whole_pieces=whole, objects=objects
    )
    problem = with_potentials(problem, tables, folder)
    _ = problem.requirements  # checks the constraints while the file can still be named
    return problem


def _mirror_axes(entries: list[tuple[Any, Path]]) -> set[str]:
    tables = (entry for entry, _ in entries if isinstance(entry, Mapping))
    axes = [str(table.get("axis")) for table in tables if table.get("kind") == "mirror"]
    axes += [entry.axis for entry, _ in entries if isinstance(entry, Mirror)]
    return MIRRORS.keys() & axes


def _grid_for(level: Level, like: Grid, source: Any) -> Grid:
    """A grid of the kind that a level is on, if its file says; the rules must fit it."""
    if not has_tile_layers(source) and level.stagger is None:
        return like
    if (grid := level.grid()).axes != like.axes:
        raise InputError(f"{source}: its {grid.kind} cells are not those that the rules are for")
    return grid


def _default_size(rules: Rules, learnt: bool) -> list[int]:
    if (found := origins(rules.palette, ldtk.Origin)) and rules.heights is None:
        return list(found[0].home.size)
    if rules.is_map:
        # A turned copy of a hex map has as many tiles as its original, in a larger rectangle.
        return list(max(rules.examples, key=lambda each: (each.tiles >= 0).sum()).grid.size)
    dimensions = len(rules.window) - _is_one_layer(rules)
    size = [CUBE_SIDE if dimensions == 3 else SAMPLE_SIDE if learnt else TILESET_SIDE] * dimensions
    if rules.heights is not None and rules.heights.counts is not None:
        size[len(rules.window) - 1 :] = [len(rules.heights.counts) + rules.window[0] - 1]
    return size


def _is_one_layer(rules: Rules) -> bool:
    """Whether the rules are 3D, but let no tile stand on another."""
    return "z" in rules.adjacency and not rules.adjacency["z"].pair_count


def _enabled(entries: list[Any]) -> Iterator[Any]:
    for entry in entries:
        if not isinstance(entry, Mapping):
            yield entry
        elif not isinstance(enabled := entry.get("enabled", True), bool):
            raise InputError(f"a constraint's enabled must be true or false, not {enabled!r}")
        elif enabled:
            yield {key: value for key, value in entry.items() if key != "enabled"}


def _flag_constraints(flags: Mapping[str, Any]) -> list[Any]:
    given = flags.get("constraints", [])
    constraints = list(given) if isinstance(given, list | tuple) else [given]
    if "connected" in flags:
        constraints.append(Connected(flags["connected"]))
    return constraints


def _settings(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    def relative(value: Any) -> Any:
        if isinstance(value, list):
            return [relative(item) for item in value]
        return str(folder / value) if isinstance(value, str) else value

    return {key: relative(value) if key in PATH_SETTINGS else value for key, value in table.items()}
