"""Reading with errors that name the file, and writing that is all or nothing."""

import errno
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from girih.errors import InputError, quoted

Handler = TypeVar("Handler")
AnyPath = str | os.PathLike[str]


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
    except OSError as error:
        raise InputError(f"{prefix}{error.strerror or error}") from None


def located(value: Any, folder: Path = Path()) -> Any:
    """A string as a path from a folder. A path object stands as it is, as does all else."""
    if isinstance(value, str):
        if "\0" in value:
            raise InputError(f"{value!r} is not a path")
        return folder / value
    return Path(value) if isinstance(value, os.PathLike) else value


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def read_json(path: Path) -> Any:
    with naming(path):
        try:
            return json.loads(read_text(path))
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"cannot read the JSON: {error}") from None


def link_from(file: Path, target: Path) -> str:
    """How one file refers to another: by a relative path, unless it is on another drive."""
    try:
        return Path(os.path.relpath(target, file.parent.resolve())).as_posix()
    except ValueError:
        return target.as_posix()


def by_ending(table: Mapping[str, Handler], path: Path, verb: str) -> Handler:
    """The entry of a table for the ending of a file's name."""
    for ending, handler in table.items():
        if path.name.lower().endswith(ending):
            return handler
    what = f'"{path.suffix}" files' if path.suffix else "a file without an ending"
    raise InputError(f"{path}: cannot {verb} {what}; use one of {quoted(table, most=30)}")


def require_writable(path: Path) -> None:
    """Refuse now what would fail after a long search."""
    with naming(path):
        if path.is_dir():
            raise InputError("this is a folder")
        if not path.parent.is_dir():
            raise InputError(f"there is no folder {path.parent}")
        if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(os.strerror(errno.EACCES))


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all files in full before any takes the place of an older one.

    A file may bring others in a folder of its own name, which is then made.
    """
    drafts = {}
    own_folders = {path.with_suffix("") for path in contents}
    try:
        for path, content in contents.items():
            if path.parent in own_folders:
                with naming(path.parent):
                    path.parent.mkdir(exist_ok=True)
            require_writable(path)
            drafts[path] = draft = path.resolve().with_name(f".girih-{secrets.token_hex(8)}.tmp")
            with naming(path):
                draft.write_bytes(content)
                if path.exists():
                    draft.chmod(path.stat().st_mode)
        for path, draft in drafts.items():
            with naming(path):
                draft.replace(path.resolve())  # a link keeps pointing at the file
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
