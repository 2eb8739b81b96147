"""The exact backends against their baselines.

Times are CPU seconds of this process and its workers, with imports left out on both sides.
"""

import time
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean, median

import psutil

import girih
from benchmarks.common import PEER_LEVELS, corpus, row, solved, table, versus
from benchmarks.exact_baselines import karth_and_smith, table_encoding
from girih.analysis.measures import frequency_distance
from girih.solvers.isolation import memory_allowance
from girih.solvers.worker import Worker

BASELINES = {"cpsat": table_encoding, "asp": karth_and_smith}
BASELINE_SECONDS = 75
SAMPLES = Path(__file__).parent.parent / "samples"
FLOOR = "#ffffff"
WARM_UP = girih.load({"tiles": {"A": {}, "B": {}}}, size=(4, 4))


def load(name, side, **flags):
    return girih.load(corpus(f"gumin/{name}"), size=(side, side), **flags)


def cpu_seconds():
    me = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in [me, *me.children()])


def timed(problem, backend, seed):
    girih.solve(WARM_UP, backend)  # starts the worker
    started = cpu_seconds()
    result = girih.solve(problem, backend, seed)
    return cpu_seconds() - started, result


def ten_seeds(make_problem, backend):
    runs = [timed(make_problem(), backend, seed) for seed in range(10)]
    seconds, results = zip(*runs, strict=True)
    return solved(results), median(seconds), max(seconds)


def timed_baseline(task, problem):
    """Its mean time, and whether it finished. It stops at the first level that it fails."""
    worker = Worker()

    def solves(slots, seed):
        limits = {"deadline": time.monotonic() + BASELINE_SECONDS, "most_bytes": memory_allowance()}
        with suppress(girih.OutOfTime, MemoryError):
            return list(worker.run(task, slots, seed, **limits)) == [True]

    solves(WARM_UP.slots, 0)
    started = cpu_seconds()
    finished = all(solves(problem.slots, seed) for seed in range(PEER_LEVELS))
    seconds = cpu_seconds() - started
    worker.end()
    return seconds / PEER_LEVELS, finished


def adjacency(_):
    table("Problem", "Backend", "girih, s", "Baseline, s")
    for name, problem in {
        "Summer 24²": load("tilesets/Summer.xml", 24),
        "Rooms 32²": load("samples/Rooms.png", 32, wrap=True),
        "Flowers 48²": load("samples/Flowers.png", 48, wrap=True, symmetry=2),
    }.items():
        for backend, baseline in BASELINES.items():
            runs = [timed(problem, backend, seed) for seed in range(PEER_LEVELS)]
            assert all(result.status == "solved" for _, result in runs)
            ours = mean(seconds for seconds, _ in runs)
            row(name, f"`{backend}`", ours, versus(ours, *timed_baseline(baseline, problem)))


def exact_connected(_):
    share = girih.Count(tiles=FLOOR, min="35%", max="55%")
    problem = load("samples/Rooms.png", 48, constraints=[girih.Connected(FLOOR), share])
    table("Backend", "Solved", "Median, s", "Slowest, s")
    for backend in BASELINES:
        row(f"`{backend}`", *ten_seeds(lambda: problem, backend))


def exact_samples(_):
    table("Sample", "Backend", "Solved", "Median, s", "Slowest, s")
    for name, backend in product(("dungeon", "platformer", "kingdom", "quest"), BASELINES):
        path = SAMPLES / name / f"{name}.toml"
        row(name, f"`{backend}`", *ten_seeds(partial(girih.load, path), backend))


def exact_frequencies(_):
    table("Sample", "`wfc`", "`cpsat`", "`asp`")
    for name, symmetry in {"Rooms": 8, "Knot": 8, "Dungeon": 8, "Flowers": 2}.items():
        problem = load(f"samples/{name}.png", 32, wrap=True, symmetry=symmetry)
        distances = []
        for backend in ("wfc", *BASELINES):
            levels = [girih.solve(problem, backend, seed).tiles for seed in range(5)]
            assert len({level.tobytes() for level in levels}) == 5
            distances.append(f"{frequency_distance(problem, levels):.2f}")
        row(name, *distances)


PARTS = [adjacency, exact_connected, exact_samples, exact_frequencies]
