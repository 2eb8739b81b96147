"""Minimal perturbation under new pins: one edit after another to a level that is valid."""

from collections.abc import Collection
from functools import cached_property
from itertools import product
from typing import NamedTuple

from girih.models.constraints.primitives import Allowed
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.maps.edits import as_edited
from girih.solvers.wfc import is_map, solve_within
from girih.solvers.wfc.edits import Editor
from girih.util.arrays import Ints
from girih.util.seeds import seed_of

_RESTARTS = 2  # another seed often gets through, and changes far less than a repair would
_SMALL = 4096  # cells; on more, a level that is all new would be too far from the last
_ROUNDS = 6  # of the search for such a level


class Edited(NamedTuple):
    level: Ints | None  # if one was found
    refuted: bool  # proved that there is none


class Edits:
    """What the edits under one problem of tiles share. No edit depends on those before it."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._editors: dict[Problem, Editor] = {}

    def nearest(self, level: Ints, pins: Collection[Allowed], run: Run) -> Edited:
        """A level that also meets some pins, with bounded work; `repair_level` never gives up."""
        for restart, problem in product(range(_RESTARTS + 1), self._variants):
            own = run.child(seed_of(run.seed, restart), stats=run.stats) if restart else run
            patterns, refuted = self._editor(problem, level, run).edit(level, pins, own)
            if patterns is not None:
                return Edited(problem.slots.tiles(patterns), False)
            if refuted and problem is self._variants[-1]:
                return Edited(None, True)
        is_small = self._variants == [self._problem] and self._problem.grid.cells <= _SMALL
        return self._from_afresh(level, pins, run) if is_small else Edited(None, False)

    def _from_afresh(self, level: Ints, pins: Collection[Allowed], run: Run) -> Edited:
        """A crowded level may have no room near the pins, while a new one is soon found."""
        problem, pinned = self._problem, self._problem.with_more([*pins])
        try:
            fresh, refuted = solve_within(pinned, run.child(), _ROUNDS)
        finally:
            pinned.forget_derived()
        if fresh is None:
            return Edited(None, refuted)
        patterns = self._editor(problem, level, run).drawn_back(fresh, run)
        return Edited(problem.slots.tiles(patterns), False)

    def prepare(self, level: Ints, run: Run) -> None:
        """Do now what the first edit would have to."""
        for problem in self._variants[:1]:
            self._editor(problem, level, run).warm_up(run)

    def weighted(self, problem: Problem) -> Problem:
        """One with the same rules and grid, for a repair that draws as the edits do."""
        is_weighted = is_map(self._problem) and self._variants
        return problem.with_weights(self._variants[-1].weights) if is_weighted else problem

    def _editor(self, problem: Problem, level: Ints, run: Run) -> Editor:
        if problem not in self._editors:
            self._editors[problem] = Editor(problem, level, run)
        return self._editors[problem]

    @cached_property
    def _variants(self) -> list[Problem]:
        """To try in turn. The last has all the problem's levels."""
        problem = self._problem
        if problem.has_program:
            return []
        return as_edited(problem) if is_map(problem) else [problem]
