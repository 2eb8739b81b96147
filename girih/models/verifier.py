"""Checks a level against a problem, from its tiles alone and with no solver."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from girih.errors import InputError
from girih.models.constraints.kinds import Constraint
from girih.models.constraints.primitives import Allowed, Fault, Primitive
from girih.models.domains import placeable
from girih.models.level import Level, block_text
from girih.models.locality import is_large_and_even
from girih.models.objects import Object, cell_of, stray_text
from girih.models.problem import Problem
from girih.models.slots import Slots
from girih.models.strips import strips_keep_rules
from girih.models.tiles.tile import TRANSPARENT
from girih.models.topology.grid import Grid, places_text
from girih.util.arrays import Bools, Ints, RowFinder, group

MOST_LISTED = 100  # violations of one rule that get an entry each
_MOST_RUNS = 512  # with more, pairs of them would not fit a direct look-up table


@dataclass(frozen=True)
class Violation:
    """A rule or constraint, and the cells where it fails."""

    kind: str  # "tile", "pattern", "adjacency", or the kind of a constraint
    message: str
    cells: list[list[int]]


def violations(problem: Problem, tiles: Ints) -> list[Violation]:
    """All that a level of indices into `problem.contents` breaks; nothing if it is valid."""
    grid = problem.grid
    grid.require_shape(tiles.shape, "the level")
    level = contents = tiles.ravel()
    lowest = level[level.argmin()]  # quicker than `min`
    if lowest < -1 or level[level.argmax()] >= len(problem.contents):
        raise InputError(f"the level holds an index outside the {len(problem.palette)} tiles")
    level = problem.contents.tiles(contents)
    if (lowest < 0 or grid.mask is not None) and (
        found := _listed("tile", grid, _gaps(grid, level))
    ):
        return found
    found = []
    if not (is_large_and_even(problem) and strips_keep_rules(problem, level)):
        found += _listed("pattern", grid, _unknown_windows(problem, level))
        found += _listed("adjacency", grid, _illegal_pairs(problem, level))
    for primitive, source in problem.requirements:
        found += _broken(problem, primitive, source, level)
    if problem.objects.kinds:
        found += _of_objects(problem, contents)
    return found


def _broken(
    problem: Problem, primitive: Primitive, source: Constraint, level: Ints
) -> list[Violation]:
    faults = primitive.faults(level)
    if isinstance(primitive, Allowed):
        faults = (Fault(at, f"{problem.contents.text(level[at[0]])} is") for at, *_ in faults)
    return _listed(source.kind, problem.grid, faults, source)


def _of_objects(problem: Problem, level: Ints) -> list[Violation]:
    contents, cells = problem.contents, np.flatnonzero(level >= len(problem.palette))
    misplaced = (
        Fault(np.array([cell]), f"there may be no {contents.text(level[cell])}, but one is")
        for cell in cells[~contents.legal.take(level[cells])]
    )
    found = _listed("objects", problem.grid, misplaced)
    counts = np.bincount(
        level[cells] // len(problem.palette), minlength=len(contents.legal)
    ).tolist()
    for one in problem.object_requirements:
        if not one.is_met_by(counts):
            found += _broken(problem, one.primitive, one.source, level)
    return found


def level_violations(
    problem: Problem,
    level: Level,
    of_bare: Callable[[Problem, Ints], list[Violation]] = violations,
) -> list[Violation]:
    """All that a level breaks, at its own size and with its tiles matched by name.

    `of_bare` judges it if its format cannot hold objects.
    """
    if level.tiles.ndim == 2 and problem.grid.kind == "cube":  # files keep one layer as flat
        level = replace(level, tiles=level.tiles[None])
    if level.stagger is not None and level.stagger != problem.grid.stagger:
        if (level.kind, level.stagger[0]) != (problem.grid.kind, (problem.grid.stagger or " ")[0]):
            raise InputError(f"the level's {level.kind} cells are not those of the problem's grid")
        problem = replace(problem, grid=replace(problem.grid, stagger=level.stagger))
    if level.size != problem.grid.size:
        fixed = problem.grid.mask is not None or problem.grid.graph is not None
        if fixed or len(level.size) != len(problem.grid.size):
            problem.grid.require_shape(level.tiles.shape, "the level")
        problem = replace(problem, grid=replace(problem.grid, size=level.size))
    names = level.tile_names
    known = set(problem.tile_names)
    # Pictures and text cannot leave a cell out, so they have a blank there.
    clear = (tile.name for tile in (*problem.palette, *level.palette) if tile.is_clear)
    blanks = {TRANSPARENT, " ", *clear}
    blank = np.array([name in blanks for name in names] + [True])[level.tiles]
    strange = np.array([name not in known for name in names] + [False])[level.tiles]
    tiles = np.where(blank & (strange | (problem.grid.numbers < 0)), -1, level.tiles)
    strangers = (
        Fault(np.array([cell]), f'"{names[tiles.flat[cell]]}" is not among the tiles,')
        for cell in np.flatnonzero(strange & ~blank)
    )
    if found := _listed("tile", problem.grid, strangers):
        return found
    tiles = Level(tiles, level.palette).indices_in(problem.palette)
    if level.objects is None:
        return of_bare(problem, tiles)
    found = violations(problem, problem.contents.of(problem.grid, tiles, level.objects))
    return found + _listed("objects", problem.grid, _without_a_cell(problem, level.objects))


def _without_a_cell(problem: Problem, objects: Sequence[Object]) -> Iterator[Fault]:
    for one, host in problem.contents.strays(problem.grid, objects):
        cells = np.array([] if host is None else [cell_of(problem.grid, one)], np.intp)
        yield Fault(cells, stray_text(one, host), placed=False)


def _listed(
    kind: str, grid: Grid, faults: Iterable[Fault], source: Constraint | None = None
) -> list[Violation]:
    faults = iter(faults)
    listed = list(islice(faults, MOST_LISTED))
    if not listed:
        return []
    if rest := [fault.cells for fault in faults]:
        more = f"there are {len(rest)} more faults"
        listed.append(Fault(np.unique(np.concatenate(rest)), more, placed=False))
    found = []
    for cells, detail, placed in listed:
        positions = grid.positions(cells)
        place = f" at {places_text(positions)}" if placed and positions else ""
        demand = "" if source is None else f"{source.describe()}, but "
        found.append(Violation(kind, demand + detail + place, positions))
    return found


def _gaps(grid: Grid, level: Ints) -> Iterator[Fault]:
    for cell in np.flatnonzero((level < 0) != (grid.numbers.ravel() < 0)):
        yield Fault(np.array([cell]), "no tile" if level[cell] < 0 else "a tile in the hole")


def _illegal_pairs(problem: Problem, level: Ints) -> Iterator[Fault]:
    names = problem.tile_names
    for index, axis in enumerate(problem.grid.axes):
        if (relation := problem.rules.adjacency.get(axis.name)) is None:
            continue
        cells, nexts = problem.derived_from_slots(_neighbour_pairs)[index]
        legal = relation.allows(level.take(cells), level.take(nexts))
        if legal.all():
            continue
        ahead, behind = map(problem.palette.following, (axis.forward, axis.backward))
        for pair in np.stack([cells[~legal], nexts[~legal]], axis=1):
            first, second = level[pair]
            detail = f'"{names[first]}" may not be {axis.relation} "{names[second]}",'
            if (missing := max(ahead[first], behind[second])) >= 0:
                detail = f'a "{problem.palette[missing].stem}" is not whole: {detail}'
            yield Fault(pair, detail)


def _neighbour_pairs(slots: Slots) -> list[tuple[Ints, Ints]]:
    return [
        (np.flatnonzero(nexts >= 0), nexts[nexts >= 0].astype(np.intp))
        for nexts in slots.grid.neighbours[:, ::2].T
    ]


class _WindowCheck(NamedTuple):
    """How to check the slots whose windows have the same cells missing."""

    slots: Ints
    anchors: Ints
    offsets: list[int]
    run: int  # so many cells from each offset on are read as one number
    finder: RowFinder
    legal: Bools  # [kind of slot, number that the finder gives], flat
    legal_rows: Ints | None  # where each slot's kind starts in `legal`, if there are several


def _unknown_windows(problem: Problem, level: Ints) -> Iterator[Fault]:
    slots = problem.slots
    checks = problem.derived_from_slots(_window_checks)
    framed = level.take(slots.frame) if checks else level
    if slots.grid.mask is not None:
        framed = np.maximum(framed, 0)
    span = len(framed) - slots.offsets.item(-1)
    for check in checks:
        runs = _runs_of(framed, check.run, len(problem.palette))
        if 2 * len(check.slots) > span:  # most places are slots: cheaper to look at them all
            columns = [runs[offset : offset + span] for offset in check.offsets]
            numbers = check.finder.find(columns).take(check.anchors)
        else:
            numbers = check.finder.find([runs[check.anchors + at] for at in check.offsets])
        legal = check.legal.take(
            numbers if check.legal_rows is None else check.legal_rows + numbers
        )
        if np.count_nonzero(legal) == len(legal):
            continue
        for slot, number in zip(check.slots[~legal], numbers[~legal], strict=True):
            cells = slots.cells(slot)
            misplaced = problem.rules.heights is not None and number != check.finder.missing
            where = "at the wrong height" if misplaced else "in no example"
            shown = block_text(
                problem.tile_names,
                np.where(cells >= 0, level[cells], -1).reshape(problem.rules.window),
            )
            yield Fault(cells[cells >= 0], f"the pattern {shown} is {where},")


def _runs_of(tiles: Ints, length: int, base: int) -> Ints:
    """Along the last axis, the number whose digits are so many tiles from each place on."""
    end = tiles.shape[-1] - length + 1
    runs = tiles[..., :end]
    for offset in range(1, length):
        runs = np.multiply(runs, base, dtype=np.int32)
        runs += tiles[..., offset : offset + end]
    return runs


def _window_checks(slots: Slots) -> list[_WindowCheck]:
    rules = slots.rules
    if rules.heights is None and not rules.overlapping and len(rules.blocks) == len(rules.palette):
        return []
    placed = placeable(slots)
    starts, members = group(slots.outline, len(slots.outlines))
    checks = []
    for exists, chosen in zip(slots.outlines, np.split(members, starts[1:-1]), strict=True):
        drawn = rules.drawn[:, exists].all(axis=1)
        # Each row of a window is in several windows, so it pays to read it once.
        tiles, width = len(rules.palette), rules.window[-1]
        has_rows = slots.grid.staggering is None and exists.all() and drawn.all()
        run = width if has_rows and tiles**width <= _MOST_RUNS else 1
        finder = RowFinder(_runs_of(rules.blocks[:, exists], run, tiles)[:, ::run], tiles**run)
        legal = np.zeros((len(placed.rows), finder.missing + 1), bool)
        kinds, patterns = np.nonzero(placed.rows & drawn)
        legal[kinds, finder.numbers[patterns]] = True
        rows = placed.kinds[chosen] * legal.shape[1] if len(legal) > 1 else None
        anchors = slots.anchors[chosen].astype(np.intp)
        offsets = slots.offsets[exists].tolist()[::run]
        checks.append(_WindowCheck(chosen, anchors, offsets, run, finder, legal.ravel(), rows))
    return checks
