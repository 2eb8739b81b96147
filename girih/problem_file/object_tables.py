"""Kinds of object, from the examples and from the tables `[objects.NAME]`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from girih.errors import InputError, unknown
from girih.formats.images import pixels_of
from girih.formats.objects import named_apart
from girih.models.objects import Object, ObjectKind, Objects
from girih.models.rules.learned_objects import learn_kinds
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import colour_art
from girih.problem_file.schema import ObjectTable, ProblemTables, convert
from girih.problem_file.tile_tables import cropped
from girih.util.files import located, naming


def with_names_apart(rules: Rules) -> Rules:
    """The problem file may give tiles a tag that is the name of an example's object."""
    examples = (
        replace(one, objects=named_apart(one.objects, rules.palette)) if one.objects else one
        for one in rules.drawn_examples
    )
    return replace(rules, drawn_examples=tuple(examples))


def read_objects(tables: ProblemTables, rules: Rules, folder: Path) -> Objects:
    """A table with the name of a learnt kind changes just what it gives."""
    kinds = {kind.name: kind for kind in learn_kinds(rules.drawn_examples, rules.palette)}
    if (chosen := (tables.sample or {}).get("objects", True)) is not True:
        names = [chosen] if isinstance(chosen, str) else chosen or []
        for name in set(names) - kinds.keys():
            raise unknown("object of the examples", name, kinds)
        kinds = {name: kind for name, kind in kinds.items() if name in names}
    for name, entry in tables.objects.items():
        with naming(f"[objects.{name}]"):
            known = kinds.get(name) or ObjectKind(name, (Object(name, 0, 0),))
            kinds[name] = _amended(known, convert(entry, ObjectTable), rules.palette, folder)
    for tag in {tag for kind in kinds.values() for tag in kind.tags} & kinds.keys():
        raise InputError(f'"{tag}" is both an object and a tag; rename one of them')
    marked = (
        replace(kind, models=tuple(replace(one, marker=number) for one in kind.models))
        for number, kind in enumerate(kinds.values())
    )
    return Objects(tuple(marked))


def _amended(kind: ObjectKind, table: ObjectTable, palette: Palette, folder: Path) -> ObjectKind:
    tags = frozenset([table.tags] if isinstance(table.tags, str) else table.tags)
    if not kind.name:
        raise InputError("an object needs a name")
    for name in sorted({kind.name, *tags}):
        if palette.knows(name):
            raise InputError(f'"{name}" is already a tile, or a tag of tiles; rename one of them')
    kind = replace(kind, tags=tags)
    if table.on is not None:
        with naming("on"):
            palette.select(table.on)
        kind = replace(kind, on=table.on, seen_on=())
    if table.count is not None:
        count = [table.count] * 2 if isinstance(table.count, int) else table.count
        if len(count) != 2 or not 0 <= count[0] <= count[1]:
            raise InputError(f"count must be a number from 0, or [least, most], not {table.count}")
        kind = replace(kind, least=count[0], most=count[1], aim=None, density=0)
    looks = _looks(table, folder)
    with naming("properties"):
        properties = msgspec.to_builtins(table.properties or {}, enc_hook=_refuse)
    models = (replace(one, properties={**one.properties, **properties}) for one in kind.models)
    return replace(kind, models=tuple(replace(one, **looks) for one in models))


def _looks(table: ObjectTable, folder: Path) -> dict[str, Any]:
    looks: dict[str, Any] = {}
    if table.color is not None and table.image is not None:
        raise InputError("give color or image, not both")
    if table.color is not None:
        looks["art"] = colour_art(table.color)
    if table.image is not None:
        looks["art"] = pixels_of(located(table.image, folder))
    if table.rect is not None:
        if table.image is None:
            raise InputError("rect is a part of a picture, so it needs one as image")
        looks["art"] = cropped(looks["art"], *table.rect)
    if table.size is not None:  # it stands in the middle of its cell's bottom side
        width, height = table.size
        looks["box"] = (-width / 2, 0.5 - height, width, height)
    return looks


def _refuse(value: object) -> None:
    raise InputError(f"{value!r} is not text, a number, a list or a table")
