"""Check a problem's rules before any level is made."""

from dataclasses import replace

from girih.analysis.lint import lint_problem
from girih.analysis.lint.findings import LintReport
from girih.api.settings import prepare, require_problem
from girih.models.problem import Problem
from girih.solvers.backend import OnProgress


def lint(
    problem: Problem,
    time_limit: float | None = None,
    *,
    on_progress: OnProgress | None = None,
) -> LintReport:
    """What can never work in the rules, and how to mend it. The same problem gives the same report.

    The time limit is for all checks together; those that it stops are marked in `checks`.
    """
    require_problem(problem)
    _, run, _ = prepare(replace(problem, settings={}), {"seed": 0, "time_limit": time_limit})
    run.on_progress = on_progress
    return lint_problem(problem, run)
