"""The backend on OR-Tools' CP-SAT."""

from collections.abc import Mapping
from typing import Any, ClassVar

from girih.encodings.cpsat import Model
from girih.encodings.options import Options
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.exact.base import ExactBackend, Picks
from girih.solvers.exact.cpsat.lns import fill_by_mending
from girih.solvers.exact.cpsat.search import improve, search
from girih.util.arrays import Bools, Ints


class CpSat(ExactBackend):
    name = "cpsat"
    options: ClassVar[Mapping[str, Any]] = {"optimize": bool}
    bytes_per_literal = 600

    def fill(self, problem: Problem, domains: Bools, run: Run, **settings: Any) -> Ints | None:
        if "conflicts" in settings:
            return super().fill(problem, domains, run, **settings)
        return fill_by_mending(super().fill, problem, domains, run)

    def search(
        self, problem: Problem, options: Options, run: Run, many: bool, **settings: Any
    ) -> Picks:
        formula = self.build(problem, options, run, settings.get("optimize", False)).formula
        if formula.costs is not None:
            return self.in_worker(improve, run, formula, run.seed)
        return self.in_worker(search, run, formula, run.seed, many, settings.get("conflicts"))

    def export(self, problem: Problem, run: Run, **settings: Any) -> str:
        """The model as a text proto. A pattern's variable is named by the tiles that it places."""
        builder = self.build_whole(problem, run, settings.get("optimize", False))
        proto = Model(builder.formula).proto
        for variable, name in builder.option_names():
            proto.variables[variable - 1].name = name
        return str(proto)
