"""Redraw gallery.md by running the commands that it shows: python docs/gallery_pictures.py"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from PIL import Image

DOCS = Path(__file__).resolve().parent

page = (DOCS / "gallery.md").read_text(encoding="utf-8")
for command, name in re.findall(r"^(girih generate .*) -o (\S+)$", page, re.MULTILINE):
    output = DOCS / "pictures" / name
    words = [sys.executable, "-m", *shlex.split(command), "-o", output]
    subprocess.run(words, cwd=DOCS.parent, check=True)
    if output.suffix == ".txt":  # a text level stands in the page itself
        before, _, rest = page.partition("```text\n")
        level = output.read_text(encoding="utf-8")
        page = f"{before}```text\n{level}{rest[rest.index('```') :]}"
        output.unlink()
    else:  # the same pixels in a smaller file
        picture = Image.open(output)
        picture.convert("RGB" if picture.getextrema()[3][0] else "RGBA").save(output, optimize=True)
(DOCS / "gallery.md").write_text(page, encoding="utf-8", newline="\n")
