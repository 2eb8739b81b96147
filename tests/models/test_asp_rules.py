from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import girih
from girih.cli import app
from tests.encodings.test_export import plain_clingo
from tests.tiny import all_levels, tiny

TILES = {"A": {}, "B": {"tags": ["wet"]}}


@pytest.fixture
def count(tmp_path):
    def count(rules, size=(2, 2), encoding="utf-8"):
        (tmp_path / "mine.lp").write_bytes(rules.encode(encoding))
        problem = girih.load({"tiles": TILES}, size=size)
        return girih.count(problem, "asp", rules=tmp_path / "mine.lp")

    return count


@pytest.mark.parametrize(
    ("rules", "levels"),
    [
        ("", 16),
        (':- at(X,Y,"B"), next(X,Y,X2,Y2,_), at(X2,Y2,"B").', 7),
        (':- at(X,Y,T), tag(T,"wet"), next(X,Y,_,_,"east").', 4),
        (':- cell(X,X), not at(X,X,"A").', 4),
        ('at(0,0,"B").', 8),
        ("{ spare(1..3) }. #show spare/1.", 16),
        ('% #include "other.lp". é\r\n%* #script *%\r\nnote("#include é").', 16),
        (":- cell(0,0).", 0),
        ("asp. :- not asp.", 16),
        ("note(at(1,2), _x).", 16),
    ],
)
def test_rules_narrow_the_levels(count, rules, levels):
    assert count(rules) == count(rules, encoding="utf-8-sig") == levels


def test_positions_have_three_numbers_in_3d(count):
    assert count(':- at(X,Y,1,"A").', size=(2, 1, 2)) == 4


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('\n#include "other.lp".', "line 2: #include and #script are not allowed"),
        ("#script (python)\npass\n#end.", "line 1: #include and #script are not allowed"),
        ("a(@f(1)).", "scripts are not run"),
        ("a :- b c.", "line 1: syntax error"),
        ("\n\na(X) :- not cell(X,X).", "line 3: unsafe variables"),
        (":- att(0,0,_).", "does not occur in any rule head"),
        (':- at(0,0,"AA").', 'unknown tile "AA"'),
        (':- at(0,0,"wet").', 'unknown tile "wet"'),
        (":- at(0,0,9).", "goes in quotes"),
        (":- at(0,0,“A”).", "only in strings and comments"),
        ("#program base(t). :- cell(0,0).", "never be used"),
        pytest.param("a(" * 10**5 + "1" + ")" * 10**5 + ".", "levels of nesting", id="deep"),
        pytest.param("a(" + "1+" * 10**5 + "1).", "operators", id="long"),
        ("#program later. :- cell(0,0).", "never be used"),
        (':~ at(X,Y,"A"). [1,X,Y]', "optimisation"),
        ('note("C:\\élan").', "line 1: a string must end"),
        ("%* %* *% é *%\né.", "line 2: 'é' may stand only"),
        ("%* é", "lexer error"),
        ("asp 1 0 0\n1 0 0 0 0\n0\n", "line 1: syntax error"),
        ("_true(2).", "girih's own"),
        ("#const n=1. #const n=2.", "redefinition"),
        ("&sum{1} = 1.", "theory atom"),
        ("a.\0", "not UTF-8"),
    ],
)
def test_bad_rules_get_one_line_that_names_the_file(count, rules, message):
    with pytest.raises(girih.InputError, match=rf"^[^\n]*mine\.lp.*{message}[^\n]*$"):
        count(rules)


def test_the_time_limit_covers_grounding(tmp_path):
    (tmp_path / "slow.lp").write_text("n(1..2000). :- n(A), n(B), n(C), A + B + C < 0.")
    problem = girih.load({"tiles": TILES}, size=(2, 2))
    result = girih.solve(problem, "asp", time_limit=0.5, rules=tmp_path / "slow.lp")
    assert result.status == "unknown"
    assert (
        girih.solve(problem, time_limit=0.5, rules=tmp_path / "slow.lp", repair=["AA"] * 2).status
        == "unknown"
    )


@pytest.fixture
def ruled(tmp_path, monkeypatch):
    """A problem file whose rules keep "B" out of the first of six cells."""
    monkeypatch.chdir(tmp_path)
    Path("sub").mkdir()
    Path("sub/p.toml").write_text(
        '[tiles.A]\n[tiles.B]\n[grid]\nsize = [3, 2]\n[solve]\nrules = "r.lp"'
    )
    Path("sub/r.lp").write_text(':- at(0,0,"B").')
    return girih.load("sub/p.toml")


def test_a_files_rules_are_read_at_load_and_hold_everywhere(ruled):
    Path("sub/r.lp").unlink()
    assert [constraint.kind for constraint in ruled.constraints] == ["asp_rules"]
    for problem in (ruled, ruled.with_constraints([])):
        assert girih.count(problem) == 32
        assert [found.kind for found in girih.verify(problem, ["BAA", "AAA"])] == ["asp_rules"]
        assert girih.verify(problem, ["ABBB"]) == []
        assert girih.solve(problem).backend == "asp"
    assert {int(result.tiles[0, 0]) for result in girih.solve_many(ruled, 8, seed=1, jobs=2)} == {0}
    clashing = ruled.with_constraints([girih.Pin("B", at=[0, 0]), girih.Pin("B", at=[1, 1])])
    assert [entry.kind for entry in girih.solve(clashing).conflict] == ["pin", "asp_rules"]
    assert "conflict" in [finding.code for finding in girih.lint(clashing).findings]


def test_the_command_line_verifies_by_the_rules(ruled):
    Path("bad.txt").write_text("BBB\nBBB\n")
    assert CliRunner().invoke(app, ["verify", "sub/p.toml", "bad.txt"]).exit_code == 1


@pytest.mark.parametrize("backend", ["wfc", "cpsat", "csp", "gibbs", "anneal"])
def test_other_backends_refuse_the_rules(ruled, backend):
    for use in (
        girih.solve,
        girih.count,
        lambda *given: girih.solve_many(ruled, 2, backend=backend),
    ):
        with pytest.raises(girih.Unsupported, match=r'r\.lp.*"asp" can'):
            use(ruled, backend)


def test_nothing_else_drops_the_rules(ruled):
    for use in (girih.marginals, girih.Chain, lambda problem: girih.export(problem, "a.pb.txt")):
        with pytest.raises(girih.Unsupported, match="ASP rules"):
            use(ruled)
    with pytest.raises(girih.InputError, match="endless world"):
        girih.World(ruled)


@pytest.mark.parametrize("as_option", [False, True])
def test_a_batch_is_not_resumed_under_other_rules(ruled, as_option):
    def save(count):
        problem = girih.load({"tiles": TILES}, size=3) if as_option else girih.load("sub/p.toml")
        options = {"rules": "sub/r.lp"} if as_option else {}
        return girih.solve_many(problem, count, seed=1, **options).save("b.npy")

    save(2)
    save(3)
    Path("sub/r.lp").write_text(':- at(0,0,"A").')
    with pytest.raises(girih.InputError, match="another problem"):
        save(4)
    assert np.load("b.npy")[:, 0, 0].tolist() == [0, 0, 0]


def test_workers_need_no_file_of_rules(ruled):
    with ThreadPoolExecutor(1) as executor:
        problem = girih.load({"tiles": TILES}, size=2)
        batch = girih.solve_many(problem, 8, seed=1, executor=executor, rules="sub/r.lp")
        Path("sub/r.lp").unlink()
        assert not any(result.tiles[0, 0] for result in batch)


def test_listed_files_are_one_program_and_an_option_adds_another(ruled):
    Path("defines.lp").write_text("edge(X,1) :- cell(X,1).")
    Path("uses.lp").write_text(':- edge(X,Y), at(X,Y,"B").')
    assert girih.count(ruled, rules=["defines.lp", "uses.lp"]) == 4
    assert girih.count(ruled, rules="sub/r.lp") == girih.count(ruled, rules=[]) == 32


def test_each_constraint_has_predicates_and_constants_of_its_own(tmp_path):
    first = girih.AspRules('#const n=0. bad(n). cell(7,7). :- bad(X), at(X,0,"A"). % bad "')
    second = girih.AspRules('#const n=1. bad(n). :- bad(X), at(X,0,"B"). :- cell(7,7).')
    problem = girih.load({"tiles": TILES}, size=(3, 1), constraints=[first, second])
    girih.export(problem, tmp_path / "a.lp")
    listed = [tuple(result.tiles.flat) for result in girih.levels(problem)]
    assert (
        sorted(listed) == sorted(plain_clingo(problem, tmp_path / "a.lp")) == [(1, 0, 0), (1, 0, 1)]
    )


@pytest.mark.parametrize("seed", range(16))
def test_rules_with_other_constraints_scores_and_repair_against_brute_force(seed):
    problem, random = tiny(seed)[0], np.random.default_rng(seed)
    name, parity = problem.tile_names[0], seed % 2
    rules = girih.AspRules(f':- N = #count {{ X,Y : at(X,Y,"{name}") }}, N \\ 2 = {parity}.')
    ruled = problem.with_constraints([*problem.constraints, rules])
    levels = [level for level in all_levels(seed) if level.count(0) % 2 != parity]
    assert sorted(tuple(result.tiles.flat) for result in girih.levels(ruled)) == sorted(levels)
    for level in list(all_levels(seed))[:10]:
        assert (not girih.verify(ruled, np.reshape(level, problem.grid.shape))) == (level in levels)
    broken = random.integers(len(problem.palette), size=problem.grid.shape)
    broken[problem.grid.numbers < 0] = -1
    result = girih.solve(ruled, seed=seed, repair=broken)
    if levels:
        least = (np.array(levels) != broken.ravel()).sum(axis=1).min()
        assert (result.stats["changed"], result.stats["optimal"]) == (least, True)
    else:
        assert result.conflict.minimal


def test_the_best_score_under_rules():
    tables = {"tiles": TILES, "score": [{"tiles": "B", "value": 2}]}
    rules = girih.AspRules(':- at(X,Y,"B"), at(X+1,Y,"B").')
    result = girih.solve(girih.load(tables, size=(3, 2), constraints=[rules]), optimize=True)
    assert (result.tiles.tolist(), result.stats["optimal"]) == ([[1, 0, 1]] * 2, True)


@pytest.mark.parametrize("seed", range(2))
def test_a_level_too_large_for_a_proof_is_repaired_only_where_it_must_be(seed, monkeypatch):
    monkeypatch.setattr("girih.solvers.repair._MOST_OPTIONS", 0)
    coast = {"tiles": {"W": {}, "S": {}, "L": {}}, "adjacency": {"forbid": [["W", "L"]]}}
    problem = girih.load(coast, size=20)
    level = girih.solve(problem, seed=seed)
    harmless = girih.AspRules("unused(X) :- cell(X,0).")
    assert girih.solve(problem, seed=2, repair=level, rules=harmless).stats["changed"] == 0
    dry = girih.AspRules(':- at(X,10,"W").')
    result = girih.solve(problem, seed=2, repair=level, rules=dry)
    assert result.stats["changed"] == level.level.holds("W")[10].sum()


def test_rules_that_ground_for_ever_are_refused_by_verify(monkeypatch):
    monkeypatch.setattr("girih.solvers.isolation.memory_allowance", lambda: 200 * 2**20)
    endless = girih.AspRules("p(0). p(X+1) :- p(X).")
    with pytest.raises(girih.InputError, match="memory"):
        girih.verify(girih.load({"tiles": TILES}, constraints=[endless]), ["AB"])


def test_rules_may_stand_in_a_problem_file():
    table = {"kind": "asp_rules", "text": ':- at(_,_,"B").'}
    assert girih.count(girih.load({"tiles": TILES, "constraint": [table]}, size=2)) == 1
