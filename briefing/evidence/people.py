"""Who an attendee is: the verdict on all that the web, the CRM and the rep say."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import unquote

from briefing.documents import Fact, Passage
from briefing.evidence.naming import Name, fits_mailbox, names_in
from briefing.evidence.person_background import background, fit_to_share
from briefing.evidence.person_links import links_to_follow
from briefing.evidence.person_records import is_profile, read_profile, read_records
from briefing.evidence.readings import Reading, Remark, Sighting
from briefing.evidence.sightings import read_page
from briefing.evidence.standing import Standing, pointed_at, standing, weight
from briefing.evidence.surroundings import is_own
from briefing.text import fold, joined
from briefing.text.companies import Company, stem_of
from briefing.text.domains import domain_of, is_free_mail, label_of, path_of
from briefing.text.names import EMAIL, Attendee, name_keys, same_person
from briefing.text.sensitive import is_personal
from briefing.text.titles import is_vague, part_in_decision, same_title
from tools.crm.records import Contact
from tools.search.hits import Hit
from tools.web.page import Page

__all__ = ["Finding", "Known", "assess", "links_to_follow"]

Status = Literal["confirmed", "uncertain", "left", "not_found"]

_OLD = dt.timedelta(days=730)
_UNDATED_CONTACT = dt.timedelta(days=540)
"""The age at which a CRM contact with no date is weighed."""
_MOST_PASSAGES = 12
_MOST_SHOWN = 4


@dataclass(frozen=True)
class Known:
    """What our CRM or the rep says."""

    contact: Contact | None = None
    contact_passage: Passage | None = None
    title: str = ""
    """The rep's correction, which wins."""
    rejected_urls: frozenset[str] = frozenset()
    """Pages and profiles of which the rep said "not this person"."""


@dataclass(frozen=True)
class Finding:
    name: str
    """As the sources spell it."""
    status: Status
    title: str = ""
    """Empty unless confirmed."""
    as_of: int | None = None
    """The year in which the title was last seen, if that is over two years ago."""
    email: str = ""
    phone: str = ""
    linkedin: str = ""
    role: str = ""
    """The likely part in the decision, guessed from the title."""
    proof: tuple[Passage, ...] = ()
    note: str = ""
    background: tuple[Fact, ...] = ()
    passages: tuple[Passage, ...] = ()
    """Public, and surely about this person at this company."""
    alert: Fact | None = None
    ruled_out: tuple[Passage, ...] = ()
    unsure: tuple[Passage, ...] = ()
    """The name and the company are near each other, but code could not read a title."""


def assess(
    attendee: Attendee,
    company: Company,
    pages: Sequence[Page],
    hits: Sequence[Hit],
    known: Known,
    today: dt.date,
    pointed: Sequence[tuple[Passage, str]] = (),
) -> Finding:
    """`pointed` holds passages from `unsure`, each with the span that a model takes for the title."""
    pages = sorted((page for page in pages if page.url not in known.rejected_urls), key=lambda page: page.url)
    hits = sorted((hit for hit in hits if hit.url not in known.rejected_urls), key=lambda hit: (hit.url, hit.title))
    company = _with_short_name(company)
    name = Name(_full_name(attendee, company, pages, known.contact))
    readings = [read(page, name, company) for page in pages for read in (read_page, read_records)]
    readings += [read_profile(hit, name, company) for hit in hits if is_profile(hit.url)]
    readings, rivals = _of_one_person([reading for reading in readings if reading.mentions], name)
    tied = [reading for reading in readings if _is_tied(reading)]
    open_ = [r for r in readings if r.near and (r.own or not _has(r, "other")) and not _has(r, "ours")]
    unsure = _few(passage for reading in open_ for passage in reading.near)
    sightings = [sighting for reading in tied for sighting in reading.sightings]
    sightings += filter(
        None, (pointed_at(passage, span, name, company) for passage, span in pointed if passage in unsure)
    )
    spelling = _spelling(tied + open_) or (known.contact.name if known.contact else name.written)
    web = standing(sightings, [doubt for reading in tied + open_ for doubt in reading.doubts], today)
    finding = _verdict(Finding(spelling, "not_found"), web, company, known, today)
    if finding.status == "not_found":
        finding = _without_proof(finding, attendee, company, unsure or _in_snippets(name, company, hits, pages), rivals)
    finding = _with_typed_title(finding, attendee.title)
    others = [reading for reading in readings if reading not in tied and reading not in open_]
    finding = replace(
        finding,
        role=part_in_decision(finding.title),
        ruled_out=_few(reading.mentions[0] for reading in others if _has(reading, "other")),
        unsure=() if finding.title or web.doubt else unsure,
    )
    finding = _with_contact_details(finding, attendee, company, tied + open_, known)
    return _with_background(finding, name, tied, today) if finding.status == "confirmed" else finding


def _with_short_name(company: Company) -> Company:
    """The owner of acme.example goes by Acme, though the rep typed Acme Communications."""
    stem, labels = stem_of(company.name), {label_of(domain_of(domain)).replace("-", "") for domain in company.domains}
    leads = (stem[:count] for count in range(1, len(stem)))
    short = [" ".join(lead).title() for lead in leads if "".join(lead) in labels and len("".join(lead)) > 3]
    return replace(company, aliases=(*company.aliases, *short)) if short else company


def _with_typed_title(finding: Finding, title: str) -> Finding:
    """The title that the rep typed is shown where no source says otherwise. It confirms nobody."""
    if not title or finding.title or finding.status == "left":
        return finding
    if finding.status != "confirmed":
        return replace(finding, note=f"{finding.note} You gave the title {title}.")
    told = Passage(f"{finding.name}: {title}", title="As you typed it", origin="rep")
    return replace(finding, title=title, proof=(*finding.proof, told))


def _full_name(attendee: Attendee, company: Company, pages: Sequence[Page], contact: Contact | None) -> str:
    """For "alee@acme.example" or "Ann", the one person on the company's own pages whom it fits."""
    keys = name_keys(attendee.name)
    if contact and (len(keys) < 2 or not same_person(attendee.name, contact.name) or len(keys[0]) == 1):
        return contact.name
    if len(keys) > 1 or not attendee.name.isascii() or "@" in attendee.name:
        return attendee.name
    texts = (block.text for page in pages if is_own(page, company) for block in page.blocks[:2000])
    fitting = [found for found in names_in(texts) if fits_mailbox(attendee.name, found)]
    return fitting[0] if fitting and all(same_person(fitting[0], other) for other in fitting) else attendee.name


def _has(reading: Reading, employer: str) -> bool:
    return any(sighting.tenure.employer == employer for sighting in reading.sightings)


def _is_tied(reading: Reading) -> bool:
    return _has(reading, "ours")


def _of_one_person(readings: list[Reading], name: Name) -> tuple[list[Reading], list[str]]:
    """ "C. Lee" may fit two colleagues. Then no page counts, and their names come second."""
    spellings = sorted({spelling for reading in readings if reading.near for spelling in reading.spellings})
    rivals = [a for a in spellings if any(not same_person(a, b) for b in spellings)]
    if not rivals:
        return readings, []
    if any(name_keys(spelling) == name.keys for spelling in spellings):
        return [r for r in readings if all(name_keys(s)[0] == name.keys[0] for s in r.spellings)], []
    return [], rivals


def _spelling(readings: list[Reading]) -> str:
    counts = Counter(spelling for reading in readings for spelling in reading.spellings)
    return max(sorted(counts), key=lambda s: (len(name_keys(s)[0]) > 1, counts[s], not s.isascii()), default="")


def _few(passages: Iterable[Passage], limit: int = _MOST_SHOWN) -> tuple[Passage, ...]:
    return tuple(passage for passage in dict.fromkeys(passages) if not is_personal(passage.text))[:limit]


def _verdict(finding: Finding, web: Standing, company: Company, known: Known, today: dt.date) -> Finding:
    contact, name = known.contact, finding.name
    crm = tuple(filter(None, [known.contact_passage]))
    if known.title:
        told = Passage(f"{name}: {known.title}", title="Your correction", origin="rep")
        return replace(finding, status="confirmed", title=known.title, proof=(told,))
    if web.departure and not (contact and _outlives(contact, web.departure)):
        return _departed(finding, web.departure, web.went_to, company, crm if contact else None, today)
    if web.doubt and (not _edited_since(contact, web.doubt, today) if contact else web.role):
        return _doubted(finding, web.role, web.doubt, crm if contact else None)
    if not web.role:
        return replace(finding, status="confirmed", title=contact.title, proof=crm) if contact else finding
    title = web.role.tenure.title
    seen = web.last_seen
    as_of = seen.year if seen and today - seen > _OLD else None
    finding = replace(finding, status="confirmed", title=title, as_of=as_of, proof=web.proof)
    if not contact or not contact.title:
        return finding
    is_newer = weight(web.role, today) > (contact.updated or today - _UNDATED_CONTACT)
    if same_title(title, contact.title):
        return replace(finding, title=title if is_newer else contact.title, as_of=None, proof=web.proof + crm)
    if not is_newer or is_vague(title):
        return replace(finding, title=contact.title, as_of=None, proof=crm)
    text = f"{name} is now {title}; the CRM still says {contact.title}."
    return replace(finding, alert=Fact(text, web.proof[:1] + crm, "Changed", web.role.passage.date))


def _outlives(contact: Contact, departure: Sighting) -> bool:
    """A record that was edited long after a reported departure is of somebody who came back."""
    day = departure.passage.date
    return bool(day and contact.updated and contact.updated - day > _OLD)


def _edited_since(contact: Contact, doubt: Passage, today: dt.date) -> bool:
    return doubt.date is None or doubt.date < (contact.updated or today - _UNDATED_CONTACT)


def _doubted(finding: Finding, role: Sighting | None, doubt: Passage, crm: tuple[Passage, ...] | None) -> Finding:
    proof = _few([doubt, role.passage] if role else [doubt])
    note = f"{f'Named as {role.tenure.title}, but a' if role else 'A'} source hints at a change of job. Check first."
    text = f"A source hints that {finding.name} is changing jobs; the CRM still lists this contact."
    alert = None if crm is None else Fact(text, proof + crm, "Check", doubt.date)
    return replace(finding, status="uncertain", proof=proof, note=note, alert=alert)


def _departed(
    finding: Finding,
    departure: Sighting,
    went_to: Sighting | None,
    company: Company,
    crm: tuple[Passage, ...] | None,
    today: dt.date,
) -> Finding:
    day, tenure = departure.passage.date, departure.tenure
    pending = tenure.tense == "leaving" and day is not None and today - day < dt.timedelta(days=120)
    said = f"is leaving {company.name}" if pending else f"has left {company.name}"
    if tenure.title and tenure.tense != "past" and not went_to:
        said = f"is stepping down as {tenure.title}" if pending else f"is no longer {tenure.title} at {company.name}"
    if went_to:
        job = joined(" at ", went_to.tenure.title, went_to.tenure.organisation)
        said += f" to become {job}" if pending else f" and is now {job}"
    proof = _few(sighting.passage for sighting in (departure, went_to) if sighting)
    text = f"{finding.name} {said}; the CRM still lists this contact."
    alert = None if crm is None else Fact(text, proof + crm, "Left", day)
    note = f"{said[0].upper()}{said[1:].rstrip('.')}."
    return replace(finding, status="uncertain" if pending else "left", proof=proof, note=note, alert=alert)


def _in_snippets(name: Name, company: Company, hits: Sequence[Hit], pages: Sequence[Page]) -> tuple[Passage, ...]:
    """Results that name both, whose pages could not be read."""
    read = {page.url for page in pages}
    unread = (hit for hit in hits if hit.url not in read and not is_profile(hit.url))
    return _few(
        Passage(text, hit.url, hit.title, hit.date, "search")
        for hit in unread
        for text in (hit.title, hit.snippet)
        if name.spans(text) and (company.owns(hit.url) or company.mentions(text))
    )


def _without_proof(
    finding: Finding, attendee: Attendee, company: Company, signs: tuple[Passage, ...], rivals: list[str]
) -> Finding:
    if rivals:
        note = f"Could be {' or '.join(rivals[:3])}. Give the full name."
    elif signs:
        note = f"Named alongside {company.name}, but no source gives a current title there."
    elif attendee.email and company.owns(attendee.email):
        note = f"Has an address at {company.name}, but no source gives a title."
    else:
        advice = "Check the spelling." if attendee.email else "Check the spelling, or add an email address."
        return replace(finding, note=f"Not found at {company.name}. {advice}")
    return replace(finding, status="uncertain", note=note, proof=signs[:2])


def _with_contact_details(
    finding: Finding, attendee: Attendee, company: Company, readings: list[Reading], known: Known
) -> Finding:
    """From the rep, else the CRM, else a link beside the name that is made from the name."""
    if finding.status == "left":
        return replace(finding, email=attendee.email)
    contact = known.contact or Contact(name="")
    linkedin = "" if contact.linkedin in known.rejected_urls else contact.linkedin
    details = {"email": attendee.email or contact.email, "phone": contact.phone, "linkedin": linkedin}
    proof = [*finding.proof, *filter(None, [known.contact_passage if any(details.values()) else None])]
    for reading in readings if finding.status != "not_found" else ():
        personal = {
            passage for link, passage in reading.links if _detail(link.url, finding.name, company)[0] == "email"
        }
        for link, passage in reading.links:
            kind, value = _detail(link.url, finding.name, company)
            if link.url == passage.url and is_profile(link.url):
                kind, value = "linkedin", link.url
            elif link.url.startswith("tel:") and reading.own and passage in personal:
                kind, value = "phone", unquote(link.url[4:])
            if kind and not details[kind] and value not in known.rejected_urls:
                details[kind] = value
                proof.append(passage)
    return replace(
        finding,
        email=details["email"],
        phone=details["phone"],
        linkedin=details["linkedin"],
        proof=tuple(dict.fromkeys(proof)),
    )


def _detail(url: str, name: str, company: Company) -> tuple[str, str]:
    address = unquote(url.removeprefix("mailto:").partition("?")[0]).lower()
    if url.startswith("mailto:") and EMAIL.fullmatch(address) and fits_mailbox(address.partition("@")[0], name):
        at_work = company.owns(address) if company.domains else not is_free_mail(address)
        return ("email", address) if at_work else ("", "")
    if is_profile(url) and fits_mailbox(fold(unquote(path_of(url)).split("/")[2]), name):
        return "linkedin", url.partition("?")[0]
    return "", ""


def _with_background(finding: Finding, name: Name, tied: list[Reading], today: dt.date) -> Finding:
    def age(remark: Remark) -> dt.timedelta:
        return today - remark.passage.date if remark.passage.date else _OLD / 2

    remarks = sorted((remark for reading in tied for remark in reading.remarks if fit_to_share(remark)), key=age)
    lines = background(remarks, name, finding.title)
    best = [passage for fact in lines for passage in fact.passages] + [p for p in finding.proof if not p.private]
    rest = [remark.passage for remark in remarks if remark.is_subject and len(remark.passage.text) > 40]
    return replace(finding, background=lines, passages=_few(best + rest, _MOST_PASSAGES))
