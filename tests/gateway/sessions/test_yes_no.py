"""A yes or a no to a question."""

import pytest

from gateway.contracts.cards import Card
from gateway.contracts.commands import Command
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Ask
from gateway.sessions.requests.replies import answer_in_words, as_command
from gateway.state.outbox import Outbox
from tests.gateway.sessions.test_replies import question, request
from tests.support.gateway import eventually
from tests.support.memory import Memory


@pytest.mark.parametrize("text", ["yes", "Y", "ok", "Okay!", "👍🏽", ":+1:", "Yes, please", "go ahead", "yep."])
def test_a_yes_chooses_the_only_option(text):
    asked = request(question("Use the saved rules"))
    typed = as_command(asked, text).removeprefix("answer ID ")
    assert answer_in_words(asked, typed).answers == (("Use the saved rules",),)


@pytest.mark.parametrize(
    ("labels", "yes", "no"),
    [
        (("Approve", "Reject"), 0, 1),
        (("No, keep them", "Yes, delete them (Recommended)"), 1, 0),
        (("Delete them", "Cancel"), 0, 1),
        (("Proceed (Recommended)", "Explain first", "Don’t"), 0, 2),
        (("No", "Yes"), 1, 0),
    ],
)
def test_options_that_say_yes_and_no_in_other_words(labels, yes, no):
    answers = [answer_in_words(request(question(*labels)), text).answers[0][0] for text in ("ok", "nope")]
    assert answers == [labels[yes], labels[no]]


@pytest.mark.parametrize(
    "asked",
    [
        question("SQLite", "Postgres"),
        question("Yes, once", "Yes, always", "Explain"),
        question("No cache", "Redis"),
        question("Cancel", "Keep").but(text="Cancel the job?"),
    ],
)
def test_it_is_not_guessed_at_though_an_agent_is_given_the_word(asked):
    with pytest.raises(Refused, match="does not say which option"):
        answer_in_words(request(asked), "yes")
    assert answer_in_words(request(asked).but(session="s"), "yes").answers == (("yes",),)


def test_a_no_to_the_only_option_dismisses_it_unless_an_agent_asks():
    asked = request(question("Start it"))
    assert as_command(asked, "No") == "deny ID"
    assert as_command(asked.but(session="s"), "No") == "answer ID No"


@pytest.mark.parametrize(("text", "fields"), [("ok", {}), ("!yes", {}), ("👍", {"reaction": True})])
async def test_to_an_agent(memory, text, fields):
    await memory.keep_busy()
    memory.agent.ask(Ask(id="q", kind="question", questions=(question("Go on"),)))
    asked = await memory.channel.shows("Which?")
    await memory.channel.shows("Waiting for your answer")
    await eventually(lambda: memory.parts[Outbox].sent_as(asked.conversation, asked.ref))
    await memory.say(text, reply_to=asked.ref if fields else "", **fields)
    [(_, decision)] = await eventually(lambda: memory.agent.decisions)
    assert decision.answers == (("Go on",),)


async def test_to_a_command_and_to_its_confirmation(start):
    async def do(call):
        [answer] = call.ask(question("No rules"))
        call.confirm("Sure?")
        return Card(text=f"Chose {answer}")

    memory = await start(Memory(commands=[Command("do", "Do", do)]))
    for text in ("!do", "yes", "ok"):
        await memory.say(text)
        await memory.drained()
    assert (memory.channel.texts()[-1], memory.agent.prompts) == ("Chose No rules", [])
