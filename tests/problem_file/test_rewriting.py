"""Edits are carried into a file's text, and into another version of its tables."""

import random
import re
import tomllib
from copy import deepcopy
from pathlib import Path

import pytest

from girih.problem_file.rewriting import merged, rewritten

SAMPLES = sorted((Path(__file__).parents[2] / "samples").rglob("*.toml"))
TEXT = """\
# My coast

[grid]
size = [8, 8]  # small

# The sea comes first
[[constraint]]
kind = "pin"  # not a ban
tiles = "W"
sides = "all"

# Then land
[[constraint]]
kind = "count"
tiles = "L"
min = 3  # or so

# The tiles
[tiles]
W = {}
L = { share = "20%" }
"""
LAYOUTS = [
    "",
    "# only a comment",
    'tags.a = "x"  # dotted\ngrid.size = [4, 4]\n[tiles]\nx = {}\n',
    'constraint = []  # none\ngrid = { size = [4, 4] }\ntags = { a = "x" }\n',
    'constraint = [\n  # first\n  { kind = "ban", tiles = "x" },\n  { kind = "pin" }\n]\n',
    '[[constraint]]\nkind = "ban"\n# between\n[tiles.x]\n[[constraint]]\nkind = "pin"\n# last',
    '[tiles.x]\nshare = "5%"\n[grid]\n# apart\n[tiles.y]\nweight = 2\n',
    '[[constraint]]\nkind = "path"\n# how\n[constraint.moves]\nsolid = "x"\n# next\n[grid]\n',
    '  [[ constraint ]]  # spaced\n    kind = "ban"\n    tiles.not = "x"\n# end\n',
]


def edited(text, edit):
    tables = tomllib.loads(text)
    edit(tables)
    return rewritten(text, tables)


def test_a_changed_value_keeps_its_comment():
    new = edited(TEXT, lambda tables: tables["constraint"][1].update(min=5))
    assert new == TEXT.replace("min = 3", "min = 5")


def test_a_new_key_goes_above_the_next_tables_comment():
    new = edited(TEXT, lambda tables: tables["constraint"][0].update(enabled=False))
    assert new == TEXT.replace('sides = "all"\n', 'sides = "all"\nenabled = false\n')


def test_a_new_constraint_follows_the_others():
    entry = {"kind": "ban", "tiles": {"not": "W"}}
    new = edited(TEXT, lambda tables: tables["constraint"].append(entry))
    added = '[[constraint]]\nkind = "ban"\ntiles = {not = "W"}\n\n'
    assert new == TEXT.replace("# The tiles", added + "# The tiles")


def test_a_removed_constraint_leaves_the_next_tables_comment():
    new = edited(TEXT, lambda tables: tables["constraint"].pop())
    assert "count" not in new and "# The tiles\n[tiles]" in new


def random_edit(tables, chance):
    entries = tables.setdefault("constraint", [])
    name = chance.choice(["x", "a b", '"', "#fff", "é.\\", "7"])
    action = chance.choice(["add", "add", "remove", "change", "switch", "set", "unset"])
    table = tables.setdefault(chance.choice(["tags", "shares", "grid", "solve"]), {})
    if action == "add":
        rows = [[name, ""] * 20] * 3
        keys = [{"rows": rows}, {"tiles": {"all": [name]}}, {"moves": {"solid": name}}]
        entry = {"kind": chance.choice(["pin", "path"]), **chance.choice(keys)}
        entries.insert(chance.randint(0, len(entries)), entry)
    elif action == "set":
        table[name] = chance.choice(["5%", [name, "y"], {"all": name, "not": "y"}, True])
    elif action == "unset" and table:
        del table[chance.choice(list(table))]
    elif entries and action == "remove":
        del entries[chance.randrange(len(entries))]
    elif entries:
        keys = {"enabled": False} if action == "switch" else {"tiles": [name, "z"]}
        chance.choice(entries).update(keys)
    return {key: table for key, table in tables.items() if table}


def own_lines(text):
    return re.findall(r"^ *(#.*)", text, re.MULTILINE)


@pytest.mark.parametrize("text", [TEXT, *LAYOUTS, *SAMPLES[::3]], ids=lambda one: str(one)[-20:])
def test_random_edits_are_written_and_every_comment_stays(text):
    text = text.read_text("utf-8") if isinstance(text, Path) else text
    for seed in range(12 if len(text) < 1000 else 2):
        chance, tables, new = random.Random(seed), tomllib.loads(text), text
        for _ in range(3):
            for _ in range(chance.randint(1, 4)):
                tables = random_edit(tables, chance)
            new = rewritten(new, deepcopy(tables))
            assert {key: table for key, table in tomllib.loads(new).items() if table} == tables
            assert own_lines(new) == own_lines(text)


def test_both_versions_edits_hold_and_theirs_win():
    base = tomllib.loads(TEXT)
    mine, theirs = deepcopy(base), deepcopy(base)
    mine["constraint"][0]["enabled"] = False
    mine["constraint"].append({"kind": "acyclic", "tiles": "W"})
    mine["grid"]["size"], mine["tags"] = [9, 9], {"wet": "W"}
    theirs["constraint"].insert(0, {"kind": "ban", "tiles": "L", "at": [1, 1]})
    theirs["constraint"][1]["sides"] = "top"
    theirs["grid"]["size"], theirs["tags"] = [7, 7], {"dry": "L"}
    both = merged(base, mine, theirs)
    assert [entry["kind"] for entry in both["constraint"]] == ["ban", "pin", "count", "acyclic"]
    assert both["constraint"][1]["sides"] == "top"
    assert both["grid"] == {"size": [7, 7]}
    assert both["tags"] == {"wet": "W", "dry": "L"}


def test_my_new_constraint_stays_when_they_remove_all_others():
    base = tomllib.loads(TEXT)
    mine = base | {"constraint": [*base["constraint"], {"kind": "acyclic"}]}
    theirs = {key: base[key] for key in ("grid", "tiles")}
    assert merged(base, mine, theirs)["constraint"] == [{"kind": "acyclic"}]
