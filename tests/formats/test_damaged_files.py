"""Every parser, given a damaged copy of a valid file, gives a result or an `InputError`."""

import base64
import os
import shutil
import zlib
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

import girih
from girih.batches.manifest import Manifest
from girih.formats.levels.registry import encode
from girih.formats.saved import Saved
from girih.formats.tiled.documents import document_bytes, read_document
from girih.formats.vox_file import encode_volume
from girih.models.level import Level
from girih.models.tiles.voxels import Volume
from girih.problem_file.gumin_jobs import job_of, read_entries
from tests import tiled_files
from tests.formats.mutations import mutated

ROUNDS = int(os.environ.get("GIRIH_MUTATIONS", 60))
CASES = Path(__file__).parents[1] / "cases"
ROWS = [[1, 2, 1], [2, 1 | tiled_files.H, 3]]

TEXTS = {
    "rows.txt": "AAB\nABB\nBBC\n",
    "layers.txt": "AB\nBA\n\nBA\nAB\n",
    "numbers.csv": "1,2,3\n2,3,1\n-1,1.0,2\n",
    "names.csv": '"a b";sea\n"\'=x";sea\n',
    "model.txt": "Model\n\nx, y, and z extents\n2 2 2\n\n1 1\n1 1\n\n0 2\n0 0\n\n<Objects>\n1 a\n",
    "legend.json": '{"tiles": {"A": ["solid", "ground"], "B": ["air"]}}',
    "legend.txt": "A = solid\nB = air\n",
    "moves.json": '{"solid": ["A"], "jumps": [[[0, -1], [1, -1]], [[1, -1]]]}',
    "graph.json": """{"cells": [[0, 0], [1, 0], [0.5, 1]],
        "edges": [[0, 1, "east", "west"], [1, 2, "south", "north"]],
        "outlines": [[[0,0], [1,0], [0,1]], [[1,0], [2,0], [1,1]], [[0,1], [1,1], [1,2]]]}""",
    "gumin.xml": """<set unique="False"><tiles>
        <tile name="a" symmetry="L" weight="0.5"/>
        <tile name="b" symmetry="I"/></tiles><neighbors>
        <neighbor left="a 1" right="b"/>
        <neighbor left="b" right="b 1"/></neighbors><subsets>
        <subset name="s"><tile name="a"/><tile name="b"/></subset></subsets></set>""",
    "junior.xml": """<tileset fullSymmetry="True"><tiles>
        <tile name="a" weight="2"/></tiles><neighbors>
        <neighbor left="a" right="zz a"/>
        <neighbor top="y a" bottom="a"/></neighbors></tileset>""",
    "samples.xml": """<samples>
        <overlapping name="a" N="2" symmetry="2" ground="-1" periodic="True" size="4" seed="3"/>
        <simpletiled name="b" subset="s" width="3" height="4" heuristic="MRV" screenshots="1"/>
        </samples>""",
    "sample.toml": """
        [sample]
        path = ["rows.txt"]
        n = [2, 2]
        symmetry = 2
        wrap_input = true
        ground = true
        by_row = true
        negative = ["CC"]
        legend = "legend.json"
        [grid]
        size = [3, 3]
        wrap = [true, false]
        mask = ["##.", "###", "###"]
        [[constraint]]
        kind = "count"
        tiles = ["A"]
        min = "10%"
        max = 3
        rect = [0, 0, 2, 2]
        [[constraint]]
        kind = "ban"
        tiles = "C"
        within = { level = "rows.txt", tiles = "A" }
        [[constraint]]
        kind = "pin"
        level = "rows.txt"
        free = "B"
        """,
    "tiles.toml": """
        [tiles.a]
        weight = 2.0
        color = "#806040"
        edges = ["x", ["x", "y"], "x", 1]
        rotate = true
        exits = [["north", "south"], ["east"]]
        tags = ["road"]
        [tiles.b]
        image = "set.png"
        edges = ["x", "x", "x", "x"]
        [tags]
        all = ["a", "b"]
        [adjacency]
        allow = [["a 0", "above", "b"]]
        forbid = [["b", "b"]]
        [potentials]
        same = 2.0
        pairs = [["a", "b", 1.5]]
        [[score]]
        tiles = "b"
        map = "level.npy"
        [[score]]
        tiles = "b"
        map = "level.png"
        value = [1, 3.0]
                [[score]]
        tiles = "road"
        value = 0
        at = [-1, 0]
        [grid]
        size = [3, 2]
        kind = "square"
        """,
}
for case in ("global/*", "spaces/[ch]*"):
    TEXTS |= {f"case {path.name}": path.read_text() for path in sorted(CASES.glob(f"{case}.toml"))}

ART = {"tiles": {"a": {"color": "#ff0000"}, "b": {"color": "#ff0000"}, "c": {"color": "#0000ff"}}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("valid")
    for name, text in TEXTS.items():
        (folder / name).write_text(text, encoding="utf-8")
    _write_tiled_files(folder)
    for name, kind in [("level", "square"), ("hex", "hex")]:
        level = _some_level(girih.load(ART, size=(3, 2), kind=kind))
        endings = [".json", ".png"] + [".npy", ".vox", ".ldtk"] * (kind == "square")
        for path, content in encode(level, [folder / (name + end) for end in endings]).items():
            path.write_bytes(content)
        with Image.open(folder / f"{name}.png") as image:
            (folder / f"{name}.note").write_text(image.info["girih"])
    colours = np.full((2, 4), 255, np.uint8)
    (folder / "scene.vox").write_bytes(
        encode_volume(Volume(np.eye(1, 257, dtype=int)[None], colours))
    )
    for place in ("junior", "samples", "tilesets"):
        (folder / place).mkdir()
    corner = np.eye(1, 8, dtype=int).reshape(2, 2, 2)
    (folder / "junior/a.vox").write_bytes(encode_volume(Volume(corner, colours)))
    shutil.copy(folder / "level.png", folder / "samples/a.png")
    shutil.copy(folder / "gumin.xml", folder / "tilesets/b.xml")
    girih.solve_many(girih.load(ART, size=(2, 2)), 1, seed=1, jobs=1, backend="csp").save(
        folder / "batch.npy"
    )
    return folder


def _write_tiled_files(folder):
    tile = """<transformations hflip="1" vflip="0" rotate="1"/><tileoffset x="1" y="0"/>
        <tile id="1" type="wall" probability="0.5">
        <properties><property name="solid" type="bool" value="true"/></properties>
        <animation><frame tileid="2" duration="9"/></animation></tile>"""
    wang = tiled_files.wang_set({0: "01010101", 1: "01020201", 2: "02020202"})
    tiled_files.tileset(folder, tile + wang)
    packed = base64.b64encode(zlib.compress(np.array(ROWS, "<u4").tobytes())).decode()
    top = f'<data encoding="base64" compression="zlib">{packed}</data>'
    chunk = f'<chunk x="-3" y="0" width="3" height="2">{tiled_files.csv(ROWS)}</chunk>'
    things = """<objectgroup id="5" name="things"><object id="1" x="1" y="2">
        <polygon points="0,0 1,1 2,0"/></object></objectgroup>"""
    upper = tiled_files.layer(ROWS, "top", top, 'opacity="0.5" tintcolor="#ff0000" offsetx="1"')
    body = f"{tiled_files.layer(ROWS)}<group>{upper}</group>{things}"
    tiled_files.tmx(folder / "map.tmx", (3, 2), body)
    endless = tiled_files.layer(ROWS, data=f'<data encoding="csv">{chunk}</data>')
    shape = {"orientation": "hexagonal", "hexsidelength": 2, "staggeraxis": "y", "infinite": 1}
    tiled_files.tmx(folder / "endless.tmx", (3, 2), endless, **shape)
    for name, tag in [("map.tmx", "map"), ("endless.tmx", "map"), ("set.tsx", "tileset")]:
        path = folder / (name[:-1] + "j")
        path.write_bytes(document_bytes(read_document(folder / name, tag), path))


def _some_level(problem):
    tiles = np.arange(problem.grid.cells).reshape(problem.grid.shape) % len(problem.palette)
    return Saved(Level.on(problem.grid, tiles, problem.palette))


def use(problem, *outputs):
    """What is read must also be fit to verify and to write."""
    if problem.grid.cells <= 4096:
        saved = _some_level(problem)
        girih.verify(problem, saved.level.tiles)
        encode(saved, outputs)


def as_problem(path, outputs=(".png", ".json"), **flags):
    use(girih.load(path, **flags), *(path.with_name("out" + ending) for ending in outputs))


def as_level(path, kind="square"):
    girih.verify(girih.load(ART, size=(3, 2), kind=kind), path)
    as_problem(path, (".png", ".txt", ".json", path.suffix), n=1)


def as_map(path):
    as_problem(path, (".png", ".tmx", ".tmj"), size=(3, 2), n=1)
    as_problem(path, (".tmx", ".tmj"), complete=path, n=1)


def as_note(path):
    text = PngInfo()
    text.add_text("girih", path.read_text("latin-1"))
    with Image.open(path.with_suffix(".png")) as image:
        image.save(path.with_name("noted.png"), pnginfo=text)
    as_level(path.with_name("noted.png"), "hex" if path.stem == "hex" else "square")


def as_jobs(path):
    for entry in read_entries(path) or ():
        job = job_of(entry, path.parent)
        use(girih.load(job.source, **job.flags))


def as_moves(path):
    route = {"kind": "path", "from": [0, 0], "to": [2, 0], "moves": path}
    as_problem(path.with_name("rows.txt"), size=(3, 3), n=1, constraints=[route])


USES = {
    **dict.fromkeys([name for name in TEXTS if name.endswith(".toml")], as_problem),
    **dict.fromkeys(["rows.txt", "numbers.csv", "names.csv"], as_level),
    **dict.fromkeys(["level.json", "level.png", "level.npy", "level.ldtk"], as_level),
    **dict.fromkeys(["layers.txt", "model.txt"], partial(as_problem, size=(2, 2, 2))),
    **dict.fromkeys(["level.vox", "scene.vox"], partial(as_problem, size=(2, 2, 2), n=1)),
    **dict.fromkeys(["map.tmx", "map.tmj", "endless.tmx", "endless.tmj"], as_map),
    **dict.fromkeys(["set.tsx", "set.tsj"], partial(as_problem, outputs=[".tmj"], size=(3, 2))),
    **dict.fromkeys(["level.note", "hex.note"], as_note),
    **dict.fromkeys(
        ["legend.json", "legend.txt"], lambda path: girih.load(["AB", "BA"], legend=path)
    ),
    "hex.json": partial(as_level, kind="hex"),
    "gumin.xml": partial(as_problem, subset="s"),
    "junior.xml": partial(as_problem, size=(2, 2, 2), outputs=[".vox"]),
    "samples.xml": as_jobs,
    "moves.json": as_moves,
    "graph.json": lambda path: use(girih.load(ART, graph=path), path.with_name("out.png")),
    "batch.manifest.json": Manifest.read,
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", USES)
def test_a_result_or_an_input_error(folder, name):
    path, random = folder / name, Random(name)
    valid, refused = path.read_bytes(), 0
    USES[name](path)
    try:
        for _ in range(ROUNDS):
            path.write_bytes(damaged := mutated(valid, path.suffix, random))
            try:
                USES[name](path)
            except girih.InputError:
                refused += 1
            except Exception as error:
                error.add_note(f"the file held {damaged!r}")
                raise
    finally:
        path.write_bytes(valid)
    assert refused
