import json

import pytest
from typer.testing import CliRunner

from girih.cli import app


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("generate a.toml --bogus", "--bogus"),
        ("count a.toml --time-limit soon", "--time-limit"),
        ("verify a.toml", "LEVEL"),
    ],
)
def test_bad_usage_is_json_only_when_asked(words, named):
    plain, asked = (CliRunner().invoke(app, words + more) for more in ("", " --json"))
    assert (plain.exit_code, plain.stdout, asked.exit_code) == (2, "", 2)
    report = json.loads(asked.stdout)
    assert report["status"] == "error"
    assert named in report["message"]


@pytest.mark.parametrize(
    "line",
    [
        "export coast.toml -o a.lp --option path=b",
        "world coast.toml --rect 0,0,2,2 -o a.txt --option self=1",
    ],
)
def test_an_option_with_the_name_of_a_parameter_is_bad_input(run, line):
    assert run(line).exit_code == 2
