"""Playable levels against Sturgeon, on the nearest problems that it can state.

It has no ladders, ropes, digging, one-way platforms or objects, and it cannot ask for all gold or
for a connected floor. So each of its problems is the easier one. Its examples, patterns and flags
are those of its own `examples_fwdbwd.sh` and `examples_junction.sh`, where it has any.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable
from itertools import combinations, pairwise
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import girih
from benchmarks.common import PEER_LEVELS, corpus, row, sample, solved, table, timed, versus

# On small levels MiniCard was as quick for Mario but over 25 times slower for locks, and RC2 and
# clingo took 2 and 5 times as long for Mario.
SOLVER = "pysat-gluecard41"
SECONDS = 60  # after one level that takes Sturgeon longer, it gets no more of that game

FLOOR, LOCKS = "#ffffff", ("bB", "yY", "rR")


class Game(NamedTuple):
    name: str
    sizes: list[tuple[int, int]]  # the last is a real level's
    ours: dict  # the tables of a problem file
    examples: Callable[[Path], list[str]]  # from Sturgeon's folder
    pattern: str
    flags: Callable[[int, int], list]


def junctions(places):
    return [word for tile, place in places.items() for word in ("--reach-junction", tile, *place)]


def connect(start, goal, how):
    return ["--reach-connect", f"--src {start} --dst {goal} --move {how}"]


def without_traps(start, goal, length, more=""):
    """It bounds a play's moves; this is as few for the length as its own examples take."""
    how = f"platform --sink-bottom --fwdbwd-layers {max(20, length * 25 // 29)} {more}"
    ends = junctions({"{": start, "}": goal})
    return [*ends, *connect("{", "}", how), "--custom", "fwdbwd-nostuck", "hard"]


def own_level(name):
    return lambda folder: [(folder / "levels" / name).read_text()]


def mario():
    moves = corpus("vglc/PlatformerPathfinding/SMB.json")
    ours = {
        "sample": {"path": corpus("vglc/Super Mario Bros/Processed/*.txt"), "by_row": True},
        "constraint": [
            {"kind": "path", "from": [1, -2], "to": [-2, -2], "moves": moves, "no_traps": True}
        ],
    }

    def flags(width, _):
        return without_traps(("l", 4), ("r", 4), width)

    sizes = [(20, 10), (32, 14), (100, 14)]
    return Game("Mario", sizes, ours, own_level("vglc/mario-1-1-generic.lvl"), "ring", flags)


def kid_icarus():
    jumps = corpus("vglc/PlatformerPathfinding/SMB.json")
    moves = {"solid": ["#", "D", "H"], "one_way": ["T", "M"], "jumps": jumps}
    ours = {
        "sample": {"path": corpus("vglc/Kid Icarus/Processed/*.txt")},
        "constraint": [
            {"kind": "path", "from": [8, -3], "to": [8, 1], "moves": moves, "no_traps": True}
        ],
    }

    def flags(_, height):
        return without_traps(("b", 6), ("t", 6), height, "--wrap-cols")

    examples = own_level("vglc/kidicarus-1-doors.lvl")
    return Game("Kid Icarus", [(16, 24), (16, 200)], ours, examples, "ring", flags)


def lode_runner():
    """Sturgeon's player jumps, and goes to one piece of gold and back."""
    levels = corpus("vglc/Lode Runner/Processed/*.txt")
    moves = {"solid": ["B", "b"], "dig": "b", "climb": "#", "hang": "-", "drift": False}
    gold = {"kind": "reachable", "from": "M", "targets": "G", "moves": moves, "round_trip": True}
    counts = [girih.Count("G", min=8, max=25), girih.Count("E", min=2, max=5)]
    ours = {"sample": {"path": levels, "n": 2}, "constraint": [*counts, gold]}

    def examples(_):
        texts = (path.read_text() for path in sorted(levels.parent.glob(levels.name)))
        return [text.replace("M", "{").replace("G", "}", 1) for text in texts]

    def flags(width, height):
        count, how = ["--custom", "text-count", 0, 0, height, width], "platform --open .#-GE{}"
        return [
            *junctions({"{": ("l", 6), "}": ("r", 6)}),
            *(*connect("{", "}", how), *connect("}", "{", how)),
            *(*count, "G", 7, 24, "hard", *count, "E", 2, 5, "hard"),
        ]

    return Game("Lode Runner", [(16, 11), (32, 22)], ours, examples, "nbr-plus", flags)


def dungeon():
    """Sturgeon's cave has two locks, and gets a third that is drawn like its second."""
    locks = [[f"key {key}", f"door {key}"] for key, _ in LOCKS]
    play = {"kind": "progression", "from": "start", "to": "exit", "tiles": FLOOR, "locks": locks}
    ours = {
        "sample": {"path": sample("Dungeon")},
        "objects": {name: {"on": FLOOR} for pair in [["start", "exit"], *locks] for name in pair},
        "constraint": [girih.Connected(FLOOR), play],
    }

    def examples(folder):
        (cave,) = own_level("kenney/cave-doors.lvl")(folder)
        return [cave, cave.replace("y", "r").replace("Y", "R")]

    def flags(width, _):
        stops = "{" + "".join(LOCKS) + "}"
        corners = zip(stops, ("tl", "tr", "tr", "bl", "bl", "bl", "br", "br"), strict=True)
        words = junctions({stop: (corner, width * 2 // 5) for stop, corner in corners})
        for start, goal in pairwise(stops):
            words += connect(start, goal, "maze")
        for start, goal in combinations(stops[1::2], 2):
            words += connect(start, goal, "maze --unreachable")
        return [*words, "--custom", "text-exclude", "12", "hard"]

    sizes = [(15, 15), (32, 32), (64, 64)]
    return Game("Three locks", sizes, ours, examples, "nbr-plus", flags)


def cpu_seconds(command, script, *words):
    """Of one of Sturgeon's scripts, and whether it finished."""
    *python, folder = command
    before, line = os.times(), [*python, Path(folder, script), *map(str, words)]
    try:
        subprocess.run(line, capture_output=True, timeout=SECONDS, check=True)
        finished = True
    except subprocess.TimeoutExpired:
        finished = False
    return sum(os.times()[2:4]) - sum(before[2:4]), finished


def learnt(command, game, scratch):
    """Sturgeon's model of a game."""
    files = []
    for number, text in enumerate(game.examples(Path(command[-1]))):
        files.append(scratch / f"{number}.lvl")
        files[-1].write_text(text)
    tiles, scheme = scratch / "game.tile", scratch / "game.scheme"
    cpu_seconds(command, "input2tile.py", "--outfile", tiles, "--textfile", *files)
    pattern = "--pattern", game.pattern
    cpu_seconds(command, "tile2scheme.py", "--outfile", scheme, "--tilefile", tiles, *pattern)
    return scheme


def their_time(command, game, scheme, size):
    """Mean milliseconds without starting up, or None if a level was not finished."""
    start_up, times = cpu_seconds(command, "scheme2output.py", "--help")[0], []
    for seed in range(1, PEER_LEVELS + 1):
        seconds, finished = cpu_seconds(
            *(command, "scheme2output.py", "--outfile", scheme.with_name("level")),
            *("--schemefile", scheme, "--size", *size[::-1], "--pattern-hard"),
            *("--solver", SOLVER, "--randomize", seed, *game.flags(*size)),
        )
        if not finished:
            return None
        times.append(1000 * (seconds - start_up))
    return mean(times)


def against_sturgeon(peers):
    table("Game", "Size", "Solved", "girih, ms", "Sturgeon, ms")
    for game in (lode_runner(), kid_icarus(), mario(), dungeon()):
        with tempfile.TemporaryDirectory() as scratch:
            command = peers.get("sturgeon")
            scheme = command and learnt(command, game, Path(scratch))
            for size in game.sizes:
                times, results = timed(girih.load(game.ours, size=size), 20)
                if not command:
                    peer = "not run"
                elif theirs := their_time(command, game, scheme, size):
                    peer = versus(mean(times), theirs)
                else:
                    peer, command = f"a level took over {SECONDS} s", None
                row(game.name, "×".join(map(str, size)), solved(results), mean(times), peer)


PARTS = [against_sturgeon]
