"""`load`, and its keywords."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray
from PIL.Image import Image

from girih.api.result import Result
from girih.api.settings import with_asp_rules
from girih.errors import unknown
from girih.models.constraints.kinds import AspRules, Constraint
from girih.models.level import Level
from girih.models.problem import Problem
from girih.models.tiles.palette import Selector
from girih.problem_file.loader import load_problem
from girih.solvers.objects.ground import accepting_drawn
from girih.util.files import AnyPath

Row = str | Sequence[str | int]
LevelLike = AnyPath | Image | NDArray[Any] | Sequence[Row] | Level | Result
RulesLike = AnyPath | Sequence[AnyPath] | AspRules
Sides = int | Sequence[int]


def load(
    source: LevelLike | Sequence[LevelLike] | Mapping[str, Any],
    *,
    size: Sides | None = None,
    wrap: bool | Sequence[bool] | None = None,
    kind: str | None = None,
    stagger: str | None = None,
    graph: AnyPath | Mapping[str, Any] | None = None,
    mask: LevelLike | None = None,
    model: str | None = None,
    n: Sides | None = None,
    symmetry: int | str | None = None,
    wrap_input: bool | None = None,
    ground: bool | None = None,
    by_row: bool | None = None,
    tile_size: Sides | None = None,
    margin: int | None = None,
    spacing: int | None = None,
    layers: str | Sequence[str] | None = None,
    levels: str | Sequence[str] | None = None,
    legend: AnyPath | Mapping[str, Any] | None = None,
    objects: bool | str | Sequence[str] | None = None,
    negative: LevelLike | Sequence[LevelLike] | None = None,
    match_edges: bool | None = None,
    tolerance: float | None = None,
    subset: str | None = None,
    constraints: Sequence[Constraint | Mapping[str, Any]] | None = None,
    connected: Selector | None = None,
    complete: LevelLike | None = None,
    free: str | int | None = None,
    redo: Sequence[int] | Mapping[str, Any] | None = None,
    repair: LevelLike | None = None,
    size_of: LevelLike | None = None,
    folder: AnyPath | None = None,
    **misspelt: Any,
) -> Problem:
    """A problem from a file, an example or a dict of tables. Keywords override what that says.

    Args:
        source: A problem file, sample or tileset; an example, or a list of them; or the tables of
            a problem file, in which any path may be the thing itself.
        size: Of the grid: one side, `(width, height)` or `(width, height, depth)`.
        wrap: Whether opposite edges meet, for all axes or for each.
        kind: Of the grid: "square", "cube", "hex", "staggered" or "graph".
        stagger: Which lines of a hex or staggered grid are shifted, such as "y-odd".
        graph: The cells and their links, in place of a regular grid.
        mask: Which cells exist.
        model: How rules are learned from an example, such as "overlapping" or "adjacent".
        n: The side of a pattern in the overlapping model, or its width and height.
        symmetry: Which turned and mirrored copies of the example are learned too.
        wrap_input: Whether the example's opposite edges meet.
        ground: Whether the example is a side view whose bottom rows stay at the bottom.
        by_row: Whether each pattern keeps to the heights at which the examples have it.
        tile_size: In pixels, to cut a picture into tiles.
        margin: The pixels round the tiles of such a picture.
        spacing: The pixels between them.
        layers: Those of an editor's map to learn from.
        levels: Those of an LDtk project to learn from.
        legend: The tags of a text example's characters.
        objects: Those of the examples to learn, by name; False for none.
        negative: Examples of what must not appear.
        match_edges: Whether tiles may touch wherever the edges of their art match.
        tolerance: By how much the colours of those edges may differ.
        subset: The part of a tileset to use.
        constraints: More of them, as objects or dicts.
        connected: Tiles that must form one component.
        complete: A partly drawn level to pin. It sets the size.
        free: The tile that marks its undrawn cells or, without one, those of the examples.
        redo: A part of it to leave undrawn: `(x, y, w, h)`, or the keys of a region.
        repair: A level for `solve` to change as little as possible. It sets the size.
        size_of: A level to take the size from.
        folder: Where the relative paths in a dict of tables start.
        **misspelt: Any other keyword is an `InputError` that suggests the nearest.
    """
    given = dict(locals())
    del given["source"], given["misspelt"]
    for flag in misspelt:
        raise unknown("option", flag, given)
    flags = {flag: level_of(value) for flag, value in given.items()}
    problem = load_problem(level_of(source), flags)
    if problem.rules.pair_counts is not None:
        from girih.analysis.fitting import fitted

        problem = fitted(problem)
    return with_asp_rules(accepting_drawn(problem) if problem.objects.drawn else problem)


def level_of(given: Any) -> Any:
    return given.level if isinstance(given, Result) else given
