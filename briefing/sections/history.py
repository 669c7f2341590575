"""History with us: the deal's story, the open promises, and who else has a say."""

import datetime as dt
from collections.abc import Mapping

from briefing.documents import Fact
from briefing.research.evidence import Evidence
from briefing.sections.base import Assignment, Job, Line, Section, Written, job_text, model_lines

STORY_LABELS = ("Need", "Results", "Problem", "Objection", "Rival", "Budget", "Terms", "Deadline", "Process")
PROMISE_LABELS = ("We owe", "They owe", "Decides", "Champion", "Blocker", "Has a say", "Has left")
STORY_WORDS, PROMISE_WORDS = 225, 145


class History(Section):
    def jobs(self, assignment: Assignment, today: dt.date) -> list[Job]:
        title, instruction = job_text("promises", "title"), job_text("promises", "instruction")
        return [
            Job("history", self.spec.title, self.spec.instruction, "private", STORY_WORDS, labels=STORY_LABELS),
            Job("promises", title, instruction, "private", PROMISE_WORDS, labels=PROMISE_LABELS),
        ]

    def draft(self, assignment: Assignment, evidence: Evidence) -> list[Fact]:
        history = evidence.history
        return [*evidence.notes, *((*history.glance, *history.risks, *history.facts) if history else ())]

    def lines(self, assignment: Assignment, evidence: Evidence, written: Mapping[str, Written]) -> list[Line]:
        results = [written.get(name) for name in ("history", "promises")]
        told = [line for result in results for line in model_lines(result, evidence.day)]
        draft = self.draft(assignment, evidence)
        if told and not evidence.notes_withheld and all(result and result.judged for result in results):
            draft = list(filter(_is_about_deals, draft))
        return [*told, *map(Line, draft)]


def _is_about_deals(fact: Fact) -> bool:
    """Amounts, stages and dates are laid out by code. Conversations, tasks and people are the model's to tell."""
    return any(passage.title.startswith("CRM deal") for passage in fact.passages) and fact.label != "Next step"
