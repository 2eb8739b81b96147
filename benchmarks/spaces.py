"""3D speed on Merrell's models."""

import time

import numpy as np
from defusedxml import ElementTree

import girih
from benchmarks.common import corpus, peer_time, row, table, versus

FOLDER = corpus("merrell")
LEVELS, PEER_SECONDS = 20, 4
LARGE, LARGE_LEVELS = (64, 64, 32), 10


def jobs():
    """The models that his list of jobs names, at its sizes."""
    for job in ElementTree.parse(FOLDER / "samples.xml").iter("tiledmodel"):
        size = [int(job.get(key)) for key in ("width", "length", "height")]
        block = [int(job.get(key, 0)) for key in ("blockWidth", "blockLength")]
        yield FOLDER / "samples" / job.get("name"), size, block


def timed(path, size, count=LEVELS):
    """The mean milliseconds, and the levels. It includes building tables and verifying."""
    girih.solve(girih.load(path), seed=0)  # loads the kernels
    problem = girih.load(path, size=size)
    started = time.process_time()
    results = [girih.solve(problem, seed=seed) for seed in range(count)]
    seconds = time.process_time() - started
    return 1000 * seconds / count, [
        result.values for result in results if result.status == "solved"
    ]


def cubes(peers):
    table("Model", "Size", "Solved", "girih, ms", "model-synthesis, ms")
    for path, size, block in jobs():
        ours, levels = timed(path, size)
        peer = ""
        if "model-synthesis" in peers:
            task = {"path": path, "size": size, "block": block, "seconds": PEER_SECONDS}
            peer = versus(ours, *peer_time(peers["model-synthesis"], levels=LEVELS, **task))
        row(path.stem, "×".join(map(str, size)), f"{len(levels)} of {LEVELS}", ours, peer)


def large_cubes(_):
    table("Model", "Solved", "Mean, ms", "Least filled", "Fewest labels")
    for path in sorted((FOLDER / "samples").glob("*.txt")):
        taken, levels = timed(path, LARGE, LARGE_LEVELS)
        filled = min(((level != 0).mean() for level in levels), default=0)
        labels = min((len(np.unique(level)) for level in levels), default=0)
        labels = f"{labels} of {len(girih.load(path).palette)}"
        row(path.stem, f"{len(levels)} of {LARGE_LEVELS}", taken, f"{filled:.0%}", labels)


PARTS = [cubes, large_cubes]
