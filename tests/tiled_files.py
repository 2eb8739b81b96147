"""Small Tiled files for tests, and Tiled's own programs."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

SIDE, TILES = 4, 8
H, V, D = 0x80000000, 0x40000000, 0x20000000


def tileset(folder, body="", name="set"):
    """Eight tiles of noise, so that no two look alike in any pose."""
    pixels = np.random.default_rng(list(name.encode())).integers(256, size=(2 * SIDE, 4 * SIDE, 3))
    Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{name}.png")
    path = folder / f"{name}.tsx"
    path.write_text(
        f'<tileset name="{name}" tilewidth="4" tileheight="4" tilecount="8" columns="4">'
        f'<image source="{name}.png" width="16" height="8"/>{body}</tileset>',
        encoding="utf-8",
    )
    return path


def wang_set(ids, kind="corner", colours=("grass", "water")):
    colours = "".join(
        f'<wangcolor name="{name}" color="#000000" tile="-1" probability="1"/>' for name in colours
    )
    tiles = "".join(
        f'<wangtile tileid="{tile}" wangid="{",".join(digits)}"/>' for tile, digits in ids.items()
    )
    head = f'<wangset name="land" type="{kind}" tile="-1">'
    return f"<wangsets>{head}{colours}{tiles}</wangset></wangsets>"


def csv(rows):
    return ",".join(str(gid) for row in rows for gid in row)


def layer(rows, name="ground", data=None, more=""):
    data = data or f'<data encoding="csv">{csv(rows)}</data>'
    return f'<layer name="{name}" width="{len(rows[0])}" height="{len(rows)}" {more}>{data}</layer>'


def tmx(path, size, body, sets=("set",), **attributes):
    attributes = {"orientation": "orthogonal", "tilewidth": 4, "tileheight": 4} | attributes
    said = " ".join(f'{key}="{value}"' for key, value in attributes.items())
    sets = "".join(
        f'<tileset firstgid="{1 + TILES * at}" source="{name}.tsx"/>'
        for at, name in enumerate(sets)
    )
    head = f'<map version="1.8" width="{size[0]}" height="{size[1]}" {said}>'
    path.write_text(f"{head}{sets}{body}</map>", encoding="utf-8")
    return path


def run_tiled(program, *arguments):
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    subprocess.run([program, *arguments], env=environment, check=True, capture_output=True)


def assert_tiled_draws(path, picture, stray=0.0, hidden=""):
    """`stray` is the share of pixels that may differ by more than rounding."""
    drawn = path.with_name("by tiled.png")
    run_tiled("tmxrasterizer", "--no-smoothing", f"--hide-layer={hidden}", path, drawn)
    with Image.open(drawn) as image:
        assert image.size == picture.size
        theirs, ours = (np.array(p.convert("RGBA").convert("RGBa"), int) for p in (image, picture))
    assert (abs(theirs - ours).max(axis=2) > 3).mean() <= stray
