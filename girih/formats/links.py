"""The paths by which an editor's file names other files.

Editors take ".." out of a path by its text, while games leave that to the system, which follows
symbolic links first. What is written here leads to the same file either way.
"""

import os
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from girih.util.files import located
from girih.util.words import numbered


def linked(link: str, folder: Path) -> Path:
    """The absolute path of what a file in a folder names. Symbolic links stay in it."""
    path: Path = located(link, folder.absolute())
    return _by_text(path) if _by_text(path).exists() else path


def link_from(file: Path, target: Path) -> str:
    """A relative path from `file` to `target`, or an absolute one if none suits both readings."""
    folder = file.parent.absolute()
    if target.is_relative_to(folder):
        return target.relative_to(folder).as_posix()
    real = os.path.realpath
    for end, start in ((target, folder), (real(target), real(folder))):
        with suppress(ValueError):  # on another drive
            link = Path(os.path.relpath(end, start))
            if real(folder / link) == real(_by_text(folder / link)) == real(target):
                return link.as_posix()
    return Path(real(target)).as_posix()


def place_for(
    content: bytes, file: Path, ending: str, word: str = "tiles", taken: Container[Path] = ()
) -> Path:
    """The first of `NAME.tiles.png`, `NAME.tiles-2.png`, ... that is free or has this content."""
    beside = (file.resolve() if file.is_symlink() else file).with_name
    places = (beside(stem + ending) for stem in numbered(f"{file.stem}.{word}", "-"))
    free = (place for place in places if place not in taken)
    return next(place for place in free if not place.exists() or place.read_bytes() == content)


def _by_text(path: Path) -> Path:
    return Path(os.path.normpath(path))
