"""The first pass over the blocks, which keeps every local rule."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from statistics import mean
from typing import NamedTuple

import numpy as np

from girih.solvers.backend import Run
from girih.solvers.wfc.calibration.trials import draft_work
from girih.solvers.wfc.engine import Search, arc_consistent
from girih.solvers.wfc.kernels.search import DONE
from girih.solvers.wfc.large.canvas import Canvas, View, new_search
from girih.solvers.wfc.large.layout import Block
from girih.solvers.wfc.large.plan import GROWTHS, Plan, Template
from girih.solvers.wfc.targets import Steered
from girih.util.arrays import Floats
from girih.util.seeds import seed_of

_USUAL_WORK = 1.5  # times that of the blocks before
_TURNS = 4  # of so much work for a block; a larger one has more, and longer ones
_MOST_FAILURES = 0.25  # of the blocks; with more, a search of the whole level is quicker


class _Lesson(NamedTuple):
    """What a block passes on to those that wait for it."""

    biases: Floats
    work: int


def draft(canvas: Canvas, plan: Plan, template: Template, run: Run) -> bool:
    """Whether it came to fill the canvas.

    Where a block fails, a larger one that reaches further back takes its place, before any that
    wait for it go on. They would enclose a hole, which under stiff rules nothing may fit.
    """
    layout, lessons, failed = template.layout, dict[Block, _Lesson](), set[Block]()

    def learnt(block: Block) -> list[_Lesson]:
        return [lessons[other] for other in layout.earlier(block)]

    def in_turn(block: Block, run: Run) -> None:
        if all(other in lessons for other in layout.earlier(block)):
            if lesson := _fill(canvas, template, learnt(block), block, run):
                lessons[block] = lesson
            else:
                failed.add(block)

    def fill_larger(block: Block, back: float) -> _Lesson | None:
        """`back` is the share of its further slots that lie above the block and to its left."""
        for growth in range(1, GROWTHS):
            if (larger := plan.template(growth, run, template.options)) is None:
                break
            more = np.subtract(larger.layout.shape, layout.shape)[:2]
            corner = larger.layout.fitted(*(block - back * more).astype(int).tolist())
            fill = partial(_fill, canvas, larger, learnt(block))
            [lesson] = canvas.sweep(larger.layout, [corner], fill, run)
            if lesson:
                return lesson
        return None

    while waiting := [block for block in layout.blocks if block not in lessons]:
        with closing(canvas.sweep(layout, waiting, in_turn, run)) as outcomes:
            for _ in outcomes:
                run.report("solving", len(lessons) / len(layout.blocks))
        # No rim can have been in the way of the first block.
        if not lessons or len(failed) > 1 + _MOST_FAILURES * len(layout.blocks):
            return False
        for block in sorted(failed - lessons.keys()):
            if not (lesson := fill_larger(block, 1)):
                return False
            lessons[block] = lesson
    if canvas.patterns.min() >= 0:
        return True
    # Some blocks have cleared a part of their rim that no later one covers.
    is_drawn = partial(canvas.is_drawn, template)
    blanks = [block for block in layout.blocks if not is_drawn(block)]
    is_filled = all(is_drawn(block) or fill_larger(block, 0.5) for block in blanks)
    return is_filled and (not blanks or all(map(is_drawn, layout.blocks)))


def _fill(
    canvas: Canvas, template: Template, learnt: list[_Lesson], block: Block, run: Run
) -> _Lesson | None:
    """None if it fails."""
    if (view := canvas.view(template, block, run, drafting=True)) is None:
        return None
    weights, usual = template.weights, draft_work(template.prepared)
    if learnt:
        usual = int(_USUAL_WORK * mean(lesson.work for lesson in learnt))
        if isinstance(weights, Steered):
            weights = replace(weights, targets=weights.targets.copy())
            weights.targets["first_bias"] = learnt[-1].biases
    if (search := _finished(template._replace(weights=weights), view, run, usual)) is None:
        return None
    canvas.store(template.layout, block, view, search)
    # Little work may just mean that a larger block had left it little to do.
    return _Lesson(
        search.wave.targets["bias"].copy(), max(search.work, usual // 2 if learnt else 0)
    )


def _finished(template: Template, view: View, run: Run, work: int) -> Search | None:
    search = new_search(template, view, run, run.seed)
    most = draft_work(template.prepared) // _TURNS
    for turn in range(_TURNS ** max(template.growth, 1)):
        if turn == 1:  # wide restarts feel the rim only if its demands are propagated
            if (start := arc_consistent(template.prepared, run, view.start)) is None:
                break
            view, search.wave = view._replace(start=start), search.wave._replace(start=start)
        elif turn:  # it has lost what joined on to the rim, and will seldom find that again
            search = new_search(template, view, run, seed_of(run.seed, turn))
        outcome = search.advance(min(work << turn * template.growth, most))
        search.report()
        if outcome == DONE:
            return search
    return None
