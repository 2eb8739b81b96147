"""What a stored batch says of itself. It holds no timing, so equal batches have equal bytes."""

import hashlib
import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from girih.batches.tasks import Recipe
from girih.errors import InputError
from girih.models.tiles.palette import Palette
from girih.util.files import naming, read_text
from girih.version import __version__

FORMAT_VERSION = 1


class _Versioned(msgspec.Struct):
    format_version: int


class Manifest(_Versioned, kw_only=True):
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
        parts = problem.rules, problem.grid, problem.constraints, problem.potentials, recipe.options
        return cls(
            FORMAT_VERSION,
            girih_version=__version__,
            seed=recipe.seed,
            backend=recipe.backend,
            first=first,
            distinct=bool(distinct),
            formats=formats,
            scale=int(scale),
            size=list(map(int, problem.grid.size)),
            problem=hashlib.sha256(_encoded(parts)).hexdigest(),
            tile_names=list(problem.tile_names),
            time_limit=float(recipe.time_limit) if recipe.time_limit < np.inf else None,
        )

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        with naming(path):
            try:
                text = read_text(path)
                version = msgspec.json.decode(text, type=_Versioned).format_version
                if version > FORMAT_VERSION:
                    raise InputError(f"format version {version} needs a newer girih")
                return msgspec.json.decode(text, type=cls)
            except msgspec.MsgspecError as error:
                raise InputError(f"this is not the manifest of a batch: {error}") from None

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def require_same_levels(self, wanted: "Manifest") -> None:
        for key in self.__struct_fields__[: self.__struct_fields__.index("tile_names")]:
            if (stored := getattr(self, key)) != getattr(wanted, key):
                what = f"{key} {stored}, not {getattr(wanted, key)}"
                what = "another problem or other options" if key == "problem" else what
                raise InputError(f"this holds a batch made with {what}; choose another output")


def _encoded(value: Any) -> bytes:
    """The same bytes in every process, which pickle does not give."""
    return msgspec.msgpack.encode(value, enc_hook=_plain, order="deterministic")


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "O":
            return value.tolist()
        return value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, Palette):  # art is left out: levels are the same whatever their look
        return [(tile.name, tile.weight, tile.tags, tile.exits) for tile in value]
    if isinstance(value, os.PathLike):
        return Path(value).read_bytes()
    if callable(value):  # a user's check
        return _check_digest(value)
    return {key: part for key, part in vars(value).items() if key in type(value).__annotations__}


def _check_digest(function: Any) -> Any:
    """Its code and the numbers and names in it or closed over; not all that it may call."""
    if (code := getattr(function, "__code__", None)) is None:
        return type(function).__name__
    values = [*code.co_consts, *(cell.cell_contents for cell in function.__closure__ or ())]
    return (
        code.co_code,
        code.co_names,
        [repr(v) for v in values if isinstance(v, str | int | float)],
    )
