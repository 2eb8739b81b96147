"""Files that other programs may change: noticing that, and never writing over it."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from girih.errors import InputError
from girih.util.files import naming, portable_name, require_spared, require_writable, write_files

Stamp = tuple[int, int, int] | None


class Watched:
    """It polls, which works alike on every system, and however an editor saves."""

    def __init__(self) -> None:
        self._stamps: dict[Path, Stamp] = {}
        self._latest: dict[Path, Stamp] = {}
        self._seen: dict[Path, bytes | None] = {}  # digests, since a save may change nothing
        # Digests of contents, by portable name:
        self._own: dict[str, bytes] = {}
        self._in_the_way: dict[str, bytes] = {}  # as they were when the user was asked

    def watch(self, paths: Iterable[Path]) -> None:
        for path in set(paths) - self._stamps.keys():
            self._stamps[path], self._seen[path] = _stamp(path), _digest_of(path)

    def own(self, contents: Mapping[Path, bytes]) -> None:
        """Note files that were read or written. `write` replaces them only if unchanged."""
        self.watch(contents)
        self._own |= {portable_name(path): _digest(content) for path, content in contents.items()}

    def changed(self) -> set[Path]:
        """The files that have changed, and have been at rest since the last call."""
        before, self._latest = self._latest, {path: _stamp(path) for path in self._stamps}
        resting = dict(self._latest.items() & before.items())
        saved = {path: _digest_of(path) for path in dict(resting.items() - self._stamps.items())}
        found = {path for path, digest in saved.items() if digest != self._seen[path]}
        self._stamps |= resting
        self._seen |= saved
        return found

    def write(
        self,
        contents: Mapping[Path, bytes],
        replace: bool,
        inputs: Iterable[Path],
        updated: Collection[Path] = (),
    ) -> None:
        """Write all or none. A file that is not its own is replaced only with `replace`.

        `inputs` and `updated` are as in `require_spared`.
        """
        old = {}
        for path in filter(Path.exists, contents):
            require_writable(path)
            with naming(path):
                old[path] = _digest(path.read_bytes())
        replaced = [path for path in old if old[path] != _digest(contents[path])]
        require_spared(inputs, replaced, updated)
        for path in replaced:
            name = portable_name(path)
            if self._own.get(name, old[path]) != old[path]:
                raise _changed(path)
            is_agreed = replace and self._in_the_way.get(name, old[path]) == old[path]
            if name not in self._own and not is_agreed:
                self._in_the_way[name] = old[path]
                raise FileExistsError(f"{path} exists")
        written = {path: contents[path] for path in contents if path in replaced or path not in old}
        write_files(written)
        self.own(contents)
        self._stamps |= {path: _stamp(path) for path in written}
        self._seen |= {path: _digest(content) for path, content in written.items()}


@contextmanager
def unchanged(paths: Iterable[Path]) -> Iterator[None]:
    """Raise after the block if another program has changed one of the files during it."""
    before = {path: _digest_of(path) for path in paths}
    yield
    for path, digest in before.items():
        if _digest_of(path) != digest:
            raise _changed(path)


def _changed(path: Path) -> InputError:
    return InputError(f"{path} has changed on disk, so it stays; choose another name")


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _digest_of(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return None


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
