"""How many honest bullets the checks keep and how many false ones they drop. See docs/verification.md."""

import argparse
import asyncio
import datetime as dt
import json
import os
import tempfile
import time
import tomllib
from collections import Counter
from contextlib import aclosing
from pathlib import Path

from briefing.documents import Fact, Passage
from briefing.events import Trace
from briefing.llm.model import Model
from briefing.settings import Settings
from briefing.store.cache import Cache
from briefing.store.workspace import open_workspace
from briefing.verify import objection, suggestion_objection
from briefing.verify.checker import Checker

CASES = Path(__file__).parent / "cases"
LISTS = {
    "keep": "supported facts kept",
    "drop": "unsupported facts dropped",
    "keep_suggestions": "fair suggestions kept",
    "drop_suggestions": "unfair suggestions dropped",
}
LINES_AT_ONCE = 15
TODAY = dt.date(2027, 1, 11)


def line(text, passages, name):
    kind = "suggestion" if name.endswith("suggestions") else "fact"
    return Fact(text, tuple(map(Passage, passages)), kind=kind)


def own_cases(part):
    """What we sell, and each line with the list that it is in."""
    cases = tomllib.loads((CASES / f"claims-{part}.toml").read_text(encoding="utf-8"))
    listed = ((case, name, text) for case in cases["case"] for name in LISTS for text in case.get(name, []))
    return cases["offer"], [(name, line(text, case["passages"], name)) for case, name, text in listed]


def other_cases(path):
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    named = (("keep" if row["supported"] else "drop", row) for row in rows)
    return "", [(name, line(row["claim"], row["passages"], name)) for name, row in named]


def kept_by_words(lines, offer):
    def fails(one):
        texts = [passage.text for passage in one.passages]
        return suggestion_objection(one.text, texts, offer) if one.kind == "suggestion" else objection(one.text, texts)

    return {one.text for one in lines if not fails(one)}


async def kept_with_model(lines, offer):
    """In an order that says nothing of the labels."""
    lines = sorted(lines, key=lambda one: (one.passages[0].text, one.text[::-1]))
    with tempfile.TemporaryDirectory() as home:
        workspace = open_workspace({**os.environ, "BRIEFING_HOME": home})
        async with aclosing(Model(Settings.load(workspace), Cache(workspace, dt.timedelta()), Trace())) as model:
            checker = Checker(model, Trace(), TODAY, "", offer)
            batches = [lines[first : first + LINES_AT_ONCE] for first in range(0, len(lines), LINES_AT_ONCE)]
            evidence = [list(dict.fromkeys(p for one in batch for p in one.passages)) for batch in batches]
            results = await asyncio.gather(*map(checker.check, batches, evidence, ["Check"] * len(batches)))
    print(f"  second looks that could be used: {sum(result.judged for result in results)} of {len(results)}")
    return {one.text for result in results for one in result.kept}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="print the mistakes on the tuning cases")
    parser.add_argument(
        "--model", action="store_true", help="the whole check, with the model that the environment sets"
    )
    parser.add_argument("--rows", type=Path, help="also score JSON lines that have claim, passages and supported")
    options = parser.parse_args()
    sets = {part: own_cases(part) for part in ("tuning", "held-out")}
    for part, (offer, rows) in (sets | ({"rows": other_cases(options.rows)} if options.rows else {})).items():
        print(part)
        lines, began = [one for _, one in rows], time.process_time()
        kept = asyncio.run(kept_with_model(lines, offer)) if options.model else kept_by_words(lines, offer)
        print(f"  {1000 * (time.process_time() - began) / len(rows):.1f} ms of CPU for each bullet")
        mistakes = [(name, one.text) for name, one in rows if (one.text in kept) != name.startswith("keep")]
        totals, wrong = (Counter(name for name, _ in some) for some in (rows, mistakes))
        for name in totals:
            right = totals[name] - wrong[name]
            print(f"  {LISTS[name]}: {right} of {totals[name]} ({right / totals[name]:.0%})")
        for name, text in mistakes if options.show and part == "tuning" else ():
            print(f"    not {name}: {text}")


if __name__ == "__main__":
    main()
