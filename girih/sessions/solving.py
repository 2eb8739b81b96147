"""The ways to a session's next level: afresh, near the last, and with a part made anew."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from girih.api import answer, run_solve
from girih.api.loading import LevelLike
from girih.api.result import Result
from girih.api.settings import Settings, merge_settings
from girih.models.constraints.kinds import Reduced
from girih.models.constraints.primitives import Allowed, holds
from girih.models.fields.field import log_score
from girih.models.objects import Object, Objects, cell_of
from girih.models.problem import Problem
from girih.models.rechecks import violations_since
from girih.models.verifier import violations
from girih.sessions.plans import Plan, Version
from girih.sessions.strokes import Stroke, object_locks, touching
from girih.solvers.backend import Run, Status, require_taken
from girih.solvers.edits import Edits
from girih.solvers.objects import place
from girih.solvers.objects.projection import with_room
from girih.util.arrays import Bools, Ints
from girih.util.seeds import seed_of_turn

_REDO_ATTEMPTS = 4  # to find a part that differs from the one that is there


class Solver:
    """For the plans with one base and backend. It keeps what their edits have prepared."""

    def __init__(self, base: Problem, backend: str | None) -> None:
        self.base, self.asked = base, backend
        self.backend = self._settings(base).backend
        self._edits = Edits(base.derived(with_room) if base.objects.kinds else base.tiles_only)

    def prepare(self, last: Version, run: Run) -> None:
        self._edits.prepare(self.base.contents.tiles(last.contents), run)
        violations_since(self.base, last.contents, last.contents)

    def afresh(self, plan: Plan, last: Version | None, run: Run) -> Result:
        """What `solve` gives. A level that the problem has for repair is only the first one."""
        problem, run.seed = plan.problem(), plan.seed
        if last is None:
            return run_solve(self._settings(problem), run)
        # A pinned object stays the very same one, with its properties.
        pinned = np.append(plan.covered(lambda stroke: bool(stroke.of_objects)), False)
        kept = [one for one in last.objects if pinned[_cell(problem, one)]]
        kept += [one for one in problem.objects.drawn if not pinned[_cell(problem, one)]]
        return replace(self._solve(problem, run), problem=with_drawn(problem, kept))

    def near(self, plan: Plan, last: Version, run: Run) -> Result:
        """The level that meets a plan and differs least from the last."""
        base = self.base
        if base is not last.plan.base:
            tiles = base.contents.tiles(last.contents_under(base))
            return self._repaired(plan, tiles, last.objects_under(base), run)
        new = set(plan.strokes).difference(last.plan.strokes)
        tiles = base.contents.tiles(last.contents)
        if not all(holds(stroke.of_tiles, tiles) for stroke in new):
            limits = [limit for stroke in plan.strokes for limit in stroke.of_tiles]
            found, refuted = self._edits.nearest(tiles, limits, run)
            if refuted:
                return answer(plan.problem(), None, self.backend, run, run.clock.origin)
            if found is None:
                return self._repaired(plan, tiles, last.objects, run)
            tiles = found
        if (contents := self._with_objects(plan, new, tiles, last, run)) is None:
            return self._repaired(plan, base.contents.tiles(last.contents), last.objects, run)
        return verified(replace(last, plan=plan, contents=contents), last, run)

    def taken(self, plan: Plan, last: Version | None, level: LevelLike, run: Run) -> Result:
        """If the level is in a form that cannot hold objects, those of the last one stay."""
        settings = self._settings(self.base, repair=level)
        is_bare = settings.problem.objects is self.base.objects
        objects = last.objects if last and is_bare else settings.problem.objects.drawn
        return self._repaired(plan, settings.options["repair"], objects, run)

    def redone(self, plan: Plan, last: Version, cells: Ints, run: Run) -> Result:
        """The backend makes some cells anew, with all others pinned."""
        base, seed = self.base, run.seed
        is_redone = np.zeros(base.grid.cells, bool)
        is_redone[cells] = True
        kept = base.grid.existing[~is_redone[base.grid.existing]]
        outside = Reduced([Allowed.as_in(base.contents.tiles(last.contents), kept, base.palette)])
        pins = (stroke.pin for stroke in object_locks(base, last.contents, kept))
        objects = _objects_to_redo(last, is_redone)
        problem = plan.problem(outside, *pins).with_objects(objects)
        for attempt in range(_REDO_ATTEMPTS):
            run.seed = seed_of_turn(seed, attempt)
            result = self._solve(problem, run)
            if result.contents is None or (result.contents != last.contents).any():
                break
        return replace(result, problem=with_drawn(plan.problem(), objects.drawn))

    def _with_objects(
        self, plan: Plan, new: Iterable[Stroke], tiles: Ints, last: Version, run: Run
    ) -> Ints | None:
        """The objects stay or move as little as they can; None if these tiles do not take them."""
        contents = self.base.contents
        if not contents.kinds:
            return tiles
        former = contents.kinds_in(last.contents)
        for limit in (limit for stroke in new for limit in stroke.of_objects):
            # A painted object is one more, as far as counts allow, and not one from elsewhere.
            sets = limit.tiles.reshape(-1, *contents.legal.shape) & contents.legal
            kinds = sets[limit.which, :, tiles.take(limit.cells)]
            is_unfit = ~kinds[np.arange(len(kinds)), former[limit.cells]]
            former[limit.cells[is_unfit]] = kinds[is_unfit].argmax(axis=1)
        strokes = tuple(stroke for stroke in plan.strokes if stroke.of_objects)
        level, is_placed = place(replace(plan, strokes=strokes).problem(), tiles, run, former)
        return level if is_placed else None

    def _repaired(self, plan: Plan, tiles: Ints, objects: Iterable[Object], run: Run) -> Result:
        problem = with_drawn(plan.problem(), objects)
        result = self._solve(self._edits.weighted(problem), run, repair=tiles, prove=False)
        return replace(result, problem=problem)

    def _solve(self, problem: Problem, run: Run, **more: Any) -> Result:
        settings = self._settings(problem)
        options = {key: value for key, value in settings.options.items() if key != "repair"}
        try:
            return run_solve(replace(settings, problem=problem, options=options | more), run)
        finally:
            if problem is not self.base:
                problem.forget_derived()

    def _settings(self, problem: Problem, **given: Any) -> Settings:
        settings = merge_settings(problem, {"backend": self.asked, **given})
        require_taken(settings.backend, settings.problem)
        return settings


def verified(version: Version, valid: Version, run: Run) -> Result:
    """The result for a level, which is checked where it differs from one that is valid."""
    plan, contents = version.plan, version.contents
    base, tiles = plan.base, plan.base.contents.tiles(contents)
    if base is valid.plan.base:
        changed = np.flatnonzero(contents != valid.contents)
        broken = violations_since(base, valid.contents, contents) if len(changed) else []
        strokes = {*plan.strokes}.difference(valid.plan.strokes)
        strokes.update(touching(plan.strokes, changed))
    else:
        broken, strokes = violations(base, contents), set(plan.strokes)
    faults = [violation.message for violation in broken]
    for stroke in strokes:
        if not (holds(stroke.of_tiles, tiles) and holds(stroke.of_objects, contents)):
            faults.append(stroke.pin.describe())
    if faults:
        raise RuntimeError(f"an edit made a bad level: {faults[0]}")
    run.stats.update(log_score=log_score(base, tiles), seconds=run.clock.elapsed)
    problem = with_drawn(plan.problem(), version.objects)
    return Result(problem, Status.SOLVED, contents.copy(), version.backend, plan.seed, run.stats)


def with_drawn(problem: Problem, objects: Iterable[Object]) -> Problem:
    """A problem whose levels have these very objects, with their properties, where they can."""
    if not (drawn := tuple(objects)) and not problem.objects.drawn:
        return problem
    return problem.with_objects(replace(problem.objects, drawn=drawn))


def _objects_to_redo(last: Version, is_redone: Bools) -> Objects:
    """A level gets as many of each learnt kind as it had."""
    base = last.plan.base
    counts = np.bincount(base.contents.kinds_in(last.contents), minlength=len(base.contents.legal))
    kinds = tuple(
        kind if kind.aim is None else replace(kind, aim=int(count), density=0)
        for kind, count in zip(base.objects.kinds, counts[1:], strict=True)
    )
    goes = np.append(is_redone, False)
    staying = tuple(one for one in last.objects if not goes[_cell(base, one)])
    return Objects(kinds, staying, is_redone)


def _cell(problem: Problem, one: Object) -> int:
    """-1 if it stands on none."""
    cell = cell_of(problem.grid, one)
    return -1 if cell is None else cell
