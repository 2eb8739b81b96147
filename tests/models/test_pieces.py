"""Pieces of several cells, against a brute force that lays whole shapes down."""

import random
from collections import Counter
from itertools import product

import numpy as np
import pytest

import girih
from girih.models.level import Level
from girih.render.pictures import draw

SHAPES = [["aa"], ["ab"], ["aa", "aa"], ["ab", "b?"], ["a?", "ab", "?b"], ["aba"]]
HOUSE = {"grass": {}, "house": {"size": [2, 2]}}


def turns(block, rotate, mirror):
    found = [np.rot90(block, turn, (1, 2)) for turn in range(4 if rotate else 1)]
    found += [one[..., ::-1] for one in found if mirror]
    return {tuple((at, name) for at, name in np.ndenumerate(one) if name != "?") for one in found}


class Puzzle:
    """A random problem. A level is a set of things, each a name and its `(cell, tile)` pairs."""

    def __init__(self, seed):
        chance = random.Random(seed)
        size = chance.choice([[3, 2], [3, 3], [4, 2], [5, 1], [2, 2, 2], [3, 1, 2]])
        self.shape = (*size, 1)[2::-1]
        wrap = [chance.random() < 0.3 for _ in size]
        self.wrap = (*wrap, False)[2::-1]
        mask = np.ones(self.shape, bool)
        if chance.random() < 0.4:
            mask.flat[chance.randrange(mask.size)] = False
        self.cells = [cell for cell in np.ndindex(self.shape) if mask[cell]]
        tiles = {"a": {}, "b": {}}
        self.shapes = [(name, (((0, 0, 0), name),)) for name in tiles]
        for name in "PQ"[: chance.choice([1, 2])]:
            turning = {key: chance.random() < 0.5 for key in ("rotate", "mirror")}
            if chance.random() < 0.5:
                sides = [2, *(chance.choice([1, 2]) for _ in size[1:])]
                chance.shuffle(sides)
                tiles[name], block = {"size": sides}, np.full((*sides, 1)[2::-1], name)
            else:
                rows = chance.choice(SHAPES)
                tiles[name], block = {"rows": rows}, np.array([[list(row) for row in rows]])
            tiles[name] |= turning
            self.shapes += [(name, shape) for shape in turns(block, **turning)]
        self.forbid = [chance.choices(list(tiles), k=2) for _ in range(chance.choice([0, 1, 2]))]
        self.constraint = chance.choice(
            [
                {"kind": "count", "tiles": "P", "min": 1, "max": chance.choice([1, 2])},
                {"kind": "count", "tiles": "P", "min": 1, "max": "50%"},
                {"kind": "count", "tiles": "a", "max": 3},
                {"kind": "separation", "tiles": "P", "distance": chance.choice([2, 3])},
                {"kind": "separation", "tiles": "P", "other": "a", "distance": 2},
            ]
        )
        grid = {"size": size, "wrap": wrap, "mask": mask.reshape(size[::-1])}
        self.tables = {
            "tiles": tiles,
            "adjacency": {"forbid": self.forbid},
            "grid": grid,
            "constraint": [self.constraint],
        }

    def moved(self, cell, step):
        sums = zip(np.add(cell, step).tolist(), self.shape, self.wrap, strict=True)
        return tuple(place % length if wraps else place for place, length, wraps in sums)

    def tilings(self, left):
        if not left:
            yield []
            return
        for name, shape in self.shapes:
            for anchor, _ in shape:
                laid = {
                    self.moved(min(left), np.subtract(at, anchor)): (at, tile) for at, tile in shape
                }
                if len(laid) == len(shape) and laid.keys() <= left:
                    yield from ([(name, laid), *rest] for rest in self.tilings(left - laid.keys()))

    def levels(self):
        steps = np.eye(3, dtype=int)
        beside = [(cell, self.moved(cell, step), step) for cell in self.cells for step in steps]
        beside = [entry for entry in beside if entry[1] in self.cells]
        apart = dict.fromkeys(product(self.cells, repeat=2), 99)
        apart |= {pair: 1 for one, other, _ in beside for pair in ((one, other), (other, one))}
        for via, one, other in product(self.cells, repeat=3):
            apart[one, other] = min(apart[one, other], apart[one, via] + apart[via, other])
        for things in self.tilings(set(self.cells)):
            owner = {cell: number for number, (_, laid) in enumerate(things) for cell in laid}
            offset = {cell: at for _, laid in things for cell, (at, _) in laid.items()}
            names = {
                cell: {name, tile} for name, laid in things for cell, (_, tile) in laid.items()
            }
            seams = (
                (names[one], names[other])
                for one, other, step in beside
                if owner[one] != owner[other] or tuple(offset[one] + step) != offset[other]
            )
            if any(
                (a in near and b in far) or (b in near and a in far)
                for near, far in seams
                for a, b in self.forbid
            ):
                continue
            if self.holds(things, owner, names, apart):
                yield tuple(frozenset(names[cell]) for cell in self.cells)

    def holds(self, things, owner, names, apart):
        rule = self.constraint
        chosen = [cell for cell in self.cells if rule["tiles"] in names[cell]]
        if rule["kind"] == "separation":
            others = [cell for cell in self.cells if rule.get("other", "P") in names[cell]]
            pairs = (pair for pair in product(chosen, others) if owner[pair[0]] != owner[pair[1]])
            return all(apart[pair] >= rule["distance"] for pair in pairs)
        number = len(chosen) if rule["tiles"] == "a" else sum(name == "P" for name, _ in things)
        few = 2 * len(chosen) <= len(self.cells) if rule["max"] == "50%" else number <= rule["max"]
        return few and number >= rule.get("min", 0)


@pytest.mark.parametrize("seed", range(60))
def test_random_problems_have_the_levels_of_a_brute_force(seed):
    puzzle = Puzzle(seed)
    expected, problem = Counter(puzzle.levels()), girih.load(puzzle.tables)
    selected = {name: problem.palette.select(name) for name in puzzle.tables["tiles"]}
    for backend in ("wfc", "cpsat", "asp"):
        found = Counter(
            tuple(
                frozenset(name for name, tiles in selected.items() if tiles[tile])
                for tile in result.tiles[result.tiles >= 0]
            )
            for result in girih.levels(problem, backend=backend)
        )
        assert found == expected


def picture(*shape):
    return np.random.default_rng(1).integers(0, 256, (*shape, 3), np.uint8)


def test_art_is_cut_and_turns_as_a_whole():
    sheet = picture(9, 12)
    piece = {"size": [3, 2], "image": sheet, "rect": [1, 2, 9, 6], "rotate": True, "mirror": True}
    art = sheet[2:8, 1:10]
    wanted = {np.rot90(one, turn).tobytes() for one in (art, art[:, ::-1]) for turn in range(4)}
    drawn = {
        np.asarray(result.image().convert("RGB")).tobytes()
        for size in ((3, 2), (2, 3))
        for result in girih.levels(girih.load({"tiles": {"hall": piece}}, size=size))
    }
    assert drawn == wanted


@pytest.mark.parametrize(("south", "count"), [("g", 1), (["g", "r", "g"], 1), ("r", 1), ("x", 0)])
def test_an_edge_is_every_cells_or_is_shared_out(south, count):
    tiles = {name: {"edges": [name, "side", "end", "side"]} for name in "gr"}
    tiles["hall"] = {"size": [3, 1], "edges": ["top", "side", south, "side"]}
    pin = {"kind": "pin", "tiles": "hall", "at": [0, 0]}
    problem = girih.load({"tiles": tiles, "constraint": [pin]}, size=(3, 2))
    below = ["".join(result.level.names[1]) for result in girih.levels(problem)]
    assert below == ["".join(south * (3 // len(south)))] * count


def test_an_edge_as_long_as_the_other_tiles_is_not_cut():
    edges = [["g", "g"]] * 4
    tiles = {"grass": {"edges": edges}, "house": {"size": [2, 2], "edges": edges}}
    assert girih.count(girih.load({"tiles": tiles}, size=4)) == 35


def test_without_edges_it_touches_what_adjacency_lets_it():
    tiles = {name: {"edges": [name] * 4} for name in "ab"} | {"hall": {"size": [2, 1]}}
    assert girih.count(girih.load({"tiles": tiles}, size=(3, 1))) == 2 + 4
    tables = {"tiles": tiles, "adjacency": {"allow": [["hall", "a"]]}}
    assert girih.count(girih.load(tables, size=(3, 1))) == 2 + 2


def test_a_room_takes_the_rules_of_its_tiles_and_turns_them(tmp_path):
    (tmp_path / "room.txt").write_text("p\np\n")
    tiles = {"pipe": {"edges": ["p", "-", "p", "-"], "rotate": True}}
    tiles["long"] = {"rows": [["pipe 0"], ["pipe 0"]], "rotate": True}
    problem = girih.load({"tiles": tiles}, size=(3, 1))
    levels = [result.level for result in girih.levels(problem)]
    assert len(levels) == 4
    assert all(level.holds("pipe 1").all() for level in levels if level.holds("long").any())

    tables = {"sample": {"rows": ["pq", "pq"]}, "tiles": {"room": {"level": tmp_path / "room.txt"}}}
    problem = girih.load(tables, size=2)
    assert girih.count(problem) == 2
    assert all(result.level.holds("p")[:, 0].all() for result in girih.levels(problem))


def test_a_route_crosses_a_piece_and_leaves_by_its_exits():
    tiles = {"road": {}, "hall": {"size": [2, 1], "exits": ["west"], "tags": "inside"}}
    tables = {"tiles": tiles, "constraint": [{"kind": "connected", "tiles": ["road", "inside"]}]}
    levels = girih.levels(girih.load(tables, size=(3, 1)))
    assert sorted(result.level.holds("hall")[0].tolist() for result in levels) == [
        [False, False, False],
        [False, True, True],
    ]


@pytest.mark.parametrize(("turning", "count"), [({}, 1), ({"mirror": True}, 3)])
def test_a_mirrored_level_mirrors_its_pieces(turning, count):
    tiles = {"a": {}, "b": {}, "room": {"rows": ["ab"], **turning}}
    constraints = [girih.Mirror("x"), girih.Ban({"all": "b", "not": "room"})]
    problem = girih.load({"tiles": tiles}, size=(4, 1), constraints=constraints)
    assert girih.count(problem) == count


def test_a_house_with_one_picture_still_fits_a_mirrored_level():
    tiles = {"grass": {"color": "#00aa00"}, "house": {"size": [2, 1], "image": picture(2, 4)}}
    problem = girih.load({"tiles": tiles}, size=(4, 1), constraints=[girih.Mirror("x")])
    assert girih.count(problem) == 3


def test_pieces_stay_whole_under_other_constraints_and_potentials():
    problem = girih.load({"tiles": HOUSE}, size=4)
    assert girih.count(problem.with_constraints([])) == 35
    tables = {"tiles": HOUSE, "potentials": {"pairs": [["house", "house", 0]]}}
    assert girih.count(girih.load(tables, size=4)) == 1 + 9 + 2


def test_messages_speak_of_the_piece():
    problem = girih.load({"tiles": HOUSE}, size=(3, 1))
    (cut,) = girih.verify(problem, [["grass", "house x0y0", "house x1y0"]])[:1]
    assert 'each "house" must lie whole' in cut.message
    broken = [["house x0y0", "grass"], ["house x0y1", "house x1y1"]]
    assert 'a "house" is not whole' in girih.verify(problem, broken)[0].message
    problem = girih.load({"tiles": HOUSE}, size=3, constraints=[girih.Count("house", min=2)])
    assert str(girih.solve(problem).conflict).count('each "house" must lie whole') == 1
    faults = girih.verify(problem, [["grass"] * 3] * 3)
    assert "the number of such pieces is 0" in faults[0].message


@pytest.mark.parametrize("ending", ["png", "txt", "csv", "json", "npy", "tmx", "ldtk", "vox"])
def test_every_format_reads_pieces_back(tmp_path, ending):
    tiles = HOUSE | {"wall": {}, "room": {"rows": [["wall", "grass"]], "rotate": True}}
    problem = girih.load({"tiles": tiles}, size=6, constraints=[girih.Count("room", 2, 2)])
    girih.solve(problem, seed=1).save(tmp_path / f"level.{ending}")
    assert girih.verify(problem, tmp_path / f"level.{ending}") == []


def test_without_art_a_piece_has_one_colour_and_a_room_those_of_its_tiles():
    tiles = HOUSE | {"room": {"rows": [["grass", "grass"]]}}
    palette = girih.load({"tiles": tiles}).palette
    level = Level(np.arange(len(palette))[None], palette)
    colours = np.asarray(draw(level))[0].tolist()
    assert colours == [colours[0], *[colours[1]] * 4, colours[0], colours[0]]
    assert colours[0] != colours[1]


def test_a_repair_and_a_world_keep_pieces_whole():
    problem = girih.load({"tiles": HOUSE}, size=3)
    broken = [
        ["house x0y0", "house x1y0", "grass"],
        ["house x0y1", "grass", "grass"],
        ["grass"] * 3,
    ]
    assert girih.solve(problem, repair=broken).level.holds("house").sum() == 4
    names = girih.World(problem, seed=1).rect(-40, -40, 80, 80).level.names
    corners = names[:-1, :-1] == "house x0y0"
    assert corners.any()
    assert (corners == (names[1:, 1:] == "house x1y1")).all()
    towers = girih.load({"tiles": {"air": {}, "tower": {"size": [1, 1, 2]}}}, size=(4, 4, 2))
    built = girih.World(towers, seed=1).rect(0, 0, 16, 16).level.holds("tower")
    assert built.any()
    assert (built[0] == built[1]).all()


def test_lint_finds_no_fault_in_sound_pieces():
    tiles = {name: {"edges": ["g"] * 4, "image": np.full((8, 8, 3), 90, np.uint8)} for name in "ab"}
    tiles |= {
        "room": {"rows": ["ab"]},
        "hall": {"size": [3, 3], "edges": ["g"] * 4, "image": np.full((24, 24, 3), 90, np.uint8)},
    }
    tiles["tree"] = {"size": [2, 1], "image": np.full((8, 16, 3), 90, np.uint8)}
    report = girih.lint(girih.load({"tiles": tiles}, size=8))
    assert [str(found) for found in report.findings if found.severity != "note"] == []


@pytest.mark.parametrize(
    ("piece", "grid", "message"),
    [
        ({"size": [2]}, {}, "size: expected array of length"),
        ({"size": [2, 2, 2]}, {}, "the piece is 3D"),
        ({"size": [9999, 9999]}, {}, "a tile for each cell"),
        ({"size": [2, 2]}, {"kind": "hex"}, "no meaning on a hex grid"),
        ({"size": [2, 2], "rows": ["aa"]}, {}, "just one of"),
        ({"size": [2, 2], "image": picture(5, 4)}, {}, "4x5, which cannot be cut into 2x2"),
        ({"size": [2, 2], "edges": [["a", "b", "c"]] * 4}, {}, "3 labels for 2 cells"),
        ({"image": picture(4, 4), "rect": [2, 0, 4, 4]}, {}, "beyond the 4x4 pixels"),
        ({"rect": [0, 0, 4, 4]}, {}, "needs one as image"),
        ({"rows": ["a?a"]}, {}, "must join side to side"),
        ({"rows": ["??"]}, {}, "has no cell"),
        ({"rows": ["ax"]}, {}, 'unknown tile "x"'),
    ],
)
def test_a_bad_piece_is_refused_by_name(piece, grid, message):
    with pytest.raises(girih.InputError, match=rf"\[tiles.p\].*{message}"):
        girih.load({"tiles": {"a": {}, "p": piece}, "grid": grid})
