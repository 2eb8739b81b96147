"""Constraints as users state them. The fields are the keys of the problem file."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct, structs

from girih.errors import InputError, unknown
from girih.models.constraints import pieces, primitives, routes
from girih.models.constraints.network import platforming, walking
from girih.models.constraints.primitives import Allowed, Nogoods, Primitive
from girih.models.level import Level, Rows
from girih.models.rules.shares import percentage
from girih.models.tiles.palette import Palette, Selector, tiles_text
from girih.models.tiles.poses import MIRRORS
from girih.models.tiles.tile import TRANSPARENT, canonical_name
from girih.models.topology.grid import Grid
from girih.models.topology.regions import Region, as_level, block
from girih.util.arrays import Bools, Ints

Natural = Annotated[int, Meta(ge=0)]
Amount = Natural | str  # a number of cells, or a share such as "35%"
Place = list[int] | str | int  # a position, or a tile that occurs exactly once

FREE_MARKERS = ("?", TRANSPARENT)


def _kind(class_name: str) -> str:
    return re.sub("(?<=.)([A-Z])", r"_\1", class_name).lower()


class Constraint:
    """Something that must hold in a level, beyond its rules."""

    __slots__ = ()
    name: str | None  # used in explanations

    @property
    def kind(self) -> str:
        return _kind(type(self).__name__)

    def describe(self) -> str:
        """The constraint in the user's words."""
        return self.demand() if self.name is None else f"{self.name} ({self.demand()})"

    def demand(self) -> str:
        raise NotImplementedError

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        """Primitives that together say the same."""
        raise NotImplementedError


class _Regional(Constraint, Region, frozen=True, kw_only=True, tag_field="kind", tag=_kind):
    name: str | None = None


class _Global(
    Constraint,
    Struct,
    frozen=True,
    kw_only=True,
    forbid_unknown_fields=True,
    tag_field="kind",
    tag=_kind,
):
    name: str | None = None


class Pin(_Regional, frozen=True):
    """Every cell of a region has one of `tiles`; or the level follows a partly drawn one.

    The drawing is `rows` or `level`, with its corner at `at`. `free` marks the undrawn cells.
    """

    tiles: Selector | None = None
    rows: Rows | None = None
    level: Any = None
    free: str | int | None = None

    def demand(self) -> str:
        if self.tiles is None:
            return "the drawn cells must stay"
        every = "every cell" if self.at is None else "the cell"
        return f"{every} {self.where()} must be {tiles_text(self.tiles)}"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        if sum(given is not None for given in (self.tiles, self.rows, self.level)) != 1:
            raise InputError("give just one of tiles, rows and level")
        if self.tiles is not None:
            yield Allowed.everywhere(self.cells(grid), palette.select(self.tiles))
            return
        if set(self.region_keys()) - {"at"}:
            raise InputError("a drawing takes no region but `at`, its corner")
        drawing = as_level(self.level if self.rows is None else self.rows)
        size = drawing.size + (1,) * (len(grid.size) - len(drawing.size))  # flat is one layer
        cells = grid.numbers[block(grid, self.at or [0] * len(grid.size), size)]
        cells = cells.reshape(drawing.tiles.shape)
        sets, which = _drawn_sets(drawing, cells >= 0, palette, self.free)
        yield Allowed(cells[which >= 0], sets, which[which >= 0])


class Ban(_Regional, frozen=True):
    """No cell of a region has one of `tiles`."""

    tiles: Selector

    def demand(self) -> str:
        if self.at is None:
            return f"no cell {self.where()} may be {tiles_text(self.tiles)}"
        return f"the cell {self.where()} must not be {tiles_text(self.tiles)}"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        yield Allowed.everywhere(self.cells(grid), ~palette.select(self.tiles))


class Count(_Regional, frozen=True):
    """From `min` to `max` cells of a region have one of `tiles`. A share is rounded inward."""

    tiles: Selector
    min: Amount | None = None
    max: Amount | None = None

    def demand(self) -> str:
        amount = _range_text(self.min, self.max)
        if isinstance(self.min, str) or isinstance(self.max, str):
            return f"{amount} of the cells {self.where()} must be {tiles_text(self.tiles)}"
        return f"there must be {amount} of {tiles_text(self.tiles)} {self.where()}"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        if self.min is None and self.max is None:
            raise InputError("give min, max or both")
        cells = self.cells(grid)
        low = 0 if self.min is None else math.ceil(_amount(self.min, len(cells)))
        high = len(cells) if self.max is None else math.floor(_amount(self.max, len(cells)))
        low, high = min(low, len(cells) + 1), min(high, len(cells))
        tiles = palette.select(self.tiles)
        once = pieces.counted_once(tiles, palette)
        # A number counts pieces, and a share their cells.
        by_number = [
            not isinstance(bound, str) for bound in (self.min, self.max) if bound is not None
        ]
        if np.array_equal(once, tiles) or not any(by_number):
            yield primitives.Sum(cells, tiles, low, high)
        elif all(by_number):
            yield primitives.Sum(cells, once, low, high, "such pieces")
        else:
            for bound in ("min", "max"):
                yield from structs.replace(self, **{bound: None}).reduce(palette, grid)


class Connected(_Global, frozen=True):
    """Some cell has one of `tiles`, and all that do form one component."""

    tiles: Selector

    def demand(self) -> str:
        return f"all {tiles_text(self.tiles)} must be connected"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        yield routes.Connected(walking(grid, palette, palette.select(self.tiles)))


class Acyclic(_Global, frozen=True):
    """The cells that have one of `tiles` hold no cycle."""

    tiles: Selector

    def demand(self) -> str:
        return f"{tiles_text(self.tiles)} must form no cycle"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        yield routes.Acyclic(walking(grid, palette, palette.select(self.tiles)))


class Moves(Struct, frozen=True, forbid_unknown_fields=True):
    """A platformer's physics. A jump is its offsets from take-off, with y negative upward."""

    solid: Selector
    jumps: list[list[list[int]]] = []


class Path(_Global, frozen=True, rename={"start": "from", "goal": "to"}):
    """The shortest route over `tiles` from `start` to `goal` has that many steps.

    The problem file calls the ends `from` and `to`. With `reachable=False` there is no route.
    """

    start: Place
    goal: Place
    tiles: Selector | None = None
    min_length: Natural | None = None
    max_length: Natural | None = None
    moves: Moves | None = None
    reachable: bool = True

    def demand(self) -> str:
        ends = (
            f"the one {tiles_text(end)}" if isinstance(end, str | int) else list(end)
            for end in self._ends
        )
        over = "" if self.tiles is None else f" over {tiles_text(self.tiles)}"
        route = "route{} must lead from {} to {}".format(over, *ends)
        if self.min_length is None and self.max_length is None:
            return f"a {route}" if self.reachable else f"no {route}"
        return f"a {route}, the shortest in {_range_text(self.min_length, self.max_length)} steps"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        if not self.reachable and (self.min_length, self.max_length) != (None, None):
            raise InputError("a route that must not exist has no length")
        if self.tiles is not None:
            walkable = palette.select(self.tiles)
        elif self.moves is not None:
            walkable = ~palette.select(self.moves.solid)
        else:
            raise InputError("give the tiles that the route may cross")
        ends = []
        for place in self._ends:
            if isinstance(place, str | int):
                ends.append(routes.End(grid.existing, palette.select(place)))
                walkable = walkable | ends[-1].tiles
                yield primitives.Sum(*ends[-1], 1, 1, f"{tiles_text(place)} cells")
            else:
                ends.append(routes.End(Region(at=place).cells(grid), np.ones(len(palette), bool)))
        if self.moves is None:
            network = walking(grid, palette, walkable)
        else:
            solid = palette.select(self.moves.solid)
            network = platforming(grid, walkable, solid, self.moves.jumps)
        start, goal = ends
        nodes = grid.cells * network.states  # a shortest route has fewer steps
        low = min(_natural(self.min_length or 0, "min_length"), nodes)
        high = self.max_length and min(_natural(self.max_length, "max_length"), nodes)
        yield routes.Route(network, start, goal, low, high, self.reachable)

    @property
    def _ends(self) -> tuple[Place, Place]:
        return self.start, self.goal


class Separation(_Global, frozen=True):
    """A cell of `tiles` and a different one of `other` are at least `distance` steps apart."""

    tiles: Selector
    distance: Natural
    other: Selector | None = None

    def demand(self) -> str:
        other = "each other" if self.other is None else tiles_text(self.other)
        return f"{tiles_text(self.tiles)} must be at least {self.distance} steps from {other}"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        first = palette.select(self.tiles)
        second = first if self.other is None else palette.select(self.other)
        if (distance := min(_natural(self.distance, "distance"), grid.cells)) > 1:
            yield pieces.between_pieces(primitives.Apart(grid, first, second, distance), palette)


class MaxRun(_Global, frozen=True):
    """No straight run of `tiles` along `axes` (by default, all) is longer than `length`."""

    tiles: Selector
    length: Natural
    axes: str | list[str] | None = None

    def demand(self) -> str:
        along = "" if self.axes is None else f" along {' or '.join(self._named_axes)}"
        return f"no run of {tiles_text(self.tiles)}{along} may be longer than {self.length}"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        grid.require_kind(("square", "cube", "hex", "staggered"), "a straight run")
        known = [axis.name for axis in grid.axes]
        tiles, length = palette.select(self.tiles), _natural(self.length, "length")
        for name in known if self.axes is None else self._named_axes:
            if name not in known:
                raise unknown("axis", name, known)
            following = grid.neighbours[:, 2 * known.index(name)]
            runs = [grid.existing]
            going = np.ones(len(grid.existing), bool)
            while len(runs) <= length and going.any():
                runs.append(following[runs[-1]])
                going &= (runs[-1] >= 0) & (runs[-1] != runs[0])  # a ring is as long as its cells
            if going.any():
                yield Nogoods(np.stack(runs, axis=1)[going], np.tile(tiles, (len(runs), 1)))

    @property
    def _named_axes(self) -> list[str]:
        """A string is one name, or letters such as "xy"."""
        if isinstance(self.axes, str) and not set(self.axes) <= set("xyz"):
            return [self.axes]
        return list(self.axes or ())


class Mirror(_Global, frozen=True):
    """The cell opposite along `axis` holds the mirrored tile."""

    axis: Literal["x", "y"]

    def demand(self) -> str:
        return f"the level must be its own mirror image along {self.axis}"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        if self.axis not in MIRRORS:
            raise unknown("axis", self.axis, MIRRORS)
        opposite = grid.opposite(self.axis)
        both = (grid.numbers >= 0) & (opposite >= 0)
        yield primitives.Paired(grid.numbers[both], opposite[both], palette.mirrored(self.axis))


class ForbidBlock(_Global, frozen=True):
    """The block `rows` appears nowhere. `free` marks the cells that match anything."""

    rows: Rows
    free: str | int | None = None

    def demand(self) -> str:
        rows = (row if isinstance(row, str) else ",".join(map(str, row)) for row in self.rows)
        return f"the block {'/'.join(rows)} must not appear"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        drawing = as_level(self.rows)
        sets, which = _drawn_sets(drawing, np.ones(drawing.tiles.shape, bool), palette, self.free)
        if (which < 0).all():
            raise InputError("the block has no tile in it")
        if len(cells := grid.placings(which >= 0)):
            yield Nogoods(cells, sets[which[which >= 0]])


class Check(_Global, frozen=True):
    """A function of a `Level` returns true. For Python only: a problem file never runs code."""

    function: Any

    def demand(self) -> str:
        return f"the check {getattr(self.function, '__name__', 'function')} must pass"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        if not callable(self.function):
            raise InputError("a check needs a Python function of a level")
        yield primitives.Predicate(self.function, grid, palette)


class AspRules(_Global, frozen=True):
    """The user's own rules for clingo have an answer set. Several texts form one program."""

    text: str | list[str]

    def demand(self) -> str:
        return "the ASP rules must hold"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        from girih.models.constraints.asp_rules import AspProgram, require_usable

        texts = tuple(self.text) if isinstance(self.text, list | tuple) else (self.text,)
        for text in texts:
            if not isinstance(text, str):
                raise InputError("give the text of the rules; the option `rules` takes a path")
            require_usable(text, palette)
        yield AspProgram(self.name or "the ASP rules", texts, grid, palette)


@dataclass(frozen=True, eq=False)
class WholePiece(Constraint):
    """No border or hole on those sides cuts a piece. The rules of adjacency see to the rest."""

    piece: str
    sides: Sequence[str]
    name: str | None = None

    def demand(self) -> str:
        return f'each "{self.piece}" must lie whole within the grid'

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        goes_on = np.array([palette.following(side) >= 0 for side in grid.sides])
        goes_on &= palette.select(self.piece) & np.isin(grid.sides, self.sides)[:, None]
        ends = (grid.neighbours[grid.existing] < 0) & goes_on.any(axis=1)
        if (at_end := ends.any(axis=1)).any():
            kinds, which = np.unique(ends[at_end], axis=0, return_inverse=True)
            yield Allowed(grid.existing[at_end], ~(kinds @ goes_on), which.ravel())


@dataclass(frozen=True, eq=False)
class Reduced(Constraint):
    """Primitives as they are, for a solver's question about a part of a problem."""

    primitives: Sequence[Primitive]
    name: str | None = None

    def demand(self) -> str:
        return "a part of the problem must hold"

    def reduce(self, palette: Palette, grid: Grid) -> Iterator[Primitive]:
        return iter(self.primitives)


AnyConstraint = (
    Pin
    | Ban
    | Count
    | Connected
    | Path
    | Acyclic
    | Separation
    | MaxRun
    | Mirror
    | ForbidBlock
    | Check
    | AspRules
)


def _drawn_sets(
    drawing: Level, read: Bools, palette: Palette, free: str | int | None
) -> tuple[Bools, Ints]:
    """The sets of tiles that a drawing names, and which set each cell has; -1 if it is free."""
    markers = FREE_MARKERS if free is None else (canonical_name(free),)
    which = np.where(read, drawing.tiles, -1)
    sets = np.zeros((len(drawing.palette), len(palette)), bool)
    for index in np.unique(which[which >= 0]):
        name = drawing.tile_names[index]
        if free is None and name in markers and name in palette:
            raise InputError(
                f'"{name}" is a tile here, so it cannot mark free cells unasked; '
                "name the marker with `free`"
            )
        if name in markers or (name in FREE_MARKERS and name not in palette):
            which[which == index] = -1
        else:
            sets[index] = palette.select(name)
    return sets, which


def _natural(number: int, what: str) -> int:
    """Constraints built in Python have met no schema."""
    if not isinstance(number, Integral) or number < 0:
        raise InputError(f"{what} must be a whole number from 0, not {number!r}")
    return int(number)


def _amount(amount: Amount, cells: int) -> Fraction:
    if not isinstance(amount, str):
        return Fraction(_natural(amount, 'a count that is not a share such as "35%"'))
    if (share := percentage(amount)) is None:
        raise InputError(f'"{amount}" must be a number of cells, or a share up to "100%"')
    return share * cells


def _range_text(low: Amount | None, high: Amount | None) -> str:
    if low is None or high is None:
        return f"at most {high}" if low is None else f"at least {low}"
    return f"exactly {low}" if low == high else f"{low} to {high}"
