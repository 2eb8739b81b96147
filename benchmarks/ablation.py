"""What each move and streamliner is worth, found by leaving it out.

Moves are judged by the search's count of its work, which is the same on every run and machine.
Streamliners, which do their work in Python, are judged by CPU time.
"""

import time
from pathlib import Path as FilePath
from statistics import geometric_mean
from unittest.mock import patch

import girih
from benchmarks.common import row, sample, table, tileset
from benchmarks.constraints import CORNERS, FLOOR, connected_rows, kind_rows, knots, mario_problem
from girih import Acyclic, Connected, Count, Path, Pin, Separation
from girih.solvers.backend import OutOfTime
from girih.solvers.jit.records import records
from girih.solvers.wfc import calibration, streamliners
from girih.solvers.wfc.lns import Lns
from girih.solvers.wfc.lns.parameters import Parameters

ROOT = FilePath(__file__).parents[1]
SEEDS = 8
PATIENCE = 5  # a row is cut short at so many times its usual cost
NEVER = 10**9
CONNECTED = [
    ("Rooms", 128),
    ("Dungeon", 128),
    ("Cave", 128),
    ("Mazelike", 32),
    ("Knots", 128),
    ("Summer", 48),
    ("Zelda, level 1", 48),
]


def without(**changed):
    return patch.object(Lns, "parameters", records(Parameters, [changed])[0])


# What is left out, the kinds of constraint that it can matter to, and how.
ANY = ("count", "connected", "acyclic", "path")
MOVES = [
    ("Weights that grow", ANY, without(stalls_before_weighting=NEVER)),
    ("Keeping changes that gain nothing", ANY, without(stalls_before_drifting=NEVER)),
    ("Risking another route", ["path"], without(lost_route=NEVER)),
    ("More effort for a large component", ["connected"], without(effort_per_node=0)),
    ("Wider windows with each try", ANY, without(radius_per_try=0)),
    ("Wider windows when they fail", ANY, without(widening=0)),
    ("Rare, very wide windows", ANY, without(wide_odds=0)),
    ("Keeping old patterns", ANY, without(keeping_odds=0)),
    ("Drawing a window afresh", ANY, without(keeping_odds=1)),
    ("Deeper propagation", ANY, without(size_limit=0)),
    ("Plain weights for scarce tiles", ["count"], without(scarce_share=0)),
    ("Erasing a component", ["connected"], without(erase_odds=0)),
    ("Sparing large components", ["connected"], without(erased_nodes=NEVER)),
    ("The soft count", ["connected"], without(kept_share=0)),
    ("Erasing whole strands", ["acyclic"], without(strand_odds=0)),
    ("Tight windows round strands", ["acyclic"], without(tight_odds=0)),
    ("Long strides", ["path"], without(stride=0)),
    ("Keeping off walls", ["path"], without(wary_odds=0)),
    ("Moving the finish", ["path"], without(move_finish_odds=0)),
    ("Detours", ["path"], without(detour_odds=0)),
    ("Wide cuts", ["path"], without(widest_cut=0)),
]
STREAMLINERS = [
    ("Closed strands", ["connected"], patch.object(streamliners, "_FEW_JUNCTIONS", 0)),
    (
        "No dead ends",
        ["connected"],
        patch.object(calibration, "without_ends", lambda _, start, __: start),
    ),
    ("Few forks", ["acyclic"], patch.object(streamliners, "_SURE_FORKS", 0)),
    ("Mazes", ["path"], patch.object(streamliners, "_WORTH_A_MAZE", NEVER)),
    (
        "Drafts without a counted tile",
        ["count"],
        patch.object(calibration, "without", lambda _, start, __: start),
    ),
]


def tuned():
    for name, source, tiles, side, _ in connected_rows():
        if (name, side) in CONNECTED:
            yield f"connected {name}", girih.load(source, connected=tiles, size=side)
    for name, source, constraints in kind_rows():
        if any(part.kind in ANY for part in constraints):
            yield f"{name}, {source.stem}", girih.load(source, size=128, constraints=constraints)
    yield "Mario", mario_problem()
    for name in ("quest", "kingdom", "rivers", "platformer", "towers"):
        yield name, girih.load(ROOT / f"samples/{name}/{name}.toml")
    for name in ("route80", "hex60"):
        yield name, girih.load(ROOT / f"tests/solvers/wfc/routes/{name}.toml")


def held_out():
    free = {"tiles": {"A": {}, "B": {}}}
    ends = {"tiles": {"A": {}, "B": {}, "S": {}, "G": {}}}
    open_field = {"tiles": {"A": {}, "S": {}, "G": {}}}
    pins = [Pin("A", at=corner) for corner in CORNERS]
    for name, source, size, constraints in [
        ("connected Office", sample("Office"), 64, [Connected(FLOOR)]),
        ("connected Paths", sample("Paths"), 64, [Connected("#000000")]),
        ("acyclic Rooms", sample("Rooms"), 24, [Acyclic(FLOOR)]),
        ("acyclic Knots", knots(forks=True), 64, [Acyclic("pipe")]),
        ("tree", free, 64, [Connected("A"), Acyclic("A")]),
        ("exact and connected", free, 64, [Count("A", min=777, max=777), Connected("A")]),
        ("few towers", tileset("Castle"), 64, [Count("tower", min=3, max=5)]),
        ("few diodes", tileset("Circuit"), 64, [Count("component", max=30)]),
        ("short path", sample("Cave"), 64, [Path(*CORNERS, FLOOR, max_length=120)]),
        ("long path", sample("LessRooms"), 48, [Path(*CORNERS, FLOOR, min_length=140)]),
        ("free ends", ends, 48, [Connected(["A", "S", "G"]), Path("S", "G", "A", min_length=200)]),
        (
            "blocked",
            {"tiles": {"A": {"weight": 9}, "B": {}}},
            64,
            [*pins, Path(*CORNERS, "A", reachable=False)],
        ),
        ("open field", open_field, 48, [Path("S", "G", "A", min_length=45)]),
        ("apart", free, 64, [Separation("A", 7), Count("A", min=60)]),
    ]:
        yield f"{name} (held out)", girih.load(source, size=size, constraints=constraints)


def cost(problem, in_work, most=float("inf")):
    """What some seeds cost, but at most `most`; and their levels."""
    searches, levels, begin = [], [], Lns.__init__

    def noted(lns, search, *arguments, **keywords):
        searches.append((search.registers, search.work))
        begin(lns, search, *arguments, **keywords)

    def spent():
        work = sum(int(registers["work"]) - before for registers, before in searches)
        return work if in_work else time.process_time() - started

    def watch(*_):
        if spent() > most:
            raise OutOfTime

    started = time.process_time()
    with patch.object(Lns, "__init__", noted):
        for seed in range(SEEDS):
            result = girih.solve(problem, "wfc", seed, time_limit=3600, on_progress=watch)
            if result.status != "solved":
                break
            levels.append(result.tiles.tobytes())
    return min(spent(), most), levels


def compare(variants, in_work):
    def fresh(problem):
        """Or it would keep what it had worked out with the usual parameters."""
        return problem.with_constraints(problem.constraints)

    rows = [*tuned(), *held_out()]
    usual = {name: cost(fresh(problem), in_work) for name, problem in rows}
    table("Left out", "Rows changed", "Mean cost", "Worst row", "Best row")
    for variant, kinds, change in variants:
        ratios = []
        for name, problem in rows:
            if any(part.kind in kinds for part in problem.constraints):
                with change:
                    spent, levels = cost(fresh(problem), in_work, PATIENCE * usual[name][0])
                if levels != usual[name][1]:
                    ratios.append((spent / usual[name][0], name))
        ends = (
            (f"{ratio:.1f}×: {name}" for ratio, name in (max(ratios), min(ratios)))
            if ratios
            else ("", "")
        )
        row(variant, len(ratios), f"{geometric_mean([r for r, _ in ratios] or [1]):.2f}×", *ends)


def ablate_moves(_):
    compare(MOVES, in_work=True)


def ablate_streamliners(_):
    compare(STREAMLINERS, in_work=False)


PARTS = [ablate_moves, ablate_streamliners]
