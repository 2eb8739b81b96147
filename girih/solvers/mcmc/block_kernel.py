"""The kernel that moves a legal level to another by growing a block of slots again.

Each slot of the block draws a pattern from those that propagation leaves it, by its odds next to
what stands already. The Metropolis rule then corrects for the short sight of those draws, so the
chain keeps the field's distribution exactly (Siepmann and Frenkel's configurational bias).
"""

import math
from typing import NamedTuple

import numpy as np

from girih.models.fields.couplings import FEW_TILES, Couplings
from girih.solvers.jit.bits import LANES, Words, count_bits, lowest_bit, signed, unsigned
from girih.solvers.jit.decorators import inline, kernel, routine
from girih.solvers.jit.random import draw_below, draw_share
from girih.solvers.mcmc.site_kernel import GREEDY
from girih.solvers.wfc.kernels.propagators import Cells, Watches, owned_by
from girih.solvers.wfc.kernels.tables import BYTE_ROWS, Tables
from girih.util.arrays import Bools, Floats, Ints

DOUBLING = 0.3  # the chance, again and again, that a block may be twice as large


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
    union: Words  # [word]
    options: Ints
    odds: Floats


@kernel
def move_blocks(
    wiring: Wiring,
    energies: Energies,
    constraints: Constraints,
    state: State,
    moves: int,
    usual_size: int,
    beta: float,
) -> int:
    """Try so many moves, and say how many changed the level."""
    patterns, block, ranks, grown = state.patterns, state.block, state.ranks, state.grown
    changes = 0
    for _ in range(moves):
        size = _pick_block(wiring, state, usual_size, len(constraints.bounds) > 0)
        if _open(wiring, state, size):
            new = _grow(wiring, energies, constraints, state, size, beta, np.False_)
            accepted = new[0] > -np.inf and _differs(patterns, block, grown, size)
            accepted = accepted and _sums_hold(wiring, constraints, state, size)
            if accepted and (size > 1 or beta >= GREEDY):  # one slot's draw is exact
                old = _grow(wiring, energies, constraints, state, size, beta, np.True_)
                gain = beta * (new[1] - old[1]) + (new[2] - old[2])
                bar = math.log2(draw_share(state.random))
                accepted = new[0] > old[0] if beta >= GREEDY else gain > bar
            if accepted:
                changes += 1
                for rank in range(size):
                    patterns[block[rank]] = grown[rank]
                for total in range(len(constraints.bounds)):
                    state.totals[0, total] = state.totals[1, total]
            for rank in range(size):
                laid = wiring.blocks[patterns[block[rank]]]
                for place in owned_by(wiring.cells, block[rank]):
                    cell = wiring.cells.owned[place]
                    state.tiles[cell] = laid[wiring.cells.offset[cell]]
        for rank in range(size):
            ranks[block[rank]] = -1
    return changes


@inline
def _pick_block(wiring: Wiring, state: State, usual_size: int, has_sums: bool) -> int:
    """A ball of slots; at times two, so that a counted tile can leave one for the other.

    It grows slot by slot, not ring by ring: compact blocks change more often.
    """
    block, ranks, random = state.block, state.ranks, state.random
    slots, ports = wiring.tables.neighbours.shape
    most = usual_size
    while most < slots and draw_share(random) < DOUBLING:
        most *= 2
    wanted, size = 1 + draw_below(random, most), signed(0)
    for _ in range(1 + draw_below(random, 2) if has_sums else 1):
        rank, end = size, size + wanted
        size = _add(block, ranks, size, draw_below(random, slots))
        while rank < size and size < end:
            port = draw_below(random, ports)
            for _ in range(ports):
                port = port + 1 if port + 1 < ports else 0
                if size < end:
                    size = _add(block, ranks, size, wiring.tables.neighbours[block[rank], port])
            rank += 1
    for rank in range(size):
        size = _add(block, ranks, size, wiring.twins[block[rank]])
    return size


@inline
def _add(block: Ints, ranks: Ints, size: int, slot: int) -> int:
    if slot == len(block) or ranks[slot] >= 0:
        return size
    block[size], ranks[slot] = slot, size
    return size + 1


@inline
def _open(wiring: Wiring, state: State, size: int) -> bool:
    """Work out the domains that the block's surroundings leave. Is there any choice?"""
    tables, domains, union, words = wiring.tables, state.domains, state.union, len(state.union)
    for rank in range(size):
        slot = state.block[rank]
        for word in range(words):
            domains[rank, word] = wiring.domains[slot, word]
        for port in range(tables.neighbours.shape[1]):
            other = tables.neighbours[slot, port]
            if other < len(state.patterns) and state.ranks[other] < 0:
                pattern = state.patterns[unsigned(other)]
                for word in range(words):
                    union[word] = 0
                _unite(tables, union, other, port ^ 1, pattern >> 3, 1 << (pattern & 7))
                for word in range(words):
                    domains[rank, word] &= union[word]
        state.pending[rank], state.is_pending[rank] = rank, True
    _propagate(tables, state, size)
    choices = 0
    for rank in range(size):
        for word in range(words):
            state.opened[rank, word] = domains[rank, word]
            choices += signed(count_bits(domains[rank, word]))
    return choices > size


@routine
def _propagate(tables: Tables, state: State, count: int) -> bool:
    """Arc consistency inside the block. Whether every slot keeps a pattern."""
    domains, union = state.domains, state.union
    words, alive = len(union), True
    while count:
        count -= 1
        rank = unsigned(state.pending[unsigned(count)])
        state.is_pending[rank] = False
        slot = unsigned(state.block[rank])
        for port in range(tables.neighbours.shape[1] if alive else 0):
            target = state.ranks[tables.neighbours[slot, port]]
            if target < 0:
                continue
            for word in range(words):
                union[word] = 0
            for word in range(words):
                bits, byte = domains[rank, word], 8 * word
                while bits:
                    value = signed(bits & unsigned(255))
                    if value:
                        _unite(tables, union, slot, port, byte, value)
                    bits, byte = bits >> unsigned(8), byte + 1
            lost = left = unsigned(0)
            for word in range(words):
                lost |= domains[target, word] & ~union[word]
                domains[target, word] &= union[word]
                left |= domains[target, word]
            alive &= left != 0
            if lost and not state.is_pending[target]:
                state.pending[count], state.is_pending[target] = target, True
                count += 1
    return alive


@inline
def _unite(tables: Tables, union: Words, slot: int, port: int, byte: int, value: int) -> None:
    """Add what the patterns in one byte of a slot's domain allow its neighbour at a port."""
    if tables.tabled[slot] and len(tables.by_byte):
        row = (tables.neighbours.shape[1] * len(union) + LANES - 1) & -LANES
        first = (byte * BYTE_ROWS + value) * row + port * len(union)
        for word in range(len(union)):
            union[word] |= tables.by_byte[unsigned(first + word)]
        return
    while value:
        near = tables.near[tables.links[slot, port], 8 * byte + signed(lowest_bit(unsigned(value)))]
        value &= value - 1
        for pair in range(tables.partner_starts[near], tables.partner_starts[near + 1]):
            far = tables.partners[pair]
            for member in range(tables.member_starts[far], tables.member_starts[far + 1]):
                union[tables.member_words[member]] |= tables.member_bits[member]


@inline
def _differs(patterns: Ints, block: Ints, grown: Ints, size: int) -> bool:
    differs = False
    for rank in range(size):
        differs |= grown[rank] != patterns[block[rank]]
    return differs


@routine
def _grow(
    wiring: Wiring,
    energies: Energies,
    constraints: Constraints,
    state: State,
    size: int,
    beta: float,
    retrace: np.bool_,
) -> tuple[float, float, float]:
    """Draw the block's patterns, or retrace the old ones as if they were drawn.

    Returns sums over the slots: of the chosen energy (minus infinity at a dead end), of the best
    energy, and of the logarithm of all odds relative to the best.
    """
    domains, options, odds, tiles = state.domains, state.options, state.odds, state.tiles
    words = domains.shape[1]
    for rank in range(size):
        _clear(wiring, tiles, state.block[rank])
        for word in range(words):
            domains[rank, word] = state.opened[rank, word]
    chosen_sum = best_sum = spread = 0.0
    product = 1.0
    for rank in range(size):
        slot, count, best = state.block[rank], 0, -np.inf
        for word in range(words):
            bits = domains[rank, word]
            while bits:
                options[count] = 64 * word + signed(lowest_bit(bits))
                odds[count] = _energy(wiring, energies, constraints, tiles, slot, options[count])
                _clear(wiring, tiles, slot)
                best = max(best, odds[count])
                count += 1
                bits &= bits - unsigned(1)
        if best == -np.inf:
            return -np.inf, 0.0, 0.0
        total = 0.0
        for option in range(count):
            total += 1.0 if odds[option] == best else np.exp2(beta * (odds[option] - best))
            odds[option] = total
        pattern = state.patterns[slot]
        if not retrace:
            bar, option = total * draw_share(state.random), 0
            while option < count - 1 and odds[option] <= bar:
                option += 1
            pattern = state.grown[rank] = options[option]
        chosen_sum += _energy(wiring, energies, constraints, tiles, slot, pattern)
        best_sum += best
        product *= total
        if product > 2.0**500:
            product, spread = product * 2.0**-500, spread + 500
        if count > 1:
            for word in range(words):
                domains[rank, word] = 0
            domains[rank, pattern >> 6] = unsigned(1) << unsigned(pattern & 63)
            state.pending[0] = rank
            if not _propagate(wiring.tables, state, signed(1)):
                return -np.inf, 0.0, 0.0
    return chosen_sum, best_sum, spread + math.log2(product)


@inline
def _energy(
    wiring: Wiring,
    energies: Energies,
    constraints: Constraints,
    tiles: Ints,
    slot: int,
    pattern: int,
) -> float:
    """Lay a pattern, and add up what its cells gain next to those that have a tile."""
    energy, (labels, table, equal) = 0.0, energies.pairs
    for place in owned_by(wiring.cells, slot):
        cell = wiring.cells.owned[place]
        tile = tiles[cell] = unsigned(wiring.blocks[unsigned(pattern), wiring.cells.offset[cell]])
        energy += energies.cells[unsigned(energies.kinds[cell]), tile]
        for port in range(len(labels)):
            other = energies.neighbours[cell, port]
            beside = -1 if other < 0 else tiles[unsigned(other)]
            if beside < 0:
                continue
            if labels.shape[1] <= FEW_TILES:
                energy += table[port, tile, unsigned(beside)]
            elif tile == unsigned(beside):
                energy += equal[port, tile]
            else:
                energy += table[port, labels[port, tile], labels[port ^ 1, beside]]
        if _completes_nogood(constraints.watches, constraints.sets, tiles, cell):
            return -np.inf
    return energy


@inline
def _completes_nogood(watches: Watches, sets: Bools, tiles: Ints, cell: int) -> bool:
    for watch in range(watches.starts[cell], watches.starts[cell + 1]):
        nogood = watches.nogoods[watch]
        for literal in range(watches.literal_starts[nogood], watches.literal_starts[nogood + 1]):
            if not sets[watches.literal_sets[literal], tiles[watches.literal_cells[literal]]]:
                break
        else:
            return True
    return False


@inline
def _clear(wiring: Wiring, tiles: Ints, slot: int) -> None:
    for place in owned_by(wiring.cells, slot):
        tiles[wiring.cells.owned[place]] = -1


@inline
def _sums_hold(wiring: Wiring, constraints: Constraints, state: State, size: int) -> bool:
    for number in range(len(constraints.bounds)):
        total = state.totals[0, number]
        for rank in range(size):
            slot = state.block[rank]
            for place in owned_by(wiring.cells, slot):
                cell = wiring.cells.owned[place]
                offset = wiring.cells.offset[cell]
                if constraints.counting[number, wiring.blocks[state.grown[rank], offset]]:
                    total += constraints.counted[number, cell]
                if constraints.counting[number, wiring.blocks[state.patterns[slot], offset]]:
                    total -= constraints.counted[number, cell]
        state.totals[1, number] = total
        if not constraints.bounds[number, 0] <= total <= constraints.bounds[number, 1]:
            return False
    return True
