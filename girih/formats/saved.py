"""What a writer is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from girih.models.level import Level


class Notice(UserWarning):
    """What a user should know about a file that was read or written."""


@dataclass(frozen=True)
class Saved:
    level: Level
    origin: Mapping[str, Any] = field(default_factory=dict)  # version, backend and seed
    scale: int = 1

    @property
    def notes(self) -> dict[str, str]:
        """The origin as properties for an editor. They are text, since a seed has 64 bits."""
        entries = self.origin.items()
        return {f"girih_{key.removeprefix('girih_')}": str(value) for key, value in entries}
