"""The code that docs/architecture.md shows."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/architecture.md"


def block_with(words):
    blocks = re.findall(r"^```\w*\n(.*?)^```", PAGE.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    (block,) = (block for block in blocks if words in block)
    return block
