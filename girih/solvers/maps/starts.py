"""The level from which annealing starts, and to which it goes back where it is stuck."""

import numpy as np

from girih.models.problem import Problem
from girih.solvers.jit.bits import unpack
from girih.solvers.maps.board import ILLEGAL, Board, is_plain
from girih.solvers.maps.exemplar import Exemplar
from girih.util.arrays import Bools, Ints

_SEAM = 0.1  # what it costs, beside its illegal pairs, for a line not to follow the one before


def start_level(problem: Problem, board: Board, exemplar: Exemplar) -> Ints:
    """The commonest tile that can fill the level alone, or else an example brought to its size.

    The walls round a room also come from the example, since no move lays a whole ring.
    """
    grid, legal = problem.grid, board.unseen[:, :-1, :-1] != ILLEGAL
    domains = unpack(board.domains, len(exemplar.counts))
    plain = _plain_tiles(board, exemplar)
    if plain.any() and not (len(board.border) and exemplar.frame.any()):
        tiles = np.full(grid.cells, plain.argmax())
    else:
        tiles = exemplar.ranks[problem.rules.examples[0].tiles.clip(0)]
        tiles = tiles[:, _lines(tiles.T, legal[0], grid.shape[1])]
        tiles = tiles[_lines(tiles, legal[2], grid.shape[0])].ravel()
    tiles = np.where(domains[board.kinds, tiles], tiles, domains.argmax(axis=1)[board.kinds])
    return np.where(grid.numbers.ravel() < 0, -1, exemplar.order[tiles])


def _lines(tiles: Ints, legal: Bools, length: int) -> Ints:
    """So many of the rows, from the first to the last, with as few illegal pairs as can be."""
    costs = np.array([(~legal[row, tiles]).sum(axis=1) for row in tiles], float)
    costs += _SEAM * (1 - np.eye(len(tiles), k=1))
    best = np.where(np.arange(len(tiles)), np.inf, 0)
    previous: list[Ints] = []
    for _ in range(length - 1):
        totals = best[:, None] + costs
        best = totals.min(axis=0)
        previous.append(totals.argmin(axis=0))
    lines = [len(tiles) - 1]
    for choices in reversed(previous):
        lines.append(choices[lines[-1]])
    return np.array(lines[::-1])


def erased(level: Ints, board: Board, exemplar: Exemplar) -> Ints:
    """A level with plain ground for each illegal pair, and for all that then cannot stay.

    Moves walk such a pair along, but seldom mend the loose end of something as long as a cliff.
    """
    legal = board.unseen != ILLEGAL
    if not (plain := _plain_tiles(board, exemplar)).any():
        return level
    tiles = exemplar.ranks[np.append(level, -1)]
    may_erase = unpack(board.domains, len(plain))[board.kinds, plain.argmax()]
    cells, ports = np.flatnonzero(level >= 0), np.arange(len(legal))
    while len(cells):
        others = board.neighbours[cells]
        cells = np.unique(others[~legal[ports, tiles[cells, None], tiles[others]]])
        cells = cells[may_erase[cells] & (tiles[cells] != plain.argmax())]
        tiles[cells] = plain.argmax()
    return np.asarray(np.append(exemplar.order, -1)[tiles[:-1]])


def _plain_tiles(board: Board, exemplar: Exemplar) -> Bools:
    domains = unpack(board.domains, len(exemplar.counts))
    widest: Bools = domains[domains.sum(axis=1).argmax()]
    return widest & is_plain(board.unseen[:, :-1, :-1] != ILLEGAL)
