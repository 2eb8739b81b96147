"""What the search by windows knows of a primitive: how far it is off, and where to mend it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from girih.models.constraints.loops import Loops
from girih.models.constraints.network import Network
from girih.models.constraints.play import Pace, Reach
from girih.models.constraints.primitives import Primitive, Sum
from girih.models.constraints.routes import (
    Acyclic,
    Connected,
    End,
    Route,
    fewest_steps,
    sparse_graph,
)
from girih.models.topology.balls import spread
from girih.models.topology.grid import Grid
from girih.util.arrays import Floats, Ints

_BESIDE_NETWORK = 0.7  # the odds that a count's window touches what is to be connected
_MOVING_END = 0.8  # and that a route's window moves an end, if one can move
_STRIDE = 4  # cells by which a window is to bring a broken route nearer to its goal
_SMALL_PART = 12  # cells; one that is cut off may as well be erased
_SHORT_CUT = 16  # the most cells that it crosses to make a loop, and the least steps that it saves
_SLACK = 4  # steps by which a place may be worse than the best, so that tries differ
_OPEN_ROUTE = 100  # the miss of a route that must not exist


class Goal:
    """A primitive in one flat level, where `miss` says how far it is from holding.

    This class knows it only by its faults. Those below know better where a window should go.
    """

    def __init__(self, part: Primitive, grid: Grid, level: Ints) -> None:
        self.part, self.grid, self.level = part, grid, level
        self.faults = [np.asarray(fault.cells, np.intp) for fault in part.faults(level)]
        self.miss = self._miss() if self.faults else 0

    def eased(self, gain: int) -> Primitive:
        """A weaker primitive, which holds if a window lowers the miss by `gain` or more."""
        return self.part

    def move(self, random: Generator, goals: Sequence["Goal"]) -> tuple[Ints, Primitive]:
        """The cells that a window is to lie round, and what it is asked for."""
        return self._centres(random, goals), self.eased(1)

    def _centres(self, random: Generator, goals: Sequence["Goal"]) -> Ints:
        cells = self.faults[random.integers(len(self.faults))]
        return random.choice(cells if len(cells) else self.grid.existing, 1)

    def _miss(self) -> float:
        return len(self.faults)

    def _cells_of(self, network: Network) -> Ints:
        return np.unique(np.flatnonzero(network.nodes(self.level)) // network.states)

    def _way(self, sources: Ints, targets: Ints, random: Generator) -> Ints:
        """The cells of a short way, through walls, from one of some cells to one of others."""
        neighbours = self.grid.neighbours
        steps = spread(neighbours, targets, self.grid.cells)[1]
        steps[-1] = self.grid.cells
        way = [_nearly_best(sources, steps, random)]
        while steps[way[-1]]:
            onward = random.permutation(neighbours[way[-1]])
            way.append(onward[steps[onward].argmin()])
        return np.array(way)


class _Count(Goal):
    part: Sum | Loops

    def eased(self, gain: int) -> Primitive:
        part, count = self.part, self._count
        gain *= min(1 + int(self.miss) // 8, 8) if isinstance(part, Sum) else 1
        return replace(part, low=min(part.low, count + gain), high=max(part.high, count - gain))

    def _centres(self, random: Generator, goals: Sequence[Goal]) -> Ints:
        """What is added may have to be connected, so most windows touch what is there."""
        if self._count > self.part.high:
            return super()._centres(random, goals)
        cells = self.part.cells if isinstance(self.part, Sum) else self.grid.existing
        centre = random.choice(cells, 1)
        for part in (goal.part for goal in goals if isinstance(goal.part, Connected)):
            if len(joined := self._cells_of(part.network)) and random.random() < _BESIDE_NETWORK:
                return self._way(centre, joined, random)[-random.integers(2, 10) :]
        return centre

    @cached_property
    def _count(self) -> int:
        part = self.part
        return part.total(self.level) if isinstance(part, Sum) else part.count(self.level)

    def _miss(self) -> float:
        return max(self.part.low - self._count, self._count - self.part.high)


class _Loops(_Count):
    part: Loops

    def move(self, random: Generator, goals: Sequence[Goal]) -> tuple[Ints, Primitive]:
        """A solver finds a short cut far sooner than it finds that a short cut makes a loop."""
        network, tiles = self.part.network, np.ones_like(self.part.roomy)
        if self._count < self.part.low and len(cells := self._cells_of(network)):
            start = End(random.choice(cells, 1), tiles)
            straight = spread(self.grid.neighbours, start.cells, _SHORT_CUT)[1]
            steps = _steps(network, self.level, start.nodes(network, self.level))
            near = cells[(straight[cells] > 0) & (steps[cells] > straight[cells] + _SHORT_CUT)]
            if len(near):
                goal = End(np.array([_nearly_best(near, straight, random)]), tiles)
                way = self._way(start.cells, goal.cells, random)
                return way, Route(network, start, goal, high=len(way) + _SHORT_CUT // 2)
        if self._count > self.part.high:  # a lower bound is much dearer to encode
            return self._centres(random, goals), replace(self.part, low=0, high=self._count - 1)
        return super().move(random, goals)


class _Cycles(Goal):
    part: Acyclic

    def _miss(self) -> float:
        network = self.part.network
        return Loops(network, np.zeros_like(network.present[0]), 0, 0).count(self.level)


class _Connection(Goal):
    part: Connected

    def _centres(self, random: Generator, goals: Sequence[Goal]) -> Ints:
        """The way from a part that is cut off to the nearest other."""
        stray = self.faults[random.integers(len(self.faults))]
        if not len(rest := np.setdiff1d(self._cells_of(self.part.network), stray)):
            return super()._centres(random, goals)
        erase = len(stray) < _SMALL_PART and random.random() < 0.5
        return stray if erase else self._way(stray, rest, random)

    def _miss(self) -> float:
        """To erase every part is no gain."""
        return len(self.faults) if len(self.faults[0]) else self.grid.cells


class _Targets(Goal):
    part: Reach

    def eased(self, gain: int) -> Primitive:
        return self._without(self.faults)

    def move(self, random: Generator, goals: Sequence[Goal]) -> tuple[Ints, Primitive]:
        """One target, and the way to it from what can be reached."""
        target, *waiting = random.permutation(self.faults)
        network, start = self.part.network, self.part.start
        steps = _steps(network, self.level, start.nodes(network, self.level, network.starting))
        reached = np.flatnonzero(steps < np.inf)
        way = self._way(target, reached, random) if len(reached) else target
        return way, self._without(waiting)

    def _without(self, targets: Sequence[Ints]) -> Reach:
        cells = np.setdiff1d(self.part.targets.cells, targets)
        return replace(self.part, targets=self.part.targets._replace(cells=cells))


class _Pace(Goal):
    part: Pace

    def eased(self, gain: int) -> Primitive:
        return replace(self.part, least=self.part.least - max(int(self.miss) - gain, 0))

    def _miss(self) -> float:
        easiest = self.part.easiest(self.level)
        return 0 if easiest is None else self.part.least - easiest[0]


class _Route(Goal):
    part: Route
    _gaps: Ints | None = None  # if the ends are not joined, the steps to the goal through walls

    def eased(self, gain: int) -> Primitive:
        return self._within(self.miss - gain)

    def move(self, random: Generator, goals: Sequence[Goal]) -> tuple[Ints, Primitive]:
        """Best is to move an end. All ends are in the window, so that two can change places."""
        routes = [goal for goal in goals if isinstance(goal, _Route)]
        for side in random.permutation(len(self._movable)) if random.random() < _MOVING_END else ():
            end = self._movable[side]
            misses = self._misses_at(end)
            if len(better := end.cells[misses[end.cells] < min(self.miss, self._longest)]):
                place = _nearly_best(better, np.sum([g._misses_at(end) for g in routes], 0), random)
                miss = min(misses[place] + _SLACK, self.miss - 1)
                ends = [one.found(self.level)[:1] for route in routes for one in route._movable]
                return np.union1d(np.concatenate(ends), [place]), self._within(miss)
        return (
            super().move(random, goals) if self._gaps is None else self._onward(self._gaps, random)
        )

    def _onward(self, gaps: Ints, random: Generator) -> tuple[Ints, Primitive]:
        """Lead what the start reaches a few cells toward the goal."""
        goal, cells = self.part.goal, self.grid.existing
        way = self._way(self._reached, self._places(goal), random)[: _STRIDE + 1]
        if (gap := gaps[self._reached].min() - _STRIDE) > 0:
            goal = End(cells[gaps[cells] <= gap], np.ones_like(goal.tiles))
        return way, replace(self.part, goal=goal, low=0, high=None)

    def _within(self, miss: float) -> Route:
        part, slack = self.part, max(int(miss), 0)
        high = None if part.high is None else part.high + slack
        return replace(part, low=max(part.low - slack, 0), high=high)

    def _centres(self, random: Generator, goals: Sequence[Goal]) -> Ints:
        part, centres = self.part, [super()._centres(random, goals)]
        if not part.reachable:  # what is scarce and may bar it, such as a door, can be moved here
            for total in (goal.part for goal in goals if isinstance(goal.part, Sum)):
                if total.high <= 2 and not (total.tiles & part.network.present).any():
                    centres.append(End(total.cells, total.tiles).found(self.level))
        return np.concatenate(centres)

    @property
    def _movable(self) -> list[End]:
        return [end for end in (self.part.start, self.part.goal) if len(end.cells) > 1]

    @property
    def _longest(self) -> int:
        return len(self.level) * self.part.network.states + self.part.low

    def _miss(self) -> float:
        steps, goals = self._lengths(self.part.start), self.part.goal.found(self.level)
        miss = float(self._misses(length := steps[goals].min(initial=np.inf)))
        if length < np.inf:
            return miss
        self._reached = np.union1d(np.flatnonzero(steps < np.inf), self._places(self.part.start))
        self._gaps = spread(self.grid.neighbours, self._places(self.part.goal), self.grid.cells)[1]
        return miss + int(self._gaps[self._reached].min())

    def _places(self, end: End) -> Ints:
        """Where an end is, or else where it may be."""
        return found if len(found := end.found(self.level)) else end.cells

    def _misses_at(self, end: End) -> Floats:
        """For each cell, the miss if an end were there; 0 if it is no end of this route."""
        part = self.part
        for own, other in (part.start, part.goal), (part.goal, part.start):
            if all(map(np.array_equal, own, end)):
                misses = np.full(len(self.level), np.inf)
                cells = self._cells_of(part.network)
                misses[cells] = self._misses(self._lengths(other)[cells])
                return misses
        return np.zeros(len(self.level))

    def _misses(self, lengths: Floats) -> Floats:
        """An infinite length misses by more than any other."""
        part, longest = self.part, self._longest
        if not part.reachable:
            return np.where(lengths < np.inf, _OPEN_ROUTE, 0.0)
        excess = lengths - (longest if part.high is None else part.high)
        return np.clip(np.maximum(part.low - lengths, excess), 0, longest)

    def _lengths(self, end: End) -> Floats:
        """For each cell, the length of the route to it from the start, or from it to the goal."""
        network, is_start = self.part.network, end is self.part.start
        sources = end.nodes(network, self.level, network.starting if is_start else None)
        return _steps(network, self.level, sources, backward=not is_start)


_GOALS: dict[type[Primitive], type[Goal]] = {
    Sum: _Count,
    Loops: _Loops,
    Acyclic: _Cycles,
    Connected: _Connection,
    Reach: _Targets,
    Pace: _Pace,
    Route: _Route,
}


def goal_of(part: Primitive, grid: Grid, level: Ints) -> Goal:
    return _GOALS.get(type(part), Goal)(part, grid, level)


def _steps(network: Network, level: Ints, sources: Ints, backward: bool = False) -> Floats:
    """For each cell, the length of the shortest route from some nodes, or to them."""
    tails, heads = network.links(level)[:: -1 if backward else 1]
    graph = sparse_graph(tails, heads, len(level) * network.states)
    steps = fewest_steps(graph, sources)
    return np.asarray(steps.reshape(-1, network.states)[:, : network.resting].min(axis=1))


def _nearly_best(cells: Ints, costs: Ints | Floats, random: Generator) -> int:
    return int(cells[(costs[cells] + _SLACK * random.random(len(cells))).argmin()])
