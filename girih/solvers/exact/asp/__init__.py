"""The backend on clingo."""

from typing import Any

from girih.encodings.asp import program
from girih.encodings.candidates import Candidates
from girih.models.constraints.asp_rules import AspProgram
from girih.models.constraints.primitives import Primitive
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.exact.asp.search import Program, improve, search
from girih.solvers.exact.base import ExactBackend, Picks, Wanted
from girih.solvers.options import ExactOptions


class Asp(ExactBackend):
    name = "asp"
    Options = ExactOptions
    bytes_per_literal = 400

    def takes(self, primitive: Primitive) -> bool:
        return isinstance(primitive, AspProgram) or super().takes(primitive)

    def search(self, problem: Problem, candidates: Candidates, run: Run, wanted: Wanted) -> Picks:
        builder, programs = self.build(problem, candidates, run, wanted.best), _programs(problem)
        formula, text, named = builder.formula, "", candidates.order[:0]
        if programs:
            text, named = program.level(builder, any(part.reads_sides for part in programs))
        for route in formula.routes:
            formula.grow(len(route.graph.arcs) * (program.horizon(route) + 1))
        names = " or ".join(part.name for part in programs)
        task = Program(formula, text, named, program.user_texts(programs), names)
        if formula.costs is not None:
            return self.in_worker(improve, run, task, run.seed)
        return self.in_worker(search, run, task, run.seed, wanted, run.on_work is not None)

    def export(self, problem: Problem, run: Run, **options: Any) -> str:
        builder = self.build_whole(problem, run, ExactOptions(**options).optimize)
        return self.written(program.standalone, run, builder, _programs(problem))


def _programs(problem: Problem) -> list[AspProgram]:
    return [part for part in problem.global_primitives if isinstance(part, AspProgram)]
