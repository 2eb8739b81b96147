"""Speed and quality of the soft backends: python -m benchmarks.soft [PYTHON_WITH_PEERS]

Times are CPU time on one thread. thrml and dwave-samplers are measured if the path of a Python
that has them is given.
"""

import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np

import girih
from benchmarks import soft_cuts, soft_peers
from benchmarks.soft_peers import SWEEPS, cpu_seconds


def problem_of(across, down, cells, side, wrap):
    states = range(len(across))
    scores = [] if cells is None else [{"tiles": s, "map": cells[..., s]} for s in states]
    tables = {"tiles": {state: {} for state in states}, "score": scores}
    problem = girih.load(tables, size=(side, side), wrap=wrap)
    return replace(problem, potentials=problem.potentials.times({"x": across, "y": down}))


def speed(states, side, scored, wrap, peer_python):
    """Nanoseconds per cell update. girih's include verifying and scoring the level."""
    field = soft_peers.field(states, side, scored)
    problem = problem_of(*field, side, wrap)
    seconds = {"girih": cpu_seconds(partial(girih.solve, problem, "gibbs", 1, threads=1), 7)}
    seconds["numpy"] = cpu_seconds(soft_peers.numpy_checkerboard(*field, side), 2)
    for peer in {2: ["thrml", "dwave"], 8: ["thrml"]}.get(states, []) if peer_python else []:
        command = [peer_python, soft_peers.__file__, peer, *map(str, (states, side, int(scored)))]
        seconds[peer] = float(subprocess.check_output(command))
    times = [f"{name} {1e9 * time / SWEEPS / side**2:.2f}" for name, time in seconds.items()]
    ratio = min(list(seconds.values())[1:]) / seconds["girih"]
    shape = f"{side}x{side}{' torus' * wrap}{', scores' * scored}"
    print(f"{states} states, {shape}: {', '.join(times)} ns; {ratio:.1f}x", flush=True)


def annealing(noise, same):
    problem, costs, coupling = soft_cuts.noisy_map(256, noise, same)
    least = soft_cuts.least_energy(costs, coupling)
    levels = [girih.solve(problem, "anneal", seed).tiles for seed in range(3)]
    gap = np.mean([soft_cuts.energy(level, costs, coupling) / least - 1 for level in levels])
    seconds = cpu_seconds(partial(girih.solve, problem, "anneal", 1), 1)
    print(f"noise {noise}, same {same}: {gap:.3%} over the minimum cut in {seconds:.2f} s")


if __name__ == "__main__":
    peers = sys.argv[1] if len(sys.argv) > 1 else None
    for states in (2, 8):
        speed(states, 256, False, False, peers)
        speed(states, 256, True, False, peers)
        speed(states, 255, False, True, None)
    for states in (3, 16, 64):
        speed(states, 256, False, False, None)
    for noise, same in ((0.1, 2), (0.2, 3), (0.3, 2), (0.3, 3)):
        annealing(noise, same)
