"""One project, from planned to integrated and cleaned up, as its owner drives it from Slack."""

import json

from bindings.store import Store, Transaction
from gateway.projects.pulls.records import Pull
from tests.support.chat import Chat
from tests.support.model import bash, script
from tests.support.workspace import git

PULL = "https://forge.example/acme/ai-dev/pull/7"


async def test_a_project_goes_from_planned_to_integrated_with_two_builders(
    make_gateway, slack, site, model, opencode, tmp_path
):
    await make_gateway(projects={"check_pulls_every": 0.3}).start_here()
    await slack.connected()
    group, dm = Chat(slack, "CDEV"), Chat(slack, "DSAM")
    assert "category" in await group.ask("!bind category AI dev")
    assert "mia" in await group.ask("!whoami", user="UMIA")

    await dm.say("!builder start 12")
    await dm.shows("Talk to it in the chat of `ai-dev`")
    await slack.until(lambda: any("Echo: Read the spec and plan" in post.text for post in slack.posts("CDEV")))
    first = site.builders / "0012-slack-gateway"
    assert git(first / "ai-dev", "branch", "--show-current") == "builder/0012-slack-gateway"
    assert f"{site.root}/.ai/projects/ai-dev/gateway/spec.md" in json.dumps(model.requests[-1]["body"])

    await dm.say("!builder start 0012 “Bridge plugin” +web --idle")
    await dm.shows("By what rules")
    await dm.say("!answer", files=[("rules.md", b"Keep /v1 stable.\n")])
    await dm.shows("in a new slack chat")
    assert slack.api.made == {"CNEW1": {"name": "0012-bridge-plugin", "members": ["UBOT", "USAM", "UMIA"]}}
    assert (site.root / ".ai/projects/ai-dev/gateway/0012-integration-rules.md").read_text() == "Keep /v1 stable.\n"
    second = Chat(slack, "CNEW1")
    await second.say("hello", mention=False)
    await second.shows("Echo: hello")
    assert "Keep /v1 stable." in json.dumps(model.requests[-1]["body"])

    work = "cd ai-dev && echo 'one' > api.txt && git add . && git commit -qm API && echo draft > notes.txt"
    opening = {"tools": [bash(work)]}
    await dm.say(f"!to gateway {script(opening, {'text': 'Opened it.'})}")
    assert (await dm.shows("Opened it.")).text.startswith("**0012-slack-gateway**")
    assert "Keep /v1 stable." in json.dumps(model.requests[-1]["body"])
    assert "`ai-dev/api.txt` +1 −0" in await dm.ask("!changes gateway")
    assert "1 uncommitted · 1 ahead" in await dm.ask("!builders")

    await dm.say("!builder sync gateway")
    await dm.shows("`ai-dev` pushed. 1 file uncommitted")
    git(tmp_path, "clone", site.remotes / "ai-dev.git", "maintainer")
    git(tmp_path / "maintainer", "merge", "--squash", "origin/builder/0012-slack-gateway")
    git(tmp_path / "maintainer", "commit", "--message", "API (#7)")
    git(tmp_path / "maintainer", "push")
    [merged] = await slack.until(lambda: [post for post in slack.posts("CDEV") if "as committed?" in post.text])
    await slack.press("UMIA", merged, "Confirm")
    await slack.until(lambda: slack.ephemerals)
    await slack.press("USAM", merged, "Confirm")
    await slack.until(lambda: [post for post in slack.posts("CDEV") if "is now committed" in post.text])
    assert "is now integrated" in await dm.ask("!project 12 status integrated")

    assert "`ai-dev/notes.txt`" in await dm.ask("!builder cleanup gateway")
    (first / "ai-dev/notes.txt").unlink()
    for name in ("slack-gateway", "bridge-plugin"):
        await dm.say(f"!builder cleanup {name}")
        await dm.press(await dm.shows(f"Delete `.builders/0012-{name}`"), "Confirm")
        await dm.shows(f"Removed `0012-{name}`")

    assert site.built() == []
    assert len(git(site.repos / "ai-dev", "worktree", "list").splitlines()) == 1
    assert "builder/0012-slack-gateway" in site.branches("ai-dev")
    [history] = site.root.glob(".ai/projects/ai-dev/gateway/0012-slack-gateway-history-*.md")
    assert "Opened it." in history.read_text()
    assert site.list_changes() == ["-    status: planned", "+    status: integrated"]
    assert len([post for post in slack.posts("CDEV") if "as committed?" in post.text]) == 1
    record = await dm.ask("!project gateway")
    assert "implementing → implemented, by 0012-slack-gateway" in record
    assert "committed → integrated, by sam" in record
    print(slack.workspace.transcript().replace("\\n", "\n"))


async def test_a_merge_from_before_a_project_was_implemented_is_asked_about_then(make_gateway, plain_shell):
    gateway, tx = await make_gateway(projects={"check_pulls_every": 0.1}).start_here(), Transaction()
    tx.put(f"pull:{PULL}", Pull(url=PULL, project="0012", builder="0012-gone", at=0, state="merged"), 60)
    tx.rank("pulls", PULL, 0, highest=1)
    await gateway.parts[Store].commit(tx)
    terminal = await gateway.terminal()
    await terminal.ask("!project 12 status implementing")
    await terminal.ask("!project 12 status implemented")
    assert "as committed?" in (await terminal.open_request()).text
