"""Potentials from the tables `[potentials]` and `[[score]]`, with the files that they name."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PIL import Image

from girih.errors import InputError
from girih.formats import images
from girih.formats.levels.npy import read_array
from girih.formats.levels.registry import read_level
from girih.models.fields.couplings import PairFactors
from girih.models.fields.potentials import Potentials, Score, default_coupling, stated_pairs
from girih.models.problem import Problem
from girih.models.rules.authored import Entry
from girih.models.tiles.palette import Palette
from girih.problem_file.region_tables import with_region_read
from girih.problem_file.schema import PotentialsTable, ProblemTables, convert
from girih.util.arrays import Floats
from girih.util.files import by_ending, located, naming


def with_potentials(problem: Problem, tables: ProblemTables, folder: Path) -> Problem:
    """The problem with its soft tables. A pair potential of 0 becomes a rule of adjacency."""
    rules, grid = problem.rules, problem.grid
    pairs: dict[str, PairFactors] = {}
    seeks_patches = False
    if tables.potentials is not None:
        with naming("[potentials]"):
            table = convert(tables.potentials, PotentialsTable)
            same = table.same
            if same == "auto" or (same is None and table.pairs is None):
                seeks_patches = True
                same = default_coupling(len(rules.palette), grid)
            entries = [_pair(entry) for entry in table.pairs or ()]
            rules, pairs = stated_pairs(rules, grid.axes, 1.0 if same is None else same, entries)
    scores = []
    for number, entry in enumerate(tables.score, 1):
        with naming(f"score {number}"):
            scores.append(_score(entry, rules.palette, folder))
    potentials = Potentials(pairs, tuple(scores), seeks_patches)
    problem = replace(problem, rules=rules, potentials=potentials)
    _ = problem.cell_factors  # checks the scores while the file can still be named
    return problem


def _pair(entry: list[Any]) -> tuple[Entry, float]:
    if (
        len(entry) not in (3, 4)
        or not isinstance(entry[-1], int | float)
        or any(isinstance(part, float) for part in entry[:-1])
    ):
        raise InputError(f'{entry} must be [a, b, factor] or such as [a, "above", b, factor]')
    return entry[:-1], float(str(entry[-1]))  # by way of text, a huge integer is infinite


def _score(entry: Any, palette: Palette, folder: Path) -> Score:
    if isinstance(entry, Score):
        entry = msgspec.structs.asdict(entry)
    if not isinstance(entry, Mapping):
        raise InputError("it must be a table")
    table = with_region_read(entry, folder)
    if "map" in table:
        table["map"] = read_map(located(table["map"], folder))
    if "level" in table:
        table["level"] = read_level(located(table["level"], folder), palette)
    return convert(table, Score)


def read_map(source: Any) -> Floats:
    """A number for each cell. Pictures and arrays of bytes run from 0 at black to 1 at white."""
    if isinstance(source, Path):
        readers: dict[str, Any] = dict.fromkeys(images.ENDINGS, images.open_image)
        with naming(source):
            return read_map(by_ending(readers | {".npy": read_array}, source, "read")(source))
    if isinstance(source, Image.Image) and source.mode.startswith(("I", "F")):
        source = np.asarray(source, float) / (1 if source.mode == "F" else 2**16 - 1)
    elif images.is_picture(source):
        source = np.asarray(Image.fromarray(images.pixels_of(source)).convert("L"))
    try:
        values = np.array(source, float)
    except (TypeError, ValueError):
        raise InputError("a map must be a picture or an array of numbers") from None
    return values / 255 if getattr(source, "dtype", None) == np.uint8 else values
