"""Checks a large level against the rules strip by strip, with no tables for its whole grid."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from girih.models.domains import placeable
from girih.models.locality import resized
from girih.models.problem import Problem
from girih.models.rules.rules import Rules
from girih.util.arrays import Bools, Ints, RowFinder, number_rows

_STRIP_CELLS = 2**16


def strips_keep_rules(problem: Problem, level: Ints) -> bool:
    """Whether all pairs and windows are legal. The level has -1 in its holes, and only there."""
    strips, level = problem.derived(_Strips), level.reshape(problem.grid.shape)
    cut: list[Ints] = []  # of several strips, since each outline takes a check of its own
    for top in strips.tops:
        if not strips.keeps_rules(level.take(top + np.arange(strips.rows), -2, mode="wrap"), cut):
            return False
        if cut and (top == strips.tops[-1] or sum(part.shape[1] for part in cut) > _STRIP_CELLS):
            if not strips.allows_cut(np.hstack(cut)):
                return False
            cut = []
    return True


class _Strips:
    """Overlapping strips of rows, all of one size."""

    def __init__(self, problem: Problem) -> None:
        grid, rules = self._grid, self._rules = problem.grid, problem.rules
        (width, height), overlap = grid.size[:2], max(rules.window[-2] - 1, 1)
        length = height + overlap * grid.wrap[1]
        step = 2 * max(_STRIP_CELLS * height // (2 * grid.cells), 4 * overlap)
        self.rows = min(step + overlap + (length - overlap) % 2, length)
        self.tops = [*range(0, length - self.rows, step), length - self.rows]
        """They are even, to keep the stagger."""
        bare = Problem(rules, grid)
        strip = resized(bare, width, self.rows, (grid.wrap[0], False)).grid
        self._pairs = []
        for number, axis in enumerate(strip.axes):
            if (relation := rules.adjacency.get(axis.name)) is not None:
                cells = np.flatnonzero((nexts := strip.across(2 * number)) >= 0)
                self._pairs.append((relation, cells, nexts[cells].astype(np.intp)))
        self._placed = np.ones((1, len(rules.blocks)), bool)  # [layer of windows, pattern]
        if rules.heights is not None:
            self._placed = placeable(resized(bare, rules.window[2], rules.window[1]).slots).dense()
        self._has_windows = rules.overlapping or self._placed.shape != (1, len(rules.palette))
        self._has_windows |= not self._placed.all()
        self._whole = _Outline(rules, self._placed, np.ones(rules.blocks.shape[1], bool))
        self._cut: dict[bytes, _Outline] = {}

    def keeps_rules(self, tiles: Ints, left: list[Ints]) -> bool:
        """Windows that lie partly in holes are `left`, as `[layer and then offset, window]`."""
        holes = None if self._grid.mask is None else tiles < 0
        filled = tiles if holes is None else tiles.clip(0)
        for relation, cells, nexts in self._pairs:
            legal = relation.allows(filled.take(cells), filled.take(nexts))
            if holes is not None:
                legal |= holes.take(cells) | holes.take(nexts)
            if not legal.all():
                return False
        if not self._has_windows:
            return True
        windows = self._windows(filled)
        layers = np.arange(len(self._placed)).reshape(-1, *[1] * (tiles.ndim - 1))
        legal = self._whole.allows(windows, layers)
        if holes is None:
            return bool(legal.all())
        missing = self._windows(holes)
        cut = np.logical_or.reduce(missing)
        if not (legal | cut).all():
            return False
        at = np.unravel_index(np.flatnonzero(cut & ~np.logical_and.reduce(missing)), cut.shape)
        parts = np.broadcast_to(layers, cut.shape), *self._windows(tiles)
        left.append(np.array([part[at] for part in parts]))
        return True

    def _windows(self, cells: NDArray[Any]) -> list[NDArray[Any]]:
        """For each offset in a window, what all windows have there."""
        window = self._rules.window
        for axis, wraps in enumerate(self._grid.wrap[::-1]):
            if wraps and axis != cells.ndim - 2:
                places = np.arange(cells.shape[axis] + window[axis] - 1)
                cells = cells.take(places, axis, mode="wrap")
        view = sliding_window_view(cells, window)
        return [view[(..., *offset)] for offset in np.ndindex(window)]

    def allows_cut(self, windows: Ints) -> bool:
        layers, shown, exists = windows[0], windows[1:], windows[1:] >= 0
        firsts, kinds = number_rows(exists.view(np.uint8), 2)
        for kind, outline in enumerate(exists[:, firsts].T):
            if (key := outline.tobytes()) not in self._cut:
                self._cut[key] = _Outline(self._rules, self._placed, outline)
            chosen = np.flatnonzero(kinds == kind)
            if not self._cut[key].allows(list(shown[:, chosen][outline]), layers[chosen]).all():
                return False
        return True


class _Outline:
    """What the windows that have just some cells may show there."""

    def __init__(self, rules: Rules, placed: Bools, exists: Bools) -> None:
        self._finder = finder = RowFinder(rules.blocks[:, exists], len(rules.palette))
        self._legal = np.zeros((len(placed), finder.missing + 1), bool)
        layers, patterns = np.nonzero(placed & rules.drawn[:, exists].all(axis=1))
        self._legal[layers, finder.numbers[patterns]] = True

    def allows(self, columns: list[Ints], layers: Ints) -> Bools:
        numbers = self._finder.find(columns)
        if len(self._legal) > 1:
            numbers = numbers + layers * self._legal.shape[1]
        return self._legal.take(numbers)
