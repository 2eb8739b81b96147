"""`girih verify`."""

from pathlib import Path
from typing import Annotated

import typer

from girih.cli.flags import Json, Source
from girih.cli.terminal import Exit, print_json


def verify(
    source: Source,
    level: Annotated[
        Path, typer.Argument(metavar="LEVEL", help="A level in any format that girih writes.")
    ],
    as_json: Json = False,
) -> Exit:
    """Say which rule a level breaks, and where.

    \b
    Examples:
      girih verify dungeon.toml level.json
      girih verify Flowers.png out.png --symmetry 2 --ground

    The size is the level's. Give the other flags that the level was made with.
    """
    from girih import api

    violations = api.verify(source.load(size_of=level), level)
    if as_json:
        print_json({"valid": not violations, "violations": violations})
    else:
        for violation in violations:
            print(f"{level}: {violation.kind}: {violation.message}")
        if not violations:
            print(f"{level}: valid")
    return Exit.NO if violations else Exit.DONE
