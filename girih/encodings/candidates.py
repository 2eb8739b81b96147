"""The patterns that a search may try in each slot, in the order to try them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from girih.encodings.ragged import Ragged
from girih.util.arrays import Ints


@dataclass(frozen=True, eq=False)
class Candidates:
    """The domains of a search. None is empty, and neighbours that have one pattern each agree.

    No two patterns of a slot give it the same tiles, so each solution is another level.
    If they are `local`, they are one block or window of a longer search. Its formula overlooks the
    faults that lie elsewhere, and a slot that is still to be drawn has no pattern and no tile.
    """

    patterns: Ragged  # a row for each slot
    order: Ints  # the open slots: those with more than one pattern
    local: bool = False

    @cached_property
    def open_places(self) -> Ragged:
        """Where the open slots' patterns lie in `patterns.values`, in the order of search."""
        return self.patterns.places(self.order)

    def chosen(self, picks: Ints) -> Ints:
        """Each slot's pattern, given the rank of that of each open slot; -1 if it has none."""
        places = self.patterns.starts.copy()
        places[self.order] += picks
        return np.append(self.patterns.values, -1)[np.where(self.patterns.lengths, places, -1)]
