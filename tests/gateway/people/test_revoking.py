"""A person is an id, and what rests on a right ends with it."""

import re
from functools import partial

import httpx
import pytest

from bindings.bindings import BindingStore
from bindings.sessions import SessionStore
from bindings.store import Store, Transaction
from gateway.contracts.adapter import Adapter, Offer
from gateway.contracts.cards import Card
from gateway.contracts.channel import Inbound
from gateway.contracts.errors import Hold
from gateway.contracts.requests import Ask
from gateway.contracts.settings import Section
from gateway.people.enrolment import Enrolment
from gateway.schedules.store import ScheduleStore
from gateway.sessions.access import Access
from gateway.sessions.links import OwnAddress
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.approvals import Approvals
from gateway.state.tokens import Tokens
from gateway.state.whereabouts import Whereabouts
from tests.formats.sample import dump
from tests.gateway.people.test_people import code_in, dm, invite, join, tell
from tests.gateway.sessions.test_stopping import held
from tests.support.gateway import eventually
from tests.support.memory import HERE, PEOPLE, THERE, Memory, MemoryChannel

NO_ASSISTANT = {"assistant": {"enabled": False}}
WITHOUT_ANN = {name: person for name, person in PEOPLE.items() if name != "ann"}
PERMISSION = Ask(id="p", kind="permission", title="run this command", tool="shell", targets=("make deploy",))


async def work_as(memory, sender):
    await tell(memory, sender, "a private matter")
    await memory.channel.shows("Echo: a private matter", dm(sender))
    await memory.say("in a thread", sender=sender)
    await memory.drained()
    await tell(memory, sender, "!schedule digest daily 9am")


async def has_nothing(memory, sender):
    assert "private" not in await tell(memory, sender, "!sessions")
    assert "in a thread" not in await memory.ask("!status", sender=sender)
    assert "no schedules" in await tell(memory, sender, "!schedule list")
    assert "one of your schedules" in await tell(memory, sender, "!schedule resume 1")
    assert "has no access" in await tell(memory, "sam", "!schedule run 1")


async def restart(start, memory, **settings):
    await memory.drained()
    await memory.stop()
    return await start(**NO_ASSISTANT, **settings)


async def test_the_next_person_to_be_invited_under_a_name_gets_nothing_of_the_first(start):
    memory = await start(**NO_ASSISTANT)
    await join(memory, "zoe", "U1")
    await work_as(memory, "U1")
    await tell(memory, "sam", "!people remove zoe")
    await join(memory, "zoe", "U2")
    await has_nothing(memory, "U2")

    await tell(memory, "U2", "her own")
    await memory.channel.shows("Echo: her own", dm("U2"))
    assert "her own" in await tell(memory, "U2", "!sessions")
    assert "Schedule 2" in await tell(memory, "U2", "!schedule digest daily 9am")
    assert "Running schedule 2" in await tell(memory, "U2", "!schedule run 2")


@pytest.mark.parametrize("between", [True, False])
async def test_nor_does_the_next_to_be_listed_under_it(start, between):
    memory = await start(**NO_ASSISTANT)
    await work_as(memory, "mia")
    token, _ = await memory.parts[Tokens].create("mia", "api")
    if between:
        memory = await restart(start, memory, people={"sam": PEOPLE["sam"]})
    memory = await restart(start, memory, people=PEOPLE | {"mia": {"memory": "U2"}})
    await has_nothing(memory, "U2")
    assert not await memory.parts[Tokens].grant(token)


@pytest.mark.parametrize("name", ["mia", "maria"])
async def test_someone_who_comes_back_with_their_account_has_their_sessions_under_any_name(start, name):
    memory = await start(**NO_ASSISTANT)
    await work_as(memory, "mia")
    memory = await restart(start, memory, people={"sam": PEOPLE["sam"]})
    await tell(memory, "sam", "!whoami")
    memory = await restart(start, memory, people={"sam": PEOPLE["sam"], name: PEOPLE["mia"]})
    assert "a private matter" in await tell(memory, "mia", "!sessions")


async def test_the_terminals_owner_keeps_their_grants_on_listing_themselves(start):
    memory = await start(people={"mia": PEOPLE["mia"]}, **NO_ASSISTANT)
    await eventually(lambda: memory.parts[Store].redis.exists("people"))
    terminal = HERE.but(channel="api", place="owner:terminal", thread="")
    await memory.say("!allow always npm test", terminal, sender="owner", direct=True)
    await eventually(memory.parts[Approvals].rules)
    memory = await restart(start, memory)
    assert "`npm test` in `.`, by sam" in await tell(memory, "sam", "!allowed")


async def grant_as(memory, sender):
    await memory.say("wait", THERE)
    await eventually(lambda: memory.agent.prompts)
    memory.agent.ask(PERMISSION)
    await memory.channel.shows("make deploy", THERE)
    await memory.say("!allow session", THERE, sender=sender)
    await eventually(lambda: memory.agent.decisions)
    memory.agent.finish("Deployed")
    await memory.say("hello", sender=sender)
    await memory.drained()
    await memory.ask("!allow always git push *", sender=sender)
    await memory.ask("!allow always npm test", THERE)
    await tell(memory, "U7", f"!pair {code_in(await tell(memory, sender, '!people invite kim owner'))}")
    await tell(memory, "U8", f"!pair {code_in(await tell(memory, 'U7', '!people invite lee'))}")
    return code_in(await tell(memory, sender, "!people invite eve"))


@pytest.mark.parametrize("how", ["remove zoe", "role zoe member", "settings"])
async def test_what_an_owner_granted_ends_with_their_role_and_an_owner_is_told(start, how):
    memory = await start(**NO_ASSISTANT)
    await join(memory, "zoe owner")
    unused = await grant_as(memory, "ann" if how == "settings" else "U1")
    assert "hello" in await memory.ask("!status", sender="mia")

    if how == "settings":
        memory = await restart(start, memory, people=WITHOUT_ANN)
        told = (await memory.channel.shows("**ann** has left the settings", dm("sam"))).card.text
    else:
        told = await tell(memory, "sam", f"!people {how}")
    await memory.drained()
    told += " ".join(memory.channel.texts(dm("sam")))
    assert "Revoked 2 approvals: `git push *`" in told
    assert all(f"**{guest}** was their guest" in told for guest in ("kim", "lee", "eve"))

    allowed = await memory.ask("!allowed", THERE)
    assert "npm test" in allowed and "git push" not in allowed and "exact" not in allowed
    assert "hello" not in await memory.ask("!status", sender="mia")
    assert not {"U7", "U8"} & memory.parts[Access].senders("memory").keys()
    assert "wrong" in await tell(memory, "U9", f"!pair {unused}")

    assert "is now a member" in await tell(memory, "sam", "!people role lee member")
    assert "You are **lee**" in await tell(memory, "U8", "!whoami")


async def test_an_owner_can_take_over_from_whoever_invited_them(memory):
    await join(memory, "zoe owner")
    await tell(memory, "U2", f"!pair {code_in(await tell(memory, 'U1', '!people invite kim owner'))}")
    assert "guest" not in await tell(memory, "U2", "!people remove zoe")
    assert "an owner" in await tell(memory, "U2", "!whoami")


@pytest.mark.parametrize("ann", [None, {"role": "viewer", "memory": "ann"}])
async def test_a_turn_that_ends_after_its_reader_lost_the_right_is_not_sent_to_them(start, ann):
    memory = await start(**NO_ASSISTANT)
    await memory.say("wait")
    await eventually(lambda: memory.agent.prompts)
    [session] = await memory.parts[SessionStore].recent(1)
    await tell(memory, "ann", "!whoami")
    binding, tx = await memory.parts[BindingStore].find(HERE), Transaction()
    memory.parts[BindingStore].bind(tx, binding.but(conversation=dm("ann"), by_owner=False, by="ann"))
    memory.parts[TurnQueue].wake(tx, session)
    await memory.parts[Store].commit(tx)
    await memory.channel.shows("Working on it", dm("ann"))
    await memory.stop()

    memory = await start(memory, people=WITHOUT_ANN | ({"ann": ann} if ann else {}), **NO_ASSISTANT)
    await memory.channel.shows("Unbound 1 conversation", HERE)
    memory.agent.finish("The secret")
    await memory.channel.shows("The secret")
    await memory.drained()
    assert memory.channel.texts(dm("ann"))[1:] == ["This is no longer shown here."]


@pytest.mark.parametrize("how", ["remove zoe", "role zoe member", "remove zoe memory"])
async def test_what_was_held_for_someone_is_not_sent_once_they_have_lost_the_right(memory, how):
    await join(memory, "zoe owner")
    memory.channel.fail_once(Hold("Closed."))
    await memory.host.notify("news", Card(text="For owners"), dm("U1"))
    await memory.drained()
    await tell(memory, "sam", f"!people {how}")
    if how != "role zoe member":
        await join(memory, "kim", "U1")
    assert "You are" in await tell(memory, "U1", "!whoami")
    await memory.drained()
    assert "For owners" not in memory.channel.texts(dm("U1"))


async def test_a_run_without_settings_takes_nobody_out(start):
    memory = await start()
    await memory.ask("!allow always npm test")
    await memory.stop()
    alone = Memory()
    alone.adapter = Adapter(alone.adapter.settings, lambda *_: Offer(agents=[alone.agent]))
    await start(alone, people={})
    await alone.parts[Enrolment].ensure()
    assert len(await alone.parts[Approvals].rules()) == 1


async def test_no_code_or_link_can_be_read_in_the_store(memory, store):
    code, link = await invite(memory), await tell(memory, "sam", "!dashboard")
    await memory.drained()
    stored = str(await dump(store.redis))
    secret = re.search(r"[0-9a-f]{40}", link)[0]
    assert code not in stored and secret not in stored

    # Nor can what stands in for it be turned into one elsewhere.
    await memory.say(" ".join(re.findall(r"ticket[0-9a-f]{34}", stored)), sender="mia")
    echo = (await memory.channel.shows("Echo:")).card.text
    assert "used or expired" in echo and code not in echo and secret not in echo
    assert "Paired" in await tell(memory, "U1", f"!pair {code}")


async def test_mending_an_id_that_was_never_used_keeps_the_person(start):
    memory = await start(people=PEOPLE | {"mia": {"memory": "typo"}})
    await tell(memory, "sam", "!whoami")
    token, _ = await memory.parts[Tokens].create("mia", "api")
    memory = await restart(start, memory)
    assert "You are **mia**" in await tell(memory, "mia", "!whoami")
    assert await memory.parts[Tokens].grant(token)


async def test_an_id_that_had_to_avoid_a_renamed_persons_is_not_given_out_twice(start):
    memory = await start(**NO_ASSISTANT)
    await tell(memory, "mia", "!whoami")
    memory = await restart(start, memory, people={"sam": PEOPLE["sam"], "ann": PEOPLE["ann"], "maria": PEOPLE["mia"]})
    await join(memory, "mia", "U1")
    await work_as(memory, "U1")
    await tell(memory, "sam", "!people remove mia")
    await join(memory, "mia", "U2")
    await has_nothing(memory, "U2")


async def test_writing_down_another_account_of_someone_who_paired_keeps_the_person(start):
    """As when WhatsApp paired them by one form of their id, and the settings get the other."""
    memory = await start(people=PEOPLE | {"ann": {"role": "owner"}}, **NO_ASSISTANT)
    await join(memory, "ann", "U1")
    await memory.ask("!allow always npm test", sender="U1")
    memory = await restart(start, memory)
    for sender in ("ann", "U1"):
        assert "`npm test` in `.`, by ann" in await tell(memory, sender, "!allowed")


async def test_a_name_that_passes_to_an_account_in_another_app_is_a_new_persons(start):
    other = MemoryChannel()
    other.name = "other"
    others = {"other": (Adapter(Section, lambda *_: Offer(channels=[other])), Section())}
    memory = await start(others=others, **NO_ASSISTANT)
    await work_as(memory, "mia")
    memory = await restart(start, memory, others=others, people=PEOPLE | {"mia": {"other": "U2"}})
    await memory.say("!sessions", there := dm("U2").but(channel="other"), sender="U2", direct=True)
    await other.shows("no sessions", there)


async def test_a_replica_with_older_settings_sends_to_someone_whom_a_newer_one_took_in(start, tmp_path):
    old = await start(people=WITHOUT_ANN)
    await tell(old, "sam", "!whoami")
    new = await start(state_dir=tmp_path / "new")
    await new.parts[Enrolment].ensure()
    await new.parts[Access].refresh()
    message = Inbound(id="1", conversation=dm("ann"), sender="ann", direct=True)
    new.parts[Whereabouts].note_message(tx := Transaction(), new.parts[Access].identify(message), message)
    new.parts[Access].note_heard(tx, new.parts[Access].identify(message), message)
    await new.parts[Store].commit(tx)
    await new.host.notify("news", Card(text="For Ann"), dm("ann"))
    await old.drained()
    assert old.channel.texts(dm("ann")) == ["For Ann"]


async def test_a_schedule_in_the_settings_goes_on_under_the_next_owner(start):
    schedules = {"morning": {"when": "daily 9am", "run": "digest"}}
    memory = await start(schedules=schedules, **NO_ASSISTANT)
    await eventually(memory.parts[ScheduleStore].all)
    memory = await restart(start, memory, schedules=schedules, people={"ann": PEOPLE["ann"]})
    await tell(memory, "ann", "!whoami")
    assert [schedule.paused for schedule in await memory.parts[ScheduleStore].all()] == [False]


async def test_a_steer_that_waited_is_not_passed_on_once_its_author_has_lost_the_role(memory):
    steered, arrived = [], held(memory.agent, "send")

    async def steer(session, prompt):
        steered.append(prompt.text)

    memory.agent.steer = steer
    await join(memory)
    await memory.ask("wait")
    await memory.ask("!steer drop the table", sender="U1")
    await tell(memory, "sam", "!people role zoe viewer")
    arrived.set()

    refused = await memory.channel.shows("has lost the role")
    assert (steered, refused.card.draft.text) == ([], "!steer drop the table")


async def test_someone_whose_id_is_not_their_name_works_at_a_desk_and_is_shown_by_name(start):
    memory = await start(**NO_ASSISTANT)
    await join(memory, "zoe", "U1")
    await tell(memory, "sam", "!people remove zoe")
    await join(memory, "zoe", "U2")
    zoe = await memory.parts[Access].roster.find("zoe")
    token, _ = await memory.parts[Tokens].create(zoe.id, "api")
    headers = {"Authorization": f"Bearer {token}"}
    async with httpx.AsyncClient(
        base_url=f"{memory.parts[OwnAddress].url}/api/v1", headers=headers, trust_env=False
    ) as api:

        async def shows(words):
            return words in (await api.get("/conversations/editor/transcript")).text

        for text, reply in [
            ("hello", "Echo: hello"),
            ("!schedule digest daily 9am", "Schedule 1"),
            ("!schedule run 1", "Running schedule 1"),
            ("!handoff", "goes on in memory"),
        ]:
            await api.post("/conversations/editor/messages", json={"id": text, "text": text})
            await eventually(partial(shows, reply))
        await memory.channel.shows("goes on here", dm("U2"))
        paths = ("/conversations/editor/transcript", "/conversations/editor", "/overview")
        shown = [(await api.get(path)).raise_for_status().text for path in paths]
    shown += [await tell(memory, "sam", f"!{command}") for command in ("people", "schedule list", "audit")]
    assert zoe.id != zoe.name
    for text in shown:
        assert "zoe" in text and zoe.id not in text
