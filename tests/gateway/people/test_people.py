"""Pairing, and managing people from chat."""

import asyncio
import re

import pytest

from bindings.bindings import Binding, BindingStore
from bindings.builders import Builder, BuilderStore
from bindings.store import Transaction
from gateway.cli.pair import show_code
from gateway.contracts.cli import Config
from gateway.contracts.settings import Settings
from gateway.people import codes
from gateway.schedules.store import ScheduleStore
from gateway.sessions.access import Access
from gateway.sessions.requests.store import RequestStore
from gateway.state.tokens import Tokens
from tests.support.gateway import eventually
from tests.support.memory import HERE, PEOPLE, Conversation, Memory, thread


def dm(sender):
    return Conversation(channel="memory", place=f"dm-{sender}")


async def tell(memory, sender, text):
    return await memory.ask(text, dm(sender), sender=sender, direct=True)


def code_in(text):
    return re.search(r"!pair (\w{4}-\w{4})", text)[1]


async def invite(memory, words="zoe"):
    return code_in(await tell(memory, "sam", f"!people invite {words}"))


async def join(memory, words="zoe", sender="U1"):
    assert "Paired" in await tell(memory, sender, f"!pair {await invite(memory, words)}")


async def test_the_terminals_code_makes_the_first_sender_the_owner_for_good(start, capsys, tmp_path):
    memory = await start(people={})
    await asyncio.to_thread(show_code, Config(tmp_path, memory.parts[Settings], {}))
    code = code_in(capsys.readouterr().out)

    await asyncio.gather(*(memory.say(f"!pair {code}", dm(who), sender=who, direct=True) for who in ("U1", "U2")))
    await memory.drained()
    replies = {who: memory.channel.texts(dm(who))[0] for who in ("U1", "U2")}
    [winner] = [who for who, reply in replies.items() if reply.startswith("Paired. You are an owner.")]
    assert sum("wrong, used or out of date" in reply for reply in replies.values()) == 1

    await memory.stop()
    assert "You are an owner" in await tell(await start(people={}), winner, "!whoami")


@pytest.mark.parametrize("typed", ["!pair {}", " `!Pair  {}` ", "! pair: {}.", "！pair {}\n"])
async def test_a_code_works_as_a_phone_types_it_and_the_next_message_is_heard(memory, typed):
    code = (await invite(memory)).lower().replace("-", " – ")
    await memory.say(typed.format(code), sender="U1")
    await memory.say("hello", sender="U1")
    await memory.channel.shows("Echo: hello")
    assert "You are **zoe**, a member" in memory.channel.texts()[0]


async def test_a_code_runs_out_and_a_new_one_replaces_it(memory, store):
    first, second = await invite(memory), await invite(memory)
    [key] = await store.redis.keys("ticket:*")
    assert 0 < await store.redis.ttl(key) <= codes.INVITATION_LIFE
    assert "wrong" in await tell(memory, "U1", f"!pair {first}")
    await store.redis.expire(key, 0)
    assert "wrong" in await tell(memory, "U1", f"!pair {second}")


async def test_guesses_are_limited_for_each_sender_even_side_by_side(memory):
    code = await invite(memory)
    await asyncio.gather(
        *(memory.say(f"!pair AAAA-AA{n:02}", thread(str(n)), sender="U1", direct=True) for n in range(12))
    )
    await memory.drained()
    await memory.say(f"!pair {code}", sender="U1", direct=True)
    await memory.drained()

    replies = [post.card.text for post in memory.channel.posts[1:]]
    assert [sum(words in reply for reply in replies) for words in ("is wrong", "too many", "Paired")] == [5, 1, 0]
    assert "Paired" in await tell(memory, "U2", f"!pair {code}")


async def test_guesses_are_limited_in_all_until_there_is_a_new_code(memory, monkeypatch):
    monkeypatch.setattr(codes, "GUESSES_IN_ALL", 2)
    code = await invite(memory)
    for sender in ("U1", "U2"):
        await tell(memory, sender, "!pair AAAA-AAAA")
    assert "too many" in await tell(memory, "U3", f"!pair {code}")
    await join(memory, sender="U3")


async def test_codes_stay_out_of_shared_places(memory):
    assert "direct message" in await memory.ask("!people invite zoe")
    assert "direct message" in await memory.ask("!pair")
    code = await invite(memory)
    assert "void" in await memory.ask(f"!pair {code}")
    assert "wrong" in await tell(memory, "U1", f"!pair {code}")


async def test_a_role_changes_at_once_on_every_gateway(start, tmp_path):
    memory, other = await start(), await start(Memory(), state_dir=tmp_path / "other")
    await join(memory, "@Zoe as a Viewer")
    assert "Only a member" in await tell(memory, "U1", "hello")
    assert "is now an owner" in await tell(memory, "sam", "!people role zoe owner")
    await eventually(lambda: other.parts[Access].people["zoe"].role == "owner")
    assert "**zoe** · owner · memory" in await tell(memory, "U1", "!people")


async def test_removal_ends_chat_tokens_and_what_their_dm_followed(start):
    memory = await start(assistant={"enabled": False})
    await join(memory, "zoe owner")
    await tell(memory, "U1", "hello")
    token, _ = await memory.parts[Tokens].create("zoe", "api")
    assert await memory.parts[BindingStore].find(dm("U1"))

    assert "no access any more" in await tell(memory, "sam", "!people remove zoe")
    await memory.say("again", dm("U1"), sender="U1", direct=True)
    await memory.drained()

    assert memory.agent.prompts == ["hello"]
    assert not await memory.parts[Tokens].grant(token)
    assert not await memory.parts[BindingStore].find(dm("U1"))


@pytest.mark.parametrize("change", ["remove zoe", "role zoe member"])
async def test_the_work_of_someone_who_loses_their_role_ends_and_others_work_goes_on(memory, change):
    await join(memory, "zoe owner")
    await memory.say("wait", sender="U1")
    await eventually(lambda: memory.agent.prompts)
    await memory.ask("hers", sender="U1")
    await memory.ask("his")

    await tell(memory, "sam", f"!people {change}")
    await memory.channel.shows("Echo: his")
    assert memory.agent.prompts == ["wait", "his"]
    await memory.channel.shows("was not run")


async def test_a_demoted_owner_leaves_what_each_of_their_accounts_and_their_terminal_followed(memory, store):
    await join(memory, "zoe owner")
    await tell(memory, "U2", f"!pair {code_in(await tell(memory, 'U1', '!pair'))}")
    theirs = [dm("U1"), dm("U2"), Conversation(channel="api", place="zoe:terminal")]
    others = [HERE, dm("sam"), Conversation(channel="api", place="zoey:terminal")]
    tx = Transaction()
    for place in theirs + others:
        by = "zoe" if place in theirs else "sam"
        memory.parts[BindingStore].bind(tx, Binding(conversation=place, session="a builder's", by_owner=True, by=by))
    memory.parts[BuilderStore].put(tx, Builder(name="web", project="", session="another", home=dm("U1")))
    await store.commit(tx)

    await tell(memory, "sam", "!people role zoe member")
    assert (await memory.parts[BuilderStore].get("web")).home == dm("sam")
    assert {binding.conversation for binding in await memory.parts[BindingStore].of_session("a builder's")} == set(
        others
    )


@pytest.mark.parametrize("change", ["remove zoe", "remove zoe memory"])
async def test_a_lost_phone_gets_no_more_digests_and_no_way_back(memory, change):
    await join(memory)
    await tell(memory, "U1", "!schedule digest daily 9am")
    code = code_in(await tell(memory, "U1", "!pair"))
    await tell(memory, "sam", f"!people {change}")

    assert [schedule.paused for schedule in await memory.parts[ScheduleStore].all()] == [True]
    assert "wrong" in await tell(memory, "U1", f"!pair {code}")


async def test_removal_closes_the_confirmations_that_could_no_longer_run(memory):
    await join(memory)
    assert "Run it now?" in await memory.ask("hello", sender="U1", at=1)
    await tell(memory, "sam", "!people remove zoe")
    assert await memory.parts[RequestStore].waiting() == []


async def test_a_name_that_has_left_the_settings_is_given_out_without_its_tokens_and_schedules(start):
    memory = await start()
    token, _ = await memory.parts[Tokens].create("mia", "api")
    await tell(memory, "mia", "!schedule digest daily 9am")
    await memory.stop()

    memory = await start(people={"sam": PEOPLE["sam"]})
    await invite(memory, "mia owner")
    assert not await memory.parts[Tokens].grant(token)
    assert [schedule.paused for schedule in await memory.parts[ScheduleStore].all()] == [True]


async def test_an_invited_person_who_is_then_listed_goes_with_their_entry_in_the_settings(start):
    await join(memory := await start(), "zoe owner")
    await memory.stop()
    memory = await start(people=PEOPLE | {"zoe": {"role": "viewer"}})
    assert "You are **zoe**, a viewer" in await tell(memory, "U1", "!whoami")
    await memory.stop()

    assert "zoe" not in await tell(await start(), "sam", "!people")


async def test_a_second_account_is_paired_by_its_person_and_goes_with_their_entry_in_the_settings(start):
    memory = await start()
    assert "already has access" in await tell(memory, "sam", "!people invite mia")
    code = code_in(await tell(memory, "mia", "!pair"))
    assert "You are **mia**, a member" in await tell(memory, "U1", f"!pair {code}")
    await memory.stop()

    memory = await start(people={"sam": PEOPLE["sam"]})
    await memory.say("hello", sender="U1")
    await memory.drained()
    assert (memory.agent.prompts, memory.channel.texts(HERE)) == ([], [])


async def test_one_channel_can_be_unpaired(memory):
    await tell(memory, "U1", f"!pair {code_in(await tell(memory, 'mia', '!pair'))}")
    assert "Unpaired" in await tell(memory, "sam", "!people remove Mia Memory")
    await eventually(lambda: "U1" not in memory.parts[Access].senders("memory"))
    assert "mia" in memory.parts[Access].senders("memory")


async def test_mistakes_name_their_cure(memory):
    for sender, text, cure in (
        ("mia", "!people invite zoe owner", "Only an owner"),
        ("sam", "!people invite zoe boss", "The roles are owner, member, viewer"),
        ("sam", "!people invite <@U123>", "short name"),
        ("sam", "!people invite owner", "short name"),
        ("sam", "!people role mia owner", "Change it there"),
        ("sam", "!people remove mia", "Take them out there"),
        ("sam", "!people remove zed", "Nobody is called"),
    ):
        assert cure in await tell(memory, sender, text)
