"""Cutting Markdown into messages that each render by themselves."""

import re
from collections.abc import Callable

_FENCE = re.compile(r"([ \t>]{0,20}(?:[-*+] |\d{1,9}[.)] )?)(`{3,20}(?=[^`]*$)|~{3,20})(.*)")
_LONGEST_LANGUAGE = 20


def split(text: str, limit: int, measure: Callable[[str], int] = len) -> list[str]:
    """Parts within `limit`, cut at the best place. A code block that is cut is closed and opened again."""
    parts: list[str] = []
    window, taken = "", 0
    while True:
        # Only so much is looked at, or a long text would be copied once for each of its parts.
        more = text[taken : taken + max(0, 3 * max(limit, 1) - len(window))]
        window, taken = window + more, taken + len(more)
        if not window or (len(window) <= limit and measure(window) <= limit):
            return [part for part in (*parts, window) if part.strip()]
        head, window = cut(window, limit, measure)
        parts.append(head)


def cut(text: str, limit: int, measure: Callable[[str], int] = len) -> tuple[str, str]:
    """The start of a text that is too long, and the rest. `measure` never gives less than the length."""
    room, tries = min(limit, len(text) - 1), 0
    while room > 1:
        head, rest = _cut_within(text, room)
        if (size := measure(head)) <= limit and len(rest) < len(text):
            return head, rest
        # Measuring is costly, and a shorter text can measure more: so aim once or twice, then take long strides.
        aimed = min(room, len(head)) * limit // max(size, 1)
        room, tries = min(aimed, room * 3 // 4 if tries > 1 else room - 1), tries + 1
    return text[:1], text[1:]


def _cut_within(text: str, room: int) -> tuple[str, str]:
    end, resume, fence = _best_cut(text, room)
    head, rest = text[:end], text[resume:]
    if not fence:
        return head.rstrip(), rest.lstrip("\n")
    marker = re.sub(r"[^ \t>]", " ", fence[1]) + fence[2]
    return f"{head}\n{marker}", f"{marker}{fence[3].strip()[:_LONGEST_LANGUAGE]}\n{rest}"


def _best_cut(text: str, room: int) -> tuple[int, int, re.Match[str] | None]:
    """Where the head ends, where the rest resumes, and the code block that is open there."""
    fence: re.Match[str] | None = None
    between_blocks = outside_code = 0
    inside_code: tuple[int, re.Match[str] | None] = (0, None)
    position = 0
    for line in text[: room + 1].split("\n")[:-1]:
        start, position = position, position + len(line) + 1
        marker = _FENCE.fullmatch(line)
        if fence and marker and marker[2].startswith(fence[2]) and not marker[3].strip():
            fence, between_blocks = None, position - 1
        elif fence:
            inside_code = (position - 1, fence)
        elif marker:
            fence, between_blocks = marker, start - 1
        elif line.strip():
            outside_code = position - 1
        else:
            between_blocks = position - 1

    # A block that would fit a message of its own moves there whole, rather than being cut.
    if (
        between_blocks > 0
        and fence
        and text.find(fence[2], room, 2 * room) - between_blocks in range(room - len(fence[2]))
    ):
        return between_blocks, between_blocks + 1, None
    for end, open_fence in ((between_blocks, None), (outside_code, None), inside_code):
        if end > room // 2:
            return end, end + 1, open_fence
    space = text.rfind(" ", max(position, room // 2), room)
    return (space, space + 1, None) if space > 0 and not fence else (room, room, fence)
