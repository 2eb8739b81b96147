"""The share of cells that some tiles are to aim for."""

import re
from fractions import Fraction
from typing import NamedTuple

from girih.models.tiles.palette import Selector


class Share(NamedTuple):
    """It steers the search, and never makes a level invalid."""

    tiles: Selector
    fraction: float


def percentage(text: str) -> Fraction | None:
    """What part of the whole a text such as "35%" is; None if it is no such text."""
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*%\s*", text)
    return Fraction(found[1]) / 100 if found and Fraction(found[1]) <= 100 else None
