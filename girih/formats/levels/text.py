"""Levels as text and as CSV. In 3D an empty line parts the layers."""

import csv
import io
import re
from pathlib import Path

from girih.errors import InputError
from girih.formats.saved import Saved
from girih.formats.tilesets import merrell
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.util.files import read_text

# A spreadsheet would run these as formulas; an apostrophe in front keeps them text.
_FORMULA = re.compile(r"(?!-[0-9]+\Z)'*[=+\-@\t\r]")
# numpy and pandas write whole numbers so.
_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+([eE][+-]?[0-9]+)?|[eE]\+[0-9]+)")


def read_txt(path: Path, palette: Palette | None) -> Level:
    if merrell.is_model(text := read_text(path)):
        return merrell.parse(text)
    lines = _lines(path)
    if palette is None:
        return Level.from_rows(_without_stray_spaces(lines), layers=True)
    lone_name = lines[0] in palette or lines[0].startswith(('"', "'"))
    if not _fits_characters(palette) and ("," in lines[0] or lone_name):
        return _from_csv([line.removesuffix(", ") for line in lines], palette)  # Gumin's ends so
    blank = " " if " " in palette else ""
    lines = lines if blank else _without_stray_spaces(lines)
    rows = [[blank if name == " " else name for name in line] for line in lines]
    return Level.from_rows(rows, layers=True)


def _without_stray_spaces(lines: list[str]) -> list[str]:
    """Spaces that only ever end lines of one width are stray, not cells."""
    trimmed = [line.rstrip(" \t") for line in lines]
    widths = {
        len(row)
        for row, line in zip(trimmed, lines, strict=True)
        if row or len(line) == len(lines[0])
    }
    return trimmed if len(widths) == 1 and " " not in "".join(trimmed) else lines


def write_txt(saved: Saved) -> bytes:
    """One character for each cell or, if some name is longer, the same as CSV.

    A level that was learnt from one of Merrell's models is written as one.
    """
    if merrell.all_labels(saved.level.palette):
        return merrell.encode(saved.level)
    if not _fits_characters(saved.level.palette):
        return write_csv(saved)
    rows = _rows(saved.level, [*saved.level.tile_names, " "])
    return "".join("".join(row) + "\n" for row in rows).encode()


def read_csv(path: Path, palette: Palette | None) -> Level:
    return _from_csv(_lines(path), palette)


def write_csv(saved: Saved) -> bytes:
    names = ["'" + name if _FORMULA.match(name) else name for name in saved.level.tile_names]
    plain = not any(re.search(r"[;\t]|^ | $", name) for name in names)
    file = io.StringIO()
    writer = csv.writer(
        file, lineterminator="\n", quoting=csv.QUOTE_MINIMAL if plain else csv.QUOTE_ALL
    )
    writer.writerows(_rows(saved.level, [*names, ""]))
    return file.getvalue().encode()


def _lines(path: Path) -> list[str]:
    """A file's lines, less the blank ones at its end that are not as long as a row."""
    lines = read_text(path).strip("\n").split("\n")
    while not lines[-1].strip() and len(lines[-1]) != len(lines[0]):
        lines.pop()
    return lines


def _fits_characters(palette: Palette) -> bool:
    return all(len(name) == 1 and name not in "\r\n" for name in palette.names)


def _rows(level: Level, names: list[str]) -> list[list[str]]:
    rows: list[list[str]] = []
    for layer in level.tiles.reshape(-1, *level.tiles.shape[-2:]).tolist():
        rows += [[], *([names[tile] for tile in row] for row in layer)]
    return rows[1:]


def _from_csv(lines: list[str], palette: Palette | None) -> Level:
    def name_of(cell: str) -> str:
        if palette is None or cell not in palette:
            cell = cell.strip() or cell
            if _DECIMAL.fullmatch(cell) and float(cell).is_integer():
                return str(int(float(cell)))
        return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

    # Spreadsheets part cells by semicolons or tabs where the comma is the decimal mark.
    unquoted = re.sub(r'"[^"]*"', "", lines[0])
    delimiter = next((mark for mark in ",;\t" if mark in unquoted), ",")
    try:
        rows = list(
            csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
        )
    except csv.Error as error:
        raise InputError(f"cannot read the CSV: {error}") from None
    names = {cell: name_of(cell) for cell in set().union(*rows)}
    rows = [[names[cell] for cell in row] for row in rows]
    if palette is None and _has_heading(rows):
        raise InputError("row 1 is a heading over rows of numbers; remove it")
    return Level.from_rows(rows, layers=True)


def _has_heading(rows: list[list[str]]) -> bool:
    """Whether the first row has only words, none of them twice, and the rest only numbers."""
    words, rest = [cell for cell in rows[0] if cell], set().union(*rows[1:]) - {""}
    return (
        len(set(words)) == len(words) > 0
        and all(len(word) > 1 and not word.lstrip("-").isdecimal() for word in words)
        and bool(rest)
        and all(cell.lstrip("-").isdecimal() for cell in rest)
    )
