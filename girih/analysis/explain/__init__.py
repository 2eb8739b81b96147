"""Explains an unsatisfiable problem, by asking a backend about parts of it."""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from PIL.Image import Image

from girih.analysis.explain.assumptions import Assumptions
from girih.analysis.explain.mus import Core
from girih.analysis.explain.rule_faults import rule_faults
from girih.errors import Unsupported
from girih.models.problem import Problem
from girih.models.verifier import Violation
from girih.render.overlays import marked_grid
from girih.render.pictures import png_bytes
from girih.solvers import backend_named
from girih.solvers.backend import Backend, OutOfTime, Run

UNFINISHED = "time ran out while narrowing it down, so this set may not be minimal"


class Conflict(list[Violation]):
    """Pins and constraints that cannot all hold, or what is wrong with the rules alone."""

    def __init__(
        self,
        entries: Iterable[Violation],
        problem: Problem,
        minimal: bool,
        pinned: Mapping[int, int],
    ) -> None:
        super().__init__(entries)
        self.minimal = minimal
        """Whether it is proved that, without any one of them or its cells, the rest can hold."""
        self._problem = problem
        self._pinned = pinned  # the tile of each cell that is left with just one

    def __str__(self) -> str:
        if self[0].kind == "rules":
            heading, *lines = (entry.message for entry in self)
        else:
            lines = [f"{entry.kind}: {entry.message}" for entry in self]
            heading = "these cannot all hold" if len(self) > 1 else "this cannot hold"
            heading += " under the rules"
            heading += ":" if self.minimal else f" ({UNFINISHED}):"
        return "\n  - ".join([heading, *lines])

    def image(self) -> Image:
        """The grid, with the cells of the conflict marked and their pinned tiles drawn."""
        cells = [cell for entry in self for cell in entry.cells]
        return marked_grid(self._problem, cells, self._pinned)

    def png(self) -> bytes:
        """That picture as the bytes of a file."""
        return png_bytes(self.image())


@dataclass(frozen=True)
class Refutation:
    """A backend's proof that a problem has no level, and how long explaining it may take."""

    problem: Problem
    backend: Backend
    seconds: float

    def explain(self, run: Run | None = None) -> Conflict:
        """As part of a run or, since that may be long over, on a clock of its own."""
        assumptions = Assumptions(self.problem)
        core = Core(assumptions.source)
        judge = _Judge(self.backend, (run or Run(0)).child(0, seconds=self.seconds))
        minimal = False
        with contextlib.suppress(OutOfTime):
            # Propagation is quick and finds most clashes, but only search shows one needed.
            if len(assumptions) and judge.pruned_away(self.problem):
                core.shrink(lambda kept: judge.pruned_away(assumptions.keeping(kept)))
            minimal = core.shrink(lambda kept: judge.impossible(assumptions.keeping(kept)))
        if not len(core.members):
            bare = self.problem.with_only([])
            conflict = Conflict([], self.problem, True, {})
            with contextlib.suppress(OutOfTime):
                for message in rule_faults(bare, judge.pruned_away, judge.impossible):
                    conflict.append(Violation("rules", message, []))
            return conflict
        allowed = assumptions.allowed_tiles(core.members).items()
        pinned = {cell: int(np.argmax(tiles)) for cell, tiles in allowed if tiles.sum() == 1}
        return Conflict(assumptions.told(core.members), self.problem, minimal, pinned)


def explaining_time(proof: Run) -> float:
    """A few seconds, and more after a long proof or under a generous limit, but never all of it."""
    proving: float = proof.stats["seconds"] - proof.stats.get("compile_seconds", 0)
    left = proof.seconds_left
    return max(left / 10, min(left / 2, 5 + 10 * proving))


class _Judge:
    """Answers questions about problems, within one allowance of time for them all."""

    def __init__(self, backend: Backend, run: Run) -> None:
        self._backend, self._run = backend, run

    def pruned_away(self, problem: Problem) -> bool:
        """Whether propagation alone shows that there is no level."""
        from girih.solvers.wfc import prune

        self._run.check_time()
        return prune(problem, self._run) is None

    def impossible(self, problem: Problem) -> bool | None:
        """Whether there is no level; None if this one question takes too much of the time."""
        self._run.check_time()
        backend = self._backend if problem.global_primitives else backend_named("auto")
        turn = self._run.child(seconds=self._run.seconds_left / 2)
        try:
            return not backend.has_level(problem, turn)
        except (OutOfTime, Unsupported):
            return None
