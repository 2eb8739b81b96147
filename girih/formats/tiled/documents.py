"""A Tiled file as an XML tree. In memory its paths are absolute, so it can be saved anywhere."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from xml.etree.ElementTree import Element, indent, tostring

from girih.errors import InputError
from girih.formats.links import link_from, linked
from girih.formats.tiled.classes import type_members
from girih.formats.tiled.json_form import element_of, table_of
from girih.formats.xml_files import read_xml
from girih.util.files import naming, read_json

MAP_ENDINGS, TILESET_ENDINGS = (".tmx", ".tmj"), (".tsx", ".tsj")

_JSON_ENDINGS = (".tmj", ".tsj", ".json")
_LINKS = {"tileset": "source", "image": "source", "object": "template", "export": "target"}
_ADDRESS = re.compile(r"(\w\w+)?:")  # a URL or one of Tiled's own resources; not a drive


def kind_of(path: Path) -> str | None:
    """Whether a file is Tiled's "map" or "tileset". It may have saved either as plain .json."""
    ending = path.suffix.lower()
    if ending == ".json":
        return _kind_of_table(read_json(path))
    return "map" if ending in MAP_ENDINGS else "tileset" if ending in TILESET_ENDINGS else None


def read_document(path: Path, tag: str) -> Element:
    """The root of a file, which must be a "map" or a "tileset"."""
    with naming(path):
        root = _from_json(path) if path.suffix.lower() in _JSON_ENDINGS else read_xml(path)
        if root.tag != tag:
            raise InputError(f"this is not a Tiled {tag}")
        for element, key in _links(root):
            element.set(key, str(linked(element.attrib[key], path.parent)))
    return root


def document_bytes(root: Element, path: Path) -> bytes:
    root = deepcopy(root)
    for element, key in _links(root):
        element.set(key, link_from(path, Path(element.attrib[key])))
    if path.suffix.lower() in _JSON_ENDINGS:
        return json.dumps(table_of(root), ensure_ascii=False).encode() + b"\n"
    indent(root, " ")
    content: bytes = tostring(root, "UTF-8", xml_declaration=True)
    if control := re.search(rb"[\0-\x08\x0b\x0c\x0e-\x1f]", content):
        raise InputError(f"XML cannot hold the character {control[0].decode()!r}; save as .tmj")
    return content + b"\n"


def _kind_of_table(table: object) -> str | None:
    if not isinstance(table, dict) or "tilewidth" not in table:
        return None
    return "map" if "layers" in table else "tileset"


def _from_json(path: Path) -> Element:
    table = read_json(path)
    try:
        root = element_of(table, _kind_of_table(table) or "other")
        type_members(root, path)
        return root
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"this is not JSON as Tiled writes it: {error!r}") from None


def _links(root: Element) -> Iterator[tuple[Element, str]]:
    """Each attribute that names a file."""
    for element in root.iter():
        is_file = element.tag in ("property", "item") and element.get("type") == "file"
        key = "value" if is_file else _LINKS.get(element.tag, "")
        if element.get(key) and not _ADDRESS.match(element.attrib[key]):
            yield element, key
