"""3D speed on Merrell's models: `python -m benchmarks.spaces [COMMAND]`.

COMMAND runs his `model-synthesis`. It gets one JSON argument with `path`, `size`, `block`,
`levels` and `seconds`, and prints `{"levels": ..., "cpu_seconds": ...}` for its valid levels.
Times are CPU seconds for each level, with reading the model left out on both sides.
"""

import json
import os
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
from defusedxml import ElementTree

import girih

FOLDER = Path(os.environ["GIRIH_CORPUS"]) / "merrell"
LEVELS, PEER_SECONDS = 20, 3
LARGE, LARGE_LEVELS, TIME_LIMIT = (64, 64, 32), 10, 10


def jobs():
    """The models that his list of jobs names, at its sizes."""
    for job in ElementTree.parse(FOLDER / "samples.xml").iter("tiledmodel"):
        size = [int(job.get(key)) for key in ("width", "length", "height")]
        block = [int(job.get(key, 0)) for key in ("blockWidth", "blockLength")]
        yield FOLDER / "samples" / job.get("name"), size, block


def timed(path, size, count=LEVELS, **options):
    """The mean time, and the levels. It includes building tables and verifying."""
    girih.solve(girih.load(path), seed=0)  # loads the kernels
    problem = girih.load(path, size=size)
    started = time.process_time()
    results = [girih.solve(problem, None, seed, TIME_LIMIT, **options) for seed in range(count)]
    seconds = time.process_time() - started
    return seconds / count, [result.values for result in results if result.status == "solved"]


def against_peer(command):
    print("| Model | Size | Solved | girih, ms | Peer, ms | Ratio |\n|---|---|---|---|---|---|")
    for path, size, block in jobs():
        ours, levels = timed(path, size)
        task = {"path": str(path), "size": size, "block": block}
        task |= {"levels": LEVELS, "seconds": PEER_SECONDS}
        peer = json.loads(subprocess.check_output([*command, json.dumps(task)]))
        theirs = peer["cpu_seconds"] / max(peer["levels"], 1)
        over = "" if peer["levels"] else "over "
        row = f"{len(levels)} of {LEVELS} | {ours * 1000:.1f} | "
        row += f"{over}{theirs * 1000:.0f} | {over}{theirs / ours:.0f}×"
        print(f"| {path.stem} | {'×'.join(map(str, size))} | {row} |", flush=True)


def large():
    print("| Model | Order | Solved | Mean, ms | Least filled | Fewest labels |")
    print("|---|---|---|---|---|---|")
    for path, order in product(sorted((FOLDER / "samples").glob("*.txt")), (None, "scanline")):
        seconds, levels = timed(path, LARGE, LARGE_LEVELS, order=order)
        filled = min(((level != 0).mean() for level in levels), default=0)
        labels = min((len(np.unique(level)) for level in levels), default=0)
        row = f"{len(levels)} of {LARGE_LEVELS} | {seconds * 1000:.0f} | {filled:.0%} | {labels}"
        print(f"| {path.stem} | {order or 'default'} | {row} of {len(girih.load(path).palette)} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        against_peer(sys.argv[1:])
    large()
