"""How large an input may be. Each limit is checked before the memory for it is taken."""

from typing import NamedTuple

from girih.errors import InputError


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
