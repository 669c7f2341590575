"""Which rows of a list are about one company."""

from collections import defaultdict

from briefing.crm.rows import account_key, mail_domain, site_domain
from briefing.meeting import Meeting
from briefing.text.companies import initials_of, squash, stem_of
from briefing.text.domains import label_of
from briefing.text.names import EMAIL


def companies_in(rows: list[Meeting]) -> list[list[Meeting]]:
    """The rows of each company, all with its fullest name and its website.

    A row's website says which company it is, or else its people's addresses do. A row with neither goes by its name.
    """
    # People may write from another domain than their company's website.
    sites = {(_name(row), mail): site for row in rows if (site := site_domain(row.domain)) for mail in _mails(row)}
    domains = [
        site_domain(row.domain) or next((sites.get((_name(row), mail), mail) for mail in _mails(row)), "")
        for row in rows
    ]
    of_name: dict[str, set[str]] = defaultdict(set)
    for row, domain in zip(rows, domains, strict=True):
        of_name[_name(row)].update(filter(None, [domain]))
    websites = {(_name(row), site_domain(row.domain)) for row in rows}
    groups: dict[tuple[str, str], list[Meeting]] = defaultdict(list)
    for row, domain in zip(rows, domains, strict=True):
        name = _name(row)
        domain = domain or (min(of_name[name]) if len(of_name[name]) == 1 else "")
        # One agency may write for several companies, so an address joins two names only if it spells them.
        is_theirs = bool(domain) and ((name, domain) in websites or _spells(domain, row.company))
        is_site = is_theirs and ((name, domain) in websites or len(of_name[name]) > 1)
        groups["" if is_theirs else name, domain].append(row.model_copy(update={"domain": domain if is_site else ""}))
    return [_as_one(group) for group in groups.values()]


def _as_one(rows: list[Meeting]) -> list[Meeting]:
    company = max((row.company for row in rows), key=lambda name: len(account_key(name)))
    shared = {"company": company, "domain": max(row.domain for row in rows)}
    return [row.model_copy(update=shared) for row in rows]


def _name(row: Meeting) -> str:
    return account_key(row.company).replace(" ", "")


def _mails(row: Meeting) -> list[str]:
    """The work domains of its people, those that spell the company's name first."""
    found = filter(None, map(mail_domain, EMAIL.findall(" ".join(row.attendees))))
    return sorted(dict.fromkeys(found), key=lambda domain: not _spells(domain, row.company))


def _spells(domain: str, company: str) -> bool:
    label, name = squash(label_of(domain).replace("-", " ")), squash(" ".join(stem_of(company)))
    return bool(name) and (label.startswith(name) or name.startswith(label) or label in initials_of(company))
