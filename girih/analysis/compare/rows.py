"""Trials checked and summed up: a row for each setup, and the faults that show between rows."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from statistics import fmean, median
from typing import Any

import numpy as np

from girih.analysis import measures
from girih.analysis.compare.trials import Setup, Trial
from girih.analysis.likeness import worst_likeness
from girih.errors import InputError
from girih.models.fields.field import log_score
from girih.models.level import Level
from girih.models.problem import Problem
from girih.models.topology.grid import size_text
from girih.models.verifier import violations
from girih.util.arrays import Ints


@dataclass(frozen=True, eq=False)
class Row:
    """One backend with its options on one problem of one size. What was not measured is None.

    Times are over all runs that gave one of the three answers, so a time limit counts in full.
    """

    problem: str
    size: tuple[int, ...]
    backend: str
    options: dict[str, Any]
    label: str  # the two together, as `--backends` takes them
    solved: int
    unsatisfiable: int
    unknown: int
    unsupported: int
    failed: int
    median_seconds: float | None
    least_seconds: float | None
    most_seconds: float | None
    median_build_seconds: float | None
    median_solve_seconds: float | None
    median_cpu_seconds: float | None
    compile_seconds: float
    time_limit: float | None
    peak_bytes: int | None
    distinct: int
    variety: float | None
    frequency_distance: float | None
    likeness_kinds: float | None  # these five are each at their worst level; see `Likeness`
    likeness_shares: float | None
    likeness_unseen: float | None
    likeness_broken: float | None
    likeness_copied: float | None
    log_score: float | None  # the mean
    trials: tuple[Trial, ...] = field(repr=False)
    setup: Setup = field(repr=False)

    def __getitem__(self, key: str) -> Any:
        return self.figures()[key]

    @property
    def levels(self) -> dict[int, Level]:
        """The verified levels, by seed."""
        grid, contents = self.setup.problem.grid, self.setup.problem.contents
        return {seed: contents.level(grid, found) for seed, found in _solved(self.trials).items()}

    def figures(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self) if part.repr}

    def document(self) -> dict[str, Any]:
        runs = [
            {key: value for key, value in vars(trial).items() if key != "contents"}
            for trial in self.trials
        ]
        return self.figures() | {"runs": runs}


@dataclass(frozen=True)
class Fault:
    """What no backend may do."""

    kind: str  # "failed" or "false proof"
    problem: str
    size: tuple[int, ...]
    label: str
    seeds: list[int]
    message: str


def verified(problem: Problem, trial: Trial) -> Trial:
    """The trial or, if its level breaks a rule, a failure."""
    if trial.contents is None:
        return trial
    try:
        broken = [violation.message for violation in violations(problem, trial.contents)]
    except InputError as error:
        broken = [str(error)]
    if broken:
        return Trial(trial.seed, "failed", message=f"it made a bad level: {broken[0]}")
    smallest = np.min_scalar_type(-len(problem.contents))
    return replace(trial, contents=trial.contents.astype(smallest))


def summed_up(setup: Setup, trials: Sequence[Trial]) -> Row:
    problem, counts = setup.problem, Counter(trial.status for trial in trials)
    levels = [problem.contents.tiles(found) for found in _solved(trials).values()]
    timed = [trial for trial in trials if trial.seconds]
    seconds = [trial.seconds for trial in timed if trial.seconds]
    builds = [trial.build_seconds or 0 for trial in timed]
    scores = [log_score(problem, level) for level in levels]
    worst = worst_likeness(problem, levels)
    return Row(
        problem=setup.name,
        size=problem.grid.size,
        backend=setup.backend.name,
        options=dict(setup.chosen),
        label=setup.label,
        solved=counts["solved"],
        unsatisfiable=counts["unsatisfiable"],
        unknown=counts["unknown"],
        unsupported=counts["unsupported"],
        failed=counts["failed"],
        median_seconds=_median(seconds),
        least_seconds=min(seconds, default=None),
        most_seconds=max(seconds, default=None),
        median_build_seconds=_median(builds),
        median_solve_seconds=_median(np.subtract(seconds, builds).tolist()),
        median_cpu_seconds=_median([trial.cpu_seconds or 0 for trial in timed]),
        compile_seconds=sum(trial.compile_seconds for trial in trials),
        time_limit=setup.time_limit if math.isfinite(setup.time_limit) else None,
        peak_bytes=max((trial.peak_bytes for trial in trials if trial.peak_bytes), default=None),
        distinct=measures.distinct(levels),
        variety=measures.variety(levels),
        likeness_kinds=worst and worst.kinds,
        likeness_shares=worst and worst.shares,
        likeness_unseen=worst and worst.unseen,
        likeness_broken=worst and worst.broken,
        likeness_copied=worst and worst.copied,
        frequency_distance=measures.frequency_distance(problem, levels),
        log_score=fmean(scores) if scores else None,
        trials=tuple(trials),
        setup=setup,
    )


def faults(rows: Sequence[Row]) -> Iterator[Fault]:
    for row in rows:
        for message in dict.fromkeys(t.message for t in row.trials if t.status == "failed"):
            seeds = [trial.seed for trial in row.trials if trial.message == message]
            yield _fault("failed", row, seeds, str(message))
        witnesses = (other for other in rows if other.solved and _holds_for(other, row))
        if row.unsatisfiable and (witness := next(witnesses, None)):
            seeds = [trial.seed for trial in row.trials if trial.status == "unsatisfiable"]
            found = f"{witness.label} found a valid level with seed {next(iter(witness.levels))}"
            yield _fault("false proof", row, seeds, f'it said "unsatisfiable", but {found}')


def _holds_for(witness: Row, row: Row) -> bool:
    """Whether a level of the first row is one of the second too, which may have other rules."""
    same = (witness.problem, witness.size) == (row.problem, row.size)
    return same and not violations(row.setup.problem, next(iter(_solved(witness.trials).values())))


def _solved(trials: Sequence[Trial]) -> dict[int, Ints]:
    """The contents of each level, by seed."""
    return {one.seed: one.contents.astype(np.intp) for one in trials if one.contents is not None}


def _fault(kind: str, row: Row, seeds: list[int], what: str) -> Fault:
    listed = ("seed " if len(seeds) == 1 else "seeds ") + ", ".join(map(str, seeds))
    message = f"{row.label} on {row.problem}, {size_text(row.size)}, {listed}: {what}"
    return Fault(kind, row.problem, row.size, row.label, seeds, message)


def _median(values: Sequence[float]) -> float | None:
    return median(values) if values else None
