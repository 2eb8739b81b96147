import numpy as np
import pytest

from girih.analysis.explain.mus import MOST_NEEDED, Core


@pytest.mark.parametrize("seed", range(40))
def test_the_core_is_one_of_the_minimal_sets(seed):
    rng = np.random.default_rng(seed)
    clashes = [set(rng.choice(40, rng.integers(1, 6)).tolist()) for _ in range(rng.integers(1, 5))]
    core = Core(np.sort(rng.integers(9, size=40)))
    assert core.shrink(lambda kept: any(clash <= set(kept) for clash in clashes))
    found = set(core.members)
    assert found in clashes
    assert not any(clash < found for clash in clashes)


def test_two_among_a_million_take_few_tests():
    asked = []

    def clashes(kept):
        asked.append(len(kept))
        return np.count_nonzero((kept == 123_456) | (kept == 987_654)) == 2

    core = Core(np.zeros(10**6, int))
    assert core.shrink(clashes)
    assert core.members.tolist() == [123_456, 987_654]
    assert len(asked) <= 2 * 2 * 20


def test_a_member_stays_when_the_test_cannot_tell():
    core = Core(np.arange(8))
    assert not core.shrink(lambda kept: 2 in kept and (5 in kept or None))
    assert core.members.tolist() == [2, 5]


@pytest.mark.parametrize("needed", [range(3, 5000), range(0, 5000, 50)])
def test_a_group_of_which_many_are_needed_is_not_tested_one_by_one(needed):
    asked = []

    def clashes(kept):
        asked.append(len(kept))
        return bool(np.isin([*needed, 5001], kept).all())

    core = Core(np.repeat([0, 1], [5000, 10]))
    assert core.shrink(clashes)
    assert {*needed} < {*core.members}
    assert core.members[core.members >= 5000].tolist() == [5001]
    assert len(asked) < 14 * MOST_NEEDED
