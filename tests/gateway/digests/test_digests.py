"""What a digest says when things go wrong, and what a numbered reply may touch."""

from unittest.mock import AsyncMock

from bindings.store import Store, Transaction
from gateway.contracts.channel import Inbound
from gateway.contracts.digest import DigestSection, Item
from gateway.contracts.health import Health
from gateway.digests.page import MAX_NUMBERED, Digest
from gateway.digests.replies import UNCLEAR, NumberedReplies
from gateway.state.outbox import Outbox
from tests.gateway.schedules.test_schedules import add, at, tick
from tests.support.memory import HERE, Memory

REVIEW = Item(text="Review", replies=(("approve", "whoami"), ("deny", "whoami")), standing="7")
NOW = at("2105-01-01")


def offering(items):
    async def section(person, since):
        return DigestSection(title="Hub", items=tuple(items))

    return Memory(digest=section)


async def meaning(memory, text, **fields):
    message = Inbound(id="x", conversation=HERE, text=text, **{"sender": "sam"} | fields)
    return await memory.parts[NumberedReplies].command_for(message, await memory.parts[Outbox].quoted_by(message))


async def test_a_numbered_reply_acts_only_on_what_its_writer_can_have_meant(start):
    memory = await start(offering([REVIEW]))
    await memory.ask("!digest")
    await memory.drained()
    digest = memory.channel.posts[-1].ref
    assert await meaning(memory, "1. Yes") == "whoami"
    assert await meaning(memory, "1 approve", sender="ann") == UNCLEAR
    assert await meaning(memory, "1 approve", sender="ann", reply_to=digest) == "whoami"
    assert await meaning(memory, "1 approve", reply_to="another message") is None
    assert await meaning(memory, "1 deny\n2 allow") == UNCLEAR
    assert await meaning(memory, "2 questions") is None
    assert "Nothing was done" in await memory.ask("2 approve")

    await memory.say("ask me two things")
    await memory.drained()
    assert await meaning(memory, "1 yes") is None
    assert await meaning(memory, "1 approve") == "whoami"


async def test_the_numbers_of_a_digest_that_has_not_gone_out_mean_nothing(start):
    memory = await start(offering([REVIEW]))
    await add(memory, "* * * * *", NOW, text="!digest")
    await tick(memory, NOW + 60)
    assert await meaning(memory, "1 approve") == "whoami"
    memory.parts[Outbox].hold(
        tx := Transaction(), await memory.parts[Outbox].sent_as(HERE, memory.channel.posts[-1].ref)
    )
    await memory.parts[Store].commit(tx)
    assert await meaning(memory, "1 approve") == UNCLEAR


async def test_a_trouble_that_comes_back_is_news_and_a_broken_service_is_named(start):
    memory = await start(offering(items := [REVIEW]))
    await add(memory, "* * * * *", NOW, text="!digest")
    for minute, now in enumerate([[REVIEW], [], [REVIEW], [REVIEW], ["not an item"]], 1):
        items[:] = now
        await tick(memory, NOW + minute * 60)
    first, second, broken = memory.channel.texts()
    assert first == second and "Something went wrong here" in broken


async def test_a_failure_still_needs_you_in_the_next_digest(memory):
    await memory.keep_busy()
    memory.agent.finish("", state="failed")
    await memory.drained()
    for _ in range(2):
        assert "`1 continue`" in await memory.ask("!digest")


async def test_continuing_asks_first_once_the_session_has_gone_on_to_other_work(memory):
    await memory.keep_busy()
    memory.agent.finish("", state="failed")
    await memory.drained()
    await memory.ask("!digest")
    await memory.say("something else")
    await memory.drained()

    assert "has had another prompt since" in await memory.ask("1 continue")
    await memory.drained()
    assert memory.agent.prompts == ["wait", "something else"]
    await memory.say("yes")
    await memory.channel.shows("Echo: Your last turn did not finish")


def test_an_item_that_had_no_room_is_news_when_it_gets_a_number():
    def digest(items):
        return Digest([DigestSection(title="Hub", items=tuple(items))], "")

    items = [REVIEW.but(standing=str(n)) for n in range(MAX_NUMBERED + 1)]
    told = digest(items).standing
    assert not digest(items).has_news(told)
    assert digest(items[1:]).has_news(told)


async def test_an_agent_is_not_started_to_look_for_projects(memory):
    memory.agent.workspace, memory.agent.health = AsyncMock(), lambda: Health(state="idle")
    assert "Nothing needs you" in await memory.ask("!digest")
    assert "Nothing needs you" in await memory.ask("!needs")
    assert memory.agent.workspace.method_calls == []
