"""Fits locks into a level: plans them, redraws the tiles that are in the way, and puts objects."""

from collections.abc import Sequence

import numpy as np

from girih.models.constraints.primitives import Primitive, holds
from girih.models.constraints.routes import End, components
from girih.models.constraints.stages import Leg, Zones
from girih.models.problem import Problem
from girih.solvers.objects.locks.breaches import breach
from girih.solvers.objects.locks.plans import Plan, make_plan
from girih.solvers.objects.locks.retiling import Retiler
from girih.solvers.objects.locks.roles import Thing, bounds
from girih.solvers.objects.locks.ways import Role, Ways
from girih.solvers.objects.locks.zoning import find_gates
from girih.solvers.objects.placer import Placer
from girih.util.arrays import Bools

_ROUNDS = 10  # of planning on one level,
_FAILURES = 3  # of which so many may end with no plan, or with one that cannot be drawn
_SIDE = 0.2  # of a side view, in which an end is to lie
_SPARE = 1.2  # free cells that a level should have, for each that its zones must


class Fitting:
    """The locks of one constraint, which reduces to `primitives`, on a placer's level.

    `of_tiles` has the problem's rules, and its other constraints on tiles.
    """

    def __init__(self, placer: Placer, primitives: Sequence[Primitive], of_tiles: Problem) -> None:
        self._placer, self._primitives, self._of_tiles = placer, primitives, of_tiles
        self._stages = stages = next(one.stages for one in primitives if isinstance(one, Leg))
        sizes = (one.least for one in primitives if isinstance(one, Zones))
        self._least_sizes = next(sizes, [0] * len(stages.targets))
        doors = (End(of_tiles.grid.existing, tiles) for tiles in stages.doors)
        self._things = [Thing.of(one, placer) for one in (stages.start, *stages.targets, *doors)]
        self._stops = 1 + len(stages.targets)  # so many things come before the doors
        self._retiler = Retiler(placer, stages, of_tiles)
        self._first_part: Bools | None = None  # where the start must be, once a wall is breached

    def fit(self) -> None:
        """If it fails, the objects stand anywhere: trying places for them would be in vain."""
        if self._fits():
            return
        placer = self._placer
        for thing in self._things:
            if thing.kind and not len(thing.place.found(placer.level)):
                room = np.flatnonzero(placer.room(thing.kind))
                least = bounds(thing.place, placer.problem)[0]
                placer.put(placer.best(thing.kind, room, least), thing.kind)

    def _fits(self) -> bool:
        """Whether a plan was carried out. The tiles may have changed even if none was.

        A redraw may open a way round a new wall, so the plan is then made again, changing little.
        """
        placer, stages, retiler = self._placer, self._stages, self._retiler
        is_repair, plan, failures = placer.former is not None, None, 0
        retiler.make_room(0 if is_repair else int(_SPARE * sum(self._least_sizes)))
        self._breach_walls()
        for _ in range(_ROUNDS):
            placer.run.check_time()
            stops, doors = self._roles(plan)
            is_bold = failures == 1 if is_repair else failures < _FAILURES - 1
            ways = Ways(stages.networks[-1], stages.free, placer.level, placer.run)
            if is_bold and not is_repair and ways.is_side_view:
                _keep_to_far_sides(stops[0], stops[-1], ways)
            gates = find_gates(ways, stops, doors, self._least_sizes, is_bold, placer.random)
            if (plan := gates and make_plan(ways, gates, stops, doors, placer.random)) is None:
                failures += not retiler.join(stops[0], stops[-1])
            else:
                demands = list(retiler.demands(plan, self._things, self._primitives))
                if holds(demands, placer.tiles):
                    self._put(plan)
                    retiler.move_treasure(self._primitives, demands)
                    return True
                if not retiler.redraw(demands):
                    plan, failures = None, failures + 1
            if failures == _FAILURES:
                break
        return False

    @property
    def _is_free(self) -> Bools:
        return np.asarray(np.append(self._stages.free, False)[self._placer.level])

    def _breach_walls(self) -> None:
        """Put the doors that have no free cell to stand on. A plan then takes them as given."""
        placer, network = self._placer, self._stages.networks[-1]
        for door in self._things[self._stops :]:
            if not door.kind or placer.counts[door.kind]:
                continue
            may, is_free = placer.room(door.kind), self._is_free
            if (may & is_free).any() or not is_free.any():
                continue
            parts = components(network, placer.level)[:: network.states]
            sizes = np.bincount(parts)[parts] * is_free
            if self._first_part is None:
                starts = np.append(self._stages.start.found(placer.level), sizes.argmax())
                self._first_part = parts == parts[starts[0]]
            reached = parts == parts[self._first_part.argmax()]
            most = bounds(door.place, placer.problem)[1]
            cells = breach(network.grid.neighbours, reached, sizes, may, most, placer.random)
            placer.put(cells, door.kind)

    def _roles(self, last: Plan | None) -> tuple[list[Role], list[Role]]:
        """Of the stops, and of the doors."""
        is_free, stages = self._is_free, self._stages
        roles = [thing.role(self._placer, is_free, self._of_tiles) for thing in self._things]
        if self._first_part is not None:
            roles[0].misfits[~self._first_part] = np.inf
        if last is not None:
            roles = [one._replace(former=at) for one, at in zip(roles, last.cells, strict=True)]
        if len(stages.doors) and np.array_equal(stages.doors[-1], stages.targets[-1].tiles):
            roles[self._stops - 1] = roles[-1]
        return roles[: self._stops], roles[self._stops :]

    def _put(self, plan: Plan) -> None:
        placer = self._placer
        for thing, cells in zip(self._things, plan.cells, strict=True):
            if thing.kind:
                placer.put(np.setdiff1d(cells, placer.cells_of(thing.kind)), thing.kind)
                if placer.former is None:
                    placer.settled.add(thing.kind)


def _keep_to_far_sides(start: Role, goal: Role, ways: Ways) -> None:
    """A side view is played from left to right, or up a tower, unless an end is given."""
    height, width = ways.grid.shape
    y, x = np.divmod(np.arange(ways.grid.cells), width)
    along, is_ground = x / width if width >= height else 1 - y / height, ways.comfort > 0
    sides = [(start, is_ground & (along < _SIDE)), (goal, is_ground & (along > 1 - _SIDE))]
    if all(not len(end.fixed) and (end.may & side).any() for end, side in sides):
        for end, side in sides:
            end.misfits[~side] = np.inf
