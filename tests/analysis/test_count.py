from itertools import islice

import numpy as np
import pytest

import girih
from girih.analysis.count import every_level
from girih.solvers.backend import Backend, Run


def free(*size):
    return girih.load({"tiles": {"A": {}, "B": {}}, "grid": {"size": list(size)}})


def test_running_out_of_time_is_no_count():
    with pytest.raises(girih.OutOfTime, match="at least"):
        girih.count(free(12, 12), time_limit=0.2)
    with pytest.raises(girih.OutOfTime):
        list(girih.levels(free(12, 12), time_limit=0.2))


def test_the_first_few_levels_of_very_many_come_at_once():
    results = list(islice(girih.levels(free(12, 12), seed=1), 50))
    assert len({result.tiles.tobytes() for result in results}) == 50
    assert {result.status for result in results} == {"solved"}


def test_bad_settings_are_refused_before_the_first_level_is_asked_for():
    with pytest.raises(girih.InputError, match="unknown backend"):
        girih.levels(free(1, 1), backend="wcf")


@pytest.mark.parametrize(("tiles", "fault"), [([0, 0], "twice"), ([0, -1], "bad level")])
def test_a_faulty_backend_is_caught(tiles, fault):
    class Faulty(Backend):
        name, solve = "faulty", None

        def levels(self, problem, run):
            return (np.array([[tile]]) for tile in tiles)

    with pytest.raises(RuntimeError, match=fault):
        list(every_level(free(1, 1), Faulty(), Run(0, 60), {}))
