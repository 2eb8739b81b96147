"""A formula whose cells also choose their objects."""

import json
from collections.abc import Callable, Iterator
from copy import copy

import numpy as np

from girih.encodings.builder import Builder
from girih.encodings.candidates import Candidates
from girih.encodings.formula import FALSE, TRUE
from girih.encodings.ragged import Ragged
from girih.models.constraints.primitives import Allowed, Primitive
from girih.models.problem import Problem
from girih.util.arrays import Bools, Ints


def with_object_slots(
    problem: Problem, candidates: Candidates, random: np.random.Generator
) -> Candidates:
    """After the slots comes one more for each cell, whose patterns are the kinds and 0 for none.

    The cells are searched in a random order, and each tries to stay empty.
    """
    kinds, cells = len(problem.objects.kinds) + 1, len(problem.grid.existing)
    orders = random.permuted(np.tile(np.arange(1, kinds), (cells, 1)), axis=1)
    patterns = Ragged.joined([candidates.patterns, Ragged.of_columns(0, *orders.T)])
    order = len(problem.slots) + random.permutation(cells)
    return Candidates(patterns, np.append(candidates.order, order))


def contents_of(problem: Problem, patterns: Ints) -> Ints:
    """The level that a pattern for each of those slots makes."""
    level = problem.slots.tiles(patterns).astype(np.int32)
    level.flat[problem.grid.existing] += patterns[len(problem.slots) :] * len(problem.palette)
    return level


class ObjectBuilder(Builder):
    """`holds` also takes sets of `problem.contents`."""

    def __init__(
        self, problem: Problem, candidates: Candidates, on_growth: Callable[[int], None] | None
    ) -> None:
        slots, existing, self._contents = (
            copy(problem.slots),
            problem.grid.existing,
            problem.contents,
        )
        slots.neighbours, slots.links = (
            np.pad(table, ((0, len(existing)), (0, 0)), constant_values=-1)
            for table in (slots.neighbours, slots.links)
        )
        super().__init__(slots, candidates, on_growth)
        legal = self._contents.legal
        first = candidates.patterns.starts[len(problem.slots)]
        kinds = candidates.patterns.values[first:].reshape(-1, len(legal))
        self.stands = np.full((problem.grid.cells, len(legal)), FALSE)
        """`[cell, kind]`: the literal that says that such an object is there."""
        self.stands[existing[:, None], kinds] = self._literals[first:].reshape(kinds.shape)
        self._of_contents: dict[bytes, Ints] = {}
        for kind, tiles in enumerate(legal[1:], 1):
            on = self.holds(existing, tiles)
            self.formula.require(np.stack([-self.stands[existing, kind], on], axis=1))

    def add(self, primitive: Primitive) -> None:
        if not isinstance(primitive, Allowed):
            super().add(primitive)
            return
        for which in np.unique(primitive.which):
            cells = primitive.cells[primitive.which == which]
            self.formula.require(self.holds(cells, primitive.tiles[which])[:, None])

    def holds(self, cells: Ints, tiles: Bools) -> Ints:
        if len(tiles) != len(self._contents):
            return super().holds(cells, tiles)
        if (key := tiles.tobytes()) not in self._of_contents:
            known = self._of_contents[key] = np.full(len(self.stands), FALSE)
            existing = self.slots.grid.existing
            known[existing] = self._holds_contents(existing, tiles.reshape(len(self.stands.T), -1))
        return self._of_contents[key][cells]

    def option_names(self) -> Iterator[tuple[int, str]]:
        yield from super().option_names()
        grid = self.slots.grid
        for number, kind in enumerate(self._contents.kinds, 1):
            variables = self.stands[grid.existing, number].tolist()
            for variable, at in zip(variables, grid.positions(grid.existing), strict=True):
                yield variable, json.dumps([[*at, kind.name]])

    def asp_facts(self) -> str:
        """For a whole program: `object(X,Y,Name)`, which is shown and tells levels apart."""
        from girih.models.constraints.asp_rules import cell_terms, quoted

        grid = self.slots.grid
        terms, arity = cell_terms(grid)[grid.existing], len(grid.size) + 1
        rules = (
            f"object({term.strip('()')},{quoted(kind.name)}) :- _true({variable}).\n"
            for number, kind in enumerate(self._contents.kinds, 1)
            for term, variable in zip(terms, self.stands[grid.existing, number], strict=True)
        )
        return "".join(rules) + f"#show object/{arity}.\n#project object/{arity}.\n"

    def _holds_contents(self, cells: Ints, sets: Bools) -> Ints:
        """The cell has one of the kinds that share a set of tiles, and one of those tiles."""
        legal = self._contents.legal
        # Where a kind cannot stand, its set may as well be like that of no object.
        is_plain = ((sets == sets[0]) | ~legal).all(axis=1)
        is_whole = (sets | ~legal).all(axis=1) & ~is_plain
        sets = np.where(is_plain[:, None], sets[0], sets | is_whole[:, None])
        distinct, which = np.unique(sets, axis=0, return_inverse=True)
        ways = []
        for number, tiles in enumerate(distinct):
            kinds = self.stands[cells][:, which.ravel() == number]
            whole = np.full(len(cells), len(distinct) == 1)
            stands = self._unite(Ragged.of_columns(*kinds.T), whole)
            ways.append(self.formula.all_of(stands, super().holds(cells, tiles)))
        table = np.stack(ways, axis=1)
        return self._unite(Ragged.of(table, table != FALSE), (table == TRUE).any(axis=1))
