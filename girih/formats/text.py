"""Levels as text: one character for each cell, or names between commas."""

from pathlib import Path

from girih.formats.files import read_text
from girih.models.level import Level
from girih.models.tiles import Palette


def read(path: Path, palette: Palette | None) -> Level:
    lines = read_text(path).strip("\n").split("\n")
    return Level.from_rows(lines)
