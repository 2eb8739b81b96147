import json

import pytest
from typer.testing import CliRunner

from girih.cli import app
from tests.browser import open_page

HOSTILE = """
[tiles]
"<script>" = { edges = ["\\"><b>", "a", "a", "a"] }
"[bold]" = { edges = ["a", "a", "a", "a"] }
"{{ 7 * 7 }}" = { edges = ["a", "b", "a", "a"] }
"é" = { edges = ["a", "a", "a", "b"] }
"""


def run(*words):
    return CliRunner().invoke(app, ["lint", *map(str, words)])


@pytest.fixture
def hostile(tmp_path):
    (tmp_path / "odd.toml").write_text(HOSTILE, encoding="utf-8")
    return tmp_path / "odd.toml"


def test_the_exit_status(cases):
    assert run(cases / "local/island.toml", "--strict").exit_code == 0
    assert run(cases / "local/checker_even_torus.toml").exit_code == 0
    assert run(cases / "local/checker_even_torus.toml", "--strict").exit_code == 1
    assert run(cases / "local/heavy_dead_tile.toml").exit_code == 1
    assert run(cases / "local/island.toml", "--time-limit", "1e-9").exit_code == 3
    assert run(cases / "local/island.toml", "--time-limit", "0").exit_code == 2


def test_json_and_text_tell_the_same(hostile):
    report, text = json.loads(run(hostile, "--json").stdout), run(hostile).stdout
    assert (report["plane"], report["witness"]) == ("periodic", [["[bold]"]])
    assert report["findings"][0]["tiles"] == ["<script>"]
    for finding in report["findings"]:
        assert f"{finding['severity']}: {finding['code']}: {finding['message']}" in text
    assert "skipped: seams: no tile has a picture" in text


def test_a_report_never_takes_the_place_of_the_input(hostile):
    result = run(hostile, "--report", hostile)
    assert result.exit_code == 2
    assert hostile.read_text(encoding="utf-8") == HOSTILE


@pytest.mark.parametrize("width", [1280, 400])
def test_the_report_in_a_browser(hostile, width):
    result = run(hostile, "--json", "--report", hostile.with_suffix(".html"))
    page = open_page(hostile.with_suffix(".html"), width)
    assert "odd.toml" in page.title
    for finding in json.loads(result.stdout)["findings"]:
        assert finding["message"] in page.text
        assert finding["remedy"] in page.text
    assert {"<script>", "{{ 7 * 7 }}", "é", "the gap"} <= set(page.pictures)
    assert "script" not in page.tags
    assert not (page.broken or page.links or page.overflows)
