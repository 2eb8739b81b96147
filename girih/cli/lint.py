"""`girih lint`."""

from pathlib import Path
from typing import Annotated

import typer

from girih.cli.flags import Json, Source, flag
from girih.cli.terminal import Exit, print_json


def lint(
    source: Source,
    report: Annotated[Path | None, flag("HTML", "Write one page with pictures.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    time_limit: Annotated[float | None, flag("S", "Seconds for all checks.  [default: 60]")] = None,
    as_json: Json = False,
) -> Exit:
    """Find what can never work in a tileset, and say how to fix it.

    \b
    Examples:
      girih lint desert.tsx --report desert.html
      girih lint Knots.xml --subset Standard --strict

    Exit status: 1 if there is an error, or else 3 if the time limit stopped a check.
    """
    from girih.api import linting
    from girih.reports.lint import require_html

    if report is not None:
        require_html(report)
    problem = source.load()
    with source.working() as on_progress:
        found = linting.lint(problem, time_limit, on_progress=on_progress)
    if report is not None:
        found.save(report, source.path.name)
    if as_json:
        print_json(found.as_dict())
    else:
        print(found)
    if not found.passed(strict):
        return Exit.NO
    return Exit.UNKNOWN if any(c.status == "out of time" for c in found.checks) else Exit.DONE
