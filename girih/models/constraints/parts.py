"""The components of a two-way network, found quickly and with little memory."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np

from girih.models.constraints.network import Move, Network
from girih.util.arrays import Bools, Ints, pieces

_SAMPLE = 61  # cells that show how far a move usually leads


class Runs:
    """Nodes that are joined and follow each other are a run. A node is `state * cells + cell`."""

    def __init__(self, begins: Bools) -> None:
        self.begins = begins

    @cached_property
    def firsts(self) -> Ints:
        return np.flatnonzero(self.begins)

    def before(self, node: int) -> int:
        """How many begin before a node."""
        return int(np.count_nonzero(self.begins[:node]))

    def at(self, nodes: Ints) -> Ints:
        return np.asarray(np.searchsorted(self.firsts, nodes, "right") - 1)


class Parts(NamedTuple):
    """They are found in the graph of runs, which is much smaller than that of nodes."""

    number: int
    labels: Ints  # [run]: its component
    runs: Runs
    states: int

    def at(self, nodes: Ints) -> Ints:
        """The components of some of the network's nodes, which must exist."""
        cells, states = np.divmod(nodes, self.states)
        return self.labels.take(
            self.runs.at(states * (len(self.runs.begins) // self.states) + cells)
        )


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
        for forward, backward in zip(network.moves[::2], network.moves[1::2], strict=True):
            self._add(forward, 0)  # each arc is met once, from its lesser cell
            self._add(backward, 1)

    def _add(self, move: Move, least: int) -> None:
        """The arcs that lead at least so many cells on."""
        cells, step = len(move.to), len(move.to) // _SAMPLE | 1
        usual = Counter((move.to[::step] - np.arange(0, cells, step)).tolist())
        strides = [
            _Stride(move, length, np.empty(cells, bool))
            for length, count in usual.items()
            if length >= least and count > _SAMPLE // 8 and not move.needs
        ]
        others = []
        for part in pieces(cells):
            lengths = move.to[part] - np.arange(*part.indices(cells), dtype=np.int32)
            onward = lengths >= least
            for stride in strides:
                onward &= ~np.equal(lengths, stride.length, out=stride.cells[part])
            others.append(np.flatnonzero(onward) + part.start)
        self._strides += strides
        if any(map(len, others)):
            self._others.append((move, np.concatenate(others)))

    def __call__(self, level: Ints) -> Parts:
        runs, tails, heads = self._graph_of_runs(level)
        number, labels = joined(runs.before(len(runs.begins)), tails, heads)
        return Parts(number, labels, runs, len(self._present))

    def _graph_of_runs(self, level: Ints) -> tuple[Runs, Ints, Ints]:
        begins, arcs = self._nodes_and_arcs(level)
        crossings = []
        for (move, length, _), holds in zip(self._strides, arcs, strict=True):
            if length == 1 and move.source == move.target:
                begins[move.source, 1:] &= ~holds
            else:
                crossings.append(
                    (move.source * len(level), move.target * len(level) + length, holds)
                )
        runs = Runs(begins := begins.ravel())
        tails: list[Ints] = [np.zeros(0, np.intp)]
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
                ends.append(side.take(cells).cumsum().take(kept) + (runs.before(first) - 1))
        for move, others in self._others:
            cells = np.compress(move.allowed(level, others), others)
            tails.append(runs.at(move.source * len(level) + cells))
            heads.append(runs.at(move.target * len(level) + move.to[cells].astype(np.intp)))
        return runs, np.concatenate(tails), np.concatenate(heads)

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
