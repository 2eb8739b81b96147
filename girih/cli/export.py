"""`girih export`."""

from pathlib import Path
from typing import Annotated

from girih.cli import flags
from girih.cli.flags import Source, backend_options, listed, output_flag
from girih.cli.terminal import Exit, print_json, tell
from girih.util.files import require_spared


def export(
    source: Source,
    output: Annotated[Path, output_flag("FILE", ".lp for clingo, .pb.txt for CP-SAT.")],
    seed: flags.Seed = None,
    time_limit: flags.TimeLimit = None,
    options: flags.Options = None,
    as_json: flags.Json = False,
) -> Exit:
    """Write the problem for a solver that runs without girih.

    \b
    Examples:
      girih export dungeon.toml -o dungeon.lp --option rules=mine.lp
      girih export rooms.png --size 16 --seed 1 -o rooms.pb.txt
    """
    from girih import api

    settings = backend_options(options, seed=seed, time_limit=time_limit)
    require_spared((Path(str(path)) for path in listed(settings.get("rules"))), [output])
    seed = api.export(source.load(), output, **settings)
    if as_json:
        print_json({"status": "exported", "seed": seed, "outputs": [str(output)]})
    else:
        tell(f"wrote {output} (seed {seed})")
    return Exit.DONE
