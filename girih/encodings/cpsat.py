"""A formula as a CP-SAT model. Filling the proto directly is five times the modelling API."""

from collections.abc import Iterable, Sequence

import numpy as np
from ortools.sat.python.cp_model_helper import CpModelProto, DecisionStrategyProto

from girih.encodings.builder import Builder
from girih.encodings.formula import TRUE, EncodedRoute, Formula, LiteralGraph, Marks
from girih.encodings.ragged import Ragged
from girih.util.arrays import Ints, group


def references(literals: Ints) -> Ints:
    """Literals as CP-SAT writes them: variables count from 0, and -1 is the first one negated."""
    return literals - (literals > 0)


class Model:
    """Variable v of the formula is variable v - 1 of `proto`."""

    def __init__(self, formula: Formula) -> None:
        self.proto = CpModelProto()
        self.ways = np.zeros(0, np.int64)
        """The variables that say by which arcs nodes are reached."""
        self._variables(1, 1, 1)
        self._variables(formula.variables - 1)
        self._add_rows("exactly_one", formula.choices)
        for heads, members in formula.unions + formula.ties:
            self._add_rows("exactly_one", members.between([-heads]))
        for heads, members in formula.conjunctions:
            self._imply(heads[members.owners], members.values)
            self.add_clauses((-members).between([heads]))
        for clauses in formula.clauses:
            self.add_clauses(clauses)
        for variables, weights, low, high in formula.sums:
            self._add_linear([], references(variables).tolist(), weights.tolist(), (low, high))
        for graph, roots in formula.spannings:
            self._support(graph, roots, graph.nodes, None)
        for closure in formula.closures:
            if closure.sound:
                self._support(closure.graph, closure.roots, closure.graph.nodes, None)
            else:
                heads, first, second = closure.rules()
                self.add_clauses(Ragged.of_columns(heads, -first, -second))
        for graph in formula.forests:
            self._add_forest(graph)
        for route in formula.routes:
            self._add_route(route)
        if formula.costs is not None:
            self.proto.objective.vars.extend(references(formula.costs.variables).tolist())
            self.proto.objective.coeffs.extend(formula.costs.amounts.tolist())
        strategy = self.proto.search_strategy.add()
        strategy.variables.extend(references(formula.choices.values).tolist())
        strategy.domain_reduction_strategy = DecisionStrategyProto.SELECT_MAX_VALUE

    def add_clauses(self, clauses: Ragged) -> None:
        self._add_rows("bool_or", clauses)

    def _support(
        self, graph: LiteralGraph, roots: Marks, reached: Ints, farthest: int | None
    ) -> None:
        """Each reached node is a root, or has an arc from one that is reached at a lesser depth."""
        count = len(graph.nodes)
        lengths = graph.lengths if farthest is not None else np.ones_like(graph.lengths)
        depths = self._variables(count, 0, count if farthest is None else farthest)
        used = self._variables(len(graph.arcs))
        self.ways = np.append(self.ways, used)
        self._imply(used, graph.arcs)
        self._imply(used, reached[graph.tails])
        self._add_gaps(used, depths[graph.tails], depths[graph.heads], lengths)
        nodes, reasons = np.append(roots.nodes, graph.heads), np.append(roots.literals, used)
        self.add_clauses(_by_node(nodes, reasons, count).between([-reached]))

    def _add_forest(self, graph: LiteralGraph) -> None:
        """Each arc joins a child to its one parent, which has a lesser depth."""
        count = len(graph.nodes)
        depths = self._variables(count, 0, count)
        used = self._variables(2 * len(graph.arcs))
        parents, children = np.append(graph.tails, graph.heads), np.append(graph.heads, graph.tails)
        self._add_rows("exactly_one", Ragged.of_columns(-graph.arcs, *used.reshape(2, -1)))
        self._add_rows("at_most_one", _by_node(children, used, count))
        self._add_gaps(used, depths[parents], depths[children], np.ones_like(used))

    def _add_route(self, route: EncodedRoute) -> None:
        graph, starts, goals, low, high, reachable = route
        if not reachable:
            near = self._variables(len(graph.nodes))
            self._imply(starts.literals, near[starts.nodes])
            self.add_clauses(Ragged.of_columns(-near[graph.tails], -graph.arcs, near[graph.heads]))
            self._imply(goals.literals, -near[goals.nodes])
            return
        reached, arrived = self._variables(len(graph.nodes)), self._variables(len(goals.nodes))
        self._support(graph, starts, reached, high)
        self._imply(arrived, goals.literals)
        self._imply(arrived, reached[goals.nodes])
        self.add_clauses(Ragged(np.array([len(arrived) + 1]), np.append(arrived, -TRUE)))
        if low:
            # No route is short if heights can rise from 0 to `low` by at most one in each step.
            heights = self._variables(len(graph.nodes), 0, low)
            self._add_gaps(graph.arcs, heights[graph.heads], heights[graph.tails], -graph.lengths)
            for (nodes, literals), height in ((starts, 0), (goals, low)):
                for row in references(np.stack([literals, heights[nodes]], axis=1)).tolist():
                    self._add_linear(row[:1], row[1:], [1], (height, height))

    def _variables(self, count: int, low: int = 0, high: int = 1) -> Ints:
        first = len(self.proto.variables) + 1
        self.proto.merge_text_format(f"variables{{domain:[{low},{high}]}}" * count)
        return np.arange(first, first + count)

    def _imply(self, causes: Ints, effects: Ints) -> None:
        self.add_clauses(Ragged.of_columns(-causes, effects))

    def _add_rows(self, kind: str, rows: Ragged) -> None:
        add = self.proto.constraints.add
        for literals in Ragged(rows.lengths, references(rows.values)).lists():
            getattr(add(), kind).literals.extend(literals)

    def _add_gaps(self, conditions: Ints, lower: Ints, upper: Ints, gaps: Ints) -> None:
        """Where a condition holds, `upper` is at least `lower` plus the gap."""
        table = references(np.stack([conditions, lower, upper], axis=1)).tolist()
        for (condition, *variables), gap in zip(table, gaps.tolist(), strict=True):
            self._add_linear([condition], variables, (-1, 1), (gap, 2**31))

    def _add_linear(
        self,
        conditions: Sequence[int],
        variables: Iterable[int],
        weights: Iterable[int],
        bounds: tuple[int, int],
    ) -> None:
        constraint = self.proto.constraints.add()
        constraint.enforcement_literal.extend(list(conditions))
        linear = constraint.linear
        linear.vars.extend(list(variables))
        linear.coeffs.extend(list(weights))
        linear.domain.extend(list(bounds))


def standalone(builder: Builder) -> str:
    """The model as a text proto. A pattern's variable is named by the tiles that it places."""
    proto = Model(builder.formula).proto
    for variable, name in builder.option_names():
        proto.variables[variable - 1].name = name
    return str(proto)


def _by_node(nodes: Ints, literals: Ints, count: int) -> Ragged:
    starts, members = group(nodes, count)
    return Ragged(np.diff(starts), literals[members])
