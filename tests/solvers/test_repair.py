import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import girih
from girih.cli import app
from tests.tiny import all_levels, tiny

SAMPLES = Path(__file__).parents[2] / "samples"
WALK = {
    "tiles": {name: {} for name in "S.#G"},
    "constraint": [{"kind": "path", "tiles": ".", "from": "S", "to": "G"}],
}


def test_one_cell_opens_a_blocked_corridor():
    result = girih.solve(girih.load(WALK, repair=["S.#.G"]), seed=1)
    assert result.level.names.tolist() == [list("S...G")]
    assert (result.stats["changed"], result.stats["optimal"]) == (1, True)
    assert result.routes == [[[x, 0] for x in range(5)]]


@pytest.mark.parametrize("seed", range(36))
def test_the_change_is_the_least_that_brute_force_finds(seed):
    problem, levels = tiny(seed)[0], all_levels(seed)
    broken = np.random.default_rng(seed).integers(len(problem.palette), size=problem.grid.shape)
    broken[problem.grid.numbers < 0] = -1
    result = girih.solve(problem, seed=seed, repair=broken)
    if not levels:
        assert result.status == "unsatisfiable"
        return
    least = (np.array(list(levels)) != broken.ravel()).sum(axis=1).min()
    assert (result.tiles != broken).sum() == result.stats["changed"] == least
    assert result.stats["optimal"]


def test_a_large_level_keeps_nearly_all_that_was_right():
    problem = girih.load(SAMPLES / "dungeon/dungeon.toml")
    broken = girih.solve(problem, seed=1).tiles.copy()
    for y, x in [(5, 5), (20, 70), (50, 30)]:
        broken[y, x] = (broken[y, x] + 1) % len(problem.palette)
    result = girih.solve(problem, seed=2, repair=broken)
    assert 1 <= (result.tiles != broken).sum() == result.stats["changed"] <= 12


def test_a_valid_level_is_left_alone_and_blanks_are_filled():
    assert girih.solve(girih.load(WALK, repair=["S..G"])).stats["changed"] == 0
    result = girih.solve(girih.load(WALK, repair=["S?.G"]))
    assert (result.level.names.tolist(), result.stats["changed"]) == ([list("S..G")], 0)


def test_a_region_is_made_anew_and_the_rest_is_untouched():
    source = SAMPLES / "dungeon/dungeon.toml"
    first = girih.solve(girih.load(source), seed=1)
    problem = girih.load(source, complete=first.level, redo=[10, 8, 30, 20])
    second, again = (girih.solve(problem, seed=2).tiles for _ in range(2))
    changed = first.tiles != second
    assert changed[8:28, 10:40].sum() == changed.sum() > 50
    assert (second == again).all()


def test_the_command_line_repairs_and_draws_the_route(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("walk.toml").write_text(
        '[tiles]\nS = {}\n"." = {}\n"#" = {}\nG = {}\n'
        '[[constraint]]\nkind = "path"\ntiles = "."\nfrom = "S"\nto = "G"\n'
    )
    Path("broken.txt").write_text("S.#.G\n#####\n")
    arguments = "generate walk.toml --repair broken.txt -o out.txt --route route.png --json"
    report = json.loads(CliRunner().invoke(app, arguments.split()).stdout)
    assert Path("out.txt").read_text().split() == ["S...G", "#####"]
    assert (report["stats"]["changed"], len(report["routes"][0])) == (1, 5)
    picture = np.array(Image.open("route.png").convert("RGB"))
    assert (picture[0] == [0xFF, 0x2D, 0x55]).all()
    assert not (picture[1] == picture[0]).all(axis=1).any()


def test_auto_gives_a_soft_problem_to_a_soft_backend():
    free = {"tiles": {"A": {}, "B": {}}}
    soft = girih.load(free | {"potentials": {"same": 3}}, size=(4, 4))
    assert girih.solve(soft).backend == "gibbs"
    assert girih.solve(soft, optimize=True).stats["optimal"]
    assert girih.solve(girih.load(free)).backend == "auto"
    assert girih.count(girih.load(free | {"potentials": {"same": 3}}, size=(2, 2))) == 16


def test_a_users_asp_rules_bind_a_repair(tmp_path):
    (tmp_path / "corner.lp").write_text(':- at(0,0,"a").')
    problem = girih.load({"tiles": {"a": {}, "b": {}}}, size=(3, 3))
    for first, changed in (("aaa", 1), ("baa", 0)):
        result = girih.solve(problem, rules=tmp_path / "corner.lp", repair=[first, "aaa", "aaa"])
        assert result.level.names[0, 0] == "b"
        assert (result.stats["changed"], result.stats["optimal"]) == (changed, True)


COAST = {"tiles": {"W": {}, "S": {}, "L": {}}, "adjacency": {"forbid": [["W", "L"]]}}


@pytest.mark.parametrize("rules", [None, girih.AspRules("unused(X) :- cell(X,0).")])
def test_the_least_change_is_proved_for_many_separate_flaws(rules):
    rows = ["S" * 36, "WLS" * 12, "S" * 36] * 4
    result = girih.solve(girih.load(COAST, size=(36, 12)), seed=1, repair=rows, rules=rules)
    assert (result.stats["changed"], result.stats["optimal"]) == (48, True)


@pytest.mark.parametrize("rules", [None, girih.AspRules("unused(X) :- cell(X,0).")])
def test_a_check_that_rejects_the_nearest_level_does_not_spoil_the_proof(rules):
    sandy = girih.Check(lambda level: level.holds("S").sum() >= 3)
    problem = girih.load(COAST, size=(3, 2), constraints=[sandy])
    result = girih.solve(problem, seed=1, repair=["WWW", "WWL"], rules=rules)
    assert (result.stats["changed"], result.stats["optimal"]) == (3, True)


def test_what_clingo_repairs_is_drawn_by_weight():
    """The rule leaves the first valid level far from the nearest, so clingo's is taken."""
    tiles = {"A": {}, "never": {"weight": 0}, "B": {}, "C": {}}
    rules = girih.AspRules(':- at(0,0,"A"), at(X,1,"A").')
    rows = ["A" * 12] * 2 + ["?" * 12] * 10
    problem = girih.load({"tiles": tiles}, size=12)
    result = girih.solve(problem, seed=1, repair=rows, rules=rules)
    assert (result.stats["changed"], result.stats["optimal"]) == (1, True)
    assert not result.level.holds("never").any()
    assert min(result.level.holds(name)[2:].mean() for name in "ABC") > 0.2
