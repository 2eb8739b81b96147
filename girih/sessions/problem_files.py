"""A problem file that a program edits while other programs may edit it too."""

import codecs
import glob
import os
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from girih.api.loading import load
from girih.api.result import Result
from girih.errors import InputError, unknown
from girih.formats.ldtk.writing import project_files
from girih.formats.levels.registry import (
    encode,
    has_ending,
    is_project,
    read_level,
    require_outputs,
)
from girih.formats.links import link_from
from girih.models.constraints.kinds import Pin
from girih.models.level import Level
from girih.models.problem import Problem
from girih.problem_file.loader import TABLE_OF_FLAG, tables_of, with_flags
from girih.problem_file.rewriting import Tables, merged, rewritten
from girih.problem_file.schema import PATH_KEYS, ProblemTables, convert
from girih.sessions.strokes import LOCK
from girih.util import files
from girih.util.files import AnyPath, naming
from girih.util.watching import Watched

_PIN_NAMES = {None: "painted in the studio", LOCK: "locked in the studio"}
_DRAWING = "the drawing to complete"


class ProblemFile:
    """The tables of a problem file, or those that a sample or tileset stands for.

    `flags` are keywords of `load`, and become tables too. Nothing is written until a save.
    """

    tables: Tables
    """Plain data to edit. Its paths start from `folder`."""
    pins: Sequence[Pin]
    """Those of a `Session`. They are saved as constraints, and read back as pins."""
    path: Path | None
    """The TOML file, once there is one."""

    def __init__(self, source: AnyPath, **flags: Any) -> None:
        self.source = Path(source).absolute()
        self.folder = self.source.parent
        self.path = self.source if has_ending(self.source, ".toml") else None
        self.tables, self.pins = {}, ()
        self._saved, self._content = Tables(), b""  # as the file has them
        self.inputs: set[Path] = set()
        """The files that the last `load` read, or looked for."""
        self.levels: dict[Path, Level] = {}
        """The levels that were saved or given as `repair`, as their files last had them."""
        self._disk = Watched()
        self._flags = {flag: value for flag, value in flags.items() if value is not None}
        with naming(Path(source)):
            self.source.stat()
            self.reread()
            if self.path is None:
                [(name, _)] = tables_of(self.source, self._flags).items()
                self.tables = {name: {"path": self.source.name}}
                self._saved = deepcopy(self.tables)
            self._take_flags()

    @property
    def is_saved(self) -> bool:
        """Whether the tables and pins are those that its file gives."""
        return self._whole() == self._saved

    def load(self, tables: Tables | None = None) -> Problem:
        """The problem of `tables`, by default its own, without the pins."""
        tables, flags = self.tables if tables is None else tables, dict(self._flags)
        entries = [one for one in tables.get("constraint", []) if one.get("enabled", True)]
        if not any(entry.get("name") == _DRAWING for entry in entries):
            flags = {flag: value for flag, value in flags.items() if flag == "repair"}
        if flags:  # a level that is edited brings its size, and the rest of its editor's file
            flags["size"] = tables.get("grid", {}).get("size")
        with files.recording_inputs() as inputs:
            try:
                problem = load(tables, folder=self.folder, **flags)
            finally:
                # A blank link leads to a folder, which any save beside the problem would change.
                read = (path for path in inputs if not path.is_dir())
                self.inputs = {Path(os.path.normpath(path.absolute())) for path in read}
                self._disk.watch(self.inputs)
        if "repair" in flags:
            settings = dict(problem.settings)
            self.levels.setdefault(flags["repair"], settings.pop("repair"))
            return replace(problem, settings=settings)
        twice = str(flags.get("complete"))
        return problem.with_constraints(one for one in problem.constraints if one.name != twice)

    def changed(self) -> set[Path]:
        """The files that it has read or saved, and that another program has changed since.

        A change is listed once, by the first call that finds it no longer under way.
        """
        return self._disk.changed() & {*self.inputs, *self.levels, self.path}

    def reread(self) -> None:
        """Take the file's new text. Unsaved edits stay, unless it changes the same value."""
        if self.path is None:
            return
        self._disk.watch([self.path])
        with naming(self.path):
            content = self.path.read_bytes()
            theirs = files.read_tables(self.path, tomllib.loads, "TOML")
            convert(theirs, ProblemTables)
            theirs = _rebased(theirs, self.path.parent, self.folder)
            mine = self._whole()
            tables = merged(self._saved, mine, theirs)
            if not all(isinstance(entry, dict) for entry in tables.get("constraint", [])):
                raise InputError("each constraint must be a table")
            pins = [entry for entry in tables.get("constraint", []) if _is_pin(entry)]
            if pins != [entry for entry in mine.get("constraint", []) if _is_pin(entry)]:
                self.pins = tuple(map(_pin_of, pins))
        self.tables = _with_constraints(
            tables, [entry for entry in tables.get("constraint", []) if not _is_pin(entry)]
        )
        self._saved, self._content = theirs, content
        self._disk.own({self.path: content})

    def reread_level(self, path: Path, problem: Problem) -> tuple[Level, Level]:
        """One of `levels` as it was, and as its file has it now."""
        before, now = self.levels[path], read_level(path, problem.palette)
        with naming(path):
            problem.grid.require_shape(now.tiles.shape, "the level")
        self.levels[path] = now
        return before, now

    def save(self, path: AnyPath | None = None, replace: bool = False) -> None:
        """Write the tables and pins as TOML, with the comments of the file. See `save_level`."""
        target = Path(path or self.path or self.source.with_suffix(".toml")).absolute()
        files.by_ending({".toml": None}, target, "save a problem as")
        whole, text = self._whole(), self._content.decode("utf-8-sig")
        with naming(target):
            tables = _rebased(whole, self.folder, target.parent)
            new = rewritten(re.sub("\r\n?", "\n", text), tables)
            content = new.replace("\n", "\r\n" if "\r\n" in text else "\n").encode()
        content = codecs.BOM_UTF8 * self._content.startswith(codecs.BOM_UTF8) + content
        self._disk.write({target: content}, replace, self.inputs)
        self.path, self._saved, self._content = target, deepcopy(whole), content

    def save_level(
        self, result: Result, path: AnyPath, scale: int = 1, replace: bool = False
    ) -> None:
        """`result.save`, which replaces neither an input nor a file that has changed on disk.

        Another file that is in the way raises `FileExistsError`, unless `replace` is true.
        """
        require_outputs([path := Path(path).absolute()])
        updated = project_files(result.problem.palette)
        updated += [self._flags["repair"]] if "repair" in self._flags else []
        self._disk.write(encode(result.saved(scale), [path]), replace, self.inputs, updated)
        with suppress(InputError):  # not every picture can be read back
            if not is_project(path):
                self.levels[path] = read_level(path, result.problem.palette)

    def copy(self, root: Path, folder: Path) -> None:
        """Copy the files that it reads within `root` to a new folder, and go on from there."""
        read = {*self.inputs, self.source}
        inside = [path for path in read if path.is_relative_to(root) and path.is_file()]
        top = os.path.commonpath([self.folder, *(path.parent for path in inside)])

        def moved(path: Any) -> Any:
            is_inside = isinstance(path, Path) and path.is_relative_to(top)
            return folder.absolute() / path.relative_to(top) if is_inside else path

        with naming(folder):
            folder.mkdir()
            for path in inside:
                moved(path).parent.mkdir(parents=True, exist_ok=True)
                moved(path).write_bytes(path.read_bytes())
        self.source, self.folder, self.path = map(moved, (self.source, self.folder, self.path))
        self._flags = {flag: moved(value) for flag, value in self._flags.items()}
        self.inputs = set(map(moved, self.inputs))
        self._disk.watch(self.inputs)
        self._disk.own({self.path: self._content} if self.path else {})

    def _whole(self) -> Tables:
        pins = map(_table_of, self.pins)
        return _with_constraints(self.tables, [*self.tables.get("constraint", []), *pins])

    def _take_flags(self) -> None:
        """Write the flags into the tables. Those about a level to edit are kept for `load`."""
        given, added = dict(self._flags), []
        for flag in given.keys() - {*TABLE_OF_FLAG, "connected", "complete", "repair"}:
            raise unknown("option", flag, [*TABLE_OF_FLAG, "connected", "complete", "repair"])
        self._flags = {
            flag: Path(given[flag]).absolute() for flag in given.keys() & {"complete", "repair"}
        }
        if self._flags:
            grid = load(self.source, **given).grid
            given |= {"size": grid.size, "kind": grid.kind, "stagger": grid.stagger}
        if drawing := self._flags.get("complete"):
            free = {"free": given.pop("free")} if "free" in given else {}
            self._flags |= free
            added.append({"name": _DRAWING, "kind": "pin", "level": self._link(drawing)} | free)
        if "connected" in given:
            added.append({"kind": "connected", "tiles": given["connected"]})
        plain = {
            flag: self._link(value) if flag in PATH_KEYS else np.asarray(value).tolist()
            for flag, value in given.items()
            if flag in TABLE_OF_FLAG and value is not None
        }
        tables = with_flags(self.tables, plain)
        self.tables = _with_constraints(tables, [*tables.get("constraint", []), *added])

    def _link(self, path: AnyPath) -> str:
        return link_from(self.folder / self.source.name, Path(path).absolute())


def _with_constraints(tables: Tables, entries: list[Tables]) -> Tables:
    others = {name: table for name, table in tables.items() if name != "constraint"}
    return others | ({"constraint": entries} if entries else {})


def _is_pin(entry: Tables) -> bool:
    """Whether it is a session's pin, as `_table_of` writes them."""
    keys = {"kind", "name", "tiles", "at", "rect", "rows", "free", "mask"}
    is_plain = entry.keys() <= keys and not isinstance(entry.get("mask"), str)
    return entry.get("kind") == "pin" and entry.get("name") in [*_PIN_NAMES.values()] and is_plain


def _pin_of(entry: Tables) -> Pin:
    name = LOCK if entry["name"] == _PIN_NAMES[LOCK] else None
    return convert({key: entry[key] for key in entry if key != "kind"} | {"name": name}, Pin)


def _table_of(pin: Pin) -> Tables:
    keys = {key: value for key, value in structs.asdict(pin).items() if value is not None}
    if isinstance(mask := keys.get("mask"), np.ndarray):
        layers = np.where(mask, "#", ".").reshape(-1, *mask.shape[-2:])
        keys["mask"] = ["".join(row) for layer in layers for row in ("", *layer)][1:]
    keys.pop("name", None)
    return {"name": _PIN_NAMES[LOCK if pin.name == LOCK else None], "kind": "pin", **keys}


def _rebased(value: Any, old: Path, new: Path, is_path: bool = False) -> Any:
    """Tables whose paths start from one folder, for a file in another."""
    if isinstance(value, dict):
        return {key: _rebased(part, old, new, key in PATH_KEYS) for key, part in value.items()}
    if isinstance(value, list):
        return [_rebased(part, old, new, is_path) for part in value]
    if not is_path or old == new or not isinstance(value, str) or not value.strip("./"):
        return value
    # Some of those keys also take rows, or the names of tiles.
    is_file = os.path.exists(old / value) or any(glob.iglob(value, root_dir=old, recursive=True))  # noqa: PTH110, PTH207
    if not is_file or Path(value).is_absolute():
        return value
    return link_from(new / "file", Path(os.path.normpath(old / value)))
