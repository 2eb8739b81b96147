"""How large an input may be. Each limit is checked before the memory for it is taken."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from girih.errors import InputError

_SURELY_FITS = 2**27  # bytes
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class Limit(NamedTuple):
    most: int
    unit: str

    def check(self, count: int, subject: str, advice: str = "") -> None:
        if count > self.most:
            raise self.refusal(subject, advice)

    def refusal(self, subject: str, advice: str = "") -> InputError:
        message = f"{subject} is over the limit of {self.most:,} {self.unit}"
        return InputError(f"{message}; {advice}" if advice else message)


CELLS = Limit(2**26, "cells")
TILES = Limit(2**14, "tiles")
PATTERNS = Limit(2**20, "patterns")
PATTERN_SIZE = Limit(2**12, "cells in a pattern")
PATTERN_CELLS = Limit(2**27, "cells in all patterns")
CHOICES = Limit(2**36, "cells times patterns")
IMAGE_PIXELS = Limit(2**26, "pixels")
DRAWN_PIXELS = Limit(2**29, "pixels")
ART_PIXELS = Limit(2**28, "pixels in all tiles")
TILESET_TILES = Limit(2**20, "tiles in a tileset")
VOXELS = Limit(2**28, "voxels")
FILE_BYTES = Limit(2**29, "bytes")
NESTING = Limit(100, "levels of nesting")


def require_memory(size: float, subject: str, advice: str = "") -> None:
    """Refuse work that needs more bytes than the machine has, however many are free just now."""
    if size > _SURELY_FITS and size > (most := machine_memory()):
        message = f"{subject} needs about {size / 1e9:,.1f} GB of memory"
        message += f", and this machine allows {most / 1e9:,.1f} GB"
        raise InputError(f"{message}; {advice}" if advice else message)


@cache
def machine_memory() -> int:
    """The bytes that it has, or the fewer that a container or `ulimit -v` allows."""
    import psutil

    sizes = [psutil.virtual_memory().total]
    if sys.platform == "linux":
        sizes.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
        with suppress(OSError, ValueError):
            sizes.append(int(_CONTAINER_LIMIT.read_bytes()))
    return min(size for size in sizes if size > 0)
