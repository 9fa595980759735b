"""An edit or a deletion counts wherever its message waits, and never runs anything by itself."""

import pytest

from bindings.sessions import SessionStore
from bindings.store import Store
from gateway.contracts.cards import Card, Draft
from gateway.contracts.commands import Command
from gateway.contracts.errors import Unavailable
from gateway.sessions.queue import TurnQueue
from gateway.spending.enforcer import CapEnforcer
from tests.gateway.sessions.test_stopping import LOG, drafts, held
from tests.support.gateway import eventually
from tests.support.memory import Memory


async def edit(memory, text, **fields):
    await memory.say(text, **{"id": "m", "change": "edited"} | fields)


async def delete(memory):
    await memory.say("", id="m", change="deleted")


async def ran(memory):
    """The prompts after the one that keeps the agent busy."""
    memory.agent.finish("Over")
    await memory.drained()
    return memory.agent.prompts[1:]


async def test_an_edited_prompt_keeps_its_place_and_runs_in_its_latest_words(memory):
    await memory.keep_busy()
    await memory.ask("first", id="m")
    await memory.ask("behind it")
    await edit(memory, "third", at=3)
    await edit(memory, "second, delivered late", at=2)

    assert await ran(memory) == ["third", "behind it"]


async def test_a_deleted_prompt_is_dropped_and_not_repeated(memory):
    await memory.keep_busy()
    await memory.ask("my password", id="m")
    await delete(memory)
    await edit(memory, "an edit delivered late")
    await memory.channel.shows("Not run, as its message was deleted")

    assert await ran(memory) == []
    assert "password" not in str(memory.channel.posts)


@pytest.mark.parametrize(
    ("text", "fields"), [("!new", {}), ("@kim you do it", {"for_others": True}), ("x" * 101, {})], ids=range(3)
)
async def test_a_prompt_that_is_edited_into_something_else_is_given_back(start, text, fields):
    memory = await start(limits={"message_chars": 100})
    await memory.keep_busy()
    await memory.ask("first", id="m")
    await edit(memory, text, **fields)

    assert (await ran(memory), drafts(memory)) == ([], [Draft(text=text)])


async def test_the_words_of_a_command_that_queued_a_prompt_can_be_edited(start):
    async def later(call):
        await memory.host.start(call, "memory", call.text, name="other")

    memory = await start(Memory(commands=[Command("later", "Prompt", later, prompts=True)]))
    memory.parts[CapEnforcer].reached = gate = Gate()
    await memory.ask("!later one", id="m")
    await edit(memory, "!later two")
    gate.is_open = True

    await memory.channel.shows("Echo: two")
    assert memory.agent.prompts == ["two"]


class Gate:
    is_open = False

    async def __call__(self, *_):
        if not self.is_open:
            raise Unavailable("Not yet.")


async def test_a_change_counts_while_the_message_is_in_the_inbox_or_has_yet_to_come(memory):
    arrived = held(memory.channel, "download")
    await memory.say("being fetched", attachments=LOG, id="m")
    await memory.say("!new", id="command")
    await memory.say("", id="command", change="deleted")
    await edit(memory, "fetched")
    await edit(memory, "early edit", id="late")
    await memory.say("old words", id="late")
    arrived.set()
    await memory.drained()

    assert memory.agent.prompts == ["fetched", "early edit"]
    assert not any("New session" in text for text in memory.channel.texts())


async def test_a_change_to_what_has_run_does_nothing(memory):
    await memory.say("wait", id="m")
    await eventually(lambda: memory.agent.prompts)
    await memory.channel.shows("Working on it")
    await edit(memory, "while it runs")
    await ran(memory)
    await edit(memory, "!new")
    await edit(memory, "never seen", id="other")
    await delete(memory)
    await memory.drained()

    assert (memory.agent.prompts, len(memory.channel.posts)) == (["wait"], 2)


async def test_a_prompt_that_is_deleted_while_the_agent_starts_is_never_sent(memory):
    started = held(memory.agent, "create")
    await memory.say("first", id="m")

    async def is_sending():
        sessions = await memory.parts[SessionStore].recent(1)
        return sessions and [turn.state for turn in await memory.parts[TurnQueue].turns(sessions[0])] == ["sending"]

    await eventually(is_sending)
    await delete(memory)
    await eventually(lambda: memory.parts[Store].redis.keys("stop:*"))
    started.set()
    await memory.drained()

    assert (memory.agent.prompts, drafts(memory)) == ([], [])


@pytest.fixture
async def wiping(start):
    async def wipe(call):
        call.confirm(f"Wipe {call.text}?")
        return Card(text=f"Wiped {call.text}")

    memory = await start(Memory(commands=[Command("wipe", "Wipe", wipe)]))
    await memory.say("!wipe one", id="m")
    await memory.channel.shows("Wipe one?")
    return memory


async def test_a_deletion_closes_the_confirmation(wiping):
    await delete(wiping)
    await wiping.channel.shows("its message was deleted")

    assert "settled already" in await wiping.ask("yes")


@pytest.mark.parametrize("is_reported", [True, False])
async def test_an_edit_asks_again_in_the_new_words(wiping, is_reported):
    if is_reported:
        await edit(wiping, "!wipe two")
    else:
        wiping.channel.look_for_changes = lambda _: edit(wiping, "!wipe two", at=5)
        await wiping.say("yes")
    await wiping.channel.shows("Wipe two?")
    await wiping.say("yes")
    await wiping.drained()

    assert [text for text in wiping.channel.texts() if "Wiped" in text] == ["Wiped two"]


async def test_a_channel_that_breaks_when_asked_for_changes_holds_up_nothing(wiping):
    async def look_for_changes(_):
        raise KeyError("messages")

    wiping.channel.look_for_changes = look_for_changes
    await wiping.say("yes")
    await wiping.say("hello")

    await wiping.channel.shows("Wiped one")
    await wiping.channel.shows("Echo: hello")
