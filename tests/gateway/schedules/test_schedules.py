"""Schedules and scheduled digests, on a clock that the tests set."""

import time
from datetime import datetime
from datetime import time as Clock
from zoneinfo import ZoneInfo

import pytest

from bindings.store import DAY, Conflict, Store, Transaction
from gateway.assistant.tools import CommandTools
from gateway.commands.digest import LastDigest
from gateway.contracts.cards import Card
from gateway.contracts.digest import DigestSection, Item
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.settings import PersonSettings
from gateway.delivery import quiet_hours
from gateway.schedules.scheduler import Scheduler
from gateway.schedules.store import Schedule, ScheduleStore
from gateway.schedules.times import When
from gateway.state.leases import Lease
from gateway.state.tokens import Grant
from tests.support.gateway import eventually
from tests.support.memory import HERE, PEOPLE, Memory

ANYONE = Lease("no such lease", "")
ROOM = HERE.parent


def at(text, zone="UTC"):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone)).timestamp()


async def add(memory, cron, after, text="report", zone="UTC", author="sam"):
    """Times are after 2100, so that the gateway's own clock leaves them alone."""
    when, tx = When(cron=cron, zone=zone), Transaction()
    schedule = Schedule(id="1", when=when, text=text, author=author, conversation=HERE, direct=False, after=after)
    memory.parts[ScheduleStore].put(tx, schedule)
    await memory.parts[Store].commit(tx)


async def tick(memory, *moments, settle=True):
    for moment in moments:
        await memory.parts[Scheduler].run_due(ANYONE, moment)
        if settle:
            await memory.drained()


def footers(memory):
    return [post.card.footer for post in memory.channel.posts if post.card.kind == "answer"]


async def test_a_schedule_without_a_zone_runs_in_the_configured_one(start):
    memory = await start(timezone="Pacific/Auckland")
    reply = await memory.ask("!schedule digest daily 13:00")
    assert "a digest, every day at 13:00 (Pacific/Auckland). Next: " in reply and ", 13:00." in reply
    [schedule] = await memory.parts[ScheduleStore].all()
    due = schedule.when.next_after(time.time())
    assert datetime.fromtimestamp(due, ZoneInfo("Pacific/Auckland")).time() == Clock(13)
    await tick(memory, due - 1)
    assert memory.channel.texts(ROOM) == []
    await tick(memory, due)
    assert len(memory.channel.texts(ROOM)) == 1


@pytest.mark.parametrize(("cron", "day"), [("30 1 * * *", "2105-11-01"), ("30 2 * * *", "2106-03-14")])
async def test_one_run_on_the_day_that_clocks_change(memory, cron, day):
    midnight, zone = at(day, "America/New_York"), ZoneInfo("America/New_York")
    assert datetime.fromtimestamp(midnight, zone).dst() != datetime.fromtimestamp(midnight + DAY / 2, zone).dst()
    await add(memory, cron, midnight, zone=zone.key)
    await tick(memory, *(midnight + half * 1800 for half in range(12)))
    assert [footer.rpartition(" · ")[2] for footer in footers(memory)] == ["Schedule 1"]


async def test_downtime_gives_one_late_run_and_a_clock_set_back_gives_none(memory):
    await add(memory, "30 8 * * *", at("2105-01-01 08:29"))
    await tick(memory, at("2105-01-01 08:31"), at("2105-01-01 08:32"), at("2105-01-04 12:00"))
    await tick(memory, at("2105-01-04 08:00"), at("2105-01-04 08:30"))
    assert [footer.rpartition(" · ")[2] for footer in footers(memory)] == [
        "Schedule 1, late: due Thu 1 Jan, 8:30",
        "Schedule 1, late: due Sun 4 Jan, 8:30",
    ]


async def test_two_gateways_cannot_both_claim_a_due_time(memory):
    await add(memory, "0 9 * * *", at("2105-01-01"))
    [schedule], first, second = await memory.parts[ScheduleStore].all(), Transaction(), Transaction()
    for tx in (first, second):
        assert await memory.parts[ScheduleStore].claim(tx, schedule, at("2105-01-01 09:00"))
    await memory.parts[Store].commit(first)
    with pytest.raises(Conflict):
        await memory.parts[Store].commit(second)


async def test_a_schedule_does_not_overlap_itself(memory):
    await add(memory, "* * * * *", start := at("2105-01-01"), text="wait a while")
    await tick(memory, start + 60, start + 120, settle=False)
    await eventually(lambda: memory.agent.prompts)
    await tick(memory, start + 180, settle=False)
    assert "skipped Thu 1 Jan, 0:03" in await memory.ask("!schedules")
    assert "has not ended" in await memory.ask("!schedule run 1")
    memory.agent.finish("Done")
    await memory.drained()
    assert memory.agent.prompts == ["wait a while"]


async def test_it_runs_with_the_rights_that_its_author_has_by_then(start):
    memory = await start()
    assert "Only an owner" in await memory.ask("!schedule daily 9:00 !orchestrator tidy", sender="mia")
    assert "cannot be scheduled" in await memory.ask("!schedule daily 9:00 !allow")
    await add(memory, "0 9 * * *", at("2105-01-01"), author="mia")
    await memory.stop()
    memory = await start(people=PEOPLE | {"mia": {"role": "viewer"}})
    await tick(memory, at("2105-01-01 09:00"))
    assert memory.agent.prompts == []
    await memory.channel.shows("Paused 1 schedule")


async def test_schedules_are_listed_paused_resumed_run_and_deleted_by_their_authors(memory):
    assert "every Monday at 7:00" in await memory.ask("!schedule “0 7 * * 1” Plan the week")
    assert "no schedules" in await memory.ask("!schedule list", sender="mia")
    assert "one of your schedules" in await memory.ask("!schedule delete 1", sender="mia")
    await memory.ask("!schedule pause #1")
    await tick(memory, time.time() + 8 * DAY)
    assert "Next: Mon" in await memory.ask("!Schedule Resume 1")
    assert memory.agent.prompts == []
    await memory.say("!schedule run 1")
    await memory.channel.shows("Echo: Plan the week")
    assert "Deleted" in await memory.ask("!schedule delete 1")
    assert await memory.parts[ScheduleStore].all() == []


async def test_the_real_clock_runs_a_one_off_once(memory):
    tx, when = Transaction(), When(at=time.time() + 0.3, zone="UTC")
    memory.parts[ScheduleStore].put(
        tx, Schedule(id="1", when=when, text="now", author="sam", conversation=HERE, direct=False, after=0)
    )
    await memory.parts[Store].commit(tx)
    await memory.channel.shows("Echo: now")
    assert await memory.parts[ScheduleStore].all() == []


async def test_schedules_from_the_settings_keep_their_place_over_a_restart(start):
    written = {"morning": {"when": "weekdays 9:00", "to": "memory/room"}}
    memory = await start(schedules=written)
    [before] = await eventually(memory.parts[ScheduleStore].all)
    assert "in the settings" in await memory.ask("!schedule delete morning")
    await memory.stop()
    memory = await start(schedules=written | {"evening": {"when": "daily 18:00", "run": "Sum up"}})
    await eventually(lambda: memory.parts[Store].redis.hexists("schedules", "evening"))
    assert before in await memory.parts[ScheduleStore].all()
    await memory.stop()
    with pytest.raises(Refused, match=r"schedules\.bad"):
        await start(schedules={"bad": {"when": "in 2h"}})


async def test_a_scheduled_digest_with_no_news_is_silent_except_once_a_week(start):
    told = [Item(text="Review 7", replies=(("show", "whoami"),), standing="7")]

    async def section(person, since):
        if not told:
            raise Unavailable("The hub is away.")
        return DigestSection(title="Hub", items=tuple(told))

    memory = await start(Memory(digest=section))
    await add(memory, "* * * * *", now := at("2105-01-01"), text="!digest")
    await tick(memory, now + 60, now + 120)
    assert memory.channel.texts() == ["**Needs you**\n\n1. Review 7 · `1 show`"]
    assert "You are" in await memory.ask("1 show", addressed=False)

    tx = Transaction()
    tx.put(f"digest:sam:{ROOM.key}", LastDigest(at=time.time() - 7 * DAY, standing=("7",)), DAY)
    await memory.parts[Store].commit(tx)
    await tick(memory, now + 180, now + 240)
    assert len(memory.channel.texts()) == 3
    told.clear()
    await tick(memory, now + 300, now + 360)
    assert memory.channel.texts()[3:] == ["**Memory**\n- ⚠️ The hub is away."]
    await memory.say("1 show")
    await memory.channel.shows("Echo: 1 show")


@pytest.mark.parametrize(
    ("written", "now", "until"),
    [
        ("22:00-7:00", "2027-03-13 23:00", "2027-03-14 07:00"),
        ("10pm – 7am", "2027-03-14 06:59", "2027-03-14 07:00"),
        ("22 to 07", "2027-03-14 07:00", "2027-03-14 07:00"),
        ("13.00-14.30", "2027-03-14 13:00", "2027-03-14 14:30"),
    ],
)
def test_quiet_hours_end_in_the_morning(written, now, until):
    zone, hours = "America/New_York", PersonSettings(quiet_hours=written).quiet_hours
    assert quiet_hours.quiet_until(hours, at(now, zone), ZoneInfo(zone)) == at(until, zone)


async def test_quiet_hours_hold_messages_in_order_until_the_person_writes(start):
    hour = datetime.now(ZoneInfo("UTC")).hour
    asleep = PEOPLE | {"sam": PEOPLE["sam"] | {"quiet_hours": f"{hour}:00-{(hour + 2) % 24}:00"}}
    memory = await start(people=asleep, timezone="UTC")
    assert "sam" in await memory.ask("!whoami")
    await memory.parts[Store].redis.set(f"writer:{ROOM.key}", '{"person": "sam", "at": 0}')
    elsewhere = HERE.but(place="elsewhere")
    for key, place in (("first", HERE), ("second", HERE), ("other", elsewhere)):
        await memory.host.notify(key, Card(text=key), place)
    await memory.channel.shows("other", elsewhere)
    assert len(memory.channel.texts()) == 1
    await memory.say("!queue")
    await memory.channel.shows("no session")
    assert memory.channel.texts()[1:3] == ["first", "second"]


async def test_a_named_zone_is_the_schedules_and_stays_out_of_the_prompt(memory):
    reply = await memory.ask("!schedule weekdays at 9am Pacific time check the build")
    assert "`check the build`, every weekday at 9:00 (America/Los_Angeles)" in reply
    [schedule] = await memory.parts[ScheduleStore].all()
    assert schedule.when.next_after(at("2105-01-01 00:00")) == at("2105-01-01 09:00", "America/Los_Angeles")


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("!schedule fridays at 4pm every other week check the build", "every other week"),
        ("!schedule digest weekdays 9:00 until March", "until March"),
        ("!schedule weekdays 9:00 digest Pacific time", "Pacific time"),
        ("!schedule weekdays 9:00 !digest since Monday", "since Monday"),
        ("!digest weekdays at 9", "weekdays at 9"),
        ("!digest since Monday", "since Monday"),
    ],
)
async def test_words_that_would_have_no_effect_are_refused_by_name(memory, typed, named):
    assert f"`{named}`" in await memory.ask(typed)
    assert await memory.parts[ScheduleStore].all() == []


async def test_an_assistant_is_told_which_words_cannot_be_scheduled(memory):
    with pytest.raises(Refused, match="`every other week` cannot be added"):
        await memory.parts[CommandTools].call(
            Grant(id="1", scope="mcp", person="sam"), "schedule", "fridays 4pm check the build every other week"
        )
