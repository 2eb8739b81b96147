"""Redraw fields.md by running the commands that it shows: python docs/field_pictures.py"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).resolve().parent

page = (DOCS / "fields.md").read_text(encoding="utf-8")
for program, words, name in re.findall(r"^(girih|python) (.*) (\S+\.png)$", page, re.MULTILINE):
    start = ["-m", "girih"] if program == "girih" else []
    command = [sys.executable, *start, *shlex.split(words), DOCS / "pictures" / name]
    subprocess.run(command, cwd=DOCS.parent, check=True)
