"""Runs CP-SAT, in a worker."""

from typing import Any

import numpy as np
from ortools.sat.python import cp_model_helper as sat

from girih.encodings.cpsat import Model
from girih.encodings.formula import Formula
from girih.encodings.ragged import Ragged
from girih.solvers.exact.searcher import GaveUp, conflicts_in_order
from girih.solvers.worker import Offer
from girih.util.arrays import Ints

# One worker, for the same level in every run. The rest costs more than it saves on grids.
_LEAN = """
    num_workers: 1  cp_model_presolve: false  cp_model_probing_level: 0  symmetry_level: 0
    linearization_level: 0  use_sat_inprocessing: false  catch_sigint_signal: false
"""
# The linear relaxation of a field is often exact, if it has every constraint from the start.
_BOUNDING = """
    num_workers: 1  linearization_level: 2  add_lp_constraints_lazily: false
    root_lp_iterations: 1000000  cp_model_probing_level: 0  symmetry_level: 0
    catch_sigint_signal: false
"""
_IN_ORDER = "search_branching: FIXED_SEARCH"
# It makes variables false, so it is to begin with the patterns that the shuffle put last.
_UNORDERED = "preferred_variable_order: IN_REVERSE_ORDER"


def search(offer: Offer, formula: Formula, seed: int, many: bool, conflicts: int | None) -> None:
    model = Model(formula)
    settings = f"{_LEAN} random_seed: {seed % 2**31} "
    most = conflicts_in_order(formula, conflicts)
    in_order = f"{settings} {_IN_ORDER} max_number_of_conflicts: {most}"
    response = _solve(model, in_order)
    if response.status == sat.CpSolverStatus.UNKNOWN:
        offer({"conflicts": response.num_conflicts, "unordered_searches": 1})
        model.proto.search_strategy.clear()
        limit = "" if conflicts is None else f"max_number_of_conflicts: {conflicts}"
        response = _solve(model, f"{settings} {_UNORDERED} {limit}")
        if response.solution and len(model.ways) and not many:
            again = _along_same_ways(formula, model.ways, response, in_order)
            dropped, response = (response, again) if again.solution else (again, response)
            offer({"conflicts": dropped.num_conflicts})
    if response.status == sat.CpSolverStatus.UNKNOWN:
        raise GaveUp
    offer({"conflicts": response.num_conflicts, "decisions": response.num_branches})
    if response.status == sat.CpSolverStatus.INFEASIBLE:
        return
    picks = _picks(formula.choices, response)
    if offer(picks) and many and len(picks):
        _Lister(offer, formula.choices, picks).list_rest(model, settings)


def _along_same_ways(formula: Formula, ways: Ints, found: Any, settings: str) -> Any:
    """Search in order again, keeping the routes of a solution: they were the hard part."""
    model = Model(formula)
    model.add_clauses(Ragged.of_columns(ways[np.array(found.solution)[ways - 1] > 0]))
    return _solve(model, settings)


def improve(offer: Offer, formula: Formula, seed: int) -> None:
    """Offer ever cheaper solutions. The last is proved to be the cheapest."""
    model = Model(formula)
    model.proto.search_strategy.clear()
    settings = f"{_BOUNDING} random_seed: {seed % 2**31}"
    response = _solve(model, settings, _Improvements(offer, formula))
    if response.status != sat.CpSolverStatus.OPTIMAL:
        raise RuntimeError(f"CP-SAT stopped with the status {response.status}")
    offer({"conflicts": response.num_conflicts, "decisions": response.num_branches})
    offer(_picks(formula.choices, response))


class _Improvements(sat.SolutionCallback):
    """Offers each solution that is better than the last."""

    def __init__(self, offer: Offer, formula: Formula) -> None:
        super().__init__()
        self._offer, self._choices = offer, formula.choices

    def OnSolutionCallback(self) -> None:  # noqa: N802
        self._offer(_picks(self._choices, self.Response()))  # type: ignore[no-untyped-call]


class _Lister(sat.SolutionCallback):
    """CP-SAT lists a level once for each value of the variables that encode routes.

    So at the first repeat it starts again, with a clause against each level that it has listed.
    """

    def __init__(self, offer: Offer, choices: Ragged, first: Ints) -> None:
        super().__init__()
        self._offer, self._choices = offer, choices
        self._unblocked = {first.tobytes(): first}
        self._wanted, self._stopped = True, False

    def list_rest(self, model: Model, settings: str) -> None:
        while self._wanted and self._unblocked:
            chosen = np.stack(list(self._unblocked.values())) + self._choices.starts
            model.add_clauses(Ragged.of_columns(*-self._choices.values[chosen].T))
            self._unblocked.clear()
            self._stopped = False
            _solve(model, f"{settings} enumerate_all_solutions: true", self)
            if not self._stopped:
                return

    def OnSolutionCallback(self) -> None:  # noqa: N802
        if self._stopped:
            return
        picks = _picks(self._choices, self.Response())  # type: ignore[no-untyped-call]
        repeated = picks.tobytes() in self._unblocked
        if not repeated:
            self._unblocked[picks.tobytes()] = picks
            self._wanted = self._offer(picks)
        if repeated or not self._wanted:
            self._stopped = True
            self.StopSearch()


def _solve(model: Model, settings: str, callback: sat.SolutionCallback | None = None) -> Any:
    parameters = sat.SatParameters()
    if not parameters.parse_text_format(settings):
        raise RuntimeError(f"CP-SAT does not take the parameters {settings}")
    solver = sat.SolveWrapper()
    solver.set_parameters(parameters)
    if callback is not None:
        solver.add_solution_callback(callback)
    response = solver.solve(model.proto)
    if response.status == sat.CpSolverStatus.MODEL_INVALID:
        raise RuntimeError(f"CP-SAT rejects the model: {response.solution_info}")
    return response


def _picks(choices: Ragged, response: Any) -> Ints:
    solution = response.solution
    ranks = [next(i for i, v in enumerate(row) if solution[v - 1]) for row in choices.lists()]
    return np.array(ranks, np.intp)
