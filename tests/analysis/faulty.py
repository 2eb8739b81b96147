"""A backend that goes wrong in the way that its seed picks."""

import os
import time

import numpy as np

from girih.errors import Unsupported
from girih.solvers.backend import Backend, OutOfTime

SOLVES, DIES, HANGS, CHEATS, LIES, RAISES, REFUSES, GIVES_UP, COMPILES, ENCODES = range(10)


class Faulty(Backend):
    name = "faulty"

    def solve(self, problem, run, **options):
        checkers = np.indices(problem.grid.shape).sum(axis=0) % 2
        if problem.grid.size == (2, 2):  # a warm-up
            return checkers
        if run.seed == DIES:
            os._exit(9)
        if run.seed == HANGS:
            time.sleep(600)
        if run.seed == RAISES:
            raise KeyError("<oops>")
        if run.seed == REFUSES:
            raise Unsupported("not today")
        if run.seed == GIVES_UP:
            raise OutOfTime
        if run.seed == COMPILES:
            run.report("compiling")
            time.sleep(0.3)
            run.stats["compile_seconds"] = 0.3
        if run.seed == ENCODES:
            run.report("encoding")
            time.sleep(0.1)
            run.report("solving")
            problem.derived(lambda _: time.sleep(0.1))
        return {CHEATS: 0 * checkers, LIES: None}.get(run.seed, checkers)


def never_done(*_):
    """A task for a worker."""
    time.sleep(600)
