"""Constraints on nearby cells, propagated during the search: nogoods, runs and separation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from girih.models.constraints.primitives import Apart, Nogoods, Runs
from girih.models.slots import Slots
from girih.solvers.jit.arrays import Indices, as_indices, starts_of
from girih.solvers.jit.bits import Words, pack, signed, unsigned
from girih.solvers.jit.decorators import inline
from girih.solvers.wfc.kernels.local_restart import widen
from girih.solvers.wfc.kernels.wave import Wave, narrow
from girih.util.arrays import Bools, Ints, group

_FALSE, _OPEN, _TRUE = range(3)
_UNSET = np.zeros(0, np.uint32)


class Cells(NamedTuple):
    """How to ask a slot about the tile in a cell."""

    owner: Indices  # [cell]
    offset: Indices  # [cell]: its place in the owner's window
    owned_starts: Indices  # [slot + 1], into `owned`
    owned: Indices
    neighbours: Indices  # [cell, port]; a missing one is the spare cell after the last


class Watches(NamedTuple):
    """Nogoods, as lists of literals. A literal says that a cell holds a tile of a set."""

    literal_starts: Indices  # [nogood + 1], into the next two
    literal_cells: Indices
    literal_sets: Indices
    starts: Indices  # [cell + 1], into the next two
    nogoods: Indices  # those that each cell is in,
    sets: Indices  # and with which set


class Propagators(NamedTuple):
    cells: Cells
    sets: Words  # [set, offset, word]: the patterns that have a tile of the set there
    watches: Watches
    separations: Indices  # [separation]: a set, the set that it keeps off, and for how many steps
    runs: Indices  # [run]: a set, a port, and the most cells in a row that way
    margin: int  # how far from a slot its cells can be affected
    ball: Indices = _UNSET  # scratch: the cells round one,
    seen: Indices = _UNSET  # the latest ball that each was in,
    stamp: Indices = _UNSET  # and that ball's number;
    watched: Indices = _UNSET  # [nogood]: two of its cells, and the wave's stamp then, plus 1


def build_cells(slots: Slots) -> Cells:
    grid = slots.grid
    starts, members = group(slots.owner[grid.existing], len(slots))
    neighbours = np.where(grid.neighbours < 0, grid.cells, grid.neighbours)
    parts = slots.owner, slots.owner_offset, starts, grid.existing[members], neighbours
    return Cells(*map(as_indices, parts))


class TileSets:
    """Numbers sets of tiles so that set s ^ 1 is all that set s is not."""

    def __init__(self, tiles: int) -> None:
        self._tiles = tiles
        self._members: list[Bools] = []
        self._numbers: dict[bytes, int] = {}

    def number(self, tiles: Bools) -> int:
        number = self._numbers.setdefault(tiles.tobytes(), len(self._members))
        if number == len(self._members):
            self._members += [tiles, ~tiles]
        return number

    def members(self) -> Bools:
        """`[set, tile]`. One more tile, which is in no set, stands for none."""
        return np.pad(np.array(self._members, bool).reshape(-1, self._tiles), ((0, 0), (0, 1)))


def build_watches(cells: int, nogoods: Sequence[Nogoods], sets: TileSets) -> Watches:
    none: list[Ints] = [np.zeros(0, np.intp)]
    lengths = np.concatenate(none + [np.full(len(n.cells), len(n.tiles)) for n in nogoods])
    literal_cells = np.concatenate(none + [batch.cells.ravel() for batch in nogoods])
    tiled = [np.tile(list(map(sets.number, n.tiles)), len(n.cells)) for n in nogoods]
    literal_sets = np.concatenate(none + tiled)
    starts, literals = group(literal_cells, cells)
    watched = np.repeat(np.arange(len(lengths)), lengths)[literals]
    parts = starts_of(lengths), literal_cells, literal_sets, starts, watched, literal_sets[literals]
    return Watches(*map(as_indices, parts))


def build_propagators(
    slots: Slots, cells: Cells, nogoods: Sequence[Nogoods], aparts: Sequence[Apart]
) -> Propagators:
    """The propagators of a problem, without their scratch arrays; see `with_scratch`."""
    sets = TileSets(len(slots.rules.palette))
    runs = [part for part in nogoods if isinstance(part, Runs)]
    watches = build_watches(slots.grid.cells, [part for part in nogoods if part not in runs], sets)
    limits = [(sets.number(part.tiles[0]), part.port, len(part.tiles) - 1) for part in runs]
    separations = []
    for apart in aparts:
        first, second = sets.number(apart.first), sets.number(apart.second)
        steps = min(apart.distance - 1, slots.grid.cells)
        separations.append((first, second, steps))
        if not np.array_equal(apart.first, apart.second):
            separations.append((second, first, steps))
    slack = sum(slots.rules.window)
    return Propagators(
        cells=cells,
        sets=pack(sets.members()[:, slots.rules.blocks.T]),
        watches=watches,
        separations=as_indices(np.reshape(separations, (-1, 3))),
        runs=as_indices(np.reshape(limits, (-1, 3))),
        margin=max((steps + slack for *_, steps in separations), default=1),
    )


def with_scratch(propagators: Propagators) -> Propagators:
    """The propagators for one search to use."""
    cells = len(propagators.cells.owner) + 1 if len(propagators.separations) else 0
    ball, seen, stamp = (np.zeros(length, np.uint32) for length in (cells, cells, 1))
    watched = np.zeros((len(propagators.watches.literal_starts), 3), np.uint32)
    return propagators._replace(ball=ball, seen=seen, stamp=stamp, watched=watched)


@inline
def owned_by(cells: Cells, slot: int) -> range:
    """The places in `cells.owned` of those that take their tiles from a slot."""
    return range(cells.owned_starts[slot], cells.owned_starts[slot + 1])


@inline
def enforce(propagators: Propagators, wave: Wave, entry: int, words: int) -> None:
    """Draw the consequences of a change on the trail.

    After a decision, only literals that it made true have any. With no decision to take back,
    domains may have been widened, so each nogood is looked at once. Otherwise only a change in
    one of its two watched cells can make it matter, as in a SAT solver.
    """
    registers, slot = wave.registers, wave.trail[entry]
    cells, watches, separations = propagators.cells, propagators.watches, propagators.separations
    watched, stale = propagators.watched, 0 if registers.depth else registers.stamp
    for place in owned_by(cells, slot):
        cell = cells.owned[place]
        tiles, news = -1, True
        for watch in range(watches.starts[cell], watches.starts[cell + 1]):
            if registers.depth and watches.sets[watch] != tiles:
                tiles = signed(watches.sets[watch])
                news = _became_true(propagators, wave, entry, cell, tiles, words)
            nogood = watches.nogoods[watch]
            if news and (watched[nogood, 0] == cell) | (watched[nogood, 1] == cell) | (
                watched[nogood, 2] <= stale
            ):
                _check_nogood(propagators, wave, nogood, cell, words)
        registers.work += signed(watches.starts[cell + 1] - watches.starts[cell]) // 8
        for run in range(len(propagators.runs)):
            if registers.depth and propagators.runs[run, 0] != tiles:
                tiles = signed(propagators.runs[run, 0])
                news = _became_true(propagators, wave, entry, cell, tiles, words)
            if news:
                _limit_run(propagators, wave, cell, run, words)
        for separation in range(len(separations)):
            if _became_true(propagators, wave, entry, cell, separations[separation, 0], words):
                _keep_off(propagators, wave, cell, separation, words)


@inline
def _require(propagators: Propagators, wave: Wave, cell: int, tiles: int, words: int) -> None:
    """Make a literal true."""
    patterns = propagators.sets[unsigned(tiles), propagators.cells.offset[cell]]
    narrow(wave, propagators.cells.owner[cell], patterns, words)


@inline
def _truth(
    propagators: Propagators, domains: Words, row: int, cell: int, tiles: int, words: int
) -> int:
    inside = outside = unsigned(0)
    for word in range(words):
        bits = propagators.sets[unsigned(tiles), propagators.cells.offset[cell], word]
        inside |= domains[row, word] & bits
        outside |= domains[row, word] & ~bits
    return _FALSE if not inside else _OPEN if outside else _TRUE


@inline
def _became_true(
    propagators: Propagators, wave: Wave, entry: int, cell: int, tiles: int, words: int
) -> bool:
    if _truth(propagators, wave.domains, wave.trail[entry], cell, tiles, words) != _TRUE:
        return False
    before = _truth(propagators, wave.trail_domains, entry, cell, tiles, words)
    return before != _TRUE or not wave.registers.depth


@inline
def _check_nogood(
    propagators: Propagators, wave: Wave, nogood: int, changed: int, words: int
) -> None:
    """When all its literals but one are true, that one is false.

    It then watches two open cells; or else a false one and the changed one, which is undone first.
    """
    watches, watched = propagators.watches, propagators.watched
    last = first = watches.literal_starts[nogood]
    watched[nogood, 0], watched[nogood, 2], undecided = changed, wave.registers.stamp + 1, False
    for literal in range(first, watches.literal_starts[nogood + 1]):
        cell, tiles = watches.literal_cells[literal], watches.literal_sets[literal]
        truth = _truth(propagators, wave.domains, propagators.cells.owner[cell], cell, tiles, words)
        if truth != _TRUE:
            if undecided and truth == _OPEN:
                watched[nogood, 0] = watches.literal_cells[last]
            watched[nogood, 1] = cell
            if undecided or truth == _FALSE:
                return
            last, undecided = literal, True
    watched[nogood, 1] = watches.literal_cells[last]
    tiles = signed(watches.literal_sets[last]) ^ 1
    _require(propagators, wave, watches.literal_cells[last], tiles, words)


@inline
def _limit_run(propagators: Propagators, wave: Wave, cell: int, run: int, words: int) -> None:
    """Rule out each open cell that would make the run through a cell too long."""
    tiles, port = signed(propagators.runs[run, 0]), signed(propagators.runs[run, 1])
    truth = _truth(propagators, wave.domains, propagators.cells.owner[cell], cell, tiles, words)
    if truth == _FALSE:
        return
    spare = signed(propagators.runs[run, 2]) - 1
    ahead, last = _run_from(propagators, wave, cell, tiles, port, spare, words)
    behind, first = _run_from(propagators, wave, cell, tiles, port ^ 1, spare, words)
    spare -= ahead + behind
    wave.registers.work += (ahead + behind) // 4
    if spare < 0:
        _require(propagators, wave, cell, tiles ^ 1, words)
    elif truth == _TRUE:
        for side in range(2):
            end = first if side else last
            if (
                end >= 0
                and _run_from(propagators, wave, end, tiles, port ^ side, spare, words)[0] >= spare
            ):
                _require(propagators, wave, end, tiles ^ 1, words)


@inline
def _run_from(
    propagators: Propagators, wave: Wave, cell: int, tiles: int, port: int, most: int, words: int
) -> tuple[int, int]:
    """How many true cells follow one, up to one too many; and the next if it is open, or -1."""
    cells, cell = propagators.cells, unsigned(cell)
    for length in range(most + 1):
        cell = unsigned(cells.neighbours[cell, unsigned(port)])
        if cell == len(cells.owner):
            return length, -1
        truth = _truth(propagators, wave.domains, cells.owner[cell], cell, tiles, words)
        if truth != _TRUE:
            return length, signed(cell) if truth == _OPEN else -1
    return most + 1, -1


@inline
def _keep_off(
    propagators: Propagators, wave: Wave, centre: int, separation: int, words: int
) -> None:
    ball, seen = propagators.ball, propagators.seen
    stamp = propagators.stamp[0] = propagators.stamp[0] + 1
    ball[0] = centre
    seen[centre] = seen[len(seen) - 1] = stamp
    first, end = 0, 1
    for _ in range(propagators.separations[separation, 2]):
        if first == end:
            break
        first, end = end, widen(propagators.cells.neighbours, ball, seen, stamp, first, end)
    others = signed(propagators.separations[separation, 1]) ^ 1
    for index in range(1, end):
        _require(propagators, wave, ball[index], others, words)
    wave.registers.work += end // 2
