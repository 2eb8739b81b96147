import json
import re
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import girih
from girih.analysis import lint as checks

SAMPLES = Path(__file__).parents[3] / "samples"
COAST = {"tiles": {"W": {}, "S": {}, "L": {}}, "adjacency": {"forbid": [["W", "L"]]}}
CHECKERS = {"tiles": {"A": {}, "B": {}}, "adjacency": {"only": [["A", "B"]]}}


def lint(source, **flags):
    return girih.lint(girih.load(source, **flags))


def found(report, code):
    return [finding for finding in report.findings if finding.code == code]


def outcome(report, name):
    return next(check for check in report.checks if check.name == name)


def edged(**tiles):
    return {"tiles": {name: {"edges": list(edges)} for name, edges in tiles.items()}}


def corner(side=8):
    art = np.full((side, side, 3), 255, np.uint8)
    art[:5, 3:5] = art[3:5, 3:] = 0
    return art


def gumin(folder, letter, art):
    Image.fromarray(art).save(folder / "bend.png")
    (folder / "set.xml").write_text(
        f'<set><tiles><tile name="bend" symmetry="{letter}"/></tiles>'
        '<neighbors><neighbor left="bend" right="bend"/></neighbors></set>'
    )
    return [f for f in lint(folder / "set.xml", size=(4, 4)).findings if "declared" in f.details]


@pytest.mark.parametrize("letter", ["X", "I", "\\", "T"])
def test_an_l_shaped_picture_under_another_letter_draws_a_warning(tmp_path, letter):
    (finding,) = gumin(tmp_path, letter, corner())
    assert (finding.code, finding.severity) == ("art-mismatch", "warning")
    assert f'"bend" is declared {letter}' in finding.message
    assert 'symmetry="L"' in finding.remedy


def test_the_right_letter_passes_and_a_turned_picture_is_told_to_turn(tmp_path):
    assert not gumin(tmp_path, "L", corner())
    assert not gumin(tmp_path, "F", corner())
    assert "turn the picture" in gumin(tmp_path, "L", np.rot90(corner()))[0].remedy


def test_a_pair_model_that_allows_everything_suggests_patterns():
    report = lint({"sample": {"rows": ["AABB", "AABB", "BBAA", "BBAA"], "model": "adjacent"}})
    (finding,) = report.findings
    assert (finding.code, finding.severity) == ("unconstrained", "warning")
    assert "all pairs" in finding.message
    assert "overlapping" in finding.remedy
    assert report.passed()
    assert not report.passed(strict=True)


def test_a_checkerboard_wraps_at_even_sizes_only(cases):
    odd = lint(cases / "local/checker_odd_torus.toml")
    own, sizes = found(odd, "unsatisfiable-size")
    assert own.severity == "error"
    assert "3x3 wrapping" in own.message
    assert "up to 12x12, it wraps at even widths and even heights only" in sizes.message
    assert sorted(sizes.details["wraps"]) == [list(s) for s in product(range(2, 13, 2), repeat=2)]
    assert lint(cases / "local/checker_even_torus.toml").passed()


def test_stripes_limit_the_width_alone():
    report = lint(["ABC"] * 3, n=2, wrap_input=True)
    assert (
        "at widths that are multiples of 3 only" in found(report, "unsatisfiable-size")[0].message
    )


def test_a_period_beyond_the_listed_sizes_is_found():
    report = lint(np.arange(14 * 14).reshape(14, 14), n=2, wrap_input=True, size=(4, 4))
    assert report.plane == "periodic"
    assert "none wraps; 14x14 does" in found(report, "unsatisfiable-size")[0].message


def test_a_tile_that_touches_only_itself_is_isolated():
    tiles = COAST["tiles"] | {"Z": {}}
    forbid = [["W", "L"], ["Z", ["W", "S", "L"]]]
    (finding,) = found(lint({"tiles": tiles, "adjacency": {"forbid": forbid}}), "isolated-group")
    assert (finding.message, finding.tiles) == ('"Z" never appears with another tile', ["Z"])


def test_a_pair_that_cannot_be_continued_joins_no_groups():
    # Beside each other, A and Z have nothing that may stand below both.
    only = [["A", "B"], ["Y", "Z"], ["A", "left-of", "Z"]]
    report = lint({"tiles": {name: {} for name in "ABYZ"}, "adjacency": {"only": only}})
    (finding,) = found(report, "isolated-group")
    assert finding.tiles == ["Y", "Z"]
    assert "11x11 patch" in finding.message


def test_nine_colours_leave_no_variety():
    pixels = np.array([[[100 + 3 * y + x, 0, 0] for x in range(3)] for y in range(3)], np.uint8)
    (finding,) = found(lint(Image.fromarray(pixels), n=2, symmetry=1), "no-variety")
    assert finding.severity == "warning"
    assert "each pattern has one neighbour per side" in finding.message
    assert "merge colours" in finding.remedy


def test_a_cascade_names_its_cause_and_the_border():
    report = lint(edged(sky="aaaa", pole="baaa", flag="caba"))
    (stuck,), (dead,) = found(report, "no-neighbour"), found(report, "dead-tile")
    assert (stuck.severity, stuck.details["sides"]) == ("error", {"flag": ["north"]})
    assert '"c"' in stuck.remedy
    assert dead.tiles == ["pole"]
    assert 'on its north side it needs "flag"' in dead.message
    assert "only fits a border (north" in dead.message


def test_a_tile_that_is_pinned_to_the_border_is_no_error():
    pin = {"kind": "pin", "tiles": "roof", "sides": ["top"]}
    tables = edged(wall="aaaa", window="aaaa", roof="baaa") | {"constraint": [pin]}
    assert [finding.severity for finding in found(lint(tables), "no-neighbour")] == ["note"]


def test_a_tile_with_neighbours_can_still_fit_no_patch():
    # Each of X's neighbours is at home among the others, but the two cannot share a corner.
    only = [["A", "A"], ["B", "B"], ["A", "left-of", "X"], ["X", "left-of", "A"]]
    only += [["B", "above", "X"], ["X", "above", "B"]]
    report = lint({"tiles": {name: {} for name in "ABX"}, "adjacency": {"only": only}})
    (finding,) = found(report, "dead-tile")
    assert (finding.severity, finding.tiles) == ("error", ["X"])
    assert "no 3x3 patch" in finding.message
    assert "fits nowhere" in finding.message


def test_a_hole_that_a_forbidden_pair_makes_asks_for_no_new_tile():
    tables = edged(lawn="aaaa", head="abaa", tail="aaab", post="aaaa")
    tables["adjacency"] = {"forbid": [["post", "above", "head"]]}
    remedies = [hole.remedy for hole in found(lint(tables), "unfillable-hole")]
    assert 'the edges of "head" fit, but other rules keep it out: loosen them' in remedies


def test_the_plane(cases):
    assert lint(COAST).plane == "periodic"
    impossible = lint(cases / "local/pattern_without_neighbour.toml")
    assert (impossible.plane, impossible.plane_reason) == (
        "impossible",
        "no 3x3 level can be filled",
    )
    aperiodic = lint(cases / "local/jeandel_rao.toml")
    assert aperiodic.plane == "unknown"
    assert re.fullmatch(
        r"a \d\dx\d\d level can be filled, but none up to 1\dx1\d wraps", aperiodic.plane_reason
    )
    assert outcome(aperiodic, "plane and sizes").status == "cut short"
    assert aperiodic.passed()


def test_rules_that_run_out_beyond_the_bounds_are_still_impossible():
    steps = {f"t{n}": ["a", f"e{n + 1}", "a", f"e{n}"] for n in range(60)}
    problem = girih.load(edged(**steps), size=(2, 2))
    (finding,) = found(girih.lint(problem), "unsatisfiable-size")
    assert finding.message == "no level of 61x61 or more can be filled; one of 48x48 can"
    assert girih.count(girih.load(edged(**steps), size=(61, 1)), backend="asp") == 0


def test_terrains_without_labels():
    (finding,) = lint(COAST).findings
    assert (finding.code, finding.severity, finding.tiles) == (
        "missing-transition",
        "note",
        ["W", "L"],
    )


def test_constraints_that_clash_are_named():
    pins = [{"kind": "pin", "rows": ["WL??"]}, {"kind": "count", "tiles": "S", "min": 1}]
    (finding,) = found(lint(COAST | {"grid": {"size": [4, 1]}, "constraint": pins}), "conflict")
    assert finding.severity == "error"
    assert [entry["cells"] for entry in finding.details["conflict"]] == [[[0, 0]], [[1, 0]]]


@pytest.mark.parametrize("banned", ["chest", "S"])
def test_a_ban_that_clashes_with_the_count_of_an_object_is_named(banned):
    chests = {"objects": {"chest": {"on": "S", "count": [4, 7]}}, "grid": {"size": [24, 24]}}
    report = lint(COAST | chests, constraints=[{"kind": "ban", "tiles": banned}])
    (finding,) = found(report, "conflict")
    assert [entry["kind"] for entry in finding.details["conflict"]] == ["ban", "objects"]
    assert "minimal" not in finding.message
    assert "in particular" not in finding.message


def test_greedy_runs_fail_as_often_as_they_must():
    assert lint(COAST).greedy[1:] == (100, 0)
    assert lint(CHECKERS, size=(3, 3), wrap=True).greedy[1:] == (100, 100)
    # On a ring of three, A leads to a contradiction that propagation does not foresee. Z does not.
    only = [["A", "B"], ["Z", "Z"]]
    ring = {"tiles": {"A": {}, "B": {}, "Z": {"weight": 2}}, "adjacency": {"only": only}}
    assert 35 <= lint(ring, size=(3, 1), wrap=[True, False]).greedy.contradictions <= 65


@pytest.fixture
def meadow(tmp_path):
    """Lints the sample Wang set with one piece of its text replaced."""

    def changed(old, new):
        shutil.copytree(SAMPLES / "meadow", tmp_path, dirs_exist_ok=True)
        text = (tmp_path / "meadow.tsx").read_text()
        assert old in text
        (tmp_path / "meadow.tsx").write_text(text.replace(old, new))
        return lint(tmp_path / "meadow.tsx")

    return changed


def test_a_whole_wang_set_has_only_notes(meadow):
    report = meadow("Meadow", "Meadow")
    assert report.passed(strict=True)
    pairs = [set(finding.details["terrains"]) for finding in found(report, "missing-transition")]
    assert pairs == [{"water", "road"}, {"water", "wheat"}, {"road", "wheat"}]


def test_a_dropped_wang_tile_is_absent(meadow):
    report = meadow('<wangtile tileid="10" wangid="0,1,0,1,0,2,0,2"/>', "")
    (finding,) = [finding for finding in report.findings if finding.severity == "warning"]
    assert finding.details["absent"] == ["0,1,0,1,0,2,0,2"]
    remedies = [hole.remedy for hole in found(report, "unfillable-hole")]
    assert remedies[0] == "draw a tile with the label 0,1,0,1,0,2,0,2"


def test_a_mistyped_wang_label_is_traced_to_its_tile(meadow):
    report = meadow('"10" wangid="0,1,0,1,0,2,0,2"', '"10" wangid="0,1,0,1,0,1,0,2"')
    (duplicate,) = found(report, "duplicate-label")
    assert duplicate.tiles == ["8", "10"]
    assert duplicate.remedy == 'see whether "10" should be labelled 0,1,0,1,0,2,0,2'
    assert [finding.tiles[0] for finding in found(report, "art-mismatch")] == ["10"]


def test_a_rule_that_the_art_contradicts(tmp_path):
    shutil.copytree(SAMPLES / "pipes", tmp_path, dirs_exist_ok=True)
    text = (tmp_path / "pipes.xml").read_text()
    wrong = '<neighbor left="pipe" right="glass"/></neighbors>'
    (tmp_path / "pipes.xml").write_text(text.replace("</neighbors>", wrong))
    pairs = [finding.tiles for finding in found(lint(tmp_path / "pipes.xml"), "art-mismatch")]
    assert {"pipe", "glass"} in [{name.split()[0] for name in pair} for pair in pairs]


def test_a_small_budget_says_so_and_claims_nothing(monkeypatch):
    monkeypatch.setattr(checks, "WORK", 1)
    report = lint(CHECKERS)
    assert report.plane == "unknown"
    assert report.passed()
    assert outcome(report, "dead tiles").status == "cut short"
    assert "cut short: plane and sizes" in str(report)


def test_the_time_limit_stops_every_check():
    report = girih.lint(girih.load(COAST), time_limit=1e-9)
    assert {check.status for check in report.checks} == {"out of time"}
    assert (report.plane, report.findings) == ("unknown", [])


def test_many_findings_share_one_that_loses_no_tile():
    report = lint(edged(ok="aaaa", **{f"t{n}": [f"n{n}", "a", "a", "a"] for n in range(30)}))
    stuck = found(report, "no-neighbour")
    assert len(stuck) == checks.MOST_OF_A_CODE
    assert len({tile for finding in stuck for tile in finding.tiles}) == 30


def test_the_report_is_the_same_each_time():
    first, second = (json.dumps(lint(SAMPLES / "pipes/pipes.xml").as_dict()) for _ in range(2))
    assert first == second


def test_walkways(corpus):
    report = lint(corpus / "tiled/tests/wangtiles/walkways.tsx")
    (duplicate,), (absent,) = found(report, "duplicate-label"), found(report, "missing-transition")
    assert duplicate.tiles == ["67", "70"]
    assert duplicate.remedy == 'see whether "67" should be labelled 1,0,2,0,2,0,3,0'
    assert absent.details["absent"] == ["1,0,2,0,2,0,3,0"]


def test_desert(corpus):
    findings = found(lint(corpus / "tiled/examples/desert.tsx"), "missing-transition")
    assert '"Brick" and "Dirt" cannot touch: no tile has both' in [f.message for f in findings]


def test_chess(corpus):
    (finding,) = found(lint(corpus / "gumin/samples/Chess.png"), "unsatisfiable-size")
    assert "even widths and even heights only" in finding.message


@pytest.mark.parametrize(
    "name", ["Castle", "Circles", "Circuit", "FloorPlan", "Knots", "Rooms", "Summer"]
)
def test_gumins_tilesets_raise_no_error(corpus, name):
    report = lint(corpus / f"gumin/tilesets/{name}.xml")
    assert report.passed(strict=name == "Knots")
    assert report.plane == "periodic"
    assert {check.status for check in report.checks} <= {"done", "skipped"}


def test_a_map_is_not_blamed_for_the_tiles_that_it_lacks_or_the_pairs_that_it_allows():
    village = girih.load(SAMPLES / "village/example.tmx")
    free = girih.load(["aabb", "abab", "bbaa", "aaba"], model="map")
    for problem in village, free:
        codes = {finding.code for finding in girih.lint(problem).findings}
        assert not codes & {"unfillable-hole", "unconstrained"}
