"""What girih writes reads back the same, in every plain format and in every role."""

import numpy as np
import pytest

import girih
from girih.formats.levels.registry import encode, read_level
from girih.formats.saved import Saved
from girih.models.level import Level

ART = np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
TILES = {
    "letters": {name: {} for name in "AB#"},
    "marks": {name: {} for name in ',;"=é█'},
    "digits": {name: {} for name in "123"},
    "numbers": {"7": {}, "-5": {}, "100": {}},
    "words": {"wall": {}, "door": {}, "a": {}},
    "awkward": {n: {} for n in ["=1+1", "'=a", "-", "a,b", 'q"', "a;b", " p", "2.0", "9 1", "nan"]},
    "colours": {"#102030": {}, "#ff0000": {}},
    "art": {"a": {"image": ART, "rotate": True}, "b": {"color": "#123456"}},
    "twins": {"a": {"color": "#123456"}, "b": {"color": "#123456"}},
}
GRIDS = {
    "plain": {"size": (7, 5)},
    "column": {"size": (1, 9)},
    "row": {"size": (9, 1)},
    "holes": {"mask": ["....", "#.##", "###."]},
    "blank last column": {"mask": ["###."] * 3},
    "blank middle column": {"mask": ["#.#"] * 3},
    "cube": {"size": (4, 3, 2), "mask": ["###.", "#.#.", "###."]},
    "one layer": {"size": (4, 3, 1)},
    "hex": {"kind": "hex", "stagger": "x-even", "mask": ["####", "#.##", "####"]},
}
ENDINGS = [".txt", ".csv", ".json", ".png", ".npy", ".vox"]
NAMELESS = (".npy", ".vox")  # these hold numbers or colours, which only a problem can name


def drawn(problem, random):
    tiles = random.integers(len(problem.palette), size=problem.grid.shape)
    tiles = np.where(problem.grid.numbers < 0, -1, tiles)
    return girih.Result(problem, girih.Status.SOLVED, tiles, "wfc", 1, {})


def pairs(problem):
    return {axis: rule.table().tolist() for axis, rule in problem.rules.adjacency.items()}


def patterns(problem):
    names = np.array(problem.tile_names)[problem.rules.blocks]
    return sorted(zip(map(tuple, names), problem.rules.counts, strict=True))


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("tiles", TILES)
def test_every_role(tmp_path, tiles, grid, ending):
    tables = {"tiles": TILES[tiles], "grid": GRIDS[grid]}
    problem, path = girih.load(tables), tmp_path / f"level{ending}"
    result = drawn(problem, np.random.default_rng(list(f"{tiles}{grid}".encode())))
    if (grid, ending) == ("hex", ".vox"):
        with pytest.raises(girih.InputError, match="no meaning on a hex grid"):
            result.save(path)
        return
    result.save(path, scale=2)
    level, exists = result.level, result.tiles >= 0
    unsized = tables | {"grid": {"kind": problem.grid.kind, "stagger": problem.grid.stagger}}

    assert girih.verify(problem, path) == []
    assert girih.load(unsized, size_of=path).grid.size == level.size

    pinned = girih.load(unsized, complete=path)
    [(pins, _)] = pinned.requirements
    assert pins.cells.tolist() == np.flatnonzero(exists).tolist()
    assert girih.verify(pinned, np.maximum(result.tiles, 0)) == []

    assert girih.solve(problem, seed=1, repair=path).tiles.tolist() == result.tiles.tolist()

    sticky = girih.load(tables | {"potentials": {"same": 1000}})
    by_file, by_level = (girih.solve(sticky, "gibbs", 1, start=s, sweeps=1) for s in (path, level))
    assert by_file.tiles.tolist() == by_level.tiles.tolist()

    by_file, by_level = (
        girih.load(tables | {"score": [{"level": source, "value": 2}]}).cell_factors
        for source in (path, level)
    )
    assert np.array_equal(by_file.rows[by_file.kinds], by_level.rows[by_level.kinds])

    by_file, by_level = (girih.load(tables, negative=source) for source in (path, level))
    assert pairs(by_file) == pairs(by_level)

    if ending != ".npy" or problem.palette.values is not None or not exists.all():
        mask = girih.load(tables, mask=path, size=level.size).grid.mask
        if ending == ".png" and exists.all():
            assert mask.shape == exists.shape  # it has the light cells
        else:
            assert np.array_equal(mask, exists)

    if ending not in NAMELESS or (ending, tiles) in [(".npy", "numbers"), (".vox", "colours")]:
        name = level.names[exists][0]
        region = girih.Ban(name, within=girih.Within(path, name))
        [ban] = girih.load(tables, constraints=[region]).constraints
        assert ban.cells(problem.grid).tolist() == np.flatnonzero(level.holds(name)).tolist()

    example = read_level(path)
    if ending == ".txt" and " " in example.palette:  # in an example, a space is a tile
        example = example.without(example.palette.select(" "))
    if ending not in NAMELESS:
        assert example.names.ravel().tolist() == level.names.ravel().tolist()
    elif ending == ".npy":
        assert example.values.tolist() == result.values.tolist()


@pytest.mark.parametrize("ending", [".txt", ".csv", ".json", ".png"])
@pytest.mark.parametrize("grid", ["plain", "blank last column", "hex"])
@pytest.mark.parametrize("tiles", ["words", "art", "twins"])
def test_a_saved_level_teaches_what_the_level_does(tmp_path, tiles, grid, ending):
    tables = {"tiles": TILES[tiles], "grid": GRIDS[grid]}
    result = drawn(girih.load(tables), np.random.default_rng(1))
    result.save(path := tmp_path / f"level{ending}", scale=4)
    grid = result.problem.grid
    flags = {"symmetry": 1, "wrap_input": False, "kind": grid.kind, "stagger": grid.stagger}
    flags["n"] = 1 if grid.stagger else 2
    is_spaced = (tiles, grid.kind, ending) == ("twins", "hex", ".txt")  # a space is a tile
    sample = {"sample": {"path": path, "free": " " if is_spaced else None}}
    assert patterns(girih.load(sample, **flags)) == patterns(girih.load(result.level, **flags))


@pytest.mark.parametrize("ending", [".txt", ".csv"])
def test_small_levels_of_confusing_names_read_back_without_their_problem(tmp_path, ending):
    names = [*"012,;\"'#a\t", "10", "-1", "1.0", "1,0", "1 2", "ab", "cd", "nan", "# 1", "sep=;"]
    random, path = np.random.default_rng(2), tmp_path / f"level{ending}"
    for _ in range(1500):
        chosen = random.choice(names, random.integers(1, 4), replace=False)
        palette = Level.from_rows([list(chosen)]).palette
        shape = random.integers(1, 4, random.choice([2, 2, 3]))
        tiles = random.integers(-1 * random.integers(2), len(palette), shape)
        level = Level(tiles[0] if tiles.shape[:-2] == (1,) else tiles, palette)
        if tiles.max() < 0:
            continue
        path.write_bytes(encode(Saved(level), [path])[path])
        for given in (None, palette):
            found = read_level(path, given).names
            assert np.where(found == " ", "", found).tolist() == level.names.tolist(), given


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_negative_example_is_read_in_the_tiles_of_the_examples(tmp_path, ending):
    problem = girih.load(["AB", "BA", "BA"], model="adjacent", size=(2, 1))
    bad = girih.Result(problem, girih.Status.SOLVED, np.array([[0, 1]]), "wfc", 1, {})
    bad.save(path := tmp_path / f"bad{ending}", scale=3)
    found = girih.load(["AB", "BA", "BA"], model="adjacent", negative=path)
    assert pairs(found)["x"] == [[False, False], [True, False]]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("air", [{"0": {}}, {"air": {"color": "#00000000"}}])
def test_a_tile_that_shows_nothing_is_no_fault_in_a_hole(tmp_path, air, ending):
    problem = girih.load({"tiles": air | {"1": {}}, "grid": GRIDS["holes"]})
    result = drawn(problem, np.random.default_rng(1))
    result.save(path := tmp_path / f"level{ending}")
    assert girih.verify(problem, path) == []
    if ending != ".vox":
        assert read_level(path, problem.palette).names.tolist() == result.level.names.tolist()


def test_a_picture_keeps_its_names_when_tiles_without_art_change_places(tmp_path):
    result = drawn(girih.load({"tiles": {"A": {}, "B": {}}}, size=4), np.random.default_rng(1))
    result.save(path := tmp_path / "level.png")
    other = girih.load({"tiles": {"B": {}, "A": {}}})
    assert read_level(path, other.palette).names.tolist() == result.level.names.tolist()


def test_the_tiles_of_a_picture_answer_to_their_colours_too(tmp_path):
    result = drawn(
        girih.load({"tiles": {"a": {"color": "#ff0000"}, "b": {}}}), np.random.default_rng(1)
    )
    result.save(path := tmp_path / "level.png")
    assert (read_level(path).holds("#ff0000") == result.level.holds("a")).all()
