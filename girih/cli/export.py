"""`girih export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from girih.cli.flags import Json, Options, Seed, Source, TimeLimit, backend_options
from girih.cli.terminal import Exit, complain, print_json, tell


def export(
    source: Source,
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="FILE", help=".lp for clingo, .pb.txt for CP-SAT."),
    ],
    seed: Seed = None,
    time_limit: TimeLimit = None,
    options: Options = None,
    as_json: Json = False,
) -> Exit:
    """Write the problem for a solver that runs without girih.

    \b
    Examples:
      girih export dungeon.toml -o dungeon.lp --option rules=mine.lp
      girih export rooms.png --size 16 --seed 1 -o rooms.pb.txt
    """
    from girih import api
    from girih.solvers.backend import OutOfTime

    settings: dict[str, Any] = {"seed": seed, "time_limit": time_limit} | backend_options(options)
    try:
        seed = api.export(source.load(), output, **settings)
    except OutOfTime:
        complain("the time limit was reached; nothing was written")
        if as_json:
            print_json({"status": "unknown"})
        return Exit.UNKNOWN
    if as_json:
        print_json({"status": "exported", "seed": seed, "outputs": [str(output)]})
    else:
        tell(f"wrote {output} (seed {seed})")
    return Exit.DONE
