"""Pages that set given name and surname apart, in two cells, elements or lines."""

from dataclasses import replace

from briefing.evidence.naming import Name, looks_like_name
from briefing.text.names import name_keys, same_person
from tools.web.page import Block, Page, shared_depth

_LONGEST_PART = 30


def with_whole_names(page: Page, name: Name, likely: list[int]) -> Page:
    """If this name is split, every name that is set the same way is joined. `likely` blocks hold the surname."""
    blocks = page.blocks
    pairs = ((at, at + step) for at in likely for step in (-1, 1) if 0 <= at + step < len(blocks))
    split = next((pair for pair in pairs if _spells(blocks[pair[1]], blocks[pair[0]], name)), None)
    if split is None:
        return page
    setting, surname_first = _setting(*blocks[min(split) : max(split) + 1]), split[0] < split[1]
    joined: list[Block] = []
    for at, block in enumerate(blocks):
        if at and joined[-1] is (last := blocks[at - 1]) and _setting(last, block) == setting:
            text = f"{block.text} {last.text}" if surname_first else f"{last.text} {block.text}"
            if at == max(split) or looks_like_name(text):
                joined[-1] = replace(last, text=text, links=last.links + block.links)
                continue
        joined.append(block)
    return replace(page, blocks=tuple(joined))


def _spells(given: Block, surname: Block, name: Name) -> bool:
    if max(len(given.text), len(surname.text)) > _LONGEST_PART or name.spans(surname.text):
        return False
    together = shared_depth(given.path, surname.path) >= len(given.path) - 2
    whole = f"{given.text} {surname.text}"
    return together and len(name_keys(whole)) == len(name.keys) and same_person(whole, name.written)


def _setting(first: Block, second: Block) -> tuple[object, ...]:
    return first.style, second.style, len(first.path), len(second.path), shared_depth(first.path, second.path)
