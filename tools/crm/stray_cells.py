"""Cells far from the rest of an .xlsx sheet. Calamine fills the whole rectangle up to them, which takes gigabytes."""

import io
import re
from collections.abc import Iterator
from zipfile import ZipFile

from tools.crm.number_formats import column_number
from tools.errors import Unreadable

TOO_SPARSE = "Its cells are scattered over too large an area. Delete those outside the table, or save it as CSV."
_SMALL_AREA = 1_000_000
_AREA_PER_CELL = 50
_LONGEST_GAP = 100
_ELEMENT = re.compile(rb"<(?:\w+:)?(row|c)(\s[^<>]*)?>")
_PLACE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,9})(\d{1,12})""")
_CELL_END = re.compile(rb"</(?:\w+:)?c\s*>")


def is_dense(height: int, width: int, cells: int) -> bool:
    return height * width <= max(_SMALL_AREA, _AREA_PER_CELL * cells)


def without_strays(archive: ZipFile) -> tuple[io.BytesIO | None, dict[str, list[tuple[int, int]]]]:
    """A copy of the workbook if it has stray cells, and for each sheet's path the row and column of those left out."""
    trimmed, strays = {}, {}
    for path in archive.namelist():
        if b"sheetData" in (content := archive.read(path)) and (edge := _edge(content)):
            trimmed[path], strays[path] = _within(content, *edge)
    if not trimmed:
        return None, {}
    with ZipFile(copy := io.BytesIO(), "w") as book:
        for path in set(archive.namelist()):
            book.writestr(path, trimmed.get(path) or archive.read(path))
    copy.seek(0)
    return copy, strays


def _cells(sheet: bytes) -> Iterator[tuple[int, int, int]]:
    """The row and column, from 1, and the offset of each cell that has content."""
    row = column = 0
    for element in _ELEMENT.finditer(sheet):
        attributes = element[2] or b""
        place = _PLACE.search(attributes)
        if element[1] == b"row":
            row, column = int(place[2]) if place else row + 1, 0
            continue
        column = column_number(place[1].decode()) if place else column + 1
        if not attributes.endswith(b"/"):
            yield int(place[2]) if place else row, column, element.start()


def _edge(sheet: bytes) -> tuple[int, int] | None:
    """The last row and column to keep, or None if all can be kept."""
    rows, columns, count = {0}, {0}, 0
    for row, column, _ in _cells(sheet):
        rows.add(row)
        columns.add(column)
        count += 1
    height, width = max(rows), max(columns)
    near_height, near_width = _before_gap(rows), _before_gap(columns)
    # As little as possible is cut off.
    for edge in ((height, width), (height, near_width), (near_height, width), (near_height, near_width)):
        if is_dense(*edge, count):
            return edge if edge != (height, width) else None
    raise Unreadable(TOO_SPARSE)


def _before_gap(numbers: set[int]) -> int:
    last = 0
    for number in sorted(numbers):
        if number - last > max(_LONGEST_GAP, len(numbers)):
            break
        last = number
    return last


def _within(sheet: bytes, height: int, width: int) -> tuple[bytes, list[tuple[int, int]]]:
    kept, strays, start = [], [], 0
    for row, column, offset in _cells(sheet):
        if (row > height or column > width) and offset >= start:
            end = _CELL_END.search(sheet, offset)
            kept.append(sheet[start:offset])
            strays.append((row, column))
            start = end.end() if end else len(sheet)
    return b"".join([*kept, sheet[start:]]), strays
