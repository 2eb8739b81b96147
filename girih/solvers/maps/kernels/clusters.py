"""A cluster move: copy a patch, then change its surroundings until the new pairs are legal."""

from girih.solvers.jit.bits import Words, count_bits, lowest_bit, signed, unsigned
from girih.solvers.jit.decorators import inline
from girih.solvers.jit.random import draw_below, draw_share
from girih.solvers.maps.board import ILLEGAL, Board
from girih.solvers.maps.kernels.state import State, chance, is_set

RIGHT, LEFT, DOWN, UP = range(4)  # ports; on a hex or staggered grid, along a rhombus


@inline
def copy_patch(board: Board, state: State, cell: int, source: int, width: int, height: int) -> None:
    """Begin a cluster with the rectangle that has its corner at a cell, where that is allowed."""
    neighbours, outside = board.neighbours, len(board.kinds)
    for _ in range(height):
        target, origin = cell, source
        for _ in range(width):
            if target == outside or origin == outside:
                break
            if not is_set(state, target) and _may_hold(board, target, state.kept[origin]):
                _set(state, target, state.kept[origin], origin)
            target, origin = signed(neighbours[target, RIGHT]), signed(neighbours[origin, RIGHT])
        cell, source = signed(neighbours[cell, DOWN]), signed(neighbours[source, DOWN])


@inline
def extrude(board: Board, state: State, cell: int, source: int, port: int, length: int) -> None:
    """Begin a cluster with a line of one place over and over. Its sides then follow suit."""
    for _ in range(length):
        if cell == len(board.kinds) or is_set(state, cell):
            return
        if _may_hold(board, cell, state.kept[source]):
            _set(state, cell, state.kept[source], source)
        cell = walk(board, cell, port, 1)


@inline
def grow(board: Board, state: State, resolving: bool) -> bool:
    """Grow the cluster breadth first; False if it grows too large or meets too many dead ends.

    A pair that was illegal before may stay so, unless the move is `resolving` its first cell.
    """
    parameters, registers = state.parameters, state.registers
    most = (parameters.least_size + registers.size) / draw_share(state.random)
    most = min(most, registers.most_size)
    loyalty = parameters.most_loyalty - parameters.least_loyalty
    loyalty = parameters.least_loyalty + loyalty * draw_share(state.random)
    clearing = chance(state, parameters.clearing)
    head = retries = leftovers = 0
    while head < registers.queued:
        cell = state.queue[unsigned(head)]
        for port in range(board.neighbours.shape[1]):
            other = board.neighbours[cell, port]
            if board.unseen[port, state.tiles[cell], state.tiles[other]] != ILLEGAL:
                continue
            was_illegal = board.unseen[port, state.kept[cell], state.kept[other]] == ILLEGAL
            if was_illegal and (head > 0 or not resolving):
                continue
            if registers.size >= most or registers.queued == len(state.queue):
                return False
            stuck = False
            if is_set(state, other):
                retries += 1
                stuck = retries > parameters.retries + parameters.retries_per_cell * registers.size
            if stuck or not _extend(board, state, other, port ^ 1, loyalty, clearing):
                leftovers += 1
                if leftovers > _most_leftovers(state, resolving):
                    return False
        head += 1
    return True


@inline
def _most_leftovers(state: State, resolving: bool) -> float:
    """A move that resolves one illegal pair may make others, and so walk it out of a dead end."""
    parameters, most = state.parameters, 2.0 if resolving else 0.0
    if state.registers.is_lax:
        most += parameters.leftovers + parameters.leftovers_per_cell * state.registers.size
    return most


@inline
def _extend(
    board: Board, state: State, cell: int, back: int, loyalty: float, clearing: bool
) -> bool:
    """Give a cell a tile that suits its neighbour at the port `back`; False if it has none.

    It goes on copying as often as `loyalty` says. Else it takes a tile that suits as much of
    the level as can be, which closes the cluster or begins a new shape.
    """
    source = _continuation(board, state, cell)
    tile = signed(state.kept[source])
    if source == len(board.kinds) or not chance(state, loyalty):
        if not _find_candidates(board, state, cell, back):
            return False
        if clearing and _candidate(state, 0) < tile:
            tile = _candidate(state, 0)
        elif not _has(state.candidates, tile):
            tile = _candidate(state, _random_rank(state))
        if tile != state.kept[source]:
            source = random_place(board, state, tile)
    _set(state, cell, tile, source)
    return True


@inline
def _continuation(board: Board, state: State, cell: int) -> int:
    """The place that follows the source of a neighbour, if its tile suits the whole cluster."""
    outside = len(board.kinds)
    for port in range(board.neighbours.shape[1]):
        other = board.neighbours[cell, port]
        if is_set(state, other):
            source = signed(board.neighbours[state.sources[other], port ^ 1])
            if source != outside and _suits_cluster(board, state, cell, state.kept[source]):
                return source
    return outside


@inline
def _suits_cluster(board: Board, state: State, cell: int, tile: int) -> bool:
    suits = _may_hold(board, cell, tile)
    for port in range(board.neighbours.shape[1]):
        other = board.neighbours[cell, port]
        suits &= (board.unseen[port, tile, state.tiles[other]] != ILLEGAL) | (
            not is_set(state, other)
        )
    return suits


@inline
def _find_candidates(board: Board, state: State, cell: int, back: int) -> bool:
    """Keep the tiles that suit one neighbour, then the cluster, then the rest, while any do."""
    ports = board.neighbours.shape[1]
    state.registers.work += 1 + len(state.candidates) // 4
    for word in range(len(state.candidates)):
        state.candidates[word] = board.domains[board.kinds[cell], word]
    if not _narrow(board, state, cell, back):
        return False
    for port in range(ports):
        if port != back and is_set(state, board.neighbours[cell, port]):
            _narrow(board, state, cell, port)
    port = draw_below(state.random, ports)
    for _ in range(ports):
        port = port + 1 if port + 1 < ports else 0
        if not is_set(state, board.neighbours[cell, port]):
            _narrow(board, state, cell, port)
    return True


@inline
def _narrow(board: Board, state: State, cell: int, port: int) -> bool:
    """Keep the candidates that suit a neighbour, unless none does."""
    candidates, tile = state.candidates, state.tiles[board.neighbours[cell, port]]
    back, left = unsigned(port ^ 1), unsigned(0)
    for word in range(len(candidates)):
        left |= candidates[word] & board.fitting[back, tile, word]
    for word in range(len(candidates) if left else 0):
        candidates[word] &= board.fitting[back, tile, word]
    return bool(left)


@inline
def _random_rank(state: State) -> int:
    if chance(state, state.parameters.commonest):
        return 0
    count = 0
    for bits in state.candidates:
        count += signed(count_bits(bits))
    return draw_below(state.random, count)


@inline
def _candidate(state: State, rank: int) -> int:
    """The candidate that so many others are commoner than."""
    word = unsigned(0)
    while rank >= signed(count_bits(state.candidates[word])):
        rank -= signed(count_bits(state.candidates[word]))
        word += unsigned(1)
    bits = state.candidates[word]
    for _ in range(rank):
        bits &= bits - unsigned(1)
    return 64 * signed(word) + signed(lowest_bit(bits))


@inline
def walk(board: Board, place: int, port: int, steps: int) -> int:
    for _ in range(steps):
        place = board.neighbours[unsigned(place), unsigned(port)]
    return signed(place)


@inline
def any_cell(board: Board, state: State) -> int:
    """One of a band of rows that sweeps the level, so that a large one is read from the cache."""
    cells = len(board.free)
    entry = state.registers.band + draw_below(state.random, min(cells, state.parameters.band_cells))
    return signed(board.free[unsigned(entry - cells if entry >= cells else entry)])


@inline
def random_place(board: Board, state: State, tile: int) -> int:
    """One of the places where the examples have a tile; outside if they have none."""
    first, end = signed(board.place_starts[tile]), signed(board.place_starts[tile + 1])
    if first == end:
        return len(board.kinds)
    return signed(board.places[first + draw_below(state.random, end - first)])


@inline
def _set(state: State, cell: int, tile: int, source: int) -> None:
    registers, cell = state.registers, unsigned(cell)
    state.cluster[unsigned(registers.size)] = state.queue[unsigned(registers.queued)] = cell
    registers.size += 0 if is_set(state, cell) else 1
    registers.queued += 1
    state.tiles[cell], state.sources[cell], state.stamps[cell] = tile, source, registers.stamp


@inline
def _may_hold(board: Board, cell: int, tile: int) -> bool:
    return _has(board.domains[board.kinds[unsigned(cell)]], tile)


@inline
def _has(tiles: Words, tile: int) -> bool:
    return bool((tiles[unsigned(tile >> 6)] >> unsigned(tile & 63)) & unsigned(1))
