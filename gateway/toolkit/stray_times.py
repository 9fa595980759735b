"""Finding words about when in a schedule's prompt, where they would have no effect on when it runs.

A prompt may mention a time, as in "what merged since Monday". So the further from the prompt's start that words stand,
the more plainly they must be about the schedule. Words in quotes never are.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from gateway.contracts.zones import OFFSET, place_pattern, zone_pattern
from gateway.toolkit.time_words import (
    CALENDAR_DATE,
    CLOCK,
    DATE,
    DAY,
    DAY_RANGE,
    DAYS,
    EVERY,
    FOR_A_WHILE,
    HOUR,
    HOURS,
    KIND_OF_DAY,
    KIND_OF_WORK,
    LENGTH,
    MONTH,
    NTH,
    NUMBER,
    OFTEN,
    PART,
    PERIOD,
    RECURRING,
    TO,
    any_of,
)

Kind = Literal["zone", "repeat", "bound", "exception", "time"]

_CLAUSE = r"(?:(?<=[,.;:–—-] )|(?<=[(\[]))"
_END = r"(?= ?(?:[,.;:!?()\[\]–—]|- |$))"
_PAUSE = rf"(?:{_END}|(?= (?:and|then|please|but|at|on|only|too|if|unless)\b))"

_IT_IS = "it(?:['’]?s| is)"
_EXCEPT = any_of(
    r"except(?:ing)?|excluding|excl\.?|(?:but )?(?:not|never)|skip(?:ping)?|apart from|other than|minus|w/o|without",
    f"(?:don['’]?t|do not|never) (?:run|do)(?: it| this)?|unless {_IT_IS}",
)
_LIMIT = any_of(
    "(?:un)?till?|['’]til|as of|effective",
    "(?:start|beginn|commenc|end|stopp)ing(?: (?:on|from|in|at|after|by))?",
    "(?:stop|end|start|begin|first run)s?(?: (?:on|after|in))?",
)
_AWAY = "(?:i['’]?m|i am|we['’]re|we are) (?:away|off|out|on (?:holiday|vacation|leave))"
_EVENT = "(?:i['’]?m|i am|i get) back|i (?:say|return)|further notice|(?:the )?(?:release|launch|deadline)|we ship"

_ANYWHERE: dict[Kind, str] = {
    "exception": any_of(
        f"{_EXCEPT}(?: (?:on|for|in|during|over|at|when {_IT_IS}))?(?: an?| the)? "
        + any_of(DATE, f"{PART}s?|overnight", f"{NTH} {RECURRING}"),
        f"no (?:{DAYS}|holidays)",
        f"(?:{_EXCEPT} (?:when|while|if)|while|unless) {_AWAY}",
        f"if {_IT_IS} (?:not )?(?:an? )?{DATE}",
    ),
    "repeat": any_of(
        f"(?:every|each)[ -](?:other|alternate|{NTH}|{NUMBER})[ -]?(?:{RECURRING}|[mhdw]|time|one)",
        f"(?:on )?(?:alternat(?:e|ing)|odd|even) {RECURRING}|week on,? week off",
        f"(?:once|twice|thrice|{NUMBER} ?(?:times|x)) (?:(?:an?|per|each|every) {PERIOD}|daily|weekly|monthly)",
        f"(?:on )?(?:the )?{NTH} (?:{RECURRING} )?of (?:the|each|every) (?:month|quarter|year)",
        f"only (?:on |in |during )?(?:{DAYS}|{DAY}|{MONTH})",
        f"(?:on |in )?(?:{DAYS}|{DAY}|{MONTH}) (?:only|off|excepted)",
        f"(?:repeat(?:ing|ed|s)?|recurring)(?: (?:it|this|that))? (?:daily|weekly|{OFTEN}|{EVERY})",
        f"(?:daily|nightly|weekly){_END}",
        any_of(EVERY, OFTEN, f"(?:on|at) {DAYS}", f"{KIND_OF_DAY}s", DAY_RANGE, f"on {DAY}(?:,| and| &) {DAY}")
        + _PAUSE,
    ),
    "bound": any_of(
        f"{_LIMIT} (?:{DATE}|{CLOCK}|{LENGTH}|{_EVENT})",
        f"from (?:{DATE} on(?:wards?)?|tomorrow|next {RECURRING}){_PAUSE}",
        f"(?:{FOR_A_WHILE}|(?:through|thru|up to|throughout|all) {DATE}|during {MONTH}){_PAUSE}",
        f"(?:(?:this|next) {PERIOD} only|only (?:this|next) {PERIOD}){_PAUSE}",
    ),
    "time": any_of(
        rf"(?:and |then )?(?:again|also) (?:at|on|in) (?:{CLOCK}|{DATE}|{LENGTH}|\d+)",
        f"and at {CLOCK}|at {CLOCK} (?:too|as well)",
        f"{EVERY} (?:after that|thereafter)",
    ),
}

_ALSO = r"(?:(?:and|or|but|also|plus|only|just|then|again|&|\+) ){0,2}"
_AS_A_CLAUSE = _ALSO + any_of(
    "(?:on|at|in|from|by|before|after|around|about|during|over|through(?:out)?|thru|(?:up )?to|of|for|until|till|@) ?"
    + any_of(CLOCK, DATE, DAYS, f"the {PART}s?|night", f"(?:the )?{NTH} {RECURRING}", LENGTH),
    f"(?:every|each|all|(?:all )?(?:next|this)) (?:{RECURRING}|{MONTH})",
    f"{DAYS}|{HOURS}|{CLOCK}|{FOR_A_WHILE}|{PART}s|{OFTEN}|tomorrow|tonight",
    rf"twice|(?:just|only) once|once only|{NUMBER} times|x\d+",
)

_AT_THE_START = any_of(
    _AS_A_CLAUSE,
    f"{DAY} ?(?:,|and|or) ?{DAY}|{MONTH}{TO}{MONTH}|{CALENDAR_DATE}|{NTH} (?:and|&) {NTH}",
    f"{_ALSO}(?:{DATE} only|{NTH} {RECURRING})",
    f"{_ALSO}(?:daily|nightly|weekly|{PART}|{DAY}|today|eo[dwm])(?! {KIND_OF_WORK})",
    rf"(?:and|or|also|plus|&|\+) (?:{DATE}|{HOUR})",
    rf"once{_END}|recurring|repeating|[\d*/,-]+(?: [\d*/,-]+){{4}}",
    # What is left of a time that was read only in part.
    rf"(?:at|from|between|until|to|[-–]) ?:?\d[\d:.-]*|[ap]\.?m|p|ish|{OFFSET}|[+−]\d\d?|20\d\d",
    rf"\d\d?(?:{_END}| (?:and|&) \d\d?)|@(?:daily|weekly|{OFTEN})",
    # No request starts with these, so whatever follows them goes on about the time.
    r"(?:(?:un)?till?|except|excluding|(?:start|beginn|end)ing(?! with)|every|and|or|but|of|w/c)(?: [\w'’]+){1,2}",
    rf"(?:on|in|at|for|over|during|within|bar)(?: (?!last |past )\w+){{0,3}}? (?:{RECURRING}|{MONTH}|payday|now)",
)

_TIME_OF_DAY = any_of(
    f"(?:at|after|before|until|till) {HOUR}", HOURS, f"at night|overnight|today|tonight|in the {PART}s?"
)

_NO_PLACE = (
    "log|spend|track|check|report|record|measure|find|book|block|show|tell|save|sum|total|build|test|load|response|run"
    "|the|what|how|which|it['’]?s"
)
_SOME_PLACE = any_of(
    rf"(?!(?:{_NO_PLACE}) )[^\W\d]+(?:['’]s)?",
    r"(?:san|santa|new|los|las|st\.?|(?:north|south|east|west)(?:ern)?|central) [^\W\d]+",
    r"(?-i:(?:[A-Z]\w+ ){1,2}[A-Z]\w+)",
)
"""Before "time", at the start of a prompt. No list has every town."""

_DESCRIBES = re.compile(
    r"\b(?:runs|ran|running|(?<=\w )run|fires?|happens?|occurs?|repeats?|meets?|scheduled|due"
    r"|is|are|was|were|be|been|to|into|of|for|from|by|than|the|a|an|per|vs|versus"
    r"|wait|waits|waiting|open|idle|stale|inactive|valid|away|out|off|free|busy|blocked|frozen|postponed|paused"
    r"|delayed|deferred|snoozed|untouched|updated|touched|failing|plan|agenda|forecast|calendar|events|meetings) $",
    re.IGNORECASE,
)
"""What follows these belongs to them: "PRs open for 3 days"."""
_RELATIVE = re.compile(
    r"(?<!check )(?<!verify )(?<!confirm )(?<!ensure )(?<!sure )\b(?:that|which|who) (?:[\w'’-]+ ){1,4}$", re.IGNORECASE
)
"""The same for "jobs that clean up every hour"."""
_SHOWS_TIMES = re.compile(r"(?i)\b(?:times|timestamps?|dates|convert|format|what time|the time|meeting|call)\b")
_QUOTED = re.compile(r"""```.{0,2000}?```|`[^`]*`|["“„][^"“”„]*["“”]|(?<!\w)['‘][^'‘’]*['’](?!\w)""")


@dataclass(frozen=True)
class Stray:
    words: str
    kind: Kind


def find_stray_time(prompt: str, *, has_zone: bool = False, has_hour: bool = True) -> Stray | None:
    """The first words that are about the schedule, which may have named its zone and its time of day already.

    After a colon, the start of a prompt is like any other place in it.
    """
    lines = (" ".join(line.split()) for line in prompt.splitlines())
    if not (text := _QUOTED.sub("…", "; ".join(filter(None, lines)))):
        return None
    start = "" if text.startswith(":") else text.lstrip(",.;([–— ").removeprefix("- ")
    return next(_at_the_start(start), None) or next(_further_on(text, has_zone=has_zone, has_hour=has_hour), None)


def _at_the_start(text: str) -> Iterator[Stray]:
    zone = any_of(
        "(?:(?:in|on|at|for|by|using) )?"
        + any_of(zone_pattern(), f"{_SOME_PLACE} time(?! (?:to|for|of|spent|taken))", place_pattern()),
        r"(?:time ?zone|tz) ?[:=]? ?[\w/]+|z",
    )
    patterns: list[tuple[Kind, str]] = [*_ANYWHERE.items(), ("time", _AT_THE_START), ("zone", zone)]
    return (Stray(found[0], kind) for kind, pattern in patterns if (found := _words(pattern).match(text)))


def _further_on(text: str, *, has_zone: bool, has_hour: bool) -> Iterator[Stray]:
    patterns: list[tuple[Kind, str]] = [*_ANYWHERE.items(), ("time", _CLAUSE + _AS_A_CLAUSE + _END)]
    if not has_hour:
        patterns.append(("time", _TIME_OF_DAY + _PAUSE))
    if not has_zone:
        patterns.append(("zone", _zone_in_a_prompt(shows_times=bool(_SHOWS_TIMES.search(text)))))
    for kind, pattern in patterns:
        for found in _words(pattern).finditer(text):
            before = text[max(0, found.start() - 60) : found.start()]
            described = _DESCRIBES.search(before) and not found[0].lower().startswith("every other")
            if not described and not _RELATIVE.search(before):
                yield Stray(found[0], kind)


def _zone_in_a_prompt(*, shows_times: bool) -> str:
    """A prompt that asks for times to be shown may say in which zone."""
    zone, other = zone_pattern(), r"(?:(?-i:(?:[A-Z][a-z]+ ){1,3})time|pacific|eastern)"
    plainly = any_of(
        f"{_CLAUSE}(?:(?:all )?times? (?:is |are )?)?(?:in )?(?:{zone}|{other}){_END}",
        r"(?:time ?zone|tz)(?: ?[:=] ?| is )[\w/]+",
        f"i(?:['’]?m| am) in {place_pattern()}",
    )
    likely = rf"(?:in |using |(?P<clock>{CLOCK} ))?{zone}(?(clock)|(?:{_PAUSE}|(?<=time)))|(?<=\w ){other}{_END}"
    return plainly if shows_times else any_of(plainly, likely)


@cache
def _words(pattern: str) -> re.Pattern[str]:
    """Whole words, and no part of a path or a name."""
    return re.compile(rf"(?<![\w/=#.-])(?:{pattern})(?![\w'’]|[:./-]\w)", re.IGNORECASE)
