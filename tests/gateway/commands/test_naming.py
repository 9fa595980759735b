"""Steering builders from a conversation that is not theirs."""

import pytest

from bindings.bindings import Binding, BindingStore
from bindings.builders import Builder, BuilderStore
from bindings.sessions import Session, SessionStore, SessionSummary
from bindings.store import Store, Transaction
from gateway.contracts.requests import Ask
from gateway.sessions.prompts import CONTINUE, GO_ON
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.store import RequestStore
from tests.gateway.intake.test_late_answers import raise_request
from tests.gateway.sessions.test_replies import CHECKS, DATABASE
from tests.support.gateway import eventually
from tests.support.memory import HERE, THERE

GATEWAY, LIMITS = "0012-slack-gateway", "0015-rate-limits"


@pytest.fixture
async def memory(start):
    """Two builders, of which the first works on a prompt from HERE, whose own session is idle."""
    memory, tx = await start(timing={"interrupted_after": 0.01}), Transaction()
    for name in (GATEWAY, LIMITS):
        memory.parts[SessionStore].add(tx, Session(key=name, agent="memory", folder="/", kind="builder", name=name))
        memory.parts[BuilderStore].put(tx, Builder(name=name, project=name[:4], session=name, home=HERE))
    await memory.parts[Store].commit(tx)
    await memory.say("hello")
    await memory.channel.shows("Echo: hello")
    await memory.say("!to 12 wait")
    await eventually(lambda: "wait" in memory.agent.prompts)
    await memory.channel.shows(f"**{GATEWAY}**")
    return memory


async def queued(memory, name):
    return [
        turn.prompt.text for turn in await memory.parts[TurnQueue].turns(await memory.parts[SessionStore].get(name))
    ]


async def test_stop_takes_a_builder_as_to_does_and_never_stops_another_in_its_place(memory):
    assert await memory.ask("!stop it") == f"Say which to stop: `!stop {GATEWAY}`."
    assert await memory.ask("!stop Limits") == "Nothing is running."
    assert "No recent session is called `13`" in await memory.ask("!stop 13")
    assert "No recent session" in await memory.ask("!stop 12", THERE, sender="mia")
    assert await queued(memory, GATEWAY) == ["wait"]
    assert await memory.ask("!stop 12", THERE) == f"⏹ Stopping `{GATEWAY}`."
    await memory.channel.shows("Stopped by sam")


async def test_status_queue_and_steer_reach_the_builder_that_works_for_the_conversation(memory):
    assert f"`{GATEWAY}`: Working for" in await memory.ask("!status")
    assert "on: wait" in await memory.ask("!status gateway", THERE)
    assert "Now, from sam: wait" in await memory.ask("!queue")
    assert (await memory.ask("!steer use v2")).startswith(f"**{GATEWAY}**")


async def test_continue_picks_up_the_builder_that_was_cut_short_and_asks_if_there_are_several(memory):
    await memory.say("!stop 12")
    await memory.channel.shows("Stopped by sam")
    await memory.say("!to 15 wait too")
    await eventually(lambda: "wait too" in memory.agent.prompts)
    await memory.say("!stop 15")
    await memory.drained()

    assert "no session here" in await memory.ask("!continue", THERE)
    assert "Which one should continue?" in await memory.ask("!continue")
    await memory.say("!answer 2")
    await memory.channel.shows(f"**{LIMITS}**\n\nEcho: {CONTINUE}")
    await memory.say("!continue")
    await memory.channel.shows(f"**{GATEWAY}**\n\nEcho: {CONTINUE}")


async def test_a_yes_for_a_builder_does_not_prompt_the_conversations_own_agent(memory):
    await raise_request(memory, "rm -rf build")
    await memory.ask("!whoami")
    [request] = await memory.parts[RequestStore].waiting()
    assert f"Use `!allow {request.code}`" in await memory.ask("Yes")
    await memory.say("shall we?")
    await memory.channel.shows("Echo: shall we?")
    await memory.say("yes")
    await memory.channel.shows("Echo: yes")
    assert memory.agent.decisions == []


async def test_a_builders_question_takes_no_stray_number_but_any_words_that_quote_it(memory):
    memory.agent.ask(Ask(id="which", kind="question", questions=(DATABASE, CHECKS)))
    asked = await memory.channel.shows("Which?")
    [request] = await memory.parts[RequestStore].waiting()
    assert f"use `!answer {request.code} TEXT`" in await memory.ask("Why do you ask?", reply_to=asked.ref)
    assert f"Use `!answer {request.code} TEXT`" in await memory.ask("2; 1")
    assert "You are" in await memory.ask("!whoami", reply_to=asked.ref)

    await memory.say(words := "Neither; use MySQL. " * 20 + "Please", reply_to=asked.ref)
    await memory.say("lint and tests", reply_to=asked.ref)
    [(_, decision)] = await eventually(lambda: memory.agent.decisions)
    assert decision.answers == ((words,), ("lint", "tests"))


async def test_an_interruption_names_its_builder_and_finished_work_is_not_called_unfinished(memory):
    await memory.ask("!to 12 next")
    memory.agent.finish("", state="unfinished")
    await memory.channel.shows(f"Use `!continue {GATEWAY}`")
    await memory.say(f"!skip {GATEWAY}")
    await memory.channel.shows("Echo: next")
    await memory.say(f"!continue {GATEWAY}")
    await memory.channel.shows(f"Echo: {GO_ON}")


async def test_a_builders_chat_is_told_when_it_is_stopped_from_another(memory):
    memory.parts[BindingStore].bind(tx := Transaction(), Binding(conversation=THERE, session=LIMITS, by_owner=True))
    await memory.parts[Store].commit(tx)
    await memory.say("!builder stop 15")
    await memory.channel.shows(f"sam stopped `{LIMITS}`", THERE)


async def test_attach_takes_a_number_that_was_never_listed_for_a_projects(memory):
    remote = (await memory.parts[SessionStore].get(GATEWAY)).remote_id
    listed = [SessionSummary(remote_id=id, title=id, folder="/", updated_at=0) for id in (remote, *"abcdefghijklm")]

    async def sessions():
        return listed

    memory.agent.sessions = sessions
    assert "No session matches" in await memory.ask("!attach 13", THERE)
    await memory.ask("!attach 12", THERE)
    assert (await memory.parts[BindingStore].find(THERE)).session == GATEWAY


async def test_slips_are_met_at_once(memory):
    assert "Did you mean `!builder start`?" in await memory.ask("!start 12")
    assert "No builder is called `gatewya`" in await memory.ask("!schedule tomorrow 8am !to gatewya test")
    assert "Schedule 1" in await memory.ask("!schedule tomorrow 8am !to gateway test")
