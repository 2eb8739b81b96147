"""The share of cells that some tiles are to aim for, and how common each pattern is to be."""

import math
import re
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from girih.models.tiles.palette import Selector
from girih.util.arrays import Floats

if TYPE_CHECKING:
    from girih.models.rules.rules import Rules


class Share(NamedTuple):
    """It steers the search, and never makes a level invalid."""

    tiles: Selector
    fraction: float


def wanted_frequencies(rules: "Rules") -> Floats:
    """Each pattern's share of the examples, times the mean weight of its tiles. They sum to 1."""
    weights = rules.counts * rules.palette.weights[rules.blocks].mean(axis=1)
    frequencies: Floats = weights / (math.fsum(weights) or 1)
    return frequencies


def percentage(text: str) -> Fraction | None:
    """What part of the whole a text such as "35%" is; None if it is no such text."""
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*%\s*", text)
    return Fraction(found[1]) / 100 if found and Fraction(found[1]) <= 100 else None
