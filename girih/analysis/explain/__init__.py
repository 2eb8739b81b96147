"""Explains an unsatisfiable problem, by asking a backend about parts of it."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from PIL.Image import Image

from girih.analysis.explain import causes
from girih.analysis.explain.assumptions import Assumptions
from girih.analysis.explain.explanation import Entry, Explanation
from girih.analysis.explain.mus import Core
from girih.analysis.explain.rule_faults import rule_faults
from girih.errors import Unsupported
from girih.models.constraints.kinds import Mirror, Pin, WholePiece
from girih.models.problem import Problem
from girih.render.overlays import marked_grid
from girih.solvers import backend_named
from girih.solvers.backend import Backend, OutOfTime, Run
from girih.solvers.proofs import disproof
from girih.util.arrays import Bools

UNFINISHED = "time ran out while narrowing it down, so this set may not be minimal"
_ADVICE_SECONDS = 3


class Conflict(Explanation):
    """Pins and constraints that cannot all hold, or what is wrong with the rules alone."""

    def __init__(
        self, entries: Iterable[Entry], core: Problem, minimal: bool, allowed: Mapping[int, Bools]
    ) -> None:
        super().__init__(entries)
        self.minimal = minimal
        """Whether it is proved that, without any one of them, the rest can hold."""
        self._core = core  # the problem with nothing but them
        self._allowed = allowed  # the tiles that their pins and bans leave to each cell

    def lines(self) -> list[str]:
        if self[0].kind == "rules":
            return [entry.message for entry in self]
        heading = "these cannot all hold" if len(self) > 1 else "this cannot hold"
        heading += " under the rules"
        heading += ":" if self.minimal else f" ({UNFINISHED}):"
        return [heading, *(f"{entry.kind}: {entry.message}" for entry in self)]

    def image(self) -> Image:
        """The grid, with the cells of the conflict marked and their pinned tiles drawn."""
        cells = [cell for entry in self for cell in entry.cells]
        allowed = self._allowed.items()
        pinned = {cell: int(np.argmax(tiles)) for cell, tiles in allowed if tiles.sum() == 1}
        return marked_grid(self._core, cells, pinned)

    def _advice(self) -> Iterator[str]:
        core, run = self._core, Run(0, _ADVICE_SECONDS)
        sources = [entry.constraint for entry in self if entry.constraint is not None]
        with contextlib.suppress(OutOfTime):
            if not sources:
                if any(core.grid.wrap):
                    yield from causes.other_sizes(core, [], run)
                elif len(self) == 1:  # no cause was found
                    yield from causes.about_sizes(core, run)
                return
            yield from disproof(core, run) or ()
            sizes: list[str] = []
            if all(map(_follows_the_size, sources)) or any(isinstance(s, Mirror) for s in sources):
                sizes += causes.other_sizes(core, sources, run.child(seconds=run.seconds_left / 2))
            yield from sizes
            if not sizes and not _is_global(core):
                yield from causes.tiles_left_for_pin(core, self._allowed, run)
            yield from causes.from_lint(core, run)


def _follows_the_size(source: object) -> bool:
    return isinstance(source, WholePiece) or (isinstance(source, Pin) and bool(source.sides))


@dataclass(frozen=True)
class Refutation:
    """A backend's proof that a problem has no level, and how long explaining it may take."""

    problem: Problem
    backend: Backend
    seconds: float

    def explain(self, run: Run | None = None) -> Conflict:
        """With a `run`, cancelling that ends this too."""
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
            conflict = Conflict([], bare, True, {})
            with contextlib.suppress(OutOfTime):
                for message in rule_faults(bare, judge.pruned_away, judge.impossible, judge.run):
                    conflict.append(Entry("rules", message, []))
            return conflict
        kept = core.members
        allowed = assumptions.allowed_tiles(kept)
        return Conflict(assumptions.told(kept), assumptions.keeping(kept), minimal, allowed)


def explaining_time(proof: Run) -> float:
    """A few seconds, and more after a long proof or under a generous limit, but never all of it."""
    proving: float = proof.stats["seconds"] - proof.stats.get("compile_seconds", 0)
    left = proof.seconds_left
    return max(left / 10, min(left / 2, 5 + 10 * proving))


class _Judge:
    """Answers questions about problems, within one allowance of time for them all."""

    def __init__(self, backend: Backend, run: Run) -> None:
        self._backend, self.run = backend, run

    def pruned_away(self, problem: Problem) -> bool:
        """Whether it takes no search to show that there is no level."""
        from girih.solvers.wfc import prune

        self.run.check_time()
        if prune(problem.tiles_only, self.run) is None:
            return True
        return _is_global(problem) and disproof(problem, self.run) is not None

    def impossible(self, problem: Problem) -> bool | None:
        """Whether there is no level; None if this one question takes too much of the time."""
        from girih.solvers.objects import has_whole_level

        if self.pruned_away(problem):
            return True
        backend = self._backend if _is_global(problem) else backend_named("auto")
        turn = self.run.child(seconds=self.run.seconds_left / 2)
        try:
            return not has_whole_level(backend, problem, turn)
        except (OutOfTime, Unsupported):
            return None


def _is_global(problem: Problem) -> bool:
    return bool(problem.global_primitives or problem.object_requirements)
