"""Speed and quality of the soft backends, in CPU time."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np

import girih
from benchmarks import soft_cuts, soft_peers
from benchmarks.common import PEER_LEVELS, row, table, versus
from benchmarks.soft_peers import SWEEPS, cpu_seconds

_AVX2 = "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt,+sse4.2"


def problem_of(across, down, cells, side, wrap):
    states = range(len(across))
    scores = [] if cells is None else [{"tiles": s, "map": cells[..., s]} for s in states]
    tables = {"tiles": {state: {} for state in states}, "score": scores}
    problem = girih.load(tables, size=(side, side), wrap=wrap)
    return replace(problem, potentials=problem.potentials.times({"x": across, "y": down}))


def speed(states, side, scored, wrap, peer_python, columns):
    """Nanoseconds per cell update. girih's include verifying and scoring the level."""
    field = soft_peers.field(states, side, scored)
    problem = problem_of(*field, side, wrap)
    seconds = {"girih": cpu_seconds(partial(girih.solve, problem, "gibbs", 1, threads=1), 7)}
    seconds["numpy"] = cpu_seconds(soft_peers.numpy_checkerboard(*field, side), PEER_LEVELS)
    for peer in {2: ["thrml", "dwave"], 8: ["thrml"]}.get(states, []) if peer_python else []:
        command = [*peer_python, soft_peers.__file__, peer, *map(str, (states, side, int(scored)))]
        seconds[peer] = float(subprocess.check_output(command))
    ours, *theirs = (1e9 * taken / SWEEPS / side**2 for taken in seconds.values())
    leads = [versus(ours, taken) for taken in theirs] + ["", ""]
    shape = f"{side}×{side}{' torus' * wrap}{', scores' * scored}"
    row(states, shape, f"{ours:.2f}", *leads[:columns])


def annealing(noise, same):
    problem, costs, coupling = soft_cuts.noisy_map(256, noise, same)
    least = soft_cuts.least_energy(costs, coupling)
    levels = [girih.solve(problem, "anneal", seed).tiles for seed in range(3)]
    gap = np.mean([soft_cuts.energy(level, costs, coupling) / least - 1 for level in levels])
    seconds = cpu_seconds(partial(girih.solve, problem, "anneal", 1), 1)
    row(f"{noise:.0%}", same, f"{gap:.3%}", seconds)


def sampling(peers):
    python = peers.get("soft-python")
    names = ["numpy, ns", *["thrml, ns", "dwave-samplers, ns"] * bool(python)]
    table("States", "Grid", "girih, ns", *names)
    for states in (2, 8):
        speed(states, 256, False, False, python, len(names))
        speed(states, 256, True, False, None, len(names))
        speed(states, 255, False, True, None, len(names))
    for states in (3, 16, 32, 64):
        speed(states, 256, False, False, None, len(names))


def avx2(_):
    """`sampling`, with girih and numpy both held to AVX2."""
    cpu = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": _AVX2}
    cpu["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
    script = "from benchmarks.soft import sampling; sampling({})"
    subprocess.run([sys.executable, "-c", script], env=os.environ | cpu, check=True)


def threads(_):
    """Elapsed time, so it wants a quiet machine."""
    problem = problem_of(*soft_peers.field(8, 2048, False), 2048, False)
    seconds = {}
    for count in (1, 1, 2):  # the first builds the tables
        started = time.perf_counter()
        girih.solve(problem, "gibbs", 1, threads=count)
        seconds[count] = time.perf_counter() - started
    table("States", "Grid", "1 thread, s", "2 threads, s")
    row(8, "2048×2048", *seconds.values())


def minimum_cut(_):
    table("Flipped cells", "`same`", "Above the minimum", "CPU, s")
    for noise, same in ((0.1, 2), (0.2, 3), (0.3, 2), (0.3, 3), (0.35, 2.5)):
        annealing(noise, same)


PARTS = [sampling, avx2, threads, minimum_cut]
