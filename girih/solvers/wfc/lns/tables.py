"""Counts and routes as goals, in the flat arrays that the kernels read."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from girih.models.constraints.changes import Changes
from girih.models.constraints.loops import Loops
from girih.models.constraints.network import Move, Network
from girih.models.constraints.play import NoTraps, Pace, Reach
from girih.models.constraints.primitives import Primitive, Sum
from girih.models.constraints.routes import Acyclic, Connected, End, Route
from girih.solvers.jit.arrays import Indices, as_indices
from girih.solvers.jit.records import Index, records
from girih.solvers.wfc.kernels.propagators import TileSets
from girih.util.arrays import Bools, Ints

# Kinds of goal. From `ROUTE` on, they are measured by a search from a start.
COUNT, CONNECTED, LOOPS, ROUTE, BLOCKED, REACH, NO_TRAPS, PACE = range(8)
ANY_TILE, NO_TILE = 0, 1  # the first two sets
HERE, THERE, NEED = 1, 2, 4
FAR = 2**40


class Goal:
    """A primitive, and how far the level is from meeting it."""

    kind: int
    low: int  # the bounds of the value, or of a route's length
    high: int
    tiles: int = NO_TILE  # the set that can be walked on, or that counts alike in all its cells
    region: int  # its row of `counted`: what counts, the targets, the pits or a pace's cells
    first_state: int  # a network's states in `present` and `arc_starts`
    states: int
    resting: int
    starting: int
    one_way: bool  # whether it has arcs that cannot be walked back
    shift: int  # a node is `cell << shift | state`
    roomy: int = NO_TILE  # the set that fills a ring, so that it is no loop
    layer: int  # the cells of each layer, if it is a torus
    start_tiles: int  # a route's ends: their sets,
    finish_tiles: int
    start: int  # the cells where they were last seen,
    finish: int
    start_is_free: bool  # and whether they can be anywhere
    finish_is_free: bool
    resumes: bool  # whether the search for a route can go on from the middle of its survey,
    unchanged: int  # and from how many steps; 0 unless a change is being tried for it
    round_trip: bool
    coverage: float  # the share of all footholds that are to be in reach, like the targets
    value: int = FAR  # the count, or the number of components or of loops
    penalty: int = FAR  # by how much it misses its bounds
    trial_value: int = FAR  # the same two after the change that is being tried
    trial_penalty: int = FAR
    soft: bool  # whether it waits for all others, and is given up if it stalls
    work: int  # spent on it as the target,
    most_work: int  # and the most that a soft one is worth
    widening: float  # added to the radius of its windows
    weight: int = 1  # grows while it stays unmet
    best: int = FAR  # its lowest penalty so far,
    stalls: int  # and its sweeps since then


class Arc:
    """One of a network's moves, at every cell."""

    step: Index  # the row of `steps` that gives the cell reached,
    state: Index  # and the state reached
    need_step: Index  # the row that gives the third cell
    here: Index  # the sets that the three cells must hold
    there: Index
    need: Index
    more: Index  # an arc that holds just its next need; or 0
    is_marked: Index  # whether it counts for a pace, or shows a foothold


class GoalTables(NamedTuple):
    """The cell after the last is a spare one, and so is the tile: they stand for none."""

    members: Bools  # [set, tile]; see `TileSets`
    counted: Indices  # [region, cell]: the set of tiles that count there
    present: Indices  # [state]: the set of tiles on which it exists
    arc_starts: Indices  # [state + 1], into `arcs`
    arcs: Sequence[Arc]
    fits: NDArray[np.uint8]  # [arc, tile]: HERE, THERE and NEED, where the tile is in that set
    steps: Indices  # [step, cell]: the cell that it leads to; step 0 leads nowhere
    rings: Indices  # [ring, corner]: the steps from a cell to the others of each smallest ring


def build_goals(
    cells: int, tiles: int, primitives: Iterable[Primitive]
) -> tuple[GoalTables, Sequence[Goal]]:
    """The tables of some primitives that have moves, and a goal for each, in their order."""
    builder = _Builder(cells, tiles)
    goals = records(Goal, [builder.goal(primitive) for primitive in primitives])
    builder.chain_needs()
    members = builder.sets.members()
    fits = np.zeros((len(builder.arcs), tiles + 1), np.uint8)
    for row, arc in zip(fits, builder.arcs, strict=True):
        for bit, name in ((HERE, "here"), (THERE, "there"), (NEED, "need")):
            row[members[arc[name]]] |= bit
    fits[:, -1] = NEED
    return GoalTables(
        members=members,
        counted=as_indices(np.reshape(builder.counted, (-1, cells))),
        present=as_indices(np.array(builder.present)),
        arc_starts=as_indices(np.array(builder.arc_starts)),
        arcs=records(Arc, builder.arcs),
        fits=fits,
        steps=as_indices(np.array(builder.steps)),
        rings=as_indices(builder.rings),
    ), goals


class _Builder:
    def __init__(self, cells: int, tiles: int) -> None:
        self.sets, self._any = TileSets(tiles), np.ones(tiles, bool)
        self.sets.number(self._any)
        self.counted: list[Ints] = []
        self.present: list[int] = []
        self.arc_starts = [0]
        self.arcs: list[dict[str, int]] = []
        self.steps: list[Ints] = [np.full(cells + 1, cells, np.int32)]
        self.rings: Ints = np.zeros((0, 0), np.int32)
        self._cells = cells
        self._further_needs: list[tuple[dict[str, int], list[dict[str, int]]]] = []
        self._step_numbers: dict[Hashable, int] = {}

    def goal(self, primitive: Primitive) -> dict[str, int]:
        match primitive:
            case Sum(cells, tiles, low, high):
                return self._count([(cells, tiles)], low, high) | {"tiles": self.sets.number(tiles)}
            case Changes(_, most):
                return self._count(primitive.by_tile(len(self._any)), 0, most)
            case Connected(network):
                return {"kind": CONNECTED, "low": 1, "high": 1, **self._network(network)}
            case Acyclic(network):
                return {"kind": LOOPS, **self._network(network)}
            case Loops(network, _, low, high):
                goal = {"kind": LOOPS, "low": low, "high": high, **self._network(network)}
                return goal | self._faces(primitive)
            case Reach(network, start, targets, round_trip):
                goal = {"kind": REACH, "region": self._region([targets])}
                goal["round_trip"] = round_trip and not network.two_way
                return goal | self._ends(start, start) | self._network(network, ["walk"])
            case NoTraps(network, start, finish):
                goal = {"kind": NO_TRAPS, "region": self._region(primitive.ways_out[1:])}
                return goal | self._ends(start, finish) | self._network(network)
            case Pace(network, start, finish, names, region, least):
                row = self._region([(np.flatnonzero(region), self._any)])
                goal = {"kind": PACE, "low": least, "region": row}
                return goal | self._ends(start, finish) | self._network(network, names)
        assert isinstance(primitive, Route)
        goal = {"kind": ROUTE if primitive.reachable else BLOCKED, "low": primitive.low}
        goal["high"] = FAR if primitive.high is None else primitive.high
        network, ends = primitive.network, (primitive.start, primitive.goal)
        is_plain = network.two_way and not any(move.needs for move in network.moves)
        goal["resumes"] = is_plain and all(len(end.cells) == 1 for end in ends)
        return goal | self._ends(*ends) | self._network(network)

    def chain_needs(self) -> None:
        """Append the arcs that hold further needs. No state has them, and most arcs have none."""
        for arc, needs in self._further_needs:
            for need in needs:
                arc["more"] = len(self.arcs)
                self.arcs.append(arc := need | {"here": ANY_TILE, "there": ANY_TILE})

    def _ends(self, start: End, finish: End) -> dict[str, int]:
        goal: dict[str, int] = {}
        for name, (cells, tiles) in (("start", start), ("finish", finish)):
            goal |= {name: cells[0], f"{name}_tiles": self.sets.number(tiles)}
            goal[f"{name}_is_free"] = len(cells) > 1
        return goal

    def _count(self, parts: Iterable[tuple[Ints, Bools]], low: int, high: int) -> dict[str, int]:
        return {"kind": COUNT, "region": self._region(parts), "low": low, "high": high}

    def _region(self, parts: Iterable[tuple[Ints, Bools]]) -> int:
        self.counted.append(np.full(self._cells, NO_TILE))
        for cells, tiles in parts:
            self.counted[-1][cells] = self.sets.number(tiles)
        return len(self.counted) - 1

    def _network(self, network: Network, marked: Collection[str] = ()) -> dict[str, int]:
        first = len(self.present)
        for state, tiles in enumerate(network.present):
            self.present.append(self.sets.number(tiles))
            self.arcs += [self._arc(move, marked) for move in network.moves if move.source == state]
            self.arc_starts.append(len(self.arcs))
        goal = {"first_state": first, "tiles": self.present[first], "resting": network.resting}
        goal |= {"starting": network.starting or network.resting, "one_way": not network.two_way}
        return goal | {"states": network.states, "shift": (network.states - 1).bit_length()}

    def _arc(self, move: Move, marked: Collection[str]) -> dict[str, int]:
        number = self.sets.number
        arc = {"step": self._step(move.to), "state": move.target, "is_marked": move.name in marked}
        arc |= {"here": number(move.here), "there": number(move.there), "need": ANY_TILE}
        if needs := [{"need_step": self._step(at), "need": number(on)} for at, on in move.needs]:
            arc |= needs[0]
            self._further_needs.append((arc, needs[1:]))
        return arc

    def _faces(self, loops: Loops) -> dict[str, int]:
        if not len(loops.shapes):
            return {}
        turns = range(loops.shapes.shape[1])
        rings = np.concatenate([np.roll(loops.shapes, -turn, axis=1) for turn in turns])
        offsets = [list(map(tuple, ring[1:] - ring[0])) for ring in rings]
        shifted = loops.network.grid.shifted
        self.rings = np.array([[self._step(shifted(at), at) for at in ring] for ring in offsets])
        layer = loops.tori.shape[1] if len(loops.tori) else 0
        return {"roomy": self.sets.number(loops.roomy), "layer": layer}

    def _step(self, to: Ints, key: Hashable = None) -> int:
        number = self._step_numbers.setdefault(key or id(to), len(self.steps))
        if number == len(self.steps):
            self.steps.append(np.append(np.where(to < 0, self._cells, to), self._cells))
        return number
