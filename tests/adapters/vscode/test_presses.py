"""What an editor's buttons and panel rely on: one question for a danger, the next question, and a fresh start."""

import pytest

from gateway.contracts.cards import Card
from gateway.contracts.commands import Command
from gateway.contracts.requests import Ask, Option, Question
from tests.gateway.projects.checking import Checked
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


async def test_a_service_is_named_in_its_request(start, connect):
    memory = await start(Memory(commands=[Command("notes", "List them", None, view="MeMory: Notes")]))
    editor = await connect(memory)
    await memory.host.ask(Ask(id="1", kind="permission", title="use Bash in MeMory", targets=("ls",)))
    [request] = await eventually(lambda: editor.overview.requests)
    assert request.text == "MeMory asks to use Bash: `ls`"


async def test_a_panel_that_opens_after_a_red_check_shows_it_once_and_while_it_holds(start, connect, site):
    memory = await (await Checked(site).launch(start, "test ! -e broken || { echo Oh no; exit 1; }")).build()
    await memory.checked_turn("touch web/broken")
    editor = await connect(memory)
    conversation = await editor.open(session=(await editor.read("builders")).rows[0].session)

    async def failures():
        entries = (await editor.get(f"conversations/{conversation}/transcript"))["entries"]
        return [entry["card"] for entry in entries if "The check failed" in entry["card"]["text"]]

    [card] = await failures()
    assert "Oh no" in card["text"] and card["actions"][0]["label"] == "Fix"
    (memory.web / "broken").unlink()
    assert await failures() == []
    (memory.web / "broken").touch()
    await editor.ask(conversation, "!check")
    assert len(await failures()) == 1
