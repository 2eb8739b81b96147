"""`auto` against `wfc`, on problems that are built round a level and so are known to have one."""

import time

import numpy as np
import psutil

import girih
from benchmarks.common import row, table
from girih.models.topology.balls import spread

PROBLEMS, SECONDS = 100, 10


def planted_problem(seed, sides=(48, 128)):
    """A problem with a long route and some other constraints, and a level that solves it."""
    random = np.random.default_rng(seed)
    size = (2 * random.integers(sides[0] // 2, sides[1] // 2, 2, endpoint=True)).tolist()
    grid = {"size": size, "kind": str(random.choice(["square", "square", "hex"]))}
    grid["wrap"] = bool(random.random() < 0.2)
    names = ["#", *"abcd"[: random.integers(1, 5)]]
    tiles = {name: {"weight": float(random.choice([0.3, 1, 1, 3]))} for name in names}
    tables = {"tiles": tiles, "grid": grid}
    neighbours = girih.load(tables).grid.neighbours

    # Floor at random, in corridors that winding walls leave; then only its largest part.
    floor = random.random(size[::-1]) < random.uniform(0.75, 0.9)
    for number, y in enumerate(range(0, size[1], size[1] // int(random.integers(2, 6)))):
        floor[y, slice(6, None) if number % 2 else slice(-6)] = False
    links = np.where(floor.ravel()[neighbours] & floor.reshape(-1, 1), neighbours, -1)
    searches = (_steps(links, cell) for cell in random.choice(np.flatnonzero(floor), 5))
    steps = _steps(links, max(searches, key=lambda steps: (steps >= 0).sum()).argmax())
    level = np.where(steps >= 0, random.integers(1, len(names), len(steps)), 0)
    if len(names) > 3:  # the last two kinds of floor never touch
        tables["adjacency"] = {"forbid": [names[-2:]]}
        beside = (np.append(level, 0)[neighbours] == len(names) - 1).any(axis=1)
        level[beside & (level == len(names) - 2)] = 1

    def place(cell):
        return [int(cell % size[0]), int(cell // size[0])]

    length, slack = int(steps.max()), int(random.choice([0, 4, 20, 1000]))
    ends = place(np.flatnonzero(steps == 0)[0]), place(steps.argmax())
    counted, spare = int(random.integers(len(names))), int(random.choice([0, 20, 400]))
    count = int((level == counted).sum())
    pinned = random.choice(len(level), 8, replace=False)
    others = [
        [girih.Connected(names[1:])],
        [girih.Count(names[counted], min=max(count - spare, 0), max=count + spare)],
        [girih.Pin(names[level[cell]], at=place(cell)) for cell in pinned],
        [girih.Path(ends[0], place(np.flatnonzero(steps == 20)[0]), names[1:], min_length=20)],
    ]
    constraints = [girih.Path(*ends, names[1:], max(length - slack, 0), length + slack)]
    constraints += [one for some in others if random.random() < 0.6 for one in some]
    return girih.load(tables, constraints=constraints), level.reshape(size[::-1])


def _steps(links, source):
    nearest, steps = spread(links, np.array([source]), len(links))
    return np.where(nearest >= 0, steps, -1)[:-1]


def _cpu_seconds():
    """Of this process and its workers, living or not."""
    process = psutil.Process()
    ended = sum(process.cpu_times()[2:4])
    return time.process_time() + ended + sum(sum(p.cpu_times()[:2]) for p in process.children())


def _timed(problem, backend, seed, seconds):
    started = _cpu_seconds()
    status = girih.solve(problem, backend, seed, seconds).status
    return status == "solved", _cpu_seconds() - started


def planted(_):
    """Where `wfc` finds a level within its limit, `auto` gets three times that limit."""
    girih.solve(planted_problem(0)[0], seed=0, time_limit=1)
    native, both = [], []
    for seed in range(PROBLEMS):
        solved, seconds = _timed(planted_problem(seed)[0], "wfc", seed, SECONDS)
        if solved:
            native.append(seconds)
            both.append(_timed(planted_problem(seed)[0], "auto", seed, 3 * SECONDS))
    solved, seconds = np.array(both).T
    table("Problems", "wfc solves", "Of those, auto", "wfc, s", "auto, s", "Worst ratio over 0.1 s")
    worst = (seconds / native)[np.array(native) > 0.1].max(initial=1)
    row(PROBLEMS, len(native), int(solved.sum()), sum(native), float(seconds.sum()), float(worst))


PARTS = [planted]
