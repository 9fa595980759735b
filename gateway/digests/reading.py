"""Numbered replies as people type them: `1 deny, 2 approve`, `1 and 3 allow`, `allow 1-3`. No I/O."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from gateway.toolkit.wording import nearest

_NUMBER = r"#?[0-9]{1,2}(?![0-9])"
_NUMBERS = rf"{_NUMBER}(?:(?:[ ,&+–-]|and\b)++{_NUMBER})*"
_ENDING = re.compile(r"[\s,](?:please|thanks|thank you)[.!]*$", re.IGNORECASE)
_REPLY = re.compile(rf"({_NUMBERS})[.:,)=–-]?\s*+(?:[–-]\s++)?([a-z]++)(?![\w'’-])", re.IGNORECASE)
_WORD_FIRST = re.compile(rf"(?<![a-z])([a-z]++) ++({_NUMBERS})(?:[\s,;.!&]|and\b)*+", re.IGNORECASE)
_NEXT = re.compile(rf"((?:[\s,;.&]|\b(?:and|then)\b)++)(?=(?P<number>{_NUMBER})?)", re.IGNORECASE)


@dataclass(frozen=True)
class Reply:
    numbers: tuple[int, ...]
    word: str
    words: str = ""
    """What follows, such as the reason for a refusal."""
    is_run_on: bool = False
    """Nothing but a space parts it from the words of the one before, of which it may be a part."""


def number_first(text: str, known: Collection[str]) -> list[Reply]:
    """Words after a reply are its own until a number with a known word, or one like it, begins the next."""
    text, replies, is_run_on = text.strip(), [], False
    while found := _REPLY.match(text):
        rest, cut = text[found.end(2) :], None
        for gap in (each for each in _NEXT.finditer(rest) if each["number"]):
            following = _REPLY.match(rest, gap.end())
            is_bare = not gap.start() and gap[1].strip(" ") and found[2].lower() != "answer"
            if is_bare or (following and nearest(following[2], known)):
                cut = gap
                break
        words = (rest[: cut.start()] if cut else rest).lstrip(".!:,").strip()
        words = "" if _ENDING.fullmatch(f" {words}") else words
        replies.append(Reply(_numbers(found[1]), found[2].lower(), words, is_run_on))
        if not cut:
            return replies
        text, is_run_on = rest[cut.end() :], bool(words) and not re.search(r"[\n,;.]", cut[1])
    return [*replies, Reply((), "")] if replies else []


def word_first(text: str) -> list[Reply]:
    text = _ENDING.sub("", text.strip())
    found = list(_WORD_FIRST.finditer(text))
    is_all = "".join(each[0] for each in found) == text
    return [Reply(_numbers(each[2]), each[1].lower()) for each in found] if is_all else []


def _numbers(text: str) -> tuple[int, ...]:
    spans = re.findall(r"([0-9]+)(?: *[–-] *#?([0-9]+))?", text)
    # A range that runs backwards names an item that no digest has.
    return tuple(number for low, high in spans for number in range(int(low), int(high or low) + 1) or [0])
