"""A level that is edited in place, and keeps every rule after each edit."""

import math
import secrets
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from girih.analysis.explain.explanation import Explanation
from girih.api.loading import LevelLike
from girih.api.result import Result
from girih.api.settings import merge_settings, with_asp_rules
from girih.errors import InputError
from girih.models.constraints.kinds import Pin
from girih.models.problem import Problem
from girih.models.tiles.palette import Selector
from girih.sessions.failures import Cause, Failure, Revise, Solve
from girih.sessions.history import History
from girih.sessions.plans import Plan, Version
from girih.sessions.solving import Solver, verified, with_drawn
from girih.sessions.strokes import Names, Stroke, no_object, region_cells
from girih.solvers.backend import OnProgress, OutOfTime, Run, Status
from girih.util.arrays import Bools, Ints
from girih.util.seeds import seed_of

__all__ = ["Cause", "Session"]


class Session:
    """A level that is edited in place. Each edit gives a `Result`; an unsolved one changes nothing.

    Edits may come from any thread, and wait for each other. A region is given by the keys of a
    `Pin` (`at`, `rect`, `sides`, `mask` or `within`), or by `cells`, a list of positions.

    Args:
        problem: What `load` returns.
        seed: The same seed and edits give the same levels. By default one is drawn.
        backend: The one that makes whole levels and redoes parts; as in `solve`.
        time_limit: In seconds, for each call; as in `solve`.
        level: One to start from, which is repaired if need be.
        pins: Those to start with, such as the `pins` of an earlier session.
        on_progress: Is told each stage of a call, and its share done or None.
        start: With False there is no level until the first edit, which can be cancelled.
    """

    result: Result
    """The present level. Until there is one, it says why not."""

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        *,
        backend: str | None = None,
        time_limit: float | None = None,
        level: LevelLike | None = None,
        pins: Iterable[Pin] = (),
        on_progress: OnProgress | None = None,
        start: bool = True,
    ) -> None:
        given = {"backend": backend, "seed": seed, "time_limit": time_limit}
        settings = merge_settings(problem, given)
        pins = [pins] if isinstance(pins, Pin) else pins
        strokes = tuple(stroke for pin in pins for stroke in Stroke.of(settings.problem, pin))
        self.time_limit: float | None = settings.time_limit
        self.on_progress = on_progress
        self._plan = Plan(settings.problem, backend, settings.seed, strokes)
        self._solver = Solver(settings.problem, backend)
        self._history: History | None = None
        self._changed: Ints = np.zeros(0, np.intp)
        self._solved = 0  # edits so far; each draws from a seed of its own
        self._lock, self._is_editing = threading.RLock(), False
        self._runs: dict[int, Run] = {}
        self._failures: WeakKeyDictionary[Result, Failure] = WeakKeyDictionary()
        self.result = self._unknown(self._plan, Run(0))
        if level is not None:
            self.take(level)
        elif start:
            self.new_seed(settings.seed)

    @property
    def base(self) -> Problem:
        """The problem as it was given, without the pins."""
        return self._plan.base

    @property
    def problem(self) -> Problem:
        """The problem with the pins."""
        return self._plan.problem()

    @property
    def seed(self) -> int:
        return self._plan.seed

    @property
    def backend(self) -> str | None:
        return self._plan.backend

    @property
    def pins(self) -> tuple[Pin, ...]:
        """What is left of each stroke and lock, oldest first."""
        return tuple(stroke.pin for stroke in self._plan.strokes)

    @property
    def pinned(self) -> Bools:
        """Which cells are painted or locked."""
        return self._plan.covered(lambda _: True)

    @property
    def locked(self) -> Bools:
        return self._plan.covered(lambda stroke: stroke.is_lock)

    @property
    def changed(self) -> list[list[int]]:
        """The positions at which the level differs from the one before."""
        return self.base.grid.positions(self._changed)

    @property
    def can_undo(self) -> bool:
        return bool(self._history and self._history.past)

    @property
    def can_restore(self) -> bool:
        return bool(self._history and self._history.future)

    def paint(self, tiles: Selector | Names, *, merge: bool = False, **region: Any) -> Result:
        """Pin a region to a tile, tag, piece or object, and change little else.

        An array of names gives one to each cell, in reading order. With `merge`, one `undo` takes
        back this edit and the last together.
        """

        def revise(plan: Plan) -> Plan:
            return plan.painted(Stroke(plan.base, region_cells(plan.base.grid, region), tiles))

        return self._edit(revise, self._near, merge)

    def clear(self, *, merge: bool = False, **region: Any) -> Result:
        """Take the objects off a region, and pin it to have none."""
        if not self.base.objects.kinds:
            raise InputError("the problem has no objects to clear")
        return self.paint(no_object(self.base), merge=merge, **region)

    def lock(self, *, merge: bool = False, **region: Any) -> Result:
        """Pin a region to what it holds. A later stroke there clashes with that."""

        def revise(plan: Plan) -> Plan:
            if self._history is None:
                raise InputError(f'there is no level to lock: the status is "{self.result.status}"')
            return plan.locked(self._history.present.contents, region_cells(plan.base.grid, region))

        return self._edit(revise, self._near, merge)

    def erase(self, *, merge: bool = False, **region: Any) -> Result:
        """Drop the pins and locks of a region. The level stays as it is."""
        return self._edit(
            lambda plan: plan.erased(region_cells(plan.base.grid, region)), self._near, merge
        )

    def redo(self, *, merge: bool = False, **region: Any) -> Result:
        """Draw a region anew, round its pins. No other cell changes."""

        def solve(solver: Solver, plan: Plan, run: Run) -> Result:
            cells = region_cells(plan.base.grid, region)
            if self._history is None:
                return self._afresh(solver, plan, run)
            return solver.redone(plan, self._history.present, cells, run)

        return self._edit(lambda plan: plan, solve, merge)

    def new_seed(self, seed: int | None = None) -> Result:
        """A whole new level: the one that `solve` gives for `problem` and that seed."""
        drawn = secrets.randbits(32) if seed is None else seed
        checked = merge_settings(self.base, {"backend": self.backend, "seed": drawn}).seed
        return self._edit(lambda plan: replace(plan, seed=checked), self._afresh)

    def take(self, level: LevelLike) -> Result:
        """Go on from a level in any form that `verify` takes. It is repaired if need be."""
        if level is None:
            raise InputError("there is no level to take")

        def revise(plan: Plan) -> Plan:
            return replace(plan, seed=level.seed) if isinstance(level, Result) else plan

        return self._edit(
            revise, lambda solver, plan, run: solver.taken(plan, self._last, level, run)
        )

    def change(self, problem: Problem | None = None, *, backend: str | None = None) -> Result:
        """Go on under another problem or backend, and change the level as little as can be.

        Pins stay. `stats["dropped"]` lists those for which the problem has no cell or no tile.
        """
        base = None if problem is None else with_asp_rules(problem)

        def revise(plan: Plan) -> Plan:
            return replace(plan.rebased(base or plan.base), backend=backend or plan.backend)

        def solve(solver: Solver, plan: Plan, run: Run) -> Result:
            run.stats["dropped"] = self._plan.lost_under(plan.base)
            return self._near(solver, plan, run)

        return self._edit(revise, solve)

    def undo(self) -> Result:
        """Take back the last edit, if there is one."""
        return self._travel(back=True)

    def restore(self) -> Result:
        """Take back the last `undo`, if no edit has come since."""
        return self._travel(back=False)

    def prepare(self) -> None:
        """Compile and build now what the first stroke would have to. It can be cancelled."""
        with self._running() as run, self._turn(), suppress(OutOfTime):
            if self._history is not None:
                self._solver_for(self._plan).prepare(self._history.present, run)

    def cancel(self) -> None:
        """End the calls that are running or waiting. Each returns an unknown result."""
        for run in list(self._runs.values()):
            run.cancel()

    def explain(self, result: Result) -> Explanation | None:
        """`result.explanation`, worked out in a call that can be cancelled."""
        if result.refutation is None or "conflict" in vars(result):
            return result.explanation
        with self._running() as run:
            conflict = result.refutation.explain(run)
        if not run.clock.cancelled:
            vars(result)["conflict"] = conflict
        return conflict

    def causes(self, result: Result) -> list[Cause]:
        """What clashed in an edit, or was unmet when time ran out, and where each comes from."""
        explanation = None if result.stats.get("cancelled") else self.explain(result)
        return [] if explanation is None else self._failure(result).causes(explanation)

    def retry(self, result: Result, without: Cause) -> Result:
        """Make an edit again that was not solved, less a whole stroke, lock or constraint."""
        failure = self._failure(result)
        return self._edit(failure.without(without), failure.solve)

    def overrule(self, result: Result) -> Result:
        """Make an edit again that clashed. Earlier strokes give way to it, but no lock."""
        failure = self._failure(result)
        if self._history is None or result.status != Status.UNSATISFIABLE:
            raise InputError("strokes give way only in a level, and to an edit that clashed")
        return self._edit(failure.revise, failure.solve, overrules=True)

    def __repr__(self) -> str:
        return f"<Session with {len(self._plan.strokes)} pins: {self.result!r}>"

    def _repr_png_(self) -> bytes | None:
        return self.result._repr_png_()

    @property
    def _last(self) -> Version | None:
        return None if self._history is None else self._history.present

    def _afresh(self, solver: Solver, plan: Plan, run: Run) -> Result:
        return solver.afresh(plan, self._last, run)

    def _near(self, solver: Solver, plan: Plan, run: Run) -> Result:
        if self._history is None:
            return self._afresh(solver, plan, run)
        return solver.near(plan, self._history.present, run)

    def _edit(
        self, revise: Revise, solve: Solve, merge: bool = False, overrules: bool = False
    ) -> Result:
        with self._running() as run, self._turn():
            run.seed, run.clock.origin = seed_of(self.seed, self._solved), time.monotonic()
            plan = wanted = revise(self._plan)
            new = (one for one in plan.strokes[-1:] if one not in self._plan.strokes)
            own = next(new, None) if plan.base is self.base else None
            try:
                for plan in wanted.ever_looser(own) if overrules else [wanted]:
                    result = replace(solve(self._solver_for(plan), plan, run), seed=plan.seed)
                    if result.status != Status.UNSATISFIABLE:
                        break
            except OutOfTime:
                result = self._unknown(plan, run)
            if is_cancelled := run.clock.cancelled:  # even if a repair has a level so far
                run.stats["cancelled"] = True
                result = self._unknown(plan, run)
            if result.contents is not None:
                if overrules:
                    plan = wanted.met_by(result.contents)
                    result = replace(result, problem=with_drawn(plan.problem(), result.objects))
                self._add(plan, result, merge)
                return result
            self._failures[result] = Failure(revise, solve, plan, own.pin if own else None)
            if self._history is None and not is_cancelled:  # it may take several edits to mend
                self._plan, self.result = wanted, result
            return result

    def _solver_for(self, plan: Plan) -> Solver:
        if self._solver.base is not plan.base or self._solver.asked != plan.backend:
            if self._solver.base is not plan.base:  # undo keeps the problem, but not its tables
                self._solver.base.forget_derived()
            self._solver = Solver(plan.base, plan.backend)
        return self._solver

    def _add(self, plan: Plan, result: Result, merge: bool) -> None:
        assert result.contents is not None
        version = Version(plan, result.contents.copy(), tuple(result.objects), result.backend)
        before = self._last
        if self._history is None:
            self._history = History(version)
        else:
            self._history.add(version, merge)
        self._solved += 1
        self._show(before, self._history.present, result)

    def _travel(self, back: bool) -> Result:
        with self._turn():
            if self._history is not None:
                before = self._history.present
                self._history.travel(back)
                now = self._history.present
                self._show(before, now, verified(now, before, Run(0)))
            return self.result

    def _show(self, before: Version | None, now: Version, result: Result) -> None:
        changed: Ints = now.plan.base.grid.existing
        if before is not None:
            changed = np.flatnonzero(now.contents != before.contents_under(now.plan.base))
        result.stats["changed"] = len(changed)
        self._plan, self._changed, self.result = now.plan, changed, result

    def _unknown(self, plan: Plan, run: Run) -> Result:
        stats, backend = run.stats | {"seconds": run.clock.elapsed}, self._solver.backend.name
        drafts = run.drafts.levels(plan.base.grid.shape)
        return Result(
            plan.problem(), Status.UNKNOWN, None, backend, plan.seed, stats, drafts=drafts
        )

    def _failure(self, result: Result) -> Failure:
        if result not in self._failures:
            raise InputError("this is not the result of an edit of this session that failed")
        return self._failures[result]

    @contextmanager
    def _running(self) -> Iterator[Run]:
        run = Run(0, math.inf if self.time_limit is None else self.time_limit, self.on_progress)
        self._runs[id(run)] = run
        try:
            yield run
        finally:
            del self._runs[id(run)]

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            if self._is_editing:
                raise InputError("a session cannot be edited from within one of its own edits")
            self._is_editing = True
            try:
                yield
            finally:
                self._is_editing = False
