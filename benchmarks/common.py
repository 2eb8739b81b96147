"""What the benchmarks share: the corpus, the clock, the peers and the tables."""

import argparse
import gc
import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

import girih

PEERS = ("fast-wfc", "krzem5", "gumin", "debroglie", "model-synthesis", "soft-python", "sturgeon")
PEER_LEVELS = 5  # the fewest behind a peer's time


def corpus(name):
    return Path(os.environ["GIRIH_CORPUS"]) / name


def sample(name):
    return corpus(f"gumin/samples/{name}.png")


def tileset(name):
    return corpus(f"gumin/tilesets/{name}.xml")


def timed(problem, seeds, **options):
    """The CPU milliseconds of each seed, and the results, after one solve to warm up."""
    girih.solve(problem, seed=0, **options)
    gc.collect()  # or the problems of earlier rows may be freed during this one
    times, results = [], []
    for seed in range(1, seeds + 1):
        started = time.process_time()
        results.append(girih.solve(problem, seed=seed, **options))
        times.append(1000 * (time.process_time() - started))
    return times, results


def milliseconds(function, *arguments, **keywords):
    """The CPU time of one call."""
    started = time.process_time()
    function(*arguments, **keywords)
    return 1000 * (time.process_time() - started)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # the main process's peak, looked at every 5 ms


def run_python(*words, kill_after=float("inf"), **environment):
    """A whole process, from its start to its end."""
    before, started, peak = os.times(), time.monotonic(), 0
    process = psutil.Popen(
        [sys.executable, *map(str, words)],
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None and time.monotonic() < started + kill_after:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    assert not process.returncode, words
    if process.returncode is None:
        process.kill()
        process.wait()
    return Cost(time.monotonic() - started, sum(os.times()[2:4]) - sum(before[2:4]), peak / 1e6)


def solved(results):
    return f"{sum(result.status == 'solved' for result in results)} of {len(results)}"


def peer_time(command, levels=50, seconds=1.0, **task):
    """A peer's CPU milliseconds for each valid level, and whether it finished; see `main`.

    A slow peer gets ten times as long to make `PEER_LEVELS`; failing that, the time is a bound.
    """
    for limits in (levels, seconds), (PEER_LEVELS, 10 * seconds):
        asked = {"wrap": False, **task, **dict(zip(("levels", "seconds"), limits, strict=True))}
        answer = json.loads(subprocess.check_output([*command, json.dumps(asked, default=str)]))
        if answer["levels"] >= PEER_LEVELS:
            return 1000 * answer["cpu_seconds"] / answer["levels"], True
    return 1000 * answer["cpu_seconds"] / PEER_LEVELS, False


def versus(ours, theirs, finished=True):
    """A peer's time and our lead, for a table."""
    return f"{'' if finished else 'over '}{figure(theirs)} ({figure(theirs / ours)}×)"


def table(*headings):
    print()
    row(*headings)
    print("|---" * len(headings) + "|")


def row(*cells):
    print("|", " | ".join(map(figure, cells)), "|", flush=True)


def figure(value):
    if not isinstance(value, float):
        return str(value)
    return f"{value:.2g}" if value < 10 else f"{value:,.0f}"


def main(parts):
    """Run some parts, each a function of the peers' commands by name.

    A peer's command gets one more argument, a JSON object: `path`, `size`, `wrap` and, as they
    apply, `n`, `symmetry`, `subset`, `connected` and `block`. It makes `levels` valid levels, or
    stops after `seconds`, and prints `{"levels": ..., "cpu_seconds": ...}`. Failed attempts count
    toward its time; reading files and building its model do not. `--soft-python` is a Python that
    has thrml and dwave-samplers. `--sturgeon` is a Python that has its packages, then its folder.
    """
    known = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=main.__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of: {', '.join(known)}")
    for peer in PEERS:
        parser.add_argument(f"--{peer}", dest=peer, metavar="COMMAND", type=shlex.split)
    given = vars(parser.parse_args())
    peers = {peer: given[peer] for peer in PEERS if given[peer]}
    for name in given["parts"] or known:
        print(f"\n## {name}")
        known[name](peers)
