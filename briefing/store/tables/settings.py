"""What admins save on the page."""

from sqlalchemy import JSON, Column, Integer, String, Table, Text

from briefing.store.schema import Moment, metadata

DRAFT_PREFIX = "prompt_draft:"
"""With an admin's id, it names the setting that holds their unsaved prompt as JSON."""

settings = Table(
    "settings",
    metadata,
    Column("name", String, primary_key=True),
    Column("value", Text, nullable=False),
)

prompt_versions = Table(
    "prompt_versions",
    metadata,
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("author", String, nullable=False),
    Column("saved_at", Moment, nullable=False),
    Column("content", JSON, nullable=False),
)
