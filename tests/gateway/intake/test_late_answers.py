"""An answer must never land on a request that its writer had not seen."""

import time

import pytest

from gateway.contracts.requests import Ask
from tests.support.gateway import eventually
from tests.support.memory import THERE


def permission(command):
    return Ask(id=command, kind="permission", title="run this command", tool="shell", targets=(command,))


async def raise_request(memory, command):
    memory.agent.ask(permission(command))
    return await memory.channel.shows(command)


async def decided(memory):
    return [(id, decision.accepted) for id, decision in await eventually(lambda: memory.agent.decisions)]


@pytest.mark.parametrize(("text", "response"), [("yes", "Queued"), ("!allow", "Nothing here waits")])
async def test_a_yes_written_before_the_request_was_raised_does_not_answer_it(memory, text, response):
    await memory.keep_busy()
    written = time.time()
    await raise_request(memory, "rm -rf build")

    assert response in await memory.ask(text, at=written)
    await memory.say("!deny")
    assert await decided(memory) == [("rm -rf build", False)]


async def test_a_yes_that_quotes_a_request_answers_that_one_and_not_the_latest(memory, store):
    await memory.keep_busy()
    first = await raise_request(memory, "rm one")
    await raise_request(memory, "rm two")
    await memory.say("yes", reply_to=first.ref)

    assert await decided(memory) == [("rm one", True)]


async def test_a_yes_in_another_conversation_is_a_prompt(memory):
    await memory.keep_busy()
    await raise_request(memory, "rm -rf build")
    await memory.say("yes", THERE)
    await memory.channel.shows("Echo: yes", THERE)

    assert memory.agent.decisions == []


async def test_a_request_expires_with_its_turn(memory):
    await memory.keep_busy()
    allow, *_ = (await raise_request(memory, "rm -rf build")).card.actions
    memory.agent.finish("Gave up")
    await memory.drained()

    assert "No longer needed" in await memory.ask(f"!{allow.command}", pressed=True)
    assert memory.agent.decisions == []


async def test_the_status_says_at_once_that_the_turn_waits(start):
    memory = await start(timing={"status_every": 60})
    await memory.keep_busy()
    await raise_request(memory, "rm -rf build")

    assert (await memory.channel.shows("Waiting for your answer")).card.kind == "status"


async def allowed_and_answered(memory, answer):
    await memory.keep_busy()
    await raise_request(memory, "rm -rf build")
    await memory.say("!allow")
    await decided(memory)
    memory.agent.finish(answer)
    await memory.drained()


@pytest.mark.parametrize("sender", ["sam", "ann"])
async def test_a_yes_just_after_the_request_was_settled_is_no_prompt(memory, sender):
    await allowed_and_answered(memory, "Removed.")

    assert "is settled already. ✅ Allowed by sam" in await memory.ask("Yes!", sender=sender)
    await memory.say("yes", at=time.time() + 61)
    await memory.drained()
    assert memory.agent.prompts == ["wait", "yes"]


async def test_a_yes_to_what_the_agent_has_asked_since_is_a_prompt(memory):
    await allowed_and_answered(memory, "Removed. Shall I build it again?")
    await memory.say("yes")

    await memory.channel.shows("Echo: yes")


async def test_a_yes_for_a_request_that_is_no_longer_the_latest_message_is_not_queued(memory):
    await memory.keep_busy()
    await raise_request(memory, "rm -rf build")
    await memory.ask("and then the docs")

    assert "Is that for" in await memory.ask("yes")
