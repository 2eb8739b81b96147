"""`samples.xml`, the list of jobs that Gumin's program runs, or Merrell's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from girih.errors import InputError, unknown
from girih.formats.xml_files import attribute, read_xml, truth
from girih.problem_file.loader import CUBE_SIDE, SAMPLE_SIDE, TILESET_SIDE

_ORDERS = {"Entropy": "entropy", "MRV": "fewest", "Scanline": "scanline"}
_SIDES = {"overlapping": SAMPLE_SIDE, "simpletiled": TILESET_SIDE, "tiledmodel": CUBE_SIDE}
_ATTRIBUTES = (
    *("name", "size", "width", "height", "periodic", "heuristic", "seed", "screenshots", "limit"),
    *("N", "symmetry", "periodicInput", "ground", "foundation", "subset", "textOutput"),
    *("blackBackground", "black"),  # the colour of undecided cells, of which a level has none
    *("length", "blockWidth", "blockLength", "blockHeight"),  # Merrell's; blocks steer his search
)


@dataclass(frozen=True)
class Job:
    source: Path
    flags: dict[str, Any]  # for `load`
    options: dict[str, Any]  # for `solve`
    seed: int | None
    levels: int
    endings: tuple[str, ...]
    notices: list[str]


def read_entries(path: Path) -> list[Element] | None:
    """The entries of a list of jobs, or None if the file is of another kind."""
    if path.suffix.lower() != ".xml" or (root := read_xml(path)).tag != "samples":
        return None
    return list(root)


def job_of(entry: Element, folder: Path) -> Job:
    if entry.tag not in _SIDES:
        raise unknown("element", entry.tag, _SIDES)
    name = attribute(entry, "name")
    side = _number(entry, "size", _SIDES[entry.tag])
    extents = ("width", "length" if "length" in entry.attrib else "height")
    flags: dict[str, Any] = {
        "size": [_number(entry, extent, side) for extent in extents],
        "wrap": truth(entry.get("periodic", "False")),
    }
    textual = truth(entry.get("textOutput", "False"))
    if entry.tag == "tiledmodel":
        places, textual = [f"samples/{name}"], True
        flags["size"] = [_number(entry, extent, side) for extent in ("width", "length", "height")]
        flags["wrap"] = [flags["wrap"], flags["wrap"], False]
    elif entry.tag == "overlapping":
        places = [f"samples/{name}.png", f"samples/{name}.bmp"]
        flags["n"], flags["symmetry"] = _number(entry, "N", 3), _number(entry, "symmetry", 8)
        flags["wrap_input"] = truth(entry.get("periodicInput", "True"))
        flags["ground"] = truth(entry.get("ground", entry.get("foundation", "False")))
    else:
        places = [f"tilesets/{name}.xml", f"samples/{name}/data.xml"]
        flags["subset"] = entry.get("subset")
    options = {}
    if (heuristic := entry.get("heuristic")) is not None:
        if heuristic not in _ORDERS:
            raise unknown("heuristic", heuristic, _ORDERS)
        options["order"] = _ORDERS[heuristic]
    notices = [
        f"passed over: {unknown('attribute', key, _ATTRIBUTES)}"
        for key in entry.attrib
        if key not in _ATTRIBUTES
    ]
    if "limit" in entry.attrib:
        notices.append("limit is passed over: girih writes only finished levels")
    return Job(
        source=folder / next((place for place in places if (folder / place).exists()), places[0]),
        flags=flags,
        options=options,
        seed=_number(entry, "seed", 0) % 2**32 if "seed" in entry.attrib else None,
        levels=_number(entry, "screenshots", 2),
        endings=(".png", ".txt") if textual else (".png",),
        notices=notices,
    )


def _number(entry: Element, name: str, default: int) -> int:
    try:
        return int(entry.get(name, default))
    except ValueError:
        raise InputError(f'{name} must be a whole number, not "{entry.get(name)}"') from None
