"""The open ground of a level, as the examples' objects show it: what they stand on."""

from collections import Counter
from dataclasses import replace

import numpy as np

from girih.models.constraints.kinds.objects import DrawnObjects
from girih.models.constraints.network import Network, walking
from girih.models.constraints.routes import Connected, components
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.objects import projection
from girih.util.arrays import Bools, Ints
from girih.util.seeds import seed_of

# Shares of the open ground, that the largest area needs to be the main one, and to be all of it.
_MAIN, _WHOLE = 0.25, 0.8
_RARE = 0.05  # of the examples' cells
_REDRAFTS = 6


def main_area(problem: Problem, tiles: Ints) -> Bools:
    """The cells of the largest open area; or all cells, if it is but one of many."""
    largest, share = _largest_area(problem.derived(_ways), tiles)
    return largest if share >= _MAIN else tiles.ravel() >= 0


def fit_for_learnt(problem: Problem, tiles: Ints, run: Run) -> Ints:
    """These tiles, or others that suit the examples' objects better.

    A level should have ground for each kind, and be in one piece if the examples are.
    """
    if problem.objects.undrawn is not None:
        return _with_room_in(problem.objects.undrawn, problem, tiles, run)
    if not (aimed := [at for at, kind in enumerate(problem.objects.kinds, 1) if kind.aim]):
        return tiles
    present = np.bincount(tiles[tiles >= 0], minlength=len(problem.palette)) > 0
    if lacking := [kind for kind in aimed if not problem.contents.legal[kind, present].any()]:
        redrawn = projection.drafted(projection.with_ground_for(problem, lacking), run, 0)
        return tiles if redrawn is None else redrawn
    if (connected := problem.derived(_in_one_piece)) is None:
        return tiles
    is_demanded = any(isinstance(part, Connected) for part in problem.global_primitives)
    if is_demanded and _largest_area(problem.derived(_ways), tiles)[1] >= _WHOLE:
        return tiles  # another draft would be made in the same way
    best = _wholeness(problem, tiles)
    for turn in range(1 if problem.rules.is_map else _REDRAFTS):
        child = run.child(seed_of(run.seed, turn))
        if best >= _WHOLE or (redrawn := projection.drafted(connected, child, 0)) is None:
            break
        if (wholeness := _wholeness(problem, redrawn)) > best:
            best, tiles = wholeness, redrawn
    return tiles


def drawn_counts(problem: Problem) -> list[int]:
    """For each kind, the cells that a drawing's objects need."""
    contents, grid, drawn = problem.contents, problem.grid, problem.objects.drawn
    crowded = [one for one, host in contents.strays(grid, drawn) if host]
    counts = Counter(one.name for one in (*contents.governed(grid, drawn).values(), *crowded))
    return [0, *(counts[kind.name] for kind in contents.kinds)]


def _with_room_in(undrawn: Bools, problem: Problem, tiles: Ints, run: Run) -> Ints:
    """The part of a drawing that is made anew should have ground for the objects that it lacks."""
    contents, grid = problem.contents, problem.grid
    cells = grid.existing[undrawn[grid.existing]]
    drawn = contents.kinds_of(grid, problem.objects.drawn)[~undrawn]
    lacking = np.maximum([0, *(kind.least for kind in contents.kinds)], drawn_counts(problem))
    lacking -= np.bincount(drawn, minlength=len(lacking))
    sums = projection.room_for(cells, contents.usual, lacking.clip(0))
    if all(one.total(tiles.ravel()) >= one.low for one in sums):
        return tiles
    redrawn = projection.drafted(problem.derived(projection.with_room).with_more(sums), run, 0)
    return tiles if redrawn is None else redrawn


def _in_one_piece(problem: Problem) -> Problem | None:
    """The tiles' problem with its open ground connected, if nearly all of the examples' is."""
    passable = problem.derived(_passable)
    areas, shares = zip(
        *(
            _largest_area(walking(grid, problem.palette, passable), tiles)
            for grid, tiles in problem.rules.examples
        ),
        strict=True,
    )
    if np.average(shares, weights=[1 + area.sum() for area in areas]) < _WHOLE:
        return None
    connected = Connected(problem.derived(_ways))
    return problem.derived(projection.with_pins).with_more([connected])


def _wholeness(problem: Problem, tiles: Ints) -> float:
    """The share of the open ground that is in one area; less if there is little of it."""
    largest, share = _largest_area(problem.derived(_ways), tiles)
    cells = _example_cells(problem)
    usual = cells[problem.derived(_passable)].sum() / cells.sum() * len(problem.grid.existing)
    return float(min(share, largest.sum() / usual))


def _largest_area(ways: Network, tiles: Ints) -> tuple[Bools, float]:
    """Its cells, and its share of the open ones."""
    labels = components(ways, tiles.ravel())[:: ways.states]
    is_open = ways.nodes(tiles.ravel())[:: ways.states]
    sizes = np.bincount(labels[is_open], minlength=1)
    return is_open & (labels == sizes.argmax()), sizes.max() / max(sizes.sum(), 1)


def _ways(problem: Problem) -> Network:
    return walking(problem.grid, problem.palette, problem.derived(_passable))


def _passable(problem: Problem) -> Bools:
    """The open tiles, and the examples' rarest others, such as ladders and gates."""
    passable, cells = problem.contents.is_open.copy(), _example_cells(problem)
    order = np.argsort(cells, kind="stable")
    passable[order[np.cumsum((cells * ~passable)[order]) <= _RARE * cells.sum()]] = True
    return passable


def _example_cells(problem: Problem) -> Ints:
    """For each tile. A drawing may have brought more than the examples have."""
    cells = problem.rules.example_cells
    cells = np.zeros(0, int) if cells is None else cells
    return np.pad(cells, (0, len(problem.palette) - len(cells)))


def accepting_drawn(problem: Problem) -> Problem:
    """A drawing's object may stand on other tiles than were learnt, if its cell can have none."""
    objects, contents, slots = problem.objects, problem.contents, problem.slots
    pins = (pin for pin in problem.constraints if isinstance(pin, DrawnObjects))
    drawn = contents.governed(problem.grid, [one for pin in pins for one in pin.objects])
    cells = [cell for cell in drawn if objects.undrawn is not None and objects.undrawn[cell]]
    if not cells:
        return problem
    from girih.solvers.wfc import prune

    if (domains := prune(problem.tiles_only, Run(0))) is None:
        return problem
    kinds = list(objects.kinds)
    for cell in cells:
        number = contents.numbers[drawn[cell].name]
        tiles = problem.rules.blocks[domains[slots.owner[cell]], slots.owner_offset[cell]]
        if not contents.legal[number, tiles].any():
            names = (problem.tile_names[tile] for tile in np.unique(tiles))
            kinds[number - 1] = kinds[number - 1].also_on(names)
    return problem.with_objects(replace(objects, kinds=tuple(kinds)))
