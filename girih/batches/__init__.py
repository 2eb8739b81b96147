"""Many levels of one problem. Level i depends on the seed and i, and on nothing else."""

import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import numpy as np

from girih.api import Result, levels
from girih.batches.manifest import Manifest
from girih.batches.progress import Attempt, Progress, Summary
from girih.batches.store import Store
from girih.batches.tasks import Recipe, results
from girih.errors import InputError, Unsupported
from girih.formats.ldtk.writing import require_addable, write_levels
from girih.formats.levels.registry import is_project
from girih.formats.saved import Notice
from girih.models.constraints.kinds import Check
from girih.models.problem import Problem
from girih.solvers.backend import OnProgress, OutOfTime, Status
from girih.util.files import AnyPath, write_files
from girih.util.signals import unwinding

_HELD_CELLS = 2**24  # of levels that wait to be put between those that are stored


@dataclass(eq=False, repr=False)
class Batch:
    """Results in order. They are made as they are read, and not kept, so memory stays bounded.

    A `distinct` batch has to make and keep them all to answer `len` or an index.
    """

    _recipe: Recipe
    count: int
    first: int
    distinct: bool
    jobs: int | None
    _executor: Executor | None
    _seed_was_drawn: bool

    def __post_init__(self) -> None:
        self._progress = Progress(self.count, self.first)

    @property
    def seed(self) -> int:
        return self._recipe.seed

    @property
    def summary(self) -> Summary:
        """Of the results that have been gone through or saved."""
        return self._progress.summary()

    def __iter__(self) -> Iterator[Result]:
        if "_kept" in vars(self):
            yield from self._kept
            return
        self._progress = Progress(self.count, self.first)
        with closing(self._rest()) as rest:
            yield from (result for attempt, result in rest if attempt.status != "repeat")
        if self._progress.exhausted:
            warnings.warn(f"only {self.summary.solved:,} distinct levels exist", stacklevel=2)

    def __len__(self) -> int:
        return len(self._kept) if self.distinct else self.count

    @overload
    def __getitem__(self, index: int) -> Result: ...

    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...

    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        if self.distinct:
            return self._kept[index]
        numbers = range(self.first, self.first + self.count)[index]
        if isinstance(numbers, int):
            return self._recipe.level(numbers)
        return list(self._results(numbers))

    def __repr__(self) -> str:
        return f"<Batch of {self.count:,} levels, seed {self.seed}>"

    def save(
        self,
        path: AnyPath,
        formats: str | list[str] | None = None,
        *,
        scale: int = 1,
        on_progress: OnProgress | None = None,
    ) -> Summary:
        """Write the levels to a `.npy` file or a folder, or go on where such a run stopped.

        An LDtk project gains them all at once.
        """
        if is_project(Path(path)) and formats is None and not Path(path).is_dir():
            return self._add_to_project(Path(path), on_progress)
        endings = formats.split(",") if isinstance(formats, str) else formats
        with unwinding(), Store(Path(path), self._recipe.problem, endings, scale) as store:
            if self._seed_was_drawn and store.stored is not None:
                self._recipe = replace(self._recipe, seed=store.stored.seed)
            store.check(self._recipe, self.first, self.distinct)
            progress = self._progress = Progress(self.count, self.first)
            if store.stored is not None and not store.stored.is_of_this_version:
                return self._of_another_version(store, store.stored, path)
            if any(isinstance(kind, Check) for kind in self._recipe.problem.constraints):
                store.require_valid()  # the digest cannot see the files that a check reads
            filled = self._fill_gaps(store, on_progress)
            for attempt in store.resume():
                progress.add(attempt, resumed=attempt.number not in filled)
            self._make_rest(store.add, on_progress)
            store.finish(self.summary)
        return self.summary

    def _add_to_project(self, path: Path, on_progress: OnProgress | None) -> Summary:
        require_addable(self._recipe.problem.palette, path)
        self._progress, made = Progress(self.count, self.first), list[tuple[Attempt, Result]]()
        with unwinding():
            self._make_rest(lambda *pair: made.append(pair), on_progress)
        if saved := [result.saved() for attempt, result in made if attempt.has_level]:
            write_files(write_levels(saved, path))
        return self.summary

    def _make_rest(
        self, add: Callable[[Attempt, Result], None], on_progress: OnProgress | None
    ) -> None:
        with closing(self._rest(on_progress)) as rest:
            for attempt, result in rest:
                if result.status is Status.UNSATISFIABLE:
                    break
                add(attempt, result)
                if on_progress is not None:
                    on_progress("solving", self._progress.done / self.count)

    def _of_another_version(self, store: Store, stored: Manifest, path: AnyPath) -> Summary:
        """Its seeds may give other levels now, so it is read but never added to."""
        progress = self._progress
        for attempt in store.attempts():
            progress.add(attempt, resumed=True)
        progress.exhausted = stored.exhausted
        said = f"{path}: girih {stored.girih_version} made this batch, and it is left as it is"
        if (progress.missing and not stored.exhausted) or store.gaps():
            raise InputError(
                f"{said}, since this version may give other levels for its seed; "
                f"for more levels, give --first {progress.number} and another output"
            )
        store.require_valid()
        warnings.warn(f"{said}; its levels are valid for this problem", Notice, stacklevel=3)
        return self.summary

    def _fill_gaps(self, store: Store, on_progress: OnProgress | None) -> set[int]:
        """Try again what ran out of time. What is found is stored even if the run is ended."""
        if not (gaps := store.gaps()):
            return set()
        seen = {attempt.digest for attempt in store.attempts()}
        attempts: dict[int, tuple[Attempt, Result]] = {}
        try:
            with closing(self._results(gaps, on_progress)) as made:
                for number, result in zip(gaps, made, strict=True):
                    attempt = Attempt.of(number, result, seen if self.distinct else None)
                    seen.add(attempt.digest)
                    attempts[number] = attempt, result
                    if len(attempts) * self._recipe.problem.grid.cells > _HELD_CELLS:
                        store.fill(attempts)
                        attempts = {}
        finally:
            if attempts:
                store.fill(attempts)
        return set(gaps)

    @cached_property
    def _kept(self) -> list[Result]:
        return list(iter(self))

    def _results(
        self, numbers: Sequence[int], on_progress: OnProgress | None = None
    ) -> Generator[Result, None, None]:
        return results(self._recipe, numbers, self.jobs, self._executor, on_progress)

    def _rest(
        self, on_progress: OnProgress | None = None
    ) -> Generator[tuple[Attempt, Result], None, None]:
        """Every attempt that `_progress` has yet to see."""
        progress = self._progress
        if progress.missing and not progress.is_stale:
            end = 2**62 if self.distinct else progress.number + progress.missing
            seen = progress.seen if self.distinct else None
            with closing(self._results(range(progress.number, end), on_progress)) as made:
                for result in made:
                    yield progress.note(Attempt.of(progress.number, result, seen), result)
                    if not progress.missing or progress.is_stale:
                        break
        if progress.missing:
            yield from self._listed()

    def _listed(self) -> Iterator[tuple[Attempt, Result]]:
        """The levels that random seeds do not find, from a complete search, which can end."""
        progress, recipe = self._progress, self._recipe
        try:
            for result in _every_level(recipe, progress.missing):
                if (attempt := Attempt.of(progress.number, result, progress.seen)).has_level:
                    yield progress.note(attempt._replace(status="listed"), result)
                    if not progress.missing:
                        return
            progress.exhausted = True
        except OutOfTime:
            result = Result(recipe.problem, Status.UNKNOWN, None, recipe.backend, recipe.seed, {})
            yield progress.note(Attempt.of(progress.number, result, None), result)


def solve_many(
    problem: Problem,
    count: int,
    seed: int | None = None,
    jobs: int | None = None,
    *,
    first: int = 0,
    distinct: bool = False,
    executor: Executor | None = None,
    backend: str | None = None,
    time_limit: float | None = None,
    **options: Any,
) -> Batch:
    """Results in order, the same for any number of jobs.

    Args:
        problem: What `load` gave.
        count: How many levels.
        seed: Level i depends on it and on i alone. Without one, it is drawn.
        jobs: How many worker processes, or how many tasks `executor` runs at once.
        first: The number of the first level.
        distinct: Leave out a level that equals an earlier one.
        executor: Any `concurrent.futures.Executor` to run on.
        backend: As for `solve`.
        time_limit: In seconds, for each level.
        options: The backend's own, as for `solve`.
    """
    count, first = _whole(count, "count", 0), _whole(first, "first", 0)
    jobs = None if jobs is None else _whole(jobs, "jobs", 1)
    recipe = Recipe.of(problem, seed, options | {"backend": backend, "time_limit": time_limit})
    if executor is None and (at_once := min(jobs or 1, count)) > 1:
        problem.require_memory(f"running {at_once} jobs of", at_once=at_once)
    seed_was_drawn = seed is None and problem.settings.get("seed") is None
    return Batch(recipe, count, first, distinct, jobs, executor, seed_was_drawn)


def _every_level(recipe: Recipe, wanted: int) -> Iterator[Result]:
    problem, seed, seconds = recipe.problem, recipe.seed, recipe.time_limit * wanted
    try:
        yield from levels(problem, recipe.backend, seed, seconds, **recipe.options)
    except Unsupported:  # a sampler cannot list, and its options rule no level out
        yield from levels(replace(problem, settings={}), "wfc", seed, seconds)


def _whole(number: Any, name: str, least: int) -> int:
    if not isinstance(number, int | np.integer) or not least <= number < 2**53:
        raise InputError(f"{name} must be a whole number from {least}, not {number!r}")
    return int(number)
