"""Telling a message that speaks to someone from one that only speaks of them."""

import re

_SOMEONE = "\0"
_NAMES = rf"{_SOMEONE}(?:(?:[\s,&/+]|and\b){{0,8}}{_SOMEONE}){{0,20}}+"
_OPENER = (
    r"hey|hi|hello|yo|ok|okay|oh|so|also|and|but|btw|fyi|cc|ps|thanks|thank you|thx|ty|sorry|yes|no|sure|nice|morning"
)
_TELLS_OF = (
    r"['’]s|says|said|wants|wanted|thinks|found|reported|reports|asked|asks|wrote|suggested|suggests|needs|noticed"
)
_ASKS = r"(?:can|could|would|will|do|did|are|have) (?:you|u)|please|pls|wdyt|thoughts|fyi"
_TAKES_AN_OBJECT = (
    r"to|for|with|by|from|of|as|at|about|like|and|or|cc|ask|tell|ping|tag|add|assign|mention|credit|thank"
)

_OPENS = re.compile(
    rf"[^\w{_SOMEONE}>\"“`]*+(?:(?:{_OPENER})\b[^\w{_SOMEONE}]*+){{0,3}}{_NAMES}(?! ?(?:{_TELLS_OF})\b)"
)
_TURNS_TO = re.compile(rf"[.!?\n] ?{_NAMES}[,:]? (?:{_ASKS})\b")
_CLOSES = re.compile(rf"(?:(?<!\w)(?P<word>\w++)|(?P<mark>[,.!?])) ?{_NAMES}(?P<end>[\s.!?]*+)\Z")
_CODE = re.compile(r"```.*?```|`[^`\n]*+`", re.DOTALL)
_QUOTE = re.compile(r"^>.*", re.MULTILINE)
_READ = 1000
"""Characters at each end."""


def speaks_to_someone(text: str, mention: re.Pattern[str]) -> bool:
    """Whether it opens with a mention, turns to one with a request, or closes with one as a form of address."""
    if len(text) > 2 * _READ:
        text = f"{text[:_READ]} … {text[-_READ:]}"
    own_words = _QUOTE.sub("", _CODE.sub(" code ", text))
    text = re.sub(r"[^\S\n]+", " ", mention.sub(_SOMEONE, own_words)).strip().lower()
    if _OPENS.match(text) or _TURNS_TO.search(text):
        return True
    if not (closing := _CLOSES.search(text)):
        return False
    if closing["mark"]:  # after a comma, it may be the last of a list
        return text.index(_SOMEONE) > closing.start()
    asks_them = "?" in closing["end"] and re.search(r"\b(?:you|your|wdyt|thoughts)\b", text)
    return bool(asks_them) and not re.fullmatch(_TAKES_AN_OBJECT, closing["word"])
