"""A Tiled file as an XML tree. In memory its paths are absolute, so it can be saved anywhere."""

import json
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from girih.errors import InputError
from girih.formats.links import link_from, linked
from girih.formats.stacks import expecting_form
from girih.formats.tiled.json_form import element_of, table_of
from girih.formats.xml_files import read_xml
from girih.util.files import naming, read_json

MAP_ENDINGS, TILESET_ENDINGS = (".tmx", ".tmj"), (".tsx", ".tsj")

_JSON_ENDINGS = (".tmj", ".tsj", ".tj", ".json")
_LINKS = {"tileset": "source", "image": "source", "object": "template", "export": "target"}
_ADDRESS = re.compile(r"(\w\w+)?:")  # a URL or one of Tiled's own resources; not a drive


def kind_of(path: Path) -> str | None:
    """Whether a file is Tiled's "map" or "tileset". It may have saved either as plain .json."""
    ending = path.suffix.lower()
    if ending == ".json":
        return _kind_of_table(read_json(path))
    return "map" if ending in MAP_ENDINGS else "tileset" if ending in TILESET_ENDINGS else None


def read_document(path: Path, tag: str) -> Element:
    """The root of a file, which must be a "map", a "tileset" or a "template"."""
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
    with expecting_form(path, "JSON as Tiled writes it"):
        table = read_json(path)
        other = "template" if isinstance(table, dict) and "object" in table else "other"
        root = element_of(table, _kind_of_table(table) or other)
        _type_members(root, path)
    return root


def _type_members(root: Element, path: Path) -> None:
    """Give the members of classes their types, which Tiled's JSON leaves to the project.

    With no project, text that names a file is one.
    """
    if values := root.findall(".//*[@type='class']"):
        classes = _project_classes(path)
        for value in values:  # outer ones first, which say of what class the inner ones are
            declared = classes.get(value.get("propertytype", ""), {})
            for member in value.iterfind("properties/property"):
                if (said := declared.get(member.attrib["name"])) is not None:
                    member.set("type", said["type"])
                    if "propertyType" in said:
                        member.set("propertytype", said["propertyType"])
                elif member.get("type") == "string" and _is_file(member.attrib["value"], path):
                    member.set("type", "file")


def _project_classes(path: Path) -> Mapping[str, Mapping[str, Any]]:
    """The members of each class of the nearest project."""
    projects = (
        project
        for folder in path.absolute().parents
        for project in sorted(folder.glob("*.tiled-project"))
    )
    project = next(projects, None)
    return {
        entry["name"]: {member["name"]: member for member in entry.get("members", ())}
        for entry in (read_json(project).get("propertyTypes", ()) if project else ())
    }


def _is_file(text: str, path: Path) -> bool:
    try:
        return linked(text, path.parent).is_file()
    except (OSError, ValueError):  # no file could have that name
        return False


def _links(root: Element) -> Iterator[tuple[Element, str]]:
    """Each attribute that names a file."""
    for element in root.iter():
        is_file = element.tag in ("property", "item") and element.get("type") == "file"
        key = "value" if is_file else _LINKS.get(element.tag, "")
        if element.get(key) and not _ADDRESS.match(element.attrib[key]):
            yield element, key
