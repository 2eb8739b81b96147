"""The slow twin on hex, staggered, cube and graph grids. It shares no code with girih."""

import cmath
import math
from functools import cached_property
from itertools import product
from types import MappingProxyType

from tests.brute import COMPASS, OPPOSITE, STEPS, Brute

POINTED = ("northeast", "east", "southeast", "southwest", "west", "northwest")
FLAT = ("north", "northeast", "southeast", "south", "southwest", "northwest")


class ShiftedBrute(Brute):
    """Goes by where cells are on the screen, as complex numbers; neighbours are 1 apart."""

    def __init__(self, spec):
        self.stagger = spec["grid"]["stagger"]
        self.by_rows = self.stagger[0] == "y"
        if spec["grid"]["kind"] == "staggered":
            self.compass, first, self.spacing = COMPASS, -45, (2**0.5, 0.5**0.5)
        else:
            self.compass, first = (POINTED, -60) if self.by_rows else (FLAT, -90)
            self.spacing = (1, 0.75**0.5)
            straight = {"x": "east"} if self.by_rows else {"y": "south"}
            slanted = ("southeast", "southwest" if self.by_rows else "northeast")
            self.axes = straight | {side: side for side in slanted}
        self.turn = cmath.rect(1, 2 * math.pi / len(self.compass))
        start = cmath.rect(1, math.radians(first))
        self.steps = {side: start * self.turn**k for k, side in enumerate(self.compass)}
        super().__init__(spec)

    def shift(self, line):
        return 0.5 * (line % 2 == self.stagger.endswith("odd"))

    def centre(self, cell):
        along, line = cell if self.by_rows else cell[::-1]
        place = (along + self.shift(line)) * self.spacing[0], line * self.spacing[1]
        return complex(*place if self.by_rows else place[::-1])

    def cell_at(self, point):
        along, line = (point.real, point.imag) if self.by_rows else (point.imag, point.real)
        line = round(line / self.spacing[1])
        along = round(along / self.spacing[0] - self.shift(line))
        return (along, line) if self.by_rows else (line, along)

    def beyond(self, cell, step):
        return self.at(self.cell_at(self.centre(cell) + step), 0, 0)

    def links(self, cell):
        half = len(self.compass) // 2
        return [
            (side, self.beyond(cell, self.steps[side]), self.compass[k - half])
            for k, side in enumerate(self.compass)
        ]

    def words(self, side):
        if self.compass == COMPASS:
            return super().words(side)
        return [
            side,
            *["left-of"] * (side == "east" or (self.compass == FLAT and "east" in side)),
        ] + ["above"] * (side == "south" or (self.compass == POINTED and "south" in side))

    def figures(self, offsets):
        """What the example has under some offsets, at every place and in every pose."""
        rows, symmetry = self.sample["rows"], self.sample.get("symmetry", "none")
        example, width, height = self.drawn(rows), len(rows[0]), len(rows)
        turns = range(len(self.compass) if symmetry in ("rotate", "all") else 1)
        flips = (False, True) if symmetry in ("mirror", "all") else (False,)
        for k, flip, place in product(turns, flips, product(range(-5, 10), repeat=2)):
            posed = [self.turn**k * (-at.conjugate() if flip else at) for at in offsets]
            cells = [self.cell_at(self.centre(place) + at) for at in posed]
            if self.sample.get("wrap_input"):
                cells = [(x % width, y % height) for x, y in cells]
            names = self.turned_names[k, flip]
            if "!" not in (figure := tuple(names.get(example.get(cell)) for cell in cells)):
                yield figure

    @cached_property
    def turned_names(self):
        """What each tile is when read along sides that are turned so often, and flipped."""
        found = {}
        for k, flip in product(range(len(self.compass)), (False, True)):
            images = {}
            for side, step in self.steps.items():
                read = self.turn**k * (-step.conjugate() if flip else step)
                images[min(self.steps, key=lambda other: abs(self.steps[other] - read))] = side
            found[k, flip] = {name: self.turned(name, images) or "!" for name in self.names}
        return found

    @cached_property
    def seen_pairs(self):
        return {side: set(self.figures([0j, step])) for side, step in self.steps.items()}

    def seen_pair(self, a, side, b):
        return (a, b) in self.seen_pairs[side]

    def place_windows(self):
        if self.sample.get("model") == "adjacent":
            return
        sides = {POINTED: ("east", "southeast"), FLAT: ("southeast", "south")}
        across, down = map(self.steps.get, sides.get(self.compass, ("east", "south")))
        offsets = [i * across + j * down for i, j in product(range(self.sample["n"]), repeat=2)]
        patterns = set(self.figures(offsets))
        for corner in product(range(-5, 10), repeat=2):
            cells = [self.beyond(corner, at) for at in offsets]
            if set(cells) & set(self.cells) and corner == self.at(corner, 0, 0):
                yield cells, patterns

    def opposite(self, cell, axis):
        """About the middle of the middle row or column."""
        x, y = self.width // 2, self.height // 2
        ends = [(0, y), (self.width - 1, y)] if axis == "x" else [(x, 0), (x, self.height - 1)]
        twice, point = sum(map(self.centre, ends)), self.centre(cell)
        image = (
            twice.real - point.conjugate() if axis == "x" else twice.imag * 1j + point.conjugate()
        )
        return self.at(self.cell_at(image), 0, 0)

    def forbid_block(self, level, rule):
        block = [
            (self.centre(at), name) for at, name in self.drawn(rule["rows"]).items() if name != "?"
        ]
        return not any(
            all(level.get(self.beyond(cell, at - block[0][0])) == name for at, name in block)
            for cell in level
        )


class CubeBrute(Brute):
    compass = (*COMPASS, "up", "down")
    axes = MappingProxyType({"x": "east", "y": "south", "z": "up"})
    steps = MappingProxyType(
        {side: (*step, 0) for side, step in STEPS.items()} | {"up": (0, 0, 1), "down": (0, 0, -1)}
    )

    def at(self, cell, *step):
        moved = zip(cell, step, self.size, self.wrap, strict=True)
        return tuple((at + by) % size if wraps else at + by for at, by, size, wraps in moved)

    def links(self, cell):
        back = OPPOSITE | {"up": "down", "down": "up"}
        return [(side, self.at(cell, *step), back[side]) for side, step in self.steps.items()]

    def words(self, side):
        return super().words(side) + ["on-top-of"] * (side == "down")

    def figures(self, offsets):
        layers = [layer.split("/") for layer in "/".join(self.sample["rows"]).split("//")]
        for pose in zip(*map(self.posed, layers), strict=True):
            example = self.drawn([row for rows in pose for row in ("", *rows)][1:])
            size = [length + 1 for length in max(example)]
            for place in example:
                cells = [tuple(map(sum, zip(place, at, strict=True))) for at in offsets]
                if self.sample["wrap_input"]:
                    cells = [tuple(map(int.__mod__, cell, size)) for cell in cells]
                if all(example.get(cell, "!") != "!" for cell in cells):
                    yield tuple(example[cell] for cell in cells)

    def seen_pair(self, a, side, b):
        return (a, b) in self.figures([(0, 0, 0), self.steps[side]])

    def corners(self, extents):
        spans = zip(self.size, extents, self.wrap, strict=True)
        return product(*(range(size if wraps else size - n + 1) for size, n, wraps in spans))

    def place_windows(self):
        if self.sample["model"] == "overlapping":
            offsets = list(product(*map(range, self.sample["n"])))
            patterns = set(self.figures(offsets))
            for corner in self.corners(map(min, self.sample["n"], self.size)):
                yield [self.at(corner, *at) for at in offsets], patterns

    def forbid_block(self, level, rule):
        block = self.drawn(rule["rows"])
        return not any(
            all(name in ("?", level.get(self.at(corner, *at))) for at, name in block.items())
            for corner in self.corners(length + 1 for length in max(block))
        )


class GraphBrute(Brute):
    def __init__(self, spec):
        graph = spec["grid"]["graph"]
        self.all_edges = {(*edge, "side", "side")[:4] for edge in graph["edges"]}
        self.all_edges |= {(b, a, far, near) for a, b, near, far in self.all_edges}
        self.compass = sorted({edge[2] for edge in self.all_edges})
        super().__init__(spec | {"grid": spec["grid"] | {"size": [len(graph["cells"]), 1]}})

    def links(self, cell):
        return [(near, (b, 0), far) for a, b, near, far in self.all_edges if (a, 0) == cell]
