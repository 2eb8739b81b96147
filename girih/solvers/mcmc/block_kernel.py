"""The kernel that moves a legal level to another by growing a block of slots again.

Each slot of the block draws a pattern from those that propagation leaves it, by its odds next to
what stands already. The Metropolis rule then corrects for the short sight of those draws, so the
chain keeps the field's distribution exactly (Siepmann and Frenkel's configurational bias).
"""

import math
from typing import NamedTuple

import numpy as np

from girih.solvers.jit.bits import Words, count_bits, lowest_bit, signed, unsigned
from girih.solvers.jit.decorators import inline, kernel, routine
from girih.solvers.jit.random import draw_below, draw_share
from girih.solvers.mcmc.site_kernel import GREEDY
from girih.util.arrays import Bools, Floats, Ints

DOUBLING = 0.3  # the chance, again and again, that a block may be twice as large


class Wiring(NamedTuple):
    """The rules between slots."""

    neighbours: Ints  # [slot, port]
    links: Ints  # [slot, port]
    supports: Words  # [link, pattern, word]: what the neighbour may then be
    domains: Words  # [slot, word]
    blocks: Ints  # [pattern, offset]
    owned_starts: Ints  # where each slot's rows of `owned` begin
    owned: Ints  # [row, 2]: a cell that takes its tile from the slot, and its offset there
    twins: Ints  # for each slot, one that must change with it; else -1


class Energies(NamedTuple):
    """A field's logarithms."""

    neighbours: Ints  # [cell, port]
    pairs: Floats  # [port, tile, the neighbour's tile]
    kinds: Ints
    cells: Floats  # [kind, tile]


class Limits(NamedTuple):
    """Nogoods, as lists of terms; and sums."""

    nogood_starts: Ints  # where each cell's entries of `nogoods` begin
    nogoods: Ints
    term_starts: Ints  # where each nogood's terms begin
    terms: Ints  # [term, 2]: a cell and a row of `sets`
    sets: Bools  # [set, tile]; the last column is for a cell without a tile
    counted: Ints  # [sum, cell]: how often it counts the cell
    counting: Bools  # [sum, tile]
    bounds: Ints  # [sum, 2]


class Walker(NamedTuple):
    """The level, and the memory that a move works in."""

    patterns: Ints
    tiles: Ints
    random: Words
    totals: Ints  # [2, sum]: in the level, and after the move in hand
    block: Ints  # its slots, in the order of growth
    ranks: Ints  # each slot's place in the block, or -1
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
    limits: Limits,
    walker: Walker,
    moves: int,
    usual_size: int,
    sharpness: float,
) -> int:
    """Try so many moves, and say how many changed the level."""
    patterns, block, ranks, grown = walker.patterns, walker.block, walker.ranks, walker.grown
    changes = 0
    has_sums, random = len(limits.bounds) > 0, walker.random
    starts, owned = wiring.owned_starts, wiring.owned
    for _ in range(moves):
        size = _pick_block(
            wiring.neighbours, wiring.twins, block, ranks, random, usual_size, has_sums
        )
        if _open(wiring, walker, size):
            new = _grow(wiring, energies, limits, walker, size, sharpness, np.False_)
            accepted = new[0] > -np.inf and _differs(patterns, block, grown, size)
            accepted = accepted and _sums_hold(wiring, limits, walker, size)
            if accepted and (size > 1 or sharpness >= GREEDY):  # one slot's draw is exact
                old = _grow(wiring, energies, limits, walker, size, sharpness, np.True_)
                gain = sharpness * (new[1] - old[1]) + (new[2] - old[2])
                bar = math.log2(draw_share(random))
                accepted = new[0] > old[0] if sharpness >= GREEDY else gain > bar
            if accepted:
                changes += 1
                for rank in range(size):
                    patterns[block[rank]] = grown[rank]
                for total in range(len(limits.bounds)):
                    walker.totals[0, total] = walker.totals[1, total]
            for rank in range(size):
                slot = block[rank]
                for row in range(starts[slot], starts[slot + 1]):
                    walker.tiles[owned[row, 0]] = wiring.blocks[patterns[slot], owned[row, 1]]
        for rank in range(size):
            ranks[block[rank]] = -1
    return changes


@routine
def _pick_block(
    neighbours: Ints,
    twins: Ints,
    block: Ints,
    ranks: Ints,
    random: Words,
    usual_size: int,
    has_sums: bool,
) -> int:
    """A ball of slots; at times two, so that a counted tile can leave one for the other."""
    slots, ports = neighbours.shape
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
                    size = _add(block, ranks, size, signed(neighbours[block[rank], port]))
            rank += 1
    for rank in range(size):
        size = _add(block, ranks, size, signed(twins[block[rank]]))
    return size


@inline
def _add(block: Ints, ranks: Ints, size: int, slot: int) -> int:
    if slot < 0 or ranks[slot] >= 0:
        return size
    block[size], ranks[slot] = slot, size
    return size + 1


@inline
def _open(wiring: Wiring, walker: Walker, size: int) -> bool:
    """Work out the domains that the block's surroundings leave. Is there any choice?"""
    domains, words = walker.domains, walker.domains.shape[1]
    for rank in range(size):
        slot = walker.block[rank]
        for word in range(words):
            domains[rank, word] = wiring.domains[slot, word]
        for port in range(wiring.neighbours.shape[1]):
            other = wiring.neighbours[slot, port]
            if other >= 0 and walker.ranks[other] < 0:
                link, pattern = wiring.links[slot, port] ^ 1, walker.patterns[other]
                for word in range(words):
                    domains[rank, word] &= wiring.supports[link, pattern, word]
        walker.pending[rank], walker.is_pending[rank] = rank, True
    _propagate(wiring, walker, size)
    choices = 0
    for rank in range(size):
        for word in range(words):
            walker.opened[rank, word] = domains[rank, word]
            choices += signed(count_bits(domains[rank, word]))
    return choices > size


@routine
def _propagate(wiring: Wiring, walker: Walker, count: int) -> bool:
    """Arc consistency inside the block. Whether every slot keeps a pattern."""
    domains, union, supports = walker.domains, walker.union, wiring.supports
    words, alive = len(union), True
    while count:
        count -= 1
        rank = walker.pending[count]
        walker.is_pending[rank] = False
        slot = walker.block[rank]
        for port in range(wiring.neighbours.shape[1] if alive else 0):
            other = wiring.neighbours[slot, port]
            target = -1 if other < 0 else walker.ranks[other]
            if target < 0:
                continue
            link, lost, left = wiring.links[slot, port], unsigned(0), unsigned(0)
            for word in range(words):
                supported = unsigned(0)
                for own in range(words):
                    bits = domains[rank, own]
                    while bits:
                        supported |= supports[link, unsigned(64 * own) + lowest_bit(bits), word]
                        bits &= bits - unsigned(1)
                union[word] = supported
            for word in range(words):
                lost |= domains[target, word] & ~union[word]
                domains[target, word] &= union[word]
                left |= domains[target, word]
            alive &= left != 0
            if lost and not walker.is_pending[target]:
                walker.pending[count], walker.is_pending[target] = target, True
                count += 1
    return alive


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
    limits: Limits,
    walker: Walker,
    size: int,
    sharpness: float,
    retrace: np.bool_,
) -> tuple[float, float, float]:
    """Draw the block's patterns, or retrace the old ones as if they were drawn.

    Returns sums over the slots: of the chosen energy (minus infinity at a dead end), of the best
    energy, and of the logarithm of all odds relative to the best.
    """
    domains, options, odds, tiles = walker.domains, walker.options, walker.odds, walker.tiles
    words = domains.shape[1]
    for rank in range(size):
        _clear(wiring.owned_starts, wiring.owned, tiles, walker.block[rank])
        for word in range(words):
            domains[rank, word] = walker.opened[rank, word]
    chosen_sum = best_sum = spread = 0.0
    product = 1.0
    for rank in range(size):
        slot, count, best = walker.block[rank], 0, -np.inf
        for word in range(words):
            bits = domains[rank, word]
            while bits:
                options[count] = 64 * word + signed(lowest_bit(bits))
                odds[count] = _energy(wiring, energies, limits, tiles, slot, options[count])
                _clear(wiring.owned_starts, wiring.owned, tiles, slot)
                best = max(best, odds[count])
                count += 1
                bits &= bits - unsigned(1)
        if best == -np.inf:
            return -np.inf, 0.0, 0.0
        total = 0.0
        for option in range(count):
            total += 1.0 if odds[option] == best else np.exp2(sharpness * (odds[option] - best))
            odds[option] = total
        pattern = walker.patterns[slot]
        if not retrace:
            bar, option = total * draw_share(walker.random), 0
            while option < count - 1 and odds[option] <= bar:
                option += 1
            pattern = walker.grown[rank] = options[option]
        chosen_sum += _energy(wiring, energies, limits, tiles, slot, pattern)
        best_sum += best
        product *= total
        if product > 2.0**500:
            product, spread = product * 2.0**-500, spread + 500
        if count > 1:
            for word in range(words):
                domains[rank, word] = 0
            domains[rank, pattern >> 6] = unsigned(1) << unsigned(pattern & 63)
            walker.pending[0] = rank
            if not _propagate(wiring, walker, signed(1)):
                return -np.inf, 0.0, 0.0
    return chosen_sum, best_sum, spread + math.log2(product)


@inline
def _energy(
    wiring: Wiring, energies: Energies, limits: Limits, tiles: Ints, slot: int, pattern: int
) -> float:
    """Lay a pattern, and add up what its cells gain next to those that have a tile."""
    energy = 0.0
    for row in range(wiring.owned_starts[slot], wiring.owned_starts[slot + 1]):
        cell, tile = wiring.owned[row, 0], wiring.blocks[pattern, wiring.owned[row, 1]]
        tiles[cell] = tile
        energy += energies.cells[energies.kinds[cell], tile]
        for port in range(energies.neighbours.shape[1]):
            other = energies.neighbours[cell, port]
            if other >= 0 and tiles[other] >= 0:
                energy += energies.pairs[port, tile, tiles[other]]
        for entry in range(limits.nogood_starts[cell], limits.nogood_starts[cell + 1]):
            nogood = limits.nogoods[entry]
            term, end = limits.term_starts[nogood], limits.term_starts[nogood + 1]
            while term < end and limits.sets[limits.terms[term, 1], tiles[limits.terms[term, 0]]]:
                term += 1
            if term == end:
                return -np.inf
    return energy


@inline
def _clear(starts: Ints, owned: Ints, tiles: Ints, slot: int) -> None:
    for row in range(starts[slot], starts[slot + 1]):
        tiles[owned[row, 0]] = -1


@inline
def _sums_hold(wiring: Wiring, limits: Limits, walker: Walker, size: int) -> bool:
    for number in range(len(limits.bounds)):
        total = walker.totals[0, number]
        for rank in range(size):
            slot = walker.block[rank]
            for row in range(wiring.owned_starts[slot], wiring.owned_starts[slot + 1]):
                cell, offset = wiring.owned[row, 0], wiring.owned[row, 1]
                if limits.counting[number, wiring.blocks[walker.grown[rank], offset]]:
                    total += limits.counted[number, cell]
                if limits.counting[number, wiring.blocks[walker.patterns[slot], offset]]:
                    total -= limits.counted[number, cell]
        walker.totals[1, number] = total
        if not limits.bounds[number, 0] <= total <= limits.bounds[number, 1]:
            return False
    return True
