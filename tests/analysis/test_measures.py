from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

import girih
from girih.analysis import measures

SAMPLE = ["AAAB", "ABBB", "AACB", "CCCB"]


@pytest.mark.parametrize("count", [2, 3, 9])
def test_variety_is_the_mean_over_pairs_of_levels(count):
    levels = np.random.default_rng(count).integers(3, size=(count, 4, 5))
    levels[:, 0, :2] = -1
    shares = [np.count_nonzero(a != b) / 18 for a, b in combinations(levels, 2)]
    assert measures.variety(list(levels)) == pytest.approx(np.mean(shares))


def test_equal_levels_count_once_and_have_no_variety():
    level = np.arange(6).reshape(2, 3)
    assert measures.distinct([level, level.astype(np.int8), level[::-1]]) == 2
    assert measures.variety([level, level]) == 0
    assert measures.variety([level]) is None


@pytest.mark.parametrize(("wrap", "holes"), list(product([False, True], repeat=2)))
def test_distance_counts_the_whole_windows(wrap, holes):
    tables = {"sample": {"rows": SAMPLE, "n": 2, "wrap_input": True, "symmetry": 8}}
    mask = np.ones((6, 7), bool)
    mask[2, 3] = mask[0, 0] = not holes
    problem = girih.load(tables, mask=mask, wrap=wrap)
    levels = [girih.solve(problem, seed=seed).tiles for seed in range(3)]
    found = Counter()
    for level, y, x in product(levels, range(5 + wrap), range(6 + wrap)):
        window = np.roll(level, (-y, -x), (0, 1))[:2, :2]
        found[tuple(window.ravel())] += bool((window >= 0).all())
    rules = problem.rules
    gaps = [
        abs(found[tuple(block)] / found.total() - count / rules.counts.sum())
        for block, count in zip(rules.blocks, rules.counts, strict=True)
    ]
    assert measures.frequency_distance(problem, levels) == pytest.approx(sum(gaps) / 2)


def test_tiles_are_measured_against_their_weights():
    problem = girih.load({"tiles": {"A": {"weight": 3}, "B": {}}}, size=(4, 1))
    assert measures.frequency_distance(problem, [np.array([[0, 0, 1, 0]])]) == 0
    assert measures.frequency_distance(problem, [np.array([[1, 1, 1, 1]])]) == 0.75
    assert measures.frequency_distance(problem, []) is None


def test_a_level_smaller_than_a_pattern_has_no_distance():
    problem = girih.load(SAMPLE, size=(2, 2), n=3)
    assert measures.frequency_distance(problem, [girih.solve(problem, seed=1).tiles]) is None
