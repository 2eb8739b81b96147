"""Redraw the picture in lint.md, with Chromium on PATH: python -m docs.lint_pictures"""

import shutil
import tempfile
from pathlib import Path

import girih
from tests.browser import open_page

DOCS = Path(__file__).resolve().parent
RIGHT, WRONG = '"10" wangid="0,1,0,1,0,2,0,2"', '"10" wangid="0,1,0,1,0,1,0,2"'

with tempfile.TemporaryDirectory() as name:
    tileset = shutil.copytree(DOCS.parent / "samples/meadow", Path(name, "meadow")) / "meadow.tsx"
    tileset.write_text(tileset.read_text(encoding="utf-8").replace(RIGHT, WRONG), encoding="utf-8")
    report, page = girih.lint(girih.load(tileset)), Path(name, "meadow.html")
    report.save(page, tileset.name)
    open_page(page, 1100, 1040).screenshot.quantize().save(
        DOCS / "pictures/lint.png", optimize=True
    )
