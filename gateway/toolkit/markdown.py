"""Putting other people's text into Markdown so that it stays text."""

import re

_MARKUP = re.compile(r"[\\`*\[\]<|~]|(?<!\w)_+|(?<!_)_++(?!\w)|&(?=#?\w+;)|^(?:[#>]|[-+](?= ))", re.MULTILINE)


def escape(text: str) -> str:
    return _MARKUP.sub(lambda match: "".join("\\" + character for character in match[0]), text)


def shorten(text: str, length: int) -> str:
    """On one line, and at most that long."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def as_text(markdown: str) -> str:
    """Roughly, for a one-line summary: without the commonest markers and escapes."""
    return re.sub(r"\\([\W_])|\*\*|`+|^#+ ", lambda match: match[1] or "", markdown, flags=re.MULTILINE)


def plain(text: str, length: int = 200) -> str:
    return escape(shorten(text, length))


def code(text: str, length: int = 200) -> str:
    line = shorten(text, length) or " "
    ticks = _longer_than_any_in(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def paragraphs(*blocks: str) -> str:
    """Without the empty ones."""
    return "\n\n".join(filter(None, blocks))


def fence(text: str, language: str = "") -> str:
    ticks = _longer_than_any_in(text, 3)
    return f"{ticks}{language}\n{text.rstrip()}\n{ticks}"


def _longer_than_any_in(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])
