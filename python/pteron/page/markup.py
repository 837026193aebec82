"""Building HTML and SVG as a tree, so that text from a model stays text."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

Content = Element | str | int


def tag(name: str, /, *content: Content, **attributes: object) -> Element:
    """In an attribute's name `_` stands for `-`, and is dropped at the end."""
    element = Element(name, {key.rstrip("_").replace("_", "-"): _attribute(x) for key, x in attributes.items()})
    for item in content:
        if isinstance(item, Element):
            element.append(item)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + _text(item)
        else:
            element.text = (element.text or "") + _text(item)
    return element


def table(headers: Sequence[str], rows: Iterable[Sequence[Content]]) -> Element:
    """A header that starts with `>` is of a column of numbers."""
    kinds = ["number" if header.startswith(">") else "text" for header in headers]

    def row(name: str, cells: Iterable[Content]) -> Element:
        return tag("tr", *(tag(name, cell, class_=kind) for cell, kind in zip(cells, kinds, strict=True)))

    return tag("table", row("th", (header.lstrip(">") for header in headers)), *(row("td", each) for each in rows))


def _attribute(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else str(value)


def _text(item: str | int) -> str:
    return f"{item:,}" if isinstance(item, int) else item
