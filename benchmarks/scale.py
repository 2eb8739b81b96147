"""Batches and worlds: `python -m benchmarks.scale [PART...] [--count K] [--debroglie COMMAND]`.

Parts: `batch` (elapsed time, so it wants a quiet machine), `rate` and `worlds` (CPU time).
COMMAND takes one JSON argument that describes the job, and prints `levels` and `cpu_seconds`.
"""

import argparse
import filecmp
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

import girih

GUMIN = Path(os.environ["GIRIH_CORPUS"]) / "gumin"
DUNGEON, FLOOR = GUMIN / "samples/Dungeon.png", "#ffffff"
WORLDS = ["samples/Knot.png", "samples/Town.png", "tilesets/Castle.xml", "tilesets/Summer.xml"]
WORLD_SIDE, GRID_SIDE = 4096, 256


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # the main process's peak, looked at every 50 ms


def run(*words, kill_after=float("inf")):
    """A whole girih command, from its start to its end."""
    before, started, peak = os.times(), time.monotonic(), 0
    process = psutil.Popen([sys.executable, "-m", "girih", *map(str, words)])
    while time.monotonic() < started + kill_after:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        with suppress(psutil.TimeoutExpired):
            assert process.wait(0.05) == 0
            break
    else:
        process.kill()
        process.wait()
    cpu_seconds = sum(os.times()[2:4]) - sum(before[2:4])
    return Cost(time.monotonic() - started, cpu_seconds, peak / 1e6)


def dungeons(path, count, jobs, **limits):
    problem = DUNGEON, "--size", 32, "--connected", FLOOR, "--seed", 1
    batch = "--count", count, "--distinct", "--jobs", jobs, "-o", path
    return run("generate", *problem, *batch, **limits)


def batch(folder, arguments):
    count, paths = arguments.count, [folder / f"{name}.npy" for name in ("one", "two", "resumed")]
    one, two = dungeons(paths[0], count, 1), dungeons(paths[1], count, 2)
    dungeons(paths[2], count, 2, kill_after=two.seconds / 2)
    stored = len(np.load(paths[2])) if paths[2].exists() else 0
    dungeons(paths[2], count, 2)
    print(f"{len({level.tobytes() for level in np.load(paths[0])}):,} distinct levels")
    print(f"1 job: {one.seconds:.1f} s, {one.megabytes:.0f} MB; 2 jobs: {two.seconds:.1f} s")
    print(f"speed-up {one.seconds / two.seconds:.2f}")
    same = all(filecmp.cmp(paths[0], path, shallow=False) for path in paths[1:])
    print(f"the same bytes with 1 job, 2 jobs, and killed at level {stored:,} and resumed: {same}")
    print_rate(count / one.cpu_seconds, arguments.debroglie)


def rate(folder, arguments):
    cost = dungeons(folder / "rate.npy", arguments.count, 1)
    print_rate(arguments.count / cost.cpu_seconds, arguments.debroglie)


def print_rate(ours, command):
    print(f"girih: {ours:.0f} levels a CPU second")
    if command:
        job = {"path": str(DUNGEON), "n": 3, "symmetry": 8, "size": 32, "wrap": False}
        job |= {"connected": FLOOR, "levels": 300, "seconds": 20}
        report = json.loads(subprocess.check_output([*shlex.split(command), json.dumps(job)]))
        theirs = report["levels"] / report["cpu_seconds"]
        print(f"DeBroglie: {theirs:.1f}; ratio {ours / theirs:.1f}")


def worlds(folder, _):
    print("| Rules | World, ns a cell | Grid, ns a cell | Ratio | Peak MB | First chunk, ms |")
    for name in WORLDS:
        problem = girih.load(GUMIN / name, size=(GRID_SIDE, GRID_SIDE))
        girih.solve(problem, seed=0)
        grid = cpu_seconds(list, girih.solve_many(problem, 20, seed=1)) / 20 / GRID_SIDE**2
        world = girih.World(girih.load(GUMIN / name, size=(32, 32)), seed=1)
        first = cpu_seconds(world.chunk, 31250, 0)
        rect = f"1000000,0,{WORLD_SIDE},{WORLD_SIDE}"
        cost = run("world", GUMIN / name, "--seed", 1, "--rect", rect, "-o", folder / "world.npy")
        cell = cost.cpu_seconds / WORLD_SIDE**2
        print(
            f"| {Path(name).stem} | {cell * 1e9:.0f} | {grid * 1e9:.0f} | {cell / grid:.1f} "
            f"| {cost.megabytes:.0f} | {first * 1e3:.0f} |",
            flush=True,
        )


def cpu_seconds(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


if __name__ == "__main__":
    parts = {part.__name__: part for part in (batch, rate, worlds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["batch", "worlds"])
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--debroglie")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        dungeons(Path(folder) / "warm.npy", 100, 1)  # compiles
        for name in arguments.parts:
            parts[name](Path(folder), arguments)
