"""Exported files, run by the solvers alone."""

import json
import subprocess
import sys

import clingo
import numpy as np
import pytest
from google.protobuf import text_format
from ortools.sat import cp_model_pb2
from ortools.sat.python import cp_model
from typer.testing import CliRunner

import girih
from girih.cli import app
from girih.solvers import isolation
from girih.solvers.exact import base
from tests.analysis.faulty import never_done
from tests.tiny import KINDS, all_levels, as_array, tiny

ODD_NAMES = ['"', "\\", 'a").b("', "%*", "é\n", "#include"]


def plain_clingo(problem, path):
    control = clingo.Control(["--project", "0"], logger=lambda _, message: pytest.fail(message))
    control.load(str(path))
    control.ground()
    with control.solve(yield_=True) as models:
        for model in models:
            atoms = (atom.arguments for atom in model.symbols(shown=True))
            level = {(x.number, y.number): name.string for x, y, name in atoms}
            yield tuple(as_array(problem, level).flat)


@pytest.mark.parametrize("seed", range(6 * len(KINDS)))
def test_exports_have_the_levels_of_brute_force(seed, tmp_path):
    (problem, _), expected = tiny(seed), all_levels(seed)
    girih.export(problem, tmp_path / "a.lp", seed)
    assert sorted(plain_clingo(problem, tmp_path / "a.lp")) == sorted(expected)

    girih.export(problem, tmp_path / "a.pb.txt", seed)
    text = (tmp_path / "a.pb.txt").read_text()
    variables = text_format.Parse(text, cp_model_pb2.CpModelProto()).variables
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    assert model.proto.parse_text_format(text)
    solver.parameters.num_workers = 1
    assert solver.solve(model) == (cp_model.OPTIMAL if expected else cp_model.INFEASIBLE)
    if expected:
        values = solver.response_proto.solution
        names = [v.name for v, value in zip(variables, values, strict=True) if value and v.name]
        level = {(x, y): tile for name in names for x, y, tile in json.loads(name)}
        assert tuple(as_array(problem, level).flat) in expected


def test_names_stay_text(tmp_path):
    problem = girih.load({"tiles": {name: {} for name in ODD_NAMES}}, size=(1, 1))
    girih.export(problem, tmp_path / "a.lp")
    assert sorted(plain_clingo(problem, tmp_path / "a.lp")) == [(i,) for i in range(len(ODD_NAMES))]


def test_the_command_writes_a_file_that_clingo_runs(cases, tmp_path):
    (tmp_path / "mine.lp").write_text(':- not at(0,0,"B").')
    line = ["export", str(cases / "global/exactly_two.toml"), "-o", str(tmp_path / "a.lp")]
    assert (
        CliRunner().invoke(app, [*line, "--option", f"rules={tmp_path / 'mine.lp'}"]).exit_code == 0
    )
    command = [sys.executable, "-m", "clingo", "--project", "0", "--outf=2", tmp_path / "a.lp"]
    assert json.loads(subprocess.run(command, capture_output=True).stdout)["Models"]["Number"] == 8


def test_what_cannot_be_exported_is_refused(tmp_path):
    problem = girih.load(np.eye(2, dtype=int), n=2, size=(2, 2), constraints=[girih.Check(bool)])
    with pytest.raises(girih.InputError, match=r"\.pb\.txt"):
        girih.export(problem, tmp_path / "a.txt")
    with pytest.raises(girih.Unsupported, match="Python"):
        girih.export(problem, tmp_path / "a.lp")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.lp", "a.pb.txt"])
def test_a_large_export_is_written_where_the_time_limit_can_end_it(name, tmp_path, monkeypatch):
    problem, path = tiny(3)[0], tmp_path / name
    girih.export(problem, path, seed=1)
    direct = path.read_bytes()
    monkeypatch.setattr(base, "_QUICKLY_WRITTEN", 0)
    girih.export(problem, path, seed=1)
    assert path.read_bytes() == direct

    monkeypatch.setattr(isolation, "_offer_value", never_done)
    with pytest.raises(girih.OutOfTime, match="nothing was written"):
        girih.export(problem, path, seed=2, time_limit=0.5)
    assert path.read_bytes() == direct
