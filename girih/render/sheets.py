"""Pictures laid out in rows and columns, and the text that goes with them."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from girih.render.pictures import require_pixels

PAPER, INK, CLEAR = "#e8e6e1", "#222222", "#00000000"
GAP, TEXT_SIZE = 8, 12  # pixels


def laid_out(
    pictures: Sequence[Image.Image | None], columns: int = 0, gap: int = GAP, paper: str = CLEAR
) -> Image.Image:
    """Row by row, as square as can be unless told. Each row and column fits its largest picture.

    None leaves a place empty.
    """
    columns = min(columns, len(pictures)) or math.ceil(math.sqrt(len(pictures)))
    sizes = np.zeros((math.ceil(len(pictures) / columns), columns, 2), int)
    sizes.reshape(-1, 2)[: len(pictures)] = [shown.size if shown else (0, 0) for shown in pictures]
    lefts = np.cumsum([gap, *sizes[..., 0].max(axis=0) + gap]).tolist()
    tops = np.cumsum([gap, *sizes[..., 1].max(axis=1) + gap]).tolist()
    require_pixels(lefts[-1] * tops[-1])
    sheet = Image.new("RGBA", (lefts[-1], tops[-1]), paper)
    for place, picture in enumerate(pictures):
        if picture is not None:
            row, column = divmod(place, columns)
            picture = picture.convert("RGBA")
            is_opaque = picture.getchannel("A").getextrema() == (255, 255)  # pasting is quicker
            put = sheet.paste if is_opaque else sheet.alpha_composite
            put(picture, (lefts[column], tops[row]))
    return sheet


def column(*pictures: Image.Image, gap: int = 0, paper: str = CLEAR) -> Image.Image:
    return laid_out(pictures, 1, gap, paper)


def written(lines: Iterable[str], ink: str = INK, size: int = TEXT_SIZE) -> Image.Image:
    """A picture of some lines of text."""
    face, lines, pitch = font(size), list(lines), size * 5 // 4
    width = math.ceil(max(map(face.getlength, lines), default=0))
    picture = Image.new("RGBA", (width, len(lines) * pitch))
    for number, line in enumerate(lines):
        ImageDraw.Draw(picture).text((0, number * pitch), line, ink, face)
    return picture


def one_line(name: str) -> str:
    """A name as it can be shown: in quotes, with escapes, if spaces or the like would hide."""
    return name if name.isprintable() and name == name.strip() else repr(name)


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """matplotlib's own, found without importing it. Pillow's has little more than ASCII."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    path = Path(spec.origin).with_name("mpl-data") / "fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
