"""Outside JSON, without the characters that cannot be stored."""

from typing import Any


def storable(value: Any) -> Any:
    """JSON can spell a NUL, which PostgreSQL refuses, and half of an emoji, which UTF-8 cannot hold."""
    if isinstance(value, dict):
        return {storable(name): storable(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [storable(inner) for inner in value]
    return value.replace("\0", " ").encode(errors="ignore").decode() if isinstance(value, str) else value
