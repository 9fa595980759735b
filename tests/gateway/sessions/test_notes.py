"""Notes that ride with a session's next prompt."""

from bindings.bindings import BindingStore
from bindings.store import Store, Transaction
from gateway.contracts.errors import Refused
from gateway.sessions.access import Access
from gateway.sessions.notes import Notes
from tests.support.memory import HERE


async def note(memory, text, only_for=None):
    binding = await memory.parts[BindingStore].find(HERE)
    person = only_for and memory.parts[Access].people[only_for]
    memory.parts[Notes].add(tx := Transaction(), binding.session, text, text, only_for=person)
    await memory.parts[Store].commit(tx)


async def told(memory, text, **fields):
    await memory.say(text, **fields)
    await memory.drained()
    return memory.agent.prompts[-1]


async def test_a_note_starts_no_turn_and_goes_once_with_a_prompt_that_was_queued_before_it(memory):
    await memory.keep_busy()
    await memory.say("second")
    await memory.channel.shows("Queued")
    await note(memory, "The turn was undone.")
    await note(memory, "The turn was undone.")
    memory.agent.finish("Done")
    assert await told(memory, "third") == "third"
    _, second, _ = memory.agent.prompts
    assert second.startswith("second\n\n") and second.count("The turn was undone.") == 1


async def test_a_note_for_one_person_goes_with_nobody_elses_prompt(memory):
    await told(memory, "first")
    await note(memory, "Private.", only_for="sam")
    assert await told(memory, "second", sender="ann") == "second"
    assert "Private." in await told(memory, "third")


async def test_a_note_outlasts_a_prompt_that_the_agent_refuses(memory, monkeypatch):
    async def refuse(*_):
        raise Refused("No model.")

    await told(memory, "first")
    await note(memory, "The turn was undone.")
    with monkeypatch.context() as patch:
        patch.setattr(memory.agent, "send", refuse)
        await told(memory, "second")
    assert "The turn was undone." in await told(memory, "third")
