"""Files that the user drops. Readers take paths, so they lie in a temporary folder."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

import girih

MOST_BYTES = 2**26
MOST_FILES = 5000
_DEPTH = ["maps"] * 6  # room for a map's "../../tiles/sheet.png"
# A file that names others comes before them.
_FIRST = (".toml", ".tmx .tmj .ldtk .tscn", ".tsx .tsj .tres .xml", ".json", ".txt .csv .npy")
_UNSAFE = re.compile(r'[\x00-\x1f\\:*?"<>|]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)


class Drop:
    """Some files that belong together. More may come, since a browser gives only those dropped."""

    def __init__(self, root: Path) -> None:
        self.root, self._files = root, dict[str, Path]()
        self._bytes = 0

    def add(self, files: Mapping[str, bytes]) -> None:
        size = self._bytes + sum(map(len, files.values()))
        if size > MOST_BYTES or len(self._files) + len(files) > MOST_FILES:
            raise girih.InputError(
                f"the studio takes at most {MOST_FILES:,} files of {MOST_BYTES >> 20} MB in all; "
                "start it with the file's name instead"
            )
        for name in files:
            if not all(part and not _UNSAFE.search(part) for part in name.split("/")):
                raise girih.InputError(f'"{name}" is not a name that a file can have everywhere')
        self._bytes = size
        for name, content in files.items():
            self._files[name] = _written(self.root.joinpath(*_DEPTH, name), content)

    def choices(self, endings: Iterable[str]) -> dict[str, Path]:
        """The files that may be the one to open."""
        for group in (*map(str.split, _FIRST), list(endings)):
            found = {
                name: path for name, path in self._files.items() if path.suffix.lower() in group
            }
            if found:
                return dict(sorted(found.items()))
        raise girih.InputError(f"girih reads none of these files; it reads {' '.join(endings)}")

    def supply(self, missing: Iterable[Path]) -> bool:
        """Copy dropped files, found by name, to some missing paths. False if none was found."""
        supplied = False
        for path in missing:
            named = [name for name in self._files if _key(name) == _key(path.name)]
            if named and path.is_relative_to(self.root):
                best = max(named, key=lambda name: _shared_ending(PurePosixPath(name), path))
                _written(path, self._files[best].read_bytes())
                supplied = True
        return supplied

    def answers(self, names: Iterable[str], missing: Iterable[Path]) -> bool:
        """Whether some files are among those that were missing."""
        return not {_key(path.name) for path in missing}.isdisjoint(map(_key, names))


def _key(name: str) -> str:
    return PurePosixPath(name).name.casefold()


def _shared_ending(name: PurePosixPath, path: Path) -> int:
    return sum(mine == its for mine, its in zip(name.parts[::-1], path.parts[::-1], strict=False))


def _written(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path
