"""The recipe for a new format in docs/architecture.md, followed in a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import girih

MODULE = '''\
"""Levels as rows of names with bars between them."""

from girih.models.level import Level
from girih.util.files import read_text


def read(path, palette):
    return Level.from_rows([line.split("|") for line in read_text(path).splitlines()])


def write(saved):
    return "".join("|".join(row) + "\\n" for row in saved.level.names).encode()
'''
LINE = '".bars": Format(bars.read, bars.write),'

USES = """
import pathlib, warnings, numpy as np, girih
from girih.batches.sinks import sink_at

tables = {"tiles": {"sea": {}, "land": {}}}
problem = girih.load(tables, mask=["##.", "###"])
tiles = np.array([[0, 1, -1], [1, 1, 0]])
girih.Result(problem, girih.Status.SOLVED, tiles, "wfc", 1, {}).save("level.bars")
assert girih.verify(problem, "level.bars") == []
assert girih.load("level.bars", n=1).tile_names == ("sea", "land")
assert girih.load(tables, mask="level.bars").grid.mask.tolist() == (tiles >= 0).tolist()
drawn = girih.load(tables, complete="level.bars")
assert not girih.verify(drawn, abs(tiles)) and girih.verify(drawn, 1 - abs(tiles))
assert sink_at(pathlib.Path("batch"), problem, ["bars"], 1).formats == ["bars"]
keyed = girih.load(tables | {"objects": {"key": {}}}, size=(1, 1))
with warnings.catch_warnings(record=True) as caught:
    girih.solve(keyed, "csp").save("keyed.bars")
assert any("cannot hold objects" in str(one.message) for one in caught)
"""


def test_a_format_is_one_module_and_one_line(tmp_path):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text("utf-8")
    assert MODULE in page and LINE in page
    package = shutil.copytree(Path(girih.__file__).parent, tmp_path / "girih")
    (package / "formats/levels/bars.py").write_text(MODULE, "utf-8")
    registry = package / "formats/levels/registry.py"
    entry = f"from girih.formats.levels import bars\nFORMATS = {{\n    {LINE}\n"
    registry.write_text(registry.read_text("utf-8").replace("FORMATS = {\n", entry), "utf-8")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run([sys.executable, "-c", USES], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "level.bars").read_text("utf-8") == "sea|land|\nland|land|sea\n"
