"""Text from a file as people save it: UTF-8, with or without a BOM, UTF-16 or Windows-1252."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bs4 import UnicodeDammit


def decoded(data: bytes) -> str:
    return (data and _read(data).unicode_markup) or ""


def encoding_of(data: bytes) -> str:
    return _read(data).original_encoding or "utf-8"


def _read(data: bytes) -> "UnicodeDammit":
    from bs4 import UnicodeDammit  # slow to import, and most runs read no file

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
