"""A problem's constraints, cut into the smallest parts that an explanation can name."""

from collections.abc import Iterator

import numpy as np

from girih.analysis.explain.explanation import Entry
from girih.models.constraints.kinds import Constraint, Pin, Reduced
from girih.models.constraints.play import Reach
from girih.models.constraints.primitives import Allowed, Primitive, Sum
from girih.models.constraints.routes import Route
from girih.models.problem import Problem
from girih.models.tiles.palette import tiles_text
from girih.models.topology.balls import spread
from girih.models.topology.grid import Grid, places_text
from girih.models.topology.regions import as_level
from girih.util.arrays import Bools, Ints, group

_NEAR = 16  # steps


class Assumptions:
    """Each cell of a pin or ban is an assumption, and so is each other constraint as a whole.

    They are numbered with the cells first, in the order of their constraints.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        limits = [(part, by) for part, by in problem.requirements if isinstance(part, Allowed)]
        limits = [(_nearest_first(part, limits, problem.grid), by) for part, by in limits]
        self._wholes: dict[int, list[Primitive]] = {}  # by the constraint's identity
        wholes = {}
        others = [one for one in problem.requirements if not isinstance(one.primitive, Allowed)]
        for part, source in [*others, *(one[:2] for one in problem.object_requirements)]:
            self._wholes.setdefault(id(source), []).append(part)
            wholes[id(source)] = source
        self._sources = [source for _, source in limits] + list(wholes.values())
        self._sizes = [len(part.cells) for part, _ in limits] + [1] * len(wholes)
        self.source = np.repeat(np.arange(len(self._sizes)), self._sizes)
        """The constraint of each assumption, as a number that never falls."""

        none = Allowed.everywhere(np.zeros(0, np.intp), np.ones(len(problem.palette), bool))
        parts = [none, *(part for part, _ in limits)]
        self._cells = np.concatenate([part.cells for part in parts])
        self._sets, numbers = np.unique(
            np.concatenate([part.tiles for part in parts]), axis=0, return_inverse=True
        )
        firsts = np.cumsum([0, *(len(part.tiles) for part in parts)])[:-1]
        which = [first + part.which for first, part in zip(firsts, parts, strict=True)]
        self._which = numbers.ravel()[np.concatenate(which)]
        # A primitive may name a cell only once, so those on the same cell go in different layers.
        starts, members = group(self._cells, problem.grid.cells)
        self._layer = np.empty(len(members), np.intp)
        self._layer[members] = np.arange(len(members)) - starts[self._cells[members]]

    def __len__(self) -> int:
        return len(self.source)

    def keeping(self, kept: Ints) -> Problem:
        """The problem with just these assumptions."""
        limits, wholes = self._split(kept)
        layers = (limits[self._layer[limits] == n] for n in np.unique(self._layer[limits]))
        parts = [Allowed(self._cells[layer], self._sets, self._which[layer]) for layer in layers]
        return self.problem.with_only([Reduced(parts), *wholes])

    def allowed_tiles(self, kept: Ints) -> dict[int, Bools]:
        """The tiles that some assumptions leave to each cell that they limit."""
        allowed: dict[int, Bools] = {}
        for one in self._split(kept)[0]:
            cell, tiles = int(self._cells[one]), self._sets[self._which[one]]
            allowed[cell] = tiles & allowed.get(cell, tiles)
        return allowed

    def told(self, kept: Ints) -> Iterator[Entry]:
        """Some assumptions in the user's words."""
        limits, wholes = self._split(kept)
        for number in np.unique(self.source[limits]):
            source, own = self._sources[number], limits[self.source[limits] == number]
            own = own[np.argsort(self._cells[own])]
            if isinstance(source, Pin) and source.tiles is None:
                yield from self._drawn(source, own)
                continue
            cells = self.problem.grid.positions(self._cells[own])
            part = f", in particular {places_text(cells)}" if len(own) < self._sizes[number] else ""
            yield Entry(source.kind, source.describe() + part, cells, source)
        for source in wholes:
            named = {int(cell) for part in self._wholes[id(source)] for cell in self._named(part)}
            cells = self.problem.grid.positions(sorted(named))
            yield Entry(source.kind, source.describe(), cells, source)

    def _split(self, kept: Ints) -> tuple[Ints, list[Constraint]]:
        on_cell = kept < len(self._cells)
        return kept[on_cell], [self._sources[number] for number in self.source[kept[~on_cell]]]

    def _drawn(self, drawing: Pin, kept: Ints) -> Iterator[Entry]:
        palette, level = (
            self.problem.palette,
            drawing.level if drawing.rows is None else drawing.rows,
        )
        written = filter(palette.knows, np.unique(as_level(level).names).tolist())
        selections = {palette.select(name).tobytes(): name for name in written}
        for which in dict.fromkeys(self._which[kept].tolist()):
            cells = self.problem.grid.positions(self._cells[kept[self._which[kept] == which]])
            names = [self.problem.tile_names[tile] for tile in np.flatnonzero(self._sets[which])]
            if len(names) > 1 and (tag := selections.get(self._sets[which].tobytes())):
                names = [tag]
            said = f"{tiles_text([*names])} is drawn at {places_text(cells)}"
            said = f"{drawing.name} ({said})" if drawing.name else said
            yield Entry("pin", said, cells, drawing)

    def _named(self, part: Primitive) -> Iterator[int]:
        """The cells that a constraint singles out: a count's region, and a route's ends."""
        regions = [part.cells] if isinstance(part, Sum | Allowed) else []
        if isinstance(part, Route):
            regions = [part.start.cells, part.goal.cells]
        elif isinstance(part, Reach):
            regions = [part.start.cells]
        for cells in regions:
            if len(cells) < len(self.problem.grid.existing):
                yield from cells


def _nearest_first(limit: Allowed, limits: list[tuple[Allowed, Constraint]], grid: Grid) -> Allowed:
    """Its cells, nearest to smaller pins first. The last go first, so a clash stays compact."""
    others = [other.cells for other, _ in limits if len(other.cells) < len(limit.cells)]
    if not others:
        return limit
    nearest, steps = spread(grid.neighbours, np.concatenate(others), _NEAR)
    order = np.argsort(np.where(nearest >= 0, steps, _NEAR + 1)[limit.cells], kind="stable")
    return Allowed(limit.cells[order], limit.tiles, limit.which[order])
