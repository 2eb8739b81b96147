"""What the benchmarks share: the corpus, the clock, the peers and the tables."""

import argparse
import json
import os
import shlex
import subprocess
import time
from pathlib import Path

import girih

PEERS = ("fast-wfc", "krzem5", "gumin", "debroglie", "model-synthesis")


def corpus(name):
    return Path(os.environ["GIRIH_CORPUS"]) / name


def sample(name):
    return corpus(f"gumin/samples/{name}.png")


def tileset(name):
    return corpus(f"gumin/tilesets/{name}.xml")


def timed(problem, seeds, **options):
    """The CPU milliseconds of each seed, and the results, after one solve to warm up."""
    girih.solve(problem, seed=0, **options)
    times, results = [], []
    for seed in range(1, seeds + 1):
        started = time.process_time()
        results.append(girih.solve(problem, seed=seed, **options))
        times.append(1000 * (time.process_time() - started))
    return times, results


def solved(results):
    return f"{sum(result.status == 'solved' for result in results)} of {len(results)}"


def peer_time(command, **task):
    """A peer's CPU milliseconds for each valid level, and whether it made one; see `main`."""
    task = {"levels": 50, "seconds": 1.5, "wrap": False} | task
    answer = json.loads(subprocess.check_output([*command, json.dumps(task, default=str)]))
    return 1000 * answer["cpu_seconds"] / max(answer["levels"], 1), answer["levels"] > 0


def versus(ours, theirs, finished=True):
    """A peer's time and our lead, for a table."""
    return f"{'' if finished else 'over '}{theirs:.3g} ({theirs / ours:.1f}×)".replace("e+03", "k")


def table(*headings):
    print()
    row(*headings)
    print("|---" * len(headings) + "|")


def row(*cells):
    texts = (f"{cell:.3g}" if isinstance(cell, float) and cell < 1000 else cell for cell in cells)
    texts = (f"{text:.0f}" if isinstance(text, float) else str(text) for text in texts)
    print("|", " | ".join(texts), "|", flush=True)


def main(parts):
    """Run some parts, each a function of the peers' commands by name.

    A peer's command gets one more argument, a JSON object: `path`, `size`, `wrap` and, as they
    apply, `n`, `symmetry`, `subset`, `connected` and `block`. It makes `levels` valid levels, or
    stops after `seconds`, and prints `{"levels": ..., "cpu_seconds": ...}`. Failed attempts count
    toward its time; reading files and building its model do not.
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
