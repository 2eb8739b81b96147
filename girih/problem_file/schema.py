"""The tables of a problem file. Those of `[[constraint]]` are the constraints themselves."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

import msgspec
import numpy as np
from msgspec import Meta, Struct

from girih.errors import InputError, unknown
from girih.models.level import Rows
from girih.models.tiles.palette import Selector, names_in

Natural = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Length = Annotated[float, Meta(gt=0, le=1024)]
Edge = str | int | list[str | int]
Schema = TypeVar("Schema", bound=Struct)

PATH_SETTINGS = ("rules", "start", "repair")  # in `[solve]`
PATH_KEYS = {
    *("path", "legend", "negative", "mask", "graph", "image"),
    *("level", "map", "moves", "jumps", *PATH_SETTINGS),
}
"""The keys, in any table, that may name a file. From Python they take the thing itself too."""


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class SampleTable(Table, frozen=True):
    path: Any = None
    rows: Rows | None = None
    model: Literal["overlapping", "adjacent", "field", "map"] | None = None
    n: Positive | list[Positive] | None = None
    symmetry: int | str | None = None
    wrap_input: bool | None = None
    ground: bool | None = None
    by_row: bool = False
    negative: Any = None
    tile_size: Positive | list[Positive] | None = None
    margin: Natural = 0
    spacing: Natural = 0
    layers: str | list[str] | None = None
    levels: str | list[str] | None = None
    free: str | int | None = None
    legend: Any = None
    objects: bool | str | list[str] = True


class TilesetTable(Table, frozen=True):
    path: Any
    subset: str | None = None


class TileTable(Table, frozen=True):
    weight: float | None = None
    share: str | None = None
    color: str | None = None
    image: Any = None
    rect: tuple[Natural, Natural, Positive, Positive] | None = None
    size: Annotated[list[Positive], Meta(min_length=2, max_length=3)] | None = None
    rows: Rows | None = None
    level: Any = None
    edges: list[Edge] | dict[str, Edge] | None = None
    rotate: bool = False
    mirror: bool = False
    exits: list[str | list[str]] | dict[str, list[str]] | None = None
    tags: str | list[str] | None = None


class ObjectTable(Table, frozen=True):
    on: Selector | None = None
    count: int | list[int] | None = None
    image: Any = None
    rect: tuple[Natural, Natural, Positive, Positive] | None = None
    color: str | None = None
    size: tuple[Length, Length] | None = None
    properties: dict[str, Any] | None = None
    tags: str | list[str] = []


class AdjacencyTable(Table, frozen=True):
    match_edges: bool = False
    tolerance: Annotated[float, Meta(ge=0, le=255)] = 0
    only: list[list[Selector]] | None = None
    allow: list[list[Selector]] = []
    forbid: list[list[Selector]] = []

    @property
    def names(self) -> set[str]:
        """The tiles and tags that its entries spell out."""
        entries = [*(self.only or ()), *self.allow, *self.forbid]
        return set(names_in([entry[:1] + entry[-1:] for entry in entries]))


class PotentialsTable(Table, frozen=True):
    same: float | Literal["auto"] | None = None
    pairs: list[list[float | Selector]] | None = None


class GridTable(Table, frozen=True):
    size: list[int] | None = None
    wrap: bool | list[bool] = False
    kind: Literal["square", "cube", "hex", "staggered", "graph"] | None = None
    stagger: Literal["y-odd", "y-even", "x-odd", "x-even"] | None = None
    graph: Any = None
    mask: Any = None


class GraphTable(Table, frozen=True):
    cells: list[tuple[float, float]]
    edges: list[list[int | str]]
    outlines: list[list[tuple[float, float]]] | None = None


class ProblemTables(Table, frozen=True):
    """The top level. Each table is checked when it is used, so that an error can name it."""

    sample: dict[str, Any] | None = None
    tileset: dict[str, Any] | None = None
    tiles: dict[str | int, Any] = {}
    objects: dict[str, Any] = {}
    tags: dict[str, Any] = {}
    shares: dict[str | int, Any] = {}
    adjacency: dict[str, Any] | None = None
    potentials: dict[str, Any] | None = None
    score: list[Any] = []
    grid: dict[str, Any] = {}
    solve: dict[str, Any] = {}
    constraint: list[Any] = []


def convert(table: Any, schema: type[Schema]) -> Schema:
    """A table as a struct. An unknown key or choice is an error that suggests the nearest."""
    if not isinstance(table, Mapping):
        return cast(Schema, _converted(table, schema))
    fields = _fields(schema)
    values = {}
    for key, value in table.items():
        if key not in fields:
            raise unknown("key", key, fields)
        values[fields[key].name] = _converted(value, fields[key].type, key)
    for key, field in fields.items():
        if field.required and key not in table:
            raise InputError(f"it needs the key {key}")
    return schema(**values)


@cache
def _fields(schema: type[Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(schema)}


def _converted(value: Any, wanted: Any, key: str | None = None) -> Any:
    try:
        return value if wanted is Any else msgspec.convert(_plain(value), wanted)
    except msgspec.ValidationError as error:
        for option in (wanted, *get_args(wanted)):
            if get_origin(option) is Literal and key and isinstance(value, str):
                raise unknown(key, value, get_args(option)) from None
        cause = re.sub(r" \| null|[`$]", "", str(error).lower())  # in the words of TOML
        cause = cause.replace(" | ", " or ").replace("object", "table")
        raise InputError(f"{key}: {cause}" if key else cause) from None


def _plain(value: Any) -> Any:
    """A value with Python's numbers in place of numpy's."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
