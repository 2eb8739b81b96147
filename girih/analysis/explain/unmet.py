"""How near a run came before its time ran out."""

import contextlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from PIL.Image import Image

from girih.analysis.explain import causes
from girih.analysis.explain.explanation import Entry, Explanation
from girih.errors import Unsupported
from girih.models.constraints.kinds import AspRules, Constraint
from girih.models.constraints.loops import Loops
from girih.models.constraints.play import Reach
from girih.models.constraints.primitives import Fault, Primitive, SolverProgram, Sum
from girih.models.constraints.routes import Acyclic, Connected, Route
from girih.models.marks import judged, marks, reachable_cells
from girih.models.problem import Problem
from girih.models.topology.balls import spread
from girih.models.topology.grid import Grid, places_text
from girih.models.verifier import violations
from girih.render.overlays import draw_faults
from girih.solvers import backend_named
from girih.solvers.backend import OutOfTime, Run
from girih.util.arrays import Bools, Ints
from girih.util.words import counted

_SHARE = 0.1  # of the time that the run took, for each of: judging, a search of its own, advice
_LEAST_SECONDS, _MOST_SECONDS = 0.3, 3
_NATIVE = ("auto", "wfc")
_HALFWAY = 10  # a missed constraint costs from 1 to 2, and 1.5 at this distance


class _Miss(NamedTuple):
    entry: Entry
    distance: float  # in cells, steps or faults


class Unmet(Explanation):
    """The constraints that the nearest draft breaks, and by how much. It proves nothing."""

    def __init__(
        self, problem: Problem, drafts: Sequence[Ints], backend: str, seconds: float
    ) -> None:
        self._problem = problem
        self._seconds = min(max(_SHARE * seconds, _LEAST_SECONDS), _MOST_SECONDS)
        self._draft, misses = _nearest(problem, drafts, Run(0, self._seconds))
        self._verdict: str | None = None  # of the native search
        if backend not in _NATIVE and (self._draft is None or misses):
            drafts = [*self._native_drafts(), *drafts]
            self._draft, misses = _nearest(problem, drafts, Run(0, self._seconds))
        if self._draft is not None and misses and _awaits_objects(problem, self._draft, misses):
            self._draft = _with_objects(problem, self._draft, Run(0, self._seconds))
            misses = _misses(problem, self._draft)
        super().__init__(miss.entry for miss in misses)
        if self._draft is not None:
            untried = (one for one in problem.constraints if isinstance(one, AspRules))
            self += [
                Entry(one.kind, f"{one.describe()}, but that was not tried", [], one)
                for one in untried
            ]

    def lines(self) -> list[str]:
        if self._draft is None:
            return ["time ran out before the first draft was begun"]
        if not self and self._verdict is not None:
            return ["time ran out before this backend had found a level"]
        if not self:
            return ["a draft kept every constraint, but time ran out before it was finished"]
        return ["the nearest draft falls short:", *(f"{one.kind}: {one.message}" for one in self)]

    def image(self) -> Image:
        """The nearest draft, with its faults in red. Cells that were still open are blank."""
        problem, grid = self._problem, self._problem.grid
        draft = np.full(grid.shape, -1) if self._draft is None else self._draft
        faulty = [one for one in self if one.kind != "unfinished"]
        cells = [grid.numbers[(*at[::-1],)] for entry in faulty for at in entry.cells]
        unmet = {id(entry.constraint) for entry in faulty}
        play = [] if _is_open(grid, draft).any() else marks(problem, draft)
        play = [mark for mark in play if id(mark.constraint) in unmet]
        return draw_faults(problem.contents.level(grid, draft), np.array(cells, np.intp), play)

    def _native_drafts(self) -> list[Ints]:
        """Another solver shows nothing until it is done, so the native search has a short turn."""
        from girih.solvers.objects import solve_whole

        problem, run = self._problem, Run(0, self._seconds)
        rest = [one for one in problem.constraints if not isinstance(one, AspRules)]
        with contextlib.suppress(OutOfTime, Unsupported):
            level = solve_whole(backend_named("wfc"), problem.with_constraints(rest), run)
            if level is None:
                self._verdict = 'the backend "auto" proves that there is no level, and says why'
            elif len(rest) == len(problem.constraints):
                self._verdict = f'the backend "auto" finds a level in {run.clock.elapsed:.2g} s'
            return [] if level is None else [level]
        return run.drafts.levels(problem.grid.shape)

    def _advice(self) -> Iterator[str]:
        problem, run = self._problem, Run(0, self._seconds)
        sources = [entry.constraint for entry in self if entry.constraint is not None]
        if self._verdict is not None:
            yield self._verdict
        elif sources:
            yield from causes.idle_doors(problem, sources)
            yield from causes.from_lint(problem.with_only(sources), run)
            yield f"loosen {'these' if len(sources) > 1 else 'this'}, or raise the time limit"
        else:
            if self and any(problem.grid.wrap):
                yield from causes.about_sizes(problem, run.child(seconds=self._seconds / 2))
            if self and problem.whole_pieces:
                yield from causes.other_sizes(problem, problem.all_constraints, run)
            yield "raise the time limit, or take a smaller size"
            if self:
                yield "if that gains little, `girih lint` shows where the rules are tight"


def _nearest(problem: Problem, drafts: Sequence[Ints], run: Run) -> tuple[Ints | None, list[_Miss]]:
    """The best draft and what it misses, of as many as there is time to judge."""
    rated = []
    for draft in {draft.tobytes(): draft for draft in drafts}.values():
        opened = int(_is_open(problem.grid, draft).sum())
        misses = [_unfinished(problem.grid, draft)] if opened else _misses(problem, draft)
        cost = sum(1 + miss.distance / (miss.distance + _HALFWAY) for miss in misses)
        lacks_objects = bool(problem.object_requirements) and not _has_objects(problem, draft)
        rated.append(((opened, lacks_objects, cost), draft, misses))
        if run.seconds_left <= 0:
            break
    return min(rated, key=lambda one: one[0])[1:] if rated else (None, [])


def _is_open(grid: Grid, draft: Ints) -> Bools:
    return np.asarray((draft < 0) & (grid.numbers >= 0))


def _has_objects(problem: Problem, draft: Ints) -> bool:
    return bool(draft.max() >= len(problem.palette))


def _awaits_objects(problem: Problem, draft: Ints, misses: list[_Miss]) -> bool:
    of_objects = {id(one.source) for one in problem.object_requirements}
    only_those = all(id(miss.entry.constraint) in of_objects for miss in misses)
    return only_those and not _has_objects(problem, draft)


def _with_objects(problem: Problem, tiles: Ints, run: Run) -> Ints:
    """Place the objects once, so that the report says more than that they are missing."""
    from girih.solvers.objects import place
    from girih.solvers.objects.projection import with_tiles

    with contextlib.suppress(OutOfTime):
        return place(with_tiles(problem, tiles), tiles, run)[0]
    return tiles


def _unfinished(grid: Grid, draft: Ints) -> _Miss:
    """Its cells are the open ones beside those that are filled."""
    is_open = _is_open(grid, draft).ravel()
    front = is_open & (np.append(draft, -1)[grid.neighbours] >= 0).any(axis=1)
    cells, left = len(grid.existing), int(is_open.sum())
    message = f"every cell must have a tile, but {left:,} of {cells:,} were still open"
    return _Miss(Entry("unfinished", message, grid.positions(np.flatnonzero(front))), left)


def _misses(problem: Problem, draft: Ints) -> list[_Miss]:
    misses, grid = [], problem.grid
    against_rules = violations(problem.tiles_only.with_only([]), problem.contents.tiles(draft))
    for kind, alike in groupby(against_rules, lambda one: one.kind):
        first, *rest = alike
        cells = sorted({tuple(cell) for one in (first, *rest) for cell in one.cells})
        more = f"; {len(cells):,} cells have such a fault" * bool(rest)
        misses.append(_Miss(Entry(kind, first.message + more, list(map(list, cells))), len(cells)))
    for _, parts in groupby(judged(problem, draft), lambda part: id(part[1])):
        found = []
        for part, source, level in parts:
            if not isinstance(part, SolverProgram) and (faults := list(part.faults(level))):
                found.append((source, *_how_near(part, faults, level, grid)))
        misses += [_summed_up(found, grid)] if found else []
    of_objects = {id(one.source) for one in problem.object_requirements}
    of_tiles = [miss for miss in misses if id(miss.entry.constraint) not in of_objects]
    # Objects are placed once the tiles hold.
    return of_tiles if of_tiles and not _has_objects(problem, draft) else misses


def _summed_up(found: list[tuple[Constraint, str, Ints, float]], grid: Grid) -> _Miss:
    """One entry for all the primitives of a constraint."""
    sources, details, cells, distances = zip(*found, strict=True)
    message = f"{sources[0].describe()}, but {', and '.join(list(dict.fromkeys(details))[:3])}"
    positions = grid.positions(np.unique(np.concatenate(cells)).astype(np.intp))
    return _Miss(Entry(sources[0].kind, message, positions, sources[0]), sum(distances))


def _how_near(
    part: Primitive, faults: list[Fault], level: Ints, grid: Grid
) -> tuple[str, Ints, float]:
    """What is found, the cells to mark, and the distance."""
    first, cells = faults[0], np.concatenate([fault.cells for fault in faults])
    detail = first.detail
    if first.placed and len(first.cells):
        detail += f" at {places_text(grid.positions(first.cells))}"
    match part:
        case Sum(region, tiles, low, high):
            total = int(tiles[level[region]].sum())
            off, distance = _off(total, low, high)
            share = f" ({total / len(region):.0%})" * (100 * total >= len(region) > 100)
            if total < low:  # no cell is to blame, but a region says where they are lacking
                cells = region if len(region) < len(grid.existing) else region[:0]
            return f"{detail}{share}, {off}", cells, distance
        case Loops():
            off, distance = _off(part.count(level), part.low, part.high)
            return f"{detail}, {off}", cells, distance
        case Route(reachable=True) if (route := part.shortest(level)) is not None:
            steps = len(route) - 1
            off, distance = _off(steps, part.low, steps if part.high is None else part.high)
            return f"{detail}, {off}", cells[[0, -1]], distance
        case Route(reachable=True):
            return _gap(part, detail, cells, level, grid)
        case Connected() if len(cells):
            parts, off = len(faults) + 1, counted(len(cells), "cell")
            where = places_text(grid.positions(first.cells[:1]))
            said = f"there are {parts:,} parts, with {off} outside the largest, as at {where}"
            return said, cells, len(faults)
        case Acyclic(network):
            cycles = Loops(network, np.zeros_like(network.present[0]), 0, 0).count(level)
            return detail if cycles == 1 else f"there are {cycles:,}", cells, cycles
        case Reach():
            wanted = len(part.targets.found(level))
            return f"{detail} ({len(faults):,} of {wanted:,} fail)", cells, len(faults)
    return detail + f" (one of {len(faults):,} such faults)" * (len(faults) > 1), cells, len(faults)


def _off(found: int, low: int, high: int) -> tuple[str, int]:
    distance = max(low - found, found - high)
    return f"which is {distance:,} too {'few' if found < low else 'many'}", distance


def _gap(route: Route, detail: str, ends: Ints, level: Ints, grid: Grid) -> tuple[str, Ints, float]:
    """For a route that does not exist: how near to its goal the player can get."""
    cells = reachable_cells(route.network, route.start, level)
    nearest, steps = spread(grid.neighbours, route.goal.found(level), grid.cells)
    if not len(cells) and len(route.start.found(level)):
        detail += ": it would begin on a tile that may not be crossed"
    if not len(cells := cells[nearest[cells] >= 0]):
        return detail, ends, 2 * grid.cells
    last = cells[steps[cells].argmin()][None]
    gap = int(steps[last[0]])
    place, short = places_text(grid.positions(last)), counted(gap, "step")
    said = f"{detail}: one gets as far as {place}, {short} short"
    return said, np.append(last, nearest[last]), grid.cells + gap  # any route is nearer
