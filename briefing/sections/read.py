"""Our read: what the meeting turns on, likely objections, and what we do not know. It takes a model."""

import datetime as dt

from briefing.sections.base import Assignment, Job, Section

LABELS = ("Our view", "If they object", "Unknown")
WORDS = 95


class OurRead(Section):
    def jobs(self, assignment: Assignment, today: dt.date) -> list[Job]:
        return [Job("read", self.spec.title, self.spec.instruction, "all", WORDS, "suggestion", LABELS)]
