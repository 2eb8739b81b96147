"""What a change does to a histogram's counts, and so to their distance from the wanted ones."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from girih.solvers.jit.arrays import Indices
from girih.solvers.jit.bits import Words, unsigned
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.maps.board import Board
from girih.solvers.maps.histogram import Histogram
from girih.solvers.maps.kernels.clusters import LEFT, UP, walk
from girih.solvers.maps.kernels.state import State
from girih.solvers.maps.windows import bin_of


class Tally(NamedTuple):
    histogram: Histogram
    counts: NDArray[np.int32]  # [bin]
    touched: Indices  # the bins that the move changes,
    changes: NDArray[np.int32]  # [bin]: by how much,
    bin_stamps: Indices  # and the latest move that did
    keys: Words  # [stencil and corner]: the key of that window
    windows: Indices  # the windows that the move changes,
    trial_keys: Words  # to what,
    window_stamps: Indices  # and the latest move that did


def new_tally(histogram: Histogram) -> Tally:
    """For a level in which every cell is still outside."""
    bins, whole = len(histogram.wanted), histogram.windows.whole
    counts = np.zeros(bins, np.int32)
    counts[[stencil.other_bin for stencil in histogram.windows.stencils]] = whole.sum(axis=1)
    return Tally(
        histogram=histogram,
        counts=counts,
        touched=np.empty(bins, np.uint32),
        changes=np.empty(bins, np.int32),
        bin_stamps=np.zeros(bins, np.uint32),
        keys=np.zeros(whole.size, np.uint64),
        windows=np.empty(whole.size, np.uint32),
        trial_keys=np.empty(whole.size, np.uint64),
        window_stamps=np.zeros(whole.size, np.uint32),
    )


@routine
def tile_change(tally: Tally, state: State) -> float:
    """The rise in the distance of the counts of tiles."""
    registers, zones = state.registers, tally.histogram.zones
    registers.touched = registers.windows = 0
    for cell in state.cluster[: registers.size]:
        if state.tiles[cell] != state.kept[cell]:
            _count_tile(tally, state, zones[cell] + state.kept[cell], -1)
            _count_tile(tally, state, zones[cell] + state.tiles[cell], 1)
    registers.work += registers.size
    return _rise(tally, state, 0)


@routine
def window_change(board: Board, tally: Tally, state: State, number: int) -> float:
    """The same for the windows of one stencil."""
    registers, windows = state.registers, tally.histogram.windows
    stencil, codes, whole = windows.stencils[number], windows.codes[number], windows.whole[number]
    first_bin, first_window, side = registers.touched, registers.windows, stencil.side
    for cell in state.cluster[: registers.size]:
        old, new, row = state.kept[cell], state.tiles[cell], cell
        for start in range(0, side**2 if codes[0, old] != codes[0, new] else 0, side):
            corner = row
            for offset in range(start, start + side):
                if whole[corner]:
                    change = codes[offset, new] - codes[offset, old]
                    _rekey(tally, state, number * len(whole) + corner, change)
                corner = walk(board, corner, LEFT, stencil.stride)
            row = walk(board, row, UP, stencil.stride)
    for window in tally.windows[first_window : registers.windows]:
        _count(tally, state, bin_of(windows, stencil, tally.keys[window]), -1)
        _count(tally, state, bin_of(windows, stencil, tally.trial_keys[window]), 1)
    registers.work += (registers.windows - first_window) // 2
    return _rise(tally, state, first_bin)


@inline
def keep_counts(tally: Tally, state: State) -> None:
    for which in tally.touched[: state.registers.touched]:
        tally.counts[which] += tally.changes[which]
    for window in tally.windows[: state.registers.windows]:
        tally.keys[window] = tally.trial_keys[window]


@inline
def lack(tally: Tally, tile: int) -> float:
    """Above 0 if the level has too few of a tile's parts, and below if too many."""
    histogram, total = tally.histogram, 0.0
    for which in histogram.bins[histogram.bin_starts[tile] : histogram.bin_starts[tile + 1]]:
        wanted, count = histogram.wanted[which], tally.counts[which]
        total += (wanted - count) / (wanted + count + 1)
    return total


@inline
def _rise(tally: Tally, state: State, first: int) -> float:
    """Hellinger's distance minds rare tiles, and the total variation common ones."""
    total = 0.0
    for which in tally.touched[first : state.registers.touched]:
        wanted, before = tally.histogram.wanted[which], tally.counts[which]
        after = before + tally.changes[which]
        hellinger = after - before - 2 * (math.sqrt(wanted * after) - math.sqrt(wanted * before))
        variation = abs(after - wanted) - abs(before - wanted)
        total += tally.histogram.weights[which] * (hellinger + state.parameters.linear * variation)
    return total


@inline
def _count_tile(tally: Tally, state: State, row: int, more: int) -> None:
    starts, row = tally.histogram.bin_starts, unsigned(row)
    for entry in range(starts[row], starts[row + unsigned(1)]):
        _count(tally, state, tally.histogram.bins[entry], more)


@inline
def _count(tally: Tally, state: State, which: int, more: int) -> None:
    registers, which = state.registers, unsigned(which)
    if tally.bin_stamps[which] != registers.stamp:
        tally.bin_stamps[which], tally.changes[which] = registers.stamp, 0
        tally.touched[unsigned(registers.touched)] = which
        registers.touched += 1
    tally.changes[which] += more


@inline
def _rekey(tally: Tally, state: State, window: int, change: int) -> None:
    registers, window = state.registers, unsigned(window)
    if tally.window_stamps[window] != registers.stamp:
        tally.window_stamps[window], tally.trial_keys[window] = registers.stamp, tally.keys[window]
        tally.windows[unsigned(registers.windows)] = window
        registers.windows += 1
    tally.trial_keys[window] += unsigned(change)
