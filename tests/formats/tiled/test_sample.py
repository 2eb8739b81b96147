import shlex
import subprocess
import sys
from pathlib import Path

from PIL import Image

from girih.formats.tiled.maps import Map
from tests.tiled_files import assert_tiled_draws

ROOT = Path(__file__).parents[3]


def test_the_meadow_runs_by_its_command(tmp_path):
    readme = (ROOT / "samples/meadow/README.md").read_text(encoding="utf-8")
    [command] = [line for line in readme.splitlines() if line.startswith("girih ")]
    assert command in (ROOT / "docs/tiled.md").read_text(encoding="utf-8")
    words = [
        tmp_path / word if word.startswith("meadow.") else word for word in shlex.split(command)
    ]
    subprocess.run([sys.executable, "-m", *words], cwd=ROOT, check=True)
    sketch, done = Map.read(ROOT / "samples/meadow/sketch.tmx"), Map.read(tmp_path / "meadow.tmx")
    assert done.gids(0).all()
    assert (done.gids(0) == sketch.gids(0))[sketch.gids(0) > 0].all()
    assert done.root.find("objectgroup/object").get("name") == "start"
    with Image.open(tmp_path / "meadow.png") as picture:
        assert_tiled_draws(tmp_path / "meadow.tmx", picture, hidden="Markers")
