"""Helpers for documents that are a zip of XML parts."""

import posixpath
from zipfile import ZipFile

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


def related(source: ZipFile, part: str, kind: str) -> dict[str, Element]:
    """The parts of one kind that an Office part links to, by the id of each link."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    names = source.namelist()
    if listing not in names:
        return {}
    parts = {}
    for link in parse(source.read(listing)).iter("{*}Relationship"):
        path = posixpath.join(folder, link.get("Target", ""))
        target = posixpath.normpath(path).lstrip("/")
        if link.get("Type", "").endswith(f"/{kind}") and target in names:
            parts[link.get("Id")] = parse(source.read(target))
    return parts


def add(parent: Element, *tags: str) -> Element:
    """Add new elements in the parent's namespace, each inside the one before."""
    namespace = etree.QName(parent).namespace
    for tag in tags:
        parent = etree.SubElement(parent, etree.QName(namespace, tag))
    return parent


def add_text(run: Element, text: str) -> None:
    element = add(run, "t")
    element.text = text
    element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
