import numpy as np
import pytest

from girih.errors import InputError
from girih.models.constraints import kinds as c
from girih.models.level import Level
from girih.models.problem import Problem
from girih.models.rules.authored import amend_adjacency
from girih.models.rules.learned import Sample, learn_overlapping
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile
from girih.models.topology.grid import AXES, Grid
from girih.models.verifier import MOST_LISTED, violations

FREE = Rules.of_tiles(Palette(map(Tile, "ABC")), {})


def broken(rows, *constraints, rules=FREE):
    level = Level.from_rows(rows.split("/"))
    problem = Problem(rules, Grid(level.size, (False, False)), constraints)
    return violations(problem, level.indices_in(rules.palette))


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        (c.Pin("A", at=[-1, 0]), 'the cell at [-1, 0] must be "A", but "B" is at [2, 0]'),
        (c.Pin(rows=["?C"]), 'the drawn cells must stay, but "A" is at [1, 0]'),
        (c.Ban("B", sides="top"), 'no cell on the top side may be "B", but "B" is at [2, 0]'),
        (
            c.Count("B", min="50%"),
            'at least 50% of the cells in the level must be "B", but the number of such cells is 2',
        ),
        (
            c.Connected("A", name="one cave"),
            'one cave (all "A" must be connected), but one of 2 parts is cut off at [2, 2]',
        ),
        (
            c.Acyclic("A"),
            '"A" must form no cycle, but there is one at [0, 0], [1, 0], [0, 1] and [1, 1]',
        ),
        (
            c.Path([0, 0], [2, 2], "A"),
            'a route over "A" must lead from [0, 0] to [2, 2], but there is none',
        ),
        (
            c.Path([0, 0], "B", ["A", "C"]),
            'a route over "A" or "C" must lead from [0, 0] to the one "B", '
            'but the number of "B" cells is 2',
        ),
        (
            c.Separation("B", 2),
            '"B" must be at least 2 steps from each other, '
            "but two are closer, at [2, 0] and [2, 1]",
        ),
        (
            c.MaxRun("B", 1),
            'no run of "B" may be longer than 1, but there is one at [2, 0] and [2, 1]',
        ),
        (
            c.ForbidBlock(["CA"]),
            "the block CA must not appear, but there is one at [1, 2] and [2, 2]",
        ),
        (
            c.Check(lambda level: level.holds("C").all(), name="all C"),
            "all C (the check <lambda> must pass), but it rejects the level",
        ),
    ],
)
def test_a_violation_says_what_is_asked_and_what_is_found(constraint, message):
    assert [found.message for found in broken("AAB/AAB/CCA", constraint)] == [message]


def test_broken_rules_are_told_in_tiles():
    (pair,) = broken("AAB", rules=amend_adjacency(FREE, AXES[:2], forbid=[["A", "B"]]))
    assert pair.message == '"A" may not be left-of "B", at [1, 0] and [2, 0]'
    checker = learn_overlapping(Sample([Level.from_rows(["AB", "BA"])], wrap=True), 2)
    (window,) = broken("ABA/BAA", rules=checker)
    assert window.message.startswith("the pattern BA/AA is in no example, at [1, 0], ")


def test_a_long_list_is_cut_short_but_loses_no_cell():
    found = broken("A" * 500, c.Ban("A"))
    assert len(found) == MOST_LISTED + 1
    assert sum(len(violation.cells) for violation in found) == 500


def test_one_wrong_cell_among_thousands_of_colours_is_found():
    values = np.random.default_rng(1).integers(4000, size=(70, 70))
    level = Level.from_values(values)
    problem = Problem(learn_overlapping(Sample([level]), 5), Grid(level.size, (False, False)))
    tiles = level.indices_in(problem.palette)
    assert violations(problem, tiles) == []
    tiles[30, 20] ^= 1
    assert [[20, 30] in found.cells for found in violations(problem, tiles)] == [True] * 25


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        (c.Pin("D"), 'unknown tile or tag "D"'),
        (c.Pin("A", at=[2, 0]), r"\[2, 0\] is outside the 2x2 grid"),
        (c.Pin("A", at=[0, 0], sides="all"), "give one region"),
        (c.Pin(rows=["AAA"]), "do not fit the 2x2 grid"),
        (c.Pin(level=np.zeros((1, 1, 1), int)), "the drawing is 3D"),
        (c.Ban("A", sides="botom"), 'did you mean "bottom"'),
        (c.Count("A"), "give min, max or both"),
        (c.Count("A", min=0.35), "whole number"),
        (c.Count("A", max="135%"), "a share up to"),
        (c.Mirror("z"), 'unknown axis "z"'),
        (c.MaxRun("A", -1), "length must be a whole number"),
        (c.Separation("A", 1.5), "distance must be a whole number"),
        (c.Path([0, 0], [1, 1]), "give the tiles"),
        (c.Path([0, 0], [1, 1], "A", min_length=1, reachable=False), "has no length"),
        (c.ForbidBlock(["??"]), "no tile in it"),
    ],
)
def test_a_bad_constraint_is_named_with_its_cause(constraint, cause):
    with pytest.raises(InputError, match=rf"constraint 2 \({constraint.kind}\): .*{cause}"):
        broken("AA/AA", c.Connected("A"), constraint)
