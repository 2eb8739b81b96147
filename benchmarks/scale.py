"""Batches, worlds and very large levels. `batch` and `cores` want a quiet machine."""

import filecmp
import time
import zlib
from itertools import product
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np

import girih
from benchmarks.common import (
    milliseconds,
    peer_time,
    row,
    run_python,
    sample,
    table,
    tileset,
    timed,
)

DUNGEON, FLOOR, COUNT = sample("Dungeon"), "#ffffff", 100_000
WORLD_SIDE, GRID_SIDE = 4096, 256
LARGE = [
    ("Dungeon", DUNGEON, {}),
    ("Knot, wrapping", sample("Knot"), {"wrap": True}),
    ("Castle", tileset("Castle"), {}),
    ("Dungeon, connected", DUNGEON, {"connected": FLOOR}),
]


def dungeons(path, count, jobs, **limits):
    problem = DUNGEON, "--size", 32, "--connected", FLOOR, "--seed", 1
    many = "--count", count, "--distinct", "--jobs", jobs, "-o", path
    return run_python("-m", "girih", "generate", *problem, *many, **limits)


def batch(peers):
    with TemporaryDirectory() as folder:
        dungeons(Path(folder) / "warm.npy", 100, 1)
        paths = [Path(folder) / f"{name}.npy" for name in ("one", "two", "resumed")]
        one, two = dungeons(paths[0], COUNT, 1), dungeons(paths[1], COUNT, 2)
        dungeons(paths[2], COUNT, 2, kill_after=two.seconds / 2)
        stored = len(np.load(paths[2])) if paths[2].exists() else 0
        dungeons(paths[2], COUNT, 2)
        distinct = len({level.tobytes() for level in np.load(paths[0])})
        same = all(filecmp.cmp(paths[0], path, shallow=False) for path in paths[1:])
    table("Distinct", "1 job, s", "2 jobs, s", "Speed-up", "Peak, MB", "Killed at", "Same bytes")
    speed_up = f"{one.seconds / two.seconds:.2f}"
    row(distinct, one.seconds, two.seconds, speed_up, one.megabytes, stored, same)
    if "debroglie" in peers:
        task = {"path": DUNGEON, "n": 3, "symmetry": 8, "size": 32, "connected": FLOOR}
        ours = COUNT / one.cpu_seconds
        theirs = 1000 / peer_time(peers["debroglie"], levels=300, seconds=20, **task)[0]
        table("girih, levels a CPU second", "DeBroglie", "Ratio")
        row(ours, theirs, ours / theirs)


def worlds(_):
    table("Rules", "World, ns a cell", "Grid, ns a cell", "Ratio", "Peak, MB", "First chunk, ms")
    for path in (sample("Knot"), sample("Town"), tileset("Castle"), tileset("Summer")):
        grid = mean(timed(girih.load(path, size=(GRID_SIDE,) * 2), 20)[0]) * 1e6 / GRID_SIDE**2
        world = girih.World(girih.load(path, size=(32, 32)), seed=1)
        first = milliseconds(world.chunk, 31250, 0)
        with TemporaryDirectory() as folder:
            flags = "--rect", f"1000000,0,{WORLD_SIDE},{WORLD_SIDE}", "-o", f"{folder}/world.npy"
            cost = run_python("-m", "girih", "world", path, "--seed", 1, *flags)
        cell = cost.cpu_seconds * 1e9 / WORLD_SIDE**2
        row(path.stem, cell, grid, cell / grid, cost.megabytes, first)


def cores(_):
    """Elapsed time of `solve` on a problem just loaded; the least of three seeds.

    The serial share is the calling thread's part of all CPU time. It holds on a busy machine too.
    """
    table("Rules", "Size", "1 thread, s", "2 threads, s", "Speed-up", "Serial share", "Same level")
    disc = np.hypot(*np.ogrid[-512:512, -512:512]) < 512
    more = [
        ("Dungeon, a route", DUNGEON, {"constraints": [girih.Path([2, 2], [-3, -3], FLOOR)]}),
        ("Dungeon, masked", DUNGEON, {"mask": disc}),
        ("Meadow's terrains", Path(__file__).parents[1] / "samples/meadow/meadow.tsx", {}),
    ]
    for name, path, flags in LARGE + more:
        girih.solve(girih.load(path, size=1024, **flags))
        for side in (1024, 2048) if name in (one[0] for one in LARGE) else (1024,):
            seconds, shares, levels = {1: [], 2: []}, [], set()
            for seed, threads in product(range(3), seconds):
                problem = girih.load(path, size=side, **flags)
                clocks = time.perf_counter, time.thread_time, time.process_time
                before = [clock() for clock in clocks]
                tiles = girih.solve(problem, seed=seed, threads=threads).tiles
                elapsed, own, cpu = np.subtract([clock() for clock in clocks], before).tolist()
                seconds[threads].append(elapsed)
                shares += [own / cpu] * (threads == 2)
                levels.add(zlib.crc32(tiles))
            one, two = map(min, seconds.values())
            gains = f"{one / two:.2f}", f"{mean(shares):.0%}", len(levels) == 3
            row(name, f"{side}²", one, two, *gains)


def memory(_):
    """The peak of a whole `girih generate`, which saves a .npy file."""
    table("Rules", "Size", "Peak, MB", "Bytes a cell", "CPU, s")
    for (name, path, flags), side in [*product(LARGE, [4096]), *product(LARGE[::3], [8192])]:
        with TemporaryDirectory() as folder:
            words = [
                f"--{key}" if value is True else f"--{key}={value}" for key, value in flags.items()
            ]
            words += ["--size", side, "--seed", 1, "-o", f"{folder}/level.npy"]
            cost = run_python("-m", "girih", "generate", path, "--time-limit", 300, *words)
        row(name, f"{side}²", cost.megabytes, cost.megabytes * 1e6 / side**2, cost.cpu_seconds)


PARTS = [batch, worlds, cores, memory]
