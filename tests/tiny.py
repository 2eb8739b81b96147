"""Seeded random problems, small enough for brute force, that mix everything a file can say."""

import random
from functools import cache
from itertools import product

import numpy as np

import girih
from tests.brute import COMPASS, Brute

KINDS = (
    *("pin", "drawing", "ban", "count", "connected", "acyclic", "path", "platformer"),
    *("separation", "max_run", "mirror", "forbid_block"),
)
MOST_LEVELS = 800  # before any rule


@cache
def tiny(seed):
    """A problem and its twin. The seed's remainder picks the kind of its first constraint."""
    return made(seed, Maker)


def made(seed, maker):
    rng = random.Random(seed)
    while True:
        spec = maker(rng).problem(maker.kinds[seed % len(maker.kinds)])
        twin = maker.twin(spec)
        no_pattern = twin.sample and not any(patterns for _, patterns in twin.windows)
        # Most random rules are contradictory, which tests little: keep one such problem in five.
        if not no_pattern and (rng.random() < 0.2 or twin.levels()):
            return girih.load(spec), twin


@cache
def all_levels(seed):
    """The valid levels of `tiny(seed)` by brute force, each as a tuple of tile indices."""
    problem, twin = tiny(seed)
    return {tuple(as_array(problem, level).flat) for level in twin.levels()}


def as_array(problem, level):
    tiles = np.full(problem.grid.shape, -1, np.int32)
    for cell, name in level.items():
        tiles[cell[::-1]] = problem.tile_names.index(name)
    return tiles


class Maker:
    compass = COMPASS
    directions = ("left-of", "above")
    kinds = KINDS
    twin = Brute

    def __init__(self, rng):
        self.rng = rng
        self.names = "ABC"[: rng.choice([2, 2, 3])]
        sizes = product(range(1, 6), range(1, 5))
        sizes = [(w, h) for w, h in sizes if len(self.names) ** (w * h) <= MOST_LEVELS]
        self.width, self.height = rng.choices(sizes, [(w * h) ** 2 for w, h in sizes])[0]
        self.cells = list(product(range(self.width), range(self.height)))

    def problem(self, kind):
        rng = self.rng
        spec = {"grid": self.grid(), "tiles": {name: self.tile() for name in self.names}}
        model = rng.choice(["free", "free", "edges", "overlapping", "overlapping", "adjacent"])
        if model == "edges":
            for tile in spec["tiles"].values():
                tile["edges"] = rng.choices("aaab", k=len(self.compass))
        elif model != "free":
            spec["sample"] = self.sample(model)
        if self.chance(0.4):
            keys = ["forbid", "forbid", "only"] + ["allow"] * (model != "overlapping")
            spec["adjacency"] = {
                key: [self.pair() for _ in range(5 if key == "only" else 1)]
                for key in rng.sample(keys, rng.randint(1, 2))
            }
        kinds = [kind, *rng.choices(self.kinds, k=rng.choice([0, 0, 1, 2]))]
        return spec | {"constraint": [getattr(self, kind)() for kind in kinds]}

    def grid(self):
        grid = {"size": [self.width, self.height], "wrap": [self.chance(0.3), self.chance(0.3)]}
        if self.chance(0.3):
            grid["mask"] = self.mask()
            self.cells = [(x, y) for x, y in self.cells if grid["mask"][y][x] != "."]
        return grid

    def chance(self, odds):
        return self.rng.random() < odds

    def some(self, **choices):
        """About half of the keys, each with one of its choices."""
        return {key: self.rng.choice(values) for key, values in choices.items() if self.chance(0.5)}

    def rows(self, letters, width, height):
        return ["".join(self.rng.choices(letters, k=width)) for _ in range(height)]

    def mask(self):
        rows = self.rows("###.", self.width, self.height)
        return rows if any(rows[y][x] == "#" for x, y in self.cells) else self.mask()

    def tile(self):
        sides = self.rng.sample(self.compass, len(self.compass))
        exits = self.rng.choice([sides[:2], sides[:3], [sides[:2], sides[2:]]])
        return self.some(weight=[0, 0.5, 3]) | ({"exits": exits} if self.chance(0.25) else {})

    def sample(self, model):
        rng = self.rng
        rows = self.rows(self.names + "A", rng.randint(3, 5), rng.randint(max(3, self.height), 5))
        if set("".join(rows)) != set(self.names):
            return self.sample(model)
        sample = {"rows": rows, "model": model, "wrap_input": self.chance(0.5)}
        if model == "overlapping":
            sample["n"] = rng.choice([2, 2, 2, 3, [2, 1], [1, 2], [3, 2]])
        if self.chance(0.3):
            return sample | {rng.choice(["ground", "by_row"]): True, "symmetry": rng.randint(1, 2)}
        return sample | {"symmetry": rng.randint(1, 8)}

    def pair(self):
        first, second = self.rng.choices(self.names, k=2)
        return [first, *self.rng.choice([[], *([word] for word in self.directions)]), second]

    def tiles(self):
        chosen = self.rng.sample(self.names, len(self.names) - 1)
        return chosen if self.chance(0.4) else chosen[0]

    def position(self):
        x, y = self.rng.choice(self.cells)
        return [x - self.width * self.chance(0.3), y - self.height * self.chance(0.3)]

    def region(self):
        rng = self.rng
        x, y = rng.choice(self.cells)
        rect = [x, y, rng.randint(1, self.width - x), rng.randint(1, self.height - y)]
        regions = [{"at": self.position()}, {"rect": rect}, {"mask": self.mask()}]
        if len(self.cells) == self.width * self.height:
            regions.append({"sides": rng.choice(["all", ["top", "left"], ["bottom"], ["right"]])})
        return rng.choice(regions)

    def pin(self):
        return {"kind": "pin", "tiles": self.tiles(), **self.region()}

    def drawing(self):
        return {"kind": "pin", "rows": self.rows(self.names + "?????", self.width, self.height)}

    def ban(self):
        return {"kind": "ban", "tiles": self.tiles(), **self.region()}

    def count(self):
        bounds = self.some(min=[1, 2, 3, "30%", "50%"], max=[0, 2, 4, "50%", "70%"]) or {"min": 1}
        region = self.region() if self.chance(0.4) else {}
        return {"kind": "count", "tiles": self.tiles(), **bounds, **region}

    def connected(self):
        return {"kind": "connected", "tiles": self.tiles()}

    def acyclic(self):
        return {"kind": "acyclic", "tiles": self.tiles()}

    def path(self):
        ends = {
            key: self.rng.choice(self.names) if self.chance(0.2) else self.position()
            for key in ("from", "to")
        }
        lengths = self.some(min_length=[1, 2, 3, 4], max_length=[0, 2, 3, 4])
        demand = {"reachable": False} if self.chance(0.25) else lengths
        return {"kind": "path", "tiles": self.tiles(), **ends, **demand}

    def platformer(self):
        jumps = [[[0, -1], [1, -1], [2, -1]], [[0, -1], [0, -2], [1, -2]], [[1, -1], [2, 0]]]
        moves = {"solid": self.names[-1], "jumps": self.rng.sample(jumps, self.rng.randint(0, 2))}
        path = self.path() | {"moves": moves}
        if self.chance(0.8):
            del path["tiles"]
        return path

    def separation(self):
        keys = {"distance": self.rng.randint(1, 4), **self.some(other=[self.tiles()])}
        return {"kind": "separation", "tiles": self.tiles(), **keys}

    def max_run(self):
        keys = {"length": self.rng.randint(0, 3), **self.some(axes=[["x"], ["y"]])}
        return {"kind": "max_run", "tiles": self.tiles(), **keys}

    def mirror(self):
        return {"kind": "mirror", "axis": self.rng.choice("xy")}

    def forbid_block(self):
        rows = self.rows(self.names + "?", self.rng.randint(1, 3), self.rng.randint(1, 2))
        return (
            {"kind": "forbid_block", "rows": rows} if "A" in "".join(rows) else self.forbid_block()
        )
