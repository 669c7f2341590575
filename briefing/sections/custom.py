"""A section that an admin has added."""

from briefing.documents import Fact
from briefing.research.evidence import Evidence
from briefing.sections.base import Assignment, Section, with_age
from briefing.sections.quotes import best, quotes

DRAFT_LINES = 3


class Custom(Section):
    words = 70
    in_public_export = True

    def draft(self, assignment: Assignment, evidence: Evidence) -> list[Fact]:
        facts = quotes(evidence.company, [one for one in evidence.documents if not one.private])
        return [with_age(fact, evidence.day) for fact in best(facts, self.spec.topic, DRAFT_LINES)]
