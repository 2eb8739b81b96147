"""Which members of a class are files. Tiled's JSON leaves that to the project that it lies in."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from girih.formats.links import linked
from girih.util.files import read_json


def type_members(root: Element, path: Path) -> None:
    """Give the members of classes their types. With no project, text that names a file is one."""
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
