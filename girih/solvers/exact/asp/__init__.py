"""The backend on clingo."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import numpy as np

from girih.encodings.asp import program
from girih.encodings.asp.user_rules import read_rules
from girih.encodings.options import Options
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.exact.asp.search import Task, improve, search
from girih.solvers.exact.base import ExactBackend, Picks


class Asp(ExactBackend):
    name = "asp"
    options: ClassVar[Mapping[str, Any]] = {"rules": Any, "optimize": bool}
    bytes_per_literal = 400

    def search(
        self, problem: Problem, options: Options, run: Run, many: bool, **settings: Any
    ) -> Picks:
        rules = read_rules(settings.get("rules", []), problem.palette)
        builder = self.build(problem, options, run, settings.get("optimize", False))
        formula = builder.formula
        text, named = program.level(builder) if rules else ("", np.zeros(0, np.int64))
        for journey in formula.journeys:
            formula.grow(len(journey.graph.arcs) * (program.horizon(journey) + 1))
        # The folder is made here since a worker that is ended cannot clear up.
        with TemporaryDirectory(prefix="girih-") as folder:
            task = Task(formula, text, named, rules, Path(folder) / "core.aspif")
            if formula.costs is not None:
                yield from self.in_worker(improve, run, task, run.seed)
            else:
                conflicts = settings.get("conflicts")
                yield from self.in_worker(search, run, task, run.seed, many, conflicts)

    def export(self, problem: Problem, run: Run, **settings: Any) -> str:
        rules = read_rules(settings.get("rules", []), problem.palette)
        builder = self.build_whole(problem, run, settings.get("optimize", False))
        level, _ = program.level(builder)
        arity = len(problem.grid.size) + 1
        return "\n".join(
            [
                "% Run with: clingo FILE. Each level once: clingo --project 0 FILE",
                program.core(builder.formula) + program.constraints(builder.formula) + level,
                *program.objective(builder.formula),
                f"% Display\n#show at/{arity}.\n#project at/{arity}.\n",
                *(text for _, text in rules),
            ]
        )
