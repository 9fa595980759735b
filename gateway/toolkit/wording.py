"""Numbers as people read them, and words as people type them."""

import re
import time
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

_STRAIGHT = str.maketrans({"“": '"', "”": '"', "„": '"', "‘": "'", "’": "'", "—": "--", "–": "--", "\u00a0": " "})
_STYLED = re.compile(r"(\*{1,2}+|_|`(?!`))(.+)\1|```\n?([^\n`]+)\n?```", re.DOTALL)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def duration(seconds: float) -> str:
    minutes, seconds = divmod(max(0, round(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24}d"
    if hours:
        return f"{hours}h {minutes}m".removesuffix(" 0m")
    return f"{minutes}m {seconds}s".removesuffix(" 0s") if minutes else f"{seconds}s"


def ago(moment: float) -> str:
    return f"{duration(time.time() - moment)} ago"


def money(dollars: float) -> str:
    return f"${dollars:.3f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"


def dotted(*parts: str) -> str:
    return " · ".join(part for part in parts if part)


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def first_sentence(text: str) -> str:
    """An error's cause without its advice, to stand in brackets."""
    return re.split(r"\.(?:\s|$)", text, maxsplit=1)[0]


def straighten(text: str) -> str:
    """Undo what a phone's keyboard does to a command."""
    return text.translate(_STRAIGHT).strip()


def unstyled(text: str) -> str:
    """Without the marks that make all of it bold, italic or code, as when it was copied from a message."""
    text = text.strip()
    for _ in range(3):
        if styled := _STYLED.fullmatch(text):
            text = (styled[2] or styled[3]).strip()
    return text


def unquote(text: str) -> str:
    """One argument, straightened and without the quotes or backticks around it."""
    text = straighten(text)
    wrapped = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'`" and text[0] not in text[1:-1]
    return text[1:-1].strip() if wrapped else text


def first_word(text: str) -> tuple[str, str]:
    """The first word in lower case, and the rest as typed."""
    word, rest = [*text.split(maxsplit=1), "", ""][:2]
    return word.lower(), rest.strip()


def arguments(text: str) -> list[str]:
    """The words of a command. Quotes hold several together, and an apostrophe is a letter."""
    return [unquote(word) for word in re.findall(r"""(?:"[^"]*"|'[^']*'|`[^`]*`)(?!\S)|\S+""", straighten(text))]


def first_argument(text: str) -> tuple[str, str]:
    """The first word or quoted phrase, and the rest as typed."""
    first = re.match(r"""\s*((?:["“„][^"“”]*["“”]|['‘][^'’]*['’]|`[^`]*`)(?!\S)|\S*)""", text)
    assert first
    return unquote(first[1]), text[first.end() :].strip()


def nearest(word: str, known: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(word.lower(), list(known), n=1, cutoff=0.7)), None)


def pairing_code_in(text: str) -> str | None:
    """The code after `!pair`, if it looks like one. A channel that drops strangers must let that message through."""
    match = re.fullmatch(r"[`*\s]*[!！] *pair[:\s]+(\w{3,5}\W{0,3}\w{3,5})[`*.\s]*", text[:200], re.IGNORECASE)
    return match[1] if match else None
