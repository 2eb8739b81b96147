"""Generate tile levels and textures from examples, tilesets and constraints."""

import importlib
from typing import TYPE_CHECKING, Any

from girih.errors import InputError, Unsupported
from girih.version import __version__

if TYPE_CHECKING:
    from girih.analysis.compare import Comparison
    from girih.analysis.explain import Conflict
    from girih.analysis.explain.unmet import Unmet
    from girih.analysis.lint.findings import LintReport
    from girih.api import Result, count, export, levels, load, solve, verify
    from girih.api.catalogs import catalog
    from girih.api.comparing import compare
    from girih.api.fields import Chain, marginals
    from girih.api.linting import lint
    from girih.batches import Batch, solve_many
    from girih.models.constraints.kinds import (
        Acyclic,
        AspRules,
        Ban,
        Check,
        Connected,
        Count,
        ForbidBlock,
        Loops,
        MaxRun,
        Mirror,
        Moves,
        Path,
        Pin,
        Progression,
        Reachable,
        Separation,
    )
    from girih.models.constraints.kinds.play import Pacing
    from girih.models.constraints.movement import Step, StepNeed
    from girih.models.fields.potentials import Score
    from girih.models.level import Level
    from girih.models.marks import Mark
    from girih.models.objects import Object
    from girih.models.problem import Problem
    from girih.models.topology.regions import Within
    from girih.models.verifier import Violation
    from girih.render.view import View
    from girih.sessions import Cause, Session
    from girih.sessions.problem_files import ProblemFile
    from girih.solvers.backend import OutOfTime, Status
    from girih.worlds import World

__all__ = [
    "Acyclic",
    "AspRules",
    "Ban",
    "Batch",
    "Cause",
    "Chain",
    "Check",
    "Comparison",
    "Conflict",
    "Connected",
    "Count",
    "ForbidBlock",
    "InputError",
    "Level",
    "LintReport",
    "Loops",
    "Mark",
    "MaxRun",
    "Mirror",
    "Moves",
    "Object",
    "OutOfTime",
    "Pacing",
    "Path",
    "Pin",
    "Problem",
    "ProblemFile",
    "Progression",
    "Reachable",
    "Result",
    "Score",
    "Separation",
    "Session",
    "Status",
    "Step",
    "StepNeed",
    "Unmet",
    "Unsupported",
    "View",
    "Violation",
    "Within",
    "World",
    "__version__",
    "catalog",
    "compare",
    "count",
    "export",
    "levels",
    "lint",
    "load",
    "marginals",
    "solve",
    "solve_many",
    "verify",
]

# A name is imported when it is first used, so that `girih --help` need not import numpy.
_HOMES = {
    "analysis.compare": "Comparison",
    "analysis.explain": "Conflict",
    "analysis.explain.unmet": "Unmet",
    "analysis.lint.findings": "LintReport",
    "api": "Result count export levels load solve verify",
    "api.catalogs": "catalog",
    "api.comparing": "compare",
    "api.fields": "Chain marginals",
    "api.linting": "lint",
    "batches": "Batch solve_many",
    "models.constraints.kinds.play": "Pacing",
    "models.constraints.movement": "Step StepNeed",
    "models.fields.potentials": "Score",
    "models.level": "Level",
    "models.marks": "Mark",
    "models.objects": "Object",
    "models.problem": "Problem",
    "models.topology.regions": "Within",
    "models.verifier": "Violation",
    "render.view": "View",
    "sessions": "Cause Session",
    "sessions.problem_files": "ProblemFile",
    "solvers.backend": "OutOfTime Status",
    "worlds": "World",
}
_OTHERS = "models.constraints.kinds"


def _public(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'girih' has no attribute {name!r}")
    home = next((home for home, names in _HOMES.items() if name in names.split()), _OTHERS)
    return globals().setdefault(name, getattr(importlib.import_module(f"girih.{home}"), name))


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # type checkers would take any misspelt name for a public one
    __getattr__ = _public
