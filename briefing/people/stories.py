"""When running text may confirm a title.

A departure can be told in more ways than a word list holds, and the story usually gives the old title as if it were
current. So a story confirms only somebody whose arrival it tells, or who is in it to be heard or introduced.
"""

import re
from collections.abc import Sequence

from briefing.documents import Passage
from briefing.people.forms import Job, departure_in, jobs_in, new_job_in, works_elsewhere
from briefing.people.sightings import Sighting
from briefing.people.title_lines import COMPANY, PERSON
from briefing.text import fold
from briefing.text.titles import has_role_word, is_modifier, same_title
from briefing.text.vocabulary import phrases, says

Sentence = tuple[str, Passage]
"""A sentence about the person, masked and as it was written."""

_QUOTATION = re.compile(r'^[^“”"„«»]*,[”"]|[“"„«][^“”"„«»]*(?:[”"“»]|$)')
_EMPLOYER = re.compile(r"(\w*) (at|to|for|by|with|of|bei|zu[rm]?|chez) (?:the |rival )?([A-Z][\w&-]+)")
_NEXT_IN_LIST = re.compile(rf"(?<={COMPANY}), [A-Z].*")
_ACTS_ON = re.compile(rf"[A-Z][^{COMPANY},:]* [a-z]+ ")
_OF_SELF = re.compile(r"\b(?:he|she|his|her|er|sie|il|elle)\b", re.I)
_JOINED_US = re.compile(rf"\b(?:join\w*|came to) (?:{COMPANY}|the (?:company|firm|team)|us)")
_GOES = rf"retir|step|pass|died|resign|le(?:ft|av)\w* (?:{COMPANY}|us|the)"
_GONE = re.compile(rf"(?:{PERSON}|\b[Hh]e|\b[Ss]he)(?: has| will| is| sadly)* (?:{_GOES})")
_LOOKS_BACK = re.compile(r"\b(?:honou?r|privilege|miss|chapter|thank\w*|grateful|wish\w*|legacy|right time)\b", re.I)
_COMING = re.compile(
    r"\b(?:will|would|plans? to|is (?:set |due )?to|until|after \S+ years)\b(?! (?:speak|present|talk))"
)


def read_sentences(about: Sequence[Sentence], headline: str, lead: Sequence[str], standing: bool) -> list[Sighting]:
    """`headline` and `lead`, the story's opening sentences, are masked. `standing` is for the company's own pages."""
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
    held = [(job, passage) for job, passage in jobs if standing or job.form == "statement" or _is_heard(job)]
    if not standing and any(tells_of_a_move(about, headline, lead, job.title) for job, _ in held):
        return []
    return [Sighting(passage, "current", job.title) for job, passage in held]


def is_gone(sentence: str) -> bool:
    """A bio tells of many comings and goings, so only the person's own departure counts there."""
    return bool(_GONE.search(sentence))


def hints_at_change(sentence: str) -> bool:
    """A word of coming or going, unless the person says it of somebody else or it recalls their career."""
    frame = _JOINED_US.sub("", _QUOTATION.sub("", sentence))
    speech = phrases("careers", "speaks").search(fold(frame).partition(PERSON)[2][:90])
    if speech and not _OF_SELF.search(frame):
        frame = "".join(fold(frame).partition(PERSON)[:2]) + fold(frame).partition(PERSON)[2][: speech.start()]
    return says("careers", "departs", "arrives", text=frame) and not says("careers", "recalls", text=frame[:30])


def _is_heard(job: Job) -> bool:
    """The person speaks, or the name and title are all that their part of a caption says."""
    speaks = phrases("careers", "speaks").pattern
    before, after = fold(job.before), fold(job.after)
    if re.search(rf"(?:^|[,”\"“»] ?)(?:{speaks}) (?:\w+ )?$", before) and not re.match(r", (?:who|whose)\b", after):
        return True
    if re.match(rf"\)?,? (?:(?:who|will|also|has) )*(?:{speaks})|: [“\"„«]", after):
        return not _OF_SELF.search(_QUOTATION.sub("", after)[:50])
    return bool(re.search(r"(?:^|[,:] )$", before) and re.match(r"\)?$|, [A-Z]", job.after))


def tells_of_a_move(about: Sequence[Sentence], headline: str, lead: Sequence[str], title: str) -> bool:
    """Whether the story may be about this person's job, in whatever words."""
    if says("careers", "departs", text=headline):
        return True
    if (PERSON in headline or has_role_word(headline)) and not says("careers", "arrives", text=headline):
        return not re.search(rf"{PERSON}(?::| on | On )", headline)
    for text in (headline, *lead):
        # Somebody else who takes this title, or an unnamed holder who gives it up, puts it in doubt.
        changes = says("careers", "arrives", "departs", text=text)
        runs = (" ".join(text.split()[at : at + size]) for at in range(text.count(" ") + 1) for size in (1, 2, 3))
        if changes and PERSON not in text and any(has_role_word(run) and same_title(run, title) for run in runs):
            return True
    return any(_looks_elsewhere(text) for text, _ in about) or PERSON in headline


def _looks_elsewhere(sentence: str) -> bool:
    """The sentence takes leave, foretells what the person will do, or has them at another organisation."""
    if says("careers", "departs", text=sentence) or _LOOKS_BACK.search(sentence):
        return True
    frame = _QUOTATION.sub("", sentence)
    if says("careers", "recalls", text=frame) or (says("careers", "speaks", text=frame) and not _OF_SELF.search(frame)):
        return False
    opener, person, rest = _NEXT_IN_LIST.sub("", frame).partition(PERSON)
    if person and _ACTS_ON.fullmatch(opener) and not says("careers", "common", text=opener.split()[0]):
        return True
    places = _EMPLOYER.findall(rest if person else opener)
    named = any(not is_modifier(fold(name)) and (link != "of" or has_role_word(word)) for word, link, name in places)
    return named or bool(_COMING.search(frame))
