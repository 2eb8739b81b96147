"""MagicaVoxel files, MarkovJunior's tilesets and Merrell's models."""

import struct
from itertools import product

import numpy as np
import pytest
from defusedxml import ElementTree

import girih
from girih.formats.vox_file import _chunk, encode_volume, read_volume
from girih.models.tiles.voxels import Volume
from girih.problem_file.gumin_jobs import job_of

COLOURS = np.array([[0, 0, 0, 0], [200, 30, 30, 255], [30, 30, 200, 255]], np.uint8)
MODEL = "A title\n\nx, y, and z extents\n2 3 3\n\n1 1 1\n1 1 1\n\n0 2 0\n0 0 0\n\n0 0 0\n0 0 0\n\n"
OBJECTS = "<Objects>\nscene.max\n1\n$Box\n#\n"


def write_vox(path, numbers):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode_volume(Volume(np.array(numbers, np.uint8), COLOURS)))
    return path


def write_chunks(path, *chunks):
    body = b"".join(chunks)
    path.write_bytes(struct.pack("<4si4sii", b"VOX ", 200, b"MAIN", 0, len(body)) + body)
    return path


def transform(node, child, hidden=b"0", **frame):
    words = [word for key, value in frame.items() for word in (b"_" + key.encode(), value)]
    texts = [part for word in words for part in (len(word), word)]
    return _chunk(b"nTRN", node, 1, 7, b"_hidden", 1, hidden, child, -1, 0, 1, len(frame), *texts)


def test_another_reader_sees_the_level_that_is_written(tmp_path):
    voxio = pytest.importorskip("midvoxio.voxio")
    tiles = {"air": {"color": "#00000000"}, "red": {"color": "#ff0000"}, "#0000ff": {}}
    problem = girih.load({"tiles": tiles}, size=(5, 4, 3))
    result = girih.solve(problem, seed=1)
    result.save(tmp_path / "level.vox")
    seen = voxio.vox_to_arr(str(tmp_path / "level.vox")).transpose(2, 1, 0, 3)
    assert (seen == np.array([[0, 0, 0, 0], [1, 0, 0, 1], [0, 0, 1, 1]])[result.tiles]).all()
    again = girih.load({"tiles": tiles}, kind="cube", complete=tmp_path / "level.vox", free="?")
    assert (girih.solve(again, seed=2).tiles == result.tiles).all()


def test_a_volume_too_long_for_one_model_is_a_scene(tmp_path):
    numbers = np.random.default_rng(1).integers(0, 3, (2, 259, 515))
    assert (read_volume(write_vox(tmp_path / "long.vox", numbers)).numbers == numbers).all()


def test_a_scene_is_turned_placed_and_painted_in_the_default_colours(tmp_path):
    bar = [_chunk(b"SIZE", 2, 1, 1), _chunk(b"XYZI", 2, bytes([0, 0, 0, 2, 1, 0, 0, 255]))]
    scene = [transform(0, 1), _chunk(b"nGRP", 1, 0, 3, 2, 3, 4), _chunk(b"nSHP", 5, 0, 1, 0, 0)]
    scene += [transform(2, 5), transform(3, 5, t=b"0 0 1", r=b"17")]  # a quarter turn about z
    scene += [transform(4, 5, hidden=b"1", t=b"9 9 9"), _chunk(b"NEWS", 1, 2)]
    volume = read_volume(write_chunks(tmp_path / "scene.vox", *bar, *scene))
    assert volume.numbers.tolist() == [[[0, 0], [2, 255]], [[2, 0], [255, 0]]]
    assert volume.colours[[2, 216, 255], :3].tolist() == [[255, 255, 204], [238, 0, 0], [17] * 3]


def test_a_damaged_file_is_named(tmp_path):
    content = write_vox(tmp_path / "cut.vox", np.ones((2, 2, 2))).read_bytes()
    for length in range(0, len(content) - 4, 7):
        (tmp_path / "cut.vox").write_bytes(content[:length])
        with pytest.raises(girih.InputError, match=r"cut\.vox: .*MagicaVoxel"):
            girih.load(tmp_path / "cut.vox")


@pytest.mark.parametrize("model", ["overlapping", "adjacent"])
def test_a_vox_file_is_an_example(tmp_path, model):
    numbers = np.zeros((4, 5, 5))
    numbers[0], numbers[1:3, 2, 2] = 1, 2
    path = write_vox(tmp_path / "Post.VOX", numbers)
    problem = girih.load(path, model=model, ground=True, size=(12, 12, 4))
    assert girih.verify(problem, path) == []
    names = girih.solve(problem, seed=1).level.names
    assert set(names[0].flat) == {"#c81e1e"}
    assert set(names[1].flat) == {"#00000000", "#1e1ec8"}


def test_text_in_layers_is_an_example_only_for_a_3d_grid(tmp_path):
    (tmp_path / "layers.txt").write_text("AA\nAA\n\nBB\nBB\n")
    problem = girih.load(tmp_path / "layers.txt", model="adjacent", size=(3, 3, 2))
    assert girih.solve(problem, seed=1).level.names[:, 0, 0].tolist() == ["A", "B"]
    with pytest.raises(girih.InputError, match="empty lines part the layers"):
        girih.load(tmp_path / "layers.txt")


@pytest.fixture
def pipes(tmp_path):
    """A MarkovJunior tileset in which a straight pipe runs on, and anything else lies beside it."""
    line = np.zeros((3, 3, 3))
    line[1, 1] = 1
    write_vox(tmp_path / "Pipes/Line.vox", line)
    write_vox(tmp_path / "Pipes/Empty.vox", line * 0)
    pairs = [("Line", "Line"), ("Empty", "Empty"), ("Empty", "z Line"), ("y Line", "y Line")]
    rules = "".join(
        f'<neighbor left="{a}" right="{b}"/>' for a, b in [*pairs, ("z Line", "xz Line")]
    )
    tiles = '<tiles><tile name="Empty" weight="2"/><tile name="Line"/></tiles>'
    text = f'<tileset fullSymmetry="True">{tiles}<neighbors>{rules}</neighbors></tileset>'
    (tmp_path / "Pipes.xml").write_text(text)
    return tmp_path / "Pipes.xml"


def test_markovjunior_rules_hold_under_every_symmetry(pipes):
    problem = girih.load(pipes)
    assert problem.tile_names == ("Empty 0", "Line 0", "Line 1", "Line 2")
    for (axis, dimension), (a, b) in product(zip("zyx", range(3), strict=True), np.ndindex(4, 4)):
        ends = [problem.palette[tile].voxels.take(0, dimension).any() for tile in (a, b)]
        assert problem.rules.adjacency[axis].table()[a, b] == (ends[0] == ends[1])


def test_a_markovjunior_tileset_that_cannot_be_read_says_why(pipes):
    with pytest.raises(girih.InputError, match="tip over"):
        girih.load({"tileset": {"path": pipes}, "tiles": {"Line": {"exits": ["east"]}}})
    pipes.write_text(pipes.read_text().replace("True", "False"))
    with pytest.raises(girih.InputError, match=r"Pipes\.xml: .*needs fullSymmetry"):
        girih.load(pipes)


def test_a_merrell_model_comes_back_as_one(tmp_path):
    (tmp_path / "model.txt").write_text("\ufeff" + MODEL + OBJECTS, newline="\r\n")
    problem = girih.load(tmp_path / "model.txt", size=(6, 5, 3))
    result = girih.solve(problem, seed=1)
    assert (result.values[0] == 1).all()
    assert set(result.values[1].flat) == {0, 2}
    result.save(tmp_path / "out.txt")
    head, _, rest = (tmp_path / "out.txt").read_text().partition("6 5 3\n")
    assert head.count("\n") == 3
    assert rest.endswith(OBJECTS)
    assert rest.split()[:90] == [str(label) for label in result.values.swapaxes(1, 2).flat]
    assert girih.verify(problem, tmp_path / "out.txt") == []


def test_every_3d_file_of_the_corpus_generates(corpus, tmp_path):
    models = sorted(corpus.glob("merrell/samples/*.txt"))
    sources = [(path, None) for path in [*models, *sorted(corpus.glob("markovjunior/*.xml"))]]
    sources += [(corpus / "markovjunior/Knots3D.xml", name) for name in ("4", "5", "Tubes")]
    assert len(sources) == 25
    for path, subset in sources:
        problem = girih.load(path, subset=subset)
        result = girih.solve(problem, seed=1)
        assert len(np.unique(result.tiles)) > 2, path
        result.save(tmp_path / "level.vox")
        assert girih.verify(problem, tmp_path / "level.vox") == []
        assert path not in models or girih.verify(problem, path) == []


def test_a_list_of_merrells_jobs_names_his_models(tmp_path):
    (tmp_path / "samples").mkdir()
    (tmp_path / "samples/model.txt").write_text(MODEL)
    entry = '<tiledmodel name="model.txt" width="6" length="5" height="3" blockWidth="2"/>'
    job = job_of(ElementTree.fromstring(entry), tmp_path)
    assert girih.load(job.source, **job.flags).grid.size == (6, 5, 3)
    assert (job.endings, job.notices) == ((".png", ".txt"), [])
