"""What the backends that hand a problem to another solver have in common."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from typing import Any, ClassVar

import numpy as np

from girih.encodings.builder import ENCODED, Builder
from girih.encodings.candidates import Candidates
from girih.encodings.objective import add_objective
from girih.encodings.objects import ObjectBuilder, contents_of, with_object_slots
from girih.encodings.ragged import Ragged
from girih.errors import Unsupported
from girih.models.constraints.primitives import Allowed, Predicate, Primitive, holds
from girih.models.fields.field import field_of
from girih.models.problem import Problem
from girih.solvers import backend_named, worker
from girih.solvers.backend import Backend, OutOfTime, Run
from girih.solvers.exact.portfolio import Portfolio
from girih.solvers.exact.searcher import Searcher, Wanted, checks_of
from girih.solvers.exact.value_order import MANY_SLOTS, reweighted, shuffle
from girih.solvers.isolation import called_in_worker, memory_allowance, offers_of
from girih.solvers.objects.projection import with_pins
from girih.solvers.options import ExactOptions
from girih.solvers.wfc import prune
from girih.solvers.wfc.side_view import upright
from girih.util.arrays import Bools, Ints

_QUICKLY_WRITTEN = 30_000  # literals: in less time than a worker takes to start
_UPRIGHT_DRAFTS = 3
_WORK_PER_LITERAL = 100  # in the native search's units, to encode it and load it into a solver


class ExactBackend(Searcher, Backend):
    """Prunes natively, shuffles what is left by weight, and searches in a worker.

    It tries a primitive that has no encoding on each whole level that the solver finds.
    """

    bytes_per_literal: ClassVar[int]  # measured, and rounded up

    def takes(self, primitive: Primitive) -> bool:
        return isinstance(primitive, (*ENCODED, Predicate))

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        if (optimize := ExactOptions(**options).optimize) and checks_of(problem):
            raise Unsupported(
                f'the backend "{self.name}" cannot optimize under a check written in Python; '
                '"anneal" can'
            )
        if (domains := self.domains(problem, run)) is None:
            return None
        if not optimize and (level := self._upright(problem, run)) is not None:
            return level
        if (patterns := Portfolio(self, problem, domains, run).solve()) is None:
            return None
        level = problem.slots.tiles(patterns)
        return self._best(problem, domains, level, run) if optimize else level

    def has_level(self, problem: Problem, run: Run) -> bool:
        domains = self.domains(problem, run)
        return domains is not None and Portfolio(self, problem, domains, run).has_level()

    def _upright(self, problem: Problem, run: Run) -> Ints | None:
        """A side view with things as high as the examples have them, if one is soon found."""
        stricter = problem.derived(upright) if run.on_work is None else None  # not in a race
        if stricter is None or (domains := self.domains(stricter, run)) is None:
            return None
        patterns = Portfolio(self, stricter, domains, run).solve_in_parts(_UPRIGHT_DRAFTS)
        return None if patterns is None else stricter.slots.tiles(patterns)

    def _best(self, problem: Problem, domains: Bools, level: Ints, run: Run) -> Ints:
        """The level with the highest score or, at the time limit, the best that was met."""
        field = problem.derived(field_of)
        run.stats["optimal"] = False
        with suppress(OutOfTime):
            anneal = backend_named("anneal")  # on a large grid it gets further
            is_taken = all(map(anneal.takes, problem.global_primitives))
            if is_taken and len(problem.slots) >= MANY_SLOTS:
                annealed = anneal.solve(problem, run.child(), start=level)
                level = level if annealed is None else annealed
            candidates = shuffle(problem, domains, np.random.default_rng(run.seed), run)
            found = self.search(problem, candidates, run, Wanted(best=True))
            with closing(found):
                for picks in found:
                    offered = problem.slots.tiles(candidates.chosen(picks))
                    level = max(level, offered, key=field.log_odds)
            run.stats["optimal"] = True
        return level

    def levels(self, problem: Problem, run: Run, **options: Any) -> Iterator[Ints]:
        if (domains := self.domains(problem, run)) is None:
            return
        shuffled = shuffle(problem, domains, np.random.default_rng(run.seed), run)
        checks = checks_of(problem)
        with closing(self.search(problem, shuffled, run, Wanted(many=True))) as found:
            for picks in found:
                if holds(checks, tiles := problem.slots.tiles(shuffled.chosen(picks))):
                    yield tiles

    def domains(self, problem: Problem, run: Run) -> Bools | None:
        """The patterns that propagation leaves; None if it empties a slot."""
        allowed = problem.allowed
        sizes = allowed.rows.sum(axis=1)[allowed.kinds]
        # Propagation often takes out most patterns, so only what is far too large stops here.
        self.require_room(int(sizes[sizes > 1].sum()) // 4)
        self.require_room(3 * len(sizes) * len(problem.rules.patterns) // self.bytes_per_literal)
        run.charge(len(sizes) * len(problem.rules.patterns) / 10)
        return prune(problem, run)

    def build(self, problem: Problem, candidates: Candidates, run: Run, optimize: bool) -> Builder:
        """The formula of all that a solver can know."""
        run.report("encoding")
        allowance, charged = memory_allowance(), 0

        def on_growth(literals: int) -> None:
            nonlocal charged
            self.require_room(literals, allowance)
            run.charge(_WORK_PER_LITERAL * (literals - charged))
            charged = literals

        if len(candidates.patterns) > len(problem.slots):
            builder: Builder = ObjectBuilder(problem, candidates, on_growth)
            of_objects = [one.primitive for one in problem.object_requirements]
        else:
            builder, of_objects = Builder(problem.slots, candidates, on_growth), []
        for primitive in (*encodable(problem), *(p for p in of_objects if _is_encoded(p))):
            builder.add(primitive)
        if optimize:
            add_objective(builder, problem.derived(field_of))
        run.stats["variables"] = max(builder.formula.variables, run.stats.get("variables", 0))
        return builder

    def build_whole(self, problem: Problem, run: Run, optimize: bool = False) -> Builder:
        """The formula of the whole problem, for a solver that runs without girih."""
        if checks_of(problem) or _checks_of_objects(problem):
            raise Unsupported("a check written in Python cannot be exported; `solve` takes it")
        domains = self.domains(problem, run)
        if domains is not None:
            tuned = reweighted(problem, run)
            random = np.random.default_rng(run.seed)
            candidates = shuffle(tuned, domains, random, run)
            if problem.objects.kinds:
                candidates = with_object_slots(problem, candidates, random)
            return self.build(problem, candidates, run, optimize)
        # Any one level will do for the predicates, since it is ruled out.
        slots = np.arange(len(problem.slots))
        builder = Builder(
            problem.slots, Candidates(Ragged(np.ones_like(slots), 0 * slots), slots[:0])
        )
        builder.formula.refute()
        return builder

    def require_room(self, literals: int, allowance: int | None = None) -> None:
        if literals * self.bytes_per_literal > (allowance or memory_allowance()):
            raise self._too_large()

    def written(self, write: Callable[..., str], run: Run, builder: Builder, *more: Any) -> str:
        """`write(builder, *more)`; in a worker if it may take long, for the limit to end it."""
        if builder.formula.size + builder.slots.grid.cells < _QUICKLY_WRITTEN:
            return write(builder, *more)
        try:
            return called_in_worker(run, write, builder, *more)
        except MemoryError:
            raise self._too_large() from None

    def in_worker(self, task: worker.Task, run: Run, *arguments: Any) -> Generator[Any, None, None]:
        """What a task offers, except for a dict of counts, and a float: work to charge."""
        run.report("solving")
        try:
            with closing(offers_of(run, task, *arguments)) as offers:
                for offer in offers:
                    if isinstance(offer, dict):
                        for name, more in offer.items():
                            run.tally(name, more)
                    elif isinstance(offer, float):
                        run.charge(offer)
                    else:
                        yield offer
        except MemoryError:
            raise self._too_large() from None

    def _too_large(self) -> Unsupported:
        return Unsupported(
            f'the problem is too large for the backend "{self.name}": it would take over half of '
            'the free memory; "auto" and "wfc" suit large grids'
        )


class FormulaBackend(ExactBackend):
    """One whose solver takes a formula, in which cells can choose their objects too."""

    takes_parts = True

    def levels_with_objects(self, problem: Problem, run: Run) -> Iterator[Ints]:
        if (domains := self.domains(problem.derived(with_pins), run)) is None:
            return
        random = np.random.default_rng(run.seed)
        shuffled = shuffle(reweighted(problem.tiles_only, run), domains, random, run)
        candidates = with_object_slots(problem, shuffled, random)
        with closing(self.search(problem, candidates, run, Wanted(many=True))) as found:
            for picks in found:
                level = contents_of(problem, candidates.chosen(picks))
                tiles = problem.contents.tiles(level)
                if holds(checks_of(problem), tiles) and holds(_checks_of_objects(problem), level):
                    yield level


def _is_encoded(of_objects: Primitive) -> bool:
    return isinstance(of_objects, (Allowed, *ENCODED))


def _checks_of_objects(problem: Problem) -> list[Primitive]:
    return [part for part, *_ in problem.object_requirements if not _is_encoded(part)]


def encodable(problem: Problem) -> list[Primitive]:
    return [part for part in problem.global_primitives if isinstance(part, ENCODED)]
