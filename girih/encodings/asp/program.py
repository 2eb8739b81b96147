"""The text of a program: each `.lp` file that is needed, followed by its facts."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from girih.encodings.builder import Builder
from girih.encodings.formula import FALSE, EncodedRoute, Formula
from girih.encodings.ragged import Ragged
from girih.models.constraints.asp_rules import (
    LEVEL_RULES,
    AspProgram,
    cell_terms,
    grid_facts,
    quoted,
)
from girih.util.arrays import Ints


def core(formula: Formula) -> str:
    """What `aspif.ground_core` says, as facts and rules."""
    parts = [_rules("core"), _facts("_option", formula.choices.owners, formula.choices.values)]
    for name, kind in (("_union", formula.unions), ("_conjunct", formula.conjunctions)):
        parts += [_facts(name, heads[members.owners], members.values) for heads, members in kind]
    parts += [_facts("_follows", *closure.rules()) for closure in formula.closures]
    parts += [_facts("_free", variables) for variables in formula.free]
    tied = Ragged.joined([members for _, members in formula.ties])
    heads = np.concatenate([tied.values[:0], *(heads for heads, _ in formula.ties)])
    clauses = Ragged.joined(formula.clauses)
    parts.append(_facts("_tie", np.arange(len(heads)), heads))
    parts.append(_facts("_tied", tied.owners, tied.values))
    parts.append(_facts("_literal", clauses.owners, clauses.values))
    return "".join(parts)


def constraints(formula: Formula) -> str:
    """The counts and the constraints on routes."""
    facts = {
        "count": _count_facts(formula),
        "connected": _connected_facts(formula),
        "acyclic": _acyclic_facts(formula),
        "path": _path_facts(formula),
    }
    return "".join(_rules(name) + text for name in facts if (text := "".join(facts[name])))


def objective(formula: Formula) -> list[str]:
    """The statement that asks for the best level, if there are costs."""
    return [] if formula.costs is None else [_rules("score") + _facts("_cost", *formula.costs)]


def variables_read(formula: Formula) -> Ints:
    """The variables that `constraints` speaks of."""
    read = [total.variables for total in formula.sums]
    read += [graph.arcs for graph in formula.forests]
    for graph, roots in formula.spannings:
        read += [graph.nodes, graph.arcs, roots.literals]
    for route in formula.routes:
        read += [route.graph.arcs, route.starts.literals, route.goals.literals]
    return np.concatenate([np.ones(1, np.int64), *read])


def horizon(route: EncodedRoute) -> int:
    """The most steps that a route's bounds need to tell apart; -1 if it has none."""
    return route.low - 1 if route.high is None else route.high


def level(builder: Builder, sides: bool = True) -> tuple[str, Ints]:
    """The documented predicates, and the variables that they rest on. The formula grows."""
    grid, palette = builder.slots.grid, builder.slots.rules.palette
    terms = cell_terms(grid)
    parts = [LEVEL_RULES, "_has(Cell,Name) :- _shows(Cell,Name,V), _true(V).\n"]
    read = []
    for index, tile in enumerate(palette):
        literals = builder.holds(grid.existing, np.arange(len(palette)) == index)
        cells = grid.existing[literals != FALSE]
        read.append(literals[literals != FALSE])
        parts.append(_facts("_shows", terms[cells], quoted(tile.name), read[-1]))
    return "".join(parts) + grid_facts(grid, palette, sides), np.concatenate(read)


def user_texts(programs: Sequence[AspProgram]) -> list[str]:
    """Each program holds by itself, so of several each gets predicates of its own."""
    first = int(len(programs) > 1)
    return [text for primes, part in enumerate(programs, first) for text in part.renamed(primes)]


def standalone(builder: Builder, programs: Sequence[AspProgram]) -> str:
    """The whole program, for clingo without girih."""
    facts, _ = level(builder)
    formula, arity = builder.formula, len(builder.slots.grid.size) + 1
    return "\n".join(
        [
            "% Run with: clingo FILE. Each level once: clingo --project 0 FILE",
            core(formula) + constraints(formula) + facts,
            *objective(formula),
            f"% Display\n#show at/{arity}.\n#project at/{arity}.\n",
            *user_texts(programs),
        ]
    )


def _count_facts(formula: Formula) -> Iterator[str]:
    for number, (variables, weights, low, high) in enumerate(formula.sums):
        yield f"_total({number},{low},{high}).\n"
        yield _facts("_term", number, variables, weights)


def _connected_facts(formula: Formula) -> Iterator[str]:
    for number, (graph, roots) in enumerate(formula.spannings):
        yield _facts("_node", number, np.arange(len(graph.nodes)), graph.nodes)
        yield _facts("_root", number, *roots)
        yield _facts("_link", number, graph.tails, graph.heads, graph.arcs)


def _acyclic_facts(formula: Formula) -> Iterator[str]:
    for number, (_, tails, heads, arcs, _) in enumerate(formula.forests):
        yield _facts("_edge", number, np.arange(len(arcs)), tails, heads, arcs)


def _path_facts(formula: Formula) -> Iterator[str]:
    for number, route in enumerate(formula.routes):
        graph = route.graph
        yield f"{'_open' if route.reachable else '_closed'}({number}).\n"
        if route.low:
            yield f"_least({number},{route.low}).\n"
        if route.high is not None:
            yield f"_most({number},{route.high}).\n"
        if horizon(route) >= 0:
            yield f"_horizon({number},{horizon(route)}).\n"
        yield _facts("_start", number, *route.starts)
        yield _facts("_goal", number, *route.goals)
        yield _facts("_arc", number, graph.tails, graph.heads, graph.lengths, graph.arcs)


def _rules(name: str) -> str:
    return "\n" + files(__package__).joinpath(f"{name}.lp").read_text("utf-8") + "\n"


def _facts(predicate: str, *columns: NDArray[Any] | int | str) -> str:
    """A fact for each row. A column that is one value stands in every row."""
    rows = max(len(column) for column in columns if isinstance(column, np.ndarray))
    lists = [c.tolist() if isinstance(c, np.ndarray) else [c] * rows for c in columns]
    template = f"{predicate}({','.join(['{}'] * len(columns))}).\n"
    return "".join(map(template.format, *lists))
