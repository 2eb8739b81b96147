import numpy as np
import pytest

import girih
from girih.analysis.likeness import likeness, worst_likeness
from tests.maps import village


def test_the_example_is_alike_in_all_but_that_it_is_a_copy():
    problem = village()
    assert likeness(problem, problem.rules.examples[0].tiles) == (1, 0, 0, 0, 1)


def test_a_shifted_copy_is_still_one():
    problem = village()
    assert likeness(problem, np.roll(problem.rules.examples[0].tiles, 3, axis=1)).copied > 0.8


def test_each_measure_by_hand():
    problem = girih.load(["ab.ab.c."], model="adjacent", size=(4, 1))
    found = likeness(problem, np.array([[problem.tile_names.index(name) for name in "aba."]]))
    assert found[:4] == pytest.approx((3 / 4, 1 / 4, 2 / 3, 1 / 2))


def test_one_blank_level_is_not_hidden_by_good_ones():
    problem = village()
    example = problem.rules.examples[0].tiles
    blank = np.full_like(example, np.bincount(example.ravel()).argmax())
    assert worst_likeness(problem, [example, blank, example]).kinds < 0.02
