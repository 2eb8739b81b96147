from pathlib import Path

import pytest
from typer.testing import CliRunner

from girih.cli import app

COAST = '[tiles]\nW = {}\nS = {}\nL = {}\n[adjacency]\nforbid = [["W", "L"]]\n'


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in a new folder that holds `coast.toml`."""
    monkeypatch.chdir(tmp_path)
    Path("coast.toml").write_text(COAST)
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)
