"""How generation fares: with a plain greedy solver, and on the problem as it is given."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from girih.analysis.explain import Refutation
from girih.analysis.lint.findings import Finding, Greedy, Severity, Skipped
from girih.analysis.lint.patches import Patch
from girih.analysis.lint.subject import Subject
from girih.models.problem import Problem
from girih.models.topology.grid import size_text
from girih.reports.lint import Picture
from girih.solvers import backend_named
from girih.solvers.objects import has_whole_level
from girih.solvers.proofs import unless_disproved
from girih.solvers.wfc import Refills

RUNS = 100
_MOST_CELLS = 128 * 128  # a larger grid is measured on a part


def greedy(subject: Subject) -> Iterator[Finding]:
    """Lowest entropy first, full propagation and no way back, as in most engines."""
    budget, grid, rules = subject.budget, subject.grid, subject.problem.rules
    if grid.cells > _MOST_CELLS and grid.graph is None:
        side = 2 * round(_MOST_CELLS ** (1 / subject.dimensions) / 2)
        size = tuple(min(length, side) for length in grid.size)
        grid = replace(grid, size=size, wrap=(False,) * len(size), mask=None)
    refills, contradictions = Refills(Problem(rules, grid), budget.run), 0
    if refills.narrowed({}, slice(0)) is None:
        raise Skipped(f"no {size_text(grid.size)} level can be filled")
    for seed in range(RUNS):
        if budget.left <= 0:
            budget.undecided += RUNS - seed
            break
        with budget.spending(refills):
            contradictions += not refills.greedy_succeeds(seed)
        subject.report.greedy = Greedy(grid.size, seed + 1, contradictions)
    yield from ()


def own_problem(subject: Subject) -> Iterator[Finding]:
    """The grid and constraints that the problem asks for."""
    problem, grid, run = subject.problem, subject.grid, subject.budget.run
    subject.budget.left += 1_000 * grid.cells
    found, refuted = Patch(Problem(problem.rules, grid), subject.budget).fill()
    side = min(grid.size[: subject.dimensions])
    if refuted and not any(
        finding.severity == Severity.ERROR and finding.details.get("size", [np.inf])[0] <= side
        for finding in subject.report.findings
    ):
        yield _refuted(subject, problem.with_only([]))
    if problem.requirements or problem.object_requirements:
        if found is None:
            raise Skipped("the constraints need a level of the rules alone, and none was found")
        search = partial(has_whole_level, backend_named("auto"), problem, run)
        if not unless_disproved(problem, run, search):
            yield _refuted(subject, problem)


def _refuted(subject: Subject, problem: Problem) -> Finding:
    run = subject.budget.run
    conflict = Refutation(problem, backend_named("auto"), run.seconds_left).explain(run)
    if not problem.all_constraints:
        wrapping = " wrapping" * any(problem.grid.wrap)
        verdict = f"no level fills the problem's own {size_text(problem.grid.size)}{wrapping} grid"
        return Finding(
            "unsatisfiable-size",
            Severity.ERROR,
            "; ".join([verdict, *(entry.message for entry in conflict[1:])]),
            [],
            "choose another size, or mend the rules",
        )
    heading, *lines = conflict.lines()
    return Finding(
        "conflict",
        Severity.ERROR,
        f"{heading} {'; '.join(lines)}",
        [],
        "drop or loosen one of these constraints",
        {"conflict": conflict.as_dicts()},
        [Picture(conflict.image, "the cells concerned")] if any(e.cells for e in conflict) else [],
    )
