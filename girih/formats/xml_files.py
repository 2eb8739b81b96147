"""XML files, and their attributes as the values that they stand for."""

import math
import re
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from girih.errors import InputError
from girih.util import limits
from girih.util.files import naming, read_bytes


def read_xml(path: Path) -> Element:
    with naming(path):
        content = read_bytes(path)
        try:
            root: Element = ElementTree.fromstring(content)
        except (ParseError, DefusedXmlException, LookupError, ValueError) as error:
            raise InputError(f"cannot read the XML: {error}") from None
        nodes = [root]
        for _ in range(limits.NESTING.most):
            nodes = [child for node in nodes for child in node]
        if nodes:
            raise limits.NESTING.refusal("the file")
    return root


def attribute(element: Element, name: str) -> str:
    if name not in element.attrib:
        raise InputError(f"a <{element.tag}> has no {name}")
    return element.attrib[name]


def texts(**values: object) -> dict[str, str]:
    """Values as attributes."""
    return {name: str(value) for name, value in values.items()}


def truth(text: str) -> bool:
    """A boolean attribute. Older files have numbers."""
    word = text.strip().lower()
    if word not in ("true", "false") and not re.fullmatch("-?[0-9]{1,20}", word):
        raise InputError(f'"{text}" must be True or False')
    return word == "true" or (word != "false" and int(word) != 0)


def number(element: Element, name: str, default: float | None = None) -> float:
    if default is not None and name not in element.attrib:
        return default
    text = attribute(element, name)
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f'the {name} of a <{element.tag}> must be a number, not "{text}"')
    return value


def whole(
    element: Element, name: str, default: int | None = None, least: int = 0, most: int = 2**32 - 1
) -> int:
    value = number(element, name, default)
    if value % 1 or not least <= value <= most:
        raise InputError(f"the {name} of a <{element.tag}> cannot be {value:g}")
    return int(value)
