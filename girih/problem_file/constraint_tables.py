"""Constraints from `[[constraint]]` tables, with the files that they name read in."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import msgspec

from girih.errors import InputError, unknown
from girih.formats.levels.drawings import read_drawing
from girih.models.constraints.kinds import AnyConstraint, AspRules, Constraint, Moves
from girih.models.tiles.palette import Palette
from girih.problem_file.region_tables import with_region_read
from girih.problem_file.schema import convert
from girih.util.files import located, naming, read_json, read_text

KINDS = {kind.__struct_config__.tag: kind for kind in get_args(AnyConstraint)}


def build_constraint(entry: Any, palette: Palette, folder: Path) -> Constraint:
    """A constraint from its table, or from an object that may still name files."""
    if type(entry) in KINDS.values():
        entry = {"kind": entry.kind, **_table_of(entry)}
    if isinstance(entry, Constraint):
        return entry
    if not isinstance(entry, Mapping) or not isinstance(entry.get("kind"), str):
        raise InputError('it needs a kind, such as kind = "pin"')
    table = with_region_read(entry, folder)
    kind = table.pop("kind")
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    if "level" in table:
        table["level"] = read_drawing(located(table["level"], folder), palette, table.get("free"))
    if "moves" in table:
        with naming("moves"):
            table["moves"] = _moves(located(table["moves"], folder), palette)
    constraint: Constraint = convert(table, KINDS[kind])
    return constraint


def read_asp_rules(given: Any, palette: Palette) -> AspRules:
    """The setting `rules`: the path of a `.lp` file, or a list of them."""
    from girih.models.constraints.asp_rules import require_usable

    paths = [located(path) for path in (given if isinstance(given, list | tuple) else [given])]
    texts = []
    for path in paths:
        if not isinstance(path, Path):
            raise InputError(f"give the path of a .lp file or a list, not {path!r}")
        with naming(path):
            texts.append(read_text(path))
            require_usable(texts[-1], palette)
    return AspRules(texts, name=" with ".join(path.name for path in paths))


def _table_of(struct: msgspec.Struct) -> dict[str, Any]:
    return dict(zip(struct.__struct_encode_fields__, msgspec.structs.astuple(struct), strict=True))


def _moves(source: Any, palette: Palette) -> Moves:
    if not isinstance(source, Path):
        return convert(source, Moves)
    with naming(source):
        moves = convert(read_json(source), Moves)
        # A VGLC file describes the whole game, of which the examples may show a part.
        solid = moves.solid if isinstance(moves.solid, list) else [moves.solid]
        if not (present := [name for name in solid if name in palette]):
            raise InputError("none of its solid tiles is among this problem's tiles")
        return Moves(present, moves.jumps)
