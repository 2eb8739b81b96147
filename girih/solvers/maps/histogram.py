"""The counts that make a level like its examples: of parts, by side and height, and of windows."""

from typing import NamedTuple

import numpy as np

from girih.models.constraints.primitives import Sum
from girih.models.problem import Problem
from girih.models.topology.grid import Grid
from girih.solvers.jit.arrays import Indices, as_indices
from girih.solvers.jit.bits import unpack
from girih.solvers.maps.board import Board
from girih.solvers.maps.exemplar import BANDS, Exemplar, bands_of
from girih.solvers.maps.parameters import Parameters
from girih.solvers.maps.windows import Windows, build_windows
from girih.solvers.weights import nearest_within, share_ranges
from girih.util.arrays import Bools, Floats, group, number_rows


class Histogram(NamedTuple):
    """A zone is the cells that lie in the same regions: the whole level, its sides and bands."""

    wanted: Floats  # [bin]
    weights: Floats
    zones: Indices  # [cell]: where its zone starts in `bin_starts`; the whole level starts at 0
    bin_starts: Indices  # [zone and tile + 1], into `bins`
    bins: Indices  # what a tile counts toward in a zone
    windows: Windows


def build_histogram(
    problem: Problem,
    board: Board,
    exemplar: Exemplar,
    networks: list[Bools],
    parameters: Parameters,
) -> Histogram:
    grid, tiles = problem.grid, len(exemplar.counts)
    factors, shares = _factors(problem, board, exemplar)
    parts = [layer == np.arange(1, layer.max() + 1)[:, None] for layer in exemplar.parts]
    members = np.vstack([*parts, ~exemplar.parts.any(axis=0), *shares])

    by_height = parameters.band * exemplar.side_view
    strengths = [1, *[parameters.side] * len(grid.sides), *[by_height] * BANDS]
    sampled = np.hstack([_regions(example) for example in exemplar.grids])
    regions, wanted, weights = [], [], []
    for region, places, strength in zip(_regions(grid), sampled, strengths, strict=True):
        counts = np.bincount(exemplar.tiles[places], minlength=tiles + 1)[:-1] * factors
        if strength and region.any() and counts.any():
            regions.append(region)
            wanted.append((members * counts).sum(axis=1) * (region.sum() / counts.sum()))
            weights.append(np.full(len(members), float(strength)))
    weights[0][len(members) - len(shares) :] = parameters.share
    firsts, zones = number_rows(regions, 2)
    zone, region = np.nonzero(np.vstack([np.eye(1, len(regions)), np.transpose(regions)[firsts]]))
    member, tile = np.nonzero(members)
    rows = (zone[:, None] * (tiles + 1) + tile).ravel()
    bin_starts, entries = group(rows, (len(firsts) + 1) * (tiles + 1))

    windows, repeats = build_windows(grid, exemplar, networks, factors, len(regions) * len(members))
    strengths = [parameters.window, *[parameters.outline] * len(networks)]
    weights += [
        np.full(len(part), strength) for part, strength in zip(repeats, strengths, strict=True)
    ]
    return Histogram(
        wanted=np.concatenate(wanted + repeats).round(6),
        weights=np.concatenate(weights),
        zones=as_indices((zones + 1) * (tiles + 1)),
        bin_starts=as_indices(bin_starts),
        bins=as_indices((region[:, None] * len(members) + member).ravel()[entries]),
        windows=windows,
    )


def _factors(problem: Problem, board: Board, exemplar: Exemplar) -> tuple[Floats, list[Bools]]:
    """How many times commoner than in the examples each tile is to be.

    Also the sets of tiles whose share the user has changed, outright or by a count.
    """
    order, counts = exemplar.order, exemplar.counts
    placeable = unpack(board.domains, len(counts)).any(axis=0)
    natural = counts * problem.palette.weights[order] * placeable
    natural = natural / natural.sum() if natural.any() else counts / counts.sum()
    sums = [part for part in problem.global_primitives if isinstance(part, Sum)]
    ranges = share_ranges(problem.slots, sums)
    ranges = [part for part in ranges if len(part.cells) == len(problem.grid.existing)]
    fitted = nearest_within(natural, [(part, part.tiles[order].astype(float)) for part in ranges])
    changed = [part.tiles[order] for part in ranges if part.miss(natural[part.tiles[order]].sum())]
    return fitted / counts.clip(1), changed


def _regions(grid: Grid) -> Bools:
    """`[region, cell]`: the whole grid, each of its sides, and bands from top to bottom."""
    bands = bands_of(grid)[0] == np.arange(BANDS)[:, None]
    exists = grid.numbers.ravel() >= 0
    return np.asarray(np.vstack([exists, grid.neighbours.T < 0, bands]) & exists)
