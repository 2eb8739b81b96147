"""The keys of a region that name files. Constraints and scores share them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from girih.formats.levels.registry import read_level, read_mask
from girih.models.topology.regions import Within
from girih.problem_file.schema import convert
from girih.util.files import located, naming


def with_region_read(entry: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The keys that an entry gives, with `mask` and `within` read in."""
    table = {key: value for key, value in entry.items() if value is not None}
    if "mask" in table:
        table["mask"] = read_mask(located(table["mask"], folder))
    if "within" in table:
        with naming("within"):
            within = convert(table["within"], Within)
            table["within"] = Within(read_level(located(within.level, folder)), within.tiles)
    return table
