"""HTML as a tree, in which a name can only ever be text."""

from collections.abc import Iterable
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from hack._text import printable

LONGEST_NAME = 120


def make(selector: str, *children: Element | str | None, **attributes: object) -> Element:
    """`selector` is TAG.CLASS.CLASS. The classes get a prefix, so that they meet none of the notebook's own."""
    tag, *classes = selector.split(".")
    element = Element(tag, {name.replace("_", "-"): printable(str(value)) for name, value in attributes.items()})
    if classes:
        element.set("class", " ".join(f"hack-{name}" for name in classes))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child)
        elif child:
            element.text = (element.text or "") + printable(child)
    return element


def card(*children: Element | None) -> str:
    style = Element("style")
    style.text = files(__package__).joinpath("style.css").read_text()
    root = make("div.card", style, *children)
    root.attrib["class"] += " tex2jax_ignore mathjax_ignore"  # or a name with two dollar signs would be typeset
    return tostring(root, encoding="unicode", method="html")


def heading(title: str, badges: Iterable[str], facts: Iterable[str]) -> Element:
    name = make("div.title", shortened(title), *(make("span.badge", badge) for badge in badges))
    return make("div.heading", name, make("div.quiet", " · ".join(map(shortened, facts))))


def shortened(name: str) -> str:
    """The end of a path says most."""
    return name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"
