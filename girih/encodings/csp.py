"""A problem for python-constraint: a variable for each open slot, and plain checks."""

from collections.abc import Iterable, Mapping
from typing import Any

import constraint
import numpy as np

from girih.encodings.builder import open_edges
from girih.encodings.candidates import Candidates
from girih.models.constraints.primitives import Clausal, Primitive, Sum
from girih.models.slots import Slots
from girih.util.arrays import Ints


class Variables:
    """Variable i is the slot `candidates.order[i]`, and its values are patterns.

    Counts and clauses are checked as the search goes. The rest is left for whole levels.
    """

    def __init__(
        self, slots: Slots, candidates: Candidates, primitives: Iterable[Primitive]
    ) -> None:
        self._slots, self._rows = slots, candidates.patterns.lists()
        self._numbers = {slot: number for number, slot in enumerate(candidates.order.tolist())}
        self.problem = constraint.Problem(constraint.BacktrackingSolver())
        self.refuted = False
        for slot, number in self._numbers.items():
            self.problem.addVariable(number, self._rows[slot][::-1])  # it tries the last first
        for link, near, far in open_edges(slots, candidates):
            relation = slots.relations[link]
            labels = relation.near.tolist(), relation.far.tolist()
            pairs = set(map(tuple, relation.pairs.tolist()))
            for edge in zip(near.tolist(), far.tolist(), strict=True):
                self._relate(edge, labels, pairs)
        for primitive in primitives:
            if isinstance(primitive, Sum):
                sets = [primitive.tiles] * len(primitive.cells)
                self._count(primitive.cells, sets, primitive.low, primitive.high)
            elif isinstance(primitive, Clausal):
                for nogoods in primitive.nogoods():
                    for cells in nogoods.cells:
                        self._count(cells, nogoods.tiles, 0, len(cells) - 1)

    def _relate(
        self, edge: tuple[int, int], labels: tuple[list[int], list[int]], pairs: set[Any]
    ) -> None:
        near, far = labels
        first, second = edge
        ends = [slot for slot in dict.fromkeys(edge) if slot in self._numbers]
        known = {slot: self._rows[slot][0] for slot in edge}

        def both_open(a: int, b: int) -> bool:
            return (near[a], far[b]) in pairs

        def one_open(pattern: int) -> bool:
            chosen = known | {ends[0]: pattern}
            return both_open(chosen[first], chosen[second])

        check = both_open if len(ends) == 2 else one_open
        self.problem.addConstraint(check, [self._numbers[slot] for slot in ends])

    def _count(self, cells: Ints, sets: Iterable[Any], low: int, high: int) -> None:
        """From `low` to `high` of the cells hold a tile of their own set."""
        slots = self._slots
        gains: dict[int, Ints] = {}
        for cell, tiles in zip(cells, sets, strict=True):
            slot = int(slots.owner[cell])
            counted = tiles[slots.rules.blocks[:, slots.owner_offset[cell]]].astype(np.int64)
            gains[slot] = gains.get(slot, 0) + counted
        varying = {}
        for slot, gain in gains.items():
            possible = gain[self._rows[slot]]
            least = int(possible.min())
            low, high = low - least, high - least
            if possible.max() > least:
                extra = (possible - least).tolist()
                varying[self._numbers[slot]] = dict(zip(self._rows[slot], extra, strict=True))
        if varying:
            self.problem.addConstraint(_Between(varying, low, high), list(varying))
        elif not low <= 0 <= high:
            self.refuted = True


class _Between(constraint.Constraint):  # type: ignore[misc]
    """The gains of the variables' values can still add up to between `low` and `high`."""

    def __init__(self, gains: Mapping[int, Mapping[int, int]], low: int, high: int) -> None:
        self._gains, self._low, self._high = gains, low, high
        self._most = {variable: max(gain.values()) for variable, gain in gains.items()}

    def __call__(
        self,
        variables: list[int],
        domains: object,
        assignments: dict[int, int],
        forwardcheck: bool = False,
    ) -> bool:
        certain = to_come = 0
        for variable in variables:
            if variable in assignments:
                certain += self._gains[variable][assignments[variable]]
            else:
                to_come += self._most[variable]
        return certain <= self._high and certain + to_come >= self._low
