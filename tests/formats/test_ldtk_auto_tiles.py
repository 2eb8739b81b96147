"""Auto-layer rules, the pictures that show them, and levels that are added to a world."""

import json
from itertools import combinations, product
from random import Random

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import girih
from girih.cli import app
from girih.formats.ldtk.auto_tiles import auto_tiles
from girih.formats.ldtk.noise import perlin
from girih.formats.ldtk.projects import Project
from girih.formats.ldtk.reading import read_examples
from girih.formats.saved import Notice
from tests.formats.mutations import mutated

ROWS = ["111111", "100021", "102001", "111011"]
SIDE, TILESET, GROUP_OF = 16, 100, {1: 1, 2: 2}
ATLAS = np.random.default_rng(0).integers(0, 256, (2 * SIDE, 4 * SIDE, 4), np.uint8)
ATLAS[:SIDE, :, 3] = 255  # the tiles 0 to 3 are opaque
PLAIN = {
    "size": 1,
    "pattern": [1],
    "tileRectsIds": [[1]],
    "tileMode": "Single",
    "checker": "None",
    **dict.fromkeys(["alpha", "chance", "xModulo", "yModulo"], 1),
    **dict.fromkeys(["xOffset", "yOffset", "pivotX", "pivotY", "tileXOffset", "tileYOffset"], 0),
    **{f"tileRandom{axis}{end}": 0 for axis in "XY" for end in ("Min", "Max")},
    **dict.fromkeys(["flipX", "flipY", "breakOnMatch", "perlinActive"], False),
    "outOfBoundsValue": None,
    "perlinSeed": 5,
    "perlinScale": 0.3,
    "perlinOctaves": 2,
}
VARIED = [
    {"pattern": [0], "tileRectsIds": [[4], [5], [6]], "chance": 0.6, "alpha": 0.5},
    {"size": 3, "pattern": [0, 0, 0, 1, -1, 0, 0, 0, 0], "flipX": True, "tileXOffset": 3},
    {"tileRectsIds": [[0], [1], [2], [3]]},
]


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def project_with(folder, rules, **settings):
    """A project whose one level is ROWS on an IntGrid layer with these rules."""
    Image.fromarray(ATLAS).save(folder / "art.png")
    path = folder / "game.ldtk"
    girih.solve(girih.load(ROWS, n=(6, 4), size=(6, 4))).save(path)
    table = read(path) | settings
    tileset = {"uid": TILESET, "relPath": "art.png", "pxWid": 4 * SIDE, "tileGridSize": SIDE}
    tileset |= {"spacing": 0, "padding": 0, "cachedPixelData": {"opaqueTiles": "11110000"}}
    table["defs"]["tilesets"] = [tileset]
    [definition], [level] = table["defs"]["layers"], table["levels"]
    rules = [PLAIN | rule | {"uid": 200 + at} for at, rule in enumerate(rules)]
    definition["autoRuleGroups"] = [{"uid": 150, "rules": rules}]
    for value in definition["intGridValues"]:
        value["groupUid"] = GROUP_OF[value["value"]]
    level |= {"identifier": "Drawn", "iid": "a2adc280-66b0-11ec-9cd7-efc1cc2829ad"}
    level["layerInstances"][0]["__tilesetDefUid"] = TILESET
    path.write_text(json.dumps(table))
    return path


def worked_out(project, level, layer):
    return json.loads(json.dumps(auto_tiles(project, level, layer)))


def test_every_real_level_gets_the_tiles_that_ldtk_stored(corpus):
    tiles = 0
    for path in (corpus / "ldtk").glob("*.ldtk"):
        project = Project.read(path)
        for level in project.levels:
            for layer in level["layerInstances"]:
                assert worked_out(project, level, layer) == layer["autoLayerTiles"], path
                tiles += len(layer["autoLayerTiles"])
    assert tiles > 13_000


def draw(seed, x, y, choices):
    def wrapped(number):
        return (int(number) + 2**31) % 2**32 - 2**31

    mixed = wrapped(seed + x * 374761393 + y * 668265263)
    mixed = wrapped(float((mixed ^ mixed >> 13) * 1274126177))
    return (mixed ^ mixed >> 16) % choices


def fits(rule, grid, x, y, signs):
    radius = rule["size"] // 2
    for at, entry in enumerate(rule["pattern"]):
        down, right = (place - radius for place in divmod(at, rule["size"]))
        value = grid.get((x + signs[0] * right, y + signs[1] * down), rule["outOfBoundsValue"])
        names = {value, 1000 * (GROUP_OF[value] + 1), 1_000_001} if value else ()
        if entry and (value is None or (abs(entry) in names) != (entry > 0)):
            return False
    return True


def applies(rule, seed, x, y):
    across, down, checker = rule["xModulo"], rule["yModulo"], rule["checker"]
    shift_x = y // down % 2 if checker == "Horizontal" else -rule["xOffset"]
    shift_y = x // across % 2 if checker == "Vertical" else -rule["yOffset"]
    if (x + shift_x) % across or (y + shift_y) % down:
        return False
    if rule["perlinActive"] and perlin(seed + 5, *np.array([[x], [y]]) * 0.3, 2)[0] < 0:
        return False
    return draw(seed + rule["uid"], x, y, 100) < 100 * rule["chance"]


def painted(rule, seed, x, y, flips, signs):
    seed += rule["uid"]
    tiles = rule["tileRectsIds"][draw(seed + flips, x, y, len(rule["tileRectsIds"]))]
    pixels = []
    for axis, cell, sign, salt in zip("XY", (x, y), signs, (flips, 1), strict=True):
        least, most = rule[f"tileRandom{axis}Min"], rule[f"tileRandom{axis}Max"]
        shift = rule[f"tile{axis}Offset"] + least + draw(seed + salt, x, y, most - least + 1)
        places = [tile % 4 if axis == "X" else tile // 4 for tile in tiles]
        pivot = min(places) + rule[f"pivot{axis}"] * (max(places) - min(places))
        pixels.append([cell * SIDE + sign * (shift + int((at - pivot) * SIDE)) for at in places])
    return [(tile, flips, *pixel) for tile, *pixel in zip(tiles, *pixels, strict=True)]


def cell_by_cell(rules, seed, values):
    grid = {(x, y): int(value) for (y, x), value in np.ndenumerate(values)}
    found = {rule["uid"]: [] for rule in rules}
    for cell, (x, y) in enumerate(grid):
        for rule in filter(lambda rule: applies(rule, seed, x, y), rules):
            tiles = []
            for flips, (down, right) in enumerate(product((1, -1), repeat=2)):
                is_allowed = (right > 0 or rule["flipX"]) and (down > 0 or rule["flipY"])
                is_done = tiles and rule["breakOnMatch"]
                if is_allowed and not is_done and fits(rule, grid, x, y, (right, down)):
                    tiles += painted(rule, seed, x, y, flips, (right, down))
            found[rule["uid"]] += [(rule["uid"], cell, *tile) for tile in tiles]
            is_shifted = any(
                rule[key] for key in rule if key.startswith(("tileX", "tileY", "tileRa"))
            )
            hides = rule["alpha"] == 1 and not is_shifted and any(tile[0] < 4 for tile in tiles)
            if hides or (tiles and rule["breakOnMatch"]):
                break
    return [tile for rule in reversed(rules) for tile in found[rule["uid"]]]


def random_rule(random):
    size = random.choice([1, 3, 3, 5, 9])
    pattern = [0] * size**2
    for _ in range(random.randrange(3)):
        entry = random.choice([1, 2, 2000, 3000, 1_000_001]) * random.choice([1, -1])
        pattern[random.randrange(size**2)] = entry
    features = [
        {"flipX": True},
        {"flipY": True},
        {"breakOnMatch": True},
        {"chance": random.choice([0, 0.3, 0.75])},
        {"perlinActive": True},
        {"alpha": 0.5},
        {"outOfBoundsValue": random.randrange(3)},
        {"xModulo": 3, "yModulo": 2, "xOffset": random.randrange(3), "yOffset": 1},
        {"xModulo": 2, "yModulo": 3, "checker": random.choice(["Horizontal", "Vertical"])},
        {"tileXOffset": -3, "tileYOffset": 2},
        {"tileRandomXMin": -2, "tileRandomXMax": 3, "tileRandomYMax": 4},
        {"tileMode": "Stamp", "tileRectsIds": [[5, 6, 7], [1, 6]], "pivotX": 0.5, "pivotY": 1},
    ]
    rule = {"size": size, "pattern": pattern, "tileRectsIds": [[0], [4], [5], [7]]}
    for feature in features:
        rule |= feature if random.random() < 0.3 else {}
    return rule


@pytest.mark.parametrize("seed", range(12))
def test_random_rules_against_a_cell_by_cell_twin(tmp_path, seed):
    random = Random(seed)
    project = Project.read(project_with(tmp_path, [random_rule(random) for _ in range(8)]))
    values = np.random.default_rng(seed).integers(0, 3, (7, 11))
    [level] = project.levels
    layer = level["layerInstances"][0]
    layer |= {"__cWid": 11, "__cHei": 7, "intGridCsv": values.ravel().tolist(), "seed": 999 * seed}
    tiles = [(*at["d"], at["t"], at["f"], *at["px"]) for at in auto_tiles(project, level, layer)]
    rules = project.table["defs"]["layers"][0]["autoRuleGroups"][0]["rules"]
    assert tiles == cell_by_cell(rules, layer["seed"], values) != []


@pytest.mark.parametrize(
    ("group", "chosen", "biomes", "is_applied"),
    [
        ({"active": False}, [], None, False),
        ({"isOptional": True}, [], None, False),
        ({"isOptional": True}, [150], None, True),
        ({"requiredBiomeValues": ["ice", "sand"]}, [], "ice", True),
        ({"requiredBiomeValues": ["ice", "sand"]}, [], None, False),
        ({"requiredBiomeValues": ["ice", "sand"], "biomeRequirementMode": 1}, [], ["ice"], False),
        ({"requiredBiomeValues": ["ice"], "biomeRequirementMode": 1}, [], ["sand", "ice"], True),
    ],
)
def test_a_group_applies_by_the_levels_choice_or_biome(tmp_path, group, chosen, biomes, is_applied):
    table = read(path := project_with(tmp_path, [{}]))
    table["defs"]["layers"][0]["autoRuleGroups"][0] |= group
    table["defs"]["layers"][0]["biomeFieldUid"] = 7
    table["levels"][0]["fieldInstances"] = [{"defUid": 7, "__value": biomes}]
    table["levels"][0]["layerInstances"][0]["optionalRules"] = chosen
    path.write_text(json.dumps(table))
    girih.solve(girih.load(path, n=(6, 4))).save(path)
    tiles = read(path)["levels"][1]["layerInstances"][0]["autoLayerTiles"]
    assert len(tiles) == is_applied * "".join(ROWS).count("1")


def test_a_tile_layer_keeps_auto_tiles_out_of_its_cells(tmp_path):
    table = read(path := project_with(tmp_path, [{"tileRectsIds": [], "tileIds": [2]}]))
    definitions, layers = table["defs"]["layers"], table["levels"][0]["layerInstances"]
    definitions.append({"uid": 2, "identifier": "Top", "gridSize": SIDE, "__type": "Tiles"})
    definitions[0]["autoTilesKilledByOtherLayerUid"] = 2
    top = {"layerDefUid": 2, "__type": "Tiles", "__identifier": "Top", "intGridCsv": []}
    layers.append(layers[0] | top | {"gridTiles": [{"px": [SIDE, 0], "t": 0, "f": 0}]})
    path.write_text(json.dumps(table))
    girih.solve(girih.load(path, n=(6, 4))).save(path)
    tiles = read(path)["levels"][1]["layerInstances"][0]["autoLayerTiles"]
    assert [(tile["d"][1], tile["t"]) for tile in tiles[:2]] == [(0, 2), (2, 2)]


def test_a_picture_shows_the_stored_tiles_and_verifies(tmp_path):
    problem = girih.load(project_with(tmp_path, VARIED), n=2, size=(9, 7))
    (result := girih.solve(problem, seed=1)).save(
        tmp_path / "a.ldtk", picture := tmp_path / "a.png"
    )
    level = read(tmp_path / "a.ldtk")["levels"][-1]
    canvas = Image.new("RGBA", (11 * SIDE, 7 * SIDE), level["__bgColor"])
    for tile in level["layerInstances"][0]["autoLayerTiles"]:
        (left, top), (x, y) = tile["src"], tile["px"]
        art = ATLAS[top : top + SIDE, left : left + SIDE][:, :: -1 if tile["f"] else 1]
        art = (art * [1, 1, 1, tile["a"]]).round().astype(np.uint8)
        canvas.alpha_composite(Image.fromarray(art), (x + SIDE, y))
    assert np.abs(np.array(canvas, int)[:, SIDE:-SIDE] - result.image()).max() <= 2
    assert girih.verify(problem, picture) == []
    assert girih.count(girih.load(tmp_path / "game.ldtk", n=2, complete=picture)) == 1


def test_without_an_atlas_there_are_auto_tiles_but_pictures_have_colours(tmp_path):
    path = project_with(tmp_path, VARIED)
    (tmp_path / "art.png").unlink()
    (result := girih.solve(girih.load(path, n=(6, 4)))).save(path)
    assert read(path)["levels"][1]["layerInstances"][0]["autoLayerTiles"]
    assert len(result.image().getcolors()) == 3


@pytest.mark.parametrize("task", ["redo", "repair"])
def test_unchanged_cells_keep_their_auto_tiles(tmp_path, task):
    path = project_with(tmp_path, VARIED[::2])
    girih.solve(girih.load(path, n=1, size=(9, 7)), seed=1).save(path)
    flags = {"complete": path, "redo": (2, 2, 3, 3)} if task == "redo" else {"repair": path}
    ban = {"kind": "ban", "tiles": "1", "rect": (2, 2, 3, 3)}
    girih.solve(girih.load(path, n=1, constraints=[ban], **flags), seed=2).save(path)
    drawn, old, new = (level["layerInstances"][0] for level in read(path)["levels"])
    same = np.equal(old["intGridCsv"], new["intGridCsv"])
    assert not same.all()
    before, after = ([at for at in one["autoLayerTiles"] if same[at["d"][1]]] for one in (old, new))
    assert before == after != []
    assert drawn["seed"] != old["seed"] == new["seed"]


def test_layers_that_an_offset_makes_wider_are_redone_in_place(tmp_path):
    table = read(path := project_with(tmp_path, []))
    definitions, layers = table["defs"]["layers"], table["levels"][0]["layerInstances"]
    definitions.insert(0, definitions[0] | {"uid": 2, "identifier": "Top"})
    values = np.pad(np.reshape(layers[0]["intGridCsv"], (4, 6)), [(0, 0), (0, 1)], "edge")
    top = {"layerDefUid": 2, "__identifier": "Top", "pxOffsetX": -3, "__cWid": 7}
    layers.insert(0, layers[0] | top | {"intGridCsv": values.ravel().tolist()})
    path.write_text(json.dumps(table))
    girih.solve(girih.load(path, n=(6, 4), complete=path, redo=(0, 0, 2, 2))).save(path)
    assert read(path)["levels"][1]["layerInstances"][0]["intGridCsv"] == values.ravel().tolist()


def test_a_new_levels_fields_still_refer_to_the_examples_entities(tmp_path):
    table = read(path := project_with(tmp_path, []))
    [level] = table["levels"]
    level["fieldInstances"] = [{"defUid": 7, "__value": {"levelIid": level["iid"]}}]
    path.write_text(json.dumps(table))
    girih.solve(girih.load(path, n=1)).save(path)
    assert read(path)["levels"][1]["fieldInstances"] == level["fieldInstances"]


def test_levels_that_girih_made_are_learnt_only_if_named(tmp_path):
    path = project_with(tmp_path, [])
    girih.solve_many(girih.load(path, n=1, size=(3, 3)), 2, seed=1, jobs=1).save(path)
    table = read(path)
    table["levels"][1]["identifier"] = "Renamed"
    table["levels"][2]["iid"] = "391ce769-5620-5777-8b8e-76035b7e99b9"  # as from release 0.1.0
    path.write_text(json.dumps(table))
    assert [level.size for level in read_examples(path)] == [(6, 4)]
    assert [level.size for level in read_examples(path, levels=["Renamed"])] == [(3, 3)]
    path.write_text(json.dumps(table | {"levels": table["levels"][1:]}))
    assert len(read_examples(path)) == 1


@pytest.mark.parametrize(
    ("layout", "size"),
    [
        ("Free", (6, 4)),
        ("GridVania", (8, 5)),
        ("LinearHorizontal", (6, 4)),
        ("LinearVertical", (6, 4)),
    ],
)
def test_a_batch_suits_the_world(tmp_path, layout, size):
    grid = {"worldGridWidth": 4 * SIDE, "worldGridHeight": 5 * SIDE}
    before = read(path := project_with(tmp_path, VARIED, worldLayout=layout, **grid))
    line = ["generate", str(path), "--n", "1", "--count", "3", "--seed", "1", "--jobs", "1"]
    assert CliRunner().invoke(app, [*line, "-o", str(path)]).exit_code == 0
    drawn, *added = levels = read(path)["levels"]
    assert [drawn] == before["levels"]
    assert {(level["pxWid"] / SIDE, level["pxHei"] / SIDE) for level in added} == {size}
    for key in ("iid", "uid", "identifier"):
        assert len({level[key] for level in levels}) == 4
    results = girih.solve_many(girih.load(path, n=1), 3, seed=1, jobs=1)
    for level, result in zip(added, results, strict=True):
        assert level["layerInstances"][0]["intGridCsv"] == result.values.ravel().tolist()
    wanted = {level["iid"]: [] for level in levels}
    if layout.startswith("Linear"):
        assert {(level["worldX"], level["worldY"]) for level in added} == {(-1, -1)}
    for west, east in () if layout.startswith("Linear") else combinations(levels, 2):
        gap = east["worldX"] - west["worldX"] - west["pxWid"]
        assert gap >= 0
        assert layout == "Free" or east["worldX"] % (4 * SIDE) == east["worldY"] == 0
        if not gap:
            wanted[west["iid"]].append({"levelIid": east["iid"], "dir": "e"})
            wanted[east["iid"]].append({"levelIid": west["iid"], "dir": "w"})
    assert {level["iid"]: level["__neighbours"] for level in levels} == wanted
    assert len(added[1]["__neighbours"]) == (0 if layout.startswith("Linear") else 2)


def test_a_size_that_does_not_fill_the_worlds_grid_is_kept_and_remarked_on(tmp_path):
    path = project_with(tmp_path, [], worldLayout="GridVania")
    with pytest.warns(Notice, match="48x48 pixels do not fill the world's grid of 256x256"):
        girih.solve_many(girih.load(path, n=1, size=(3, 3)), 2, seed=1, jobs=1).save(path)
    places = [(level["worldX"], level["__neighbours"]) for level in read(path)["levels"][1:]]
    assert places == [(512, []), (768, [])]


def test_a_batch_from_elsewhere_makes_a_project_and_replaces_none(tmp_path):
    batch = girih.solve_many(girih.load(ROWS, n=1, size=(3, 3)), 2, seed=1, jobs=1)
    batch.save(path := tmp_path / "a.ldtk")
    with pytest.raises(girih.InputError, match="do not come from this project"):
        batch.save(path)
    assert len(read(path)["levels"]) == 2


def test_a_batch_does_not_put_its_project_in_the_place_of_another(tmp_path):
    batch = girih.solve_many(girih.load(project_with(tmp_path, []), n=1), 2, seed=1)
    girih.solve(girih.load(ROWS, n=1, size=(3, 3))).save(other := tmp_path / "other.ldtk")
    before = other.read_bytes()
    with pytest.raises(girih.InputError, match="do not come from this project"):
        batch.save(other)
    assert other.read_bytes() == before


def test_a_save_keeps_what_the_project_has_gained_since_it_was_loaded(tmp_path):
    tables = {"sample": {"path": (path := project_with(tmp_path, [])), "n": 1}}
    problem = girih.load(tables | {"objects": {"key": {"count": 1}}}, size=3)
    girih.solve(problem, seed=1).save(path)
    path.write_text(json.dumps(read(path) | {"backupLimit": 7}))
    (second := girih.solve(problem, seed=2)).save(path)
    names = [level["identifier"] for level in read(path)["levels"][1:]]
    assert names == ["Generated_1", "Generated_2"] and read(path)["backupLimit"] == 7
    assert len(read(path)["defs"]["entities"]) == 1 and not girih.verify(problem, path)

    path.write_text(json.dumps(read(path) | {"iid": "another"}))
    with pytest.raises(girih.InputError, match="load it again"):
        second.save(path)


def test_a_batch_without_a_level_leaves_the_project_alone(tmp_path):
    before = (path := project_with(tmp_path, [])).read_bytes()
    problem = girih.load(path, n=1, constraints=[{"kind": "count", "tiles": "1", "min": 99}])
    assert girih.solve_many(problem, 2, seed=1, jobs=1).save(path).status == "unsatisfiable"
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"xModulo": 0}, r"Expected `int` >= 1 - at `\$.defs.layers\[0\].*rules\[0\].xModulo`$"),
        ({"size": 3}, "the pattern must have 9 values"),
    ],
)
def test_a_damaged_rule_is_refused_before_solving(tmp_path, rule, cause):
    with pytest.raises(girih.InputError, match=rf"game\.ldtk: this is not a project.*{cause}"):
        girih.load(project_with(tmp_path, [rule]))


@pytest.mark.filterwarnings("ignore::girih.formats.saved.Notice", "error::RuntimeWarning")
def test_a_damaged_project_gives_a_level_or_one_line(tmp_path):
    path, random = project_with(tmp_path, VARIED, worldLayout="GridVania"), Random(1)
    valid, messages = path.read_bytes(), []
    for _ in range(150):
        path.write_bytes(mutated(valid, ".ldtk", random))
        try:
            result = girih.solve(girih.load(path, n=1, size=(3, 2)), seed=1, backend="csp")
            result.save(tmp_path / "a.ldtk", tmp_path / "a.png")
        except girih.InputError as error:
            messages.append(str(error))
    assert messages
    assert not [message for message in messages if "\n" in message or "Error" in message]


@pytest.mark.parametrize("ending", ["ldtk", "tmx", "tmj"])
def test_a_written_map_keeps_the_tiles_tags(tmp_path, ending):
    tags = {"wall": {"solid", "cost=3", "cost=4", '<"é">'}, "floor": set(), "door": {"solid"}}
    rules = {
        "tiles": {name: {"tags": sorted(own)} for name, own in tags.items()},
        "constraint": [{"kind": "count", "tiles": name, "min": 1} for name in tags],
    }
    girih.solve(girih.load(rules, size=(3, 3)), seed=1).save(path := tmp_path / f"a.{ending}")
    assert {
        tile.name: tile.tags - {tile.name, f"tag {tile.name}"} for tile in girih.load(path).palette
    } == tags
