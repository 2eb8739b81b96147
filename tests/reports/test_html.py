import pytest
from PIL import Image

from girih.reports import html
from tests.browser import open_page

PAGE = """{% extends "base.html" %}{% from "parts.html" import badge, picture %}
{% block title %}{{ name }}{% endblock %}
{% block content %}{{ badge(name, "good") }}{{ picture(image, name, 200) }}{% endblock %}"""


def test_a_page_stands_alone_and_shows_names_as_text(tmp_path):
    name = '<b>"día" & night</b>'
    template = html._environment().from_string(PAGE)
    text = template.render(name=name, image=Image.new("RGB", (4, 2), "#ff00ff"))
    (tmp_path / "page.html").write_text(text, encoding="utf-8")
    page = open_page(tmp_path / "page.html", width=400, height=700)
    assert page.title.startswith(name)
    assert page.text.count(name) == 2
    assert "b" not in page.tags
    assert (page.pictures, page.broken, page.links, page.overflows) == ([name], [], [], False)
    assert (200 * 100, (255, 0, 255)) in page.screenshot.getcolors(2**24)


@pytest.mark.parametrize(("size", "width"), [((48, 48), 192), ((800, 400), 200), ((1, 900), 1)])
def test_pictures_grow_by_whole_factors_and_shrink_to_fit(size, width):
    assert html.shown_width(Image.new("RGB", size), 200) == width
