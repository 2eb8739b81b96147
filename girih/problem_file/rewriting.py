"""Writes changed tables into TOML text, keeping its comments; and merges two sets of changes."""

import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from copy import deepcopy
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, InlineTable, Table

from girih.errors import InputError

Tables = dict[str, Any]

_WIDTH = 100


def rewritten(text: str, tables: Tables) -> str:
    """The text with other tables. All else stays: comments, order and spelling."""
    document = tomlkit.parse(text if text.endswith("\n") or not text else text + "\n")
    _carry(tomllib.loads(text), tables, document)
    text = _with_comments(document.as_string(), text)
    if not _is_text_of(text, tables):
        raise InputError("these changes cannot be written into this file's layout")
    return text


def merged(base: Tables, mine: Tables, theirs: Tables) -> Tables:
    """Both sets of changes to some tables. Where they change the same value, `theirs` holds."""
    _carry(base, mine, theirs := deepcopy(theirs))
    return theirs


def _with_comments(new: str, old: str) -> str:
    """Put back the comments that tomlkit deletes with a table, even those that head the next."""
    before, after = (text.removesuffix("\n").split("\n") for text in (old, new))
    lost = Counter(line for line in before if line.lstrip().startswith("#")) - Counter(after)
    if not lost:
        return new
    lines = []
    for action, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
        for line in before[start:end] if action != "equal" else ():
            lines += [line] * (lost[line] > 0)
            lost[line] -= 1
        lines += after[first:last]
    return "\n".join([*lines, *lost.elements(), ""])


def _is_text_of(text: str, tables: Tables) -> bool:
    try:
        written = tomllib.loads(text)
    except ValueError:
        return False
    return all((written.get(key) or 0) == (tables.get(key) or 0) for key in written | tables)


def _carry(old: Mapping[str, Any], new: Mapping[str, Any], into: MutableMapping[str, Any]) -> None:
    """Apply the changes from `old` to `new`, except to values that `into` has changed itself."""
    with _above_comments(into):
        for key in {**old, **new}:
            before, after, there = old.get(key), new.get(key), into.get(key)
            if before == after:
                continue
            if isinstance(after, dict) and isinstance(there, Mapping):
                _carry(before if isinstance(before, dict) else {}, after, into[key])
            elif key == "constraint" and isinstance(there, list):
                _carry_entries(before or [], after or [], there)
            elif key == "constraint" and after:
                into[key] = _item([entry for entry in after if entry not in (before or [])], into)
            elif _plain(there) != before:
                continue
            elif after is None:
                del into[key]
            else:
                into[key] = _item(after, into)


def _carry_entries(old: list[Any], new: list[Any], into: list[Any]) -> None:
    there, at = [*map(_plain, into)], 0
    for before, after in _aligned(old, new):
        if before is None:
            _insert(into, at, after)
            there.insert(at, after)
            at += 1
        elif before in there[at:]:
            at = there.index(before, at)
            if after is None:
                del into[at], there[at]
            else:
                _carry(before, after, into[at])
                at += 1


def _aligned(old: list[Any], new: list[Any]) -> Iterator[tuple[Any, Any]]:
    """In order, each entry as it was and as it is; None for one that has come or gone."""
    matcher = SequenceMatcher(None, [*map(repr, old)], [*map(repr, new)], autojunk=False)
    for action, start, end, first, last in matcher.get_opcodes():
        gone, come = old[start:end], new[first:last]
        if action == "equal":
            yield from zip(gone, come, strict=True)
            continue
        while gone and come:
            fit = _likeness(gone[0], come[0])
            if any(_likeness(gone[0], later) > fit for later in come[1:2]):
                yield None, come.pop(0)
            elif not fit or any(_likeness(later, come[0]) > fit for later in gone[1:2]):
                yield gone.pop(0), None
            else:
                yield gone.pop(0), come.pop(0)
        yield from zip_longest(gone, come)


def _likeness(first: Tables, second: Tables) -> int:
    same = [key for key, value in first.items() if second.get(key) == value]
    return len(same) * ("kind" in same)


def _insert(entries: list[Any], at: int, entry: Tables) -> None:
    if not isinstance(entries, AoT):
        entries.insert(at, _item(entry, entries))
        return
    table = tomlkit.table()
    _carry({}, entry, table)
    with _above_comments(entries[at - 1] if at else None, onto=table):
        entries.insert(at, table)
        table.trivia.indent = "\n" * bool(at)


@contextmanager
def _above_comments(table: Any, onto: Table | None = None) -> Iterator[None]:
    """Set aside the comments that end a table: they head the next one."""
    body, tail = table.value.body if isinstance(table, Table) else [], []
    while body and body[-1][0] is None and body[-1][1].as_string():
        tail.append(body.pop())
    yield
    (body if onto is None else onto.value.body).extend(reversed(tail))


def _plain(value: Any) -> Any:
    return value.unwrap() if hasattr(value, "unwrap") else value


def _item(value: Any, parent: Any) -> Any:
    """A value as it is written in a parent: only the top level has tables with headings."""
    if type(parent) in (dict, list):
        return deepcopy(value)
    if isinstance(parent, tomlkit.TOMLDocument) and isinstance(value, list):
        entries = tomlkit.aot()
        for entry in value:
            entries.append(_item(entry, parent))
        return entries
    if isinstance(value, dict):
        is_heading = isinstance(parent, tomlkit.TOMLDocument)
        table = tomlkit.table() if is_heading else tomlkit.inline_table()
        _carry({}, value, table)
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(_item(part, array) for part in value)
        is_long = len(array.as_string()) > _WIDTH
        return array.multiline(is_long and not isinstance(parent, Array | InlineTable))
    return value
