"""Two helpers for the XML inside documents."""

from lxml import etree
from lxml.etree import _Element as Element


def parse(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))


def attribute(element: Element | None, name: str) -> str:
    """Look up an attribute in any namespace: these differ between versions."""
    if element is not None:
        for key, value in element.items():
            if key.rpartition("}")[2] == name:
                return str(value)
    return ""
