"""The passages that come closest to a question."""

from collections.abc import Sequence

from briefing.documents import Passage
from briefing.text import words
from briefing.text.ranking import best_first, relevance
from briefing.text.terms import terms
from briefing.verify.lexicon import synonyms


def closest(question: str, passages: Sequence[Passage], limit: int, about: str = "") -> list[Passage]:
    """Best first, and only those with a name that it gives or, if it gives none, half of its words or their synonyms.

    `about` is the company that all of them concern, whose name therefore tells none from another.
    """
    wanted = terms(question) - terms(about) or terms(question)
    names = wanted & terms(" ".join(word for word in question.split()[1:] if word[0].isupper()))
    needs = [
        terms(" ".join([word, *synonyms(word)])) for word in dict.fromkeys(words(question)) if terms(word) & wanted
    ]

    def answers(passage: Passage) -> bool:
        held = terms(passage.text)
        return bool(held & names) if names else 2 * sum(bool(held & need) for need in needs) >= len(needs) > 0

    fitting = list(filter(answers, dict.fromkeys(passages)))
    texts = [one.text for one in fitting]
    loosely = relevance(" ".join(synonym for word in words(question) for synonym in synonyms(word)), texts)
    scores = [exact + loose / 2 for exact, loose in zip(relevance(question, texts), loosely, strict=True)]
    return [fitting[at] for at in best_first(scores)[:limit]]
