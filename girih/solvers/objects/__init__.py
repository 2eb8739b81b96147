"""Levels with objects, on any backend: it makes the tiles, and the objects are then placed.

If they do not fit, the tiles are made again round them. Complete searches have the last word.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count, islice
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from girih.errors import Unsupported
from girih.models.problem import Problem
from girih.solvers import backend_named
from girih.solvers.backend import Backend, Lister, Run
from girih.solvers.objects import projection
from girih.solvers.objects.crossing import crossings
from girih.solvers.objects.ground import fit_for_learnt
from girih.solvers.objects.listing import placings, with_loose
from girih.solvers.objects.placer import Placer
from girih.solvers.objects.proposals import propose
from girih.solvers.objects.repairs import count_changes, drawn_kinds
from girih.util.arrays import Ints
from girih.util.seeds import seed_of_turn

_ATTEMPTS = 6  # of the placer on each level
_TURNS_BEFORE_EXACT = {"auto": 24}  # the exact backends begin after two
_TURNS_BEFORE_PACKING = 3  # which looks too regular to do if other tiles will serve
_SMALL = 64  # cells; on more, going through every level would never end
_MOST_OPTIONS = 500_000  # cells times patterns; beyond them `auto` does better to go on drafting
_LISTED = 20_000  # placings, at most, to see whether objects fit some tiles


@runtime_checkable
class ObjectSolver(Protocol):
    def levels_with_objects(self, problem: Problem, run: Run) -> Iterator[Ints]:
        """Every level, each once, as indices into `problem.contents`."""


def solve_whole(
    backend: Backend,
    problem: Problem,
    run: Run,
    repair: Ints | None = None,
    prove: bool = True,
    **options: Any,
) -> Ints | None:
    """`backend.solve`, for a problem that may have objects: indices into `problem.contents`.

    The tiles of `repair`, and the problem's drawn objects, change as little as can be found.
    """
    nearest = partial(_nearest, repair, prove)
    if not problem.objects.kinds:
        tiles_only = problem.tiles_only
        return nearest(tiles_only, run, partial(backend.solve, tiles_only, run, **options))
    is_default = backend.is_native and repair is None and options.keys() <= {"threads"}
    former = None if repair is None else drawn_kinds(problem)
    if is_default:
        for pinned, crossed, child in crossings(problem, run):
            level, holds = place(pinned, crossed, child)
            if holds:
                return level
    solver = backend if isinstance(backend, ObjectSolver) and repair is None else None
    complete = _complete_search(backend, problem, run)
    for turn in count():
        child = run.child(seed_of_turn(run.seed, turn), stats=run.stats) if turn else run
        part = problem.derived(projection.with_room if turn else projection.with_pins)
        if (tiles := nearest(part, child, partial(backend.solve, part, child, **options))) is None:
            return None
        if is_default:
            tiles = fit_for_learnt(problem, tiles, child)
        level, holds = place(problem, tiles, child, former, turn >= _TURNS_BEFORE_PACKING, solver)
        if holds:
            break
        if solver is None:
            part = projection.around_objects(problem, level.ravel())
            tiles = nearest(part, child, partial(projection.drafted, part, child, turn))
            if tiles is not None and not backend.is_native and repair is None:
                # The draft shows that the backend's own search for such tiles will end.
                is_taken = all(map(backend.takes, part.global_primitives))
                tiles = backend.solve(part, child, **options) if is_taken else None
            if tiles is not None:
                level, holds = place(problem, tiles, child, problem.contents.kinds_in(level))
        if "optimal" in run.stats:  # that was said of other tiles, or of a stricter problem
            run.stats["optimal"] = False
        if holds:
            break
        if (answer := next(complete)) is not None:
            if answer.level is None:
                return None
            level = answer.level
            break
    if repair is not None:
        count_changes(problem, level, repair, run)
    return level


def _nearest(
    original: Ints | None, prove: bool, part: Problem, run: Run, afresh: Callable[[], Ints | None]
) -> Ints | None:
    if original is None:
        return afresh()
    from girih.solvers.repair import repair_level

    return repair_level(part, original, run, afresh, prove)


def place(
    problem: Problem,
    tiles: Ints,
    run: Run,
    former: Ints | None = None,
    may_pack: bool = False,
    solver: Backend | None = None,
) -> tuple[Ints, bool]:
    """Some tiles with objects on them, and whether those keep every constraint that names one.

    `former` has each cell's kind of object so far, flat. As few as can be found then move.
    If it `may_pack`, the last attempt sets objects as close together as it can.
    """
    random = np.random.default_rng([run.seed, 1])
    if former is not None and (placer := Placer(problem, tiles, run, random)).put_as_in(former):
        return placer.level.reshape(tiles.shape), True
    for attempt in range(_ATTEMPTS):
        run.check_time()
        placer = Placer(problem, tiles, run, random, former)
        placer.packs, placer.solver = may_pack and attempt == _ATTEMPTS - 1, solver
        placer.put_pinned()
        propose(placer)
        placer.put_the_rest()
        level = placer.level.reshape(tiles.shape)
        if (broken := placer.first_broken()) is None:
            return level, True
        if former is not None and attempt:  # its objects may be in each other's way
            former = np.where(np.isin(former, list(broken.kinds)), 0, former)
    placer.put_lacking()
    run.drafts.offer(level)
    return level, False


def fitting_objects(problem: Problem, tiles: Ints) -> Ints:
    """Some tiles with objects that fit, if a bounded search finds any; or else its last try."""
    pinned = projection.with_tiles(problem, tiles)  # or locks would redraw some
    for seed in range(_ATTEMPTS):
        level, holds = place(pinned, tiles, Run(seed), may_pack=True)
        if holds:
            return level
    listed = islice(placings(problem, tiles, Run(0)), _LISTED * (tiles.size <= _SMALL))
    return next((one for one in listed if one is not None), level)


def list_whole(backend: Lister, problem: Problem, run: Run, **options: Any) -> Iterator[Ints]:
    """`backend.levels`, for a problem that may have objects."""
    if not problem.objects.kinds:
        return backend.levels(problem.tiles_only, run, **options)
    if problem.loose_kinds:
        return with_loose(
            problem, list_whole(backend, problem.without_loose_objects, run, **options), run
        )
    if isinstance(backend, ObjectSolver):
        return backend.levels_with_objects(problem, run)
    every = backend.levels(problem.derived(projection.with_room), run, **options)
    return (
        level for tiles in every for level in placings(problem, tiles, run) if level is not None
    )


def has_whole_level(backend: Backend, problem: Problem, run: Run) -> bool:
    if not problem.object_requirements:
        return backend.has_level(problem.tiles_only, run)
    return solve_whole(backend, problem, run) is not None


class _Answer(NamedTuple):
    level: Ints | None  # None after a proof that there is none


def _complete_search(backend: Backend, problem: Problem, run: Run) -> Iterator[_Answer | None]:
    """Takes a turn each time that it is asked, and gives None until it has the answer."""
    is_small = problem.grid.cells <= _SMALL
    suits_asp = not is_small and problem.grid.cells * len(problem.rules.patterns) <= _MOST_OPTIONS
    exact = backend_named("asp") if backend.name == "auto" and suits_asp else backend
    if isinstance(exact, ObjectSolver):
        yield from [None] * _TURNS_BEFORE_EXACT.get(backend.name, 1)
        with suppress(Unsupported):  # it does not fit in memory
            run.note(f"{exact.name} on tiles and objects")
            yield _Answer(next(exact.levels_with_objects(problem, run), None))
    lister = backend if isinstance(backend, Lister) else backend_named("wfc")
    assert isinstance(lister, Lister)
    every = lister.levels(problem.derived(projection.with_room), run) if is_small else None
    steps = (level for tiles in every or () for level in placings(problem, tiles, run))
    for turn in count():
        taken = list(islice(steps, size := 256 << min(turn, 10)))
        found = next((level for level in taken if level is not None), None)
        yield _Answer(found) if found is not None or (is_small and len(taken) < size) else None
