"""A problem's tiles and rules in figures, and as a picture."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from PIL import Image

from girih.models.level import Level
from girih.models.rules.relation import Relation
from girih.models.rules.rules import Rules
from girih.models.topology.grid import Axis
from girih.render.pictures import draw_table, enlarged, fitted, own_art, png_bytes, tile_art
from girih.render.sheets import (
    GAP,
    INK,
    PAPER,
    TEXT_SIZE,
    column,
    font,
    laid_out,
    one_line,
    written,
)
from girih.util.arrays import Bools, Floats, Ints
from girih.util.words import counted

MOST_TILES, MOST_PATTERNS = 4096, 2048  # on one sheet; the commonest are shown
MOST_NEIGHBOURS = 8192  # pictures of them
_CARD, _TILE, _PATTERN = 216, 64, 32  # pixels: the widest text, and the usual size of the others
_WIDTH, _PATTERN_PIXELS = 1800, 2**22  # the sheet's, and those of all its patterns
_FAINT, _TAG, _BACKING = "#666666", "#0b6470", "#ffffff"


def tile_shares(rules: Rules) -> Floats | None:
    """The share of the examples' cells that each tile has; None if there are no examples."""
    if (cells := rules.example_cells) is None:
        return None
    return np.asarray(np.pad(cells, (0, len(rules.palette) - len(cells))) / cells.sum())


def share_text(share: float) -> str:
    """Two digits at least, so that a rare tile does not seem absent."""
    return f"{share:.1%}" if share >= 0.01 else f"{share * 100:.2g}%"


def commonest_first(rules: Rules) -> list[int]:
    shares = tile_shares(rules)
    return sorted(
        range(len(rules.palette)), key=lambda tile: 0 if shares is None else -shares[tile]
    )


def tagged_tiles(rules: Rules) -> dict[str, Bools]:
    tags = sorted({tag for tile in rules.palette for tag in tile.tags})
    return {tag: rules.palette.select(tag) for tag in tags}


def neighbours_by_side(rules: Rules, axes: Sequence[Axis]) -> dict[str, Bools]:
    """`[tile, neighbour]` for each side of a tile."""
    sides: dict[str, Bools] = {}
    for axis in axes:
        pairs = _tile_pairs(rules, axis)
        for side, legal in ((axis.backward, pairs.T), (axis.forward, pairs)):
            sides[side] = sides.get(side, legal) | legal  # a graph's side can meet several others
    return sides


def _tile_pairs(rules: Rules, axis: Axis) -> Bools:
    """`[tile, next tile]`: the pairs along an axis that the rules have."""
    here, there = axis.overlap(rules.window)
    if not len(here):
        return rules.adjacency.get(axis.name, Relation.free(len(rules.palette))).table()
    pairs = np.zeros((len(rules.palette),) * 2, bool)
    both = rules.drawn[:, there] & rules.drawn[:, here]
    pairs[rules.blocks[:, there][both], rules.blocks[:, here][both]] = True
    return pairs


def sheet_png(rules: Rules, axes: Sequence[Axis]) -> bytes:
    """Each tile with its name, share and tags; then the patterns, or each tile's neighbours."""
    parts = [*_tiles(rules), *(_patterns(rules) if rules.overlapping else _neighbours(rules, axes))]
    return png_bytes(column(*parts, gap=GAP, paper=PAPER).convert("RGB"), compress_level=3)


def _section(
    title: str, pictures: Sequence[Image.Image | None], total: int = 0, columns: int = 0
) -> Iterator[Image.Image]:
    shown = f" (the first {len(pictures):,} of {total:,})" * (len(pictures) < total)
    yield written([title + shown], size=16)
    widest = max(picture.width for picture in pictures if picture)
    yield laid_out(pictures, columns or max(_WIDTH // (widest + GAP), 1))


def _tiles(rules: Rules) -> Iterator[Image.Image]:
    palette, shares, art = rules.palette, tile_shares(rules), own_art(rules.palette)
    usual = int(np.median([max(pixels.shape[:2]) for pixels in art if pixels.size > 4] or [1]))
    cards = []
    for index in commonest_first(rules)[:MOST_TILES]:
        tile, picture = palette[index], Image.fromarray(art[index])
        side = _TILE if art[index].size == 4 else max(picture.size) * max(_TILE // usual, 1)
        amount = [] if shares is None else [share_text(shares[index])]
        amount += [f"weight {tile.weight:g}"] * (shares is None or tile.weight != 1)
        cards.append(
            column(
                column(fitted(picture, min(side, 3 * _TILE // 2)), paper=_BACKING),
                _wrapped(one_line(tile.name), INK),
                _wrapped(", ".join(amount), _FAINT),
                _wrapped(", ".join(map(one_line, sorted(tile.tags))), _TAG, 2 * _TILE),
            )
        )
    if tags := tagged_tiles(rules):
        notes = [
            column(_wrapped(one_line(tag), _TAG), _wrapped(_extent(chosen, shares), _FAINT))
            for tag, chosen in list(tags.items())[:MOST_TILES]
        ]
        yield from _section("Tags", notes, len(tags))
    title = "Tiles" + ", with their shares of the examples' cells" * (shares is not None)
    yield from _section(title, cards, len(palette))


def _extent(chosen: Bools, shares: Floats | None) -> str:
    share = "" if shares is None else f", {share_text(shares[chosen].sum())}"
    return counted(int(chosen.sum()), "tile") + share


def _wrapped(text: str, ink: str, width: int = _CARD) -> Image.Image:
    """Where it can, a line ends between layers or between tags."""
    lines = [""]
    length = font(TEXT_SIZE).getlength
    for part in re.split(r"(?<=[+,])(?!\+)", text):
        for piece in part if length(part) > width else [part]:
            if length(lines[-1] + piece) > width:
                lines.append(piece.lstrip())
            else:
                lines[-1] += piece
    return written(filter(None, lines), ink)


def _blocks(rules: Rules, blocks: Iterable[Ints]) -> list[Image.Image]:
    """Small pictures of some patterns or single tiles."""
    longest = max(rules.window[-2:]) * max(tile_art(rules.palette).shape[1:3])
    pictures = (draw_table(Level(block, rules.palette)) for block in blocks)
    if longest > 2 * _TILE:
        return [fitted(picture, 2 * _TILE) for picture in pictures]
    return [enlarged(picture, math.ceil(_PATTERN / longest)) for picture in pictures]


def _patterns(rules: Rules) -> Iterator[Image.Image]:
    shown = np.where(rules.drawn.reshape(rules.patterns.shape), rules.patterns, -1)
    room = _PATTERN_PIXELS // math.prod(_blocks(rules, shown[:1])[0].size)
    order = np.argsort(-rules.weights, kind="stable")[: min(room, MOST_PATTERNS)]
    cards = [
        column(written([f"{weight:g}"]), picture)
        for weight, picture in zip(rules.weights[order], _blocks(rules, shown[order]), strict=True)
    ]
    yield from _section("Patterns, with their weights", cards, len(shown))


def _neighbours(rules: Rules, axes: Sequence[Axis]) -> Iterator[Image.Image]:
    """Nothing if they are too many to take in, or if every tile may touch every other."""
    relations = [rules.adjacency.get(axis.name, Relation.free(len(rules.palette))) for axis in axes]
    pairs = sum(relation.pair_count for relation in relations)
    if len(rules.palette) > 128 or pairs > MOST_NEIGHBOURS or not rules.adjacency:
        return
    art = _blocks(rules, np.arange(len(rules.palette)).reshape(-1, 1, 1))
    sides, forward = neighbours_by_side(rules, axes), dict.fromkeys(axis.forward for axis in axes)
    across = max(_WIDTH // len(forward) // (art[0].width + 2) - 3, 1)
    cells: list[Image.Image | None] = [None, *(written([side]) for side in forward)]
    for tile in commonest_first(rules):
        cells.append(column(art[tile], _wrapped(one_line(rules.palette.names[tile]), INK)))
        for side in forward:
            others = [art[other] for other in np.flatnonzero(sides[side][tile])]
            cells.append(laid_out(others, across, gap=2, paper=_BACKING) if others else None)
    yield from _section("Neighbours", cells, columns=1 + len(forward))
