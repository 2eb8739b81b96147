"""Reports as single HTML pages: no script, and nothing to fetch."""

import base64
from functools import cache
from typing import Any

import jinja2
from PIL.Image import Image

from girih.render.pictures import png_bytes
from girih.version import __version__


def render(template: str, **values: Any) -> str:
    """A page from a template in `templates/` that extends `base.html`. Values are escaped."""
    return _environment().get_template(template).render(values)


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def png_uri(image: Image) -> str:
    return data_uri(png_bytes(image), "image/png")


def shown_width(image: Image, side: int) -> int:
    """The width at which a picture fits a square. Small ones grow by a whole factor."""
    scale = side // max(image.size) or side / max(image.size)
    return max(round(image.width * scale), 1)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("girih.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"png_uri": png_uri, "shown_width": shown_width}
    environment.globals["version"] = __version__
    return environment
