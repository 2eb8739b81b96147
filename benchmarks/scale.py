"""Batches and worlds. `batch` wants a quiet machine."""

import filecmp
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


PARTS = [batch, worlds]
