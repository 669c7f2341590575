"""The currencies that an .xlsx workbook shows only through its number formats, which calamine does not give."""

import re
from collections.abc import Iterator
from functools import lru_cache
from string import digits
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from tools.crm.cells import is_currency

_LITERAL = re.compile(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|((?:\\\S)+)|\[[^\]]*\]|[_*].|([^\x00-\x7f]|\$)')


def currency_of(number_format: str) -> str:
    """Such as "€" for `#,##0.00 [$€-407]`."""
    literals = ("".join(parts).replace("\\", "").strip() for parts in _LITERAL.findall(number_format[:255]))
    return next((text for text in literals if text and is_currency(text)), "")


def shown_currencies(archive: ZipFile, sheet_name: str) -> Iterator[tuple[int, int, str]]:
    """The row and column, from 0, and the currency of each cell that has one."""
    styles = _parts(archive, "xl/styles.xml")
    formats = {e.get("numFmtId"): currency_of(e.get("formatCode", "")) for e in styles.iterfind("{*}numFmts/*")}
    signs = {str(n): formats.get(e.get("numFmtId")) for n, e in enumerate(styles.iterfind("{*}cellXfs/*"))}
    if not any(signs.values()):
        return
    with archive.open(path_of(archive, sheet_name)) as file:
        number = 0
        for row in (element for _, element in iterparse(file) if element.tag.rpartition("}")[2] == "row"):
            number, column = int(row.get("r", number + 1)), 0
            for cell in row:
                column = column_number(cell.get("r", "").rstrip(digits)[:9]) or column + 1
                if sign := signs.get(cell.get("s", "0")):
                    yield number - 1, column - 1, sign
            row.clear()


def _parts(archive: ZipFile, path: str) -> Element:
    return fromstring(archive.read(path)) if path in archive.namelist() else Element("none")


def path_of(archive: ZipFile, sheet_name: str) -> str:
    targets = {link.get("Id"): link.get("Target", "") for link in _parts(archive, "xl/_rels/workbook.xml.rels")}
    sheets = {sheet.get("name"): sheet for sheet in _parts(archive, "xl/workbook.xml").iterfind("{*}sheets/*")}
    target = "".join(targets[value] for name, value in sheets[sheet_name].items() if name.endswith("}id"))
    return target[1:] if target.startswith("/") else f"xl/{target}"


@lru_cache(maxsize=1024)
def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))
