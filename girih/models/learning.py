"""Rules learnt from examples: the overlapping and the adjacent model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from girih.errors import InputError
from girih.models.arrays import Ints, number_rows
from girih.models.grid import Grid, size_text
from girih.models.level import Level
from girih.models.poses import posed_array, symmetry_poses
from girih.models.relation import Relation
from girih.models.rules import Heights, Rules
from girih.models.tiles import Palette


@dataclass(frozen=True)
class Sample:
    """Examples, and how to read them. A cell without a tile teaches nothing."""

    examples: Sequence[Level]
    symmetry: int | str = 1
    wrap: bool = False
    ground: bool = False
    by_row: bool = False


class _View(NamedTuple):
    """One example in one pose."""

    tiles: Ints
    upright: bool


def learn_overlapping(sample: Sample, n: int | Sequence[int]) -> Rules:
    """Rules under which every window of size `n` is one that the examples have."""
    palette, views = _views(sample)
    dimensions = views[0].tiles.ndim
    size = (n,) * dimensions if isinstance(n, int) else tuple(n)
    if len(size) != dimensions or min(size) < 1:
        raise InputError(f"n must be a number above 0, or {dimensions} of them; not {n}")
    return _learn_windows(sample, palette, views, size[::-1])


def learn_adjacent(sample: Sample) -> Rules:
    """Rules under which every pair of neighbours is one that the examples have."""
    palette, views = _views(sample)
    dimensions = views[0].tiles.ndim
    grids = [Grid(view.tiles.shape[::-1], (sample.wrap,) * dimensions) for view in views]
    adjacency = {}
    for index, axis in enumerate(grids[0].axes):
        first = np.concatenate([view.tiles.ravel() for view in views])
        second = np.concatenate(
            [
                np.append(view.tiles, -1)[grid.neighbours[:, 2 * index]]
                for view, grid in zip(views, grids, strict=True)
            ]
        )
        drawn = (first >= 0) & (second >= 0)
        adjacency[axis.name] = Relation.from_pairs(first[drawn], second[drawn], len(palette))
    return replace(_learn_windows(sample, palette, views, (1,) * dimensions), adjacency=adjacency)


def _views(sample: Sample) -> tuple[Palette, list[_View]]:
    """One palette for all examples, and each example in each pose."""
    if not sample.examples:
        raise InputError("there is no example to learn from")
    if len({example.tiles.ndim for example in sample.examples}) > 1:
        raise InputError("the examples mix 2D and 3D")
    tiles = {tile.name: tile for example in sample.examples for tile in example.palette}
    palette = Palette(tiles.values())
    return palette, [
        _View(posed_array(indices, pose), upright=pose % 4 == 0)
        for indices in (example.indices_in(palette) for example in sample.examples)
        for pose in symmetry_poses(sample.symmetry)
    ]


def _learn_windows(
    sample: Sample, palette: Palette, views: list[_View], window: tuple[int, ...]
) -> Rules:
    if sample.wrap:
        padding = [(0, extent - 1) for extent in window]
        views = [view._replace(tiles=np.pad(view.tiles, padding, "wrap")) for view in views]
    fitting = [view for view in views if np.all(np.greater_equal(view.tiles.shape, window))]
    if not fitting:
        found, wanted = size_text(sample.examples[0].size), size_text(window[::-1])
        raise InputError(f"the example is {found}, too small for patterns of {wanted}; lower n")
    blocks = [sliding_window_view(view.tiles, window) for view in fitting]

    def columns() -> Iterator[Ints]:
        for offset in np.ndindex(window):
            yield np.concatenate([block[(..., *offset)].ravel() for block in blocks])

    firsts, numbers = number_rows((column + 1 for column in columns()), len(palette) + 1)
    patterns = np.stack([column[firsts] for column in columns()], axis=1)
    places = [block.shape[: len(window)] for block in blocks]
    ends = np.cumsum([np.prod(shape) for shape in places])[:-1]
    found_at = [
        view._replace(tiles=part.reshape(shape))
        for view, part, shape in zip(fitting, np.split(numbers, ends), places, strict=True)
    ]
    heights = None
    if sample.ground or sample.by_row:
        heights = _learn_heights(sample, found_at, window[0], len(patterns))
    counts = np.bincount(numbers).astype(float)
    rules = Rules(palette, patterns.reshape(-1, *window), counts, heights=heights)
    return rules.keeping(np.asarray((patterns >= 0).all(axis=1)))


def _learn_heights(sample: Sample, found_at: list[_View], extent: int, patterns: int) -> Heights:
    """Tally the patterns by row. Each view holds the pattern found at each place."""
    ground = np.zeros((3, patterns), bool)
    counts = np.zeros((max(len(view.tiles) for view in found_at), patterns))
    for found, upright in found_at:
        # Windows that wrap from the bottom to the top stand at no height.
        rows = found[: max(len(found) - extent + 1, 0)] if sample.wrap else found
        rows = rows[::-1] if found.ndim == 3 else rows  # z points up, y down
        if not upright:
            ground[1, rows] = True
        elif len(rows):
            ground[0, rows[0]] = ground[1, rows[:-1]] = ground[2, rows[-1]] = True
            for height, row in enumerate(rows[::-1]):
                counts[height] += np.bincount(row.ravel(), minlength=patterns)
    return Heights(
        ground if sample.ground else None, counts[counts.any(axis=1)] if sample.by_row else None
    )
