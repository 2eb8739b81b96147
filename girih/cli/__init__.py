"""The command line: flags in, one library call, text out.

These modules import the library only inside their functions, so that `--help` is quick.
"""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from girih.cli.compare import compare
from girih.cli.count import count
from girih.cli.export import export
from girih.cli.flags import problem_command
from girih.cli.generate import generate
from girih.cli.inspect import inspect
from girih.cli.lint import lint
from girih.cli.marginals import marginals
from girih.cli.start import new, studio
from girih.cli.terminal import Exit, print_json, report_failure
from girih.cli.verify import verify
from girih.cli.world import world
from girih.util import signals
from girih.version import __version__

_UsageError: Any = typer.BadParameter.__base__  # typer does not export it


class _Command(TyperCommand):
    """With `--json`, bad usage gets its JSON object too."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        as_json = "--json" in args  # parsing empties the list
        try:
            return super().parse_args(ctx, args)
        except _UsageError as error:
            if as_json:
                print_json({"status": "error", "message": error.format_message()})
            raise


app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for command in (generate, studio, inspect, verify, export, count, compare, lint, marginals, world):
    app.command(cls=_Command)(problem_command(command))
app.command(cls=_Command)(new)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"girih {__version__}")
        raise typer.Exit


@app.callback()
def _girih(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Generate tile levels and textures from examples, tilesets and constraints.

    \b
    Examples:
      girih generate rooms.png --size 64x48 -o level.png
      girih inspect Knots.xml --subset Standard
      girih verify dungeon.toml level.json

    Exit status: 0 done, 1 the answer is no, 2 bad usage or input, 3 a limit was reached,
    4 a crash, 130 interrupted, 141 a broken pipe.
    """


def main() -> None:
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # it was closed
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    sys.unraisablehook = signals.raise_again
    # Importing numba makes many objects that live to the end: searching them for garbage,
    # then and again at exit, is a large part of a small run. So the first search comes late.
    gc.set_threshold(1_000_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(100_000))
    # Or the idle threads of numpy and scipy spin on every core while the rest is imported.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    status = _run()
    gc.freeze()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again, print a traceback and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


def _run() -> Any:
    """The exit status. Python and typer would both use 1 for a failure."""
    try:
        return app(prog_name="girih", windows_expand_args=False)
    except SystemExit as exit:
        if exit.code == Exit.NO and not isinstance(exit.__context__, typer.Exit | None):
            return report_failure(exit.__context__, as_json=False)
        return exit.code
    except (Exception, KeyboardInterrupt) as error:
        return report_failure(error, as_json=False)
