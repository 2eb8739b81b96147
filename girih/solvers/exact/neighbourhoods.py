"""Parts of a level that are drawn again while the rest stays."""

import numpy as np

from girih.models.slots import Slots
from girih.util.arrays import Bools, Ints


def around(slots: Slots, centres: Ints | int, radius: int) -> Ints:
    """The slots within so many steps of some."""
    window = np.unique(centres)
    for _ in range(radius):
        reached = slots.neighbours[window]
        window = np.union1d(window, reached[reached >= 0])
    return window


def opened(patterns: Ints, domains: Bools, window: Ints) -> Bools:
    """Domains in which each slot outside the window keeps its pattern."""
    narrowed = np.zeros_like(domains)
    narrowed[np.arange(len(patterns)), patterns] = True
    narrowed[window] = domains[window]
    return narrowed
