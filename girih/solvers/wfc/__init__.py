"""The native backend: Wave Function Collapse, with local repair and complete backtracking."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, ClassVar

import numpy as np

from girih.models.arrays import Bools, Ints
from girih.models.problem import Problem
from girih.solvers.backend import Backend, Run
from girih.solvers.native.bits import Words, pack, unpack
from girih.solvers.wfc.engine import Order, Propagator, Search, counters_fit, start_domains
from girih.solvers.wfc.search import BACKTRACK, DONE, EXHAUSTED, REPAIR
from girih.solvers.wfc.tables import build_tables

_COUNTED = ("decisions", "backtracks", "repairs")


class Wfc(Backend):
    name = "wfc"
    options: ClassVar[Mapping[str, Any]] = {
        "propagator": Propagator,
        "order": Order,
        "repair": bool,
    }

    def solve(self, problem: Problem, run: Run, **options: Any) -> Ints | None:
        run.stats.update(dict.fromkeys(_COUNTED, 0))
        if (start := start_domains(problem, run)) is None:
            return None
        for search, work in _turns(problem, run, start, **options):
            outcome, level = _take_turn(search, work)
            if level is not None or outcome == EXHAUSTED:
                return level
        raise AssertionError

    def levels(self, problem: Problem, run: Run, **options: Any) -> Iterator[Ints]:
        if (start := start_domains(problem, run)) is None:
            return
        options.pop("repair", None)
        if not problem.slots.outlines.all():
            start = _one_of_each_look(problem, start)
        search = Search(problem, run, start, BACKTRACK, run.seed, **options)
        while search.advance() == DONE:
            run.check_time()
            level = search.level()
            if _holds(problem, level):
                yield level


def prune(problem: Problem, run: Run) -> Bools | None:
    """`[slot, pattern]`: what propagation leaves; None if it proves that there is no level."""
    start = start_domains(problem, run)
    return None if start is None else unpack(start, len(problem.rules.patterns))


def _one_of_each_look(problem: Problem, start: Words) -> Words:
    domains = unpack(start, len(problem.rules.patterns))
    slots, patterns = np.nonzero(domains)
    kept = problem.slots.first_of_each_look(slots, patterns)
    domains[:] = False
    domains[slots[kept], patterns[kept]] = True
    return pack(domains)


def _turns(
    problem: Problem,
    run: Run,
    start: Words,
    propagator: Propagator | None = None,
    order: Order | None = None,
    repair: bool = True,
) -> Iterator[tuple[Search, int]]:
    """The searches to try, and for how much work; each round has twice that of the last.

    Repair nearly always ends in its first turn. It proves nothing, so backtracking takes turns
    with it. Scanline order suits some rules that defeat the others, but leaves a grain.
    """
    seeds = (run.seed + turn * 0xD1B54A32D192ED03 & 2**64 - 1 for turn in count())

    def new(goal: int, order: Order, propagator: Propagator) -> Search:
        return Search(problem, run, start, goal, next(seeds), order, propagator)

    work = len(start) * (200 + len(problem.rules.patterns))
    repairing = new(REPAIR, order or "fewest", propagator or "bitset") if repair else None
    for round_number in count():
        if repairing is not None:
            yield repairing, work
        tables = problem.derived_from_slots(build_tables)
        large = not len(tables.by_byte) and counters_fit(tables)
        yield (
            new(BACKTRACK, order or "fewest", propagator or ("ac4" if large else "bitset")),
            work // 2,
        )
        if repair and order is None and round_number > 0:
            yield new(REPAIR, "scanline", propagator or "bitset"), work // 4
        work *= 2


def _take_turn(search: Search, work: int) -> tuple[int, Ints | None]:
    registers, stats = search.registers, search.run.stats
    end = registers["work"] + work
    try:
        while (outcome := search.advance(end - registers["work"])) == DONE:
            if _holds(search.problem, level := search.level()):
                return outcome, level
            search.run.check_time()
            if registers["goal"] == REPAIR or registers["work"] >= end:
                return 0, None
        return (0 if registers["goal"] == REPAIR else outcome), None
    finally:
        for name in _COUNTED:
            stats[name] += int(registers[name])
            registers[name] = 0


def _holds(problem: Problem, level: Ints) -> bool:
    return not any(True for part in problem.global_primitives for _ in part.faults(level.ravel()))
