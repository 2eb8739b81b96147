"""What the page's commands do to the level and the rules."""

import json
import threading
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

import girih
from girih.models.constraints.kinds import AnyConstraint, Check
from girih.solvers.auto import Auto
from girih.studio import panels
from tests.studios import COAST, SAMPLES, endless, until

BORDER = {"name": "sea all round", "kind": "pin", "tiles": "water", "sides": "all"}


def entries(studio):
    return [one["entry"] for one in studio["file"]["constraints"]]


def test_a_drag_is_one_step_of_undo(start):
    studio = start()
    before = studio.names
    for x in (4, 5, 6):
        studio.paint("land", (x, 5), drag="one")
    assert studio.names[5, 4:7].tolist() == ["land"] * 3
    assert not girih.verify(studio.session.problem, studio.session.result)
    studio.do("undo")
    assert np.array_equal(studio.names, before) and not studio["pinned"]
    studio.do("undo", back=False)
    assert studio["pinned"] == [84, 85, 86]


def test_locked_cells_outlast_redrawing_and_a_new_seed(start):
    studio = start()
    block = [(x, y) for x in range(3, 7) for y in range(3, 7)]
    before = studio.names
    studio.stroke("lock", *block)
    studio.stroke("redo", *((x, y) for x in range(8) for y in range(12)))
    assert np.array_equal(studio.names[:, 8:], before[:, 8:]) and (studio.names != before).any()
    studio.do("new_seed", seed=str(2**64 - 1))
    assert studio["level"]["seed"] == str(2**64 - 1)
    assert np.array_equal(studio.names[3:7, 3:7], before[3:7, 3:7])
    studio.stroke("erase", *block)
    assert not studio["locked"]


def test_strokes_during_a_slow_solve_are_all_made(start, monkeypatch):
    studio, go, calls = start(), threading.Event(), []
    paint = girih.Session.paint

    def slowly(*given, **keys):
        calls.append(go.wait())
        return paint(*given, **keys)

    monkeypatch.setattr(girih.Session, "paint", slowly)
    for x in range(3, 13):
        keys = {"tool": "paint", "brush": "land", "cells": [80 + x], "drag": str(x // 8)}
        studio.studio.submit(json.dumps({"do": "stroke", "keys": keys}))
    go.set()
    studio.rest()
    assert studio.names[5, 3:13].tolist() == ["land"] * 10
    assert len(calls) <= 3  # the parts of a drag that wait are joined


def test_a_solve_can_be_cancelled(start, monkeypatch):
    studio = start()
    before = studio.names
    monkeypatch.setattr(Auto, "solve", endless)
    studio.studio.submit('{"do": "new_seed"}')
    until(lambda: studio["busy"] == {"stage": "searching", "done": 0.5})
    studio.studio.submit('{"do": "cancel"}')
    studio.rest()
    assert np.array_equal(studio.names, before) and studio["clash"] is None


def test_a_clash_names_its_causes_and_one_can_be_switched_off(start):
    studio = start()
    before = studio.names
    studio.paint("land", (0, 5), drag="one")
    studio.paint("land", (0, 6), drag="one")
    assert np.array_equal(studio.names, before)
    causes = studio["clash"]["causes"]
    [index] = [at for at, cause in enumerate(causes) if cause["can_drop"]]
    assert "sea all round" in causes[index]["text"] and causes[index]["cells"]
    studio.do("drop_cause", index=index)
    assert studio["clash"] is None and studio.names[5:7, 0].tolist() == ["land"] * 2
    assert entries(studio) == [BORDER | {"enabled": False}]
    studio.do("undo"), studio.do("undo")
    assert entries(studio) == [BORDER]


def test_a_pin_that_clashes_with_a_new_constraint_can_be_dropped(start):
    studio = start()
    studio.paint("land", (5, 5))
    studio.do("constrain", old=None, new=(ban := {"kind": "ban", "tiles": "land"}))
    assert entries(studio) == [BORDER]
    origins = [cause["origin"] for cause in studio["clash"]["causes"]]
    studio.do("drop_cause", index=origins.index("pin"))
    assert entries(studio) == [BORDER, ban] and "land" not in studio.names


def test_a_file_without_a_level_opens_with_its_clash(start):
    Path("coast.toml").write_text(COAST + '[[constraint]]\nkind = "ban"\ntiles = "water"\n')
    studio = start()
    assert not studio["level"]["solved"] and len(studio["clash"]["causes"]) == 2
    studio.do("drop_cause", index=1)
    assert studio["level"]["solved"] and studio["clash"] is None
    assert [entry.get("enabled") for entry in entries(studio)] == [None, False]


def test_a_constraint_is_added_drawn_changed_and_removed(start):
    studio = start()
    path = {"kind": "path", "tiles": "sand", "from": [2, 2], "to": [13, 9]}
    studio.do("constrain", old=None, new=path)
    studio.do("look", layer=0, marked=1)
    [route] = [mark["cells"] for mark in studio["marks"] if mark["role"] == "route"]
    assert (route[0], route[-1]) == (34, 157) and set(studio.names.flat[route]) == {"sand"}
    studio.do("constrain", old=path, new=(other := path | {"tiles": "land"}))
    assert studio.names[2, 2] == "land"
    assert "changed meanwhile" in studio.do("constrain", old=path, new=None)["error"]
    studio.do("constrain", old=other, new=None)
    assert entries(studio) == [BORDER]


def test_every_kind_that_a_file_can_have_has_a_form():
    shapes = girih.catalog().constraints
    assert len(shapes) == len(set(get_args(AnyConstraint)) - {Check})
    keys = shapes["progression"]["keys"]
    assert keys["from"] == {"type": "place", "required": True}
    assert keys["locks"]["item"]["items"] == [{"type": "tiles"}] * 2
    assert keys["moves"]["keys"]["solid"] == {"type": "tiles", "required": True}


def test_tags_are_given_and_taken(start):
    text = COAST.replace('"#ffff00" }', '"#ffff00", tags = "dry" }')
    Path("coast.toml").write_text(text + '[tags]\nany = { not = "land" }\n')
    studio = start()

    def tagged(tag):
        return [one["name"] for one in studio["brushes"] if tag in one.get("tags", ())]

    studio.do("tag", tag="any", name="sand")
    assert tagged("any") == ["water"]
    studio.do("tag", tag="dry", name="land")
    assert tagged("dry") == ["sand", "land"]
    studio.do("tag", tag="dry", name="sand")
    assert tagged("dry") == ["land"]
    studio.paint("dry", (5, 5))
    assert studio.names[5, 5] == "land"


def test_a_share_shows_at_once(start):
    studio = start()
    studio.do("set", table="shares", key="sand", value="55%")
    assert studio["file"]["aims"] == {"sand": "55%"}
    assert abs(int(studio["shares"]["sand"][:-1]) - 55) < 8


def test_objects_are_painted_and_taken_off(start):
    Path("coast.toml").write_text(COAST + '[objects.chest]\non = "land"\ncount = 2\n')
    studio = start()
    studio.paint("chest", (5, 5))
    assert girih.Object("chest", 5, 5) in studio.session.result.objects
    assert studio["shares"]["chest"] == "×2"
    studio.paint("", (5, 5))
    assert girih.Object("chest", 5, 5) not in studio.session.result.objects


def test_a_sheets_seed_gives_the_level_that_it_showed(start):
    studio = start()
    studio.paint("land", (5, 5))
    studio.do("sheet")
    assert len({one["picture"] for one in studio["seeds"]}) == 12
    studio.do("new_seed", seed=studio["seeds"][3]["seed"])
    assert panels.thumbnail(studio.session.result) == studio["seeds"][3]


def test_lint_names_the_brushes_of_its_findings(start):
    never = 'forbid = [["water", "land"], ["land", "sand"], ["land", "land"]]'
    Path("coast.toml").write_text(COAST.replace('forbid = [["water", "land"]]', never))
    studio = start()
    studio.do("lint")
    assert studio["lint"]["findings"][0]["brushes"] == ["land"]


def test_another_backend_keeps_the_pins(start):
    studio = start()
    studio.paint("land", (5, 5))
    studio.do("use_backend", name="asp")
    assert studio["level"]["backend"] == "asp" and studio.names[5, 5] == "land"


@pytest.mark.parametrize(
    "action, keys, words",
    [
        ("stroke", {"tool": "paint", "cells": [9999], "brush": "land"}, "outside"),
        ("stroke", {"tool": "paint", "cells": [20], "brush": "lad"}, 'mean "land"'),
        ("stroke", {"tool": "undo", "cells": [20]}, "undo"),
        ("stroke", {}, "missing"),
        ("new_seed", {"seed": "-1"}, "whole number"),
        ("use_backend", {"name": "wcf"}, "unknown backend"),
        ("set", {"table": "solve", "key": "time_limit", "value": "soon"}, "time limit"),
        ("set", {"table": "grid", "key": "size", "value": [0, 0]}, "size"),
        ("constrain", {"old": None, "new": {"kind": "count", "tiles": "land"}}, "min"),
        ("constrain", {"old": None, "new": {"kind": "ban", "tiles": None}}, "missing"),
        ("drop_cause", {"index": 0}, "over"),
        ("follow_files", {}, "cannot be done"),
    ],
)
def test_a_bad_command_gets_words_and_changes_nothing(start, action, keys, words):
    studio = start()
    before = studio.names, studio["file"]
    assert words in studio.do(action, **keys)["error"]
    assert np.array_equal(studio.names, before[0]) and studio["file"] == before[1]
    studio.paint("land", (5, 5))
    assert studio.names[5, 5] == "land"


def test_a_tile_with_variants_has_a_brush_for_any_of_them(start):
    studio = start(SAMPLES / "rivers/rivers.toml")
    families = [one["name"] for one in studio["brushes"] if one["kind"] == "family"]
    assert families == ["reach", "bend", "fork", "spring", "lake"]
    studio.paint("lake", (9, 7))
    assert studio.names[7, 9].startswith("lake ") and studio["shares"]["lake"] == "<1%"


@pytest.mark.parametrize("sample", ["meadow/meadow.tsx", "rivers/rivers.toml"])
def test_the_first_brush_can_be_dragged(start, sample):
    studio = start(SAMPLES / sample)
    assert studio["first_brush"] in [one["name"] for one in studio["brushes"]]
    studio.paint(studio["first_brush"], *((x, y) for x in range(7, 11) for y in (7, 8)))
    assert not studio["clash"] and len(studio["pinned"]) == 8


def test_a_stroke_that_cannot_hold_by_itself_gets_advice(start):
    studio = start(SAMPLES / "rivers/rivers.toml")
    studio.paint("lake 0", (9, 7), (10, 7), (9, 8), (10, 8))
    assert [cause["origin"] for cause in studio["clash"]["causes"]] == ["stroke"]
    assert studio["clash"]["advice"] and not studio["clash"]["can_overrule"]


def test_a_tile_with_one_variant_has_one_brush(start, corpus):
    brushes = start(corpus / "godot/isometric/dungeon.tscn")["brushes"]
    members = [one.get("family") for one in brushes]
    families = [one["name"] for one in brushes if one["kind"] == "family"]
    assert families and all(members.count(name) > 1 for name in families)


def test_a_sheet_of_seeds_lasts_as_long_as_its_pins(start):
    studio = start()
    studio.paint("land", (5, 5))
    studio.do("sheet")
    studio.do("new_seed", seed=studio["seeds"][0]["seed"])
    assert len(studio["seeds"]) == 12
    studio.paint("land", (8, 5))
    assert studio["seeds"] is None


def test_one_number_is_the_size_of_a_square(start):
    studio = start()
    studio.do("set", table="grid", key="size", value=9)
    assert studio["grid"]["size"] == [9, 9]
