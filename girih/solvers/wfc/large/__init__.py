"""A large level, block by block: on the tables of one small grid, and on all cores."""

from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.options import WfcOptions
from girih.solvers.wfc.engine import COUNTED
from girih.solvers.wfc.large.canvas import Canvas
from girih.solvers.wfc.large.drafting import draft
from girih.solvers.wfc.large.mending import mend
from girih.solvers.wfc.large.plan import Plan
from girih.util.arrays import Ints


def solve_in_blocks(problem: Problem, run: Run, options: WfcOptions) -> Ints | None:
    """None if the problem does not suit blocks, or if they give up. That proves nothing."""
    if options.order == "scanline" or not options.local_repair or run.on_frame is not None:
        return None
    if not (plan := problem.derived(Plan)).is_feasible:
        return None
    problem.require_least_memory()
    with run.clock.muted():  # an alarm starts a proof, which takes tables for the whole level
        if (template := plan.template(0, run, options)) is None:
            return None
        canvas = Canvas(plan, template, run.seed)
        run.stats.update(dict.fromkeys(COUNTED, 0))
        run.note("blocks")
        run.drafts.under_way = canvas.tiles.view
        is_solved = draft(canvas, plan, template, run) and mend(canvas, plan, template, run)
    return canvas.tiles if is_solved else None
