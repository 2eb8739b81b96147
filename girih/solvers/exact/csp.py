"""The backend on python-constraint: a plain reference, for small grids."""

from typing import Any

import numpy as np

from girih.encodings.csp import Variables
from girih.encodings.options import Options
from girih.models.constraints.primitives import Clausal, Primitive, Sum
from girih.models.problem import Problem
from girih.models.slots import Slots
from girih.solvers.backend import Run
from girih.solvers.exact.base import ExactBackend, Picks, encodable
from girih.solvers.worker import Offer


class Csp(ExactBackend):
    name = "csp"
    bytes_per_literal = 200

    def search(
        self, problem: Problem, options: Options, run: Run, many: bool, **settings: Any
    ) -> Picks:
        return self.in_worker(_search, run, problem.slots, options, encodable(problem))


def _search(offer: Offer, slots: Slots, options: Options, primitives: list[Primitive]) -> None:
    variables = Variables(slots, options, primitives)
    if variables.refuted:
        return
    whole = [part for part in primitives if not isinstance(part, Sum | Clausal)]
    rows = options.patterns.lists()
    ranks = [{pattern: rank for rank, pattern in enumerate(rows[slot])} for slot in options.order]
    for solution in variables.problem.getSolutionIter() if ranks else [{}]:
        picks = np.array([rank[solution[number]] for number, rank in enumerate(ranks)], np.intp)
        level = slots.tiles(options.chosen(picks)).ravel()
        if not any(any(part.faults(level)) for part in whole) and not offer(picks):
            return
