"""The usual ways to give adjacency to CP-SAT and to clingo. Both are tasks for a worker."""

import clingo
import numpy as np
from ortools.sat.python import cp_model

# After Karth and Smith, "WaveFunctionCollapse is Constraint Solving in the Wild" (2017).
KARTH_AND_SMITH = """
1 { assign(S,P) : pattern(P) } 1 :- slot(S).
:- adj(S1,S2,D), assign(S1,P1), not 1 { assign(S2,P2) : legal(D,P1,P2) }.
"""


def edges(slots):
    for slot, port in np.argwhere(slots.neighbours >= 0).tolist():
        yield slot, int(slots.neighbours[slot, port]), int(slots.links[slot, port])


def table_encoding(offer, slots, seed):
    """An integer for each slot and a table for each edge; default parameters, on one core."""
    model = cp_model.CpModel()
    last = len(slots.rules.patterns) - 1
    variables = [model.new_int_var(0, last, "") for _ in range(len(slots))]
    tables = [np.argwhere(relation.table()).tolist() for relation in slots.relations]
    for slot, other, link in edges(slots):
        if link % 2 == 0:
            model.add_allowed_assignments([variables[slot], variables[other]], tables[link])
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.random_seed = 1, seed
    offer(solver.solve(model) == cp_model.OPTIMAL)


def karth_and_smith(offer, slots, seed):
    facts = [f"slot(0..{len(slots) - 1}). pattern(0..{len(slots.rules.patterns) - 1})."]
    facts += [f"adj({slot},{other},{link})." for slot, other, link in edges(slots)]
    for link, relation in enumerate(slots.relations):
        facts += [f"legal({link},{a},{b})." for a, b in np.argwhere(relation.table())]
    control = clingo.Control([f"--seed={seed}"])
    control.add("\n".join(facts) + KARTH_AND_SMITH)
    control.ground()
    offer(control.solve().satisfiable)
