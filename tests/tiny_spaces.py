"""Seeded tiny problems, as in `tiny`, on the other kinds of grid."""

from functools import cache
from itertools import combinations, product

from tests.brute_spaces import FLAT, POINTED, CubeBrute, GraphBrute, ShiftedBrute
from tests.tiny import KINDS, Maker, as_array, made

WALKING_KINDS = tuple(kind for kind in KINDS if kind != "platformer")


class SpaceMaker(Maker):
    kinds = WALKING_KINDS

    def problem(self, kind):
        spec = super().problem(kind)
        if spec.get("sample", {}).get("model") == "overlapping":
            spec.pop("adjacency", None)  # these twins take no patterns out
        return spec

    def example(self, make_rows):
        while set("".join(rows := make_rows())) != set(self.names):
            pass
        return rows


class HexMaker(SpaceMaker):
    twin = ShiftedBrute
    kind = "hex"
    symmetries = ("none", "mirror", "rotate", "all")

    def __init__(self, rng):
        super().__init__(rng)
        self.stagger = rng.choice(["y-odd", "y-even", "x-odd", "x-even"])
        self.lines = "xy".index(self.stagger[0])
        if self.kind == "hex":
            self.compass = POINTED if self.lines else FLAT
            self.directions = ("left-of", "above", "southeast", "southwest")

    def grid(self):
        grid = super().grid() | {"kind": self.kind, "stagger": self.stagger}
        grid["wrap"][self.lines] &= grid["size"][self.lines] % 2 == 0
        return grid

    def sample(self, model):
        rng, wraps = self.rng, self.chance(0.4)
        n = rng.choice([2, 2, 3]) if self.kind == "hex" else 2
        size = (4, 4) if wraps else (rng.randint(4, 5), rng.randint(4, 5))
        rows = self.example(lambda: self.rows(self.names + "AA", *size))
        sample = {"rows": rows, "model": model, "wrap_input": wraps}
        sample["symmetry"] = rng.choice(self.symmetries)
        return sample | ({"n": n} if model == "overlapping" else {})

    def max_run(self):
        axes = ["southeast", *[["y", "northeast"], ["x", "southwest"]][self.lines]]
        if self.kind != "hex":
            return super().max_run()
        return super().max_run() | {"axes": self.rng.sample(axes, self.rng.randint(1, 3))}

    def mirror(self):
        odd = (self.width, self.height)[self.lines] % 2
        return {"kind": "mirror", "axis": self.rng.choice("xy" if odd else "yx"[self.lines])}


class StaggeredMaker(HexMaker):
    kind = "staggered"
    symmetries = ("none", "rotate", "all")
    kinds = tuple(kind for kind in WALKING_KINDS if kind != "mirror")


class CubeMaker(SpaceMaker):
    twin = CubeBrute
    compass = CubeBrute.compass
    directions = ("left-of", "above", "on-top-of", "up")

    def __init__(self, rng):
        self.rng = rng
        self.names = "ABC"[: rng.choice([2, 2, 3])]
        sizes = [(2, 2, 2), (2, 1, 4), (3, 1, 3), (1, 3, 3)] if self.names == "AB" else []
        self.size = rng.choice(sizes or [(1, 2, 3), (3, 1, 2)])
        self.width, self.height, self.depth = self.size
        self.cells = list(product(*map(range, self.size)))

    def layers(self, letters, width, height, depth):
        return [row for _ in range(depth) for row in ("", *self.rows(letters, width, height))][1:]

    def grid(self):
        grid = {"size": list(self.size), "wrap": [self.chance(0.3) for _ in self.size]}
        if self.chance(0.3):
            grid["mask"] = self.mask()
            self.cells = self.kept_by(grid["mask"])
        return grid

    def kept_by(self, mask):
        return [(x, y, z) for x, y, z in self.cells if mask[z * (self.height + 1) + y][x] == "#"]

    def mask(self):
        rows = self.layers("###.", *self.size)
        return rows if self.kept_by(rows) else self.mask()

    def sample(self, model):
        rows = self.example(lambda: self.layers(self.names + "AA", 3, self.rng.randint(2, 3), 3))
        sample = {"rows": rows, "model": model, "wrap_input": self.chance(0.5)}
        sample["symmetry"] = self.rng.randint(1, 8)
        n = self.rng.choice([[2, 2, 2], [2, 1, 2], [1, 1, 3]])
        return sample | ({"n": n} if model == "overlapping" else {})

    def position(self):
        return list(self.rng.choice(self.cells))

    def region(self):
        return self.rng.choice([{"at": self.position()}, {"mask": self.mask()}])

    def drawing(self):
        return {"kind": "pin", "rows": self.layers(self.names + "?????", *self.size)}

    def max_run(self):
        return super().max_run() | self.some(axes=[["z"]])

    def forbid_block(self):
        rows = self.layers(self.names + "?", self.rng.randint(1, 2), 1, self.rng.randint(1, 2))
        return (
            {"kind": "forbid_block", "rows": rows} if "A" in "".join(rows) else self.forbid_block()
        )


class GraphMaker(SpaceMaker):
    twin = GraphBrute
    kinds = tuple(k for k in WALKING_KINDS if k not in ("max_run", "mirror", "forbid_block"))

    def __init__(self, rng):
        super().__init__(rng)
        self.width, self.height = 8 if self.names == "AB" else 6, 1
        self.cells = [(x, 0) for x in range(self.width)]
        sides = [[], [], ["door", "door"], ["in", "out"], ["out", "in"], ["in", "door"]]
        pairs = rng.sample(list(combinations(range(self.width), 2)), rng.randint(5, 11))
        self.edges = [[*rng.sample(pair, 2), *rng.choice(sides)] for pair in pairs]
        self.compass = sorted({side for edge in self.edges for side in edge[2:] or ["side"]})
        self.directions = self.compass

    def problem(self, kind):
        spec = super().problem(kind)
        spec.pop("sample", None)
        return spec

    def grid(self):
        grid = {key: value for key, value in super().grid().items() if key == "mask"}
        return grid | {"graph": {"cells": self.cells_drawn(), "edges": self.edges}}

    def cells_drawn(self):
        return [[x, x * x] for x in range(self.width)]

    def region(self):
        return self.rng.choice([{"at": self.position()}, {"mask": self.mask()}])


MAKERS = {"hex": HexMaker, "staggered": StaggeredMaker, "cube": CubeMaker, "graph": GraphMaker}


@cache
def tiny_space(space, seed):
    """A problem, its twin, and its valid levels as tuples of tile indices."""
    problem, twin = made(seed, MAKERS[space])
    return problem, twin, {tuple(as_array(problem, level).flat) for level in twin.levels()}
