"""The backend on OR-Tools' CP-SAT."""

from typing import Any

import numpy as np

from girih.encodings.cpsat import Model
from girih.encodings.options import Options
from girih.models.arrays import Bools, Ints
from girih.models.problem import Problem
from girih.models.routes import Connected
from girih.solvers.backend import Run
from girih.solvers.cpsat.joining import FEWEST_OPEN_SLOTS, fill_joined
from girih.solvers.cpsat.search import search
from girih.solvers.exact import ExactBackend, Picks


class CpSat(ExactBackend):
    name = "cpsat"
    bytes_per_literal = 600

    def fill(self, problem: Problem, domains: Bools, run: Run, **settings: Any) -> Ints | None:
        kinds = {type(part) for part in problem.global_primitives}
        large = np.count_nonzero(domains.sum(axis=1) > 1) >= FEWEST_OPEN_SLOTS
        if large and Connected in kinds and "conflicts" not in settings:
            return fill_joined(super().fill, problem, domains, run)
        return super().fill(problem, domains, run, **settings)

    def search(
        self, problem: Problem, options: Options, run: Run, many: bool, **settings: Any
    ) -> Picks:
        formula = self.build(problem, options, run).formula
        return self.in_worker(search, run, formula, run.seed, many, settings.get("conflicts"))

    def export(self, problem: Problem, run: Run, **settings: Any) -> str:
        """The model as a text proto. A pattern's variable is named by the tiles that it places."""
        builder = self.build_whole(problem, run)
        proto = Model(builder.formula).proto
        for variable, name in builder.option_names():
            proto.variables[variable - 1].name = name
        return str(proto)
