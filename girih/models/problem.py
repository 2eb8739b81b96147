"""The problem that every backend solves."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from girih.errors import InputError, Unsupported
from girih.models.constraints.kinds import Check, Constraint, Path, Reduced, WholePiece
from girih.models.constraints.kinds.objects import DrawnObjects, ObjectCount
from girih.models.constraints.primitives import Allowed, Primitive, SolverProgram
from girih.models.contents import Contents
from girih.models.domains import BySlot, allowed_patterns, cell_factors, pattern_weights
from girih.models.fields.couplings import Pairs
from girih.models.fields.potentials import Potentials
from girih.models.objects import Objects
from girih.models.rules.rules import Rules
from girih.models.slots import Slots
from girih.models.tiles.palette import Palette
from girih.models.topology.grid import Grid, size_text
from girih.util import limits

Derived = TypeVar("Derived")

# What a search and the verifier were measured to hold for each cell.
_BYTES_PER_PORT, _BYTES_PER_CONSTRAINED_PORT = 44, 30
_BYTES_PER_WORD = 24  # of 64 patterns
# The same for a level that is solved block by block, and then saved.
_LEAST_BYTES, _BYTES_PER_CONNECTED_PORT = 14, 7
_LEAN_KINDS = {"pin", "ban", "count", "connected"}


class Requirement(NamedTuple):
    """A primitive, and the user's constraint that it came from."""

    primitive: Primitive
    source: Constraint


class ObjectRequirement(NamedTuple):
    """The same over `Problem.contents`, with the numbers of the kinds that the constraint names."""

    primitive: Primitive
    source: Constraint
    kinds: frozenset[int]

    def is_met_by(self, counts: Sequence[int]) -> bool:
        """A short cut: whether it is a kind's own count, and holds with so many of each kind."""
        return isinstance(self.source, ObjectCount) and self.source.of.allows(
            counts[min(self.kinds)]
        )


class _Reduction(NamedTuple):
    source: Constraint
    primitives: list[Primitive]
    kinds: frozenset[int] = frozenset()


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """Rules, a grid, constraints and potentials. All else is worked out when first needed."""

    rules: Rules
    grid: Grid
    constraints: tuple[Constraint, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # defaults for `solve`
    potentials: Potentials = field(default_factory=Potentials)
    whole_pieces: tuple[WholePiece, ...] = ()  # not in the rules: a part of a level may cut one
    objects: Objects = field(default_factory=Objects)

    def __post_init__(self) -> None:
        for constraint in self.constraints:
            if not isinstance(constraint, Constraint):
                raise InputError("a constraint must be such as `girih.Pin`; `load` takes dicts too")
        if len(self.rules.window) != len(self.grid.size):
            raise InputError(
                f"the rules are {len(self.rules.window)}D, but the grid is {len(self.grid.size)}D"
            )
        patterns = len(self.rules.patterns)
        subject = f"size {size_text(self.grid.size)} with {patterns:,} patterns"
        limits.CHOICES.check(self.grid.cells * patterns, subject)

    def __repr__(self) -> str:
        parts = len(self.palette), len(self.rules.patterns), len(self.constraints)
        counts = "{} tiles, {} patterns, {} constraints".format(*parts)
        return f"<Problem {size_text(self.grid.size)} {self.grid.kind}, {counts}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Problem, tuple(getattr(self, part.name) for part in fields(self))

    @property
    def palette(self) -> Palette:
        return self.rules.palette

    @property
    def tile_names(self) -> tuple[str, ...]:
        return self.palette.names

    @property
    def is_soft(self) -> bool:
        """Whether anything but the weights of its tiles makes one level score above another."""
        return bool(self.potentials.pairs or self.potentials.scores)

    def with_constraints(self, constraints: Iterable[Constraint]) -> "Problem":
        """The same rules, grid and potentials under other constraints."""
        problem = replace(self, constraints=tuple(constraints))
        for shared in ("slots", "weights", "cell_factors", "pairs", "_score_bans"):
            vars(problem)[shared] = getattr(self, shared)
        return problem

    def with_primitives(self, primitives: Sequence[Primitive]) -> "Problem":
        """The same with some primitives in place of its constraints."""
        return self.with_constraints([Reduced(primitives)])

    def with_more(self, primitives: Sequence[Primitive]) -> "Problem":
        """The same under some more primitives; this very problem if there are none."""
        constraints = *self.constraints, Reduced(primitives)
        return self.with_constraints(constraints) if primitives else self

    def with_weights(self, weights: BySlot[np.float64]) -> "Problem":
        """The same levels, for a solver to draw by other weights."""
        problem = self.with_constraints(self.constraints)
        vars(problem).update(weights=weights, requirements=self.requirements)
        return problem

    def with_slots(self, slots: Slots) -> "Problem":
        """The same constraints on the rules and grid of some slots, which have the same tiles."""
        problem = replace(self, rules=slots.rules, grid=slots.grid)
        vars(problem)["slots"] = slots
        if slots.grid is self.grid:
            vars(problem)["requirements"] = self.requirements
        return problem

    def with_objects(self, objects: Objects) -> "Problem":
        """The same with other objects."""
        problem = self.with_constraints(self.constraints)
        vars(problem)["objects"] = objects
        return problem

    def without_objects(self, lacker: str) -> "Problem":
        """For something that places none. It refuses those that were not merely learnt."""
        if self.objects.are_declared or (self.objects and any(one.kinds for one in self._reduced)):
            raise Unsupported(f"{lacker} cannot have objects; `solve` can")
        return self.tiles_only

    def with_only(self, constraints: Iterable[Constraint]) -> "Problem":
        """The same rules and grid under just these constraints: no potentials, no score of 0."""
        constraints = tuple(constraints)
        # The placer reads an object's count from its kind.
        counted = {one.of.name for one in constraints if isinstance(one, ObjectCount)}
        kinds = tuple(
            kind if kind.name in counted else replace(kind, least=0, most=None)
            for kind in self.objects.kinds
        )
        problem = replace(
            self,
            constraints=tuple(one for one in constraints if not isinstance(one, ObjectCount)),
            potentials=Potentials(),
            whole_pieces=(),
            objects=replace(self.objects, kinds=kinds),
        )
        vars(problem)["slots"] = self.slots
        return problem

    @property
    def all_constraints(self) -> tuple[Constraint, ...]:
        """The constraints, the bans that scores of 0 come to, whole pieces, counts of objects."""
        return self.constraints + self._score_bans + self.whole_pieces + self._object_counts

    @cached_property
    def _object_counts(self) -> tuple[Constraint, ...]:
        kinds = self.objects.kinds
        return tuple(ObjectCount(kind) for kind in kinds if kind.least or kind.most is not None)

    @cached_property
    def contents(self) -> Contents:
        """What a cell can contain. A level with objects is an array of indices into this."""
        return Contents(self.palette, self.objects)

    @property
    def tiles_only(self) -> "Problem":
        """The problem that a backend gets: without objects, and the constraints that name any."""
        return self._tiles_only if self.objects else self

    @cached_property
    def _tiles_only(self) -> "Problem":
        of_objects = {id(one.source) for one in self._reduced if one.kinds}
        constraints = (one for one in self.constraints if id(one) not in of_objects)
        problem = self.with_constraints(constraints).with_objects(Objects())
        vars(problem)["requirements"] = self.requirements
        return problem

    @cached_property
    def loose_kinds(self) -> frozenset[int]:
        """The kinds that are merely learnt, and that no constraint of the user's names.

        They follow from the tiles, so they tell no levels apart.
        """
        named = (
            one.kinds
            for one in self.object_requirements
            if not isinstance(one.source, DrawnObjects)
        )
        learnt = (at for at, kind in enumerate(self.objects.kinds, 1) if not kind.is_declared)
        return frozenset(learnt).difference(*named)

    @cached_property
    def without_loose_objects(self) -> "Problem":
        if not self.loose_kinds:
            return self
        kinds = [
            kind for at, kind in enumerate(self.objects.kinds, 1) if at not in self.loose_kinds
        ]
        names = {kind.name for kind in kinds}
        problem = self.with_constraints(
            one for one in self.constraints if not isinstance(one, DrawnObjects) or one.of in names
        )
        return problem.with_objects(replace(self.objects, kinds=tuple(kinds)))

    @cached_property
    def _score_bans(self) -> tuple[Constraint, ...]:
        _ = self.cell_factors  # checks the scores, and names a bad one
        return tuple(
            ban
            for number, score in enumerate(self.potentials.scores, 1)
            for ban in score.bans(self.palette, self.grid, f"a factor of 0 in score {number}")
        )

    @cached_property
    def slots(self) -> Slots:
        self.require_memory("solving")  # all but a search in blocks begin here
        return Slots(self.rules, self.grid)

    def require_memory(self, work: str, more_per_cell: float = 0, at_once: int = 1) -> None:
        """Refuse work that takes a search's memory and some more bytes, so many times over."""
        patterns = len(self.rules.patterns)
        constrained = any(part.kind not in ("pin", "ban") for part in self.constraints)
        per_port = _BYTES_PER_PORT + _BYTES_PER_CONSTRAINED_PORT * constrained
        per_cell = per_port * len(self.grid.sides) + _BYTES_PER_WORD * -(-patterns // 64)
        self._require_bytes(work, at_once * (per_cell + more_per_cell))

    def require_least_memory(self) -> None:
        """Refuse what would not fit even block by block, with no tables for the whole grid."""
        kinds = [  # a walk takes what a connection does
            "connected" if isinstance(part, Path) and part.moves is None else part.kind
            for part in self.constraints
        ]
        if not _LEAN_KINDS.issuperset(kinds):
            self.require_memory("solving")
        ports = kinds.count("connected") * len(self.grid.sides)
        self._require_bytes("solving", _LEAST_BYTES + _BYTES_PER_CONNECTED_PORT * ports)

    def _require_bytes(self, work: str, per_cell: float) -> None:
        subject = (
            f"{work} size {size_text(self.grid.size)} with {len(self.rules.patterns):,} patterns"
        )
        limits.require_memory(self.grid.cells * per_cell, subject)

    @cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        """The constraints on tiles, as primitives. Reading this checks all constraints."""
        of_tiles = (one for one in self._reduced if not one.kinds)
        return tuple(Requirement(part, one.source) for one in of_tiles for part in one.primitives)

    @cached_property
    def object_requirements(self) -> tuple[ObjectRequirement, ...]:
        """The same for those that name an object."""
        return tuple(
            ObjectRequirement(part, source, kinds)
            for source, primitives, kinds in (self._reduced if self.objects else ())
            for part in (primitives if kinds else ())
        )

    @cached_property
    def _reduced(self) -> list[_Reduction]:
        if self.constraints:
            self.require_least_memory()  # they too grow with the grid
        reduced = []
        for number, constraint in enumerate(self.all_constraints, 1):
            try:
                reduced.append(self._reduce(constraint))
            except InputError as error:
                label = constraint.name or constraint.kind
                raise InputError(f"constraint {number} ({label}): {error}") from None
        return reduced

    def _reduce(self, constraint: Constraint) -> _Reduction:
        """A constraint is about objects if the tiles lack one of its names. A check sees all."""
        sees_all = isinstance(constraint, Check) and self.objects.are_declared
        if not sees_all:
            try:
                return _Reduction(constraint, list(constraint.reduce(self.palette, self.grid)))
            except InputError:
                if not self.objects.kinds:
                    raise
        contents = Contents(self.palette, self.objects)  # a new one, to see what is selected
        primitives = list(constraint.reduce(contents, self.grid))
        named = contents.numbers.values() if sees_all else contents.selected
        return _Reduction(constraint, primitives, frozenset(named))

    @cached_property
    def allowed(self) -> BySlot[np.bool_]:
        """The patterns that each slot may take. This covers every `Allowed` primitive."""
        limits = [part for part, _ in self.requirements if isinstance(part, Allowed)]
        return allowed_patterns(self.slots, limits)

    @cached_property
    def global_primitives(self) -> tuple[Primitive, ...]:
        """The primitives that `allowed` does not cover."""
        return tuple(part for part, _ in self.requirements if not isinstance(part, Allowed))

    @cached_property
    def has_program(self) -> bool:
        """Whether a constraint is in a solver's own language, so that only that solver takes it."""
        return any(isinstance(part, SolverProgram) for part in self.global_primitives)

    @cached_property
    def cell_factors(self) -> BySlot[np.float64]:
        """`[cell, tile]`: the product of the scores. Its kinds are by cell, not by slot."""
        return cell_factors(self.potentials.scores, self.palette, self.grid)

    @cached_property
    def pairs(self) -> Pairs:
        return self.potentials.on(self.grid, self.rules)

    @cached_property
    def weights(self) -> BySlot[np.float64]:
        """How much each slot likes each pattern, by counts, tile weights and scores."""
        return pattern_weights(self.slots, self.cell_factors)

    def derived(self, make: Callable[["Problem"], Derived]) -> Derived:
        """`make(self)`, worked out once: for the tables of a backend."""
        return made_once(make, self)

    def forget_derived(self) -> None:
        """What is derived points back here, so only a full garbage collection would free it."""
        for part in (*vars(self).pop("_made", {}).values(), vars(self).get("_tiles_only")):
            if isinstance(part, Problem) and part is not self:
                part.forget_derived()

    def derived_from_slots(self, make: Callable[[Slots], Derived]) -> Derived:
        """`make(self.slots)`, worked out once for this problem and those `with_constraints`."""
        return made_once(make, self.slots)


def made_once(make: Callable[..., Derived], owner: object, *helpers: object) -> Derived:
    """`make(owner, *helpers)`, which the owner then keeps."""
    made: dict[object, Derived] = vars(owner).setdefault("_made", {})
    if make not in made:
        made[make] = make(owner, *helpers)
    return made[make]
