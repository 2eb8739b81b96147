"""`girih compare`."""

import math
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from girih.cli import flags
from girih.cli.flags import Source, backend_options, flag, output_flag, sides_in
from girih.cli.terminal import Exit, print_json, progress, tell
from girih.errors import InputError
from girih.util.files import by_ending

if TYPE_CHECKING:
    from girih.analysis.compare.rows import Row


def compare(
    source: Source,
    more: Annotated[
        list[Path] | None, typer.Argument(metavar="[INPUT]...", help="More problems.")
    ] = None,
    backends: Annotated[
        str | None, flag("A,B", "Each is NAME or NAME:KEY=VALUE.  [default: those that suit]")
    ] = None,
    seeds: Annotated[int, flag("K", "Runs for each row.", min=1)] = 5,
    seed: Annotated[int, flag("N", "The first seed.")] = 1,
    sizes: Annotated[str | None, flag("N,WxH", "Try each of these sizes.")] = None,
    time_limit: flags.TimeLimit = None,
    options: flags.Options = None,
    report: Annotated[Path | None, flag("HTML", "Write a report, with plots and levels.")] = None,
    outputs: Annotated[
        list[Path] | None, output_flag("OUT", "A .json, .csv or .html; may repeat.")
    ] = None,
    as_json: flags.Json = False,
) -> Exit:
    """Run backends side by side, and check every answer.

    \b
    Examples:
      girih compare dungeon.toml --report report.html
      girih compare rooms.png knots.xml --backends wfc,asp --sizes 16,32,64 -o table.csv
      girih compare rooms.png --backends wfc,wfc:order=scanline --seeds 20

    The exit status is 1 if a backend crashed, hung, or gave a wrong answer.
    """
    from girih.analysis.compare import Comparison
    from girih.api.comparing import compare as run
    from girih.models.topology.grid import size_text
    from girih.reports import compare_table
    from girih.reports.comparison import writer

    paths = source.outputs
    if report is not None:
        by_ending(dict.fromkeys([".html", ".htm"]), report, "write a report to")
    for path in paths:
        writer(path)
    chosen = None if backends is None else [_backend(text) for text in backends.split(",")]
    tried = None if sizes is None else [_size(text) for text in sizes.split(",")]
    if tried and "size" in source.flags:
        raise InputError("give --size or --sizes, not both")
    problems = {
        str(path): replace(source, path=path).load() for path in [source.path, *(more or [])]
    }
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
    settings: dict[str, Any] = {"seed": seed, "time_limit": time_limit}
    rows: list[Row] = []

    def on_row(row: "Row") -> None:
        rows.append(row)
        answers = compare_table.answers(row.figures())
        tell(f"{row.problem}, {size_text(row.size)}, {row.label}: {answers}")

    try:
        with progress() as show:
            settings |= {"options": backend_options(options), "on_progress": show}
            comparison = run(problems, chosen, seeds, tried, on_row=on_row, **settings)
    except KeyboardInterrupt:
        if rows:
            tell(compare_table.as_text(Comparison(rows).document(), width))
        raise
    if not as_json:
        print(compare_table.as_text(comparison.document(), width), flush=True)
    if paths:
        comparison.save(*paths)
        tell(f"wrote {', '.join(map(str, paths))}")
    if as_json:
        print_json(comparison.document())
    return Exit.NO if comparison.faults else Exit.DONE


def _backend(text: str) -> tuple[str, dict[str, Any]]:
    name, *pairs = re.split(r":(?=\w+=)", text.strip())  # a path may hold a colon
    return name, backend_options(pairs)


def _size(text: str) -> int | list[int]:
    if (sides := sides_in(text.strip())) is None:
        raise InputError(f'--sizes must be such as 16,32,64x48, and cannot hold "{text}"')
    return sides
