"""Changes the tiles of a level so that locks fit it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from girih.models.constraints.network import Network
from girih.models.constraints.play import NoTraps, Pace
from girih.models.constraints.primitives import Allowed, Primitive, Sum, holds
from girih.models.constraints.routes import End, Route
from girih.models.constraints.stages import Detours, Stages
from girih.models.matching import patterns_in
from girih.models.problem import Problem
from girih.models.topology.balls import ball
from girih.solvers.backend import Run
from girih.solvers.lns import PlainLns
from girih.solvers.objects.locks.plans import Plan
from girih.solvers.objects.locks.roles import Thing
from girih.solvers.objects.locks.ways import Role
from girih.solvers.objects.placer import Placer
from girih.solvers.objects.projection import drafted
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.refill import Refills
from girih.util.arrays import Ints

_KEPT_WALLS = 4  # steps from a new wall, within which no old one may open
_PLAIN_WORK = 1_000_000  # for the primitives that are known only by their faults
_ENDS = 8  # pairs of cells, of which the farthest apart are joined


class Retiler:
    """It keeps `of_tiles`: the problem's rules, and its other constraints on tiles."""

    def __init__(self, placer: Placer, stages: Stages, of_tiles: Problem) -> None:
        self._placer, self._stages, self._of_tiles = placer, stages, of_tiles
        self._grid, self._tiles = of_tiles.grid, len(of_tiles.palette)
        self._free = stages.free[: self._tiles]  # the first entries are those without an object
        self._may_change = not of_tiles.has_program

    def make_room(self, least: int) -> None:
        """Draw the level anew if it has fewer free cells."""
        roomy = Sum(self._grid.existing, self._free, least, len(self._grid.existing))
        if self._may_change and least <= roomy.high and not holds([roomy], self._placer.tiles):
            problem = self._under([roomy])
            self._take(problem, drafted(problem, self._new_run(), 0))

    def join(self, start: Role, goal: Role) -> bool:
        """Whether it opened a new way between far cells where the ends may be."""
        grid, placer = self._grid, self._placer
        places = [
            np.flatnonzero(end.may) if end.may.any() else grid.existing for end in (start, goal)
        ]
        pairs = np.array([placer.random.choice(cells, _ENDS) for cells in places])
        ends = pairs[:, np.abs(np.subtract(*grid.coordinates[pairs])).sum(axis=1).argmax()]
        route = Route(self._network(-1), self._end(ends[0]), self._end(ends[1]))
        demands = [Allowed.everywhere(np.unique(ends), self._free), route]
        return not holds(demands, placer.tiles) and self.redraw(demands)

    def demands(
        self, plan: Plan, things: Sequence[Thing], primitives: Sequence[Primitive]
    ) -> Iterator[Primitive]:
        """What a plan asks of the tiles, if the constraint's primitives are to hold."""
        # The walls near a new one stay, or the way that it bars would only bend round it.
        is_wall = ~self._stages.networks[-1].present[0, : self._tiles]
        near = ball(self._grid.neighbours, plan.walls, _KEPT_WALLS)
        near = np.setdiff1d(near[is_wall[self._placer.tiles[near]]], np.concatenate(plan.cells))
        yield Allowed.everywhere(np.append(plan.walls, near), is_wall)
        for thing, cells in zip(things, plan.cells, strict=True):
            if thing.tiles is None:
                yield Allowed.everywhere(
                    cells, self._free & self._placer.contents.legal[thing.kind]
                )
            else:
                yield Allowed.everywhere(cells, thing.tiles)
                yield Allowed.everywhere(np.setdiff1d(self._grid.existing, cells), ~thing.tiles)
        ends = list(map(self._end, plan.stops))
        if paces := [part for part in primitives if isinstance(part, Pace)]:
            network = self._network(-1)  # no play is easier than with all doors open
            yield from (
                replace(one, network=network, start=ends[0], goal=ends[-1]) for one in paces
            )
        no_traps = any(isinstance(part, NoTraps) for part in primitives)
        for stage, (start, goal) in enumerate(pairwise(ends) if no_traps or paces else ()):
            yield Route(network := self._network(stage, plan.doors[stage:]), start, goal)
            if no_traps:
                yield NoTraps(network, start, goal)

    def move_treasure(self, primitives: Sequence[Primitive], kept: list[Primitive]) -> None:
        """Take treasure that is tiles off the way. A count may then put it elsewhere."""
        for part in primitives:
            if isinstance(part, Detours) and (tiles := part.treasure.tiles[: self._tiles]).any():
                added = part.detours(self._placer.level)[cells := part.treasure.cells]
                ban = Allowed.everywhere(cells[(added < part.least) | np.isinf(added)], ~tiles)
                self.redraw([*kept, ban])

    def redraw(self, demands: list[Primitive]) -> bool:
        """Change few tiles so that some more primitives hold, if bounded work will do."""
        if not self._may_change:
            return False
        problem, run = self._under(demands), self._new_run()
        refills = Refills(problem, run, problem.weights)
        patterns = patterns_in(problem, self._placer.tiles)
        if (found := refills.redraw(patterns, patterns[:0], run)) is None:
            return False
        plain = PlainLns(problem, found, problem.derived(Prepared).checked, run)
        is_met = not plain.faults or refills.improve(plain, _PLAIN_WORK)
        self._take(problem, plain.level if is_met else None)
        return is_met

    def _take(self, problem: Problem, tiles: Ints | None) -> None:
        """For an exact solver, the native search's tiles only show which cells to hand over."""
        placer = self._placer
        if tiles is not None and placer.solver is not None:
            window = ball(self._grid.neighbours, np.flatnonzero(tiles.ravel() != placer.tiles), 1)
            kept = np.setdiff1d(self._grid.existing, window)
            pinned = problem.with_more([Allowed.as_in(tiles, kept, problem.palette)])
            tiles = placer.solver.solve(pinned, self._new_run())
        if tiles is not None:
            placer.retile(tiles)
            if "optimal" in placer.run.stats:  # that was said of the old tiles
                placer.run.stats["optimal"] = False

    def _under(self, demands: list[Primitive]) -> Problem:
        contents = self._placer.contents
        cells = np.flatnonzero(kinds := contents.kinds_in(self._placer.level))
        return self._of_tiles.with_more([Allowed(cells, contents.legal, kinds[cells]), *demands])

    def _new_run(self) -> Run:
        run = self._placer.run
        return run.child(int(self._placer.random.integers(2**63)), stats=run.stats)

    def _end(self, cell: int) -> End:
        return End(np.array([cell]), np.ones(self._tiles, bool))

    def _network(self, stage: int, shut: Sequence[Ints] = ()) -> Network:
        """A stage's network on the tiles alone, with no move into or out of some cells."""
        network = self._stages.networks[stage].where(lambda entries: entries[: self._tiles])
        is_shut = np.zeros(self._grid.cells + 1, bool)
        for cells in shut:
            is_shut[cells] = True
        steps = {id(move.to): move.to for move in network.moves}  # jumps share a few
        cut = {key: np.where(is_shut[to] | is_shut[:-1], -1, to) for key, to in steps.items()}
        moves = [move._replace(to=cut[id(move.to)]) for move in network.moves]
        return replace(network, moves=moves)
