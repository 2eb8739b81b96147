"""The backend on clingo."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from girih.encodings.asp import program
from girih.encodings.builder import Builder
from girih.encodings.candidates import Candidates
from girih.encodings.formula import TRUE, Costs
from girih.encodings.objects import ObjectBuilder
from girih.models.constraints.asp_rules import AspProgram
from girih.models.constraints.changes import Changes
from girih.models.constraints.primitives import Primitive
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.exact.asp.search import Program, improve, search
from girih.solvers.exact.base import FormulaBackend
from girih.solvers.exact.searcher import Picks, Wanted
from girih.solvers.exact.value_order import shuffle
from girih.solvers.options import ExactOptions
from girih.util.arrays import Bools, Ints


class Asp(FormulaBackend):
    name = "asp"
    Options = ExactOptions
    bytes_per_literal = 400

    def takes(self, primitive: Primitive) -> bool:
        return isinstance(primitive, AspProgram) or super().takes(primitive)

    def search(self, problem: Problem, candidates: Candidates, run: Run, wanted: Wanted) -> Picks:
        task = _task(self.build(problem, candidates, run, wanted.best), problem)
        if wanted.best:
            return self.in_worker(improve, run, task, run.seed)
        return self.in_worker(search, run, task, run.seed, wanted, run.on_work is not None)

    def nearest(
        self, problem: Problem, domains: Bools, changes: Changes, run: Run
    ) -> Iterator[Ints]:
        """Levels with ever fewer changes, down to the least unless it raises `GaveUp`.

        They need not pass a check that has no encoding.
        """
        candidates = shuffle(problem, domains, np.random.default_rng(run.seed), run)
        builder = self.build(problem, candidates, run, optimize=False)
        literals = builder.changed(changes)
        builder.formula.costs = Costs(*np.unique(literals[literals > TRUE], return_counts=True))
        for picks in self.in_worker(improve, run, _task(builder, problem), run.seed, True):
            yield problem.slots.tiles(candidates.chosen(picks))

    def export(self, problem: Problem, run: Run, **options: Any) -> str:
        builder = self.build_whole(problem, run, ExactOptions(**options).optimize)
        text = self.written(program.standalone, run, builder, _programs(problem))
        return text + builder.asp_facts() if isinstance(builder, ObjectBuilder) else text


def _task(builder: Builder, problem: Problem) -> Program:
    formula, programs = builder.formula, _programs(problem)
    text, named = "", builder.candidates.order[:0]
    if programs:
        text, named = program.level(builder, any(part.reads_sides for part in programs))
    for route in formula.routes:
        formula.grow(len(route.graph.arcs) * (program.horizon(route) + 1))
    names = " or ".join(part.name for part in programs)
    return Program(formula, text, named, program.user_texts(programs), names)


def _programs(problem: Problem) -> list[AspProgram]:
    return [part for part in problem.global_primitives if isinstance(part, AspProgram)]
