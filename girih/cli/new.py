"""`girih new`."""

import re
import shutil
from pathlib import Path
from typing import Annotated

import typer

from girih.cli.flags import Json
from girih.cli.terminal import print_json, report_failure
from girih.errors import InputError, unknown
from girih.util.files import naming

_PACKAGE = Path(__file__).parents[1]
_COMMAND = re.compile(r"(girih generate|python) samples/[^\n\"]*")  # each sample shows its own


def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A sample, such as hamlet.")],
    folder: Annotated[
        Path | None, typer.Argument(metavar="[FOLDER]", help="Where to put it.  [default: NAME]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Copy one of the samples, and print the command that makes its level.

    \b
    Examples:
      girih new hamlet
      girih new quest levels/first
    """
    try:
        samples = _samples()
        if name not in samples:
            raise unknown("sample", name, samples)
        folder = folder or Path(name)
        _copy(samples[name], folder)
        command = _command(samples[name], folder)
        if as_json:
            print_json({"status": "copied", "folder": str(folder), "command": command})
        else:
            print(f"copied {name} to {folder}; make its level with\n{command}")
    except (Exception, KeyboardInterrupt) as error:
        raise typer.Exit(report_failure(error, as_json)) from None


def _samples() -> dict[str, Path]:
    """A wheel has them in the package, and a checkout beside it."""
    root = _PACKAGE / "samples" if (_PACKAGE / "samples").is_dir() else _PACKAGE.parent / "samples"
    folders = [*root.glob("*"), *root.glob("fields/*")]
    return {one.name: one for one in sorted(folders) if one.is_dir() and one.name != "fields"}


def _copy(sample: Path, folder: Path) -> None:
    files = [file for file in sorted(sample.rglob("*")) if file.is_file() and file.suffix != ".pyc"]
    copies = {folder / file.relative_to(sample): file for file in files}
    for copy in copies:
        if copy.exists() or copy.is_symlink():
            raise InputError(f"{copy} exists, so nothing was copied; name another folder")
    for copy, file in copies.items():
        with naming(copy):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _command(sample: Path, folder: Path) -> str:
    def moved(path: re.Match[str]) -> str:
        copy = (folder / Path(path[0]).name).as_posix()
        return copy if re.fullmatch(r"[\w./:-]+", copy) else f'"{copy}"'

    files = (file for file in sorted(sample.glob("*")) if file.suffix in (".toml", ".md", ".py"))
    shown = next(filter(None, (_COMMAND.search(file.read_text("utf-8")) for file in files)))
    return re.sub(r"samples/\S+", moved, shown[0])
