"""Feedback and calibration: single levels have the frequencies and counts that are wanted."""

from itertools import count
from pathlib import Path

import numpy as np
import pytest

import girih
from girih.analysis.measures import frequency_distance
from girih.solvers.backend import OutOfTime, Run
from girih.solvers.options import WfcOptions
from girih.solvers.weights import ShareRange, nearest_within
from girih.solvers.wfc import calibration
from girih.solvers.wfc.engine import Search, start_domains
from girih.solvers.wfc.kernels.search import DONE, RESTART
from girih.solvers.wfc.prepared import Prepared

SAMPLES = Path(__file__).parents[3] / "samples"
DUNGEON = SAMPLES / "dungeon/example.png"
ROCK = "#171423"  # 37% of the example
FREE = {"tiles": {"A": {}, "B": {}, "C": {}}}


def levels(problem, seeds=8, backend="wfc", **options):
    return [
        girih.solve(problem, backend, seed, time_limit=20, **options).level for seed in range(seeds)
    ]


def distance(problem, **options):
    return frequency_distance(problem, [level.tiles for level in levels(problem, **options)])


def test_a_picture_follows_its_frequencies_by_default():
    problem = girih.load(DUNGEON, size=48)
    assert distance(problem) < 0.75 * distance(problem, match_frequencies=False)


@pytest.mark.parametrize(("name", "n", "most"), [("Hogs", 2, 0.09), ("Skew2", 3, 0.22)])
def test_samples_that_the_default_order_distorts(corpus, name, n, most):
    assert distance(girih.load(corpus / f"gumin/samples/{name}.png", n=n, wrap=True)) < most


def test_a_weight_on_a_tile_is_not_corrected_away():
    def rock(weight):
        problem = girih.load({"sample": {"path": DUNGEON}, "tiles": {ROCK: {"weight": weight}}})
        return np.mean([level.holds(ROCK).mean() for level in levels(problem)])

    assert rock(0.5) + 0.05 < rock(1) < rock(2) - 0.05


def test_the_tallies_are_those_of_the_level_despite_local_restarts():
    counts = [girih.Count(ROCK, min="45%", rect=[0, 0, 20, 40]), girih.Count(ROCK, max="50%")]
    prepared, run = Prepared(girih.load(DUNGEON, size=40, wrap=True, constraints=counts)), Run(0)
    start = start_domains(prepared, run)
    weights = calibration.calibrated(prepared, run, start, WfcOptions(match_frequencies=True))[0]
    restarts = 0
    for seed in range(20):
        search = Search(prepared, run, start, RESTART, seed=seed, weights=weights)
        assert search.advance() == DONE
        rock = search.level() == prepared.problem.tile_names.index(ROCK)
        patterns = np.bincount(search.wave.patterns, minlength=len(search.wave.options))
        expected = [rock[:, :20].sum(), rock.sum(), *patterns]
        assert search.wave.targets["found"].tolist() == expected
        assert search.wave.targets["slots"][:3].tolist() == [800, 1600, 1600]
        restarts += search.registers["repairs"]
    assert restarts


@pytest.mark.parametrize("backend", ["wfc", "asp", "cpsat"])
@pytest.mark.parametrize(("bound", "percent"), [("min", 55), ("max", 30)])
def test_a_count_with_one_bound_does_not_overshoot(backend, bound, percent):
    counts = [girih.Count(ROCK, **{bound: f"{percent}%"})]
    size, seeds = (48, 12) if backend == "wfc" else (16, 1)
    for level in levels(girih.load(DUNGEON, size=size, constraints=counts), seeds, backend):
        assert abs(level.holds(ROCK).mean() - percent / 100) < (0.08 if backend == "wfc" else 0.2)


@pytest.mark.parametrize(("name", "percent"), [("Skew1", 45), ("Dungeon", 50)])
def test_gumins_samples_do_not_overshoot(corpus, name, percent):
    counts = [girih.Count("#ffffff", min=f"{percent}%")]
    problem = girih.load(corpus / f"gumin/samples/{name}.png", size=64, constraints=counts)
    assert max(level.holds("#ffffff").mean() for level in levels(problem)) < percent / 100 + 0.08


@pytest.mark.parametrize("percent", [30, 38])
def test_a_side_view_of_tall_columns_does_not_overshoot(corpus, percent):
    flags = {"n": 2, "symmetry": 2, "ground": True, "wrap": True}
    free = girih.load(corpus / "gumin/samples/Platformer.png", **flags)
    earth = np.argsort(np.bincount(free.rules.blocks[:, 0], free.rules.counts))[-2]
    problem = free.with_constraints([girih.Count(free.tile_names[earth], min=f"{percent}%")])
    assert max((level.tiles == earth).mean() for level in levels(problem, 60)) < percent / 100 + 0.1


def test_a_count_that_another_implies_does_not_hold_it_back():
    counts = [girih.Count(ROCK, min="40%"), girih.Count(ROCK, min="55%")]
    problem = girih.load(DUNGEON, size=48, constraints=counts)
    for seed in range(6):
        result = girih.solve(problem, "wfc", seed)
        assert result.level.holds(ROCK).mean() < 0.63
        assert result.stats.get("windows_kept", 0) < 20


def test_a_rare_tile_with_a_lower_bound_stays_rare():
    rules = {"tiles": {"A": {}, "B": {"weight": 0.0001}}}
    problem = girih.load(rules, size=64, constraints=[girih.Count("B", min=5)])
    assert max(level.holds("B").sum() for level in levels(problem)) < 25


def test_a_bound_that_holds_by_nature_changes_nothing():
    problem = girih.load(FREE, size=48, constraints=[girih.Count("A", min="10%")])
    assert all(abs(level.holds("A").mean() - 1 / 3) < 0.04 for level in levels(problem))


def test_counts_in_regions_are_met_evenly_by_the_draft_itself():
    counts = [
        girih.Count("A", min="70%", rect=[0, 0, 32, 64]),
        girih.Count("A", max="10%", rect=[32, 0, 32, 64]),
        girih.Count("B", max="15%"),
    ]
    problem = girih.load(FREE, size=64, constraints=counts)
    for seed in range(6):
        result = girih.solve(problem, "wfc", seed)
        quarters = result.level.holds("A").reshape(2, 32, 2, 32).mean(axis=(1, 3))
        assert np.abs(quarters - [0.72, 0.08]).max() < 0.06
        assert 0.11 < result.level.holds("B").mean() <= 0.15
        assert result.stats.get("windows_kept", 0) < 20


def test_pinned_cells_count_toward_the_aim():
    parts = [girih.Pin("A", rect=[0, 0, 48, 24]), girih.Count("A", max="55%")]
    problem = girih.load(FREE, size=48, constraints=parts)
    for seed in range(6):
        result = girih.solve(problem, "wfc", seed)
        assert result.level.holds("A")[24:].mean() > 0.03
        assert result.stats.get("windows_kept", 0) < 20


def test_scaling_meets_the_ranges_and_keeps_all_other_ratios():
    cells, first, second = np.arange(1), np.array([1.0, 1, 0, 0]), np.array([0.0, 1, 1, 0])
    ranges = [(ShareRange(cells, first, 0.6, 1), first), (ShareRange(cells, second, 0, 1), second)]
    found = nearest_within(np.array([1.0, 2, 3, 4]), ranges)
    assert found == pytest.approx([0.2, 0.4, 0.4 * 3 / 7, 0.4 * 4 / 7], abs=1e-4)


@pytest.mark.parametrize("source", [DUNGEON, SAMPLES / "quest/quest.toml"])
def test_calibration_outlives_time_outs_and_they_change_no_level(source):
    class Brief(Run):
        """Its time is up at the second look at the clock."""

        looks = 0

        def child(self, *_, **__):
            return self

        def check_time(self):
            self.looks += 1
            if self.looks > 1:
                raise OutOfTime

    problem = girih.load(source)
    prepared = problem.derived(Prepared)
    start = start_domains(prepared, Run(0))
    for interruptions in count():
        assert interruptions < 100
        try:
            calibration.calibrated(prepared, Brief(0), start, WfcOptions())
            break
        except OutOfTime:
            pass
    assert interruptions > 3
    interrupted, whole = (girih.solve(p, "wfc", 7).tiles for p in (problem, girih.load(source)))
    assert (interrupted == whole).all()


@pytest.mark.parametrize(("name", "flags"), [("Water", {"symmetry": 1}), ("Town", {})])
def test_an_upper_bound_leaves_no_blank_level(corpus, name, flags):
    free = girih.load(corpus / f"gumin/samples/{name}.png", wrap=True, **flags)
    usage = np.bincount(free.rules.blocks[:, 0], free.rules.counts)
    tile = np.argsort(usage)[-2]
    most = round(0.8 * 48**2 * usage[tile] / usage.sum())
    problem = free.with_constraints([girih.Count(free.tile_names[tile], max=most)])
    assert min((level.tiles == tile).sum() for level in levels(problem, 20)) > most / 2


def test_a_sample_with_a_void_gives_no_blank_level(corpus):
    problem = girih.load({"sample": {"path": next(corpus.rglob("tloz1_1.txt"))}})
    assert min(level.holds("F").mean() for level in levels(problem, 20)) > 0.04
