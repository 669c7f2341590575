"""Outside text without links or images of its own."""

import re

_IMAGE = re.compile(r" ?!\[[^\[\]]*\]\([^()]*\)|</?(?:img|a|script|iframe)(?: [^<>]{0,300})?>", re.IGNORECASE)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*(?: \"[^()]*)?\)")
_SCHEME = re.compile(r"\b(?:(?:https?|ftp)://|www\.)+", re.IGNORECASE)


def plain(text: str) -> str:
    """One line with no image or link in it, and no address that a viewer would turn into one."""
    return " ".join(_SCHEME.sub("", _LINK.sub(r"\1", _IMAGE.sub("", text))).split())
