"""The arrays that block moves read, and those that they work in."""

from typing import NamedTuple

from girih.models.fields.couplings import Couplings
from girih.solvers.jit.bits import Words
from girih.solvers.wfc.kernels.propagators import Cells, Watches
from girih.solvers.wfc.kernels.tables import Tables
from girih.util.arrays import Bools, Floats, Ints


class Wiring(NamedTuple):
    """The rules between slots."""

    tables: Tables
    domains: Words  # [slot, word]
    blocks: Ints  # [pattern, offset]
    cells: Cells
    twins: Ints  # for each slot, one that must change with it; else itself


class Energies(NamedTuple):
    """A field's logarithms."""

    neighbours: Ints  # [cell, port]
    pairs: Couplings  # with no ports, if all legal pairs are alike
    kinds: Ints
    cells: Floats  # [kind, tile]


class Constraints(NamedTuple):
    """Nogoods and sums."""

    watches: Watches
    sets: Bools  # [set, tile]; see `TileSets`
    counted: Ints  # [sum, cell]: how often it counts the cell
    counting: Bools  # [sum, tile]
    bounds: Ints  # [sum, 2]


class State(NamedTuple):
    """The level, and the memory that a move works in."""

    patterns: Ints
    tiles: Ints
    random: Words
    totals: Ints  # [2, sum]: in the level, and after the move in hand
    block: Ints  # its slots, in the order of growth
    ranks: Ints  # each slot's place in the block, or -1; the last is for a missing neighbour
    opened: Words  # [rank, word]: the domains that the block's surroundings leave
    domains: Words  # [rank, word]
    grown: Ints  # [rank]: the new patterns
    pending: Ints  # a stack of ranks whose domains have shrunk
    is_pending: Bools
    supports: Words  # [port, word]: what one slot allows its neighbours
    options: Ints
    odds: Floats
