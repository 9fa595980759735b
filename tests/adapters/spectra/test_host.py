"""The parts of the host and of the router that services lean on."""

from bindings.store import Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.commands import Command
from gateway.state.inbox import Inbox, InboxEntry
from gateway.toolkit.commands import CommandRegistry
from gateway.toolkit.operations import Change, operation
from tests.adapters.spectra.conftest import ROOM
from tests.support.memory import HERE, Memory


async def test_a_reply_to_a_notice_that_needs_confirming_is_still_that_command_afterwards(start):
    async def note(call):
        call.confirm("Note it?")
        return Card(text=f"Noted {call.text}")

    room = await start(Memory(commands=[Command("note", "Take a note", note)]))
    await room.host.notify("build", Card(text="Build failed"), HERE, replies="note 7")
    await room.ask("flaky", reply_to=(await room.channel.shows("Build failed")).ref)

    assert await room.ask("yes") == "Noted 7 flaky"
    assert room.agent.prompts == []


async def test_a_change_is_not_made_again_when_its_command_is_rerun(start):
    calls, made = [], []

    async def plan(call):
        async def do():
            made.append(call.id)
            return Card(text="Done")

        calls.append(call)
        return Change("Do it?", do)

    room = await start()
    room.parts[CommandRegistry].add([operation(room.host, "do", "", "Do it", plan)])
    assert await room.words("!do") == "Done\n"
    tx = Transaction()
    room.parts[Inbox].queue.push(
        tx, "again", InboxEntry(id=calls[0].id, message=calls[0].message, set_apart=True).to_json()
    )
    await room.parts[Store].commit(tx)

    await room.shows("may have gone through")
    assert len(made) == 1


async def test_a_session_in_a_notices_thread_keeps_its_prompts_and_gives_its_folder(spectra, room):
    spectra.post("calc", "@sam look")
    thread = ROOM.but(thread=(await room.shows("look")).ref)
    await room.card("!new /src/web", thread)
    await room.say("fix it", thread)
    await room.shows("Echo: fix it", thread)

    assert spectra.said() == []
    await room.say("!spectra register", thread)
    await room.shows("Register `/src/web`", thread)
