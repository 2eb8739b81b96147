"""What the editors' formats have in common when they read and write objects."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from girih.formats.links import place_for
from girih.formats.saved import Notice
from girih.models.objects import Object
from girih.models.tiles.palette import Palette
from girih.render.pictures import png_bytes

LACKING = "new levels lack some objects"
CLEARED = "references with nothing to refer to were cleared"

_APART = "object "
_MOST_LISTED = 8


def named_apart(objects: Iterable[Object], palette: Palette) -> tuple[Object, ...]:
    """An editor's objects. One whose name is a tile's or a tag too becomes "object NAME"."""
    return tuple(
        replace(one, name=_APART + one.name) if palette.knows(one.name) else one for one in objects
    )


def editor_name(one: Object) -> str:
    """The name that it has in an editor."""
    return one.name if one.origin is None else one.name.removeprefix(_APART)


def look_of(one: Object) -> object:
    """Equal for objects of one name that are drawn the same."""
    return editor_name(one), None if one.art is None else (one.art.shape, one.art.tobytes())


class Changes(NamedTuple):
    """What must be done to a file's objects."""

    staying: list[tuple[Object, Object]]  # each as it was and as it is to be, perhaps elsewhere
    going: list[Object]
    new: list[Object]


def changes(drawn: Sequence[Object], wanted: Sequence[Object] | None) -> Changes:
    """How to turn a file's objects into a level's. If `wanted` is None, all stay."""
    new = dict(enumerate(drawn if wanted is None else wanted))
    going, staying = dict(enumerate(drawn)), []
    keys: list[Callable[[Object], Hashable]] = [
        lambda one: id(one.origin),
        lambda one: (editor_name(one), *one.position, repr(one.properties)),
    ]
    for key in keys:
        waiting = defaultdict(list)
        for at, one in new.items():
            waiting[key(one)].append(at)
        for at, one in list(going.items()):
            if twins := waiting[key(one)]:
                staying.append((going.pop(at), new.pop(twins.pop(0))))
    return Changes(staying, list(going.values()), list(new.values()))


def has_picture(one: Object) -> bool:
    """Art of one pixel is just the colour of a marker."""
    return one.art is not None and one.art.size > 4


def notify(lead: str, counts: Mapping[str, int]) -> None:
    """One notice, such as "LEAD: 3 doors; 1 key", unless nothing was counted."""
    if said := [f"{number} {what}" for what, number in Counter(counts).most_common()]:
        more = [f"{len(said) - _MOST_LISTED} more kinds"] * (len(said) > _MOST_LISTED)
        warnings.warn(f"{lead}: {'; '.join(said[:_MOST_LISTED] + more)}", Notice, stacklevel=1)


def picture_beside(path: Path, name: str, image: Image.Image, files: dict[Path, bytes]) -> Path:
    """Add a picture to the files of an output, and give its absolute path."""
    word, content = "_".join(re.findall(r"\w+", name.lower()))[:40], png_bytes(image)
    files[place := place_for(content, path, ".png", word or "object", files)] = content
    return place.absolute()
