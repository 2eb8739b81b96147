"""Where a move begins: each proposal gives a cell, and the place to copy it from."""

from girih.solvers.jit.bits import signed
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.jit.random import draw_below, draw_share
from girih.solvers.maps.board import ILLEGAL, Board
from girih.solvers.maps.kernels.clusters import any_cell, extrude, random_place, walk
from girih.solvers.maps.kernels.counts import Tally, lack
from girih.solvers.maps.kernels.goals import Goals, fault_of
from girih.solvers.maps.kernels.state import State, chance

Proposal = tuple[int, int]

_TOURNAMENT = 6  # the most tiles or cells of which the best is taken
_LONGEST_LINK = 24
_FURTHEST_IN = 16  # cells from a side, beyond which a thing does not belong to it
_LAYOUT_NEEDED, _LAYOUT_BORDERING = 0.7, 0.2  # the odds of those moves in a layout round


@inline
def propose(board: Board, tally: Tally, state: State) -> Proposal:
    parameters, is_layout = state.parameters, state.registers.span > 0
    choice = draw_share(state.random) - (_LAYOUT_NEEDED if is_layout else parameters.needed)
    if choice < 0:
        return _needed(board, tally, state)
    choice -= _LAYOUT_BORDERING if is_layout else parameters.bordering
    if choice < 0 and len(board.border):
        return _bordering(board, state)
    cell = _rare_cell(board, state)
    if choice < parameters.aligned:
        return _aligned(board, state, cell)
    if choice < parameters.aligned + parameters.shifted:
        return _shifted(board, state, cell)
    return _erased(board, tally, state, cell)


@inline
def _needed(board: Board, tally: Tally, state: State) -> Proposal:
    """A tile that the level has too few of."""
    tile, most = 0, -1e9
    for _ in range(1 + draw_below(state.random, _TOURNAMENT)):
        other = draw_below(state.random, len(board.indices) - 1)
        lacking = lack(tally, other)
        if lacking > most:
            tile, most = other, lacking
    source = random_place(board, state, tile)
    is_placed = state.kept[state.latest[tile]] == tile and not state.registers.span
    if is_placed and chance(state, state.parameters.cloned):
        source = signed(state.latest[tile])
    if len(board.border) and chance(state, state.parameters.anchored):
        return _as_far_in(board, state, source), source
    return any_cell(board, state), source


@inline
def _as_far_in(board: Board, state: State, source: int) -> int:
    """A cell that is as far from a side of the level as a place is from its example's."""
    entry = draw_below(state.random, len(board.border))
    cell, port = signed(board.border[entry, 0]), signed(board.border[entry, 1])
    for _ in range(_FURTHEST_IN + state.registers.span):
        source = signed(board.neighbours[source, port])
        if source == len(board.kinds):
            return cell
        cell = signed(board.neighbours[cell, port ^ 1])
    return any_cell(board, state)


@inline
def _bordering(board: Board, state: State) -> Proposal:
    """Part of a side, from the same side of an example."""
    entry = draw_below(state.random, len(board.border))
    port = signed(board.border[entry, 1])
    first, end = signed(board.rim_starts[port]), signed(board.rim_starts[port + 1])
    rim = first + draw_below(state.random, end - first)
    if state.registers.span and chance(state, state.parameters.cornered):
        rim = signed(board.border[entry, 2 + draw_below(state.random, 2)])
    return signed(board.border[entry, 0]), signed(board.rims[rim])


@routine
def _aligned(board: Board, state: State, cell: int) -> Proposal:
    """What an example has beside the same tile: a road goes on, or turns."""
    source = random_place(board, state, state.kept[cell])
    port = draw_below(state.random, board.neighbours.shape[1])
    for _ in range(_TOURNAMENT):
        if state.kept[cell] == state.kept[source]:
            cell, source = walk(board, cell, port, 1), walk(board, source, port, 1)
    return cell, source


@routine
def _shifted(board: Board, state: State, cell: int) -> Proposal:
    """The level itself, a step or two aside."""
    port = draw_below(state.random, board.neighbours.shape[1])
    return walk(board, cell, port, 1 + draw_below(state.random, 2)), cell


@inline
def _erased(board: Board, tally: Tally, state: State, cell: int) -> Proposal:
    """Anything, which is mostly ground, in place of a tile that the level has too many of."""
    other = _rare_cell(board, state)
    if lack(tally, state.kept[other]) < lack(tally, state.kept[cell]):
        cell = other
    return cell, _any_place(board, state)


@inline
def at_conflict(board: Board, state: State) -> Proposal:
    """A cell of an illegal pair keeps its tile and changes its neighbours, or is erased."""
    registers = state.registers
    while True:
        entry = draw_below(state.random, registers.listed)
        cell = signed(state.conflicted[entry])
        if is_in_conflict(board, state, cell):
            break
        registers.listed -= 1
        state.conflicted[entry], state.is_listed[cell] = state.conflicted[registers.listed], False
    if draw_below(state.random, 2):
        return cell, random_place(board, state, state.kept[cell])
    return cell, _any_place(board, state)


@inline
def at_goal(board: Board, goals: Goals, state: State) -> Proposal:
    """Near a fault of the target: a tile that may help, or one of the moves that reshape.

    A link is begun here and now, and its proposal is outside.
    """
    cell, tiles = fault_of(board, goals, state)
    port = draw_below(state.random, board.neighbours.shape[1])
    if chance(state, state.parameters.linking):
        _link(board, goals, state, cell, tiles, port)
        return len(board.kinds), len(board.kinds)
    choice = draw_below(state.random, 4)
    if choice == 0:
        return _aligned(board, state, cell)
    if choice == 1:
        return _shifted(board, state, cell)
    source = _place_in(board, goals, state, tiles, choice == 2)
    return walk(board, cell, port, draw_below(state.random, 3)), source


@inline
def _link(board: Board, goals: Goals, state: State, cell: int, tiles: int, port: int) -> None:
    """A straight line of a set's tiles, from where they end to where they begin again."""
    members, level = goals.tables.members[tiles], goals.state.kept
    for _ in range(_LONGEST_LINK):
        if members[level[walk(board, cell, port, 1)]]:
            cell = walk(board, cell, port, 1)
    length, end = 2, walk(board, cell, port, 1)
    while length < _LONGEST_LINK and end != len(board.kinds) and not members[level[end]]:
        length, end = length + 1, walk(board, end, port, 1)
    if not members[level[end]]:
        length = 1 + draw_below(state.random, length)
    for _ in range(_TOURNAMENT):
        source = _place_in(board, goals, state, tiles, True)
        if board.unseen[port, state.kept[source], state.kept[source]] != ILLEGAL:
            extrude(board, state, cell, source, port, length)
            return


@routine
def _place_in(board: Board, goals: Goals, state: State, tiles: int, by_share: bool) -> int:
    """A place whose tile is in a set, if one is soon found: any such place, or any such tile."""
    source = _any_place(board, state)
    for _ in range(len(board.indices)):
        if goals.tables.members[tiles, board.indices[state.kept[source]]]:
            break
        state.registers.work += 1
        if by_share:
            source = _any_place(board, state)
        else:
            source = random_place(board, state, draw_below(state.random, len(board.indices) - 1))
    return source


@routine
def is_in_conflict(board: Board, state: State, cell: int) -> bool:
    found = False
    for port in range(board.neighbours.shape[1]):
        other = state.tiles[board.neighbours[cell, port]]
        found |= board.unseen[port, state.tiles[cell], other] == ILLEGAL
    return found


@inline
def _any_place(board: Board, state: State) -> int:
    return signed(board.places[draw_below(state.random, len(board.places))])


@inline
def _rare_cell(board: Board, state: State) -> int:
    cell = any_cell(board, state)
    for _ in range(draw_below(state.random, _TOURNAMENT - 1)):
        other = any_cell(board, state)
        cell = other if state.kept[other] > state.kept[cell] else cell
    return cell
