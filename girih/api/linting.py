"""Check a problem's rules before any level is made."""

from dataclasses import replace

from girih.analysis.lint import lint_problem
from girih.analysis.lint.findings import LintReport
from girih.api.settings import merge_settings, with_asp_rules
from girih.models.problem import Problem
from girih.solvers.backend import OnProgress


def lint(
    problem: Problem,
    time_limit: float | None = None,
    *,
    on_progress: OnProgress | None = None,
) -> LintReport:
    """What can never work in the rules, and how to mend it. The same problem gives the same report.

    `time_limit` is for all checks together; those that it stops are marked in `checks`.
    `on_progress` is told of each.
    """
    problem, given = with_asp_rules(problem), {"seed": 0, "time_limit": time_limit}
    settings = merge_settings(replace(problem, settings={}), given, solving=False)
    return lint_problem(problem, settings.new_run(on_progress))
