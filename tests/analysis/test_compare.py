import csv
import io
import json
import threading
from dataclasses import replace

import numpy as np
import psutil
import pytest

import girih
from girih.analysis.compare import Comparison, compared, trials
from girih.analysis.compare.rows import summed_up
from girih.analysis.compare.trials import Setup, Trial
from girih.reports import compare_table
from girih.solvers import backend_named
from tests.analysis import faulty
from tests.browser import open_page

CHECKERS = {"tiles": {"A": {}, "B": {}}, "adjacency": {"only": [["A", "B"]]}}
NAME = '=<i>"día" $x^$ [red]</i>'


def setup(size=(4, 3), backend=None, name=NAME, **options):
    problem = girih.load(CHECKERS, size=size)
    return Setup(name, problem, backend or faulty.Faulty(), options, 1, options)


def made_up(setup, *statuses):
    """A row whose run with seed k took k hundredths of a second."""
    level = np.indices(setup.problem.grid.shape).sum(axis=0) % 2
    runs = [
        Trial(k, status, level if status == "solved" else None, None, k / 100, 0.001, 0, 0, 2**27)
        for k, status in enumerate(statuses, 1)
    ]
    return summed_up(setup, runs)


@pytest.fixture(scope="module")
def mishaps():
    before = set(psutil.Process().children())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trials, "GRACE_SECONDS", 1)
        comparison = Comparison(list(compared([setup()], range(10), lambda *_: None)))
    assert set(psutil.Process().children()) <= before
    return comparison


def test_a_mishap_costs_one_run(mishaps):
    (row,) = mishaps.rows
    assert [trial.status for trial in row.trials] == [
        *("solved", "failed", "failed", "failed", "unsatisfiable"),
        *("failed", "unsupported", "unknown", "solved", "solved"),
    ]
    assert [row[outcome] for outcome in compare_table.OUTCOMES] == [3, 1, 1, 1, 4]
    assert (row.distinct, row.variety, list(row.levels)) == (1, 0, [0, 8, 9])


def test_each_mishap_is_a_fault(mishaps):
    said = {fault.seeds[0]: fault.message for fault in mishaps.faults}
    assert len(said) == 5
    assert "status 9" in said[faulty.DIES]
    assert "past its time limit" in said[faulty.HANGS]
    assert "bad level" in said[faulty.CHEATS]
    assert "faulty found a valid level with seed 0" in said[faulty.LIES]
    assert "KeyError" in said[faulty.RAISES]
    assert repr(mishaps).count("FAULT") == 5


def test_building_and_compiling_are_timed_apart(mishaps):
    runs = mishaps.rows[0].trials
    assert runs[faulty.ENCODES].seconds >= runs[faulty.ENCODES].build_seconds >= 0.19
    assert runs[faulty.COMPILES].compile_seconds >= 0.3
    assert runs[faulty.SOLVES].compile_seconds == 0


def test_a_proof_is_held_only_against_levels_of_the_same_problem():
    def kinds(*rows):
        return [(fault.kind, fault.label) for fault in Comparison(list(rows)).faults]

    asp = backend_named("asp")
    level, proof = made_up(setup(), "solved"), made_up(setup(backend=asp), "unsatisfiable")
    assert kinds(level, proof) == [("false proof", "asp")]
    assert kinds(made_up(setup(size=(3, 3)), "solved"), proof) == []
    assert kinds(made_up(setup(name="other"), "solved"), proof) == []
    rules = girih.AspRules(':- at(0,0,"A").')
    stricter = replace(setup(backend=asp), problem=setup().problem.with_constraints([rules]))
    assert kinds(level, made_up(stricter, "unsatisfiable")) == []
    assert kinds(made_up(stricter, "solved"), proof) == [("false proof", "asp")]


def test_a_median_that_rests_on_the_time_limit_says_so():
    mostly, half = (made_up(setup(), *["solved"] * k, "unknown") for k in (2, 1))
    assert (mostly.least_seconds, mostly.median_seconds, mostly.most_seconds) == (0.01, 0.02, 0.03)
    assert [compare_table.COLUMNS[0].cell(row) for row in (mostly, half)] == ["20 ms", ">15 ms"]


def test_no_variety_is_shown_but_no_score_is_not():
    text = repr(Comparison([made_up(setup(), "solved", "solved")]))
    assert "variety" in text
    assert "log score" not in text


def test_a_narrow_terminal_loses_no_figure(mishaps):
    document = mishaps.document() | {"faults": []}
    wide, narrow = (compare_table.as_text(document, width) for width in (500, 100))
    assert max(map(len, narrow.splitlines())) <= 100 < max(map(len, wide.splitlines()))
    assert set(wide.split()) == set(narrow.split())


def test_json_and_csv_hold_the_same_figures(mishaps, tmp_path):
    mishaps.save(tmp_path / "a.json", tmp_path / "a.csv")
    (row,) = json.loads((tmp_path / "a.json").read_bytes())["rows"]
    (line,) = csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text("utf-8")))
    assert (row["problem"], row["size"], len(row["runs"])) == (NAME, [4, 3], 10)
    assert (line.pop("problem"), line.pop("size")) == (f"'{NAME}", "4x3")
    assert line == {key: "" if row[key] is None else str(row[key]) for key in line}


@pytest.mark.parametrize("width", [1280, 420])
def test_the_report_in_a_browser(mishaps, tmp_path, width):
    wfc = backend_named("wfc")
    refused = Trial(1, "unsupported", message="too <big>")
    rows = [
        *mishaps.rows,
        made_up(setup(backend=wfc), "solved", "solved", "solved"),
        made_up(setup((300, 8)), "unknown", "unknown"),
        made_up(setup((300, 8), wfc), "solved"),
        summed_up(setup(name="refused"), [refused]),
    ]
    Comparison(rows).save(tmp_path / "report.html")
    page = open_page(tmp_path / "report.html", width)
    assert (page.broken, page.links, page.overflows) == ([], [], False)
    assert not {"i", "big", "oops", "script"} & set(page.tags)
    assert all(text in page.text for text in (NAME, "too <big>", "<oops>", "top left corner"))
    assert page.text.count("Fault.") == 5
    assert [len(table) for table in page.tables] == [5, 2]
    assert page.tables[0][2][:5] == ["wfc", "3 solved", "20 ms", "10 ms", "30 ms"]
    assert page.pictures == [
        *("Time against size", "Memory against size"),
        *("Answered against time", "Distance against time"),
        *("faulty, seed 0", "faulty, seed 8", "wfc, seed 1", "wfc, seed 2", "wfc, seed 1"),
    ]


def test_levels_are_those_that_solve_gives(cases):
    problem = girih.load(cases / "global/connected.toml")
    comparison = girih.compare(problem, ["asp", ("wfc", {"order": "scanline"})], [7, 2], [(6, 5)])
    assert [row.label for row in comparison.rows] == ["asp", "wfc:order=scanline"]
    assert comparison.faults == []
    sized = girih.load(cases / "global/connected.toml", size=(6, 5))
    for row in comparison.rows:
        assert (row.solved, row.size) == (2, (6, 5))
        assert row.peak_bytes > 2**24
        for seed in (7, 2):
            result = girih.solve(sized, row.backend, seed, **row.options)
            assert np.array_equal(row.levels[seed].tiles, result.tiles)


def test_a_level_keeps_its_objects_and_shows_a_proof_to_be_false():
    problem = girih.load(CHECKERS | {"objects": {"key": {"count": 1}}}, size=(4, 3))
    (found,) = girih.compare(problem, ["wfc"], [3]).rows
    assert list(found.levels[3].objects) == girih.solve(problem, "wfc", 3).objects
    denied = made_up(replace(found.setup, backend=faulty.Faulty()), "unsatisfiable")
    assert [fault.kind for fault in Comparison([found, denied]).faults] == ["false proof"]


def test_keys_keep_out_of_pits_as_they_do_in_solve():
    lock = {"kind": "progression", "from": "S", "to": "E", "locks": [["a", "A"]]}
    moves = {"solid": ["#", "A"], "jumps": [[[1, -1], [2, -1]]]}
    drawn = {"kind": "pin", "rows": ["?.S.AE", "#.####", "#?####", "######"]}
    tables = {"tiles": {name: {} for name in ".#SEaA"}, "grid": {"size": [6, 4]}}
    problem = girih.load(tables, constraints=[lock | {"moves": moves}, drawn])
    (row,) = girih.compare(problem, ["wfc"], 6).rows
    for seed, level in row.levels.items():
        assert np.array_equal(level.tiles, girih.solve(problem, "wfc", seed).tiles)
    assert row.solved == 6


def test_a_check_written_in_place_is_honoured():
    check = girih.Check(lambda level: level.tiles[0, 0] == 1)
    problem = girih.load(CHECKERS, size=(3, 3), constraints=[check])
    (row,) = girih.compare({"mine": problem}, "wfc", 4).rows
    assert (row.problem, row.solved, row.distinct) == ("mine", 4, 1)


def test_a_check_that_cannot_leave_the_process_is_refused():
    lock = threading.Lock()
    problem = girih.load(CHECKERS, constraints=[girih.Check(lambda _: not lock.locked())])
    with pytest.raises(girih.InputError, match="cannot be sent to another process"):
        girih.compare(problem)


def test_rules_are_never_dropped_but_tuning_is(tmp_path):
    (tmp_path / "none.lp").write_text(':- at(0,0,"A"). :- at(0,0,"B").')
    problem = girih.load(CHECKERS, size=(3, 3))
    settings = {"backend": "asp", "rules": str(tmp_path / "none.lp"), "order": "scanline"}
    wfc, asp = girih.compare(replace(problem, settings=settings), ["wfc", "asp"], 1).rows
    assert (wfc.unsupported, wfc.median_seconds, asp.unsatisfiable) == (1, None, 1)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"backends": ["wfx"]}, 'did you mean "wfc"'),
        ({"backends": []}, "at least one backend"),
        ({"backends": [3]}, "a backend is a name or"),
        ({"backends": [("asp", {"order": "scanline"})]}, 'option of the backend "asp"'),
        ({"backends": [("wfc", {"order": "up"})]}, "option order"),
        ({"options": {"ordre": "scanline"}}, 'did you mean "order"'),
        ({"seeds": 0}, "at least one seed"),
        ({"seeds": [1, -1]}, "the seed must be"),
        ({"sizes": [0]}, "above 0"),
        ({"sizes": [2.5]}, "a size is a whole number"),
        ({"sizes": [(2, 2, 2)]}, "at 2x2x2: the problem is 2D"),
        ({"sizes": [8, 2]}, "at 2x2: constraint 1"),
        ({"time_limit": 0}, "time limit"),
    ],
)
def test_bad_input_is_refused_before_any_run(given, message):
    problem = girih.load(CHECKERS, constraints=[{"kind": "pin", "tiles": "A", "at": [5, 5]}])
    with pytest.raises(girih.InputError, match=message):
        girih.compare(problem, on_progress=pytest.fail, **given)


def test_a_backend_whose_options_have_bounds_is_sent_to_its_process():
    problem = girih.load({"tiles": {"A": {}, "B": {}}, "potentials": {"same": 2}}, size=4)
    assert girih.compare(problem, [("gibbs", {"sweeps": 2})], seeds=1).rows[0].solved == 1
