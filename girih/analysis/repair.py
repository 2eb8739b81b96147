"""Changes a broken level as little as possible until it holds."""

from contextlib import suppress
from typing import Any

import numpy as np

from girih.errors import Unsupported
from girih.models.constraints.changes import Changes
from girih.models.problem import Problem
from girih.models.verifier import violations
from girih.solvers import backend_named
from girih.solvers.backend import Backend, OutOfTime, Run
from girih.util.arrays import Ints

_MOST_OPTIONS = 60_000  # patterns left in all slots, beyond which no proof is tried
_CONFLICTS = 20_000


def repaired(
    problem: Problem, original: Ints, solver: Backend, run: Run, options: dict[str, Any]
) -> Ints | None:
    """The valid level nearest to `original` that can be found; None if no level is valid.

    The stats get `changed`, the number of cells, and `optimal`, whether no fewer would do.
    """
    from girih.solvers.wfc.perturbation import restored

    original = np.where(problem.grid.numbers >= 0, original, -1)
    changes = Changes(original.ravel(), 0)
    has_rules = "rules" in options  # the user's ASP rules, which only that backend can read
    if not has_rules and not violations(problem, original):
        run.stats.update(changed=0, optimal=True)
        return original
    if has_rules:
        level = _nearer(problem, changes, run, options)[1]
    else:
        level = restored(problem, original, original, run)
    if level is None:
        if (level := solver.solve(problem, run, **options)) is None:
            return None
        with suppress(OutOfTime):
            nearer = None if has_rules else restored(problem, original, level, run)
            level = level if nearer is None else nearer
    # The original is broken, so one change is the least unless filling its blanks can mend it.
    least = int(not has_rules and np.array_equal(original < 0, problem.grid.numbers < 0))
    with suppress(OutOfTime, Unsupported):
        while (changed := len(changes.changed(level.ravel()))) > least:
            proved, nearer = _nearer(problem, Changes(changes.original, changed - 1), run, options)
            if nearer is None:
                least = changed if proved else least
                break
            level = nearer
    changed = len(changes.changed(level.ravel()))
    run.stats.update(changed=changed, optimal=changed <= least)
    return level


def _nearer(
    problem: Problem, limit: Changes, run: Run, options: dict[str, Any]
) -> tuple[bool, Ints | None]:
    """Whether an exact search came to an end, and the level within the limit that it found."""
    from girih.solvers.exact.base import GaveUp

    limited = problem.with_constraints([*problem.constraints, limit])
    if len(problem.slots) * len(problem.rules.patterns) > _MOST_OPTIONS:
        return False, None
    solver: Any = backend_named("asp")
    run.note("asp for the least change")
    rules = {key: options[key] for key in options.keys() & {"rules"}}
    domains = solver.domains(limited, run)
    try:
        patterns = (
            domains
            if domains is None
            else solver.fill(limited, domains, run, conflicts=_CONFLICTS, **rules)
        )
    except GaveUp:
        return False, None
    return True, None if patterns is None else problem.slots.tiles(patterns)
