"""A builder stays one builder, whatever is done to its chat or its session."""

import json

import pytest

from bindings.builders import BuilderStore
from bindings.sessions import SessionStore
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.model import script

pytestmark = pytest.mark.usefixtures("plain_shell")
NAME = "0012-slack-gateway"


async def test_new_gives_a_builder_a_fresh_session_after_the_prompts_that_it_has(
    gateway, slack, terminal, dm, model, site
):
    await Chat(slack, "C5").ask("!bind 12")
    await dm.say("!builder start 12 --idle")
    await dm.shows("in the project's chat")
    assert f"Attached to **{NAME}**" in await terminal.say("!attach 12")
    await terminal.ask("!model scripted/test")
    await dm.say("!to 12 remember plums")
    old_answer, old = await dm.shows("Echo: remember plums"), model.requests[-1]["session"]
    await terminal.send(script({"gate": "fresh", "text": "Finished."}))
    await eventually(lambda: model.reached("fresh"))
    await terminal.send("before")
    assert "after the 2 prompts that it has now" in await terminal.say("!new")
    after = await terminal.send("after")
    model.release("fresh")
    await terminal.response_to(after)

    *_, before, first = model.requests
    assert before["session"] == old != first["session"]
    assert "plums" not in json.dumps(first["body"]) and f"You are the builder {NAME}" in json.dumps(first["body"])
    await slack.say("USAM", "by a reply", "DSAM", old_answer.ts)
    await slack.until(lambda: any("Echo: by a reply" in post.text for post in slack.posts("C5")))
    assert model.requests[-1]["session"] == first["session"]
    [builder] = await gateway.parts[BuilderStore].all()
    assert (await gateway.parts[SessionStore].get(builder.session)).model == "scripted/test"

    assert "this one" in (listed := await terminal.say(f"!sessions {first['session']}")) and NAME in listed
    assert "No sessions match" in await terminal.say(f"!sessions {old}")
    await terminal.ask(f"!attach {old}")
    assert "starts a fresh session." in await terminal.say(f"!new .builders/{NAME}/ai-dev")
    assert "all agree" in await terminal.say("!reconcile")
    await terminal.confirm("!builder cleanup 12")
    [history] = site.root.glob(".ai/projects/ai-dev/gateway/*-history-*")
    assert history.read_text().index("Echo: remember plums") < history.read_text().index("Echo: by a reply")


async def test_nothing_else_takes_its_channel_or_its_folder(slack, terminal):
    await Chat(slack, "C5").ask("!bind 12")
    await terminal.ask("!builder start 12 --idle")
    assert "Only an owner" in await Chat(slack, "C5", "UMIA").ask("!new")
    assert "starts a fresh session" in await Chat(slack, "C5").ask("!new")
    assert "send `!new` by itself" in await Chat(slack, "C5").ask("!new chat")
    assert "take this one back with `!unbind`" in await Chat(slack, "C5").ask("!detach")
    for named in (f".builders/{NAME}", NAME, "12"):
        assert f"Join it with `!attach {NAME}`" in await terminal.say(f"!new {named}")
    await terminal.ask(f"!attach {NAME}")
    assert f"`{NAME}` works on: reach it with `!to {NAME} TEXT`" in await terminal.say("!new repos/web")


async def test_an_editor_that_reaches_its_folder_through_a_link_joins_it(gateway, terminal, site, tmp_path):
    site.builders.symlink_to(disk := tmp_path / "disk")
    disk.mkdir()
    await terminal.ask("!builder start 12 --idle")
    opened = await gateway.call("POST", "/api/v1/conversations", json={"folder": str(disk / NAME / "ai-dev")})
    editor = await gateway.terminal(opened.json()["conversation"])
    assert f"`{NAME}` starts a fresh session" in await editor.say("!new")
