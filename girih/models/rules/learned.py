"""Rules learnt from examples: the overlapping and the adjacent model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from girih.errors import InputError
from girih.models.level import Level
from girih.models.rules.partial_patterns import learn_rhombuses, posed_basis
from girih.models.rules.relation import Relation
from girih.models.rules.rules import Heights, Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.poses import Symmetry, posed_array, posed_side, symmetry_poses
from girih.models.topology.grid import Grid, size_text
from girih.models.topology.staggered import array_indices
from girih.util import limits
from girih.util.arrays import Bools, Ints, RowFinder, number_rows


@dataclass(frozen=True)
class Sample:
    """Examples, and how to read them. A cell without a tile teaches nothing."""

    examples: Sequence[Level]
    symmetry: Symmetry = 1
    wrap: bool = False
    ground: bool = False
    by_row: bool = False
    negatives: Sequence[Level] = ()  # their patterns or pairs are taken out, in every pose


class _View(NamedTuple):
    """One example in one pose."""

    tiles: Ints
    upright: bool


def learn_overlapping(sample: Sample, n: int | Sequence[int]) -> Rules:
    """Rules under which every window of size `n` is one that the examples have."""
    palette = _palette(sample)
    dimensions = sample.examples[0].tiles.ndim
    size = (n,) * dimensions if isinstance(n, int) else tuple(n)
    if len(size) != dimensions or min(size) < 1:
        raise InputError(f"n must be a number above 0, or {dimensions} of them; not {n}")
    limits.PATTERN_SIZE.check(math.prod(size), f"n = {size_text(size)}")
    rules = _learn_patterns(sample, palette, size[::-1])
    return rules.keeping(~_in_negatives(rules, sample)) if sample.negatives else rules


def learn_adjacent(sample: Sample) -> Rules:
    """Rules under which every pair of neighbours is one that the examples have."""
    palette = _palette(sample)
    adjacency = {
        axis: Relation.from_pairs(first, second, len(palette))
        for axis, (first, second) in seen_pairs(sample, palette).items()
    }
    single = (1,) * sample.examples[0].tiles.ndim
    rules = replace(_learn_patterns(sample, palette, single), adjacency=adjacency)
    return without_pairs(rules, sample)


def without_pairs(rules: Rules, sample: Sample) -> Rules:
    """Rules of single tiles, less the pairs of neighbours that the negative examples have."""
    adjacency = dict(rules.adjacency)
    _require_known(sample.negatives, rules.palette)
    for axis, pairs in seen_pairs(_negative(sample), rules.palette).items():
        legal = rules.pair_table(axis)
        legal[pairs] = False
        adjacency[axis] = Relation.from_table(legal)
    return replace(rules, adjacency=adjacency)


def learn_heights(rules: Rules, by_row: bool) -> Heights:
    """What `by_row`, or else `ground`, would add to learnt rules whose examples are upright."""
    finder, count = RowFinder(rules.blocks, len(rules.palette)), len(rules.patterns)
    patterns = np.full(finder.missing + 1, count)  # the last stands for one that was taken out
    patterns[finder.numbers] = np.arange(count)
    views = []
    for _, tiles in rules.examples:
        if all(np.greater_equal(tiles.shape, rules.window)):
            blocks = sliding_window_view(tiles, rules.window)
            columns = blocks.reshape(-1, rules.blocks.shape[1]).T
            found = patterns[finder.find(list(columns.clip(0)))]
            found[(columns < 0).any(axis=0)] = count
            views.append(_View(found.reshape(blocks.shape[: tiles.ndim]), upright=True))
    sample = Sample((), ground=not by_row, by_row=by_row)
    learnt = vars(_tally_heights(sample, views, rules.window[0], count + 1)).values()
    return Heights(*(None if rows is None else rows[:, :count] for rows in learnt))


def seen_pairs(sample: Sample, palette: Palette) -> dict[str, tuple[Ints, Ints]]:
    """By axis, the two tiles of each pair of neighbours in each pose of the examples."""
    found: dict[str, list[Ints]] = {}
    for example in sample.examples:
        grid, tiles = example.grid(sample.wrap), example.known_indices_in(palette)
        others = np.append(tiles, -1)[grid.neighbours.T]
        poses = symmetry_poses(sample.symmetry, grid.sides)
        if poses != (0,) and grid.kind == "graph":
            raise InputError("an example on a graph has no symmetry")
        for pose, (index, axis) in product(poses, enumerate(grid.axes)):
            landing = [posed_side(side, pose) for side in grid.sides]
            port = landing.index(axis.forward) if pose else 2 * index
            pairs = palette.posed_level(np.stack([tiles.ravel(), others[port]]), pose)
            pairs = pairs[:, (pairs >= 0).all(axis=0)]
            both_ways = axis.forward == axis.backward
            found.setdefault(axis.name, []).extend([pairs, pairs[::-1]][: 1 + both_ways])
    joined = {axis: np.concatenate(parts, axis=1) for axis, parts in found.items()}
    return {axis: (pairs[0], pairs[1]) for axis, pairs in joined.items()}


def posed_examples(sample: Sample) -> tuple[Palette, list[tuple[Grid, Ints]]]:
    """One palette, and each example in each of its poses; -1 where it teaches nothing."""
    palette, found = _palette(sample), []
    for example in sample.examples:
        grid, tiles = example.grid(sample.wrap), example.known_indices_in(palette)
        for pose in symmetry_poses(sample.symmetry, grid.sides):
            posed = _moved(grid, palette.posed_level(tiles, pose), pose) if pose else tiles
            wrap = sample.wrap and not (pose and grid.stagger)
            found.append((replace(example, tiles=posed).grid(wrap), posed))
    return palette, found


def _moved(grid: Grid, tiles: Ints, pose: int) -> Ints:
    """The cells where a pose brings them. Staggered ones then need a larger rectangle."""
    if (staggering := grid.staggering) is None:
        return posed_array(tiles, pose)
    places = staggering.halves(array_indices(grid.shape)).reshape(-1, 2)
    turn = np.linalg.solve(posed_basis(grid, pose), staggering.basis)
    places = np.rint((places - places[0]) @ turn).astype(int) + places[0]
    places -= places.min(axis=0) // 2 * 2
    places[:, 1 - staggering.dimension] //= 2
    moved = np.full(places.max(axis=0) + 1, -1, np.int32)
    moved[tuple(places.T)] = tiles.ravel()
    return moved


def _palette(sample: Sample) -> Palette:
    """One palette for all examples."""
    if not sample.examples:
        raise InputError("there is no example to learn from")
    levels = [*sample.examples, *sample.negatives]
    if len({level.tiles.ndim for level in levels}) > 1:
        raise InputError("the examples mix 2D and 3D")
    grids = [level.grid() for level in levels]
    if len({(grid.kind, frozenset(grid.axes)) for grid in grids}) > 1:
        raise InputError("the examples mix cells of different shapes")
    if sample.ground or sample.by_row:
        grids[0].require_kind(("square", "cube"), "ground or by_row")
    return Palette.merged(example.palette for example in sample.examples)


def _require_known(negatives: Sequence[Level], palette: Palette) -> None:
    for negative in negatives:
        if not (negative.known_indices_in(palette) >= 0).any():
            raise InputError("a negative example has none of the problem's tiles")


def _negative(sample: Sample) -> Sample:
    """Negative examples never wrap: their seams were not drawn."""
    return Sample(sample.negatives, sample.symmetry)


def _in_negatives(rules: Rules, sample: Sample) -> Bools:
    """Which patterns a negative example has; or, if it is smaller, which patterns have it."""
    found = np.zeros(len(rules.patterns), bool)
    _require_known(sample.negatives, rules.palette)
    for negative in sample.negatives:
        if negative.stagger is not None:
            alone = replace(_negative(sample), examples=[negative])
            barred = _learn_patterns(alone, rules.palette, rules.window)
            whole = barred.blocks[barred.drawn.all(axis=1)]
            found |= _among(rules.blocks, whole, rules.palette) & rules.drawn.all(axis=1)
            continue
        for pose in symmetry_poses(sample.symmetry):
            tiles = posed_array(
                rules.palette.posed_level(negative.known_indices_in(rules.palette), pose), pose
            )
            shape = tuple(np.minimum(tiles.shape, rules.window))
            rows = sliding_window_view(tiles, shape).reshape(-1, math.prod(shape))
            parts = sliding_window_view(rules.patterns, (1, *shape)).reshape(-1, rows.shape[1])
            among = _among(parts, rows[(rows >= 0).all(axis=1)], rules.palette)
            found |= among.reshape(len(found), -1).any(axis=1)
    return found


def _among(rows: Ints, known: Ints, palette: Palette) -> Bools:
    finder = RowFinder(known, len(palette))
    return np.asarray(finder.find(list(rows.T)) != finder.missing)


def _learn_patterns(sample: Sample, palette: Palette, window: tuple[int, ...]) -> Rules:
    cells = sum(example.tiles.size for example in sample.examples)
    grid = sample.examples[0].grid()
    poses = symmetry_poses(sample.symmetry, grid.sides)
    limits.CELLS.check(cells * len(poses), "the sample, in all its poses,")
    examples = [(example, example.known_indices_in(palette)) for example in sample.examples]
    if grid.kind not in ("square", "cube") and max(window) > 1:
        grid.windows(window)  # refuses a graph, or unequal sides
        limits.PATTERN_CELLS.check(cells * len(poses) * math.prod(window), "the sample", "lower n")
        grids = [(example.grid(sample.wrap), tiles) for example, tiles in examples]
        return learn_rhombuses(grids, palette, window[0], sample.symmetry)
    if grid.kind not in ("square", "cube"):  # only the tiles count, so no cell need move
        poses = poses if any(tile.turns for tile in palette) else (0,)
    views = [
        _View(
            posed_array(palette.posed_level(tiles, pose), pose * (grid.stagger is None)),
            upright=pose % 4 == 0,
        )
        for _, tiles in examples
        for pose in poses
    ]
    return _learn_windows(sample, palette, views, window)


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

    def require_few(patterns: int) -> None:
        limits.PATTERNS.check(patterns, "the sample", "lower n")
        limits.PATTERN_CELLS.check(patterns * math.prod(window), "the sample", "lower n")

    firsts, numbers = number_rows(
        (column + 1 for column in columns()), len(palette) + 1, require_few
    )
    patterns = np.stack([column[firsts] for column in columns()], axis=1)
    places = [block.shape[: len(window)] for block in blocks]
    ends = np.cumsum([np.prod(shape) for shape in places])[:-1]
    found_at = [
        view._replace(tiles=part.reshape(shape))
        for view, part, shape in zip(fitting, np.split(numbers, ends), places, strict=True)
    ]
    heights = None
    if sample.ground or sample.by_row:
        heights = _tally_heights(sample, found_at, window[0], len(patterns))
    counts = np.bincount(numbers).astype(float)
    rules = Rules(palette, patterns.reshape(-1, *window), counts, heights=heights)
    return rules.keeping(np.asarray((patterns >= 0).all(axis=1)))


def _tally_heights(sample: Sample, found_at: list[_View], extent: int, patterns: int) -> Heights:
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
