"""Organisations in a page's JSON-LD."""

import re
from collections.abc import Iterator
from typing import Any

from tools.web.page import Page

_ORGANISATION = re.compile(r"Organization|Corporation|Business|Store|NGO|Service$|Service'")
_NESTED = ("publisher", "about", "mainEntity", "provider")


def organisations(page: Page) -> Iterator[dict[str, Any]]:
    for record in page.records:
        for node in (record, *map(record.get, _NESTED)):
            if isinstance(node, dict) and _ORGANISATION.search(str(node.get("@type"))):
                yield node


def value_of(node: object, *keys: str) -> str:
    """The text at `keys`. JSON-LD allows a list or a named node wherever it allows text."""
    if isinstance(node, list):
        return value_of(node[0], *keys) if node else ""
    if isinstance(node, dict):
        return value_of(node.get(keys[0]), *keys[1:]) if keys else value_of(node.get("value") or node.get("name"))
    return " ".join(str(node).split()) if isinstance(node, str | int) and not keys else ""
