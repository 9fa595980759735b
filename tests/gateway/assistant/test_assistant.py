"""A scripted model in real OpenCode, attached over HTTP alone, using Patchbay's tools."""

import json
import socket

from bindings.sessions import SessionStore
from gateway.sessions.history import History
from gateway.sessions.requests.store import RequestStore
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.workspace import git


def using(tool, arguments="", then="Asked."):
    return script({"tools": [[f"patchbay_{tool}", {"arguments": arguments}]]}, {"text": then})


def result(model):
    """What the model was last told by a tool."""
    return json.dumps(model.requests[-1]["body"]["messages"][-1], ensure_ascii=False)


def offered(model):
    return {tool["function"]["name"] for tool in model.requests[-1]["body"]["tools"]}


async def test_nothing_changes_until_confirm_and_the_result_comes_back(gateway, slack, dm, model, site):
    await dm.say(using("projects", "ironman", then="Found it."))
    await dm.shows("Found it.")
    assert "0014 Ironman Training" in result(model)
    assert {tool for tool in offered(model) if not tool.startswith("patchbay_")} == {"question"}
    assert not offered(model) & {"patchbay_allow", "patchbay_answer", "patchbay_budget", "patchbay_attach"}
    assert [list(folder.iterdir()) for folder in (site.root / ".patchbay").iterdir()] == [[]]
    assert git(site.root, "check-ignore", ".patchbay/") == ".patchbay/"

    call = ["patchbay_builder_start", {"arguments": "Ironman +ai-dev"}]
    await dm.say(script({"tools": [call]}, {"tools": [call, bash("touch x")]}, {"text": "Please confirm."}))
    asked = await dm.shows("Start builder `0014-ironman-training` for **0014 Ironman Training**, with `ai-dev`?")
    assert "Nothing has changed yet" in json.dumps(model.requests[-1]["body"]["messages"])
    assert len(dm.showing("Start builder")) == 1
    assert (site.list_changes(), site.built(), list(site.root.rglob("x"))) == ([], [], [])

    await dm.press(asked, "Confirm", user="UMIA")
    await dm.shows("Only an owner")
    await dm.press(asked, "Confirm")
    await dm.shows("started for")
    assert site.built() == ["0014-ironman-training"]

    await dm.say(using("to", "ironman swim 2k", then="Shall I?"))
    await dm.shows("Send this to `0014-ironman-training`?")
    told = next(prompt for prompt in model.prompts() if "swim 2k" in prompt)  # the builder's may come after it
    assert "was confirmed, and has run" in told and "started for" in told
    await dm.say("yes")
    assert (await dm.shows("Echo: swim 2k")).text.startswith("**0014-ironman-training**")
    await dm.say(using("history", "14", then="It swam."))
    await dm.shows("It swam.")
    assert "Echo: swim 2k" in result(model)


async def test_an_assistant_has_the_rights_of_whoever_is_asking(gateway, slack, model, site):
    mia, group = Chat(slack, "DMIA", "UMIA"), Chat(slack, "CDEV")
    await mia.say(using("builder_start", "12", then="I cannot."))
    await mia.shows("I cannot.")
    assert "patchbay_digest" in offered(model)
    assert not offered(model) & {"patchbay_builder_start", "patchbay_projects", "patchbay_to"}
    assert "There is no command" in await mia.ask("!init")

    await group.ask("!bind category ai-dev")
    for user, told in (("UMIA", "Only an owner can do that"), ("USAM", "0012 Slack gateway")):
        thread = Chat(slack, "CDEV", user)
        await thread.say(using("projects", then="Looked."), mention=False)
        await thread.shows("Looked.")
        assert told in result(model)
    assert await gateway.parts[RequestStore].waiting() == []
    assert "assistant" not in await Chat(slack, "DSAM").ask("!sessions")


async def test_tools_survive_a_restart_and_a_long_conversation_is_compacted_unseen(gateway, dm, model, opencode_api):
    await dm.say(script({"text": "A long talk.", "tokens": 60_000}))
    await dm.shows("A long talk.")
    [session] = await gateway.parts[SessionStore].recent(1, "sam")
    await eventually(lambda: _has_turns(gateway, session, 2))
    # Disposing of a folder loses its MCP servers, as a restart does.
    await opencode_api.post("/instance/dispose", params={"directory": session.folder})
    await dm.say(using("status", then="Still here."))
    await dm.shows("Still here.")
    assert "sam's assistant" in result(model)
    assert "Scripted summary" in json.dumps(model.requests[-1]["body"])
    assert len(dm.posts) == 4

    assert "starts afresh" in await dm.ask("!new")
    await dm.say(using("status", then="Fresh."))
    await dm.shows("Fresh.")
    assert "sam's assistant" in result(model)
    assert model.requests[-1]["session"] != session.remote_id


async def test_an_unreachable_callback_is_named(make_gateway, opencode, slack, dm):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        callback = f"http://127.0.0.1:{closed.getsockname()[1]}"
        attached = {"url": opencode.url, "password": opencode.password, "callback_url": callback}
        await make_gateway(assistant={"enabled": True}, opencode=attached).start_here()
        await slack.connected()
        await dm.say("hello")
        assert f"{callback}/mcp" in (await dm.shows("callback_url")).text


async def _has_turns(gateway, session, count):
    return len(await gateway.parts[History].turns(session.key)) == count
