"""One session in an editor and in a chat."""

from dataclasses import replace

from bindings.bindings import BindingStore
from bindings.ids import Conversation
from bindings.store import Store
from gateway.contracts.requests import Ask
from tests.support.gateway import eventually
from tests.support.memory import HERE

DM = Conversation(channel="memory", place="sam")
REMOVE = Ask(id="rm", kind="permission", title="run this command", tool="shell", targets=("rm -rf build",))


async def joined(memory, connect):
    await memory.say("first")
    await memory.channel.shows("Echo: first")
    editor = await connect(memory)
    session = (await editor.read("sessions tree")).rows[0].session
    conversation = await editor.open(session=session)
    assert await editor.open(session=session) == conversation
    return editor, conversation


async def test_each_side_sees_the_others_prompts_and_not_its_own(memory, connect):
    editor, conversation = await joined(memory, connect)
    await editor.ask(conversation, "from the desk", context={"file": "app.py"})
    await memory.say("from the phone", sender="ann")
    await editor.shows("Echo: from the phone")
    await memory.drained()

    def quotes(texts):
        return [text.partition("\n")[0] for text in texts if text.startswith(">")]

    assert quotes(memory.channel.texts()) == ["> **sam:** from the desk"]
    assert quotes(event.card.text for event in editor.messages.values()) == ["> **ann:** from the phone"]
    transcript = await editor.get(f"conversations/{conversation}/transcript")
    assert transcript["elsewhere"] == ["memory"]
    assert [(entry["author"], entry["card"]["text"].partition("\n")[0]) for entry in transcript["entries"]] == [
        ("sam", "first"),
        ("", "Echo: first"),
        ("sam", "from the desk"),
        ("", "Echo: from the desk"),
        ("ann", "from the phone"),
        ("", "Echo: from the phone"),
    ]


async def asked_at_the_desk(memory, connect):
    editor, conversation = await joined(memory, connect)
    await editor.post("presence")
    await editor.send(conversation, "wait")
    await eventually(lambda: "wait" in memory.agent.prompts)
    memory.agent.ask(REMOVE)
    await editor.shows("May the agent")
    return editor, conversation


async def test_a_request_that_is_answered_at_the_desk_never_reaches_the_phone(memory, connect):
    editor, conversation = await asked_at_the_desk(memory, connect)
    await editor.send(conversation, "yes", context={"file": "app.py"})
    await eventually(lambda: memory.agent.decisions)
    memory.agent.finish("Removed")
    await memory.channel.shows("Removed")
    assert not [text for text in memory.channel.texts() if "rm -rf" in text]
    assert not await memory.parts[Store].redis.zcard("held:memory")


async def test_an_unanswered_request_reaches_the_phone_and_settles_the_editor(start, connect):
    memory = await start(timing={"editor_first": 0.2})
    editor, _ = await asked_at_the_desk(memory, connect)
    request = await memory.channel.shows("May the agent")
    await memory.say(f"!{request.card.actions[0].command}")
    await editor.shows("Allowed by sam")
    await eventually(lambda: not editor.overview.requests)


async def test_a_chat_that_others_write_in_is_not_kept_waiting(memory, connect):
    await memory.ask("!whoami", sender="ann")
    await asked_at_the_desk(memory, connect)
    assert (await memory.channel.shows("May the agent")).conversation == HERE


async def test_writing_on_the_phone_ends_the_wait_for_the_desk(memory, connect):
    editor, _ = await joined(memory, connect)
    await editor.post("presence")
    await memory.say("wait")
    await eventually(lambda: "wait" in memory.agent.prompts)
    memory.agent.ask(REMOVE.but(diff="-a\n+b"))
    await memory.channel.shows("May the agent")
    [request] = await eventually(lambda: editor.overview.requests)
    assert [action.label for action in request.actions] == ["Show in full"]


async def test_a_handoff_goes_to_the_direct_conversation_with_a_recap(memory, connect):
    editor = await connect(memory)
    conversation = await editor.open(folder="/src/app")
    await editor.ask(conversation, "name the port")
    assert "`fax` is not set up. Use `!handoff memory`" in (await editor.ask(conversation, "!handoff fax")).text
    assert "direct message in memory once" in (await editor.ask(conversation, "!handoff")).text

    await memory.ask("!whoami", DM, direct=True)
    assert "goes on in memory" in (await editor.ask(conversation, "!Handoff to Memory")).text
    assert "Echo: name the port" in (await memory.channel.shows("goes on here", DM)).card.text
    await memory.say("and the host", DM, direct=True)
    assert (await editor.shows("Echo: and the host")).conversation == conversation


async def test_a_handoff_takes_a_thread_where_there_are_threads(memory, connect):
    memory.channel.abilities = replace(memory.channel.abilities, threads=True)
    await memory.ask("!whoami", DM, direct=True)
    editor = await connect(memory)
    conversation = await editor.open(folder="/src/app")
    await editor.ask(conversation, "!handoff memory")
    thread = DM.but(thread=(await memory.channel.shows("goes on here", DM)).ref)
    await editor.ask(conversation, "go on")
    await memory.channel.shows("Echo: go on", thread)
    assert not await memory.parts[BindingStore].find(DM)
