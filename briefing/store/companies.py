"""The identity of a company, on which a rep's corrections, notes and hidden bullets hang however its name was typed."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select

from briefing.result import Briefing
from briefing.store.tables.briefings import briefings
from briefing.text.companies import company_key


@dataclass(frozen=True)
class CompanyIdentity:
    names: tuple[str, ...]
    domains: tuple[str, ...] = ()
    account_id: str = ""
    sample: bool = False

    @classmethod
    def of(cls, briefing: Briefing) -> "CompanyIdentity":
        names, domains = (briefing.company, briefing.meeting.company), (briefing.domain,) if briefing.domain else ()
        return cls(names, domains, briefing.account_id, briefing.meeting.sample)

    def covers(self, name: str, domain: str, account_id: str) -> bool:
        """Whether what was stored for that company belongs to this one: by CRM record, else website, else name."""
        if account_id and self.account_id:
            return account_id == self.account_id
        if domain and self.domains:
            return domain in self.domains
        # A company of which only the name is known may be the namesake of one that has a site or a record.
        if (domain or account_id) and not (self.domains or self.account_id):
            return False
        return self.is_called(name)

    def is_called(self, name: str) -> bool:
        return _name_key(name) in map(_name_key, self.names)


def _name_key(name: str) -> str:
    """Without spaces, as a domain spells it."""
    return company_key(name).replace(" ", "")


def briefings_on(db: Connection, owner_id: str, company: CompanyIdentity, *which: ColumnElement[bool]) -> list[str]:
    """The ids of this rep's briefings on the company."""
    query = select(*briefings.c["id", "company", "domain", "account_id"])
    rows = db.execute(query.where(briefings.c.owner_id == owner_id, briefings.c.sample == company.sample, *which))
    return [row.id for row in rows if company.covers(row.company, row.domain, row.account_id)]
