"""`girih count`."""

from typing import Annotated

from girih.cli.flags import Backend, Json, Options, Source, backend_options, flag
from girih.cli.terminal import Exit, print_json


def count(
    source: Source,
    backend: Backend = None,
    time_limit: Annotated[
        float | None, flag("S", "Seconds for the whole count.  [default: 60]")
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

    settings = backend_options(options, backend=backend, time_limit=time_limit)
    problem = source.load()
    with source.working() as report:
        number = api.count(problem, on_progress=report, **settings)
    if as_json:
        print_json({"status": "counted", "count": number})
    else:
        print(number)
    return Exit.DONE
