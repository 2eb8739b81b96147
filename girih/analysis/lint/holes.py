"""`unfillable-hole`: the fewest neighbours, legal together, between which no tile fits."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import combinations, filterfalse, islice
from operator import and_

import numpy as np

from girih.analysis.lint.findings import Finding, Severity, Skipped
from girih.analysis.lint.subject import Subject
from girih.models.rules.authored import sides_of
from girih.models.tiles.poses import compose, posed_side, ring_of, ring_poses
from girih.models.tiles.tile import Edge, Tile
from girih.models.tiles.wang import WangLabel
from girih.reports.lint import Figure
from girih.util.arrays import Bools, Ints
from girih.util.words import listed, named

MOST_HOLES = 8
_MOST_CANDIDATES = 100_000  # besides those that a fill has met
_SIMULATED_SIDE = {2: 48, 3: 14}  # by dimensions
_SIMULATIONS = 4
_STEP_WORK = 40  # what trying one more neighbour costs
_MOST_TURNED = 2048  # tiles; the tables that show a symmetry are tiles × tiles
_MOST_PAIRS = 2**24  # of labels and tiles on one side

Symmetry = tuple[list[int], Ints]
"""A pose that leaves the rules as they are: where each port and each tile goes."""

Hole = tuple[tuple[int, int], ...]
"""Ports in order, each with the label that the neighbour there shows to the gap."""


class _Gap:
    """A cell without a tile, in a ring of others. Sets of tiles are the bits of an integer."""

    def __init__(self, subject: Subject) -> None:
        self.subject, relations = subject, subject.relations
        whole = subject.square(1)
        self.cell = int(whole.slots.cells(np.array(whole.centre))[0])
        grid = whole.problem.grid
        self.patch = subject.patch(grid.size, mask=grid.numbers != self.cell)
        self.slots: list[int] = self.patch.slots.owner[grid.neighbours[self.cell]].tolist()
        self.everything = _bits(subject.live)
        self.fitting = [
            {
                label: _bits(subject.beside(port ^ 1, self.showing(port, label)) & subject.live)
                for label in np.unique(relation.far[subject.live]).tolist()
            }
            for port, relation in enumerate(relations)
        ]
        """By port and label: the live tiles that may stand in the gap."""
        inside = (subject.palette.following(subject.facing(side)) >= 0 for side in subject.sides)
        self._inside = {
            (port, label)
            for port, (relation, tiles) in enumerate(zip(relations, inside, strict=True))
            for label in relation.far[subject.live & tiles[subject.rules.blocks[:, 0]]].tolist()
        }

    def showing(self, port: int, label: int) -> Bools:
        return np.asarray(self.subject.live & (self.subject.relations[port].far == label))

    def pins(self, hole: Hole) -> dict[int, Bools]:
        pins = dict.fromkeys(range(len(self.patch.slots)), self.subject.live)
        return pins | {self.slots[port]: self.showing(port, label) for port, label in hole}

    def fillers(self, hole: Hole) -> int:
        return reduce(and_, (self.fitting[port][label] for port, label in hole), self.everything)

    def cuts_piece(self, hole: Hole) -> bool:
        """Whether the gap lies within a piece, where no new tile could go."""
        return not self._inside.isdisjoint(hole)

    def is_least(self, hole: Hole) -> bool:
        """Whether nothing fills it, but something does without any one neighbour."""
        return not self.fillers(hole) and all(map(self.fillers, combinations(hole, len(hole) - 1)))

    def labels_round(self, patterns: Ints) -> Hole:
        relations = enumerate(self.subject.relations)
        return tuple((port, int(part.far[patterns[self.slots[port]]])) for port, part in relations)


def holes(subject: Subject) -> Iterator[Finding]:
    subject.require_plane()
    subject.require_live()
    if subject.rules.overlapping:
        raise Skipped("patterns overlap, so there is no one tile to draw")
    if subject.rules.is_map:
        raise Skipped("a map's pairs are learnt, and its tiles are not meant to close every gap")
    if max(max(part.label_counts) for part in subject.relations) * len(subject.live) > _MOST_PAIRS:
        raise Skipped("there are too many tiles with different neighbours")
    gap = _Gap(subject)
    met, cells = _met_holes(gap)
    subject.budget.left //= 2
    spare = subject.budget.left
    smallest = list(islice(filterfalse(gap.cuts_piece, _all_holes(gap)), _MOST_CANDIDATES))
    subject.budget.undecided += len(smallest) == _MOST_CANDIDATES
    candidates = sorted(
        {*filterfalse(gap.cuts_piece, met), *smallest},
        key=lambda hole: (-met[hole], len(hole), hole),
    )
    subject.budget.left = max(subject.budget.left, 0) + spare
    symmetries = _symmetries(subject)
    found: list[tuple[Hole, Ints, set[Hole]]] = []
    covered: set[Hole] = set()
    for number, hole in enumerate(candidates):
        if subject.budget.left <= 0:
            subject.budget.undecided += len(set(candidates[number:]) - covered)
            break
        if hole in covered or (patterns := gap.patch.fill(gap.pins(hole)).patterns) is None:
            continue
        # The tile that fits this ring, and its turned copies, close these holes as well.
        rings = _turned(gap, gap.labels_round(patterns), symmetries)
        closed = {part for ring in rings for part in _least_parts(gap, ring)} - covered
        covered |= closed
        found.append((hole, patterns, closed))
        if len(found) > MOST_HOLES:
            break
    counts = [sum(met[part] for part in closed) for _, _, closed in found]
    for index in np.argsort(np.negative(counts), kind="stable")[:MOST_HOLES]:
        hole, patterns, _ = found[index]
        yield _finding(gap, hole, patterns, (counts[index], cells), len(found) > MOST_HOLES)


def _all_holes(gap: _Gap) -> Iterator[Hole]:
    """The least holes whose neighbours suit each other in pairs, the smallest first."""
    subject, budget = gap.subject, gap.subject.budget
    ports, slots = range(len(subject.relations)), np.array(gap.slots)
    suited: dict[tuple[int, int], list[set[int]]] = {}
    for port in ports:
        for label in gap.fitting[port] if budget.left > 0 else ():
            if (rows := gap.patch.narrowed(gap.pins(((port, label),)), slots)) is not None:
                suited[port, label] = [
                    set(relation.far[row].tolist())
                    for relation, row in zip(subject.relations, rows, strict=False)
                ]

    def extended(
        hole: Hole, rest: tuple[int, ...], fillers: int, without: list[int]
    ) -> Iterator[Hole]:
        """`without` has the fillers that there would be without each neighbour."""
        port, fitting = rest[0], gap.fitting[rest[0]]
        labels = set(fitting).intersection(*(suited[side][port] for side in hole))
        budget.left -= _STEP_WORK * (1 + len(labels))
        budget.run.check_time()
        for label in sorted(labels) if budget.left > 0 else ():
            left = fillers & fitting[label]
            if (port, label) not in suited or bool(left) != (len(rest) > 1):
                continue
            others = [*(tiles & fitting[label] for tiles in without), fillers]
            if left not in others:  # or one neighbour rules out nothing more
                longer = (*hole, (port, label))
                yield from extended(longer, rest[1:], left, others) if left else [longer]

    for size in range(2, len(ports) + 1):
        for chosen in combinations(ports, size):
            yield from extended((), chosen, gap.everything, [])
    budget.undecided += budget.left <= 0


def _met_holes(gap: _Gap) -> tuple[Counter[Hole], int]:
    """The holes that a fill leaves if it sees only a cell's neighbours, and the cells it tried."""
    subject, chance = gap.subject, random.Random(0)
    grid = subject.patch(subject.size(_SIMULATED_SIDE[subject.dimensions])).problem.grid
    neighbours = grid.neighbours[:, : len(subject.relations)].tolist()
    shown = [relation.far.tolist() for relation in subject.relations]
    weights = np.maximum(subject.rules.weights, subject.rules.weights.max() * 1e-9 or 1)
    options: dict[int, tuple[list[int], list[float]]] = {}
    rings: Counter[Hole] = Counter()
    for _ in range(_SIMULATIONS):
        subject.budget.run.check_time()
        level, front = [-1] * (grid.cells + 1), [int(chance.random() * grid.cells)]
        reached = {-1, *front}
        while front:
            cell = front.pop(int(chance.random() * len(front)))
            front += [other for other in neighbours[cell] if other not in reached]
            reached.update(neighbours[cell])
            beside = enumerate(level[other] for other in neighbours[cell])
            ring = tuple((port, shown[port][tile]) for port, tile in beside if tile >= 0)
            if not (fillers := gap.fillers(ring)):
                rings[ring] += 1
                continue
            if fillers not in options:
                tiles = _members(fillers, len(weights))
                options[fillers] = tiles.tolist(), np.cumsum(weights[tiles]).tolist()
            level[cell] = chance.choices(options[fillers][0], cum_weights=options[fillers][1])[0]
    met: Counter[Hole] = Counter()
    for ring, times in rings.items():
        met[next(_least_parts(gap, ring))] += times
    return met, _SIMULATIONS * grid.cells


def _least_parts(gap: _Gap, ring: Hole) -> Iterator[Hole]:
    for size in range(1, len(ring) + 1):
        yield from filter(gap.is_least, combinations(ring, size))


def _symmetries(subject: Subject) -> list[Symmetry]:
    tiles = [subject.tile(pattern) for pattern in range(len(subject.live))]
    variant = {(tile.stem, pose): index for index, tile in enumerate(tiles) for pose in tile.poses}
    ring, found = ring_of(subject.sides), []
    if ring is None or len(tiles) > _MOST_TURNED:
        return []
    tables = [relation.table() for relation in subject.relations]
    for pose in ring_poses(ring):
        ports = [subject.sides.index(posed_side(side, pose)) for side in subject.sides]
        keys = [(tile.stem, compose(pose, tile.poses[0])) for tile in tiles]
        moved = np.array([variant.get(key, index) for index, key in enumerate(keys)])
        if (subject.live[moved] == subject.live).all() and all(
            (tables[port][np.ix_(moved, moved)] == table).all()
            for port, table in zip(ports, tables, strict=True)
        ):
            found.append((ports, moved))
    return found


def _turned(gap: _Gap, ring: Hole, symmetries: list[Symmetry]) -> set[Hole]:
    relations, turned = gap.subject.relations, {ring}
    tiles = [int(gap.showing(port, label).argmax()) for port, label in ring]
    for ports, moved in symmetries:
        labels = [
            int(relations[to].far[moved[tile]]) for to, tile in zip(ports, tiles, strict=True)
        ]
        turned.add(tuple(sorted(zip(ports, labels, strict=True))))
    return turned


def _finding(gap: _Gap, hole: Hole, patterns: Ints, met: tuple[int, int], more: bool) -> Finding:
    subject = gap.subject
    beside = dict(zip(subject.sides, map(subject.tile, patterns[gap.slots]), strict=False))
    round_it = {side: beside[side] for side in sides_of(subject.grid.axes) if side in beside}
    closing = {subject.sides[port]: round_it[subject.sides[port]].name for port, _ in hole}
    edges = {
        side: tile.edges[subject.facing(side)]
        for side, tile in round_it.items()
        if subject.facing(side) in tile.edges
    }
    cells = gap.patch.slots.cells(np.array([gap.slots[port] for port, _ in hole])).ravel().tolist()
    greedy = subject.report.greedy
    between = listed(_placed(name, side) for side, name in closing.items())
    return Finding(
        "unfillable-hole",
        Severity.WARNING if greedy and greedy.contradictions else Severity.NOTE,
        f"nothing fits a cell with {between}; a fill without lookahead left {met[0]:,} such "
        f"holes in {met[1]:,} cells" + f" (one of the {MOST_HOLES} worst; there are more)" * more,
        list(dict.fromkeys(closing.values())),
        _remedy(subject, round_it, edges, closing),
        {
            "neighbours": closing,
            "edges": {side: list(edge) for side, edge in edges.items()},
            "met": met[0],
            "cells": met[1],
        },
        [Figure(gap.patch.level(patterns), "the gap", [gap.cell, *cells])],
    )


def _remedy(
    subject: Subject,
    round_it: Mapping[str, Tile],
    edges: Mapping[str, Edge],
    closing: Iterable[str],
) -> str:
    """`edges` are those of the tile that is lacking; on the `closing` sides they make the hole."""
    if not edges:
        pairs = (_placed(tile.name, side) for side, tile in round_it.items())
        return f"draw a tile, or add rules for one, that may have {listed(pairs)}"
    live = map(subject.tile, np.flatnonzero(subject.live))
    if drawn := [
        tile.name for tile in live if all(tile.edges.get(at) == edges.get(at) for at in closing)
    ]:
        return f"the edges of {named(drawn, 'or')} fit, but other rules keep it out: loosen them"
    if (label := subject.palette[0].wang) and label.wang_set.sides == 4:
        return f"draw a tile with the label {_wang_id(label, edges)}"
    texts = (f'{side} "{",".join(edge)}"' for side, edge in edges.items())
    return f"draw a tile with the edges {listed(texts)}"


def _placed(name: str, side: str) -> str:
    return f'"{name}" ' + {"up": "above", "down": "below"}.get(side, f"to the {side}")


def _wang_id(like: WangLabel, edges: Mapping[str, Edge]) -> str:
    """The id, as Tiled writes it, of a tile with these edges."""
    colours = ["0"] * 8
    for side, places in WangLabel(like.wang_set, tuple(range(8))).edges.items():
        for place, colour in zip(places, edges.get(side, ()), strict=False):
            colours[int(place)] = colour
    return ",".join(colours)


def _bits(members: Bools) -> int:
    return int.from_bytes(np.packbits(members, bitorder="little").tobytes(), "little")


def _members(bits: int, count: int) -> Ints:
    packed = np.frombuffer(bits.to_bytes(count // 8 + 1, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little"))
