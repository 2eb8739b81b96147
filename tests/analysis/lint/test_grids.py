import json
from dataclasses import replace

import pytest

import girih
from tests.tiny import tiny
from tests.tiny_spaces import MAKERS, tiny_space


def messages(report, code):
    return [finding.message for finding in report.findings if finding.code == code]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("space", ["square", *MAKERS])
def test_a_problem_without_a_level_is_an_error_on_every_grid(space, seed, tmp_path):
    problem, twin, *_ = tiny(seed) if space == "square" else tiny_space(space, seed)
    report = girih.lint(problem)
    blamed = messages(report, "conflict") or "problem's own" in str(report)
    assert not blamed if twin.levels() else not report.passed()
    assert all(check.reason for check in report.checks if check.status != "done")
    assert json.loads(json.dumps(report.as_dict()))["plane"] == report.plane
    report.save(tmp_path / "report.html")
    assert "data:image/png" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_hexagons_need_three_colours(cases):
    two = girih.lint(girih.load(cases / "spaces/hex_two_colours.toml"))
    assert (two.plane, two.plane_reason) == ("impossible", "no 2x2 level can be filled")
    problem = girih.load(cases / "spaces/hex_three_colours.toml")
    three = girih.lint(problem)
    (sizes,) = [finding for finding in three.findings if finding.code == "unsatisfiable-size"]
    for size in [(2, 3), (4, 6), (4, 4), (6, 5)]:
        grid = replace(problem.grid, size=size, wrap=(True, True))
        solved = (
            girih.solve(replace(problem, grid=grid, constraints=()), "cpsat").status == "solved"
        )
        assert solved == (list(size) in sizes.details["wraps"])


def test_cubes_wrap_in_three_directions(cases):
    (message,) = messages(girih.lint(girih.load(cases / "spaces/cube.toml")), "unsatisfiable-size")
    assert "up to 4x4x4, it wraps at even widths, even heights and even depths only" in message


def test_a_graph_says_what_it_skips_and_finds_what_no_cell_can_hold():
    triangle = {"cells": [[0, 0], [1, 0], [0, 1]], "edges": [[0, 1], [1, 2], [2, 0]]}
    only = [["A", "B"], ["Z", "Z"]]
    tables = {"tiles": {name: {} for name in "ABZ"}, "adjacency": {"only": only}}
    problem = girih.load(tables | {"grid": {"kind": "graph", "graph": triangle}})
    report = girih.lint(problem)
    assert messages(report, "dead-tile") == [f'no level on this graph holds "{n}"' for n in "AB"]
    assert girih.count(problem, backend="asp") == 1
    assert {"holes", "plane and sizes"} <= {c.name for c in report.checks if c.status == "skipped"}
    assert report.plane == "unknown"
