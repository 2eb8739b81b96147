"""`girih generate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from girih.cli import batch, flags
from girih.cli.flags import Source, backend_options, flag, output_flag
from girih.cli.jobs import run_jobs
from girih.cli.reports import describe, report_of
from girih.cli.terminal import EXIT_OF_STATUS, Exit, notices, print_json, tell
from girih.errors import InputError
from girih.util.files import by_ending, is_same_file, naming, write_files
from girih.util.watching import unchanged
from girih.util.words import numbered

if TYPE_CHECKING:
    from girih.api import Result
    from girih.models.problem import Problem

_FOR_ONE_LEVEL = "--animate, --explain, --repair or --route"
_OF_PLAY = ("path", "reachable", "progression")


def generate(
    source: Source,
    outputs: Annotated[
        list[Path] | None,
        output_flag(
            "OUT", "A .png, .txt, .csv, .json, .npy, .vox, .tmx, .tmj, .tscn or .ldtk; may repeat."
        ),
    ] = None,
    seed: flags.Seed = None,
    backend: flags.Backend = None,
    time_limit: flags.TimeLimit = None,
    options: flags.Options = None,
    scale: flags.Scale = 1,
    animate: Annotated[
        Path | None, flag("GIF", "Also write a GIF of the level as it forms.")
    ] = None,
    repair: Annotated[
        Path | None, flag("LEVEL", "Change a broken level as little as possible.")
    ] = None,
    route: Annotated[
        Path | None, flag("PNG", "Also draw the level with its routes and zones.")
    ] = None,
    explain: Annotated[
        Path | None, flag("PNG", "If there is no level, draw what clashes or the nearest draft.")
    ] = None,
    count: batch.Count = None,
    jobs: batch.Jobs = None,
    cluster: batch.Cluster = None,
    distinct: batch.Distinct = False,
    first: batch.First = None,
    formats: batch.Formats = None,
    as_json: flags.Json = False,
) -> Exit:
    """Make a level, or prove that there is none.

    \b
    Examples:
      girih generate dungeon.toml -o level.png -o level.json
      girih generate Flowers.png --symmetry 2 --ground --scale 8 -o out.png
      girih generate Knots.xml --subset Standard --size 32x16 --animate knots.gif
      girih generate level.txt --complete sketch.txt -o finished.txt
      girih generate dungeon.toml -o level.png --explain why.png
      girih generate dungeon.toml --repair broken.txt -o repaired.txt
      girih generate terrain.tsx --complete sketch.tmx -o finished.tmx
      girih generate dungeon.toml --count 1000 --jobs 4 --distinct -o levels.npy
      girih generate samples.xml -o folder

    Without -o, a level with art goes to a new PNG file and any other is printed.
    """
    from girih.api import solve
    from girih.formats.levels.registry import encode, require_outputs
    from girih.problem_file.gumin_jobs import read_entries
    from girih.render.animation import Animation
    from girih.render.pictures import png_bytes

    outputs, for_one_level = outputs or [], animate or explain or repair or route
    settings = backend_options(options, backend=backend, seed=seed, time_limit=time_limit)
    many = batch.BatchFlags(count, jobs, cluster, distinct, first, formats)
    if (entries := read_entries(source.path)) is not None:
        if len(outputs) != 1 or count or for_one_level:
            raise InputError(
                f"{source.path}: a list of jobs needs one -o FOLDER, "
                f"and no --count, {_FOR_ONE_LEVEL}"
            )
        return run_jobs(source, entries, outputs[0], settings, scale, as_json)
    if count is not None:
        if for_one_level:
            raise InputError(f"--count takes no {_FOR_ONE_LEVEL}")
        return batch.run_batch(source, many, outputs, settings, scale, as_json)

    require_outputs(outputs)
    edited = repair or source.flags.get("complete")
    updates = [path for path in outputs if edited and is_same_file(path, edited)]
    with unchanged(updates):  # their editor may be open
        problem = source.load(updates, repair=repair)
        _require_drawings(source, problem, outputs, scale, explain, route)
        animation = None
        if animate is not None:
            with naming(animate):
                animation = by_ending({".gif": Animation}, animate, "animate to")(problem, scale)
        with source.working() as report:
            on_frame = animation.add if animation else None
            result = solve(problem, on_progress=report, on_frame=on_frame, **settings)

    contents: dict[Path, bytes] = {}
    extra: dict[str, Any] = {}
    if explain is not None and result.explanation is not None:
        contents[explain] = result.explanation.png()
    if result.tiles is not None:
        if not outputs and not animate and not route:
            outputs, extra = _without_output(result, source.path, as_json)
        with notices() as messages:
            contents = encode(result.saved(scale), outputs)
        extra |= {"notices": messages} if messages else {}
        if route:
            contents[route] = png_bytes(result.image(scale, routes=True))
        if animate and animation:
            contents[animate] = animation.finish(result.level)
    write_files(contents)
    for notice in extra.get("notices", ()):
        tell(notice)
    if as_json:
        print_json(report_of(result, contents) | extra)
    else:
        tell(describe(result, contents))
    return EXIT_OF_STATUS[result.status]


def _require_drawings(
    source: Source,
    problem: "Problem",
    outputs: list[Path],
    scale: int,
    explain: Path | None,
    route: Path | None,
) -> None:
    """Check that each picture can be drawn, so that a long search is not wasted."""
    from girih.formats.levels.registry import has_ending
    from girih.render.pictures import require_drawable

    for path in outputs:
        if has_ending(path, ".png"):
            with naming(path):
                require_drawable(problem.palette, problem.grid.cells, scale)
    for picture in filter(None, (explain, route)):
        by_ending({".png": None}, picture, "draw to")
    if route and not any(constraint.kind in _OF_PLAY for constraint in problem.constraints):
        raise InputError(
            f"{source.path}: --route draws a path, reachable or progression, and there is none"
        )


def _without_output(
    result: "Result", source: Path, as_json: bool
) -> tuple[list[Path], dict[str, Any]]:
    """Put the level in the JSON, print it, or find it a file name that is not taken."""
    from girih.formats.levels import json_level, text

    if as_json:
        return [], {"level": json_level.document(result.saved())}
    if all(tile.art is None for tile in result.problem.palette):
        print(text.write_txt(result.saved()).decode(), end="")
        for one in result.objects:
            tell(f"{one.name} at {one.position}")
        return [], {}
    paths = (Path(f"{stem}.png") for stem in numbered(f"{source.stem}-{result.seed}", "-"))
    return [next(path for path in paths if not path.exists())], {}
