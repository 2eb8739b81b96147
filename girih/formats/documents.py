"""girih's own JSON files, each of which names the version of its format."""

from pathlib import Path
from typing import TypeVar

import msgspec

from girih.errors import InputError
from girih.util.files import naming, read_text

FORMAT_VERSION = 1

Kind = TypeVar("Kind")


class _Versioned(msgspec.Struct):
    format_version: int = FORMAT_VERSION


def read_document(path: Path, kind: type[Kind], what: str) -> Kind:
    with naming(path):
        try:
            version = msgspec.json.decode(text := read_text(path), type=_Versioned).format_version
            if version > FORMAT_VERSION:
                raise InputError(f"format version {version} needs a newer girih")
            return msgspec.json.decode(text, type=kind)
        except msgspec.MsgspecError as error:
            raise InputError(f"this is not {what}: {error}") from None
