"""Turns slots, their relations and primitives into a formula."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from girih.encodings import networks
from girih.encodings.candidates import Candidates
from girih.encodings.formula import FALSE, FIRST_OPTION, TRUE, Formula
from girih.encodings.loops import add_loops
from girih.encodings.ragged import Ragged
from girih.models.constraints.changes import Changes
from girih.models.constraints.loops import Loops
from girih.models.constraints.play import NoTraps, Pace, Reach
from girih.models.constraints.primitives import Apart, Clausal, Nogoods, Primitive, Sum
from girih.models.constraints.routes import Acyclic, Connected, Route
from girih.models.constraints.stages import Detours, Zones
from girih.models.rules.relation import Relation
from girih.models.slots import Slots
from girih.util.arrays import Bools, Ints, group

_ON_NETWORKS: dict[type[Primitive], Callable[[Formula, networks.Holds, Any], None]] = {
    Connected: networks.add_connected,
    Acyclic: networks.add_acyclic,
    Loops: add_loops,
    Route: networks.add_route,
    Reach: networks.add_reach,
    NoTraps: networks.add_no_traps,
    Pace: networks.add_pace,
    Zones: networks.add_zones,
    Detours: networks.add_detours,
}
ENCODED: tuple[type, ...] = (Sum, Changes, Clausal, *_ON_NETWORKS)


class Builder:
    """Starts with the rules between neighbours; `add` brings the primitives."""

    def __init__(
        self, slots: Slots, candidates: Candidates, on_growth: Callable[[int], None] | None = None
    ) -> None:
        self.slots, self.candidates = slots, candidates
        places = candidates.open_places
        variables = np.arange(len(places.values)) + FIRST_OPTION
        self.formula = Formula(Ragged(places.lengths, variables), on_growth, candidates.local)
        self._literals = np.full(len(candidates.patterns.values), TRUE)
        self._literals[places.values] = self.formula.fresh(len(variables))
        self._holds: dict[bytes, Ints] = {}
        for link, near, far in open_edges(slots, candidates):
            self._relate(slots.relations[link], near, far)

    def add(self, primitive: Primitive) -> None:
        """One of the `ENCODED`."""
        match primitive:
            case Sum():
                self.formula.require_sum(
                    self.holds(primitive.cells, primitive.tiles), primitive.low, primitive.high
                )
            case Changes():
                self.formula.require_sum(self.changed(primitive), 0, primitive.most)
            case Apart():
                cells = self.slots.grid.existing
                self._forbid(primitive.nogoods(cells[self.holds(cells, primitive.first) != FALSE]))
            case Clausal():
                self._forbid(primitive.nogoods())
            case _:
                kind = next(kind for kind in _ON_NETWORKS if isinstance(primitive, kind))
                _ON_NETWORKS[kind](self.formula, self.holds, primitive)

    def holds(self, cells: Ints, tiles: Bools) -> Ints:
        """For each cell, a literal that says that it has one of the tiles."""
        if tiles.tobytes() not in self._holds:
            self._holds[tiles.tobytes()] = np.zeros(self.slots.grid.cells, np.int64)
        known = self._holds[tiles.tobytes()]
        wanted = np.zeros(len(known), bool)
        wanted[cells] = True
        new = np.flatnonzero(wanted & (known == 0))
        if len(new):
            places = self.candidates.patterns.places(self.slots.owner[new])
            rows, patterns = places.owners, self.candidates.patterns.values[places.values]
            kept = tiles[self.slots.rules.blocks[patterns, self.slots.owner_offset[new][rows]]]
            sizes = np.bincount(rows[kept], minlength=len(new))
            members = Ragged(sizes, self._literals[places.values[kept]])
            known[new] = self._unite(members, (sizes == places.lengths) & (sizes > 0))
        return known[cells]

    def changed(self, changes: Changes) -> Ints:
        """For each cell of the original, a literal that says that it has another tile."""
        parts = changes.by_tile(len(self.slots.rules.palette))
        return np.concatenate([self.holds(*part) for part in parts])

    def option_names(self) -> Iterator[tuple[int, str]]:
        """Variables, each with the cells that it settles as a JSON list of `[x, y, tile]`."""
        slots, patterns = self.slots, self.candidates.patterns
        existing, names = slots.grid.existing, slots.rules.palette.names
        settled: dict[int, list[list[int | str]]] = {TRUE: []}
        places = patterns.places(slots.owner[existing])
        cells = existing[places.owners]
        tiles = slots.rules.blocks[patterns.values[places.values], slots.owner_offset[cells]]
        variables = self._literals[places.values].tolist()
        for variable, at, tile in zip(variables, slots.grid.positions(cells), tiles, strict=True):
            settled.setdefault(variable, []).append([*at, names[tile]])
        for variable, entries in settled.items():
            yield variable, json.dumps(entries)

    def _forbid(self, parts: Iterable[Nogoods]) -> None:
        for nogoods in parts:
            columns = map(self.holds, nogoods.cells.T, nogoods.tiles)
            self.formula.require(-np.stack(list(columns), axis=1))

    def _relate(self, relation: Relation, near: Ints, far: Ints) -> None:
        """Each side of an edge shows one label, and it needs a partner on the other side."""
        near_count, far_count = relation.label_counts
        firsts, seconds = relation.pairs.T
        shown = self._unite(*self._by_label(near, relation.near)).reshape(-1, near_count)
        members, whole = self._by_label(far, relation.far)
        if len(set(firsts)) == len(set(seconds)) == len(firsts):
            # Labels match one to one, so both sides can share a variable.
            self.formula.require(-np.delete(shown, firsts, axis=1).reshape(-1, 1))
            heads = np.full((len(far), far_count), FALSE)
            heads[:, seconds] = shown[:, firsts]
            self._tie(heads.ravel(), members, whole)
            return
        facing = self._unite(members, whole).reshape(-1, far_count)
        for own, other, labels, partners in (
            (shown, facing, firsts, seconds),
            (facing, shown, seconds, firsts),
        ):
            starts, pairs = group(labels, own.shape[1])
            counts = np.diff(starts)
            for count in np.unique(counts[counts < other.shape[1]]):
                edges, shows = np.nonzero((own != FALSE) & (counts == count))
                fitting = partners[pairs[starts[shows, None] + np.arange(count)]]
                supports = other[edges[:, None], fitting]
                self.formula.require(np.column_stack([-own[edges, shows], supports]))

    def _by_label(self, slots: Ints, labels: Ints) -> tuple[Ragged, Bools]:
        """For each slot and label, the patterns that show it, and whether that is all of them."""
        count = int(labels.max()) + 1
        places = self.candidates.patterns.places(slots)
        keys = places.owners * count + labels[self.candidates.patterns.values[places.values]]
        sizes = np.bincount(keys, minlength=len(slots) * count)
        members = self._literals[places.values[np.argsort(keys, kind="stable")]]
        return Ragged(sizes, members), sizes == np.repeat(places.lengths, count)

    def _unite(self, members: Ragged, whole: Bools) -> Ints:
        """A literal for each row of patterns of one slot, that holds if one of them is chosen."""
        heads = np.where(whole, TRUE, FALSE)
        single, several = (members.lengths == 1) & ~whole, (members.lengths > 1) & ~whole
        heads[single] = members.values[members.starts[single]]
        heads[several] = self.formula.fresh(np.count_nonzero(several))
        self.formula.define(self.formula.unions, heads[several], members.only(several))
        return heads

    def _tie(self, heads: Ints, members: Ragged, whole: Bools) -> None:
        empty = members.lengths == 0
        self.formula.require(np.concatenate([heads[whole], -heads[empty]])[:, None])
        rest = ~whole & ~empty
        self.formula.define(self.formula.ties, heads[rest], members.only(rest))


def open_edges(slots: Slots, candidates: Candidates) -> Iterator[tuple[int, Ints, Ints]]:
    """By link, the pairs of neighbours that a relation binds and that are not both decided."""
    is_open = candidates.patterns.lengths > 1
    rank, port = np.nonzero(slots.neighbours[candidates.order] >= 0)
    near = candidates.order[rank]
    far, links = slots.neighbours[near, port], slots.links[near, port]
    once = ((port % 2 == 0) | ~is_open[far]) & (candidates.patterns.lengths[far] > 0)
    for link in np.unique(links[once]).tolist():
        if not slots.relations[link].is_free:
            yield link, near[once & (links == link)], far[once & (links == link)]
