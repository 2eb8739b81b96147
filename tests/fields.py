"""Soft problems for tests, and their exact distributions by enumeration."""

import json
import math
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

import girih

REFERENCE = json.loads((Path(__file__).parent / "reference" / "mrf.json").read_text())
CASES = {case["name"]: case for case in REFERENCE["brute_force"]}


def tables(psi, across, down, wrap=False):
    """The problem file of factors `psi[y][x][state]` and of a pair table for each axis."""
    psi = np.array(psi, float)
    names = [f"s{state}" for state in range(psi.shape[2])]
    pairs = [
        [names[a], direction, names[b], float(table[a][b])]
        for direction, table in (("left-of", across), ("above", down))
        for a, b in product(range(len(names)), repeat=2)
    ]
    return {
        "tiles": {name: {} for name in names},
        "potentials": {"pairs": pairs},
        "score": [{"tiles": name, "map": psi[..., state]} for state, name in enumerate(names)],
        "grid": {"size": list(psi.shape[1::-1]), "wrap": wrap},
    }


def reference_problem(case):
    return girih.load(tables(case["psi"], case["phi_h"], case["phi_v"], case["periodic"]))


def potts(states, same, size, **more):
    tiles = {f"s{state}": {} for state in range(states)}
    grid = {"size": list(size), **more.pop("grid", {})}
    return girih.load({"tiles": tiles, "potentials": {"same": same}, "grid": grid, **more})


def exact(problem):
    """Each level's probability, keyed by its tiles in a row."""
    listed = list(girih.levels(problem, "wfc"))
    total = sum(math.exp(level.log_score) for level in listed)
    return {tuple(level.tiles.flat): math.exp(level.log_score) / total for level in listed}


def distance(levels, probabilities):
    """The total variation between some flat levels and a distribution."""
    seen = Counter(tuple(level) for level in levels)
    assert seen.keys() <= probabilities.keys()
    return sum(abs(seen[level] / len(levels) - share) for level, share in probabilities.items()) / 2


def sampling_distance(probabilities, samples):
    """What `distance` comes to, on average, for so many independent draws."""
    return sum(math.sqrt(p * (1 - p) / samples / 2 / math.pi) for p in probabilities.values())


def agreement(level):
    return np.mean([level == np.roll(level, 1, axis) for axis in (0, 1)])
