"""What an editor's buttons and panel rely on: one question for a danger, the next question, and a fresh start."""

import pytest

from gateway.contracts.cards import Card
from gateway.contracts.commands import Command
from gateway.contracts.requests import Ask, Option, Question
from tests.support.gateway import eventually
from tests.support.memory import Memory


@pytest.mark.parametrize(
    ("implied", "asked"), [(None, r"Delete? Note \*1"), (True, "Lose it?"), (False, "Lose it?")], ids=str
)
async def test_a_dangerous_button_is_confirmed_once(start, connect, implied, asked):
    async def delete(call):
        if implied is not None:
            call.confirm("Lose it?", implied=implied)
        return Card(text="Deleted.")

    command = Command("delete", "Delete it", delete, confirms=implied is not None)
    editor = await connect(await start(Memory(commands=[command])))
    await editor.send("editor", "!delete", pressed=True, question="Delete? Note *1")
    request = await editor.shows("❔")
    assert request.card.text == f"❔ {asked}" and "Deleted." not in editor.raw
    await editor.send("editor", f"!{request.card.actions[0].command}", pressed=True)
    await editor.shows("Deleted.")


async def test_lists_move_on_to_the_second_question(memory, connect):
    editor = await connect(memory)
    await memory.keep_busy()
    questions = tuple(Question(text=f"Which {it}?", options=(Option(label=it),)) for it in ("port", "host"))
    memory.agent.ask(Ask(id="1", kind="question", questions=questions))
    [first] = await eventually(lambda: editor.overview.requests)
    await editor.ask("editor", f"!{first.actions[0].command}")
    await eventually(lambda: editor.overview.requests[0].actions[0].label == "host")
    [row] = (await editor.read("inbox")).rows
    assert "Which host?" in row.text and row.menu[0].label == "host"


async def test_a_quiet_turn_can_be_stopped_from_its_transcript_which_new_then_empties(memory, connect):
    editor = await connect(memory)
    conversation = await editor.open(folder="/src/app")

    async def entries():
        return (await editor.get(f"conversations/{conversation}/transcript"))["entries"]

    await editor.ask(conversation, "!level quiet")
    cause = await editor.send(conversation, "wait")
    await eventually(lambda: memory.agent.prompts)
    [status] = [entry["card"] for entry in await entries() if entry["cause"] == cause]
    await editor.send(conversation, f"!{status['actions'][0]['command']}")
    await editor.shows("Stopped by sam")

    fresh = await editor.ask(conversation, "!new")
    assert [entry["card"]["text"] for entry in await entries()] == [fresh.text]
