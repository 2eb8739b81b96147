"""Levels as tables of names: girih's CSV, and what numpy, pandas, spreadsheets and editors save."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from girih.errors import InputError
from girih.formats.saved import Notice
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile

_DECIMAL = r"-?[0-9]+(?:\.[0-9]*(?:[eE][+-]?[0-9]+)?|[eE]\+[0-9]+)"
NUMBER = re.compile(rf"{_DECIMAL}|-?[0-9]+|nan|True|False")
_SPACED = re.compile(r' *[^\s,;"]+(?: +[^\s,;"]+)+\s*')
_DECIMAL_COMMAS = re.compile(r"[-+0-9eE,\s]*[;\t][-+0-9eE,;\s]*")
_QUOTED = re.compile(r'(?!"{5})(?:"(?:[^"]|"")*+"(?:[,\n]+|\Z))++')
# An apostrophe in front keeps these as they are: what a spreadsheet would run as a formula,
# and what reading would take for a number or for padding.
_ESCAPED = re.compile(rf"(?!-[0-9]+\Z)'*(?:[=+\-@\t\r]|{_DECIMAL}\Z|\s+\S|.*\S\s+\Z)")
_SURELY_COUNTING = 5  # so many cells that count up from 0 are no chance


def is_quoted(lines: list[str]) -> bool:
    """Whether every cell is in quotes, which says that there is no heading."""
    return lines[0].startswith('"') and _QUOTED.fullmatch("\n".join(lines)) is not None


def without_comments(lines: list[str]) -> list[str]:
    """`savetxt` can put lines that begin with "# " round its numbers."""
    rows = [line for line in lines if not line.startswith("# ")]
    cells = re.findall(r"[^\s,;]+", "\n".join(rows)) if len(rows) < len(lines) else []
    return rows if len(cells) > len(rows) and all(map(NUMBER.fullmatch, cells)) else lines


def delimiter(lines: list[str]) -> str:
    """Spreadsheets part cells by semicolons or tabs where the comma is the decimal mark."""
    if any(lines) and all(map(_SPACED.fullmatch, filter(None, lines))):
        return " "
    marks = ";\t" if _DECIMAL_COMMAS.fullmatch(lines[0].strip()) else ",;\t"
    unquoted = re.sub(r'"[^"]*"', "", lines[0])
    return next((mark for mark in marks if mark in unquoted), ",")


def split(lines: list[str]) -> list[list[str]]:
    if told := re.fullmatch(r"sep=(.)", lines[0]):  # Excel's way to name the delimiter
        lines = lines[1:] or [""]
    if (mark := told[1] if told else delimiter(lines)) == " ":
        return [line.split() for line in lines]
    try:
        reader = csv.reader((f"{line}\n" for line in lines), delimiter=mark, skipinitialspace=True)
        rows = list(reader)
    except (csv.Error, ValueError) as error:
        raise InputError(f"cannot read the CSV: {error}") from None
    if mark != ",":
        points = {c: re.sub(r"^(-?\d+),(?=\d+([eE].*)?$)", r"\1.", c) for c in set().union(*rows)}
        rows = [[points[cell] for cell in row] for row in rows]
    if len(rows) > 1 and all(row[len(rows[-1]) :] == [""] for row in rows[:-1]):
        return [row[: len(rows[-1])] for row in rows]  # LDtk puts a comma between rows too
    return rows


def parse(lines: list[str], palette: Palette | None, path: Path) -> Level:
    known = set(() if palette is None else palette.names)
    rows = [[line] for line in lines] if known.issuperset(lines) else split(without_comments(lines))
    if is_labelled := _has_pandas_labels(rows):
        rows = [row[1:] for row in rows[1:]]
    names = _names(set().union(*rows), known, palette or ())
    if any(cell != name for cell, name in names.items()):
        rows = [[names[cell] for cell in row] for row in rows]
    if not is_labelled and not is_quoted(lines):
        for doubt, is_sure in _headings(rows, known):
            if is_sure:
                raise InputError(doubt)
            warnings.warn(f"{path}: it is read as tiles, though {doubt}", Notice, stacklevel=2)
    return Level.from_rows(rows, layers=True)


def encode(level: Level, quoted: bool = False) -> bytes:
    names = ["'" + name if _ESCAPED.match(name) else name for name in level.tile_names]
    rows = rows_of(level, [*names, ""])
    marks = r"[;\t]|^ | $|^sep=|^# " + "| " * (len(rows[0]) == 1)
    quoted = quoted or any(re.search(marks, name) for name in names)
    quoted = quoted or any(is_sure for _, is_sure in _headings(rows, set()))
    if _has_pandas_labels(rows):
        rows[1][0] = "0.0"  # the same tile, but no index begins so
    file = io.StringIO()
    csv.writer(
        file, lineterminator="\n", quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL
    ).writerows(rows)
    return file.getvalue().encode()


def rows_of(level: Level, names: list[str]) -> list[list[str]]:
    """A level in other names, the last of which is for a hole. An empty row parts the layers."""
    rows: list[list[str]] = []
    for layer in np.array(names, object)[level.tiles.reshape(-1, *level.tiles.shape[-2:])]:
        rows += [[], *layer.tolist()]
    return rows[1:]


def _names(cells: set[str], known: set[str], tiles: Iterable[Tile]) -> dict[str, str]:
    """The name that each spelling in a table stands for."""
    others = {"true": "1", "false": "0"} if known >= {"0", "1"} else {}
    if (numbers := cells - {"nan"}) and all(re.fullmatch(_DECIMAL, cell) for cell in numbers):
        others["nan"] = ""  # how numpy writes a missing number
    for tile in tiles:  # an editor's own CSV has numbers for its tiles
        if (number := getattr(tile.origin, "csv_number", None)) is not None:
            others.setdefault(str(number), tile.name)
    names = {}
    for cell in cells:
        name = cell.strip() or cell
        if cell.startswith("'") and _ESCAPED.match(cell):
            name = cell[1:]
        elif cell in known:
            name = cell
        elif re.fullmatch(_DECIMAL, name) and float(name).is_integer():
            name = str(int(float(name)))
        names[cell] = name if name in known else others.get(name.lower(), name)
    return names


def _counts(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and all(cell == str(number) for number, cell in enumerate(cells))


def _first_column(rows: list[list[str]]) -> list[str]:
    return [row[0] if row else "" for row in rows]


def _has_pandas_labels(rows: list[list[str]]) -> bool:
    """Whether the rows are numbered below a header that names each column once."""
    corner, *header = rows[0] or [""]
    named = not corner and all(header) and len(set(header)) == len(header) > 1
    is_header = named or (_counts(header) and not corner.isdecimal())
    return is_header and _counts(_first_column(rows[1:]))


def _headings(rows: list[list[str]], known: set[str]) -> Iterable[tuple[str, bool]]:
    """Each sign that the first row or column is no part of the level, and whether it is sure."""
    for what, key, line, rest in (
        ("row", "header", rows[0], (cell for row in rows[1:] for cell in row)),
        ("column", "index", _first_column(rows), (cell for row in rows for cell in row[1:])),
    ):
        if _counts(line) and (others := set(rest)):
            numbers = {int(name) for name in others | known if re.fullmatch("[0-9]{1,18}", name)}
            counts_past_every_tile = len(line) - 1 > max(numbers | {1})
            doubt = (
                f"{what} 1 counts 0, 1, 2, ... like a heading; remove it ({key}=False in "
                "pandas) or, if these are tiles, put every cell in quotes"
            )
            yield doubt, len(line) >= _SURELY_COUNTING or counts_past_every_tile
    words = [cell for cell in rows[0] if cell]
    are_words = all((len(w) > 1 or w.isalpha()) and not NUMBER.fullmatch(w) for w in words)
    if are_words and len(set(words) - known) == len(words) > 0:
        below = set().union(*rows[1:]) - {""}
        if below and all(cell.lstrip("-").isdecimal() for cell in below):
            yield "row 1 is a heading over rows of numbers; remove it", True
