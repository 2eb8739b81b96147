"""What the backends that hand a problem to another solver have in common."""

import time
from abc import abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import count
from typing import Any, ClassVar

import numpy as np
import psutil

from girih.encodings.builder import Builder
from girih.encodings.formula import Formula
from girih.encodings.objective import add_objective
from girih.encodings.options import Options, Rows
from girih.errors import Unsupported
from girih.models.constraints.primitives import Predicate, Primitive
from girih.models.fields.field import field_of
from girih.models.problem import Problem
from girih.solvers import backend_named, worker
from girih.solvers.backend import Backend, OutOfTime, Run
from girih.solvers.exact.neighbourhoods import around, opened
from girih.solvers.exact.value_order import ROOMY, ranked
from girih.util.arrays import Bools, Ints

_REDRAWN_RADIUS = 6

Picks = Generator[Ints, None, None]
"""Solutions, each as the rank of the pattern in every open slot."""


class GaveUp(Exception):
    """A search met as many conflicts as it was allowed."""


def patience(formula: Formula, conflicts: int | None) -> int:
    """The conflicts after which a search leaves the shuffled order for the solver's own."""
    return 1000 + len(formula.choices) if conflicts is None else conflicts // 4 + 1


def memory_allowance() -> int:
    """The bytes that one search may take."""
    return psutil.virtual_memory().available // 2


class ExactBackend(Backend):
    """Prunes natively, shuffles what is left by weight, and searches in a worker."""

    bytes_per_literal: ClassVar[int]  # measured, and rounded up

    @abstractmethod
    def search(
        self, problem: Problem, options: Options, run: Run, many: bool, **settings: Any
    ) -> Picks:
        """Every solution once, leaving out no primitive but the user's own checks.

        Unless `many`, only the first will be taken. With `optimize`, some that
        include the best.
        """

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        if (optimize := options.pop("optimize", False)) and _checks(problem):
            raise Unsupported(
                f'the backend "{self.name}" cannot optimize under a check written in Python; '
                '"anneal" can'
            )
        domains = self.domains(problem, run)
        patterns = None if domains is None else self.fill(problem, domains, run, **options)
        if domains is None or patterns is None:
            return None
        level = problem.slots.tiles(patterns)
        return self._best(problem, domains, level, run, **options) if optimize else level

    def _best(
        self, problem: Problem, domains: Bools, level: Ints, run: Run, **settings: Any
    ) -> Ints:
        """The level with the highest score or, at the time limit, the best that was met."""
        field = problem.derived(field_of)
        run.stats["optimal"] = False
        with suppress(OutOfTime):
            # On a large grid annealing gets further. It knows nothing of a user's ASP rules.
            if len(problem.slots) >= ROOMY and not settings.get("rules"):
                annealed = backend_named("anneal").solve(problem, run.child(), start=level)
                level = level if annealed is None else annealed
            options = ranked(problem, domains, np.random.default_rng(run.seed), run)
            found = self.search(problem, options, run, False, optimize=True, **settings)
            with closing(found):
                for picks in found:
                    offered = problem.slots.tiles(options.chosen(picks))
                    level = max(level, offered, key=field.log_odds)
            run.stats["optimal"] = True
        return level

    def fill(self, problem: Problem, domains: Bools, run: Run, **settings: Any) -> Ints | None:
        """A pattern for each slot from `domains[slot, pattern]`, or None if there is no such level.

        Each slot needs a pattern, and neighbours that have just one must agree. Given `conflicts`,
        "cpsat" and "asp" raise `GaveUp` after about so many.
        """
        before = run.stats.get("unordered_searches")
        patterns = self._first(problem, domains, run, **settings)
        strayed = run.stats.get("unordered_searches") != before
        if patterns is None or not strayed or "conflicts" in settings or _checks(problem):
            return patterns
        return self._redrawn(problem, domains, patterns, run, **settings)

    def _redrawn(
        self, problem: Problem, domains: Bools, patterns: Ints, run: Run, **settings: Any
    ) -> Ints:
        """A solver's own search leaves blank stretches: draw each window again by weight."""
        stale = domains.sum(axis=1) > 1
        random = np.random.default_rng(run.seed)
        for centre in np.flatnonzero(stale).tolist() if stale.sum() >= ROOMY else ():
            if not stale[centre]:
                continue
            stale[around(problem.slots, centre, _REDRAWN_RADIUS - 2)] = False
            window = around(problem.slots, centre, _REDRAWN_RADIUS)
            turn = run.child(int(random.integers(2**63)))
            narrowed = opened(patterns, domains, window)
            with suppress(GaveUp):
                drawn = self._first(problem, narrowed, turn, conflicts=200, **settings)
                if drawn is not None and "unordered_searches" not in turn.stats:
                    patterns = drawn
        return patterns

    def _first(self, problem: Problem, domains: Bools, run: Run, **settings: Any) -> Ints | None:
        random = np.random.default_rng(run.seed)
        checks = _checks(problem)
        for attempt in count():
            # One search's solutions are alike, so a check that rejects them gets a new shuffle.
            # The searches grow, so that one of them comes to an end if there is no level.
            options = ranked(problem, domains, random, run)
            with closing(self.search(problem, options, run, bool(checks), **settings)) as found:
                for tried, picks in enumerate(found, 1):
                    patterns = options.chosen(picks)
                    if not checks or _passes(problem.slots.tiles(patterns), checks):
                        return patterns
                    if tried > 16 * 1.2**attempt:
                        break
                else:
                    break
        return None

    def levels(self, problem: Problem, run: Run, **options: Any) -> Iterator[Ints]:
        options.pop("optimize", None)
        if (domains := self.domains(problem, run)) is None:
            return
        shuffled = ranked(problem, domains, np.random.default_rng(run.seed), run)
        checks = _checks(problem)
        with closing(self.search(problem, shuffled, run, True, **options)) as found:
            for picks in found:
                if _passes(tiles := problem.slots.tiles(shuffled.chosen(picks)), checks):
                    yield tiles

    def domains(self, problem: Problem, run: Run) -> Bools | None:
        """The patterns that propagation leaves; None if it empties a slot."""
        from girih.solvers.wfc import prune

        allowed = problem.allowed
        sizes = allowed.rows.sum(axis=1)[allowed.kinds]
        # Propagation often takes out most patterns, so only what is far too large stops here.
        self.require_room(int(sizes[sizes > 1].sum()) // 4)
        domains = prune(problem, run)
        if domains is not None:
            sizes = domains.sum(axis=1)
            self.require_room(int(sizes[sizes > 1].sum()) * (1 + len(problem.grid.sides)))
        return domains

    def build(self, problem: Problem, options: Options, run: Run, optimize: bool) -> Builder:
        """The formula of all that a solver can know."""
        run.report("encoding")
        allowance = memory_allowance()

        def on_growth(literals: int) -> None:
            run.check_time()
            self.require_room(literals, allowance)

        builder = Builder(problem.slots, options, on_growth)
        for primitive in encodable(problem):
            builder.add(primitive)
        if optimize:
            add_objective(builder, problem.derived(field_of))
        run.stats["variables"] = max(builder.formula.variables, run.stats.get("variables", 0))
        return builder

    def build_whole(self, problem: Problem, run: Run, optimize: bool = False) -> Builder:
        """The formula of the whole problem, for a solver that runs without girih."""
        if _checks(problem):
            raise Unsupported("a check written in Python cannot be exported; `solve` takes it")
        domains = self.domains(problem, run)
        if domains is not None:
            options = ranked(problem, domains, np.random.default_rng(run.seed), run)
            return self.build(problem, options, run, optimize)
        # Any one level will do for the predicates, since it is ruled out.
        slots = np.arange(len(problem.slots))
        builder = Builder(problem.slots, Options(Rows(np.ones_like(slots), 0 * slots), slots[:0]))
        builder.formula.refute()
        return builder

    def require_room(self, literals: int, allowance: int | None = None) -> None:
        if literals * self.bytes_per_literal > (allowance or memory_allowance()):
            raise self._too_large()

    def in_worker(self, task: worker.Task, run: Run, *arguments: Any) -> Picks:
        """The solutions that a task offers. It may also offer a dict, of work done."""
        run.report("solving")
        offers = worker.offered(
            task,
            *arguments,
            deadline=time.monotonic() + run.seconds_left,
            most_bytes=memory_allowance(),
        )
        try:
            with closing(offers):
                for offer in offers:
                    if isinstance(offer, dict):
                        for name, more in offer.items():
                            run.tally(name, more)
                    else:
                        yield offer
        except MemoryError:
            raise self._too_large() from None

    def _too_large(self) -> Unsupported:
        return Unsupported(
            f'the problem is too large for the backend "{self.name}": it would take over half of '
            'the free memory; "auto" and "wfc" suit large grids'
        )


def encodable(problem: Problem) -> list[Primitive]:
    return [part for part in problem.global_primitives if not isinstance(part, Predicate)]


def _checks(problem: Problem) -> list[Predicate]:
    return [part for part in problem.global_primitives if isinstance(part, Predicate)]


def _passes(tiles: Ints, checks: list[Predicate]) -> bool:
    return not any(any(check.faults(tiles.ravel())) for check in checks)
