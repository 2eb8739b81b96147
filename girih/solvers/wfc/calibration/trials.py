"""Trial drafts, and the other steps of a calibration. A time-out loses none that is finished."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from girih.models.domains import BySlot
from girih.solvers.backend import Run
from girih.solvers.jit.bits import Words
from girih.solvers.options import Order
from girih.solvers.wfc.bounds import is_hopeless
from girih.solvers.wfc.engine import Search, Tactics, arc_consistent
from girih.solvers.wfc.kernels.search import DONE, RESTART
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.targets import Records
from girih.util.arrays import Ints

Weights = BySlot[np.float64]
Result = TypeVar("Result")


def draft_work(prepared: Prepared) -> int:
    """The work in which a draft nearly always ends if it is going to. In 3D more of them do not."""
    problem = prepared.problem
    work = len(problem.slots) * (200 + len(problem.rules.patterns))
    return work // 4 if len(problem.grid.size) == 3 else work


class Trial(NamedTuple):
    level: Ints  # flat
    patterns: Ints
    targets: Records  # as its feedback has left them
    decisions: int
    freedom: float  # the decisions that stood, for each slot
    restarts: int
    redrawn: float  # the slots that those cleared, for each slot
    work: int


def trial_draft(
    prepared: Prepared,
    run: Run,
    start: Words,
    seed: int,
    order: Order = "fewest",
    weights: Weights | None = None,
    work: int | None = None,
    tactics: Tactics | None = None,
) -> Trial | None:
    """None if it is too hard to be worth it."""
    search = Search(
        prepared,
        run,
        start,
        RESTART,
        seed=seed,
        order=order,
        weights=weights,
        tactics=tactics,
    )
    if search.advance(work or draft_work(prepared)) != DONE:
        return None
    wave, done = search.wave, search.registers
    freedom = (done.decisions - done.backtracks) / len(start)
    level, redrawn = search.level().ravel(), done.cleared / len(start)
    return Trial(
        level,
        wave.patterns,
        wave.targets,
        done.decisions,
        freedom,
        done.repairs,
        redrawn,
        search.work,
    )


class Trials:
    def __init__(
        self, prepared: Prepared, run: Run, start: Words, order: Order, finished: dict[int, Any]
    ) -> None:
        self.prepared, self.run, self.start, self.order = prepared, run, start, order
        self.slots = prepared.problem.slots
        self._finished, self._steps = finished, 0

    def step(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """`work(*arguments)`, unless a calibration that ran out of time has done it."""
        self._steps += 1
        if self._steps not in self._finished:
            self._finished[self._steps] = work(*arguments)
            self.run.check_time()
        result: Result = self._finished[self._steps]
        return result

    def draft(
        self, weights: Weights, work: int | None = None, tactics: Tactics | None = None
    ) -> Trial | None:
        arguments = self.prepared, self.run, self.start, self._steps + 1, self.order, weights, work
        return self.step(trial_draft, *arguments, tactics)

    def narrow(self, streamliner: Callable[..., Words], *arguments: object) -> None:
        """Draft from a streamliner's domains from now on, unless they clearly hold no level."""
        domains = self.step(streamliner, self.slots, self.start, *arguments)
        start = self.step(arc_consistent, self.prepared, self.run, domains)
        goals = self.prepared.unpropagated
        if start is not None and not self.step(is_hopeless, self.slots, start, goals):
            self.start = start
