"""Reading with errors that name the file, and writing that is all or nothing."""

import errno
import gc
import json
import os
import secrets
import shutil
import stat
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from girih.errors import InputError, quoted
from girih.util import limits, signals

Handler = TypeVar("Handler")
AnyPath = str | os.PathLike[str]

_inputs: ContextVar[set[Path]] = ContextVar("inputs")


@contextmanager
def naming(subject: Path | str | None) -> Iterator[None]:
    """Turn what goes wrong with a file, or a part of one, into an error that names it."""
    prefix = "" if subject is None else f"{subject}: "
    try:
        yield
    except InputError as error:
        raise InputError(prefix + str(error).removeprefix(prefix)) from None
    except UnicodeDecodeError:
        raise InputError(f"{prefix}this is not UTF-8 text; save it as that") from None
    except UnicodeEncodeError as error:
        raise InputError(f"{prefix}{error.object[error.start]!a} is not a character") from None
    except OSError as error:
        raise InputError(f"{prefix}{error.strerror or error}") from None


def located(value: Any, folder: Path = Path()) -> Any:
    """A string becomes a path relative to `folder`. Any other value is returned unchanged."""
    if isinstance(value, str):
        if "\0" in value:
            raise InputError(f"{value!r} is not a path")
        return folder / value
    return Path(value) if isinstance(value, os.PathLike) else value


@contextmanager
def recording_inputs() -> Iterator[set[Path]]:
    """The files that the block reads."""
    token = _inputs.set(set())
    try:
        yield _inputs.get()
    finally:
        _inputs.reset(token)


def as_input(path: Path) -> Path:
    """Every reader passes its path through here, so that no output takes the file's place."""
    _inputs.get(set()).add(path)
    return path


def read_bytes(path: Path) -> bytes:
    limits.FILE_BYTES.check(as_input(path).stat().st_size, "the file")
    return path.read_bytes()


def read_text(path: Path) -> str:
    limits.FILE_BYTES.check(as_input(path).stat().st_size, "the file")
    return path.read_text(encoding="utf-8-sig")


def read_json(path: Path) -> Any:
    return read_tables(path, _parse_json, "JSON")


def _parse_json(text: str) -> Any:
    import msgspec

    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:  # the slower parser takes NaN, and gives the line of a mistake
        return json.loads(text)


def read_tables(path: Path, parse: Callable[[str], Any], language: str) -> Any:
    """The lists and dicts of a text file, if they are shallow enough to walk by recursion."""
    with naming(path):
        text = read_text(path)
        try:
            root = parse(text)
        except ValueError as error:
            raise InputError(f"cannot read the {language}: {error}") from None
        except RecursionError:
            raise limits.NESTING.refusal("the file") from None
        nodes = [root]
        for _ in range(limits.NESTING.most):
            nodes = gc.get_referents(*nodes)  # all their items, without a loop in Python
        if any(isinstance(node, dict | list) for node in nodes):
            raise limits.NESTING.refusal("the file")
    return root


def by_ending(table: Mapping[str, Handler], path: Path, verb: str) -> Handler:
    """The entry of a table for the ending of a file's name."""
    for ending, handler in table.items():
        if path.name.lower().endswith(ending):
            return handler
    what = f'"{path.suffix}" files' if path.suffix else "a file without an ending"
    raise InputError(f"{path}: cannot {verb} {what}; use one of {quoted(table, most=30)}")


def require_writable(path: Path) -> None:
    """Check an output before the search, so that a long one is not wasted."""
    with naming(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            if not stat.S_ISREG(path.stat().st_mode):
                raise InputError("this is a folder" if path.is_dir() else "this is no plain file")
        folder = _target(path).parent
        if not folder.is_dir():
            raise InputError(f"there is no folder {folder}")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(os.strerror(errno.EACCES))


def is_same_file(first: Path, second: Path) -> bool:
    """Whether both exist, and are one file."""
    try:
        return first.samefile(second)
    except OSError:
        return False


def require_spared(
    inputs: Iterable[Path], outputs: Iterable[Path], updated: Collection[Path] = ()
) -> None:
    """No output may replace an input, unless that is one of those which are `updated` in place."""
    for path, output in product(inputs, outputs):
        if is_same_file(path, output) and not any(is_same_file(path, one) for one in updated):
            raise InputError(f"{output}: this output would replace an input; choose another name")


def portable_name(path: Path) -> str:
    """The same for two paths that lead to one file on Windows or macOS, even if it is not there."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()


def require_distinct(outputs: Iterable[Path]) -> None:
    taken: dict[object, Path] = {}
    for path in outputs:
        keys: list[object] = [portable_name(path)]
        with suppress(OSError):
            if (status := path.stat()).st_nlink > 1:
                keys.append((status.st_dev, status.st_ino))
        for key in keys:
            if key in taken:
                other = "" if taken[key] == path else f", as {taken[key]}"
                raise InputError(f"{path}: another output has this name{other}")
            taken[key] = path


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all files in full before any takes the place of an older one.

    If `game.ldtk` comes with files in `game/`, that folder is made.
    """
    if len(contents) > 1:  # two maps may need one picture, and spell its path differently
        once = {(os.path.realpath(path), content): path for path, content in contents.items()}
        contents = {path: contents[path] for path in once.values()}
    own_folders = {path.with_suffix("") for path in contents} & {path.parent for path in contents}
    with ExitStack() as undo:
        for folder in own_folders:
            with naming(folder), suppress(FileExistsError):
                folder.mkdir()
                undo.callback(_remove_if_empty, folder)
        with replacing(contents) as temporaries:
            for path, content in contents.items():
                with naming(path):
                    temporaries[path].write_bytes(content)
        undo.pop_all()


@contextmanager
def replacing(paths: Iterable[Path]) -> Iterator[dict[Path, Path]]:
    """A temporary file for each path. After the block they replace the paths: all, or none."""
    paths = list(paths)
    for path in paths:
        require_writable(path)
    if len(paths) > 1:
        require_distinct(paths)
    targets = {path: _target(path.absolute()) for path in paths}
    temporaries = {path: _temporary(target) for path, target in targets.items()}
    backups: dict[Path, Path] = {}
    with signals.unwinding():
        try:
            yield temporaries
            old = {path: path.stat() for path in paths if path.exists()}
            # The last to be replaced needs no backup, so that is the largest.
            paths.sort(key=lambda path: old[path].st_size if path in old else -1)
            for path, status in old.items():
                with naming(path):
                    temporaries[path].chmod(status.st_mode)
                    if path != paths[-1]:
                        backups[path] = _temporary(targets[path])
                        shutil.copyfile(path, backups[path])
                        shutil.copystat(path, backups[path])
            with signals.deferred(), ExitStack() as undo:
                for path in paths:
                    with naming(path):  # Windows refuses if another program has the file open
                        temporaries[path].replace(targets[path])
                    if path in backups:
                        undo.callback(backups[path].replace, targets[path])
                    else:
                        undo.callback(targets[path].unlink)
                undo.pop_all()
            temporaries = {}
        finally:
            for temporary in (*temporaries.values(), *backups.values()):
                with suppress(OSError):
                    temporary.unlink()


def _target(path: Path) -> Path:
    """The file to replace. For a symbolic link, that is the file that it points at."""
    return path.resolve() if path.is_symlink() else path


def _temporary(beside: Path) -> Path:
    return beside.with_name(f".girih-{secrets.token_hex(8)}.tmp")


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
