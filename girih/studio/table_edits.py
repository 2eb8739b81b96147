"""The page's edits of a problem's tables: constraints, tags, shares and settings."""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from pathlib import PureWindowsPath
from typing import Any, Literal

import girih
from girih.studio.commands import command
from girih.studio.editor import Editor, Tables, switched


class TableEdits:
    """Each edit makes new tables, and leaves the old ones as they are, for undo."""

    def __init__(self, editor: Editor) -> None:
        self._editor, self._file = editor, editor.file

    @command
    def constrain(self, old: Tables | None, new: Tables | None) -> None:
        """Add, change or remove a constraint. It is known by its keys, as its place may change."""
        entries = list(self._file.tables.get("constraint", []))
        _require_storable(new, old)
        at = len(entries) if old is None else self._number(old)
        entries[at : at + 1] = [] if new is None else [new]
        self._editor.apply(self._file.tables | {"constraint": entries})

    @command
    def switch(self, entry: Tables, enabled: bool) -> None:
        self._editor.apply(switched(self._file.tables, self._number(entry), enabled))

    @command
    def set(
        self, table: Literal["grid", "sample", "solve", "shares"], key: str, value: Any
    ) -> None:
        """None takes the key out."""
        _require_storable([value] * (value is not None), None)
        tables = deepcopy(self._file.tables)
        if table == "shares":  # a tile's own table may have it too
            tables.get("tiles", {}).get(key, {}).pop("share", None)
        if (table, key) == ("grid", "size") and isinstance(value, int):  # as with --size
            value = [value, value]
        tables.setdefault(table, {})[key] = value
        if value is None:
            del tables[table][key]
        if key == "model" and value != "overlapping" and table == "sample":
            tables[table].pop("n", None)
        # The level may well stay valid under another share or model, but it would not show them.
        self._editor.apply(_without_empty(tables, table), redraw=table in ("shares", "sample"))

    @command
    def use_backend(self, name: str) -> None:
        """Choose a backend, and make the level of this seed again with it."""
        editor, base = self._editor, self._editor.session.base
        self.set("solve", "backend", name)
        try:
            editor.attempt(partial(editor.session.new_seed, editor.session.seed))
        except girih.Unsupported:
            if editor.session.base is not base:
                editor.undo()
            raise

    @command
    def tag(self, tag: str, name: str) -> None:
        """Give a tile or piece a tag, or take it away."""
        if not (tag := tag.strip()):
            raise girih.InputError("name the tag first")
        tables, palette = deepcopy(self._file.tables), self._editor.session.base.palette
        tags = tables.setdefault("tags", {})
        given = _listed(tags.get(tag, []))

        def is_tagged(palette: Any) -> bool:
            return tag in palette and bool(palette.select(tag)[palette.select(name)].all())

        if not is_tagged(palette):
            tags[tag] = [*given, name]
        else:
            tags[tag] = given = [one for one in given if str(one) != name]
            if given and palette.select(given, in_stacks=True)[palette.select(name)].any():
                tags[tag] = {"all": given, "not": name}
            elif not given:
                del tags[tag]
            if tag in _listed((own := tables.get("tiles", {}).get(name, {})).get("tags", [])):
                own["tags"] = [other for other in _listed(own["tags"]) if other != tag]
            if is_tagged(self._file.load(tables).palette):
                raise girih.InputError(
                    f'"{name}" has the tag "{tag}" from its tileset, or along with its variants; '
                    "take it away there"
                )
        self._editor.apply(_without_empty(tables, "tags"))

    def _number(self, entry: Tables) -> int:
        entries: list[Tables] = self._file.tables.get("constraint", [])
        if entry not in entries:
            raise girih.InputError("that constraint has changed meanwhile; look at it again")
        return entries.index(entry)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _without_empty(tables: Tables, name: str) -> Tables:
    return {key: table for key, table in tables.items() if table or key != name}


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield value


def _require_storable(new: Any, old: Any) -> None:
    """TOML has no null. And a form names no file beyond the problem's folder."""
    for leaf in {*_leaves(new or [])} - {*_leaves(old or [])}:
        if leaf is None:
            raise girih.InputError("a value is missing")
        path = PureWindowsPath(str(leaf))  # it knows both kinds of slash
        if (path.anchor or ".." in path.parts) and any(map(str.isalnum, str(leaf))):
            raise girih.InputError(f'"{leaf}" lies beyond the folder; name it in the file itself')
