"""A streamliner for side views: patterns keep to the heights at which the examples have them.

Where a player falls, the examples are seen from the side. Their windows alone do not say that the
ground is at the bottom, so levels would be debris in the sky.
"""

from dataclasses import replace

import numpy as np

from girih.models.constraints.play import is_side_view
from girih.models.problem import Problem
from girih.models.rules.learned import learn_heights
from girih.models.rules.rules import Heights
from girih.models.slots import Slots

_LEAST_COLUMNS = 100  # of the examples; with fewer, levels drawn row by row would copy them
_LEAST_CELLS = 200  # and with fewer, even their top and bottom rows say too little
_SKY = 0.5  # the share of their top windows that hold just one tile, if they have open sky
_SEEN_OFTEN = 10  # times each, on average; rarer patterns may also stand at other heights,
_ELSEWHERE = 0.03  # with this share of their weight


def upright(problem: Problem) -> Problem | None:
    """The problem under `by_row` if its examples' rows suit its height, or else under `ground`.

    None if it is no side view, or if the user has said how high things are.
    """
    rules, grid = problem.rules, problem.grid
    if not rules.overlapping or not any(map(is_side_view, problem.global_primitives)):
        return None
    grids = [example.grid for example in rules.examples]
    if rules.heights or any(one.wrap[1] for one in [grid, *grids]) or grid.mask is not None:
        return None
    if sum(one.cells for one in grids) < _LEAST_CELLS:
        return None
    return problem.with_slots(problem.derived_from_slots(_upright_slots))


def _upright_slots(slots: Slots) -> Slots:
    rules, height = slots.rules, slots.grid.size[1]
    heights = learn_heights(rules, by_row=False)
    widths, tall = zip(*(example.grid.size for example in rules.examples), strict=True)
    if len(set(tall)) == 1 and sum(widths) >= _LEAST_COLUMNS:
        counts = learn_heights(rules, by_row=True).counts
        assert counts is not None
        plain = counts[-1] * (rules.blocks == rules.blocks[:, :1]).all(axis=1)
        if height == tall[0] or plain.max() > _SKY * counts[-1].sum():
            rows = counts[np.minimum(np.arange(height), len(counts) - 1)]  # more sky, or less
            if counts.sum() >= _SEEN_OFTEN * len(rules.patterns):
                # One that could repeat sideways, and never did, may have no way to end.
                can_repeat = (rules.patterns == rules.patterns[..., :1]).all(axis=(1, 2))
                heights = Heights(None, np.where(can_repeat & (rows == 1), 0, rows))
            else:  # a row has so few patterns that levels would be rigid copies
                heights = replace(heights, counts=rows + _ELSEWHERE * counts.mean(axis=0))
    return Slots(replace(rules, heights=heights), slots.grid)
