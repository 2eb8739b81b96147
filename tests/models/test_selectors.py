"""Naming tiles: tags that reach stacks, and tables with `all` and `not`."""

import pytest

import girih
from girih.models.tiles.palette import tiles_text
from tests.tiled_files import H, layer, tileset, tmx

TILES = {"tiles": {"a": {"tags": "ab"}, "b": {"tags": "ab"}, "c": {}}}


def chosen(problem, selector):
    return {problem.tile_names[at] for at in problem.palette.select(selector).nonzero()[0]}


@pytest.fixture
def stacks(tmp_path):
    tileset(tmp_path)
    body = layer([[1, 1, 2, 0, 0, 2]]) + layer([[0, 3, 3 | H, 1, 0, 0]], "top")
    return {"sample": {"path": tmx(tmp_path / "a.tmx", (6, 1), body), "model": "adjacent"}}


def test_a_stack_names_what_each_layer_has(stacks):
    assert {tile.name: tile.parts for tile in girih.load(stacks).palette} == {
        "0": ("0", ""),
        "1": ("1", ""),
        "0+2 0": ("0", "2 0"),
        "1+2 4": ("1", "2 4"),
        "+0": ("", "0"),
        "empty": ("", ""),
    }


@pytest.mark.parametrize(
    ("name", "holding"),
    [("0", {"0", "0+2 0", "+0"}), ("2", {"0+2 0", "1+2 4"}), ("2 4", {"1+2 4"}), ("+0", {"+0"})],
)
def test_a_tag_on_a_tile_reaches_its_stacks(stacks, name, holding):
    for tables in ({"tags": {"t": name}}, {"tiles": {name: {"tags": "t"}}}):
        assert chosen(girih.load(stacks | tables), "t") == holding


def test_a_name_is_one_stack_unless_it_is_found_only_inside_others(stacks):
    problem = girih.load(stacks | {"tags": {"bare": {"all": 0, "not": "top"}}})
    assert chosen(problem, "0") == chosen(problem, "bare") == {"0"}
    assert chosen(problem, 2) == {"0+2 0", "1+2 4"}


@pytest.mark.parametrize(
    ("selector", "names", "text"),
    [
        ({"not": "a"}, "bc", 'tiles other than "a"'),
        ({"all": ["a", "c"]}, "ac", '"a" or "c"'),
        ({"all": "ab", "not": ["b", "c"]}, "a", '"ab" other than "b" or "c"'),
        ({"all": "ab", "not": {"not": "b"}}, "b", '"ab" other than (tiles other than "b")'),
    ],
)
def test_all_and_not(selector, names, text):
    assert tiles_text(selector) == text
    for pin in (girih.Pin(selector), {"kind": "pin", "tiles": selector}):
        problem = girih.load(TILES, size=(2, 1), constraints=[pin])
        assert chosen(problem, selector) == set(names)
        assert girih.count(problem, "csp") == len(names) ** 2
        assert girih.solve(problem, "csp").level.holds(selector).all()


@pytest.mark.parametrize(
    ("selector", "cause"),
    [({"nott": "a"}, 'did you mean "not"'), ({}, "needs the key"), ({"not": 1.5}, "not the name")],
)
def test_a_bad_table_is_refused(selector, cause):
    with pytest.raises(girih.InputError, match=cause):
        girih.load(TILES | {"tags": {"t": selector}})
