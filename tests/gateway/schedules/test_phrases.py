from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.contracts.errors import Refused
from gateway.schedules.phrases import read_when
from gateway.schedules.times import When, local_time

ZONE = "Pacific/Auckland"
NOW = datetime.fromisoformat("2026-12-28T10:00+13:00").timestamp()  # a Monday, and still Sunday in UTC
PROMPT = "Sum up “today’s”  work —\n  in 2 lines * 3"


def read(text):
    when, rest = read_when(f"{text} {PROMPT}", NOW, ZONE)
    assert (rest, read_when(text, NOW, ZONE)) == (PROMPT, (when, ""))
    return when


@pytest.mark.parametrize(
    ("cron", "texts"),
    [
        ("0 7 * * 1", ['"0 7 * * 1"', "“0 7 * * 1”", "`0  7 * * 1`", "0 7 * * 1", "every monday at 7", "Mondays 7.00"]),
        ("0 9 * * mon-fri", ["0 9 * * mon–fri", "0 9 * * monday-friday"]),
        ("0 9 * * 1-5", ["weekdays 9:00", "Every weekday, at 9 a.m.", "9am on weekdays", '"weekdays 09:00"']),
        ("0 9 * * *", ["daily 9am", "daily\u00a09\u202fAM:", "every morning at 9", "at 9 every day"]),
        ("0 19 * * *", ["daily at 7 in the evening", "every evening 7pm", "daily 19h00"]),
        ("0 0 * * *", ["daily 12am", "daily at midnight", "@daily"]),
        ("0 9,17 * * *", ["daily 9:00 and 17:00", "daily 9am, 5pm"]),
        ("30 17 * * 1,3", ["mon,wed 17:30", "every Monday and Wednesday at 5:30pm", "mon, weds 17:30"]),
        ("0 8 * * 0,1,5,6", ["fri-mon 8:00"]),
        ("0 12 * * 0,6", ["weekends noon", "sat & sun 12pm"]),
        ("0 * * * *", ["hourly", "every hour", "every 1h", "every 60 minutes"]),
        ("30 * * * *", ["hourly at :30"]),
        ("*/15 * * * *", ["every 15m", "every 15 mins"]),
        ("0 */6 * * *", ["every 6 hours"]),
    ],
)
def test_repeating(cron, texts):
    assert {text: read(text) for text in texts} == dict.fromkeys(texts, When(cron=cron, zone=ZONE))


@pytest.mark.parametrize(
    ("local", "texts"),
    [
        ("2026-12-29 08:00", ["tomorrow 8am", "8am tomorrow", "Tomorrow morning at 8", "next tue 8:00"]),
        ("2026-12-28 17:00", ["today 17:00", "tonight 5pm", "in 7h", "this monday 5pm"]),
        ("2026-12-28 11:30", ["in 1h30m", "in 1.5 hours", "in an hour and 30 minutes", "in 90 min"]),
        ("2027-01-04 09:00", ["next Monday 9:00"]),
        ("2027-01-05 09:00", ["2027-01-05 09:00", "2027-01-05T09:00", "5 Jan 9am", "on January 5th, 2027 at 9"]),
        ("2027-01-05 22:00", ["2027-01-05T09:00:00Z"]),
    ],
)
def test_one_offs(local, texts):
    assert {text: f"{local_time(read(text).at, ZONE):%F %R}" for text in texts} == dict.fromkeys(texts, local)


@pytest.mark.parametrize(
    "text", ["daily 9:00 Europe/Berlin", "daily 9:00 (europe/berlin)", '"0 9 * * *" in Europe/Berlin']
)
def test_a_zone_may_follow(text):
    assert read(text) == When(cron="0 9 * * *", zone="Europe/Berlin")


def test_tomorrow_is_tomorrow_in_the_named_zone():
    assert read("tomorrow 8am UTC").at == datetime.fromisoformat("2026-12-28T08:00Z").timestamp()


@pytest.mark.parametrize("prompt", ["src/main.py needs a look", "3 ideas", "Monday report", "in short", "etc/hosts"])
def test_a_prompt_is_not_taken_for_more_of_the_time(prompt):
    assert read_when(f"daily 9:00 {prompt}", NOW, ZONE) == (When(cron="0 9 * * *", zone=ZONE), prompt)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "starts with a time"),
        ("sometimes", "starts with a time"),
        ("9:00 go", "Say which days"),
        ("monday 9:00", "Once, or every week"),
        ("daily 3 ideas", "Add a time of day"),
        ("daily 25:00", "not a time of day"),
        ("tonight at 8", "Add pm"),
        ("tomorrow midnight", "start of that day or its end"),
        ("daily 9:00 and 17:30", "a schedule each"),
        ("today 9:00", "Mon 28 Dec, 9:00 .* has passed"),
        ("01/05/2027 9:00", "day first or month first"),
        ("2027-02-30 9:00", "no such date"),
        ("2027-04-04 2:30", "clocks change"),
        ("every 45m", "divide the hour"),
        ("every 30s", "whole minutes"),
        ("every 15m on weekdays", "`on weekdays` cannot be added"),
        ("in 2 days at 9am", "`at 9am` cannot be added"),
        ("in 999999 weeks", "up to 10 years"),
        ("daily 9am EST", "Name a zone"),
        ("daily 9am UTC+2", "Name a zone"),
        ("daily 9am Europe/Berln", "Did you mean Europe/Berlin"),
        ("0 0 9 * * 1", "this has 6"),
        ('"0 9 * *"', "this has 4"),
        ("61 9 * * *", "Check the minute"),
        ("0 9 30 2 *", "Check the day of month"),
        ("0 9 */20 2 1#5", "never due"),
    ],
)
def test_what_is_unclear_is_refused(text, advice):
    with pytest.raises(Refused, match=advice):
        read_when(text, NOW, ZONE)


PIECES = 'every in at on next daily mon fri-sun today 0 9 31 99 9:00 5pm 2h * */0 1-5 L jan 2027-01-05 UTC " , and'


@given(st.lists(st.sampled_from(PIECES.split()), max_size=7).map(" ".join))
def test_any_words_are_refused_or_due_later(text):
    try:
        when, rest = read_when(text, NOW, ZONE)
    except Refused:
        return
    assert when.next_after(NOW) > NOW and text.endswith(rest) and when.describe()
