from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.schedules.times import When, local_zone, show_time

NEW_YORK = "America/New_York"


def at(iso):
    return datetime.fromisoformat(iso).timestamp()


def due_times(when, after, until):
    times = []
    while (after := when.next_after(after)) <= until:
        times.append(after)
    return times


@pytest.mark.parametrize(
    ("cron", "days"),
    [("0 9 * * 1-5", [11, 12, 13, 14, 15]), ("0 9 * * 0", [17]), ("0 9 * * 7", [17]), ("0 9 13 * fri", [13, 15])],
)
def test_days_mean_what_they_mean_to_cron(cron, days):
    found = due_times(When(cron=cron, zone="UTC"), at("2027-01-11T00:00Z"), at("2027-01-18T00:00Z"))
    assert found == [at(f"2027-01-{day}T09:00Z") for day in days]


@pytest.mark.parametrize(
    ("cron", "day", "due"), [("30 1 * * *", "2026-11-01", "01:30-04:00"), ("30 2 * * *", "2027-03-14", "03:00-04:00")]
)
def test_one_run_on_the_day_that_clocks_change(cron, day, due):
    when = When(cron=cron, zone=NEW_YORK)
    assert due_times(when, at(f"{day}T04:00Z"), at(f"{day}T23:00Z")) == [at(f"{day}T{due}")]


def test_a_restart_in_the_repeated_hour_does_not_run_it_again():
    when = When(cron="30 1 * * *", zone=NEW_YORK)
    assert when.next_after(at("2026-11-01T01:10-05:00")) == at("2026-11-02T01:30-05:00")


def test_an_interval_keeps_its_pace_through_the_repeated_hour():
    start = at("2026-11-01T04:00Z")
    found = due_times(When(cron="*/30 * * * *", zone=NEW_YORK), start, start + 4 * 3600)
    assert found == [start + 1800 * step for step in range(1, 9)]


def test_a_year_of_downtime_gives_the_last_time_only():
    when = When(cron="* * * * *", zone=NEW_YORK)
    assert when.last_due(at("2026-01-01T00:00Z"), at("2027-01-01T08:30:59Z")) == at("2027-01-01T08:30Z")


@settings(max_examples=80)
@given(
    st.sampled_from(["30 1 * * *", "30 2 * * *", "0,30 1-3 * * *", "*/20 * * * *", "0 */2 * * *"]),
    st.sampled_from([at("2026-11-01T04:00Z"), at("2027-03-14T04:00Z")]),
    st.integers(0, 24),
    st.integers(0, 24),
)
def test_the_last_due_time_is_the_last_of_the_next_ones(cron, night, start, length):
    when, after, until = When(cron=cron, zone=NEW_YORK), night + start * 600, night + (start + length) * 600
    assert when.last_due(after, until) == max(due_times(when, after, until), default=None)


def test_a_one_off_is_due_once():
    when = When(at=100, zone="UTC")
    assert [when.next_after(99), when.next_after(100)] == [100, None]
    assert [when.last_due(0, 99), when.last_due(0, 100), when.last_due(100, 200)] == [None, 100, None]


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("0 9 * * mon-fri", "every weekday at 9:00"),
        ("5 9,17 * * *", "every day at 9:05 and 17:05"),
        ("30 17 * * 0,1,3", "every Monday, Wednesday and Sunday at 17:30"),
        ("0 * * * *", "every hour"),
        ("0 */2 * * *", "every 2 hours"),
        ("*/15 * * * *", "every 15 minutes"),
        ("0 9 1 * *", "at 9:00 on the first day of every month"),
    ],
)
def test_in_words(cron, words):
    assert When(cron=cron, zone="Pacific/Auckland").describe() == f"{words} (Pacific/Auckland)"


def test_times_are_shown_in_the_zone():
    moment, zone = at("2026-12-27T20:00Z"), local_zone(ZoneInfo("Pacific/Auckland"))
    assert show_time(moment, zone) == "Mon 28 Dec, 9:00"
    assert When(at=moment, zone=zone).describe() == "once, on Mon 28 Dec 2026 at 9:00 (Pacific/Auckland)"
