"""Redraw the pictures of tutorial.md: python docs/tutorial_pictures.py"""

import contextlib
import tomllib
from pathlib import Path

import girih

DOCS = Path(__file__).resolve().parent

page = (DOCS / "tutorial.md").read_text(encoding="utf-8")
tables = tomllib.loads(page.split("```toml\n")[1].split("```")[0])
with contextlib.chdir(DOCS.parent):
    for name, source in {"first": tables["sample"]["path"], "dungeon": tables}.items():
        result = girih.solve(girih.load(source, size=tables["grid"]["size"]), seed=1)
        result.image(8).convert("RGB").save(DOCS / f"pictures/tutorial-{name}.png", optimize=True)
