import numpy as np
import pytest

from girih.models.rules.relation import Relation
from girih.util.arrays import RowFinder, number_rows, ranked

SHAPES = [(2, 1), (2, 25), (7, 9), (600, 2), (5000, 25), (300_000, 4)]


def near_rows(base, width):
    """Known rows, and queries that equal one or differ from it in one column."""
    rng = np.random.default_rng(base + width)
    known = rng.integers(base, size=(3000, width))
    queries = known[rng.integers(len(known), size=2000)]
    queries[np.arange(1000), rng.integers(width, size=1000)] = rng.integers(base, size=1000)
    return known, queries


@pytest.mark.parametrize(("base", "width"), SHAPES)
def test_row_finder_is_a_dictionary_of_rows(base, width):
    known, queries = near_rows(base, width)
    finder = RowFinder(known, base)
    numbers = dict(zip(map(tuple, known), finder.numbers, strict=True))
    assert len({*numbers.values(), finder.missing}) == len(numbers) + 1
    expected = [numbers.get(tuple(row), finder.missing) for row in queries]
    assert finder.find(list(queries.T)).tolist() == expected


@pytest.mark.parametrize(("base", "width"), SHAPES)
def test_rows_share_a_number_just_if_they_are_equal(base, width):
    rows = np.concatenate(near_rows(base, width))
    representatives, numbers = number_rows(rows.T, base)
    assert (rows[representatives][numbers] == rows).all()
    assert len(representatives) == len(np.unique(rows, axis=0))


@pytest.mark.parametrize("density", [0, 0.1, 0.5, 0.9, 1])
def test_a_relation_by_labels_is_the_table_that_it_was_made_from(density):
    table = np.random.default_rng(1).random((9, 9)) < density
    relation = Relation.from_pairs(*np.nonzero(table), len(table))
    assert (relation.table() == table).all()
    assert (relation.reverse.table() == table.T).all()
    assert (relation.allows(*np.indices(table.shape)) == table).all()
    assert relation.pair_count == table.sum()


@pytest.mark.parametrize(("low", "high"), [(0, 1), (0, 9), (-3, 9), (0, 2**40)])
def test_ranks_are_those_of_a_sort(low, high):
    values = np.random.default_rng(1).integers(low, high, (5, 8))
    distinct, ranks = ranked(values)
    assert distinct.tolist() == sorted({*values.flat}) and (distinct[ranks] == values).all()
