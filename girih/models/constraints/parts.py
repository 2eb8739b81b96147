"""The components of a two-way network, found quickly and with little memory."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from girih.models.constraints.network import Move, Network
from girih.util.arrays import Bools, Ints, pieces

_SAMPLE = 61  # cells that show how far a move usually leads


class Parts(NamedTuple):
    """Nodes that are joined and follow each other are a run. The graph of runs is much smaller."""

    number: int
    labels: Ints  # [run]: its component
    firsts: Ints  # [run]: its first node, as `state * cells + cell`
    states: int
    cells: int

    def at(self, nodes: Ints) -> Ints:
        """The components of some nodes that exist."""
        cells, states = np.divmod(nodes, self.states)
        return self.labels.take(_runs_at(self.firsts, states * self.cells + cells))


class _Stride(NamedTuple):
    """The cells from which a move leads so many cells on. Slices can stand for its table there."""

    move: Move
    length: int
    cells: Bools


class PartFinder:
    """Finds the components that levels give a network."""

    def __init__(self, network: Network) -> None:
        self._present = network.present
        self._strides: list[_Stride] = []
        self._others: list[tuple[Move, Ints]] = []
        cells = np.arange(network.grid.cells, dtype=np.int32)
        sample = cells[:: len(cells) // _SAMPLE | 1]
        for forward, backward in zip(network.moves[::2], network.moves[1::2], strict=True):
            # Each arc is met once, from its lesser cell.
            for move, onward in ((forward, forward.to >= cells), (backward, backward.to > cells)):
                usual = Counter((move.to[sample] - sample)[onward[sample]].tolist())
                for length, count in () if move.needs else usual.items():
                    if count > _SAMPLE // 8:
                        self._strides.append(_Stride(move, length, move.to == cells + length))
                        onward &= ~self._strides[-1].cells
                if onward.any():
                    self._others.append((move, np.flatnonzero(onward)))

    def __call__(self, level: Ints) -> Parts:
        firsts, tails, heads = self._graph_of_runs(level)
        return Parts(*joined(len(firsts), tails, heads), firsts, len(self._present), len(level))

    def _graph_of_runs(self, level: Ints) -> tuple[Ints, Ints, Ints]:
        begins, arcs = self._nodes_and_arcs(level)
        crossings = []
        for (move, length, _), holds in zip(self._strides, arcs, strict=True):
            if length == 1 and move.source == move.target:
                begins[move.source, 1:] &= ~holds
            else:
                crossings.append(
                    (move.source * len(level), move.target * len(level) + length, holds)
                )
        begins = begins.ravel()
        firsts = np.flatnonzero(begins)
        tails: list[Ints] = [firsts[:0]]
        heads = tails.copy()
        for tail, head, holds in crossings:
            # An arc joins the same runs as the one before it, unless a run begins at one end.
            sides = begins[tail : tail + len(holds)], begins[head : head + len(holds)]
            fresh = sides[0] | sides[1]
            fresh[:1] = True
            fresh[1:] |= holds[1:] > holds[:-1]
            cells = np.flatnonzero(fresh)
            kept = np.flatnonzero(holds.take(cells))
            for ends, first, side in zip((tails, heads), (tail, head), sides, strict=True):
                ends.append(side.take(cells).cumsum().take(kept) + _runs_at(firsts, first - 1))
        for move, others in self._others:
            cells = np.compress(move.allowed(level, others), others)
            tails.append(_runs_at(firsts, move.source * len(level) + cells))
            heads.append(
                _runs_at(firsts, move.target * len(level) + move.to[cells].astype(np.intp))
            )
        return firsts, np.concatenate(tails), np.concatenate(heads)

    def _nodes_and_arcs(self, level: Ints) -> tuple[Bools, list[Bools]]:
        """`[state, cell]`: the nodes; and for each stride, the cells where it can be made."""
        moves = [stride.move for stride in self._strides]
        sets = [*self._present, *(move.here for move in moves), *(move.there for move in moves)]
        found = {}
        for key, tiles in {tiles.tobytes(): np.append(tiles, False) for tiles in sets}.items():
            found[key] = np.concatenate([tiles.take(level[part]) for part in pieces(len(level))])
        arcs = []
        for move, length, cells in self._strides:
            arcs.append(found[move.there.tobytes()][length:] & cells[: len(level) - length])
            arcs[-1] &= found[move.here.tobytes()][: len(level) - length]
        return np.array([found[tiles.tobytes()] for tiles in self._present]), arcs


def _runs_at(firsts: Ints, nodes: Ints | int) -> Ints:
    return np.asarray(np.searchsorted(firsts, nodes, "right") - 1)


def joined(nodes: int, tails: Ints, heads: Ints) -> tuple[int, Ints]:
    """How many components some edges make, and each node's. scipy is slow to import.

    Each node is hooked to its least neighbour, and the trees are the nodes of the next round.
    """
    trees = np.arange(nodes)
    if not len(tails):
        return nodes, trees
    roots = trees.copy()
    np.minimum.at(roots, np.maximum(tails, heads), np.minimum(tails, heads))
    kept = np.flatnonzero(roots == trees)
    while ((further := roots.take(roots)) != roots).any():
        roots = further.take(further)
    trees[kept] = np.arange(len(kept))
    trees = trees.take(roots)
    between = np.flatnonzero(trees.take(tails) != trees.take(heads))
    tails, heads = (trees.take(ends.take(between)) for ends in (tails, heads))
    number, labels = joined(len(kept), tails, heads)
    return number, labels.take(trees)
