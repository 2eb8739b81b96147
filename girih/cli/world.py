"""`girih world`."""

import re
import time
from pathlib import Path
from typing import Annotated

import typer

from girih.cli.flags import Backend, Json, Options, Scale, Seed, Source, backend_options
from girih.cli.terminal import Exit, print_json, progress, tell
from girih.errors import InputError
from girih.util.files import naming


def world(
    source: Source,
    rect: Annotated[
        str, typer.Option(metavar="X,Y,W,H", help="The top left cell, and the width and height.")
    ],
    outputs: Annotated[
        list[Path],
        typer.Option("-o", "--output", metavar="OUT", help="Any file of generate; may repeat."),
    ],
    seed: Seed = None,
    backend: Backend = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds to prepare the world.  [default: 60]")
    ] = None,
    options: Options = None,
    scale: Scale = 1,
    as_json: Json = False,
) -> Exit:
    """Write any rectangle of an endless world.

    \b
    Examples:
      girih world Knot.png --seed 1 --rect 1000000,-64,256,128 -o far.png
      girih world Summer.xml --seed 1 --rect 0,0,4096,4096 -o large.npy

    With one seed, all rectangles are parts of one world, and fit together.
    """
    from girih.formats.levels.registry import require_outputs
    from girih.worlds import World

    if not re.fullmatch(
        r"\s*(-?[0-9]{1,99}\s*,\s*){2}[1-9][0-9]{0,8}\s*,\s*[1-9][0-9]{0,8}\s*", rect
    ):
        raise InputError(f'--rect must be X,Y,W,H, such as -64,0,256,128, not "{rect}"')
    x, y, width, height = map(int, rect.split(","))
    require_outputs(outputs)
    settings = backend_options(options, backend=backend, seed=seed, time_limit=time_limit)
    started, problem = time.monotonic(), source.load()
    with progress() as report:
        with naming(source.path):
            made = World(problem, on_progress=report, **settings)
        made.save((x, y, width, height), *outputs, scale=scale, on_progress=report)
    seconds, files = time.monotonic() - started, list(map(str, outputs))
    if as_json:
        about = {"status": "solved", "backend": made.backend, "seed": made.seed, "seconds": seconds}
        print_json(about | {"rect": [x, y, width, height], "outputs": files})
    else:
        place = f"{width}x{height} at [{x}, {y}]"
        tell(f"solved: {place}, seed {made.seed}, {seconds:.3g} s -> {', '.join(files)}")
    return Exit.DONE
