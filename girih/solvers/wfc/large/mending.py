"""Further passes over the blocks, in which large neighbourhood search meets counts and routes.

Each pass measures the whole level, and gives each block a share of what is amiss.
"""

from contextlib import closing
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from girih.models.constraints.kinds import Reduced
from girih.models.constraints.network import walking
from girih.models.constraints.routes import Route
from girih.models.problem import Problem, made_once
from girih.solvers.backend import Run
from girih.solvers.wfc.calibration.trials import draft_work
from girih.solvers.wfc.kernels.search import DONE
from girih.solvers.wfc.kernels.tables import build_tables
from girih.solvers.wfc.large.canvas import Canvas, new_search
from girih.solvers.wfc.large.goals import Count, Legs, Strays, linked
from girih.solvers.wfc.large.layout import Block
from girih.solvers.wfc.large.plan import Plan, Template
from girih.solvers.wfc.lns import Lns
from girih.solvers.wfc.prepared import Prepared
from girih.util.arrays import Bools

_MOST_STALLS = 12  # passes that do not halve what is amiss;
_MOST_DOUBLINGS = 4  # after each of the first, blocks are twice as patient
_MOST_FAILURES = 0.125  # of the blocks; with more, a search of the whole level is quicker
_TURN = 16  # work for each slot of a block, in which its search is to gain something


class _Goals(NamedTuple):
    counts: list[Count]
    strays: list[Strays]
    legs: list[Legs]


def mend(canvas: Canvas, plan: Plan, template: Template, run: Run) -> bool:
    """Whether it came to meet them all."""
    random, before, stalls = np.random.default_rng(run.seed), np.inf, 0
    while True:
        level = canvas.tiles.ravel()
        goals = _Goals(
            [Count(total, level) for total in plan.counts],
            [Strays(whole, level) for whole, _ in plan.connections],
            [Legs(whole, level) for whole, _ in plan.routes],
        )
        if not (distance := sum(goal.distance for kind in goals for goal in kind)):
            return True
        stalls, before = stalls + (2 * distance > before), distance
        if stalls > _MOST_STALLS:
            return False
        if stalls:  # what resists may lie near a rim, and the larger blocks overlap further
            template = plan.template(1, run, template.options) or template
        run.note("mending")
        layout = template.layout
        busy = set().union(*(goal.share_out(layout, random) for kind in goals for goal in kind))
        blocks = layout.scattered(busy)
        work = partial(_improve, canvas, plan, template, goals, min(stalls, _MOST_DOUBLINGS))
        patience = _MOST_FAILURES * len(layout.blocks)
        with closing(canvas.sweep(layout, blocks, work, run)) as outcomes:
            for done, has_gained in enumerate(outcomes, 1):
                run.report("mending", done / len(blocks))
                if (patience := patience - (not has_gained)) < 0:
                    return False
        del work, goals  # before the next are made


class _Piece:
    """A block's problem, with goals that each block restates. Most blocks share one."""

    def __init__(self, problem: Problem, plan: Plan, routes: tuple[Route, ...] = ()) -> None:
        none = np.zeros(0, np.intp)
        self.shares = plan.shares(problem)
        self.networks = [walking(problem.grid, problem.palette, on) for _, on in plan.connections]
        self.connections = [linked(network, none, none) for network in self.networks]
        goals = Reduced([*self.shares, *self.connections, *routes])
        self.prepared = Prepared(problem.with_constraints([*plan.local, goals]))


def _improve(
    canvas: Canvas,
    plan: Plan,
    template: Template,
    goals: _Goals,
    doublings: int,
    block: Block,
    run: Run,
) -> bool:
    if (view := canvas.view(template, block, run, drafting=False)) is None:
        return False
    problem, mask = template.prepared.problem, template.layout.mask(block)
    problem = problem if mask is None else _with_holes(problem, mask)
    routes = tuple(
        route
        for legs, (_, lanes) in zip(goals.legs, plan.routes, strict=True)
        if legs.has_leg(block)
        for route in legs.within(walking(problem.grid, problem.palette, lanes), block)
    )
    is_usual = mask is None and not routes
    piece = made_once(_Piece, problem, plan) if is_usual else _Piece(problem, plan, routes)
    search = new_search(template._replace(prepared=piece.prepared), view, run, run.seed)
    if search.advance(draft_work(piece.prepared)) != DONE:  # it has only holes to fill
        return False
    lns, level = Lns(search, view.start), canvas.tiles[template.layout.cells(block)].ravel()
    for count, share in zip(goals.counts, piece.shares, strict=True):
        lns.restate(share, count.within(share, block, level))
    for strays, network, old in zip(goals.strays, piece.networks, piece.connections, strict=True):
        lns.restate(old, strays.within(network, block, level))
    nearest, turn = np.inf, _TURN * len(view.start) << doublings
    while not (is_met := lns.advance(turn)) and lns.nearest < nearest:
        nearest = lns.nearest
    search.report()
    canvas.store(template.layout, block, view, search)
    if not is_usual:
        piece.prepared.problem.forget_derived()
    return is_met or run.stats["windows_kept"] > 0


def _with_holes(problem: Problem, mask: Bools) -> Problem:
    """Constraints and levels have the holes, but the slots and their tables stay as they are."""
    slots, tables = copy(problem.slots), problem.derived_from_slots(build_tables)
    slots.grid = replace(problem.grid, mask=mask)
    vars(slots)["_made"] = {build_tables: tables}
    return problem.with_slots(slots)
