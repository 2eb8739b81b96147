"""Small maps for the tests of the map model."""

from pathlib import Path

import numpy as np

import girih
from girih.analysis.likeness import likeness
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.models.tiles.tile import Tile

VILLAGE = Path(__file__).parents[1] / "samples/village/example.tmx"
COLOURS = {".": (60, 160, 60), "~": (40, 80, 220), "#": (120, 80, 40), " ": (170, 210, 250)}


def layered(ground, things=None):
    """An example from a row of text for each layer. A thing is a dot of colour on its ground."""
    things = things or [" " * len(row) for row in ground]
    stacks = [list(zip(*rows, strict=True)) for rows in zip(ground, things, strict=True)]
    distinct = sorted({stack for row in stacks for stack in row})
    tiles = []
    for below, above in distinct:
        art = np.full((4, 4, 4), (*COLOURS.get(below, COLOURS["."]), 255), np.uint8)
        if above.isupper():  # it reaches the edges
            art[..., 0] = 5 * ord(above) % 256
        name = f"{below}+{above}" if above != " " else below
        tiles.append(Tile(name, art=art, parts=(below, above.strip())))
    return Level(
        np.array([[distinct.index(stack) for stack in row] for row in stacks]), Palette(tiles)
    )


def screenshot(rows):
    pixels = np.array([[COLOURS[cell] for cell in row] for row in rows], np.uint8)
    return pixels.repeat(4, axis=0).repeat(4, axis=1)


def require_alike(result):
    assert result.status == "solved"
    found = likeness(result.problem, result.tiles)
    assert found.kinds >= 0.7, found
    assert max(found.shares, found.unseen) <= 0.12, found
    assert found.broken <= 0.01, found
    assert found.copied <= 0.5, found


def village(**flags):
    return girih.load(VILLAGE, **flags)
