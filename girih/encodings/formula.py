"""A problem as Boolean variables: what the CP-SAT and ASP encodings have in common.

A literal is a variable's number, or its negative. Variable 1 is true, and what is known is folded
into it as the formula grows, so decided slots add nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, SupportsInt

import numpy as np

from girih.encodings.ragged import Ragged
from girih.util.arrays import Ints

TRUE, FALSE = 1, -1
FIRST_OPTION = 2


class Definitions(NamedTuple):
    """A literal for each row of members."""

    heads: Ints
    members: Ragged


class EncodedSum(NamedTuple):
    """The weights of the variables that are true add up to between `low` and `high`."""

    variables: Ints
    weights: Ints
    low: int
    high: int


class Costs(NamedTuple):
    """What each of some variables costs if it is true."""

    variables: Ints
    amounts: Ints


class LiteralGraph(NamedTuple):
    """Nodes and directed arcs that each exist if a literal holds. An arc implies its ends."""

    nodes: Ints  # a literal for each
    tails: Ints
    heads: Ints
    arcs: Ints  # a literal for each
    lengths: Ints


class Marks(NamedTuple):
    """Some nodes, each marked if its literal holds."""

    nodes: Ints
    literals: Ints


class Spanning(NamedTuple):
    """Every node that exists can be reached from a marked root."""

    graph: LiteralGraph
    roots: Marks


class Closure(NamedTuple):
    """The literal of each node is a new variable, which says that a marked root reaches it.

    A solver may keep just one half of that. If it is `sound`, no other node's variable is true;
    if not, no such node's is false. All literals in it are variables.
    """

    graph: LiteralGraph
    roots: Marks
    sound: bool

    def rules(self) -> tuple[Ints, Ints, Ints]:
        """As rules: the first variable of each row holds if the other two do."""
        (nodes, tails, heads, arcs, _), (roots, marks) = self.graph, self.roots
        before = np.append(np.full(len(roots), TRUE), nodes[tails])
        return nodes[np.append(roots, heads)], before, np.append(marks, arcs)


class EncodedRoute(NamedTuple):
    """The shortest route from a start to a goal has a length in the range, or there is none."""

    graph: LiteralGraph
    starts: Marks
    goals: Marks
    low: int
    high: int | None
    reachable: bool


@dataclass(eq=False)
class Formula:
    """The variables from `FIRST_OPTION` on are the open slots' patterns, in the order of search."""

    choices: Ragged  # exactly one of each row is true
    on_growth: Callable[[int], None] | None  # hears the size before it is reached; it may raise
    local: bool = False  # whether it overlooks a clause that is false from the start
    variables: int = TRUE
    size: int = 0  # about how many literals a solver will hold
    # The members of a union or a tie exclude each other, as the patterns of one slot do.
    unions: list[Definitions] = field(default_factory=list)  # a new variable: a member is true
    ties: list[Definitions] = field(default_factory=list)  # the same, for an existing literal
    conjunctions: list[Definitions] = field(default_factory=list)  # a new variable: all are true
    free: list[Ints] = field(default_factory=list)  # new variables that the solver chooses
    clauses: list[Ragged] = field(default_factory=list)
    sums: list[EncodedSum] = field(default_factory=list)
    spannings: list[Spanning] = field(default_factory=list)
    closures: list[Closure] = field(default_factory=list)
    forests: list[LiteralGraph] = field(default_factory=list)  # no cycle, whichever way arcs go
    routes: list[EncodedRoute] = field(default_factory=list)
    costs: Costs | None = None  # if given, the solution that costs least is sought

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"on_growth": None}

    def grow(self, literals: SupportsInt) -> None:
        self.size += int(literals)
        if self.on_growth is not None:
            self.on_growth(self.size)

    def fresh(self, count: SupportsInt) -> Ints:
        self.grow(count)
        first = self.variables + 1
        self.variables += int(count)
        return np.arange(first, self.variables + 1)

    def choose(self, count: SupportsInt) -> Ints:
        """New variables that nothing defines."""
        self.free.append(self.fresh(count))
        return self.free[-1]

    def require(self, clauses: Ints) -> None:
        """In each row of a table, some literal holds."""
        clauses = clauses[(clauses != TRUE).all(axis=1)]
        kept = clauses != FALSE
        if not (possible := kept.any(axis=1)).all() and not self.local:
            self.refute()
        self.grow(np.count_nonzero(kept))
        if possible.any():
            self.clauses.append(Ragged.of(clauses, kept).only(possible))

    def require_any(self, literals: Ints) -> None:
        self.require(np.append(literals, FALSE)[None])

    def require_sum(self, literals: Ints, low: int, high: int, less: Ints | None = None) -> None:
        """So many of the literals hold, less those of `less` that do."""
        terms = literals if less is None else np.append(literals, less)
        signs = np.where(np.arange(len(terms)) < len(literals), 1, -1)
        ones = signs[terms < 0].sum()  # a negation is 1 less its variable
        terms, signs = np.abs(terms), signs * np.sign(terms)
        certain = int(ones + signs[terms == TRUE].sum())
        variables, places = np.unique(terms[terms > TRUE], return_inverse=True)
        weights = np.bincount(places, signs[terms > TRUE]).astype(np.int64)
        least, most = int(weights[weights < 0].sum()), int(weights[weights > 0].sum())
        low, high = max(low - certain, least), min(high - certain, most)
        if low > high:
            self.refute()
        elif (low, high) != (least, most):
            self.grow(len(variables))
            self.sums.append(EncodedSum(variables, weights, low, high))

    def refute(self) -> None:
        self.clauses.append(Ragged.of_columns(np.array([FALSE])))

    def all_of(self, *columns: Ints) -> Ints:
        """For each row, a literal that holds if all of the row's do."""
        table = np.stack(columns, axis=1)
        unknown = table != TRUE
        heads: Ints = np.where(unknown, table, 0).sum(axis=1)
        heads[~unknown.any(axis=1)] = TRUE
        possible = (table != FALSE).all(axis=1)
        heads[~possible] = FALSE
        new = possible & (unknown.sum(axis=1) > 1)
        if new.any():
            heads[new] = self.fresh(np.count_nonzero(new))
            self.define(self.conjunctions, heads[new], Ragged.of(table[new], unknown[new]))
        return heads

    def first_of(self, literals: Ints) -> Ints:
        """For each literal, one that holds if it is the first to hold."""
        none_before = np.append(TRUE, self.fresh(len(literals) - 1))
        steps = Ragged.of_columns(none_before[:-1], -literals[:-1])
        self.define(self.conjunctions, none_before[1:], steps)
        return self.all_of(none_before, literals)

    def define(self, kind: list[Definitions], heads: Ints, members: Ragged) -> None:
        if len(heads):
            self.grow(len(members.values))
            kind.append(Definitions(heads, members))
