"""Puts objects on a level whose tiles are settled."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from girih.models.constraints.kinds import Constraint
from girih.models.constraints.primitives import Clausal, Primitive, Sum
from girih.models.constraints.routes import Connected
from girih.models.objects import cell_of
from girih.models.problem import ObjectRequirement, Problem
from girih.solvers.backend import Backend, Run
from girih.solvers.objects.ground import drawn_counts
from girih.solvers.objects.likeness import Likeness
from girih.solvers.objects.projection import object_limits
from girih.solvers.objects.room import room_left
from girih.util.arrays import Bools, Ints

_REJECTIONS = 24  # batches in vain, after which a kind stays short


class Placer:
    """One greedy attempt. Kinds go by their numbers in `problem.contents`, from 1.

    Objects are added in batches, and those that break a primitive are taken off again.
    """

    def __init__(
        self,
        problem: Problem,
        tiles: Ints,
        run: Run,
        random: np.random.Generator,
        former: Ints | None = None,
    ) -> None:
        self.problem, self.contents, self.random = problem, problem.contents, random
        self.run, self.tiles = run, tiles.ravel()
        self.level = self.tiles.astype(np.int32)
        """Flat indices into `contents`."""
        self.counts = [0] * (len(self.contents.kinds) + 1)
        self.settled: set[int] = set()
        """The kinds that get no more objects than they must have."""
        self.packs = False
        """Whether objects that keep apart go row by row, which fits far more than chance does."""
        self.solver: Backend | None = None
        """The exact solver that is to choose any new tiles, if the level is its own."""
        self._step = len(problem.palette)
        self.former = former
        """Each cell's kind in the level that is being changed, if there is one."""
        self._limits = problem.derived(object_limits)
        self._standing: dict[bytes, Ints] = {}

    def first_broken(self) -> ObjectRequirement | None:
        requirements = (r for r in self.problem.object_requirements if not r.is_met_by(self.counts))
        return next((one for one in requirements if self._is_broken(one.primitive)), None)

    def put_as_in(self, kinds: Ints) -> bool:
        """On an empty level, each cell's kind. Whether all then holds."""
        cells = np.flatnonzero(kinds)
        self.level[cells] += kinds[cells] * self._step
        self.counts = np.bincount(kinds[cells], minlength=len(self.counts)).tolist()
        return bool(self.contents.legal.take(self.level[cells]).all()) and not self.first_broken()

    def room(self, kind: int) -> Bools:
        """The cells without an object on which `on`, pins and bans let one of a kind stand."""
        room = np.zeros(len(self.level), bool)
        room[self._cells_for(kind)] = True
        for limit in self._limits:
            entries = self.tiles[limit.cells] + kind * self._step
            room[limit.cells] &= limit.tiles[limit.which, entries]
        return room & (self.level < self._step)

    def primitives_of(self, source: Constraint) -> list[Primitive]:
        return [one.primitive for one in self.problem.object_requirements if one.source is source]

    def cells_of(self, kind: int) -> Ints:
        return np.flatnonzero(self.level // self._step == kind)

    def put(self, cells: Ints, kind: int) -> None:
        """On cells that have no object."""
        self.level[cells] += kind * self._step
        self.counts[kind] += len(cells)

    def take(self, cells: Ints) -> None:
        """Off cells that have one."""
        for kind in (self.level[cells] // self._step).tolist():
            self.counts[kind] -= 1
        self.level[cells] = self.tiles[cells]

    def add(
        self, kind: int, number: int, within: Bools | None = None, needed: int | None = None
    ) -> None:
        """Up to so many more, where they break nothing that holds. See `best` for `needed`."""
        most = self.contents.kinds[kind - 1].most
        number = number if most is None else min(number, most - self.counts[kind])
        if number <= 0:
            return
        related = [one.primitive for one in self._related[kind]]
        if not related and within is None:
            cells = self._cells_for(kind)
            self.put(self.best(kind, cells, number, needed), kind)
            return
        tried = np.zeros(len(self.level), bool) if within is None else ~within
        batch, rejections = number, 0
        packs = self.packs and any(isinstance(part, Clausal) for part in related)
        # What must be connected grows from one object.
        is_first = not self.counts[kind] and any(isinstance(part, Connected) for part in related)
        while number and rejections < _REJECTIONS:
            self.run.check_time()
            room = self.room(kind) & ~tried
            for primitive in related:
                room = room_left(primitive, self, kind, room)
            size, is_first = 1 if is_first else min(batch, number), False
            least = size if needed is None else min(needed, size)
            cells = np.flatnonzero(room)
            cells = (
                self._foremost(cells) if packs and least else self.best(kind, cells, size, least)
            )
            if not len(cells):
                return
            kept = self._put_harmless(cells, kind, related)
            number, needed = number - kept, needed and max(needed - kept, 0)
            if not kept:
                tried[cells] |= len(cells) == 1
                batch, rejections = max(len(cells) // 2, 1), rejections + 1

    def retile(self, tiles: Ints) -> None:
        """Other tiles, under the objects that there are."""
        self.level += (tiles.ravel() - self.tiles).astype(np.int32)
        self.tiles = tiles.ravel()
        self._standing.clear()

    def put_pinned(self) -> None:
        """On each cell where a pin leaves no choice but an object."""
        if not self._limits:
            return
        needy = [p.cells[~p.tiles[p.which, self.level[p.cells]]] for p in self._limits]
        if not len(cells := np.unique(np.concatenate(needy))):
            return
        kinds = range(1, len(self.counts))
        odds = np.array([self.room(kind)[cells] for kind in kinds], float)
        if self.former is not None:
            odds *= 1 + 1e9 * np.equal.outer(kinds, self.former[cells])
        chosen = (odds / self.random.standard_exponential(odds.shape)).argmax(axis=0)
        for kind in kinds:
            self.put(cells[(chosen == kind - 1) & (odds[kind - 1] > 0)], kind)

    def put_the_rest(self) -> None:
        """What counts need, from the kind with the least room on; then what is aimed for."""
        kinds = self.contents.kinds
        order = sorted(range(1, len(self.counts)), key=lambda kind: len(self._cells_for(kind)))
        wanted = {kind: self._wanted(kind) for kind in order}
        # An object that only is one end of a route waits for the other, so the ends go first.
        order.sort(key=lambda kind: not (self._related[kind] and wanted[kind] == 1))
        order.sort(key=lambda kind: kinds[kind - 1].models[0].most != 1)  # and so does the player
        is_tight = sum(wanted.values()) > len(self._cells_for(order[0])) // 2
        if is_tight or any(self._related):
            for kind in order:
                self.add(kind, kinds[kind - 1].least - self.counts[kind])
            for total, named in self._sums:
                self._fill(
                    total, [kind for kind in self.random.permutation(order) if kind in named]
                )
        at_once: dict[int, list[int]] = {}  # the objects that nothing steers, by their ground
        for kind in order:
            of = kinds[kind - 1]
            lacking = (of.least if kind in self.settled else wanted[kind]) - self.counts[kind]
            lacking = min(lacking, len(self.level))
            if self._related[kind] or of.surroundings or self.former is not None:
                needed = lacking if of.aim is None else of.aim - self.counts[kind]
                self.add(kind, lacking, needed=min(max(needed, 0), lacking))
            else:
                at_once.setdefault(id(self._cells_for(kind)), []).extend([kind] * lacking)
        for entries in filter(None, at_once.values()):
            cells = self.best(entries[0], self._cells_for(entries[0]), len(entries))
            self.level[cells] += np.array(entries[: len(cells)], np.int32) * self._step
            for kind in entries[: len(cells)]:
                self.counts[kind] += 1

    def put_lacking(self) -> None:
        """What the kinds' counts still need, whatever it breaks: the tiles may yet adapt to it."""
        kinds = list(enumerate(self.contents.kinds, 1))
        if self.random.integers(2):  # either new ground is drawn for them, or new surroundings
            self._standing = dict.fromkeys(
                self.problem.derived(_grounds), self.problem.grid.existing
            )
            for number, kind in kinds:
                self.add(number, kind.least - self.counts[number])
        for number, kind in kinds:
            if (lacking := kind.least - self.counts[number]) > 0:
                self.put(self.best(number, np.flatnonzero(self.room(number)), lacking), number)

    def _fill(self, total: Sum, kinds: Sequence[int]) -> None:
        """Objects may add to a sum, or take from one that leaves them out."""
        for kind in kinds:
            found = total.total(self.level)
            if lacking := max(total.low - found, found - total.high, 0):
                tiles = self.tiles[total.cells]
                before, after = total.tiles[tiles], total.tiles[tiles + kind * self._step]
                helps = np.zeros(len(self.level), bool)
                helps[total.cells] = after > before if found < total.low else after < before
                self.add(kind, lacking, helps)

    def _wanted(self, number: int) -> int:
        kind, undrawn = self.contents.kinds[number - 1], self.problem.objects.undrawn
        if self.former is not None:
            had = int(np.count_nonzero(self.former == number))
            if had or not self._related[number]:
                return max(kind.least, had)
        if not kind.is_declared:
            cells = len(self.problem.grid.existing) if undrawn is None else undrawn.sum()
            return kind.aimed(int(cells), self.counts[number])
        least, most = kind.least, kind.most
        if (had := self.problem.derived(drawn_counts)[number]) > self.counts[number]:
            return max(least, had if most is None else min(had, most))  # a redone part's own
        for total, named in self._sums:
            is_whole = len(total.cells) == len(self.problem.grid.existing)
            if is_whole and named == {number} and not total.tiles[: self._step].any():
                least = max(least, total.low)
                if total.high < len(total.cells):
                    most = total.high if most is None else min(most, total.high)
        if most is None:
            return max(least, 1)
        most = min(most, len(self.level))
        return most if most <= least else int(self.random.integers(least, most + 1))

    def _put_harmless(self, cells: Ints, kind: int, related: Sequence[Primitive]) -> int:
        """Put objects down, take back those that break something, and say how many are left."""
        watched = [part for part in related if isinstance(part, Sum) or not self._is_broken(part)]
        before = self.level.copy()
        self.put(cells, kind)
        for part in watched:
            while len(cells) and len(blamed := self._blamed(part, cells, before)):
                self.run.check_time()
                self.take(blamed)
                cells = np.setdiff1d(cells, blamed)
        return len(cells)

    def _blamed(self, part: Primitive, new: Ints, before: Ints) -> Ints:
        """One new object from each fault; all of them, if a fault has none."""
        if isinstance(part, Sum):
            was, found = part.total(before), part.total(self.level)
            excess = max(found - max(part.high, was), min(part.low, was) - found, 0)
            return new[np.isin(new, part.cells)][:excess]
        is_new = set(new.tolist())
        blamed: set[int] = set()
        for fault in part.faults(self.level):
            # A part that is cut off does not hold the object that blocks the way, but touches it.
            near = fault.cells, self.problem.grid.neighbours[fault.cells].ravel()
            owns = ([cell for cell in cells.tolist() if cell in is_new] for cells in near)
            if not (own := next(filter(None, owns), None)):
                return new
            if blamed.isdisjoint(own):
                blamed.add(own[0])
        return np.array(sorted(blamed), np.intp)

    def best(self, kind: int, cells: Ints, number: int, needed: int | None = None) -> Ints:
        """So many of some cells that have no object. Beyond those `needed`, only good ones."""
        of, objects = self.contents.kinds[kind - 1], self.problem.objects
        needed = number if needed is None else needed
        if self.former is not None and (self.former == kind).any():
            return self._nearest_to_former(kind, self._empty(cells), number)
        if objects.undrawn is not None and not of.is_declared and not self._related[kind]:
            has_moving = self.counts[kind] < self.problem.derived(drawn_counts)[kind]
            cells = cells if has_moving else cells[objects.undrawn[cells]]
        for liked in self._liked(kind):
            if len(own := self._empty(cells[liked[cells]])) >= needed:
                cells = own
            elif len(own):
                short = needed - len(own)
                return np.concatenate([own, self.best(kind, cells[~liked[cells]], short)])
        if of.surroundings:
            return self._likeness.choose(kind, self._empty(cells), number, needed)
        # Few cells have an object, so a few more than are wanted nearly always do.
        for size in (min(2 * number + 8, len(cells)), len(cells)):
            drawn = self._empty(cells[self.random.choice(len(cells), size, replace=False)])
            if len(drawn) >= number:
                break
        return drawn[:number]

    def _liked(self, kind: int) -> Iterator[Bools]:
        """In a drawing, the cells that a new object takes if it can; what matters most first."""
        if self.problem.objects.undrawn is not None:
            yield self.problem.objects.undrawn
        if self.problem.objects.drawn:
            yield self.problem.derived(_uncrowded)
            yield self.contents.usual[kind, self.tiles]

    def _foremost(self, cells: Ints) -> Ints:
        """The first of some cells, if there are any, in the sweep that packs objects."""
        return cells[[self._sweep[cells].argmin()]] if len(cells) else cells

    @cached_property
    def _sweep(self) -> Ints:
        """Each cell's turn, row by row from one of the corners."""
        shape = self.problem.grid.shape
        flipped = tuple(axis for axis in range(len(shape)) if self.random.integers(2))
        return np.flip(np.arange(len(self.level)).reshape(shape), flipped).ravel()

    def _empty(self, cells: Ints) -> Ints:
        return np.asarray(cells[self.level[cells] < self._step])

    @cached_property
    def _likeness(self) -> Likeness:
        return Likeness(self)

    def _nearest_to_former(self, kind: int, cells: Ints, number: int) -> Ints:
        """Those that had such an object, and then the nearest to those that lost theirs."""
        assert self.former is not None
        had = self.former[cells] == kind
        chosen, cells = cells[had][:number].tolist(), self.random.permutation(cells[~had])
        if len(free := cells[self.problem.derived(_uncrowded)[cells]]) >= number - len(chosen):
            cells = free
        lost = np.flatnonzero((self.former == kind) & (self.level // self._step != kind))
        places = self.problem.grid.coordinates
        for cell in np.setdiff1d(lost, chosen)[: min(number - len(chosen), len(cells))]:
            nearest = np.abs(places[cells] - places[cell]).sum(axis=1).argmin()
            chosen.append(cells[nearest])
            cells = np.delete(cells, nearest)
        return np.array([*chosen, *cells[: number - len(chosen)]], np.intp)

    def _cells_for(self, kind: int) -> Ints:
        ground = self.problem.derived(_grounds)[kind]
        if ground not in self._standing:
            self._standing[ground] = np.frombuffer(ground, bool).take(self.tiles).nonzero()[0]
        return self._standing[ground]

    def _is_broken(self, primitive: Primitive) -> bool:
        return next(primitive.faults(self.level), None) is not None

    @cached_property
    def _related(self) -> list[list[ObjectRequirement]]:
        return self.problem.derived(_by_kind)

    @cached_property
    def _sums(self) -> list[tuple[Sum, frozenset[int]]]:
        return [(part, kinds) for part, _, kinds in _stated(self.problem) if isinstance(part, Sum)]


def _grounds(problem: Problem) -> list[bytes]:
    """For each kind, a truth value for each tile that it may stand on, and one for a hole."""
    return [np.append(tiles, False).tobytes() for tiles in problem.contents.legal]


def _uncrowded(problem: Problem) -> Bools:
    """The cells without a drawn object of a kind that the problem does not have."""
    others = (one for one in problem.objects.drawn if one.name not in problem.contents.numbers)
    cells = [cell for one in others if (cell := cell_of(problem.grid, one)) is not None]
    return np.isin(np.arange(problem.grid.cells), cells, invert=True)


def _stated(problem: Problem) -> Iterator[ObjectRequirement]:
    """Not the kinds' own counts, which `add` keeps to by itself."""
    return (one for one in problem.object_requirements if one.source.kind != "objects")


def _by_kind(problem: Problem) -> list[list[ObjectRequirement]]:
    kinds = range(len(problem.objects.kinds) + 1)
    return [[one for one in _stated(problem) if kind in one.kinds] for kind in kinds]
