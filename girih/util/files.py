"""Reading with errors that name the file, and writing that is all or nothing."""

import errno
import json
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from girih.errors import InputError, quoted
from girih.util import limits

Handler = TypeVar("Handler")
Node = TypeVar("Node")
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
    except UnicodeEncodeError as error:
        raise InputError(f"{prefix}{error.object[error.start]!a} is not a character") from None
    except OSError as error:
        raise InputError(f"{prefix}{error.strerror or error}") from None


def located(value: Any, folder: Path = Path()) -> Any:
    """A string as a path from a folder. A path object stands as it is, as does all else."""
    if isinstance(value, str):
        if "\0" in value:
            raise InputError(f"{value!r} is not a path")
        return folder / value
    return Path(value) if isinstance(value, os.PathLike) else value


def read_bytes(path: Path) -> bytes:
    limits.FILE_BYTES.check(path.stat().st_size, "the file")
    return path.read_bytes()


def read_text(path: Path) -> str:
    limits.FILE_BYTES.check(path.stat().st_size, "the file")
    return path.read_text(encoding="utf-8-sig")


def read_json(path: Path) -> Any:
    return read_tables(path, json.loads, "JSON")


def read_tables(path: Path, parse: Callable[[str], Any], language: str) -> Any:
    """The lists and dicts of a text file."""
    with naming(path):
        text = read_text(path)
        try:
            root = parse(text)
        except ValueError as error:
            raise InputError(f"cannot read the {language}: {error}") from None
        except RecursionError:
            raise limits.NESTING.refusal("the file") from None
        require_shallow(root, _containers_in)
    return root


def require_shallow(root: Node, children: Callable[[Node], Iterable[Node]]) -> None:
    """Refuse a tree that is too deep to be walked by recursion."""
    nodes = [root]
    for _ in range(limits.NESTING.most):
        nodes = [child for node in nodes for child in children(node)]
    if nodes:
        raise limits.NESTING.refusal("the file")


def _containers_in(node: Any) -> list[Any]:
    parts = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return [part for part in parts if isinstance(part, (dict, list))]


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
    own_folders = {path.with_suffix("") for path in contents}
    for folder in own_folders & {path.parent for path in contents}:
        with naming(folder):
            folder.mkdir(exist_ok=True)
    with drafting(contents) as drafts:
        for path, content in contents.items():
            with naming(path):
                drafts[path].write_bytes(content)


@contextmanager
def drafting(paths: Iterable[Path]) -> Iterator[dict[Path, Path]]:
    """For each path another to write to, which takes its place if the block ends well."""
    drafts = {}
    try:
        for path in paths:
            require_writable(path)
            drafts[path] = path.resolve().with_name(f".girih-{secrets.token_hex(8)}.tmp")
        yield drafts
        for path, draft in drafts.items():
            with naming(path):
                if path.exists():
                    draft.chmod(path.stat().st_mode)
        for path, draft in drafts.items():
            with naming(path):
                draft.replace(path.resolve())  # a link keeps pointing at the file
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
