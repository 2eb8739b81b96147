"""Windows tell rooms, platforms and roads from noise of the same tiles. Each has a hashed key."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from girih.models.topology.grid import Grid
from girih.solvers.jit.arrays import Indices
from girih.solvers.jit.bits import Words, signed, unsigned
from girih.solvers.jit.decorators import inline
from girih.solvers.jit.records import records
from girih.solvers.maps.exemplar import Exemplar
from girih.solvers.maps.kernels.clusters import DOWN, RIGHT
from girih.util.arrays import Bools, Floats, Ints

_REPEATED = 0.85  # the share of 3x3 windows that must recur for them to be counted, not 2x2 ones
_OUTLINE_STRIDE = 2  # so that three cells a side show how wide a road is


class Stencil:
    """A square or rhombus of cells, some steps apart."""

    side: int
    stride: int
    other_bin: int  # for all windows that the examples do not repeat


class Windows(NamedTuple):
    """The first stencil sees tiles. Each other one sees only which cells are of one network."""

    stencils: Sequence[Stencil]
    whole: Bools  # [stencil, cell]: whether the window with that corner misses no cell
    codes: Words  # [stencil, offset, tile]: a window's key is the sum of its cells' codes
    keys: Words  # a hash table of the windows that the examples repeat,
    bins: Indices  # and their bins


def build_windows(
    grid: Grid, exemplar: Exemplar, networks: list[Bools], factors: Floats, first_bin: int
) -> tuple[Windows, list[Floats]]:
    """Also each stencil's wanted counts, for bins from `first_bin` on.

    As in Good-Turing estimation, the windows that are seen once stand for those never seen.
    """
    tiles = len(exemplar.counts)
    codes = np.random.default_rng(0).integers(
        1, 2**64, (1 + len(networks), 9, tiles + 1), np.uint64
    )
    for network_codes, network in zip(codes[1:], networks, strict=True):
        network_codes[:, :-1] = network_codes[:, network[exemplar.order].astype(int)]
    codes[..., -1] = 0
    _, times, _ = _counted(exemplar, 3, 1, codes[0], factors)
    shapes = [(3 if times[times > 1].sum() > _REPEATED * times.sum() else 2, 1)]
    shapes += [(3, _OUTLINE_STRIDE)] * len(networks)
    stencils, whole, wanted = [], [], []
    bins: dict[int, int] = {}
    for (side, stride), stencil_codes in zip(shapes, codes, strict=True):
        keys, times, counts = _counted(exemplar, side, stride, stencil_codes, factors)
        counts = np.append(counts[times == 1].sum(), counts[times > 1])
        whole.append(np.append((_cells(grid.neighbours, side, stride) >= 0).all(axis=0), False))
        wanted.append(counts * whole[-1].sum() / (counts.sum() or 1))
        stencils.append({"side": side, "stride": stride, "other_bin": first_bin})
        bins |= {key: at for at, key in enumerate(keys[times > 1].tolist(), first_bin + 1)}
        first_bin += len(counts)
    return Windows(records(Stencil, stencils), np.array(whole), codes, *_hash_table(bins)), wanted


def _counted(
    exemplar: Exemplar, side: int, stride: int, codes: Words, factors: Floats
) -> tuple[Words, Ints, Floats]:
    """The keys of the examples' windows, how often each is seen, and how much it is wanted."""
    none = len(exemplar.counts)
    shown = np.append(exemplar.tiles, none)[_cells(exemplar.neighbours, side, stride)]
    shown = shown[:, (shown < none).all(axis=0)]
    keys = np.take_along_axis(codes[: side**2], shown, axis=1).sum(axis=0)
    keys, which, times = np.unique(keys, return_inverse=True, return_counts=True)
    return keys, times, np.bincount(which, factors[shown].mean(axis=0), len(keys)).astype(float)


def _cells(neighbours: Ints, side: int, stride: int) -> Ints:
    """`[offset, corner]`: the cells of each window; -1 where there is none."""
    linked = np.vstack([neighbours, np.full(neighbours.shape[1], -1)])
    cells: list[Ints] = [np.arange(len(neighbours))]
    for offset in range(1, side**2):
        reached, port = (cells[-1], RIGHT) if offset % side else (cells[-side], DOWN)
        for _ in range(stride):
            reached = linked[reached, port]
        cells.append(reached)
    return np.array(cells)


def _hash_table(bins: dict[int, int]) -> tuple[Words, Indices]:
    """Open addressing; an empty entry has the key 0."""
    keys = np.zeros(4 << len(bins).bit_length(), np.uint64)
    values = np.zeros(len(keys), np.uint32)
    for key, value in bins.items():
        entry = key % len(keys)
        while keys[entry]:
            entry = (entry + 1) % len(keys)
        keys[entry], values[entry] = key, value
    return keys, values


@inline
def bin_of(windows: Windows, stencil: Stencil, key: int) -> int:
    mask = unsigned(len(windows.keys) - 1)
    entry = unsigned(key) & mask
    while windows.keys[entry] and windows.keys[entry] != unsigned(key):
        entry = (entry + unsigned(1)) & mask
    return signed(windows.bins[entry]) if windows.keys[entry] else stencil.other_bin
