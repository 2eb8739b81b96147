"""The flags that commands share."""

import functools
import inspect
import json
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from girih.cli.terminal import Exit, progress, report_failure, tell
from girih.errors import InputError
from girih.util import files

if TYPE_CHECKING:
    from girih.models.problem import Problem
    from girih.solvers.backend import OnProgress


def flag(metavar: str | None, text: str, *names: str, min: int | None = None) -> Any:
    """To annotate a parameter with. It is named after that, unless `names` are given."""
    return typer.Option(*names, metavar=metavar, help=text, min=min)


def output_flag(metavar: str, text: str) -> Any:
    return flag(metavar, text, "-o", "--output")


def option(kind: Any, metavar: str | None, text: str, *names: str) -> Any:
    return Annotated[kind | None, flag(metavar, text, *names)]


Json = Annotated[bool, typer.Option("--json", help="Print one JSON object on standard output.")]
Backend = Annotated[str | None, flag("NAME", "The solver to use.  [default: auto]")]
Seed = Annotated[int | None, flag("N", "The same seed gives the same level.  [default: random]")]
Scale = Annotated[int, flag("K", "Enlarge pictures K times.", min=1)]
TimeLimit = Annotated[float | None, flag("S", "Seconds for each level.  [default: 60]")]
Options = Annotated[
    list[str] | None, flag("KEY=VALUE", "A backend's own option; may repeat.", "--option")
]

_PROBLEM_FLAGS = {
    "size": option(str, "WxH", "The level's size in cells, such as 64x48 or 32x32x8."),
    "wrap": option(bool, None, "The level wraps around, so it tiles.", "--wrap/--no-wrap"),
    "kind": option(str, "NAME", "The kind of grid: square, hex, staggered or cube."),
    "stagger": option(str, "NAME", "Which lines are shifted: y-odd, y-even, x-odd or x-even."),
    "graph": option(Path, "FILE", "Cells and their edges, in place of a regular grid."),
    "mask": option(Path, "FILE", "The cells that exist; the rest are holes."),
    "model": option(str, "NAME", "How to learn rules: map, overlapping, adjacent or field."),
    "n": option(str, "N", "The side of a pattern, or WxH.  [default: 3]", "--n"),
    "symmetry": option(str, "K", "Learn rotated copies too: none, mirror, rotate, all, or 1 to 8."),
    "wrap_input": option(bool, None, "The example wraps around.", "--wrap-input/--no-wrap-input"),
    "ground": option(bool, None, "Keep the example's bottom and top.", "--ground/--no-ground"),
    "by_row": option(bool, None, "Keep patterns at their heights.", "--by-row/--no-by-row"),
    "tile_size": option(str, "PIXELS", "Cut the image into tiles of this side, or WxH."),
    "margin": option(int, "PIXELS", "With --tile-size: the border around the tiles."),
    "spacing": option(int, "PIXELS", "With --tile-size: the gap between the tiles."),
    "layers": option(str, "NAMES", "The layers to learn from, such as Ground,Trees."),
    "levels": option(str, "NAMES", "The levels of an LDtk project to learn from."),
    "legend": option(Path, "FILE", "A VGLC legend, whose words become tags."),
    "match_edges": option(
        bool, None, "Tiles touch where their pixels agree.", "--match-edges/--no-match-edges"
    ),
    "tolerance": option(float, "T", "With --match-edges: how far pixels may differ, 0 to 255."),
    "negative": option(Path, "FILE", "An example whose patterns or pairs must not appear."),
    "subset": option(str, "NAME", "A subset, Wang set or Godot terrain of the tileset."),
    "connected": option(str, "TILES", "Tiles or tags to keep connected, such as road,bridge."),
    "complete": option(Path, "LEVEL", "A partly drawn level to fill in. It sets the size."),
    "redo": option(str, "X,Y,W,H", "With --complete: a rectangle to regenerate."),
    "free": option(str, "TILE", "Marks the undrawn cells of --complete, or else of the example."),
}
_INPUT = "A problem file, an example (a map, picture or text) or a tileset."
_OUTPUTS = ("outputs", "output", "report", "route", "explain", "animate")  # parameters of commands
_SIDES = {"size": "64 or 64x48", "n": "3 or 3x2", "tile_size": "16 or 16x8"}  # with examples
_ANSWERS = {"count": "count", "marginals": "shares"}  # the key of a command's answer in its JSON


@dataclass(frozen=True)
class Source:
    """INPUT, the flags that describe the problem as keywords of `load`, and all the outputs."""

    path: Path
    flags: dict[str, Any]
    outputs: list[Path]

    def load(self, updates: Iterable[Path] = (), **more: Any) -> "Problem":
        """No output may replace a file that this reads, except the `updates`, edited in place."""
        from girih.api import load
        from girih.formats.ldtk.writing import project_files

        with files.recording_inputs() as inputs:
            problem = load(self.path, **self.flags, **more)
        updated = [*updates, *project_files(problem.palette)]
        files.require_spared([*inputs, self.path], self.outputs, updated)
        return problem

    @contextmanager
    def working(self) -> Iterator["OnProgress"]:
        """Show the block's progress, and name the input in its errors."""
        with progress() as report, files.naming(self.path):
            yield report


def problem_command(command: Callable[..., Exit]) -> Callable[..., None]:
    """A command from a function that takes a `Source` first and returns its exit status.

    If that has a default, INPUT may be left out.
    """

    @functools.wraps(command)
    def run(source: Path | None, **given: Any) -> None:
        try:
            flags = {name: given.pop(name) for name in _PROBLEM_FLAGS}
            parsed = {name: _parse(name, text) for name, text in flags.items() if text is not None}
            if source is None and parsed:
                raise InputError(f"--{next(iter(parsed)).replace('_', '-')} needs an INPUT")
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: tell(str(message))
                status = command(source and Source(source, parsed, _outputs(given)), **given)
            sys.stdout.flush()
        except (Exception, KeyboardInterrupt) as error:
            status = report_failure(
                error, given.get("as_json", False), _ANSWERS.get(command.__name__)
            )
        raise typer.Exit(status)

    first, *own = inspect.signature(command).parameters.values()
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _PROBLEM_FLAGS.items()
    ]
    argument = typer.Argument(metavar="[INPUT]" if first.default is None else "INPUT", help=_INPUT)
    parameters = [
        first.replace(name="source", annotation=Annotated[Path | None, argument]),
        *own,
        *shared,
    ]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _outputs(given: dict[str, Any]) -> list[Path]:
    outputs = [path for name in _OUTPUTS for path in listed(given.get(name))]
    files.require_distinct(outputs)
    may_be_folders = listed(given["outputs"]) if "count" in given else []
    for path in (path for path in outputs if path not in may_be_folders):
        files.require_writable(path)
    for first, second in permutations(outputs, 2):
        stem, _, ending = files.portable_name(first).rpartition(".")
        picture = re.escape(stem) + r"\.tiles(-[0-9]+)?\.png"
        if ending in ("tmx", "tmj") and re.fullmatch(picture, files.portable_name(second)):
            raise InputError(f"{second}: the map {first} may need this name for its tiles")
    return outputs


def listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def backend_options(pairs: list[str] | None, /, **options: Any) -> dict[str, Any]:
    """The settings of a run: `--option` flags over some others. A value is JSON, or else text."""
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals or key in ("self", "problem", "path", "on_progress", "on_frame"):
            raise InputError(f'--option must be a backend\'s KEY=VALUE, not "{pair}"')
        try:
            options[key] = json.loads(value)
        except json.JSONDecodeError:
            options[key] = value
    return options


def sides_in(text: str) -> int | list[int] | None:
    """A size such as 64 or 64x48 as numbers; None if the text is no size."""
    if not re.fullmatch(r"[0-9]{1,9}(\s*[xX×,]\s*[0-9]{1,9}){0,2}", text):
        return None
    numbers = [int(number) for number in re.findall("[0-9]+", text)]
    return numbers if len(numbers) > 1 else numbers[0]


def _parse(name: str, text: Any) -> Any:
    if example := _SIDES.get(name):
        if (sides := sides_in(text)) is None:
            raise InputError(f'--{name.replace("_", "-")} must be such as {example}, not "{text}"')
        return sides
    if name == "redo":
        if not re.fullmatch(r"-?[0-9]{1,9}(\s*,\s*-?[0-9]{1,9})+", text):
            raise InputError(f'--redo must be such as 8,4,16,16, not "{text}"')
        return [int(number) for number in text.split(",")]
    if name == "symmetry" and text.isdecimal():
        return int(text)
    if name in ("connected", "layers", "levels") and len(text) > 1:
        return [name.strip() or name for name in text.split(",")]
    return text
