"""`girih count`."""

from typing import Annotated, Any

import typer

from girih.cli.flags import Backend, Json, Options, Source, backend_options
from girih.cli.terminal import Exit, out_of_time, print_json, progress


def count(
    source: Source,
    backend: Backend = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds for the whole count.  [default: 60]")
    ] = None,
    options: Options = None,
    as_json: Json = False,
) -> Exit:
    """Count the distinct levels of a small problem.

    \b
    Examples:
      girih count island.toml
      girih count Knots.xml --subset Standard --size 3x3 --backend asp
    """
    from girih import api
    from girih.solvers.backend import OutOfTime
    from girih.util.files import naming

    settings: dict[str, Any] = {"backend": backend, "time_limit": time_limit}
    settings |= backend_options(options)
    problem = source.load()
    try:
        with progress() as report, naming(source.path):
            number = api.count(problem, on_progress=report, **settings)
    except OutOfTime as error:
        return out_of_time(error, as_json, "count")
    if as_json:
        print_json({"status": "counted", "count": number})
    else:
        print(number)
    return Exit.DONE
