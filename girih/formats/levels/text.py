"""Levels as text and as CSV. In 3D an empty line parts the layers."""

import re
from pathlib import Path

from girih.formats.levels import tables
from girih.formats.saved import Saved
from girih.formats.tilesets import merrell
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.util.files import read_text


def read_csv(path: Path, palette: Palette | None) -> Level:
    return tables.parse(_lines(read_text(path)), palette)


def write_csv(saved: Saved) -> bytes:
    return tables.encode(saved.level)


def read_txt(path: Path, palette: Palette | None) -> Level:
    if merrell.is_model(text := read_text(path)):
        return merrell.parse(text)
    if _is_table(lines := _lines(text), palette):
        return tables.parse([line.removesuffix(", ") for line in lines], palette)  # Gumin's ends so
    return Level.from_rows(_without_stray_spaces(lines, palette), layers=True)


def write_txt(saved: Saved) -> bytes:
    """One character for each cell, or Merrell's model; CSV if those would not read back."""
    level = saved.level
    if merrell.all_labels(level.palette) and level.tiles.min() >= 0:
        return merrell.encode(level)
    if not _fits_characters(level.palette):
        return tables.encode(level, level.size[0] == 1 or not all(map(_is_word, level.tile_names)))
    lines = ["".join(row) for row in tables.rows_of(level, [*level.tile_names, " "])]
    if _is_table(lines, None) or _without_stray_spaces(lines, None) != lines:
        return tables.encode(level, quoted=True)
    return "\n".join([*lines, ""]).encode()


def _lines(text: str) -> list[str]:
    """A file's lines, less the blank ones at its end that are not as long as a row."""
    lines = text.strip("\n").split("\n")
    while not lines[-1].strip() and len(lines[-1]) != len(lines[0]):
        lines.pop()
    return lines


def _fits_characters(palette: Palette) -> bool:
    return all(len(name) == 1 and name not in "\r\n" for name in palette.names)


def _is_word(name: str) -> bool:
    return re.search(r"\w", name) is not None


def _is_table(lines: list[str], palette: Palette | None) -> bool:
    """Whether something parts the cells. If not, each character is one."""
    if tables.is_quoted(lines):
        return True
    if tables.is_spaced(lines := tables.without_comments(lines)):
        return not _may_be_digits([line for line in lines if line], palette)
    mark = tables.delimiter(lines[0])
    if palette is not None and not _fits_characters(palette):
        first = lines[0].strip()
        named = first in palette or all(len(word) > 1 and word in palette for word in first.split())
        return mark in first or first.startswith(('"', "'")) or (named and bool(first))
    if mark not in lines[0].strip() or (palette is not None and mark in palette):
        return False
    rows = [row for row in tables.split(lines) if row]
    names = set().union(*rows) - {""}
    ragged = len({len(line) for line in lines if line}) > 1
    return len(set(map(len, rows))) == 1 and bool(names) and (ragged or all(map(_is_word, names)))


def _may_be_digits(lines: list[str], palette: Palette | None) -> bool:
    """Whether lines of numbers are rather a digit or a space for each cell."""
    widths = min(len({len(trim(line)) for line in lines}) for trim in (str, str.rstrip))
    if widths > 1 or re.search(r"[^0-9 ]", "".join(lines)):
        return False
    if palette is not None and _fits_characters(palette):
        return " " in palette or not all(re.fullmatch(r"( *)\d( \1\d)+\s*", line) for line in lines)
    if len({len(line.split()) for line in lines}) > 1:
        return True
    columns = {tuple(number.end() for number in re.finditer(r"\d+", line)) for line in lines}
    return len(columns) > 1 and any("  " in line or line[0] == " " for line in lines)


def _without_stray_spaces(lines: list[str], palette: Palette | None) -> list[str]:
    """Spaces after lines of one width are stray, unless they make a column of a drawing."""
    trimmed = [line.rstrip(" \t") for line in lines]
    widths = {
        len(row)
        for row, line in zip(trimmed, lines, strict=True)
        if row or len(line) == len(lines[0])
    }
    drawn = " " in "".join(trimmed) or (palette is not None and " " in palette)
    even = len({len(line) for line in lines if line}) == 1
    return trimmed if len(widths) == 1 and not (drawn and even) else lines
