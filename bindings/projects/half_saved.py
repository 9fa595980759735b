"""Telling a list that is half saved from one that is finished."""

import re

from bindings.projects.entries import Entry, find_entries

REST, LONG_REST = 1, 5
"""Limit (project-list, seconds): How long the file must have stayed the same before it is edited.
Limit (project-list, seconds): The same, if it is empty or ends in an entry with no line break."""
MAX_NAMED = 5
ENDING = 100
"""Characters by which the end of one version is looked for in the other."""
_FENCE = re.compile(r"(?:\A\ufeff?|(?<=[\r\n]))(?:```|~~~)[`~]*+[ \t]*+(\w*)")


def seconds_to_rest(text: str) -> int:
    """How long it must have stayed as it is. Longer, if it ends where a save could have paused."""
    entries = _entries(text)
    return LONG_REST if not text.strip() or (entries and entries[-1].end == len(text)) else REST


def cut_short(text: str, whole: str = "", beside: str = "") -> str:
    """Why it looks unfinished, if it does, as words that follow the file's name.

    `whole` is the last version that was finished. `beside` is the archive, or the list, where projects can move to.
    """
    if text == whole:
        return ""
    now, before = _entries(text), _entries(whole)
    present = {entry.id for entry in (*now, *_entries(beside))}
    if before and before[-1].id not in present and _lost_its_end(text, whole, before[-1]):
        missing = list(dict.fromkeys(entry.id for entry in before if entry.id not in present))
        rest = f" and {len(missing) - MAX_NAMED:,} more" if missing[MAX_NAMED:] else ""
        return f"ends early, without {', '.join(missing[:MAX_NAMED])}{rest}"
    if "\0" in text and "\0" not in whole:
        return "has a gap of NUL characters"
    if _ends_in_a_block(text) and not _ends_in_a_block(whole):
        return "ends inside a code block"
    if text.endswith("\ufffd") and not whole.endswith("\ufffd"):
        return "ends inside a character"
    end, old_end = text.rstrip()[-ENDING:], whole.rstrip()[-ENDING:]
    last_has_left = bool(before) and all(entry.id != before[-1].id for entry in now)  # which was judged above
    return "stops short of its old end" if end in whole and old_end not in text and not last_has_left else ""


def _entries(text: str) -> list[Entry]:
    return [entry for entry in find_entries(text) if entry.id]


def _lost_its_end(text: str, whole: str, last: Entry) -> bool:
    """Someone who deletes the last project leaves what followed it. A save that stops does not."""
    ending = whole[last.end :].strip().splitlines()[-1:]
    has_fewer_blocks = len(_FENCE.findall(text)) < len(_FENCE.findall(whole))
    return not ending or has_fewer_blocks or text.strip().splitlines()[-1:] != ending


def _ends_in_a_block(text: str) -> bool:
    """Only a fence that names its language is known to open one: real lists have stray bare ones."""
    return any(language.lower() in ("yaml", "yml") for language in _FENCE.findall(text)[-1:])
