"""A picture as an example in which each pixel is a cell, and the signs that it is no such thing."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image

from girih.errors import InputError
from girih.formats import images
from girih.formats.levels import png
from girih.formats.saved import Notice
from girih.models.level import Level
from girih.util.arrays import Pixels

MOST_COLOURS = 1000  # pixel art has tens
_FEW_COLOURS, _MANY_COLOURS = 8, 64
_FEWEST_PIXELS = 256  # a smaller picture may well be one ramp of shades
_FAINT = 6  # of 255: a step between colours that nobody draws
_SEEN_SIDE = 256  # a part of this size shows whether a picture is smoothed


def example_of(image: Image.Image, path: Path | None, model_is_chosen: bool) -> Level:
    """A picture from which the default model can learn nothing is refused."""
    if level := png.read_noted(image):
        return level
    pixels, labels = images.pixels_of(image), images.labels_of(image)
    colours = len(np.unique(pixels.view(np.uint32) if labels is None else labels))
    blurred = (
        f"the image has {colours:,} colours, and each would be a tile. It was probably "
        "smoothed, scaled or compressed: reduce its colours or, if it is made of tiles, "
        "give tile_size"
    )
    if colours > MOST_COLOURS:
        raise InputError(blurred)
    if labels is not None:
        return Level.from_values(labels)
    doubt, hopeless = None, False
    if scale := images.block_side(pixels):
        hopeless = scale > 2  # a window of 3 then never spans a block
        doubt = (
            f"the image seems enlarged: it is made of {scale}x{scale} blocks of one colour. "
            f"Give tile_size {scale}, or scale it down, to make each block one cell"
        )
    elif colours > _FEW_COLOURS and _is_blurred(pixels, colours):
        doubt, hopeless = blurred, colours > _MANY_COLOURS
    if hopeless and not model_is_chosen:
        raise InputError(f"{doubt}; to learn from it as it is, give n")
    if doubt:
        warnings.warn(f"{path}: {doubt}" if path else doubt, Notice, stacklevel=2)
    return Level.from_pixels(pixels)


def _is_blurred(pixels: Pixels, colours: int) -> bool:
    """Whether most colours lie between those of their neighbours, or many steps are faint.

    Shading has some of both, so with few colours nearly all must be blends.
    """
    if pixels.size < 4 * _FEWEST_PIXELS:
        return False
    top, left = (max(side - _SEEN_SIDE, 0) // 2 for side in pixels.shape[:2])
    pixels = np.ascontiguousarray(pixels[top : top + _SEEN_SIDE, left : left + _SEEN_SIDE])
    tiles = np.unique(pixels.view(np.uint32).ravel(), return_inverse=True)[1]
    if (pixels[..., :3] == pixels[..., :1]).all() and pixels[..., 0].max() <= tiles.max() + 1 < 255:
        return False  # greys that count from 0 or 1 are labels
    between, faint, changes = np.zeros(pixels.shape[:2], bool), 0, 0
    for lines, found in ((pixels, between), (pixels.swapaxes(0, 1), between.T)):
        steps = np.diff(lines.astype(np.float32), axis=0)
        sizes = np.linalg.norm(steps, axis=2)
        found[1:-1] |= (steps[:-1] * steps[1:]).sum(axis=2) > 0.98 * sizes[:-1] * sizes[1:]
        faint += int(((sizes > 0) & (abs(steps).max(axis=2) <= _FAINT)).sum())
        changes += int((sizes > 0).sum())
    blends = np.bincount(tiles, between.ravel()) > np.bincount(tiles) / 2
    if colours <= _MANY_COLOURS:
        return bool(blends.mean() > 3 / 4)
    return bool(blends.mean() > 1 / 3 or faint > changes / 15)
