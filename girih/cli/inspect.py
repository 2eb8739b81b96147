"""`girih inspect`."""

from collections import Counter
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from girih.cli.flags import Json, Source, output_flag
from girih.cli.terminal import Exit, print_json
from girih.util.files import by_ending, write_files
from girih.util.words import counted

if TYPE_CHECKING:
    from girih.models.problem import Problem

MOST_LISTED_TILES = 2048  # beyond this, their pairs would fill gigabytes
LONGEST_NEIGHBOURS = 120  # letters in their names, on one side of a tile in the table
_PAIR_KEYS = {"x": "pairs_left_right", "y": "pairs_above_below", "z": "pairs_top_bottom"}


def inspect(
    source: Source,
    output: Annotated[Path | None, output_flag("PNG", "Draw the tiles and rules.")] = None,
    as_json: Json = False,
) -> Exit:
    """Show the tiles with their names, shares and tags, the objects and the rules.

    \b
    Examples:
      girih inspect town.tmx -o tiles.png
      girih inspect rooms.png --n 3 -o patterns.png
      girih inspect Knots.xml --subset Standard
    """
    from girih.models.tiles.palette import tiles_text
    from girih.render.rule_sheet import commonest_first, sheet_png

    problem = source.load()
    if output is not None:
        draw = by_ending({".png": sheet_png}, output, "draw to")
        write_files({output: draw(problem.rules, problem.grid.axes)})
    figures, tiles, tags = _figures(problem), _tiles(problem), _tags(problem)
    constraints = [constraint.describe() for constraint in problem.all_constraints]
    aims = [
        {
            "tiles": list(compress(problem.tile_names, problem.palette.select(chosen))),
            "share": share,
        }
        for chosen, share in problem.rules.shares
    ]
    objects = _objects(problem)
    left_out = sum((Counter(one.left_out) for one in problem.rules.drawn_examples), Counter[str]())
    if as_json:
        lists = {"tile_list": tiles, "tag_list": tags, "aims": aims, "constraints": constraints}
        print_json(figures | lists | {"objects": objects, "left_out": left_out})
        return Exit.DONE
    _print_table([tiles[index] for index in commonest_first(problem.rules)])
    _print_table(tags)
    _print_table(objects)
    for key, value in figures.items():
        shown = "x".join(map(str, value)) if isinstance(value, tuple) else f"{value:.12g}"
        print(f"{key.replace('_', ' '):<18} {shown}")
    for chosen, share in problem.rules.shares:
        print(f"{'aim':<18} {100 * share:g}% {tiles_text(chosen)}")
    for what, number in left_out.items():
        print(f"{'left out':<18} {number} x {what}")
    for constraint in constraints:
        print(f"{'constraint':<18} {constraint}")
    return Exit.DONE


def _objects(problem: "Problem") -> list[dict[str, Any]]:
    from girih.models.constraints.kinds.base import range_text
    from girih.models.tiles.palette import tiles_text

    seen = Counter(
        one.name for level in problem.rules.drawn_examples for one in level.objects or ()
    )
    return [
        {
            "object": kind.name,
            "in_examples": seen[kind.name],
            "count": range_text(kind.least, kind.most)
            if kind.aim is None
            else f"about {kind.aimed(len(problem.grid.existing))}",
            "on": "any tile" if kind.on is None else tiles_text(kind.on),
        }
        for kind in problem.objects.kinds
    ]


def _figures(problem: "Problem") -> dict[str, Any]:
    from girih.models.rules.inferred import seen_and_inferred
    from girih.models.slots import pattern_relation

    rules = problem.rules
    figures = {
        "size": problem.grid.size,
        "tiles": len(rules.palette),
        "patterns": len(rules.patterns),
        "pattern_size": rules.window[::-1],
        "sum_weights": float(rules.weights.sum()),
    }
    for axis in problem.grid.axes:
        key = _PAIR_KEYS.get(axis.name, f"pairs_{axis.backward}_{axis.forward}")
        figures[key] = pattern_relation(rules, axis).pair_count
    if rules.is_map and problem.grid.graph is None:
        figures["pairs_seen"], figures["pairs_inferred"] = seen_and_inferred(rules)
    return figures


def _tiles(problem: "Problem") -> list[dict[str, Any]]:
    """Each tile, with those that may stand on each side of it."""
    from girih.render.rule_sheet import neighbours_by_side, tile_shares

    rules, names = problem.rules, problem.tile_names
    sides = neighbours_by_side(rules, problem.grid.axes) if len(names) <= MOST_LISTED_TILES else {}
    shares = tile_shares(rules)
    return [
        {"name": tile.name, "share": None if shares is None else float(shares[index])}
        | {"weight": tile.weight, "tags": sorted(tile.tags)}
        | {side: [names[n] for n in legal[index].nonzero()[0]] for side, legal in sides.items()}
        for index, tile in enumerate(problem.palette)
    ]


def _tags(problem: "Problem") -> list[dict[str, Any]]:
    from girih.render.rule_sheet import tagged_tiles, tile_shares

    shares = tile_shares(problem.rules)
    return [
        {"tag": tag, "share": None if shares is None else float(shares[chosen].sum())}
        | {"tiles": int(chosen.sum())}
        for tag, chosen in tagged_tiles(problem.rules).items()
    ]


def _print_table(rows: list[dict[str, Any]]) -> None:
    """Columns that say nothing are left out. Where lists of neighbours are long, it counts them."""
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Column, Table

    from girih.render.rule_sheet import share_text

    def cells(key: str) -> list[str]:
        values = [row[key] for row in rows]
        if not isinstance(values[0], list):
            show = share_text if key == "share" else "{:g}".format
            return [value if isinstance(value, str) else show(value) for value in values]
        if key != "tags" and max(sum(map(len, names)) for names in values) > LONGEST_NEIGHBOURS:
            return [counted(len(names), "tile") for names in values]
        return [", ".join(names) or "(none)" * (key != "tags") for names in values]

    if not rows:
        return
    keys = [key for key in rows[0] if key not in ("share", "tags") or any(r[key] for r in rows)]
    columns = {key: Column(key, overflow="fold") for key in keys}
    console = Console(markup=False, emoji=False, highlight=False, color_system=None)
    # A name is to be copied, so it is never folded. A long one goes last, and over the edge.
    columns[keys[0]].no_wrap = True
    if (longest := max(map(cell_len, cells(keys[0])))) > console.width // 4:
        keys, console.width = [*keys[1:], keys[0]], console.width + longest
    table = Table(*(columns[key] for key in keys), box=box.SIMPLE_HEAD)
    for line in zip(*map(cells, keys), strict=True):
        table.add_row(*line)
    with console.capture() as capture:
        console.print(table)
    print(*map(str.rstrip, capture.get().splitlines()), sep="\n")
