"""Counts and routes as the flat arrays that the mending kernels read."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from girih.models.constraints.changes import Changes
from girih.models.constraints.network import Network
from girih.models.constraints.primitives import Primitive, Sum
from girih.models.constraints.routes import Acyclic, Connected, Route
from girih.models.problem import Problem
from girih.solvers.jit.bits import Words
from girih.solvers.wfc.kernels.propagators import TileSets
from girih.solvers.wfc.kernels.tables import Indices, as_indices
from girih.util.arrays import Bools, Ints

SUM, CONNECTED, ACYCLIC, ROUTE, BLOCKED = range(5)

GOAL = np.dtype(
    [
        (name, np.int64)
        for name in (
            "kind",
            "low",  # the bounds of a count or of a route's length
            "high",
            "region",  # a count's row of `counted`,
            "tiles",  # and its set, if that is the same in all its cells
            "first_state",  # a network's states in `present` and `move_starts`
            "states",
            "resting",
            "shift",  # a node is `cell << shift | state`
            "start_tiles",  # a route's ends: their sets,
            "goal_tiles",
            "start",  # the cells where they were last seen,
            "goal",
            "start_moves",  # and whether they can be anywhere
            "goal_moves",
            "value",  # the count, or the number of components or of cycles
            "trial",  # the same after the change that is being tried
            "penalty",  # how far the goal is from being met
            "trial_penalty",
            "weight",  # grows while it stays unmet
            "best",  # its lowest penalty so far,
            "stalls",  # and the sweeps since then
        )
    ]
)
MOVE = np.dtype(
    [(name, np.uint32) for name in ("step", "target", "need_step", "here", "there", "need")]
)
HERE, THERE, NEED = 1, 2, 4
ANY_TILE, NO_TILE = 0, 1  # the first two sets


class Plan(NamedTuple):
    """Cell `cells` is a spare one, and so is the tile after the last: they stand for none."""

    goals: NDArray[Any]  # records of GOAL, as they are before any level is seen
    members: Bools  # [set, tile]; see `TileSets`
    sets: Words  # the same sets as patterns
    counted: Indices  # [region, cell]: the set of tiles that count there
    present: Indices  # [state]: the set of tiles on which it exists
    move_starts: Indices  # [state + 1], into `moves`
    moves: NDArray[Any]  # records of MOVE: rows of `steps`, the state reached, and sets
    fits: NDArray[np.uint8]  # [move, tile]: HERE, THERE and NEED, where the tile is in that set
    steps: Indices  # [step, cell]: the cell that it leads to; step 0 leads nowhere
    blocks: NDArray[np.int32]  # [pattern, offset]: its tiles
    centres: Indices  # [cell]: the slot in whose middle it lies
    least_radius: int  # of a ball round such a slot that holds every slot over the cell


def has_moves(primitive: Primitive) -> bool:
    return isinstance(primitive, Sum | Changes | Connected | Acyclic | Route)


def build_plan(problem: Problem) -> Plan:
    slots, grid = problem.slots, problem.grid
    builder = _Builder(grid.cells, len(problem.palette))
    for primitive in filter(has_moves, problem.global_primitives):
        builder.add(primitive)
    goals = np.zeros(len(builder.goals), GOAL)
    for goal, fields in zip(
        goals, sorted(builder.goals, key=lambda goal: goal["kind"]), strict=True
    ):
        for name, value in fields.items():
            goal[name] = value
    members = np.pad(builder.sets.members, ((0, 0), (0, 1)))
    moves = np.array(builder.moves, MOVE)
    fits = HERE * members[moves["here"]] + THERE * members[moves["there"]]
    fits += NEED * members[moves["need"]]
    fits[:, -1] = NEED
    window = slots.rules.window
    middle = slots.offsets[np.ravel_multi_index(tuple(extent // 2 for extent in window), window)]
    centres = np.append(slots.owner, 0)
    centres[slots.frame[slots.anchors + middle]] = np.arange(len(slots))
    return Plan(
        goals=goals,
        members=np.ascontiguousarray(members),
        sets=builder.sets.as_patterns(slots),
        counted=as_indices(np.reshape(builder.counted, (-1, grid.cells))),
        present=as_indices(np.array(builder.present)),
        move_starts=as_indices(np.array(builder.move_starts)),
        moves=moves,
        fits=np.ascontiguousarray(fits, np.uint8),
        steps=as_indices(np.array(builder.steps)),
        blocks=np.ascontiguousarray(slots.rules.blocks, np.int32),
        centres=as_indices(centres),
        least_radius=sum(extent // 2 for extent in window),
    )


class _Builder:
    def __init__(self, cells: int, tiles: int) -> None:
        self.goals: list[dict[str, int]] = []
        self.sets, self._any = TileSets(), np.ones(tiles, bool)
        self.sets.number(self._any)
        self.counted: list[Ints] = []
        self.present: list[int] = []
        self.move_starts = [0]
        self.moves: list[tuple[int, ...]] = []
        self.steps: list[Ints] = [np.full(cells + 1, cells, np.int32)]
        self._cells = cells
        self._step_numbers: dict[int, int] = {}

    def add(self, primitive: Primitive) -> None:
        match primitive:
            case Sum(cells, tiles, low, high):
                goal = self._count([(cells, tiles)], low, high) | {"tiles": self.sets.number(tiles)}
            case Changes(_, most):
                goal = self._count(primitive.by_tile(len(self._any)), 0, most)
            case Connected(network):
                goal = {"kind": CONNECTED, "low": 1, "high": 1, **self._network(network)}
            case Acyclic(network):
                goal = {"kind": ACYCLIC, **self._network(network)}
            case Route(network, start, end, low, longest, reachable):
                goal = {"kind": ROUTE if reachable else BLOCKED, **self._network(network)}
                goal |= {"low": low, "high": 2**40 if longest is None else longest}
                for name, (cells, tiles) in (("start", start), ("goal", end)):
                    goal |= {name: cells[0], f"{name}_tiles": self.sets.number(tiles)}
                    goal[f"{name}_moves"] = len(cells) > 1
        self.goals.append(goal | {"weight": 1, "best": 2**40})

    def _count(self, parts: Iterable[tuple[Ints, Bools]], low: int, high: int) -> dict[str, int]:
        self.counted.append(np.full(self._cells, NO_TILE))
        for cells, tiles in parts:
            self.counted[-1][cells] = self.sets.number(tiles)
        region = len(self.counted) - 1
        return {"kind": SUM, "region": region, "tiles": NO_TILE, "low": low, "high": high}

    def _network(self, network: Network) -> dict[str, int]:
        first = len(self.present)
        for state, tiles in enumerate(network.present):
            self.present.append(self.sets.number(tiles))
            for move in (move for move in network.moves if move.source == state):
                cells, tiles = move.need or (None, self._any)
                steps = self._step(move.to), move.target, 0 if cells is None else self._step(cells)
                self.moves.append((*steps, *map(self.sets.number, (move.here, move.there, tiles))))
            self.move_starts.append(len(self.moves))
        states, shift = network.states, (network.states - 1).bit_length()
        return {"first_state": first, "states": states, "resting": network.resting, "shift": shift}

    def _step(self, to: Ints) -> int:
        number = self._step_numbers.setdefault(id(to), len(self.steps))
        if number == len(self.steps):
            self.steps.append(np.append(np.where(to < 0, self._cells, to), self._cells))
        return number
