"""What a stored batch says of itself. It holds no timing, so equal batches have equal bytes."""

from pathlib import Path

import msgspec
import numpy as np

from girih.batches.digest import digest_of
from girih.batches.tasks import Recipe
from girih.errors import InputError
from girih.formats.documents import FORMAT_VERSION, read_document
from girih.version import __version__


class Manifest(msgspec.Struct, kw_only=True):
    format_version: int
    girih_version: str
    seed: int
    backend: str
    first: int
    distinct: bool
    formats: list[str]
    scale: int
    size: list[int]
    problem: str  # a digest of it, and of the backend's options
    tile_names: list[str]
    time_limit: float | None  # null is no limit
    levels: int | None = None  # null until a run has come to its end
    exhausted: bool = False

    @classmethod
    def of(
        cls, recipe: Recipe, first: int, distinct: bool, formats: list[str], scale: int
    ) -> "Manifest":
        problem = recipe.problem
        return cls(
            format_version=FORMAT_VERSION,
            girih_version=__version__,
            seed=recipe.seed,
            backend=recipe.backend,
            first=first,
            distinct=bool(distinct),
            formats=formats,
            scale=int(scale),
            size=list(map(int, problem.grid.size)),
            problem=digest_of(recipe),
            tile_names=list(problem.tile_names),
            time_limit=float(recipe.time_limit) if recipe.time_limit < np.inf else None,
        )

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        return read_document(path, cls, "the manifest of a batch")

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    @property
    def is_of_this_version(self) -> bool:
        return self.girih_version == __version__

    def require_same_levels(self, wanted: "Manifest") -> None:
        keys = ["seed", "backend", "first", "distinct", "formats", "scale", "size"]
        for key in [*keys, "problem" if self.is_of_this_version else "tile_names"]:
            if (stored := getattr(self, key)) != getattr(wanted, key):
                what = f"{key} {stored}, not {getattr(wanted, key)}"
                what = what if key in keys else "another problem or other options"
                raise InputError(f"this holds a batch made with {what}; choose another output")
