"""The parts of a briefing. Each module says what its writers read, and what stands there with no model."""

from briefing.prompt import SectionSpec
from briefing.sections.asks import Asks
from briefing.sections.attached import Documents, Systems
from briefing.sections.base import Section
from briefing.sections.company import TheCompany
from briefing.sections.custom import Custom
from briefing.sections.history import History
from briefing.sections.news import News
from briefing.sections.people import People
from briefing.sections.plan import Plan
from briefing.sections.read import OurRead
from briefing.sections.why_now import WhyNow

_KINDS: dict[str, type[Section]] = {
    "since": Section,
    "glance": Section,
    "asks": Asks,
    "people": People,
    "history": History,
    "documents": Documents,
    "systems": Systems,
    "why_now": WhyNow,
    "company": TheCompany,
    "news": News,
    "read": OurRead,
    "plan": Plan,
}


def section_for(spec: SectionSpec) -> Section:
    """Since last time and At a glance have no writer. The layout fills them from the other sections."""
    return _KINDS.get(spec.key, Custom)(spec)
