"""`girih inspect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from girih.cli.flags import Json, Source
from girih.cli.terminal import Exit, print_json

if TYPE_CHECKING:
    from girih.models.problem import Problem

MOST_LISTED_TILES = 2048  # beyond this, their pairs would fill gigabytes
_PAIR_KEYS = {"x": "pairs_left_right", "y": "pairs_above_below", "z": "pairs_top_bottom"}


def inspect(
    source: Source,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="PNG", help="Draw the rules.")
    ] = None,
    as_json: Json = False,
) -> Exit:
    """Show the tiles, patterns and rules.

    \b
    Examples:
      girih inspect rooms.png --n 3 -o patterns.png
      girih inspect Knots.xml --subset Standard
    """
    from girih.render.rule_sheet import sheet_png
    from girih.util.files import by_ending, write_files

    problem = source.load()
    if output is not None:
        draw = by_ending({".png": sheet_png}, output, "draw to")
        write_files({output: draw(problem.rules, problem.grid.axes)})
    figures, tiles = _figures(problem), _tiles(problem)
    constraints = [constraint.describe() for constraint in problem.all_constraints]
    if as_json:
        print_json(figures | {"tile_list": tiles, "constraints": constraints})
        return Exit.DONE
    _print_table(tiles)
    for key, value in figures.items():
        shown = "x".join(map(str, value)) if isinstance(value, tuple) else f"{value:.12g}"
        print(f"{key.replace('_', ' '):<18} {shown}")
    for constraint in constraints:
        print(f"{'constraint':<18} {constraint}")
    return Exit.DONE


def _figures(problem: "Problem") -> dict[str, Any]:
    from girih.models.slots import pattern_relation

    rules = problem.rules
    return {
        "size": problem.grid.size,
        "tiles": len(rules.palette),
        "patterns": len(rules.patterns),
        "pattern_size": rules.window[::-1],
        "sum_weights": float(rules.weights.sum()),
    } | {
        _PAIR_KEYS.get(axis.name, f"pairs_{axis.backward}_{axis.forward}"): pattern_relation(
            rules, axis
        ).pair_count
        for axis in problem.grid.axes
    }


def _tiles(problem: "Problem") -> list[dict[str, Any]]:
    """Each tile, with those that may stand on each side of it."""
    from girih.render.rule_sheet import neighbours_by_side

    names = problem.tile_names
    sides = (
        neighbours_by_side(problem.rules, problem.grid.axes)
        if len(names) <= MOST_LISTED_TILES
        else {}
    )
    return [
        {"name": tile.name, "weight": tile.weight, "tags": sorted(tile.tags)}
        | {side: [names[n] for n in legal[index].nonzero()[0]] for side, legal in sides.items()}
        for index, tile in enumerate(problem.palette)
    ]


def _print_table(tiles: list[dict[str, Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    def cell(value: Any) -> str:
        if isinstance(value, list):
            return ", ".join(value) or "(none)"
        return value if isinstance(value, str) else f"{value:g}"

    keys = [key for key in tiles[0] if key != "tags" or any(tile[key] for tile in tiles)]
    table = Table(*(Column(key, overflow="fold") for key in keys), box=box.SIMPLE_HEAD)
    for tile in tiles:
        table.add_row(*(cell(tile[key]) for key in keys))
    Console(markup=False, emoji=False, highlight=False).print(table)
