"""Each rep's calendar, and lists that are prepared in bulk."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Integer, String, Table, Text

from briefing.store.schema import Moment, metadata

calendars = Table(
    "calendars",
    metadata,
    Column("owner_id", String, primary_key=True),
    Column("zone", String, nullable=False, default=""),
    Column("browser_zone", String, nullable=False, default=""),
    Column("own_domains", Text, nullable=False, default=""),
    Column("ahead", Boolean, nullable=False, default=True),
    Column("mail_hour", Integer),
    Column("mail_to", String, nullable=False, default=""),
    Column("mail_problem", Text, nullable=False, default=""),
    Column("feed", Text, nullable=False, default=""),  # sealed
    Column("feed_tried", Moment),
    Column("feed_read", Moment),
    Column("feed_problem", Text, nullable=False, default=""),
    Column("feed_names_guests", Boolean, nullable=False, default=True),
)

events = Table(
    "calendar_events",
    metadata,
    Column("owner_id", String, primary_key=True),
    Column("key", String, primary_key=True),
    Column("series", String, nullable=False),
    Column("from_feed", Boolean, nullable=False),
    Column("starts", Moment, nullable=False),
    Column("ends", Moment, nullable=False, index=True),
    Column("content", JSON, nullable=False),
)

versions = Table(
    "calendar_versions",  # the newest that was seen of a series or of one date, which outlives a cancellation
    metadata,
    Column("owner_id", String, primary_key=True),
    Column("key", String, primary_key=True),
    Column("sequence", Integer, nullable=False),
    Column("stamp", String, nullable=False),
    Column("at", Moment, nullable=False),
)

dismissals = Table(
    "calendar_dismissals",
    metadata,
    Column("owner_id", String, primary_key=True),
    Column("key", String, primary_key=True),  # of one meeting or of a series
    Column("at", Moment, nullable=False),
)

claims = Table(
    "calendar_claims",  # what the schedule has done, so that no process does it again
    metadata,
    Column("owner_id", String, primary_key=True),
    Column("deed", String, primary_key=True),
    Column("at", Moment, nullable=False, index=True),
)

lists = Table(
    "bulk_lists",
    metadata,
    Column("id", String, primary_key=True),
    Column("owner_id", String, nullable=False, index=True),
    Column("name", String, nullable=False),
    Column("created_at", Moment, nullable=False),
)

list_entries = Table(
    "bulk_entries",
    metadata,
    Column("list_id", ForeignKey(lists.c.id, ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("meeting", JSON(none_as_null=True)),  # none for a row that could not be used
    Column("problem", Text, nullable=False),
    Column("waiting", Boolean, nullable=False, index=True),
)
