"""Text that never belongs in a briefing."""

from briefing.text import fold
from briefing.text.vocabulary import phrases


def is_personal(text: str) -> bool:
    """About a person's health, family, home, religion or politics. A hospital's business is not."""
    return bool(phrases("sensitive", "personal").search(fold(text)))


def is_instruction(text: str) -> bool:
    """Addressed to a model rather than to readers."""
    return bool(phrases("sensitive", "instructions").search(fold(text)))
