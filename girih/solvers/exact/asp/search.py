"""Runs clingo, in a worker."""

import math
from contextlib import chdir
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import clingo
import numpy as np

from girih.encodings.asp import program
from girih.encodings.asp.aspif import ground_core
from girih.encodings.formula import TRUE, Formula
from girih.models.constraints.asp_rules import grounded
from girih.solvers.exact.searcher import GaveUp, Wanted, conflicts_in_order
from girih.solvers.worker import Offer
from girih.util.arrays import Ints

# With no heuristic, clingo makes the first free atom true: the formula's order of search.
_IN_ORDER = ["--heuristic=None", "--sign-def=pos", "--eq=0", "--save-progress=0"]
_FIRST_TURN, _NO_LIMIT = 50, 2**32 - 1  # conflicts


class Program(NamedTuple):
    formula: Formula
    level: str  # the predicates for the user's rules
    level_variables: Ints
    user_texts: list[str]
    user_name: str  # for messages about those


def search(offer: Offer, task: Program, seed: int, wanted: Wanted, paced: bool) -> None:
    """If `paced`, it searches in turns, and offers the work of each before it takes it."""
    control = _grounded(task, [*_IN_ORDER, f"--seed={seed % 2**31}"])
    configuration: Any = control.configuration
    choices = task.formula.choices.lists()
    found: list[Ints] = []
    picks = partial(_picks, choices)
    spent = 0

    def ends_within(conflicts: float) -> bool | None:
        """None if the caller has left."""
        nonlocal spent
        limit = spent + conflicts
        while spent < limit:
            turn = int(min(limit - spent, _FIRST_TURN + spent // 2 if paced else _NO_LIMIT))
            if paced and not offer(turn * _conflict_work(task.formula)):
                return None
            configuration.solve.solve_limit = turn
            if not control.solve(on_model=lambda model: found.append(picks(model))).unknown:
                return True
            spent += turn
        return False

    ended = ends_within(conflicts_in_order(task.formula, wanted.conflicts))
    if ended is False and offer({"conflicts": spent, "unordered_searches": 1}):
        configuration.solver.heuristic = "Vsids"
        if (ended := ends_within(wanted.conflicts or math.inf)) is False:
            raise GaveUp
    if not ended:
        return
    effort = control.statistics["solving"]["solvers"]
    if not offer({"conflicts": int(effort["conflicts"]), "decisions": int(effort["choices"])}):
        return
    if not found or not offer(found[0]) or not wanted.many or not choices:
        return
    configuration.solve.solve_limit = "umax"
    configuration.solver.heuristic = "Vsids"
    configuration.solve.models = 0
    configuration.solve.project = "project"
    with control.solve(yield_=True) as models:
        for ranks in map(picks, models):
            if not np.array_equal(ranks, found[0]) and not offer(ranks):
                return


def improve(offer: Offer, task: Program, seed: int, once: bool = False) -> None:
    """Offer cheap solutions until one is proved to be the cheapest.

    Cores suit fields that mostly agree, and branch and bound frustrated ones, so they take turns.
    If it may try just `once`, it raises `GaveUp` after the first turn.
    """
    assert task.formula.costs is not None
    costs = list(zip(*(column.tolist() for column in task.formula.costs), strict=True))
    choices = task.formula.choices.lists()
    conflicts = 2000 + len(choices)
    for strategy in cycle(("usc,oll,disjoint,stratify", "bb,lin")):
        arguments = ["--eq=0", f"--opt-strategy={strategy}", f"--seed={seed % 2**31}"]
        control = _grounded(task, [*arguments, f"--solve-limit={min(conflicts, 2**32 - 1)}"])
        with control.backend() as backend:
            backend.add_minimize(0, costs)
        with control.solve(yield_=True) as models:
            for model in models:
                offer(_picks(choices, model))
            if not costs or models.get().exhausted:
                return
        if once:
            raise GaveUp
        conflicts *= 2


def _picks(choices: list[list[int]], model: clingo.Model) -> Ints:
    ranks = [next(i for i, atom in enumerate(row) if model.is_true(atom)) for row in choices]
    return np.array(ranks, np.intp)


def _conflict_work(formula: Formula) -> float:
    """In the native search's units. Measured: some 5 µs, and 2 ns for each literal."""
    return 200 + formula.size / 15


def _grounded(task: Program, arguments: list[str]) -> clingo.Control:
    def load(control: clingo.Control) -> None:
        # clingo reads aspif only from a file, and on Windows cannot open a path that is not ASCII.
        with TemporaryDirectory() as folder, chdir(folder):
            with Path("core.aspif").open("wb") as file:
                file.writelines(ground_core(task.formula))
            control.load_aspif(["core.aspif"])
        # Atoms that aspif names would be simpler, but the grounder takes them for facts when it
        # skips what it thinks are repeats. So `_true` is guessed, and tied to its atom below.
        named = np.union1d(program.variables_read(task.formula), task.level_variables).tolist()
        control.add(f"_true({TRUE})." + "".join(f"{{_true({variable})}}." for variable in named))
        control.add(program.constraints(task.formula) + task.level)

    control = grounded(task.user_name, arguments, load, task.user_texts)
    with control.backend() as backend:
        for atom in control.symbolic_atoms.by_signature("_true", 1):
            variable = atom.symbol.arguments[0].number
            backend.add_rule([], [atom.literal, -variable])
            backend.add_rule([], [-atom.literal, variable])
    return control
