"""What an assistant is told of the changes that it asked for."""

import pytest

from bindings.bindings import BindingStore
from gateway.assistant.tools import CommandTools
from gateway.contracts.cards import Card
from gateway.contracts.commands import Command
from gateway.contracts.errors import Refused
from gateway.sessions.requests.store import RequestStore
from gateway.state.tokens import Grant
from tests.gateway.sessions.test_notes import told
from tests.support.memory import HERE, Memory


async def launch(call):
    call.confirm(f"Launch {call.text}?")
    if call.text == "badly":
        raise Refused("There is no fuel.")
    return Card(text="Lift-off.")


@pytest.mark.parametrize(
    ("how", "reply", "result"),
    [
        ("well", "!allow", ["has run", "Lift-off."]),
        ("badly", "!allow", ["failed", "There is no fuel."]),
        ("well", "!deny too windy", ["was cancelled", "too windy"]),
    ],
)
async def test_it_learns_with_its_persons_next_prompt_and_no_turn_of_its_own(start, how, reply, result):
    memory = await start(Memory(commands=[Command("launch", "Launch", launch, tool=True, slow=True)]))
    await memory.keep_busy()
    session = (await memory.parts[BindingStore].find(HERE)).session
    await memory.parts[CommandTools].call(Grant(id="g", scope="mcp", session=session), "launch", how)
    memory.agent.finish("Asked.")
    [request] = await memory.parts[RequestStore].waiting()
    verb, _, why = reply.partition(" ")
    await told(memory, f"{verb} {request.code} {why}")

    assert memory.agent.prompts == ["wait"]
    assert await told(memory, "and?", sender="ann") == "and?"
    prompt = await told(memory, "and?")
    assert all(words in prompt for words in result) and prompt.count(f"!launch {how}") == 1
    assert await told(memory, "more") == "more"
