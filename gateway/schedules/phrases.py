"""Reading a schedule as people type it. What could mean two things is refused, never guessed."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import TypeVar
from zoneinfo import ZoneInfo

from cronsim import CronSimError

from gateway.contracts.errors import Refused
from gateway.schedules.times import When, local_time, show_time
from gateway.schedules.words import AND, DAY_LIST, MONTH_NAMES, PhraseReader, day_numbers
from gateway.toolkit.markdown import code
from gateway.toolkit.stray_times import Kind, Stray, find_stray_time
from gateway.toolkit.time_words import DAY, KIND_OF_WORK, MONTH, PART

EXAMPLES = 'Write one such as `weekdays 9:00`, `tomorrow 8am`, `in 2h` or `"0 7 * * 1"`.'
MAX_YEARS = 10

_QUOTED = re.compile(r"""["“”„'‘’`]([^"“”„'‘’`\n]{1,200})["“”'‘’`]\s*""")
_FIELD = rf"(?:[\d*?/,#–-]|{DAY}|{MONTH}|LW?\b){{1,180}}+"
_CRON = re.compile(rf"[\d*][\d*/,–-]*(?:\s+{_FIELD}(?!\S)){{2,}}", re.IGNORECASE)
_DELAY = re.compile(r"\W*+in\s", re.IGNORECASE)
_SHORTHANDS = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "midnight": "0 0 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
    "yearly": "0 0 1 1 *",
    "annually": "0 0 1 1 *",
}
_USUAL_DAYS = {"0,1,2,3,4,5,6": "*", "1,2,3,4,5": "1-5"}
_PART_OF_DAY = rf"(?:every|each|this|tomorrow)\s+{PART}|tonight|nightly"
_ADVICE: dict[Kind, str] = {
    "zone": "Name the zone straight after the time, as in `weekdays 9:00 Europe/Berlin`.",
    "repeat": (
        "Start with a repeat by the hour, day or week, such as `mon,thu 9:00`, "
        'or with cron: `"0 9 1,15 * *"` is the 1st and the 15th.'
    ),
    "bound": "Leave that out: a schedule runs from now until you pause or delete it.",
    "exception": "Only days of the week can be left out, straight after the time: `daily 9:00 except fri`.",
    "time": 'Put all of the time first, as in `mon,thu 9:00 and 17:00`, or use cron, such as `"*/30 9-17 * * 1-5"`.',
}

D = TypeVar("D", bound=date)
Reading = Callable[[str], When]
"""A schedule that lacks only its zone, which is typed last."""


def read_when(text: str, now: float, zone: str) -> tuple[When, str]:
    """The schedule at the start of the text, and the rest as it was typed."""
    reader = PhraseReader(text)
    reader.take_zone()
    if quoted := _QUOTED.match(reader.rest):
        reader.rest = reader.rest[quoted.end() :]
        reader.take_zone()
        when, extra = read_when(quoted[1], now, reader.zone or zone)
        if extra:
            raise Refused(f"Only the time goes in the quotes, not {code(extra, 40)}. {EXAMPLES}")
        if reader.zone not in (None, when.zone):
            raise Refused(f"That names two zones, {when.zone} and {reader.zone}. Keep one.")
    else:
        reading = _cron(reader) or _interval(reader) or _delay(reader, now) or _day_and_time(reader, now)
        reader.take_zone()
        when = reading(reader.zone or zone)
    # `every 15m` and `in 2 days` leave the time of day open.
    has_hour = "*" not in when.cron.split()[1] if when.cron else when.at - now < 86_400 or not _DELAY.match(text)
    if stray := find_stray_time(reader.rest, has_zone=bool(reader.zone), has_hour=has_hour):
        raise _cannot_add(stray)
    _check(when, now)
    return when, _prompt(reader)


def _cannot_add(stray: Stray) -> Refused:
    return Refused(
        f"{code(stray.words, 60)} cannot be added to that time. {_ADVICE[stray.kind]} "
        "If those words are for the agent, put them in quotes."
    )


def _incomplete(reader: PhraseReader, otherwise: str) -> Refused:
    """What is missing may be there, in words or in a place that cannot be read."""
    if stray := find_stray_time(reader.rest, has_hour=False):
        misplaced = stray.kind == "time" or not reader.rest.startswith(stray.words)
        advice = f"{otherwise} All of it goes before the prompt." if misplaced else _ADVICE[stray.kind]
        return Refused(f"{code(stray.words, 60)} is not understood there. {advice}")
    return Refused(f"{code(reader.rest, 30)} is not understood there. {otherwise}" if reader.rest else otherwise)


def _prompt(reader: PhraseReader) -> str:
    return re.sub(r"\A[:,.;–—-](?:\s+|\Z)", "", reader.rest)


def _check(when: When, now: float) -> None:
    try:
        due = when.next_after(now)
    except CronSimError as error:
        field = str(error).removeprefix("Bad ").replace("-", " ")
        raise Refused(f'Check the {field} in `{when.cron[:60]}`. Mondays at 7:00 would be `"0 7 * * 1"`.') from error
    if due is None and when.cron:
        raise Refused(f"`{when.cron[:60]}` is never due. {EXAMPLES}")
    if due is None:
        past = f"{show_time(when.at, when.zone)} ({when.zone})"
        raise Refused(f"{past} has passed. Name a later time, such as `tomorrow 8am`.")


def _repeating(cron: str) -> Reading:
    return lambda zone: When(cron=cron, zone=zone)


def _cron(reader: PhraseReader) -> Reading | None:
    if shorthand := reader.take(f"@({'|'.join(_SHORTHANDS)})"):
        return _repeating(_SHORTHANDS[shorthand[1].lower()])
    found = _CRON.match(reader.rest)
    fields = found[0].replace("–", "-").split() if found else []
    if not found or (len(fields) < 5 and "*" not in found[0]):
        return None
    if len(fields) != 5:
        raise Refused(
            f"Cron has five fields (minute, hour, day, month, weekday), and this has {len(fields)}. "
            'Write them in quotes, such as `"0 7 * * 1"`.'
        )
    reader.rest = reader.rest[found.end() :].lstrip()
    # Cron knows names by their first three letters only.
    return _repeating(re.sub(r"(?i)([a-z]{3})[a-z]+", r"\1", " ".join(fields)))


def _interval(reader: PhraseReader) -> Reading | None:
    ahead = PhraseReader(reader.rest)
    if ahead.take(r"hourly|(?:every|each)\s+hour"):
        ahead.take(r"on\s+the\s+hour")
        past = ahead.take(r"at\s+:([0-5]\d)")
        reader.rest = ahead.rest
        return _repeating(f"{int(past[1]) if past else 0} * * * *")
    if not ahead.take("every|each") or (seconds := 60 if ahead.take("minute") else ahead.length()) is None:
        return None
    typed, reader.rest = reader.rest.removesuffix(ahead.rest), ahead.rest
    for unit, whole, cron in ((60, 60, "*/{} * * * *"), (3600, 24, "0 */{} * * *")):
        step, left = divmod(seconds, unit)
        if not left and 0 < step < whole and whole % step == 0:
            return _repeating(cron.format(int(step)).replace("*/1 ", "* "))
    raise Refused(
        f"{code(typed, 40)} cannot be scheduled. "
        "A repeat must be whole minutes or hours that divide the hour or the day, such as `every 15m` or `every 6h`. "
        "For longer gaps, name the days: `daily 9:00` or `mon,thu 9:00`."
    )


def _delay(reader: PhraseReader, now: float) -> Reading | None:
    if not reader.take("in"):
        return None
    seconds = reader.length()
    if not seconds or seconds > MAX_YEARS * 365 * 86_400:
        raise Refused(f"Say how long from now, up to {MAX_YEARS} years: `in 20m`, `in 2h` or `in 3 days`.")
    reader.take(r"from\s+now|['’]?\s*time")
    return lambda zone: When(at=now + seconds, zone=zone)


def _day_and_time(reader: PhraseReader, now: float) -> Reading:
    """In either order: `weekdays 9:00` or `9am tomorrow`."""
    if reader.peek(r"(?:on\s+)?\d{1,2}[/.-]\d{1,2}(?:[/.-]\d{2,4})|\d{1,2}/\d{1,2}"):
        raise Refused("That date could be day first or month first. Write it as `2027-01-05 9:00` or `5 Jan 9:00`.")
    if stamp := reader.take(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)"):
        moment = _valid(lambda: datetime.fromisoformat(stamp[0].upper()))
        return lambda zone: When(at=moment.timestamp(), zone=zone)
    reader.rest = re.sub(r"\A(\d{4}-\d\d-\d\d)[Tt]", r"\1 ", reader.rest)

    typed = reader.rest
    times = _times(reader)
    part = reader.peek(_PART_OF_DAY)
    weekdays = _weekdays(reader)
    day = None if weekdays else _date(reader, now)
    weekdays = _narrowed(reader, weekdays)
    reader.take_zone()
    times = times or _times(reader)
    weekdays = _narrowed(reader, weekdays)
    if not weekdays and not day:
        if times:
            clock = f"{times[0].hour}:{times[0]:%M}"
            raise _incomplete(reader, f"Say which days: `today {clock}`, `tomorrow {clock}` or `daily {clock}`.")
        raise _incomplete(reader, f"A schedule starts with a time. {EXAMPLES}")
    if not times:
        raise _incomplete(reader, "Add a time of day, as in `weekdays 9:00` or `tomorrow 8am`.")
    if part and "morning" not in part[0].lower() and any(clock.hour < 12 for clock in times):
        raise Refused(f"That is a morning hour. Add pm, as in `{part[0]} 8pm`, or use `daily` or `tomorrow`.")
    if len({clock.minute for clock in times}) > 1 or (day and len(times) > 1):
        raise Refused(
            f"The times in {code(typed.removesuffix(reader.rest), 60)} need a schedule each. "
            "One can hold `daily 9:00 and 17:00`, where the minutes match."
        )
    if day and times[0] == time(0) and re.search("midnight|12 ?a", typed.removesuffix(reader.rest), re.IGNORECASE):
        raise Refused("Midnight could be the start of that day or its end. Write 0:00 or 23:59.")
    if day:
        return lambda zone: _once(day(zone), times[0], zone)
    hours = ",".join(map(str, sorted({clock.hour for clock in times})))
    listed = ",".join(map(str, sorted(weekdays)))
    return _repeating(f"{times[0].minute} {hours} * * {_USUAL_DAYS.get(listed, listed)}")


def _times(reader: PhraseReader) -> list[time]:
    times = []
    clock = reader.clock()
    while clock is not None:
        times.append(clock)
        reader.take_zone()
        clock = reader.clock(lead=AND)
    return times


def _weekdays(reader: PhraseReader) -> set[int]:
    """In cron's numbers."""
    if reader.take(rf",?\s*(?:daily|nightly|(?:every|each)\s*(?:day|{PART}))"):
        return set(range(7))
    lone = reader.peek(rf"(?:on\s+)?({DAY})(?<!days)")
    named = reader.peek(rf"(?:on\s+)?({DAY_LIST})")
    if lone and named and len(day_numbers(named[1])) == 1:
        raise Refused(f"Once, or every week? Write `next {lone[1]} 9:00` or `every {lone[1]} 9:00`.")
    if reader.peek(r"(?:on\s+)?weekend"):
        return set()
    return _days(reader, r",?\s*(?:(?:every|each)(?:\s+week)?\s+|weekly\s+)?(?:on\s+)?")


def _days(reader: PhraseReader, lead: str) -> set[int]:
    """Such as `mon-wed` or `weekdays and saturdays`."""
    days: set[int] = set()
    while found := reader.take(rf"{lead}(?:((?:week|work|working|business)\s?days?|m-f)|(weekends?)|({DAY_LIST}))"):
        days.update(range(1, 6) if found[1] else (0, 6) if found[2] else day_numbers(found[3]))
        lead = rf"(?:{AND}|n?or\s+)(?:on\s+)?"
    return days


def _narrowed(reader: PhraseReader, days: set[int]) -> set[int]:
    """Less those after "except". Words that only say again that it is weekly are dropped."""
    if not days:
        return days
    if len(days) < 7:
        reader.take(rf",?\s*(?:only(?=\s+at\s|\s*[\d:,]|$)|(?:every|each)\s+week|weekly(?!\s+{KIND_OF_WORK}))")
    typed = reader.rest
    left_out = _days(reader, r"[,(]?\s*(?:except|excluding|but\s+not|not|skip(?:ping)?)\s+(?:(?:on|for)\s+)?")
    if left_out and typed.startswith("("):
        reader.rest = reader.rest.removeprefix(")").lstrip()
    if left_out and (more := reader.peek(rf"(?:{AND}|or\s+)(?:\w+\s+)?holidays?|the\s+\d+\w*|\d+(?:st|nd|rd|th)")):
        raise _cannot_add(Stray(more[0], "exception"))
    if days <= left_out:
        raise Refused(f"{code(typed.removesuffix(reader.rest), 60)} leaves no day. {EXAMPLES}")
    return days - left_out


def _date(reader: PhraseReader, now: float) -> Callable[[str], date] | None:
    """Takes the zone, since which day is today depends on it."""

    def today(zone: str) -> date:
        return local_time(now, zone).date()

    if reader.take(r"today|tonight|this\s+(?:morning|afternoon|evening)"):
        return today
    if reader.take(r"(?:tomorrow|tmrw?)(?:\s+(?:morning|afternoon|evening|night))?"):
        return lambda zone: today(zone) + timedelta(1)
    if named := reader.take(rf"(next|this)\s+({DAY})"):
        weekday, soonest = day_numbers(named[2])[0], int(named[1].lower() == "next")
        return lambda zone: today(zone) + timedelta((weekday - today(zone).isoweekday() - soonest) % 7 + soonest)
    if numeric := reader.take(r"(?:on\s+)?(\d{4})[-/.](\d\d?)[-/.](\d\d?)"):
        return lambda _: _valid(lambda: date(*map(int, numeric.groups())))
    day, month, year = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", rf"(?P<month>{MONTH})", r"(?:,?\s+(?P<year>\d{4}))?"
    found = reader.take(rf"(?:on\s+)?{day}\s+{month}{year}") or reader.take(rf"(?:on\s+)?{month}\s+{day}{year}")
    if not found:
        return None
    wanted = MONTH_NAMES.index(found["month"][:3].lower()), int(found["day"])

    def coming(zone: str) -> date:
        year = int(found["year"] or today(zone).year + (wanted < (today(zone).month, today(zone).day)))
        return _valid(lambda: date(year, *wanted))

    return coming


def _valid(make: Callable[[], D]) -> D:
    try:
        day = make()
    except ValueError as error:
        raise Refused("There is no such date. Write year, month and day, as in `2027-01-05 9:00`.") from error
    if not 2000 <= day.year < 3000:
        raise Refused(f"Check the year, {day.year}. Write a date such as `2027-01-05 9:00`.")
    return day


def _once(day: date, clock: time, zone: str) -> When:
    moment = datetime.combine(day, clock, ZoneInfo(zone))
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise Refused(
            f"The clocks change in {zone} on {day}, so {clock.hour}:{clock:%M} is skipped or comes twice. "
            f"Choose another time, such as `{day} 4:00`."
        )
    return When(at=moment.timestamp(), zone=zone)
