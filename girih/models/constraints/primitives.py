"""The few things that every constraint reduces to, and that every backend takes.

They speak of cells by number, and of sets of tiles as one truth value for each tile.
A level here is flat, with -1 in its holes. Those about routes are in `routes`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from girih.models.contents import Contents
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.topology.balls import spread
from girih.models.topology.grid import Grid
from girih.util.arrays import Bools, Ints


class Fault(NamedTuple):
    """One place where a primitive does not hold."""

    cells: Ints
    detail: str  # what is found
    placed: bool = True  # whether a message goes on to say where the cells are


class Primitive(ABC):
    """`faults` is all that a new one needs: the verifier and the native search work from it."""

    @abstractmethod
    def faults(self, level: Ints) -> Iterator[Fault]:
        """Every place where the level breaks this."""


def holds(primitives: Iterable[Primitive], level: Ints) -> bool:
    return not any(any(part.faults(level.ravel())) for part in primitives)


class SolverProgram(Primitive):
    """One in a solver's own language. Only the backend on that solver takes it."""


@dataclass(frozen=True, eq=False)
class Allowed(Primitive):
    """`cells[i]` holds a tile of the set `tiles[which[i]]`."""

    cells: Ints
    tiles: Bools  # [set, tile]
    which: Ints

    @classmethod
    def everywhere(cls, cells: Ints, tiles: Bools) -> "Allowed":
        return cls(cells, tiles[None], np.zeros(len(cells), np.int32))

    @classmethod
    def as_in(cls, level: Ints, cells: Ints, palette: Palette) -> "Allowed":
        """Some cells keep the tiles that they have in a level."""
        used, which = np.unique(level.take(cells), return_inverse=True)
        return cls(cells, used[:, None] == np.arange(len(palette)), which)

    def faults(self, level: Ints) -> Iterator[Fault]:
        for cell in self.cells[~self.tiles[self.which, level[self.cells]]]:
            yield Fault(np.array([cell]), "another tile is")


@dataclass(frozen=True, eq=False)
class Sum(Primitive):
    """From `low` to `high` of the cells hold one of the tiles."""

    cells: Ints
    tiles: Bools
    low: int
    high: int
    counted: str = "such cells"  # for messages

    @classmethod
    def trivial(cls, palette: Palette) -> "Sum":
        """One over no cells, which every level meets."""
        return cls(np.zeros(0, np.int64), np.ones(len(palette), bool), 0, 0)

    def total(self, level: Ints) -> int:
        return int(np.count_nonzero(self.tiles.take(level.take(self.cells))))

    def faults(self, level: Ints) -> Iterator[Fault]:
        if not self.low <= (total := self.total(level)) <= self.high:
            cells = self.cells[self.tiles.take(level.take(self.cells))] if total else self.cells
            yield Fault(cells, f"the number of {self.counted} is {total}", placed=False)


class Clausal(Primitive):
    """A primitive that a backend may take as it is, or as the nogoods that say the same."""

    @abstractmethod
    def nogoods(self) -> Iterator["Nogoods"]: ...


@dataclass(frozen=True, eq=False)
class Nogoods(Clausal):
    """In no row of `cells` does every cell hold a tile of its column's set."""

    cells: Ints  # [row, column]; a cell can stand twice in a row
    tiles: Bools  # [column, tile]

    def faults(self, level: Ints) -> Iterator[Fault]:
        rows, last = self.cells, len(self.tiles) - 1
        for columns in ({0, last // 2, last}, range(last + 1)):  # a few rule out most rows
            holds = [self.tiles[column].take(level.take(rows[:, column])) for column in columns]
            rows = rows.compress(np.all(holds, axis=0), axis=0)
        for cells in rows:
            yield Fault(cells, "there is one")

    def nogoods(self) -> Iterator["Nogoods"]:
        yield self


@dataclass(frozen=True, eq=False)
class Runs(Nogoods):
    """The rows are all straight runs of their length through one port, and have one set."""

    port: int


@dataclass(frozen=True, eq=False)
class Paired(Clausal):
    """Where `first[i]` holds tile t, `second[i]` holds `image[t]`; -1 rules t out."""

    first: Ints
    second: Ints
    image: Ints

    def faults(self, level: Ints) -> Iterator[Fault]:
        wrong = self.image.take(level.take(self.first)) != level.take(self.second)
        for pair in np.unique(np.sort([self.first[wrong], self.second[wrong]], axis=0).T, axis=0):
            yield Fault(np.unique(pair), "it is not")

    def nogoods(self) -> Iterator[Nogoods]:
        cells = np.stack([self.first, self.second], axis=1)
        tiles = np.arange(len(self.image))
        for tile, image in enumerate(self.image):
            yield Nogoods(cells, np.stack([tiles == tile, tiles != image]))


@dataclass(frozen=True, eq=False)
class Apart(Clausal):
    """Two different cells, one of each set of tiles, are at least `distance` steps apart."""

    grid: Grid
    first: Bools
    second: Bools
    distance: int

    def faults(self, level: Ints) -> Iterator[Fault]:
        first, second = (np.append(tiles, False)[level] for tiles in (self.first, self.second))
        neighbours = self.grid.neighbours
        pairs = []
        for sources, targets in ((second, first & ~second), (first, second & ~first)):
            if sources.any() and targets.any():
                nearest, _ = spread(neighbours, np.flatnonzero(sources), self.distance - 1)
                close = np.flatnonzero(targets & (nearest[:-1] >= 0))
                pairs.append(np.stack([close, nearest[close]], axis=1))
        # Cells of both sets are too close where the areas nearest to each of them meet too soon.
        nearest, steps = spread(neighbours, np.flatnonzero(first & second), self.distance // 2)
        cells = np.flatnonzero(nearest >= 0)
        for others in neighbours[cells, ::2].T:
            meet = (nearest[others] >= 0) & (nearest[others] != nearest[cells])
            meet &= steps[cells] + 1 + steps[others] < self.distance
            pairs.append(np.stack([nearest[cells[meet]], nearest[others[meet]]], axis=1))
        for pair in np.unique(np.sort(np.concatenate(pairs), axis=1), axis=0):
            yield Fault(pair, "two are closer,")

    def nogoods(self, firsts: Ints | None = None) -> Iterator[Nogoods]:
        """`firsts` are the only cells that may hold a tile of the first set."""
        cells = self.grid.cells
        origins = ends = (self.grid.existing if firsts is None else firsts).astype(np.int64)
        rings = [origins * cells + ends]  # for each distance, its pairs as origin * cells + end
        for _ in range(self.distance - 1):
            steps = self.grid.neighbours[ends]
            reached = (origins[:, None] * cells + steps)[steps >= 0]
            rings = [rings[-1], np.setdiff1d(reached, np.concatenate(rings))]
            origins, ends = np.divmod(rings[-1], cells)
            if not len(ends):
                return
            pairs = np.stack([origins, ends], axis=1)
            if np.array_equal(self.first, self.second):
                pairs = pairs[origins < ends]
            yield Nogoods(pairs, np.stack([self.first, self.second]))


@dataclass(frozen=True, eq=False)
class Predicate(Primitive):
    """A user's function accepts the level. Nothing is known of it until the level is whole."""

    accepts: Callable[[Level], object]
    grid: Grid
    palette: Palette

    def faults(self, level: Ints) -> Iterator[Fault]:
        palette, cells = self.palette, level.reshape(self.grid.shape).copy()
        if isinstance(palette, Contents):
            whole = palette.level(self.grid, cells)
        else:
            whole = Level.on(self.grid, cells, palette)
        if not self.accepts(whole):
            yield Fault(np.zeros(0, np.intp), "it rejects the level")
