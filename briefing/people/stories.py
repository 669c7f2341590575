"""When running text may confirm a title.

A departure can be told in more ways than a word list holds, and the story usually gives the old title as if it were
current. So a story confirms only somebody whose arrival it tells, or who is in it to be heard or introduced.
"""

import re
from collections.abc import Sequence
from typing import Literal

from briefing.documents import Passage
from briefing.people.forms import Job, departure_in, jobs_in, new_job_in, works_elsewhere
from briefing.people.sightings import Sighting
from briefing.people.title_lines import COMPANY, PERSON
from briefing.text import fold, words
from briefing.text.dates import month_number
from briefing.text.titles import has_role_word, is_modifier, same_title
from briefing.text.vocabulary import phrases, says

Setting = Literal["standing", "own", "story"]
"""A page that the company keeps up to date, another of its pages that tells no story, or a story."""
Sentence = tuple[str, Passage]
"""A sentence about the person, masked and as it was written."""

_QUOTATION = re.compile(r'^[^“”"„«»]*,[”"]|[“"„«][^“”"„«»]*(?:[”"“»]|$)')
_EMPLOYER = re.compile(r"(\w*) (at|to|for|by|with|of|bei|zu[rm]?|chez) (?:the |rival )?([A-Z][\w&-]+)")
_NEXT_IN_LIST = re.compile(rf"(?<={COMPANY}), [A-Z].*")
_ACTS_ON = re.compile(rf"[A-Z][^{COMPANY},:]* [a-z]+ ")
_OF_SELF = re.compile(r"\b(?:he|she|his|her|er|sie|il|elle)\b", re.I)
_JOINED_US = re.compile(rf"\b(?:join\w*|came to) (?:{COMPANY}|the (?:company|firm|team)|us)")
_SUBJECT = re.compile(rf"(?:{PERSON}|\bs?he)(?: (?:has|will|is|was|be|now|[a-z]+ly))* ")
_LOOKS_BACK = re.compile(r"\b(?:honou?r|privilege|miss|chapter|thank\w*|grateful|wish\w*|legacy|right time)\b", re.I)
_COMING = re.compile(
    r"\b(?:will|would|plans? to|is (?:set |due )?to|until|after \S+ years)\b(?! (?:speak|present|talk))"
)


def read_sentences(about: Sequence[Sentence], headline: str, lead: Sequence[str], setting: Setting) -> list[Sighting]:
    """`headline` and `lead`, the story's opening sentences, are masked."""
    standing = setting == "standing"
    jobs = [(job, passage) for text, passage in about for job in jobs_in(text, standing)]
    arrivals = [Sighting(passage, "current", job.title) for job, passage in jobs if job.form == "arrival"]
    moves = [(new, passage) for text, passage in about if (new := new_job_in(text))]
    for text, passage in about:
        if state := departure_in(text):
            if arrivals or (standing and jobs):
                return [Sighting(passage, "unclear")]
            return [Sighting(passage, state), *(Sighting(told, state, *new) for new, told in moves[:1])]
    if arrivals and not moves:
        return arrivals
    tied = any(COMPANY in text for text, _ in about)
    if not tied and (others := [passage for text, passage in about if works_elsewhere(text)]):
        return [] if standing else [Sighting(others[0], "other")]
    hints = [passage for text, passage in about if (is_gone(text) if standing else hints_at_change(text))]
    if hints:
        return [Sighting(hints[0], "unclear")] if tied or standing or COMPANY in headline else []
    held = [
        (job, passage)
        for job, passage in jobs
        if standing or job.form == "statement" or _is_heard(job, lead) or (setting == "own" and job.after in ("", "."))
    ]
    if not standing and any(tells_of_a_move(about, headline, lead, job.title) for job, _ in held):
        return []
    return [Sighting(passage, "current", job.title) for job, passage in held]


def is_gone(sentence: str) -> bool:
    """A bio tells of many comings and goings, so only the person's own departure counts there."""
    folded = fold(sentence)
    verbs = (phrases("careers", "departs").match(folded, subject.end()) for subject in _SUBJECT.finditer(folded))
    # "She left Orvane in 2010" is about an earlier employer.
    return any(verb and not re.match(r" (?:from )?[A-Z]", sentence[verb.end() :]) for verb in verbs)


def hints_at_change(sentence: str) -> bool:
    """A word of coming or going, unless the person says it of somebody else or it recalls their career."""
    frame = _JOINED_US.sub("", _QUOTATION.sub("", sentence))
    speech = phrases("careers", "speaks").search(fold(frame).partition(PERSON)[2][:90])
    if speech and not _OF_SELF.search(frame):
        frame = "".join(fold(frame).partition(PERSON)[:2]) + fold(frame).partition(PERSON)[2][: speech.start()]
    return says("careers", "departs", "arrives", text=frame) and not says("careers", "recalls", text=frame[:30])


def _is_heard(job: Job, lead: Sequence[str]) -> bool:
    """The person speaks, or the name and title are all that their part of a caption says."""
    speaks = phrases("careers", "speaks").pattern
    before, after = fold(job.before), fold(job.after)
    if _OF_SELF.search(_QUOTATION.sub("", after)):
        return False
    if re.search(rf"(?:^|[,”\"“»] ?)(?:{speaks}) (?:\w+ )?$", before):
        return not re.match(r", (?:who|whose)\b", after)
    if re.match(rf"\)?,? (?:(?:who|will|also|has) )*(?:{speaks})|: [“\"„«]", after):
        # News opens with its subject, so what somebody is reported to say there may be about their own job.
        opens = any(PERSON in text for text in lead[:1]) and len(after.split()) > 2
        return not opens or bool(_QUOTATION.search(job.before + job.after))
    return bool(re.search(r"(?:^|[,:] )$", before) and re.match(r"\)?$|, [A-Z]", job.after))


def tells_of_a_move(about: Sequence[Sentence], headline: str, lead: Sequence[str], title: str) -> bool:
    """Whether the story may be about this person's job, in whatever words."""
    if says("careers", "departs", text=headline):
        return True
    of_people = has_role_word(headline) or says("careers", "leadership", text=headline)
    if PERSON in headline or (of_people and not says("careers", "arrives", text=headline)):
        return True
    if (lead and _opens_on_a_job(lead[0])) or any(map(_names_a_start, lead)):
        return True
    for text in (headline, *lead):
        # Somebody else who takes this title, or an unnamed holder who gives it up, puts it in doubt.
        changes = says("careers", "arrives", "departs", text=text)
        runs = (" ".join(text.split()[at : at + size]) for at in range(text.count(" ") + 1) for size in (1, 2, 3))
        if changes and PERSON not in text and any(has_role_word(run) and same_title(run, title) for run in runs):
            return True
    told = [*(text for text, _ in about), *(text for text in lead if PERSON in text)]
    return any(_looks_elsewhere(text.replace(title, "")) for text in told)


def _opens_on_a_job(sentence: str) -> bool:
    """The story opens with an unnamed person, or with one of the company's posts."""
    if PERSON in sentence or not sentence.endswith(".") or says("careers", "speaks", "arrives", text=sentence):
        return False
    return bool(_OF_SELF.search(sentence)) or (COMPANY in sentence and has_role_word(sentence))


def _names_a_start(sentence: str) -> bool:
    """As in "from March", which is how a handover is dated."""
    folded = fold(sentence)
    leads = phrases("careers", "takes_effect").finditer(folded)
    return any(month_number(word) for lead in leads for word in words(folded[lead.end() : lead.end() + 16])[:2])


def _looks_elsewhere(sentence: str) -> bool:
    """The person takes leave or speaks of themselves, or is given a future or another organisation."""
    if says("careers", "departs", "first_person", text=sentence) or _LOOKS_BACK.search(sentence):
        return True
    frame = _QUOTATION.sub("", sentence)
    if says("careers", "recalls", text=frame) or (says("careers", "speaks", text=frame) and not _OF_SELF.search(frame)):
        return False
    opener, person, rest = _NEXT_IN_LIST.sub("", frame).partition(PERSON)
    acted_on = person and COMPANY not in rest and _ACTS_ON.fullmatch(opener)
    if acted_on and not says("careers", "common", text=opener.split()[0]):
        return True
    places = _EMPLOYER.findall(rest if person else opener)
    named = any(not is_modifier(fold(name)) and (link != "of" or has_role_word(word)) for word, link, name in places)
    return named or bool(_COMING.search(frame))
