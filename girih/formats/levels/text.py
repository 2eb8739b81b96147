"""Levels as text and as CSV. In 3D an empty line parts the layers."""

import re
from pathlib import Path

from girih.errors import InputError
from girih.formats.levels import tables
from girih.formats.saved import Saved
from girih.formats.tilesets import merrell
from girih.models.level import Level, characters
from girih.models.tiles.palette import Palette
from girih.util.files import read_text


def read_csv(path: Path, palette: Palette | None) -> Level:
    return tables.parse(_lines(read_text(path)), palette, path)


def write_csv(saved: Saved) -> bytes:
    return tables.encode(saved.level)


def read_txt(path: Path, palette: Palette | None) -> Level:
    if merrell.is_model(text := read_text(path)):
        return merrell.parse(text)
    lines = _lines(text)
    if (is_table := _is_table(lines, palette)) is None:
        raise InputError(
            "this may be names between spaces, or a character for each cell; for names, "
            "save it as .csv, and for characters, put another one in place of the spaces"
        )
    if is_table:
        lines = [line.removesuffix(", ") for line in lines]  # Gumin's end so
        return tables.parse(lines, palette, path)
    return Level.from_rows(_without_stray_spaces(lines, palette), layers=True)


def write_txt(saved: Saved) -> bytes:
    """One character for each cell, or Merrell's model; CSV if those would not read back."""
    level, has_holes = saved.level, saved.level.tiles.min() < 0
    if merrell.all_labels(level.palette) and not has_holes:
        return merrell.encode(level)
    if not _fits_characters(level.palette):
        return tables.encode(level, level.size[0] == 1 or not all(map(_is_word, level.tile_names)))
    lines = ["".join(row) for row in tables.rows_of(level, [*level.tile_names, " "])]
    reads_back = _is_table(lines, None) is False and _without_stray_spaces(lines, None) == lines
    if not reads_back or (has_holes and " " in level.palette):
        return tables.encode(level, quoted=True)
    return "\n".join([*lines, ""]).encode()


def _lines(text: str) -> list[str]:
    """A file's lines, less the blank ones at its end that are not as long as a row."""
    lines = text.strip("\n").split("\n")
    while not lines[-1].strip() and len(lines[-1]) != len(lines[0]):
        lines.pop()
    return lines


def _fits_characters(palette: Palette) -> bool:
    return all(
        list(characters(f" {name} ")) == [" ", name, " "] and name not in "\r\n"
        for name in palette.names
    )


def _is_word(name: str) -> bool:
    return re.search(r"\w", name) is not None


def _is_table(lines: list[str], palette: Palette | None) -> bool | None:
    """Whether something parts the cells, or each character is one. None if it may be either."""
    if tables.is_quoted(lines):
        return True
    lines = tables.without_comments(lines)
    mark, first = tables.delimiter(lines), lines[0].strip()
    if palette is not None and not _fits_characters(palette):
        words = " ".join(lines).split() if mark == " " else [first]
        is_name = any(len(word) > 1 and word.removeprefix("'") in palette for word in words)
        if is_name or first.startswith('"') or (mark != " " and mark in first):
            return True
    if mark not in first or (palette is not None and mark in palette):
        return False
    rows, lines = [row for row in tables.split(lines) if row], [line for line in lines if line]
    if not (names := set().union(*rows) - {""}) or len(set(map(len, rows))) > 1:
        return False
    are_numbers = all(map(tables.NUMBER.fullmatch, names))
    is_large = len(rows) > 1 and len(rows[0]) > 2
    alternate = re.compile(rf"( *)[^\s{mark}]({mark}\1[^\s{mark}])+\s*")
    if all(map(alternate.fullmatch, lines)) and (are_numbers or is_large):
        return True  # nobody draws the same character in every other column
    is_ragged = all(
        len({len(characters(trim(line))) for line in lines}) > 1 for trim in (str, str.rstrip)
    )
    if mark != " ":
        return is_ragged or all(map(_is_word, names))
    if are_numbers:
        return is_ragged or not all(map(str.isdecimal, names)) or _are_numbers(lines, palette)
    if all(map(_is_word, names)) and any(len(set(name)) > 2 for name in names):
        return is_ragged or (None if palette is None else False)
    return False


def _are_numbers(lines: list[str], palette: Palette | None) -> bool:
    """Whether digits and spaces are set out as `savetxt` does it, and not drawn."""
    ends = {tuple(number.end() for number in re.finditer(r"\d+", line)) for line in lines}
    is_tidy = len(ends) == 1 or all(line.rstrip() == " ".join(line.split()) for line in lines)
    return is_tidy and (palette is None or not _fits_characters(palette))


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
