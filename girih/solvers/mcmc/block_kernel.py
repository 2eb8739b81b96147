"""The kernel that moves a legal level to another by growing a block of slots again.

Each slot of the block draws a pattern from those that propagation leaves it, by its odds next to
what stands already. The Metropolis rule then corrects for the short sight of those draws, so the
chain keeps the field's distribution exactly (Siepmann and Frenkel's configurational bias).
"""

import math

import numpy as np

from girih.models.fields.couplings import FEW_TILES
from girih.solvers.jit.bits import (
    LANES,
    count_bits,
    empty_vector,
    lowest_bit,
    signed,
    store,
    unite,
    unsigned,
)
from girih.solvers.jit.decorators import inline, kernel, routine
from girih.solvers.jit.random import draw_below, draw_share
from girih.solvers.mcmc.block_state import Constraints, Energies, State, Wiring
from girih.solvers.mcmc.site_kernel import GREEDY
from girih.solvers.wfc.kernels.propagators import Watches, owned_by
from girih.solvers.wfc.kernels.tables import BYTE_ROWS, Tables
from girih.util.arrays import Bools, Ints

DOUBLING = 0.3  # the chance, again and again, that a block may be twice as large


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
    tables, domains, words = wiring.tables, state.domains, state.domains.shape[1]
    for rank in range(size):
        slot = state.block[rank]
        for word in range(words):
            domains[rank, word] = wiring.domains[slot, word]
        for port in range(tables.neighbours.shape[1]):
            other = tables.neighbours[slot, port]
            if other < len(state.patterns) and state.ranks[other] < 0:
                pattern, back = state.patterns[unsigned(other)], (port ^ 1) * words
                supports, first = tables.by_byte, _row(state, pattern >> 3, 1 << (pattern & 7))
                if not _has_table(tables, other):
                    supports, first = state.supports, 0
                    _clear_supports(state)
                    _add_supports(tables, state, other, pattern)
                for word in range(words):
                    domains[rank, word] &= supports[unsigned(first + back + word)]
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
    domains, supports, words, alive = state.domains, state.supports, state.domains.shape[1], True
    while count:
        count -= 1
        rank = unsigned(state.pending[unsigned(count)])
        state.is_pending[rank] = False
        slot = unsigned(state.block[rank])
        if not alive:
            continue
        _find_supports(tables, state, slot, rank)
        for port in range(tables.neighbours.shape[1]):
            target = state.ranks[tables.neighbours[slot, port]]
            if target < 0:
                continue
            lost = left = unsigned(0)
            for word in range(words):
                before = domains[unsigned(target), word]
                after = domains[unsigned(target), word] = (
                    before & supports[unsigned(port * words + word)]
                )
                lost, left = lost | before ^ after, left | after
            alive &= left != 0
            if lost and not state.is_pending[target]:
                state.pending[count], state.is_pending[target] = target, True
                count += 1
    return alive


@inline
def _find_supports(tables: Tables, state: State, slot: int, rank: int) -> None:
    """Fill `supports` from a slot's domain: by its bytes if there is a table, else by patterns."""
    domains = state.domains
    if not _has_table(tables, slot):
        _clear_supports(state)
        for word in range(domains.shape[1]):
            bits = domains[rank, word]
            while bits:
                _add_supports(tables, state, slot, 64 * word + signed(lowest_bit(bits)))
                bits &= bits - unsigned(1)
        return
    for part in range(0, len(state.supports), LANES):
        union = empty_vector()
        for word in range(domains.shape[1]):
            bits = domains[rank, word]
            while bits:
                shift = lowest_bit(bits) & unsigned(56)
                value = (bits >> shift) & unsigned(255)
                row = _row(state, 8 * word + signed(shift >> unsigned(3)), signed(value))
                union = unite(union, tables.by_byte, row + part)
                bits ^= value << shift
        store(union, state.supports, part)


@inline
def _has_table(tables: Tables, slot: int) -> bool:
    return bool(tables.tabled[unsigned(slot)]) and len(tables.by_byte) > 0


@inline
def _row(state: State, byte: int, value: int) -> int:
    return (byte * BYTE_ROWS + value) * len(state.supports)


@inline
def _clear_supports(state: State) -> None:
    for part in range(0, len(state.supports), LANES):
        store(empty_vector(), state.supports, part)


@routine
def _add_supports(tables: Tables, state: State, slot: int, pattern: int) -> None:
    for port in range(tables.neighbours.shape[1]):
        near, first = tables.near[tables.links[slot, port], pattern], port * state.domains.shape[1]
        for pair in range(tables.partner_starts[near], tables.partner_starts[near + 1]):
            far = tables.partners[pair]
            for member in range(tables.member_starts[far], tables.member_starts[far + 1]):
                state.supports[first + tables.member_words[member]] |= tables.member_bits[member]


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
                if count:
                    _clear(wiring, tiles, slot)
                options[count] = 64 * word + signed(lowest_bit(bits))
                odds[count] = _energy(wiring, energies, constraints, tiles, slot, options[count])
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
        best_sum += best
        if count == 1:  # it lies there already, and changes no domain
            chosen_sum += best
            continue
        _clear(wiring, tiles, slot)
        chosen_sum += _energy(wiring, energies, constraints, tiles, slot, pattern)
        product *= total
        if product > 2.0**500:
            product, spread = product * 2.0**-500, spread + 500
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
