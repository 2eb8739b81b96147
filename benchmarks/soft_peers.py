"""Other Gibbs samplers on one field. Each takes its factors and gives a function that samples.

This file imports nothing of girih, so another environment's Python can run it:

    python benchmarks/soft_peers.py PEER STATES SIDE SCORED
"""

import sys
import time

import numpy as np

SWEEPS = 200


def field(states, side, scored):
    """Arbitrary pair factors across and down, and `[y, x, state]` factors if `scored`."""
    random = np.random.default_rng(states)
    across, down = random.uniform(0.5, 1.5, (2, states, states)) + np.eye(states)
    return across, down, random.uniform(0.5, 2, (side, side, states)) if scored else None


def cpu_seconds(sample, repeats):
    """The least of some runs, after one that may compile."""
    times = []
    for _ in range(repeats + 1):
        started = time.process_time()
        sample()
        times.append(time.process_time() - started)
    return min(times[1:])


def numpy_checkerboard(across, down, cells, side):
    """Four quarter grids, float32, an array for each state, and joint tables for opposite sides."""
    states = len(across)

    def joint(table):
        padded = np.pad(table, (0, 1), constant_values=1)
        both = padded[:, None, :states] * padded.T[None, :, :states]
        return np.ascontiguousarray(both.reshape(-1, states).T, np.float32)

    rows, columns, random = joint(across), joint(down), np.random.default_rng(1)
    quarters = [(0, 0), (1, 1), (0, 1), (1, 0)]
    own = {
        (y, x): np.ascontiguousarray(np.moveaxis(cells[y::2, x::2], 2, 0), np.float32)
        for y, x in (quarters if cells is not None else ())
    }

    def sample():
        grid = np.pad(random.integers(states, size=(side, side)), 1, constant_values=states)
        for _ in range(SWEEPS):
            for y, x in quarters:
                ys, xs = slice(y + 1, side + 1, 2), slice(x + 1, side + 1, 2)
                odds = rows.take(grid[ys, x:side:2] * (states + 1) + grid[ys, x + 2 :: 2], 1)
                odds *= columns.take(grid[y:side:2, xs] * (states + 1) + grid[y + 2 :: 2, xs], 1)
                if own:
                    odds *= own[y, x]
                for state in range(1, states):
                    odds[state] += odds[state - 1]
                bar = random.random(odds.shape[1:], np.float32) * odds[-1]
                grid[ys, xs] = (odds[:-1] <= bar).sum(axis=0, dtype=np.uint8)
        return grid

    return sample


def edges(side):
    numbers = np.arange(side * side).reshape(side, side)
    return [
        (numbers[:, :-1].ravel(), numbers[:, 1:].ravel()),
        (numbers[:-1].ravel(), numbers[1:].ravel()),
    ]


def ising(across, down, cells, side):
    """A field of two states as log odds `sum(bias * spin) + sum(coupling * spin * spin)`."""
    bias = np.zeros(side * side) if cells is None else np.diff(np.log(cells)).ravel() / 2
    couplings = []
    for (first, second), ((a, b), (c, d)) in zip(edges(side), np.log([across, down]), strict=True):
        bias[first] += (c + d - a - b) / 4
        bias[second] += (b + d - a - c) / 4
        couplings.append(np.full(len(first), (a + d - b - c) / 4))
    return bias, *np.hstack(edges(side)), np.concatenate(couplings)


def dwave(across, down, cells, side):
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    bias, first, second, couplings = ising(across, down, cells, side)
    model = dimod.BQM.from_numpy_vectors(-bias, (first, second, -couplings), 0, "SPIN")
    settings = {"beta_schedule_type": "custom", "proposal_acceptance_criteria": "Gibbs"}
    return lambda: SimulatedAnnealingSampler().sample(
        model, num_reads=1, beta_schedule=np.ones(SWEEPS), **settings
    )


def thrml(across, down, cells, side):
    import jax
    import jax.numpy as jnp
    import thrml
    from thrml import Block, models

    states = len(across)
    nodes = [(thrml.SpinNode if states == 2 else thrml.CategoricalNode)() for _ in range(side**2)]

    def block(numbers):
        return Block([nodes[number] for number in numbers])

    colours = np.indices((side, side)).sum(axis=0).ravel() % 2
    free = [block(np.flatnonzero(colours == colour)) for colour in (0, 1)]
    if states == 2:
        bias, first, second, couplings = ising(across, down, cells, side)
        sampler, kind = models.SpinGibbsConditional(), bool
        factors = [
            models.SpinEBMFactor([Block(nodes)], jnp.array(bias)),
            models.SpinEBMFactor([block(first), block(second)], jnp.array(couplings)),
        ]
    else:
        sampler, kind = models.CategoricalGibbsConditional(states), jnp.uint8
        factors = [
            models.CategoricalEBMFactor(
                [block(first), block(second)], jnp.tile(np.log(table), (len(first), 1, 1))
            )
            for (first, second), table in zip(edges(side), (across, down), strict=True)
        ]
        if cells is not None:
            logs = jnp.log(cells.reshape(-1, states))
            factors.append(models.CategoricalEBMFactor([Block(nodes)], logs))
    spec = thrml.BlockGibbsSpec(free, [])
    program = thrml.FactorSamplingProgram(spec, [sampler] * 2, factors, [])
    start = [jnp.zeros(len(part.nodes), kind) for part in free]
    schedule = thrml.SamplingSchedule(SWEEPS, 1, 1)
    run = jax.jit(lambda key: thrml.sample_states(key, program, schedule, start, [], free))
    return lambda: jax.block_until_ready(run(jax.random.key(1)))


PEERS = {"numpy": numpy_checkerboard, "thrml": thrml, "dwave": dwave}

if __name__ == "__main__":
    states, side, scored = map(int, sys.argv[2:])
    print(cpu_seconds(PEERS[sys.argv[1]](*field(states, side, scored), side), repeats=5))
