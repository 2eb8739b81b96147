"""What all searches of one problem share."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from girih.models.constraints.changes import Changes
from girih.models.constraints.loops import Loops
from girih.models.constraints.play import FromStart, NoTraps, Pace
from girih.models.constraints.primitives import (
    Apart,
    Clausal,
    Nogoods,
    Paired,
    Primitive,
    Runs,
    Sum,
)
from girih.models.constraints.routes import Acyclic, Connected, Route
from girih.models.problem import Problem
from girih.solvers.jit.bits import Words, pack
from girih.solvers.wfc.bounds import counts_clash
from girih.solvers.wfc.kernels.propagators import Propagators, build_cells, build_propagators
from girih.solvers.wfc.kernels.tables import build_tables
from girih.solvers.wfc.mirrors import MirroredSlots, Reflection, beside_own_image, reflect
from girih.solvers.wfc.nogoods import smallest_cycles, split_by_window
from girih.solvers.wfc.pair_weights import pair_weights


def has_moves(primitive: Primitive) -> bool:
    """Whether the compiled large neighbourhood search knows how to meet it."""
    return isinstance(primitive, Sum | Changes | Connected | Acyclic | Loops | FromStart)


def with_moves(primitives: Iterable[Primitive]) -> list[Primitive]:
    """Those that it knows, less the plain routes that its goals for traps and pace ask for too."""
    known = list(filter(has_moves, primitives))
    plays = [part for part in known if isinstance(part, NoTraps | Pace)]
    asked = {(part.network, id(part.start), id(part.goal)) for part in plays}
    return [
        part
        for part in known
        if not (isinstance(part, Route) and part.reachable and (part.low, part.high) == (0, None))
        or (part.network, id(part.start), id(part.goal)) not in asked
    ]


class Prepared:
    """A problem's tables and propagators. Get it with `problem.derived(Prepared)`."""

    start: Words | None = None  # the arc-consistent domains, once a search has needed them

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        slots, primitives = problem.slots, problem.global_primitives
        self.unpropagated = [part for part in primitives if not isinstance(part, Clausal)]
        """The primitives that a search does not keep by itself."""
        self.checked = [part for part in self.unpropagated if not has_moves(part)]
        """Those of them that are known only by their faults."""
        self.needs_lns = len(self.checked) < len(self.unpropagated)
        self.refuted = counts_clash([part for part in primitives if isinstance(part, Sum)])
        """Whether it is known that there is no level."""
        self.weights, self.pair_factors = pair_weights(problem)

        reflections = [reflect(slots, part) for part in primitives if isinstance(part, Paired)]
        self._linked = MirroredSlots.of(slots, reflections) if reflections else slots
        self.tables = (
            build_tables(self._linked) if reflections else problem.derived_from_slots(build_tables)
        )
        self._limits = [limit for part in reflections for limit in beside_own_image(slots, part)]
        self._nogoods = []
        for nogoods in _all_nogoods(primitives, reflections):
            limits, rest = split_by_window(slots, nogoods)
            self._limits += limits
            if len(rest.cells):
                self._nogoods.append(nogoods if isinstance(nogoods, Runs) else rest)
        self._aparts = [part for part in primitives if isinstance(part, Apart)]
        self.constrained = bool(self._nogoods or self._aparts)

    @cached_property
    def propagators(self) -> Propagators:
        cells = self.problem.derived_from_slots(build_cells)
        return build_propagators(self.problem.slots, cells, self._nogoods, self._aparts)

    def first_domains(self) -> Words:
        """The allowed patterns, less those that lack a neighbour where they need one.

        Only slots that have lost a pattern propagate, so nothing else would find those.
        """
        allowed, linked = self.problem.allowed, self._linked
        domains = pack(allowed.rows)[allowed.kinds]
        supported = np.array([part.supported for part in linked.relations])
        if not supported.all():
            for links, neighbours in zip(linked.links.T, linked.neighbours.T, strict=True):
                domains[neighbours >= 0] &= pack(supported)[links[neighbours >= 0]]
        for slots, patterns in self._limits:
            domains[slots] &= pack(patterns)
        return domains


def _all_nogoods(
    primitives: Iterable[Primitive], reflections: list[Reflection]
) -> Iterator[Nogoods]:
    for part in primitives:
        if isinstance(part, Clausal) and not isinstance(part, Paired | Apart):
            yield from part.nogoods()
        elif isinstance(part, Acyclic):
            yield from smallest_cycles(part.network)
    for reflection in reflections:
        yield from reflection.rest.nogoods()
