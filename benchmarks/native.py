"""The native search against other WFC programs."""

from itertools import takewhile
from pathlib import Path
from statistics import geometric_mean, mean, median
from tempfile import TemporaryDirectory

import numpy as np

import girih
from benchmarks.common import (
    corpus,
    peer_time,
    row,
    run_python,
    sample,
    solved,
    table,
    tileset,
    timed,
    versus,
)
from girih.analysis.measures import frequency_distance
from girih.problem_file.gumin_jobs import job_of, read_entries

MIRRORED = {"Village", "Flowers", "Cat", "Cats", "Skyline", "Skyline2", "Mountains", "Platformer"}
TILESETS = {
    "Knots": {"subset": "Standard", "wrap": True},
    "Circuit": {"subset": "Turnless", "wrap": True},
    **{name: {} for name in ("Castle", "Rooms", "Summer", "FloorPlan")},
}


def sample_flags(name):
    return {
        "n": 2 if name == "RedMaze" else 3,
        "symmetry": 2 if name in MIRRORED else 8,
        "wrap": True,
    }


def against(peers, inputs, side, seeds):
    table("Input", "Patterns", "girih, ms", *(f"{name}, ms" for name in peers))
    ours, theirs = [], {name: [] for name in peers}
    for path, flags in inputs:
        problem = girih.load(path, size=(side, side), **flags)
        ours.append(mean(timed(problem, seeds)[0]))
        cells = []
        for name, command in peers.items():
            milliseconds, finished = peer_time(command, path=path, size=side, **flags)
            theirs[name].append(milliseconds)
            cells.append(versus(ours[-1], milliseconds, finished))
        row(path.stem, len(problem.rules.patterns), ours[-1], *cells)
    typical = geometric_mean(ours)
    means = (versus(typical, geometric_mean(times)) for times in theirs.values())
    row("Geometric mean", "", typical, *means)


def some(peers, *names):
    return {name: peers[name] for name in names if name in peers}


def sample_paths():
    return sorted(corpus("gumin/samples").glob("*.png"))


def all_samples(peers):
    inputs = [(path, sample_flags(path.stem)) for path in sample_paths()]
    against(some(peers, "fast-wfc", "krzem5"), inputs, 48, 200)


def held_out(peers):
    """The same samples, with settings that the search was not tuned on."""
    if "fast-wfc" not in peers:
        return
    table("Settings", "Solved", "girih, ms", "fast-wfc, ms", "Least leads")
    for side, n, symmetry in (32, 3, 1), (64, 2, 8):
        flags, times, results = {"size": side, "n": n, "symmetry": symmetry}, {}, []
        for path in sample_paths():
            ours, own = timed(girih.load(path, **flags), 50)
            theirs, _ = peer_time(peers["fast-wfc"], seconds=0.2, path=path, **flags)
            times[path.stem] = mean(ours), theirs
            results += own
        leads = sorted((theirs / ours, name) for name, (ours, theirs) in times.items())
        least = ", ".join(f"{name} {lead:.1f}×" for lead, name in leads[:3])
        ours, theirs = map(geometric_mean, zip(*times.values(), strict=True))
        settings = f"{side}×{side}, N = {n}, symmetry {symmetry}"
        row(settings, solved(results), ours, versus(ours, theirs), least)


def tails(_):
    towers = [girih.Count("tower", min=12, max=12), girih.Separation("tower", 4)]
    escheresque = corpus("merrell/samples/escheresque.txt")
    rows = [
        ("Font, N = 5, 90×90", sample("Font"), {"size": 90, "n": 5, "symmetry": 2, "wrap": True}),
        (
            "Castle, 64×64, 12 towers 4 apart",
            tileset("Castle"),
            {"size": 64, "constraints": towers},
        ),
        ("escheresque, 64×64×32", escheresque, {"size": (64, 64, 32)}),
        ("Mazelike, 32×32, connected", sample("Mazelike"), {"size": 32, "connected": "#ffffff"}),
    ]
    table("Problem", "Solved", "Mean, ms", "Median", "Slowest", "Slowest against median")
    for name, path, flags in rows:
        times, results = timed(girih.load(path, **flags), 100)
        ratio = f"{max(times) / median(times):.1f}×"
        row(name, solved(results), mean(times), median(times), max(times), ratio)


def tilesets(peers):
    inputs = [(tileset(name), flags) for name, flags in TILESETS.items()]
    against(some(peers, "gumin", "debroglie"), inputs, 128, 100)


def large(_):
    table(
        "Input",
        "Solved",
        "128², ns a cell",
        "1024², ns a cell",
        "Slowest seed",
        "Peak, MB",
        "Commonest tile",
    )
    inputs = [(sample(name), {"wrap": True}) for name in ("Knot", "Dungeon")]
    inputs += [(tileset(name), flags) for name, flags in TILESETS.items()]
    for path, flags in inputs:
        small = mean(timed(girih.load(path, size=(128, 128), **flags), 50)[0]) * 1e6 / 128**2
        times, results = timed(girih.load(path, size=(1024, 1024), **flags), 10)
        per_cell = np.array(times) * 1e6 / 1024**2
        share = max(np.bincount(result.tiles.ravel()).max() for result in results) / 1024**2
        script = (
            f"import girih; girih.solve(girih.load({str(path)!r}, size=(1024, 1024), **{flags}))"
        )
        peak = run_python("-c", script).megabytes
        row(
            path.stem, solved(results), small, per_cell.mean(), per_cell.max(), peak, f"{share:.0%}"
        )


def start_up(_):
    """Each command starts with an empty cache."""
    meadow = ["samples/meadow/meadow.tsx", "--complete", "samples/meadow/sketch.tmx"]
    inputs = [[sample("Flowers"), "--ground"], [*meadow, "--connected", "road"]]
    inputs += [[path] for path in sorted(Path("samples").rglob("*.toml"))]
    table("Command", "First time, s", "Later, s", "Kernels")
    with TemporaryDirectory() as folder:
        output = ["-o", f"{folder}/level.png", "--seed", "1"]
        commands = {"--help": ["--help"]}
        commands |= {f"generate {Path(one[0]).name}": ["generate", *one, *output] for one in inputs}
        for number, (name, arguments) in enumerate(commands.items()):
            cache = f"{folder}/{number}"
            costs = [run_python("-m", "girih", *arguments, NUMBA_CACHE_DIR=cache) for _ in range(4)]
            first, *later = (cost.seconds for cost in costs)
            row(f"`girih {name}`", first, median(later), len(list(Path(cache).rglob("*.kernel"))))


def frequencies(_):
    """The overlapping entries of samples.xml, as it states them, with eight levels pooled."""
    table("Options", "Samples", "Mean", "Median", "Worst", "Most above `order=entropy`")
    path = corpus("gumin/samples.xml")
    jobs = [
        job_of(entry, path.parent) for entry in read_entries(path) if entry.tag == "overlapping"
    ]
    choices = {
        "Default": {},
        "`match_frequencies=false`": {"match_frequencies": False},
        "`order=entropy`": {"order": "entropy"},
    }
    distances = np.zeros((len(choices), len(jobs)))
    for number, job in enumerate(jobs):
        problem = girih.load(job.source, **job.flags)
        for own, options in zip(distances, choices.values(), strict=True):
            results = (girih.solve(problem, "wfc", n, time_limit=10, **options) for n in range(8))
            levels = [result.tiles for result in takewhile(lambda r: r.tiles is not None, results)]
            own[number] = frequency_distance(problem, levels) if len(levels) == 8 else np.nan
    for name, own in zip(choices, distances, strict=True):
        done = own[~np.isnan(own)]
        row(
            name,
            len(done),
            done.mean(),
            np.median(done),
            done.max(),
            np.nanmax(own - distances[-1]),
        )


def grain(_):
    """Edges across for each edge down: the least and the most of some seeds."""
    table("Sample", "512²", "1024²")
    for name in ("Knot", "Dungeon", "Nested"):
        cells = []
        for side in (512, 1024):
            results = timed(girih.load(sample(name), size=side), 4)[1]
            edges = [[np.count_nonzero(np.diff(r.tiles, axis=a)) for r in results] for a in (1, 0)]
            ratios = np.divide(*edges)
            cells.append(f"{ratios.min():.2f}-{ratios.max():.2f}")
        row(name, *cells)


PARTS = [all_samples, held_out, tails, tilesets, large, start_up, frequencies, grain]
