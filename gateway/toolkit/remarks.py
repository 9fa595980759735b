"""Telling a report that an agent wrote before its last tool call from its narration.

Where a text stands in the turn decides, and how long it is beside the agent's last words.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

SENTENCE, PARAGRAPH = 80, 200
_POINTS_BACK = re.compile(
    r"\babove\b(?! (?:\$?\d|the\b|an?\b))|\b(?:previous|earlier|last) (?:message|reply)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Remark:
    """What the agent wrote on its way to a tool call."""

    text: str
    work_after: int
    """How many rounds of tool calls follow it. Keeping a to-do list is no work."""


def reports_among(remarks: Sequence[Remark], last_words: str) -> list[str]:
    """Those that belong in the answer, ahead of the last words."""
    defers = not last_words or (len(last_words) <= PARAGRAPH and _POINTS_BACK.search(last_words))
    rival = 0 if defers else len(last_words)
    reports = _longer_than(remarks, closing=max(SENTENCE, rival), before_last_work=max(PARAGRAPH, 10 * rival))
    if reports or not defers:
        return reports
    # Last words that point back must mean something, whereas silence after mere narration means nothing.
    meant = [each.text for each in remarks if each.text and (last_words or _may_stand_alone(each))]
    return [max(meant, key=len)] if meant else []


def reports_left_by(remarks: Sequence[Remark]) -> list[str]:
    """Of a turn that broke off, where a long remark is as likely to be a plan."""
    return _longer_than(remarks, closing=2 * PARAGRAPH, before_last_work=2 * PARAGRAPH)


def _longer_than(remarks: Sequence[Remark], *, closing: int, before_last_work: int) -> list[str]:
    least = (closing, before_last_work)
    return [each.text for each in remarks if each.work_after < len(least) and len(each.text) > least[each.work_after]]


def _may_stand_alone(remark: Remark) -> bool:
    return not remark.work_after or len(remark.text) > PARAGRAPH or "\n" in remark.text
