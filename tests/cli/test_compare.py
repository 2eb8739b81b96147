import json

import pytest
from typer.testing import CliRunner

from girih.analysis.compare.trials import Runner, Trial
from girih.cli import app


def run(*words):
    return CliRunner().invoke(app, ["compare", *map(str, words)])


@pytest.fixture
def island(cases):
    return cases / "local/island.toml"


def test_json_has_a_row_for_each_problem_and_backend(cases, island, tmp_path):
    odd = cases / "local/checker_odd_torus.toml"
    files = "--report", tmp_path / "report.html", "-o", tmp_path / "table.csv"
    done = run(island, odd, "--backends", "wfc:order=fewest", "--seeds", 3, "--json", *files)
    first, second = json.loads(done.stdout)["rows"]
    assert done.exit_code == 0
    assert (first["backend"], first["options"], first["solved"]) == ("wfc", {"order": "fewest"}, 3)
    assert (second["unsatisfiable"], second["unknown"], second["distinct"]) == (3, 0, 0)
    assert first["median_seconds"] > 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.html", "table.csv"]


def test_a_fault_makes_the_status_1(island, monkeypatch):
    monkeypatch.setattr(Runner, "run", lambda _, seed: Trial(seed, "failed", message="it crashed"))
    done = run(island, "--backends", "wfc", "--sizes", "9,8x7", "--seeds", 2, "--seed", 5)
    assert done.exit_code == 1
    assert "9x9, seeds 5, 6: it crashed" in done.stdout
    assert "8x7, seeds 5, 6: it crashed" in done.stdout


def test_an_interruption_shows_the_finished_rows(island, monkeypatch, tmp_path):
    def interrupted(_, seed):
        if not seeds:
            raise KeyboardInterrupt
        return Trial(seeds.pop(), "unknown", seconds=1)

    seeds = [1]
    monkeypatch.setattr(Runner, "run", interrupted)
    done = run(island, "--seeds", 1, "-o", tmp_path / "table.csv")
    assert (done.exit_code, list(tmp_path.iterdir())) == (130, [])
    assert done.stderr.count("1 unknown") == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--sizes", "8,big"], 'cannot hold "big"'),
        (["--sizes", "8", "--size", "8"], "not both"),
        (["--backends", "wfc,"], "unknown backend"),
        (["--backends", "wfc:sweeps=3"], "unknown option"),
        (["--report", "report.csv"], "cannot write a report"),
        (["-o", "table.png"], "cannot write a comparison"),
        (["-o", "missing/table.csv"], "there is no folder"),
        (["missing.toml"], "missing.toml"),
    ],
)
def test_bad_usage_gets_one_line(island, words, message):
    done = run(island, *words)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
