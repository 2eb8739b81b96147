"""Places the objects that are the ends of routes: far apart, where a player has the most room."""

import numpy as np

from girih.models.constraints.kinds import Path, Progression, Reachable
from girih.models.constraints.network import Network
from girih.models.constraints.play import Reach
from girih.models.constraints.routes import End, Route, fewest_steps, sparse_graph
from girih.solvers.objects.placer import Placer
from girih.solvers.objects.room import room_left
from girih.util.arrays import Bools, Floats, Ints

_STARTS = 6  # that are compared
_FAR = 0.7  # of the way to the farthest cell, where no length is asked for


def propose_path(path: Path, placer: Placer) -> None:
    route = next(p for p in placer.primitives_of(path) if isinstance(p, Route))
    start, goal = (_lacking(end, placer) for end in (route.start, route.goal))
    walk = _Walk(route.network, placer)
    if start and goal:
        if (cell := walk.best_start(start, path, round_trip=path.no_traps)) is None:
            return
        # A longest shortest route begins at the far end of another.
        steps = walk.steps(np.array([cell]), backward=True)
        if route.reachable and route.high is None:
            placer.add(start, 1, _far(steps, grounded(placer.room(start), path, placer)))
        placer.add(start, 1 - placer.counts[start])
        start = 0
    if not (kind := start or goal):
        return
    steps = walk.steps((route.goal if start else route.start).found(placer.level), bool(start))
    room = placer.room(kind)
    if not route.reachable:
        placer.add(kind, 1, grounded(room & np.isinf(steps), path, placer))
        return
    high = len(steps) * route.network.states if route.high is None else route.high
    room = grounded(room & (steps >= route.low) & (steps <= high), path, placer)
    placer.add(kind, 1, room if route.low or route.high is not None else _far(steps, room))


def propose_reachable(reachable: Reachable, placer: Placer) -> None:
    reach = next(p for p in placer.primitives_of(reachable) if isinstance(p, Reach))
    if not (kind := _lacking(reach.start, placer)):
        return
    walk, room = _Walk(reach.network, placer), placer.room(kind)
    if len(targets := reach.targets.found(placer.level)):
        room &= np.isfinite(walk.steps(placer.random.choice(targets, 1), backward=True))
        placer.add(kind, 1, grounded(room, reachable, placer))
    elif (cell := walk.best_start(kind, reachable, reach.round_trip)) is not None:
        placer.add(kind, 1, np.arange(len(room)) == cell)


@room_left.register(Reach)
def _(reach: Reach, placer: Placer, kind: int, room: Bools) -> Bools:
    starts = reach.start.found(placer.level)
    if not len(starts) or not reach.targets.tiles.reshape(len(placer.counts), -1)[kind].all():
        return room
    walk = _Walk(reach.network, placer)
    room &= np.isfinite(walk.steps(starts))
    if reach.round_trip and not reach.network.two_way:
        room &= np.isfinite(walk.steps(starts, backward=True))
    source = next(one[1] for one in placer.problem.object_requirements if one[0] is reach)
    assert isinstance(source, Reachable | Progression)
    return grounded(room, source, placer)


class _Walk:
    """The ways through a level as it is now."""

    def __init__(self, network: Network, placer: Placer) -> None:
        self._network, self._placer = network, placer
        self._graph = sparse_graph(*network.links(placer.level), len(placer.level) * network.states)

    def steps(self, cells: Ints, backward: bool = False) -> Floats:
        """From the nearest of some cells to each cell, or back; infinite if there is no way."""
        network = self._network
        graph = self._graph.T if backward and not network.two_way else self._graph
        nodes = (cells[:, None] * network.states + np.arange(network.resting)).ravel()
        steps = fewest_steps(graph, nodes)
        return np.asarray(steps.reshape(-1, network.states)[:, : network.resting].min(axis=1))

    def best_start(self, kind: int, source: Path | Reachable, round_trip: bool) -> int | None:
        """Of a few cells, the one from which the most can be reached."""
        placer = self._placer
        best: tuple[int, int | None] = 0, None
        cells = np.flatnonzero(grounded(placer.room(kind), source, placer))
        for _ in range(_STARTS):
            if len(cells) <= best[0] // 4 or not len(chosen := placer.best(kind, cells, 1)):
                break
            reached = np.isfinite(self.steps(chosen))
            if round_trip and not self._network.two_way:
                reached &= np.isfinite(self.steps(chosen, backward=True))
            best = max(best, (int(reached.sum()), int(chosen[0])), key=lambda found: found[0])
            cells = cells[~reached[cells]]
        return best[1]


def _lacking(end: End, placer: Placer) -> int:
    """A kind of object that is to be this end, if nothing is yet; or else 0."""
    is_kind = end.tiles.reshape(len(placer.counts), -1).min(axis=1)
    if is_kind[0] or not is_kind.any() or len(end.found(placer.level)):
        return 0
    return int(placer.random.choice(np.flatnonzero(is_kind)))


def _far(steps: Floats, room: Bools) -> Bools:
    room = room & np.isfinite(steps)
    return np.asarray(room & (steps >= _FAR * steps[room].max(initial=0)))


def grounded(room: Bools, source: Path | Reachable | Progression, placer: Placer) -> Bools:
    """In a side view, the cells that have ground under them, if there are any."""
    if source.moves is None:
        return room
    below = placer.problem.grid.shifted((0, 1))
    is_floor = source.moves.floors(placer.contents)[placer.level]
    held = room & ~is_floor & (below >= 0) & is_floor[below]
    return held if held.any() else room
