"""From an idea to a builder with real OpenCode, whose scripted model writes what it is asked to."""

import json
import re

import pytest

from bindings.projects import parse
from tests.gateway.projects.drafting import DRAFTS
from tests.support.chat import Chat
from tests.support.model import script
from tests.support.opencode import offline_environment


def writing(path, text):
    return {"tools": [["write", {"filePath": str(path), "content": text}]]}, {"text": "Drafted."}


@pytest.fixture(autouse=True)
def drafting_model(model, monkeypatch):
    def play(prompt):
        asked = re.match(r"Write the (\w+) of project \d+ to (\S+)", prompt)
        return writing(asked[2], DRAFTS[asked[1]]) if asked else [{"text": "On it."}]

    monkeypatch.setattr(model, "_default", play)


async def test_in_slack_with_an_opencode_that_asks_before_each_command(make_gateway, slack, dm, site, model, tmp_path):
    gateway = await make_gateway(offline_environment(tmp_path / "home", model.url), opencode={}).start()
    await slack.connected()
    await dm.say("!idea Order export. People ask for it all the time.", files=[("wishes.txt", b"With totals")])
    spec = await dm.shows("Orders come as CSV.")
    body = model.requests[-1]["body"]
    tools = {tool["function"]["name"] for tool in body["tools"]}
    assert "write" in tools and "bash" not in tools and "With totals" in json.dumps(body)
    assert len(dm.posts) == 2

    await dm.ask("!projects")  # the draft before it is known to be sent
    gateway.kill()
    await gateway.start()
    await slack.connected()
    thread = Chat(slack, dm.channel)
    thread.thread = spec.ts
    [stray, _], before = writing(site.repos / "web/stray.js", "1"), site.list.read_text()
    [meddling, _] = writing(site.list, "Gone")
    await thread.say(script(stray, meddling, *writing(site.root / ".ai/projects/0016-spec.md", "Orders come as JSON.")))
    await thread.shows("Orders come as JSON.")
    assert not (site.repos / "web/stray.js").exists() and site.list.read_text() == before
    await thread.press(await thread.shows("Orders come as JSON."), "Approve")
    await thread.press(await thread.shows("Add the route."), "Approve")
    await thread.press(await thread.shows("is now planned"), "Start")
    await thread.shows("On it.")
    assert site.built() == ["0016-order-export"]
    assert not [post for post in slack.posts(dm.channel, spec.ts) if "Allow" in post.buttons]


async def test_an_idea_told_to_the_assistant_takes_one_confirm(make_gateway, slack, dm, site):
    await make_gateway(assistant={"enabled": True}).start_here()
    await slack.connected()
    await dm.say(script({"tools": [["patchbay_idea", {"arguments": "Order export"}]]}, {"text": "Please confirm."}))
    asked = await dm.shows("Add a project for this idea")
    assert site.list_changes() == []
    await dm.press(asked, "Confirm")
    await dm.press(await dm.shows("Orders come as CSV."), "Approve")
    await dm.shows("Add the route.")
    assert set(parse(site.list.read_text()).get("16").files) == {"spec", "plan"}
