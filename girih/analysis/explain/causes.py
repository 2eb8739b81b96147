"""Why some constraints clash or are hard to meet, and what to change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from girih.errors import InputError
from girih.models.constraints.kinds import Constraint, Pin, Reduced
from girih.models.constraints.primitives import Allowed, Sum
from girih.models.constraints.routes import Connected
from girih.models.constraints.stages import Leg
from girih.models.problem import Problem
from girih.models.topology.balls import spread
from girih.models.topology.grid import places_text, size_text
from girih.solvers import backend_named
from girih.solvers.backend import OutOfTime, Run
from girih.solvers.proofs import unless_disproved
from girih.util.arrays import Bools
from girih.util.words import listed

if TYPE_CHECKING:
    from girih.analysis.lint.findings import Finding

_MOST_FINDINGS, _FEW_TILES = 2, 4
_LENGTHS = ("width", "height", "depth")
_GROWTHS = range(1, 5)  # enough to tell an odd or even size, or a piece up to five cells long
_PROBE_SHARE = 6  # one size may take a part in so many of the time that is left


def tiles_left_for_pin(problem: Problem, allowed: Mapping[int, Bools], run: Run) -> Iterator[str]:
    """For pins that clash: what the others leave to the last cell, and where its tiles fit."""
    from girih.solvers.proofs.possible import Possible

    grid, (*others, cell) = problem.grid, allowed
    possible = Possible.of(problem.with_only([]), run)
    place, wanted = places_text(grid.positions([cell])), allowed[cell]
    if not wanted.any():
        yield f"no tile is left for {place}: drop one of these there"
        return
    sets = np.array([allowed[other] for other in others], bool).reshape(len(others), len(wanted))
    pins = Allowed(np.array(others, np.intp), sets, np.arange(len(others)))
    if (left := possible.narrowed(pins).propagated()) is None or (fits := left.may(wanted))[cell]:
        return
    given, there = (
        "with the others" if others else "under the rules",
        left.in_cells(np.array([cell])),
    )
    what = f"can only be {left.text(there)}" if there.sum() <= _FEW_TILES else "cannot be that"
    said = f"{given}, {place} {what}"
    fits[others] = False
    nearest = spread(grid.neighbours, np.flatnonzero(fits), grid.cells)[0][cell]
    if nearest < 0:
        yield f"{said}, and there is no place at all for {left.text(wanted)}"
    else:
        where = places_text(grid.positions([nearest]))
        yield f"{said}; the nearest place left for {left.text(wanted)} is {where}"


def from_lint(problem: Problem, run: Run) -> Iterator[str]:
    """What lint has against the tiles that a problem's constraints ask for."""
    from girih.analysis.lint import TILE_CHECKS, lint_problem

    if problem.rules.overlapping or problem.rules.is_map or not (wanted := _wanted(problem)):
        return
    findings = lint_problem(problem.tiles_only, run, TILE_CHECKS).findings
    relevant = [finding for finding in findings if _concerns(finding, wanted, problem)]
    for finding in relevant[:_MOST_FINDINGS]:
        yield f"{finding.message} ({finding.code}); {finding.remedy}"


def idle_doors(problem: Problem, sources: Sequence[Constraint]) -> Iterator[str]:
    """For locks that are not met: a `connected` that leaves out their doors, which are tiles."""
    parts = problem.requirements
    for leg, source in parts:
        if isinstance(leg, Leg) and not leg.reachable and any(source is one for one in sources):
            for part, other in parts:
                free = leg.network.present[0]
                if isinstance(part, Connected) and (part.network.present[0] <= free).all():
                    yield f"no door can bar a way while {other.demand()}: add the doors to those"


def about_sizes(problem: Problem, run: Run) -> Iterator[str]:
    """What lint knows of the sizes that the rules can fill, if it bears on this grid."""
    from girih.analysis.lint import SIZE_CHECKS, lint_problem

    for finding in lint_problem(problem.tiles_only.with_only([]), run, SIZE_CHECKS).findings:
        is_limit = "size" in finding.details
        if finding.code == "unsatisfiable-size" and (is_limit or any(problem.grid.wrap)):
            yield f"{finding.message}; {finding.remedy}" if is_limit else finding.message


def other_sizes(problem: Problem, constraints: Sequence[Constraint], run: Run) -> Iterator[str]:
    """The nearest larger sizes at which some constraints can hold."""
    grid = problem.grid
    if grid.mask is not None or grid.graph is not None:
        return
    every = range(len(grid.size))
    for axes in [*((axis,) for axis in every), tuple(every)]:
        sizes = [
            tuple(n + more * (axis in axes) for axis, n in enumerate(grid.size))
            for more in _GROWTHS
        ]
        good = [size for size in sizes if _has_level(problem, constraints, size, run)]
        if not good:
            continue
        said = f"there is a level at {listed(map(size_text, good[:2]))}"
        if good != sizes[::2]:
            yield f"{said}: change the size"
            return
        sides = (f"an {('even', 'odd')[good[0][axis] % 2]} {_LENGTHS[axis]}" for axis in axes)
        yield f"{said}: take {listed(sides)}"
        return


def _has_level(
    problem: Problem, constraints: Sequence[Constraint], size: tuple[int, ...], run: Run
) -> bool:
    from girih.solvers.objects import has_whole_level

    turn = run.child(seconds=run.seconds_left / _PROBE_SHARE)
    try:
        resized = Problem(problem.rules, replace(problem.grid, size=size), objects=problem.objects)
        resized = resized.with_only(constraints)
        search = partial(has_whole_level, backend_named("wfc"), resized, turn)
        return bool(unless_disproved(resized, turn, search))
    except (InputError, OutOfTime):  # such as a drawing that does not fit
        return False


def _wanted(problem: Problem) -> list[Bools]:
    """Sets of tiles of which a constraint wants one."""
    wanted: list[Bools] = []
    for part, source in problem.requirements:
        if isinstance(part, Allowed) and isinstance(source, Pin | Reduced):
            wanted += list(part.tiles[np.unique(part.which)])
        elif isinstance(part, Sum) and part.low:
            wanted.append(part.tiles)
    return [tiles for tiles in wanted if tiles.any() and not tiles.all()]


def _concerns(finding: "Finding", wanted: list[Bools], problem: Problem) -> bool:
    """Whether all its terrains are wanted, or it leaves nothing of some wanted set."""
    palette = problem.palette
    if terrains := finding.details.get("terrains"):
        names = set()
        for tile in (palette[index] for index in np.flatnonzero(np.any(wanted, axis=0))):
            names |= {*tile.all_names, *(part for edge in tile.edges.values() for part in edge)}
            if tile.wang is not None:
                names |= {
                    tile.wang.wang_set.colours[colour - 1] for colour in tile.wang.id if colour
                }
        return names.issuperset(terrains)
    faulted = np.isin(palette.names, finding.tiles)
    return any(not (tiles & ~faulted).any() for tiles in wanted)
