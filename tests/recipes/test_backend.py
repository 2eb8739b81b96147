"""The recipe for a new backend in docs/architecture.md, followed with the page's own code."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import girih
from tests.recipes.blocks import block_with

USES = """
import girih, pytest

tables = {"tiles": {"A": {}, "B": {}}, "adjacency": {"forbid": [["B", "B"]]}}
problem = girih.load(tables, mask=["##.", "###"], constraints=[girih.Count("B", min=2)])
result = girih.solve(problem, "exhaustive")
assert (result.status, result.backend) == ("solved", "exhaustive")
assert girih.count(problem, "exhaustive") == 6
crowded = problem.with_constraints([girih.Count("B", min=4)])
assert girih.solve(crowded, "exhaustive").status == "unsatisfiable"
large = girih.load(tables, size=8, constraints=[girih.Count("B", min=30)])
assert girih.solve(large, "exhaustive", time_limit=0.05).status == "unknown"
with pytest.raises(girih.Unsupported, match='"asp" can'):
    girih.solve(problem, "exhaustive", rules=girih.AspRules("unused."))
"""


def use(*folders):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    subprocess.run([sys.executable, "-P", "-c", USES], env=environment, check=True)


def test_a_built_in_backend_is_one_module_and_one_line(tmp_path):
    package = shutil.copytree(Path(girih.__file__).parent, tmp_path / "girih")
    (package / "solvers/exhaustive.py").write_text(block_with("class Exhaustive"), "utf-8")
    registry, table = package / "solvers/__init__.py", "_BUILT_IN = {\n"
    line = block_with("girih.solvers.exhaustive:")
    registry.write_text(registry.read_text("utf-8").replace(table, table + line), "utf-8")
    use(tmp_path)


def test_another_package_offers_a_backend_as_an_entry_point(tmp_path):
    (tmp_path / "my_package.py").write_text(block_with("class Exhaustive"), "utf-8")
    groups = tomllib.loads(block_with("entry-points"))["project"]["entry-points"]
    ((group, points),) = groups.items()
    installed = tmp_path / "my_package-1.dist-info"  # as pip would leave it
    installed.mkdir()
    (installed / "METADATA").write_text("Name: my_package\nVersion: 1\n", "utf-8")
    lines = [f"[{group}]", *(f"{name} = {value}" for name, value in points.items())]
    (installed / "entry_points.txt").write_text("\n".join(lines), "utf-8")
    use(tmp_path, Path(girih.__file__).parents[1])
