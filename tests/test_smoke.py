"""Every command and backend once, each in a process of its own, as a user would run it.

`.ci/run` repeats this with the oldest dependencies, and `.ci/windows` under Wine.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SAMPLES = Path(__file__).parent.parent / "samples"
COAST = """
tiles = { "~" = {}, "*" = {}, "█" = {} }
adjacency = { forbid = [["~", "█"]] }
grid = { size = [3, 2] }
"""


@pytest.fixture
def girih(tmp_path, monkeypatch):
    """Runs a command. Its folder and the temporary one have a space and an accent."""
    here, temporary = tmp_path / "café levels", tmp_path / "café temp"
    shutil.copytree(SAMPLES, here)
    temporary.mkdir()
    monkeypatch.chdir(here)
    Path("coast.toml").write_text(COAST, "utf-8")
    environment = os.environ | {"TMPDIR": str(temporary)}

    def run(line, status=0):
        command = [sys.executable, "-m", "girih", *line.split()]
        done = subprocess.run(command, env=environment, capture_output=True, timeout=600)
        assert done.returncode == status, done.stderr.decode()
        assert not [*temporary.iterdir(), *here.rglob(".girih-*")]
        text = (done.stderr if status else done.stdout).decode()
        return json.loads(text) if "--json" in line and not status else text

    return run


def test_help_and_bad_usage(girih):
    assert "marginals" in girih("--help")
    assert "--time-limit" in girih("generate --help")
    assert "LEVEL" in girih("verify coast.toml --json", status=2)
    assert "--bogus" in girih("count coast.toml --bogus", status=2)


def test_generate_and_verify(girih):
    endings = ("png", "txt", "csv", "json", "npy", "tmx", "tmj", "ldtk", "vox")
    outputs = " ".join(f"-o é.{ending}" for ending in endings)
    report = girih(f"generate dungeon/dungeon.toml --seed 1 {outputs} --animate é.gif --json")
    assert all(Path(name).stat().st_size for name in report["outputs"])
    for ending in ("png", "tmx"):
        assert girih(f"verify dungeon/dungeon.toml é.{ending} --json")["valid"]


def test_a_tiled_map_is_completed(girih):
    girih("generate meadow/meadow.tsx --complete meadow/sketch.tmx --seed 1 -o level.tmx")
    assert 'source="meadow/meadow.tsx"' in Path("level.tmx").read_text("utf-8")


def test_arguments_and_output_keep_their_characters(girih):
    Path("sketch.txt").write_text("~*█\n", "utf-8")
    assert girih("generate coast.toml --complete sketch.txt --free * --connected ~").split() == [
        "~*█"
    ]


def test_the_answer_no(girih):
    Path("sketch.txt").write_text("~█\n", "utf-8")
    assert "unsatisfiable" in girih("generate coast.toml --complete sketch.txt", status=1)


@pytest.mark.parametrize("backend", ["wfc", "asp", "cpsat", "csp"])
def test_count(girih, backend):
    assert girih(f"count coast.toml --size 2x1 --backend {backend}").split() == ["7"]


def test_a_batch_on_two_processes(girih):
    girih("generate coast.toml --count 6 --seed 1 --jobs 2 -o two.npy")
    girih("generate coast.toml --count 6 --seed 1 -o one.npy")
    assert np.array_equal(np.load("one.npy"), np.load("two.npy"))


def test_compare(girih):
    report = girih("compare coast.toml --backends wfc,asp,gibbs --seeds 1 --report r.html --json")
    assert [row["solved"] for row in report["rows"]] == [1, 1, 1]
    assert "gibbs" in Path("r.html").read_text("utf-8")


def test_inspect(girih):
    assert "█" in girih("inspect coast.toml -o rules.png")


def test_lint(girih):
    assert girih("lint pipes/pipes.xml --report lint.html --json")["plane"] == "periodic"


def test_marginals(girih):
    shares = girih("marginals coast.toml -o odds.png --json")["shares"]
    assert shares["~"] == pytest.approx(shares["█"]) and shares["*"] > 1 / 3


def test_world(girih):
    girih("world coast.toml --seed 1 --rect -5,-5,20,10 -o world.npy")
    assert np.load("world.npy").shape == (10, 20)


@pytest.mark.parametrize("name", ["coast.lp", "coast.pb.txt"])
def test_export(girih, name):
    assert girih(f"export coast.toml -o {name} --json")["outputs"] == [name]
    assert Path(name).stat().st_size


@pytest.mark.skipif(os.name != "nt", reason="only Windows cannot replace an open file")
def test_a_file_that_is_open_elsewhere_stops_the_whole_save(girih):
    Path("a.txt").write_text("old")
    Path("b.csv").write_text("older")
    with Path("b.csv").open():
        assert "b.csv" in girih("generate coast.toml -o a.txt -o b.csv -o c.json", status=2)
    assert (Path("a.txt").read_text(), Path("c.json").exists()) == ("old", False)
