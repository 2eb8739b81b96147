"""Strokes in a session: their time, how much they change, and memory over many edits."""

import gc
import time
from pathlib import Path

import numpy as np
import psutil

import girih
from benchmarks.common import corpus, row, sample, solved, table

FLOOR, WALL = "#ffffff", "#000000"
STROKES = 60


def subjects():
    """Each as a name, its problem, and what to paint in turn."""
    dungeon = girih.load(sample("Dungeon"), size=256, connected=FLOOR)
    yield "Dungeon, 256×256, connected", dungeon, [FLOOR, WALL]
    quest = girih.load(Path(__file__).parents[1] / "samples/quest/quest.toml")
    yield "The quest sample", quest, ["rock", "floor", "open"]
    town = girih.load(corpus("maps/phaser/post-1/assets/tilemaps/tuxemon-town.tmx"))
    yield "tuxemon-town.tmx", town, ["125", "173"]  # grass and sand


def any_rect(problem, random, side):
    return (*(random.integers(2, length - side - 1) for length in problem.grid.size), side, side)


def strokes(_):
    """Each 3×3 stroke is undone, since a small level would fill up with pins that clash."""
    table("Problem", "Solved", "Median, ms", "Slowest tenth, ms", "Median cells", "Most cells")
    for name, problem, brushes in subjects():
        session, random = girih.Session(problem, seed=1), np.random.default_rng(1)
        session.prepare()
        times, results = [], []
        for number in range(STROKES):
            rect, started = any_rect(problem, random, 3), time.process_time()
            results.append(session.paint(brushes[number % len(brushes)], rect=rect))
            times.append(1000 * (time.process_time() - started))
            session.undo()
        cells = [result.stats["changed"] for result in results if result.status == "solved"]
        spans = map(float, np.percentile(times, [50, 90]))
        row(name, solved(results), *spans, int(np.median(cells)), max(cells))


def many_edits(_):
    """1,000 random edits, of which each is verified whole. The collector is left to itself."""
    table("Problem", "Solved", "Seconds", "MB after 200 edits", "After 600", "After 1,000")
    for name, problem, brushes in subjects():
        session = girih.Session(problem, seed=1, time_limit=0.3)
        random, statuses, sizes = np.random.default_rng(1), [], []
        gc.collect()
        started = time.process_time()
        for number in range(1, 1001):
            statuses.append(any_edit(session, brushes, random).status == "solved")
            assert not girih.verify(session.problem, session.result.tiles)
            if number in (200, 600, 1000):
                sizes.append(psutil.Process().memory_info().rss / 1e6)
        row(name, f"{sum(statuses)} of 1000", time.process_time() - started, *sizes)


def any_edit(session, brushes, random):
    choice, problem = random.integers(20), session.base
    session.on_progress = (lambda *_: session.cancel()) if choice in (0, 10) else None
    if choice < 8:
        return session.paint(random.choice(brushes), rect=any_rect(problem, random, 3))
    if choice < 11:
        return session.redo(rect=any_rect(problem, random, 10))
    if choice < 15:
        return session.erase(rect=any_rect(problem, random, 16))
    return session.undo() if choice < 19 else session.restore()


PARTS = [strokes, many_edits]
