"""The pieces that a typed time is made of: days, dates, times of day, lengths of time and zones."""

import calendar
import re
from datetime import time

from gateway.contracts.errors import Refused
from gateway.contracts.zones import OFFSET, zone_called, zone_pattern
from gateway.toolkit.markdown import code
from gateway.toolkit.time_words import DAY

_DAY_NAMES = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
MONTH_NAMES = [name.lower() for name in calendar.month_abbr]
AND = r"(?:\s*,\s*(?:and\s+)?|\s*(?:[&/]|\+(?!\d))\s*|\s*\band\s+)"
_TO = r"(?:\s*[-–—]\s*|\s+(?:to|through|thru)\s+)"
DAY_LIST = rf"{DAY}(?:(?:{AND}|{_TO}|\s+){DAY})*"
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_LENGTH = (
    r"(\d{1,6}(?:\.\d+)?\s*|half an? |an? |one )"
    r"(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:(?:ee)?ks?)?)(?![a-z])"
)
_CLOCK = (
    r"(?P<hour>\d{1,2})(?:[:.h](?P<minute>\d\d)(?::00)?)?(?:\s*(?P<oclock>o['’]?clock))?"
    r"(?:\s*(?P<half>[ap])(?:\.m\.?|m)|\s+(?:in the|at) (?P<part>morning|afternoon|evening|night))?"
)
_MINUTES = r"[0-5][05](?:\s?[ap]m)?|fifteen|thirty|forty[ -]five"
_LONGEST_PIECE = 300
_LOOKALIKES = str.maketrans("İıſ\N{KELVIN SIGN}", "Iisk")
"""A pattern that ignores case takes these for plain letters, and `str.lower` does not."""


class PhraseReader:
    """Takes pieces off the start of a text, and leaves the rest as it was typed."""

    def __init__(self, text: str) -> None:
        self.rest = text.lstrip()
        self.zone: str | None = None

    def peek(self, pattern: str) -> re.Match[str] | None:
        """A piece ends where a word does, so `9:00` is not the start of `9:005`, nor `mon` of `mon's`."""
        start = self.rest[:_LONGEST_PIECE].translate(_LOOKALIKES)
        return re.match(rf"(?:{pattern})(?![\w'’]|[:./-]\w)", start, re.IGNORECASE)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := self.peek(pattern):
            self.rest = self.rest[found.end() :].lstrip()
        return found

    def clock(self, lead: str = r",?\s*") -> time | None:
        """A time of day. A bare number is one only after "at" or at the end, as in `daily 3 ideas` it is not."""
        if word := self.take(rf"{lead}(?:at\s+)?(?:12\s*)?(noon|midday|midnight)"):
            return time(0 if word[1].lower() == "midnight" else 12)
        pattern = rf"{lead}(?P<at>at\s+|@\s*)?{_CLOCK}"
        found = self.peek(pattern)
        if not found or not (any(found.group("at", "minute", "oclock", "half", "part")) or found[0] == self.rest):
            return None
        self.take(pattern)
        if not any(found.group("minute", "half", "part")) and (more := self.peek(_MINUTES)):
            raise Refused(f"{code(f'{found[0]} {more[0]}', 40)} is unclear. Write a time such as 9:30.")
        self.take("sharp")
        hour, minute = int(found["hour"]), int(found["minute"] or 0)
        half, part = (found["half"] or "").lower(), (found["part"] or "").lower()
        if hour > 23 or minute > 59 or (half == "a" and hour > 12) or (half == "p" and hour == 0):
            raise Refused(f"{found[0].strip(', ')} is not a time of day. Write one such as 9:00, 17:30 or 5pm.")
        if hour <= 12 and (half or part):
            early = half == "a" or part == "morning" or (part == "night" and hour % 12 < 5)
            hour = hour % 12 + (0 if early else 12)
        return time(hour, minute)

    def length(self) -> float | None:
        """Seconds, from `2h`, `1h30m` or `an hour and 10 minutes`."""
        found = self.take(rf"{_LENGTH}(?:(?:\s*|\s+and\s+){_LENGTH})*")
        if not found:
            return None
        parts = re.findall(_LENGTH, found[0].lower())
        if len({unit[0] for _, unit in parts}) < len(parts):
            raise Refused(f"{code(found[0], 40)} needs a schedule for each. Send one at a time, such as `in 2h`.")
        return sum(_amount(amount) * _UNITS[unit[0]] for amount, unit in parts)

    def take_zone(self) -> None:
        """It may stand before, between or after the other pieces."""
        lead = r"(?:[,–—-]\s*)?(?:(?:in|on)\s+|(?:time\s?zone|(?:cron_)?tz)\s?[:=]?\s?)?[(\[]?"
        # On their own, these two are still zones, unless they start the name of another place.
        coast = r"(?:pacific|eastern)(?!\s+(?:europe|austral|africa|asia|region|island|standard|daylight))"
        named = zone_pattern().replace(" ", r"\s")
        if found := self.take(rf"{lead}({named}|{coast}|{OFFSET})[)\]]?"):
            zone = zone_called(" ".join(found[1].split()))
            if self.zone not in (None, zone):
                raise Refused(f"That names two zones, {self.zone} and {zone}. Keep one.")
            self.zone = zone


def day_numbers(written: str) -> list[int]:
    """Cron's numbers for the days in a DAY_LIST. A range may cross the weekend."""
    days: set[int] = set()
    for first, last in re.findall(rf"({DAY})(?:{_TO}({DAY}))?", written.lower()):
        start, end = (_DAY_NAMES.index(name[:3]) for name in (first, last or first))
        days.update((start + step) % 7 for step in range((end - start) % 7 + 1))
    return sorted(days)


def _amount(written: str) -> float:
    return float(written) if written[0].isdigit() else 0.5 if written.startswith("half") else 1
