"""Past a limit comes a refusal that names it, before the memory is taken."""

import base64
import json
import os
import re
import struct
import subprocess
import sys
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import girih
from girih.formats.vox_file import encode_volume
from girih.models.tiles.voxels import Volume
from girih.util import limits
from tests import tiled_files

MEMORY_CAP = 2**30
CHILD = f"""
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, ({MEMORY_CAP}, {MEMORY_CAP}))
import girih
outcomes = {{}}
for name, (path, flags) in json.load(sys.stdin).items():
    try:
        outcomes[name] = girih.load(path, **flags).tile_names
    except Exception as error:
        outcomes[name] = f"{{type(error).__name__}}: {{error}}"
print(json.dumps(outcomes))
"""
CASES = {
    "grid": ("small.txt", {"size": [100_000, 100_000]}, limits.CELLS),
    "array": ("sparse.npy", {}, limits.CELLS),
    "layers": ("layers.tmx", {}, limits.CELLS),
    "chunks": ("chunks.tmx", {}, limits.CELLS),
    "ldtk": ("wide.ldtk", {}, limits.CELLS),
    "poses": ("plain.npy", {"symmetry": 8}, limits.CELLS),
    "tiles": ("distinct.npy", {}, limits.TILES),
    "cut tiles": ("noise.png", {"tile_size": 1}, limits.TILES),
    "patterns": ("noise.npy", {"n": 3}, limits.PATTERNS),
    "n": ("small.txt", {"n": 50_000, "wrap_input": True}, limits.PATTERN_SIZE),
    "large patterns": ("corner.npy", {"n": 32}, limits.PATTERN_CELLS),
    "wave": ("corner.npy", {"n": 2, "size": [8000, 8000]}, limits.CHOICES),
    "image": ("8200.png", {}, limits.IMAGE_PIXELS),
    "image that Pillow refuses": ("60000.png", {}, limits.IMAGE_PIXELS),
    "art": ("art.tmx", {}, limits.ART_PIXELS),
    "tileset": ("many.tsx", {"match_edges": True}, limits.TILESET_TILES),
    "voxels": ("wide.vox", {}, limits.VOXELS),
    **{end: (f"long.{end}", {}, limits.FILE_BYTES) for end in ("txt", "xml", "vox", "png")},
    **{
        f"{depth} {end}": (f"{depth}.{end}", {}, limits.NESTING)
        for depth in (200, 100_000)
        for end in ("toml", "json", "tmx", "ldtk")
    },
}


def write_inputs(folder):
    random = np.random.default_rng(1)
    (folder / "small.txt").write_text("AB\nBA\n")
    np.lib.format.open_memmap(folder / "sparse.npy", "w+", np.uint8, (9000, 9000))
    np.save(folder / "plain.npy", np.zeros((2900, 2900), np.uint8))
    np.save(folder / "distinct.npy", np.arange(10**6).reshape(1000, 1000))
    np.save(folder / "noise.npy", noise := random.integers(16, size=(1100, 1100), dtype=np.uint8))
    np.save(folder / "corner.npy", noise[:400, :400])
    Image.fromarray(random.integers(256, size=(200, 200, 3), dtype=np.uint8)).save(
        folder / "noise.png"
    )
    png = (folder / "noise.png").read_bytes()
    for side in (8200, 60_000):
        header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
        checksum = struct.pack(">I", zlib.crc32(header))
        (folder / f"{side}.png").write_bytes(png[:12] + header + checksum + png[33:])
    vox = encode_volume(Volume(np.ones((1, 1, 1), int), np.zeros((2, 4), np.uint8)))
    (folder / "wide.vox").write_bytes(vox[:32] + struct.pack("<3i", *[2000] * 3) + vox[44:])
    for ending in ("txt", "xml", "vox", "png"):
        with (folder / f"long.{ending}").open("wb") as file:
            file.truncate(2**31)
    for depth in (200, 100_000):
        lists = "[" * depth + "]" * depth
        for ending, text in [("toml", f"a = {lists}"), ("json", lists), ("ldtk", lists)]:
            (folder / f"{depth}.{ending}").write_text(text)
        tiled_files.tmx(folder / f"{depth}.tmx", (1, 1), "<group>" * depth + "</group>" * depth)
    write_editor_files(folder)


def write_editor_files(folder):
    tiled_files.tileset(folder)
    tiled_files.tmx(folder / "layers.tmx", (8000, 8000), "<layer/>" * 50)
    chunks = '<chunk x="0" y="0" width="8000" height="8000"/>' * 50
    tiled_files.tmx(folder / "chunks.tmx", (1, 1), f"<layer><data>{chunks}</data></layer>")
    body = tiled_files.layer([list(range(1, 9)) * 8]) + tiled_files.layer([sorted([*range(8)] * 8)])
    tiled_files.tmx(folder / "art.tmx", (64, 1), body, tilewidth=4096, tileheight=4096)
    (folder / "many.tsx").write_text(
        '<tileset tilewidth="1" tileheight="1" tilecount="4000000000"/>'
    )
    girih.solve(girih.load(folder / "small.txt", size=(2, 2)), "csp").save(folder / "wide.ldtk")
    text = (folder / "wide.ldtk").read_text()
    (folder / "wide.ldtk").write_text(re.sub(r'("__c(Wid|Hei)"):2', r"\1:90000", text))


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, pytestconfig):
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on memory")
    write_inputs(folder := tmp_path_factory.mktemp("large"))
    jobs = {name: (str(folder / file), flags) for name, (file, flags, _) in CASES.items()}
    child = subprocess.run(
        [sys.executable, "-c", CHILD],
        input=json.dumps(jobs),
        cwd=pytestconfig.rootpath,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves memory
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(child.stdout)


@pytest.mark.parametrize("name", CASES)
def test_the_refusal_names_the_file_and_the_limit(outcomes, name):
    file, _, limit = CASES[name]
    assert outcomes[name].startswith("InputError")
    assert file in outcomes[name]
    assert f"over the limit of {limit.most:,} {limit.unit}" in outcomes[name]


def test_a_layer_is_unpacked_no_further_than_its_size(tmp_path):
    tracemalloc.start()
    packed = base64.b64encode(zlib.compress(bytes(2**25))).decode()
    data = f'<data encoding="base64" compression="zlib">{packed}</data>'
    tiled_files.tileset(tmp_path)
    path = tiled_files.tmx(tmp_path / "bomb.tmx", (1, 1), tiled_files.layer([[1]], data=data))
    tracemalloc.reset_peak()
    try:
        with pytest.raises(girih.InputError, match="not 1x1"):
            girih.load(path)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_the_page_states_every_limit():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text(encoding="utf-8")
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            assert f"| {limit.most:,} {limit.unit} |" in page
