"""Global constraints at game size."""

from statistics import mean

import girih
from benchmarks.common import (
    corpus,
    peer_time,
    row,
    sample,
    solved,
    table,
    tileset,
    timed,
    versus,
)
from girih import (
    Acyclic,
    Connected,
    Count,
    ForbidBlock,
    Loops,
    MaxRun,
    Mirror,
    Path,
    Pin,
    Separation,
)

FLOOR = "#ffffff"
CORNERS = [2, 2], [-3, -3]
STRAIGHT = 2 * 123  # steps between them at 128×128


def floor_shares(results, tiles):
    return [result.level.holds(tiles).mean() for result in results if result.status == "solved"]


def knots(forks=False):
    exits = {
        "corner": ["north", "east"],
        "line": ["east", "west"],
        "cross": [["east", "west"], ["north", "south"]],
    } | ({"t": ["east", "south", "west"]} if forks else {})
    return {
        "tileset": {"path": tileset("Knots")} | ({} if forks else {"subset": "Standard"}),
        "tiles": {name: {"exits": sides, "tags": "pipe"} for name, sides in exits.items()},
    }


def connected_rows():
    """Each as a name, its rules, the tiles to connect, the side and the number of seeds."""
    zelda = corpus("vglc/The Legend of Zelda/Processed")
    rooms = ["F", "D", "M", "S"]
    for side in (48, 128, 256):
        for name in ("Rooms", "Dungeon", "Cave"):
            yield name, sample(name), FLOOR, side, 20
    yield "Dungeon", sample("Dungeon"), FLOOR, 1024, 5
    yield "Mazelike", sample("Mazelike"), FLOOR, 32, 20
    yield "Knots", knots(), "pipe", 128, 20
    yield "Summer", tileset("Summer"), ["road", "roadturn"], 48, 20
    yield "Zelda, level 1", {"sample": {"path": zelda / "tloz1_1.txt"}}, rooms, 48, 20
    yield "Zelda, all", {"sample": {"path": zelda / "tloz*.txt"}}, rooms, 48, 10


def connected(peers):
    table(
        *("Sample", "Size", "Solved", "girih, ms", "DeBroglie, ms"),
        *("Floor", "Unconstrained", "Least kept"),
    )
    for name, source, tiles, side, seeds in connected_rows():
        times, results = timed(girih.load(source, connected=tiles, size=side), seeds)
        plain = timed(girih.load(source, size=side), seeds)[1]
        peer = ""
        if "debroglie" in peers and side <= 128 and tiles == FLOOR:
            task = {"path": source, "size": side, "n": 3, "symmetry": 8, "connected": FLOOR}
            peer = versus(mean(times), *peer_time(peers["debroglie"], seconds=5, **task))
        joined, free = floor_shares(results, tiles), floor_shares(plain, tiles)
        shares = f"{mean(joined):.2f}", f"{mean(free):.2f}", f"{min(joined) / mean(free):.0%}"
        row(name, f"{side}²", solved(results), mean(times), peer, *shares)


def mario_problem():
    levels = corpus("vglc/Super Mario Bros/Processed/*.txt")
    moves = corpus("vglc/PlatformerPathfinding/SMB.json")
    constraints = [
        {"kind": "path", "from": [0, -2], "to": [-1, -2], "moves": moves},
        Count("E", min=5, max=10),
        Count("-", min=6, max=25, sides="bottom"),
    ]
    tables = {"sample": {"path": levels, "by_row": True}, "constraint": constraints}
    return girih.load(tables, size=(100, 14))


def mario(_):
    times, results = timed(mario_problem(), 100)
    table("Solved", "Distinct", "Mean, ms", "Slowest, ms")
    row(
        solved(results),
        len({result.tiles.tobytes() for result in results}),
        mean(times),
        max(times),
    )


def kind_rows():
    """Each as a name, its rules and its constraints, for 128×128 cells."""
    rooms, dungeon, cave = map(sample, ("Rooms", "Dungeon", "Cave"))
    summer, kingdom = tileset("Summer"), tileset("Castle")
    far = Path(*CORNERS, FLOOR, min_length=3 * STRAIGHT)
    return [
        ("count, 70–75%", rooms, [Count(FLOOR, min="70%", max="75%")]),
        ("count, exactly 12", kingdom, [Count("bridge", min=12, max=12)]),
        ("path", cave, [Path(*CORNERS, FLOOR)]),
        ("path, at most 1.1× straight", dungeon, [Path(*CORNERS, FLOOR, max_length=270)]),
        ("path, at least 3× straight", dungeon, [far]),
        ("path, at least 3× straight", rooms, [far]),
        ("path, at least 3× straight", cave, [far]),
        (
            "path, unreachable",
            rooms,
            [Pin(FLOOR, at=CORNERS[0]), Path(*CORNERS, FLOOR, reachable=False)],
        ),
        ("acyclic", sample("Maze"), [Acyclic(FLOOR)]),
        ("separation, 5", summer, [Separation("water_a", 5, other="road")]),
        ("separation, 10", kingdom, [Separation("bridge", 10)]),
        ("max_run, 8", rooms, [MaxRun(FLOOR, 8)]),
        ("mirror", dungeon, [Mirror("x")]),
        ("forbid_block, 4×4", dungeon, [ForbidBlock([[FLOOR] * 4] * 4)]),
        (
            "connected, count, walled border",
            rooms,
            [Connected(FLOOR), Count(FLOOR, min="40%", max="45%"), Pin("#000000", sides="all")],
        ),
        (
            "connected, mirror, path",
            dungeon,
            [Connected(FLOOR), Mirror("x"), Path(*CORNERS, FLOOR)],
        ),
        (
            "connected, count, max_run",
            cave,
            [Connected(FLOOR), Count(FLOOR, min="45%", max="55%"), MaxRun(FLOOR, 16)],
        ),
    ]


def kinds(_):
    table("Constraints", "Rules", "Solved", "Mean, ms", "Slowest, ms", "Against none")
    for name, source, constraints in kind_rows():
        plain = mean(timed(girih.load(source, size=(128, 128)), 20)[0])
        problem = girih.load(source, size=(128, 128), constraints=constraints)
        times, results = timed(problem, 20, time_limit=5)
        row(
            name,
            source.name,
            solved(results),
            mean(times),
            max(times),
            f"{mean(times) / plain:.1f}×",
        )


def loop_rows():
    """Each as its rules' name, those rules, the side, and constraints on one set of tiles."""
    for name, side, count in [
        *(("Rooms", 64, 2), ("Rooms", 64, 0), ("Rooms", 64, 100), ("Rooms", 256, 2)),
        *(("Dungeon", 64, 1), ("Cave", 64, 3), ("Office", 64, 2)),
    ]:
        yield name, sample(name), side, [Connected(FLOOR), Loops(FLOOR, min=count, max=count)]
    yield "Dungeon", sample("Dungeon"), 128, [Acyclic(FLOOR)]
    yield "Dungeon", sample("Dungeon"), 128, [Connected(FLOOR), Acyclic(FLOOR)]
    yield "Knots", knots(), 128, [Acyclic("pipe")]
    yield "Knots with forks", knots(forks=True), 128, [Acyclic("pipe")]


def loops(_):
    table(
        *("Rules", "Size", "Constraints", "Solved", "Distinct"),
        *("Mean, ms", "Slowest, ms", "Floor", "Unconstrained"),
    )
    for name, source, side, constraints in loop_rows():
        times, results = timed(girih.load(source, size=side, constraints=constraints), 20)
        plain = timed(girih.load(source, size=side), 20)[1]
        words = (f"{c.max} loops" if isinstance(c, Loops) else c.kind for c in constraints)
        distinct = len({r.tiles.tobytes() for r in results if r.status == "solved"})
        shares = (f"{mean(floor_shares(r, constraints[0].tiles)):.2f}" for r in (results, plain))
        figures = solved(results), distinct, mean(times), max(times), *shares
        row(name, f"{side}²", ", ".join(words), *figures)


PARTS = [connected, mario, kinds, loops]
