"""Undo and its reverse, in bounded memory."""

import pickle
from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from girih.sessions.plans import Version
from girih.util.arrays import Ints

MOST_STEPS = 1000
_MOST_BYTES = 2**27
_BYTES_PER_PROBLEM, _BYTES_PER_CELL = 2**20, 100  # roughly, with their tables; a cell of a pin too
_BYTES_PER_PICKLED = 2  # tables are built from the rules, and objects take more than their pickles


class _Step(NamedTuple):
    """The way back to a version: its contents are just those of `cells`, unless that is None."""

    version: Version
    cells: Ints | None
    size: int

    @classmethod
    def between(cls, start: Version, end: Version) -> "_Step":
        size = 8 * (len(end.plan.strokes) + len(end.objects))
        for stroke in set(end.plan.strokes).difference(start.plan.strokes):
            size += _BYTES_PER_CELL * len(stroke.cells)
        if start.plan.base is not end.plan.base:
            if start.plan.base.palette is not end.plan.base.palette:  # with its art and its map
                size += _BYTES_PER_PICKLED * len(pickle.dumps(end.plan.base.rules, protocol=5))
            return cls(end, None, size + _BYTES_PER_PROBLEM + _BYTES_PER_CELL * end.contents.size)
        cells = np.flatnonzero(start.contents != end.contents).astype(np.int32)
        return cls(replace(end, contents=end.contents.take(cells)), cells, size + 2 * cells.nbytes)

    def taken_from(self, start: Version) -> Version:
        if self.cells is None:
            return self.version
        contents = start.contents.copy()
        contents.flat[self.cells] = self.version.contents
        return replace(self.version, contents=contents)


class History:
    """The present version, and the steps before and after it. The oldest ones are forgotten."""

    def __init__(self, present: Version) -> None:
        self.present = present
        self.past: deque[_Step] = deque(maxlen=MOST_STEPS)
        self.future: deque[_Step] = deque()

    def add(self, version: Version, merge: bool) -> None:
        """With `merge`, the last step grows to take it in."""
        before = self.present
        if merge and self.past and not self.future:
            before = self.past.pop().taken_from(self.present)
            version = replace(version, plan=version.plan.joined_since(before.plan))
        self.past.append(_Step.between(version, before))
        self.present = version
        self.future.clear()
        size = sum(step.size for step in self.past)
        while size > _MOST_BYTES and len(self.past) > 1:
            size -= self.past.popleft().size

    def travel(self, back: bool) -> None:
        source, target = (self.past, self.future) if back else (self.future, self.past)
        if source:
            version = source.pop().taken_from(self.present)
            target.append(_Step.between(version, self.present))
            self.present = version
