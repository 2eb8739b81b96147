"""One search by an exact solver, of a whole level or of a window."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from typing import ClassVar, NamedTuple

import numpy as np

from girih.encodings.builder import ENCODED
from girih.encodings.candidates import Candidates
from girih.encodings.formula import Formula
from girih.models.constraints.primitives import Primitive, SolverProgram, holds
from girih.models.problem import Problem
from girih.models.slots import Slots
from girih.solvers.backend import Run
from girih.solvers.exact.value_order import shuffle
from girih.solvers.jit.bits import pack, unpack
from girih.solvers.wfc.engine import arc_consistent
from girih.solvers.wfc.prepared import Prepared
from girih.util.arrays import Bools, Ints

# In the native search's units of work:
_WORK_TO_CALL = 100_000  # to shuffle, encode and solve next to nothing
_WORK_PER_PICK = 100  # for each open slot, to read a solution
_WORK_PER_CONFLICT = 1000  # roughly; solutions that a check rejects count as conflicts

Picks = Generator[Ints, None, None]
"""Solutions, each as the rank of the pattern in every open slot."""


class Wanted(NamedTuple):
    """What a search is for."""

    many: bool = False  # every solution, and not just the first
    best: bool = False  # ever better ones, up to the best
    conflicts: int | None = None  # after which it gives up


class GaveUp(Exception):
    """A search met as many conflicts as it was allowed."""


def conflicts_in_order(formula: Formula, conflicts: int | None) -> int:
    """The conflicts after which a search leaves the shuffled order for the solver's own."""
    return 1000 + len(formula.choices) if conflicts is None else conflicts // 4 + 1


class Searcher(ABC):
    takes_parts: ClassVar[bool] = False  # whether `search` takes candidates that are `local`

    @abstractmethod
    def search(self, problem: Problem, candidates: Candidates, run: Run, wanted: Wanted) -> Picks:
        """Solutions, each once, of all primitives but those that are tried on whole levels."""

    def redraw(
        self,
        problem: Problem,
        domains: Bools | None,
        patterns: Ints,
        window: Ints,
        run: Run,
        conflicts: int | None = None,
        first: Ints | None = None,
        local: bool = False,
    ) -> Ints | None:
        """`find`, where each slot outside a window keeps its pattern. None also if it gives up."""
        narrowed = np.zeros((len(patterns), len(problem.rules.patterns)), bool)
        narrowed[np.arange(len(patterns)), patterns] = True
        if domains is not None:
            narrowed[window] = domains[window]
        # Most patterns do not fit the window's surroundings, and would only swell the formula.
        if (left := arc_consistent(problem.derived_from_slots(_bare), run, pack(narrowed))) is None:
            return None
        with suppress(GaveUp):
            return self.find(problem, unpack(left, narrowed.shape[1]), run, conflicts, first, local)
        return None

    def find(
        self,
        problem: Problem,
        domains: Bools,
        run: Run,
        conflicts: int | None = None,
        first: Ints | None = None,
        local: bool = False,
    ) -> Ints | None:
        """A pattern for each slot from `domains[slot, pattern]`, or None if there is no such level.

        Each slot needs a pattern, and neighbours that have just one must agree. It raises `GaveUp`
        after about so many `conflicts`. `first` has patterns to try first. A `local` search
        overlooks the faults that no open slot has a part in.
        """
        random = np.random.default_rng(run.seed)
        checks = checks_of(problem)
        wanted, rejected = Wanted(many=bool(checks), conflicts=conflicts), 0
        for attempt in count():
            # One search's solutions are alike, so a check that rejects them gets a new shuffle.
            # The searches grow, so that one of them comes to an end if there is no level.
            run.charge(_WORK_TO_CALL + domains.size + 50 * len(domains))
            candidates = replace(shuffle(problem, domains, random, run, first), local=local)
            with closing(self.search(problem, candidates, run, wanted)) as found:
                for tried, picks in enumerate(found, 1):
                    patterns = candidates.chosen(picks)
                    if not checks or holds(checks, problem.slots.tiles(patterns)):
                        return patterns
                    run.charge(work := _WORK_PER_PICK * (len(picks) + 100))
                    rejected += work
                    if conflicts and rejected > conflicts * _WORK_PER_CONFLICT:
                        raise GaveUp
                    if tried > 16 * 1.2**attempt:
                        break
                else:
                    break
        return None


def _bare(slots: Slots) -> Prepared:
    """The native tables for the rules alone."""
    return Prepared(Problem(slots.rules, slots.grid))


def checks_of(problem: Problem) -> list[Primitive]:
    """The primitives that can only be tried on whole levels."""
    parts = problem.global_primitives
    return [part for part in parts if not isinstance(part, (*ENCODED, SolverProgram))]
