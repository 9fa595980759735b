"""Making, inspecting and removing builders, with real git and go-task."""

import shutil

import pytest

from bindings.projects import parse
from tests.support.chat import Chat
from tests.support.gateway import eventually, words
from tests.support.model import bash, script
from tests.support.workspace import commit, git, write

TASKFILE = """\
version: "3"
tasks:
  builder:init:
    cmds:
      - git -C repos/{{.WITH}} worktree add -b task/{{.DIR}} ../../.builders/{{.DIR}}/{{.WITH}}
      - test ! -e broken || { echo the licence server is down >&2; exit 3; }
      - test ! -e slow || { touch waiting; sleep 60; }
  builder:cleanup:
    cmds:
      - rm -rf .builders/{{.DIR}} && touch cleaned
"""
TASKS = {"init_arguments": "DIR={builder} WITH={repos}", "cleanup_arguments": "DIR={builder}"}


def is_untouched(site):
    worktrees = git(site.repos / "ai-dev", "worktree", "list").splitlines()
    return (site.built(), site.branches("ai-dev"), len(worktrees), site.list_changes()) == ([], ["main"], 1, [])


@pytest.mark.usefixtures("plain_shell")
async def test_a_failed_start_leaves_nothing_and_the_chat_still_works(gateway, thread, site):
    (site.repos / "notes").mkdir()
    assert "`repos/notes` is not a git repository" in await thread.ask("!builder start 12 +notes")
    git(site.repos / "notes", "init")
    await thread.say("!builder start 12 +notes")
    await thread.shows("No builder was made. The workspace says: `notes has no commit yet.`")
    assert is_untouched(site)
    assert "no session here" in await thread.ask("!status", mention=True)


async def test_the_taskfile_makes_and_removes_builders(make_gateway, site, task):
    write(site.root, {"Taskfile.yaml": TASKFILE, "broken": ""})
    terminal = await (await make_gateway(projects=TASKS).start_here()).terminal()
    assert "the licence server is down" in await terminal.say("!builder start 12 --idle")
    assert is_untouched(site)

    (site.root / "broken").unlink()
    await terminal.ask("!builder start 12 —idle")
    assert site.branches("ai-dev") == ["main", "task/0012-slack-gateway"]
    commit(site.builders / "0012-slack-gateway/ai-dev", {"a.txt": "a"})
    assert "1 commit found only in `ai-dev`" in await terminal.say("!builder cleanup 12")
    await terminal.ask("!builder sync 12")
    await terminal.confirm("!builder cleanup 12")
    assert (site.root / "cleaned").exists()
    assert site.built() == []


async def test_an_operation_is_stopped_at_its_time_limit(make_gateway, site, task):
    write(site.root, {"Taskfile.yaml": TASKFILE, "slow": ""})
    terminal = await (await make_gateway(projects=TASKS | {"time_limit": 2}).start_here()).terminal()
    assert "time limit of 2s" in await terminal.say("!builder start 12")
    assert is_untouched(site)


async def test_a_kill_in_the_middle_of_a_start_ends_in_one_whole_builder(make_gateway, slack, thread, site, task):
    write(site.root, {"Taskfile.yaml": TASKFILE, "slow": ""})
    gateway = await make_gateway(projects=TASKS).start()
    await slack.connected()
    await thread.say("!builder start 12")
    await eventually((site.root / "waiting").exists)
    gateway.kill()
    (site.root / "slow").unlink()
    await gateway.start()
    await thread.shows("Echo: Read the spec")
    await thread.settles()
    assert site.built() == ["0012-slack-gateway"]
    assert (
        git(site.builders / "0012-slack-gateway/ai-dev", "status", "--short", "--branch")
        == "## task/0012-slack-gateway"
    )
    assert [text[0] for text in thread.texts] == ["🔨", "✅", "E"]


async def test_diff_and_changes_ask_git_in_each_repository(terminal, site):
    await terminal.ask("!builder start 12 --idle")
    assert "now has `web`" in await terminal.say("!builder add WEB 12")
    folder = site.builders / "0012-slack-gateway"
    commit(folder / "ai-dev", {"committed.txt": "1\n"})
    commit(site.repos / "ai-dev", {"upstream.txt": "not ours\n"})
    git(site.repos / "ai-dev", "push")
    write(folder, {"web/README.md": "# web\nmore\n", "web/build/ignored": "", "web/a b/é.txt": "ghp_" + "a" * 30})
    steps = [{"tools": [bash("echo x > web/new.txt; rm ai-dev/README.md"), bash("echo 1 failed; exit 1 # pytest")]}]
    await terminal.send(f"!to 12 {script(*steps)}")
    await terminal.open_request()
    await terminal.ask("!allow")
    await eventually(lambda: terminal.cards("answer"))

    changes = await terminal.say("!changes 12")
    assert "2 files +1 −1\n`ai-dev/README.md` +0 −1\n`web/new.txt` +1 −0" in changes
    assert "✗ `echo 1 failed; exit 1 # pytest` 1 failed" in changes
    diff = await terminal.ask("!diff 12")
    names = ["ai-dev/README.md", "ai-dev/committed.txt", "web/README.md", "web/a b/é.txt", "web/new.txt"]
    assert [row.text.split("`")[1] for row in diff.rows] == names
    assert [file.name for file in diff.files] == ["0012-slack-gateway-ai-dev.diff", "0012-slack-gateway-web.diff"]
    assert b"+++ b/new.txt" in diff.files[1].content
    assert b"ghp_" not in diff.files[1].content
    assert "Secrets in it are masked" in diff.footer
    for path, expected in (("web/a b", 1), ("web", 3), ("README.md", 2)):
        assert len((await terminal.ask(f"!diff 0012-slack-gateway {path}")).rows) == expected
    assert "?? new.txt" in git(folder / "web", "status", "--short")
    assert "1 ahead · 1 behind" in await terminal.say("!builders")


@pytest.mark.usefixtures("plain_shell")
async def test_sync_never_forces_unasked(terminal, site):
    await terminal.ask("!builder start 12 +workspace-root +web --idle")
    checkout = site.builders / "0012-slack-gateway/ai-dev"
    commit(checkout, {"a.txt": "a"})
    first = await terminal.say("!builder sync 12")
    assert "`ai-dev` pushed.\n`web` has no commits of its own.\n`workspace-root` has no remote" in first
    pushed = git(checkout, "rev-parse", "HEAD")
    git(checkout, "commit", "--amend", "--message", "Rewritten")
    assert "by force, with a lease?" in (await terminal.confirm("!builder sync 12", "no"))[0]
    assert git(site.remotes / "ai-dev.git", "rev-parse", "builder/0012-slack-gateway") == pushed
    assert git(site.root, "status", "--short") == "M .ai/projectlist.md"


@pytest.mark.usefixtures("plain_shell")
async def test_cleanup_looks_again_after_confirm(terminal, site):
    await terminal.ask("!builder start 12 --idle")
    cause = await terminal.send("!builder cleanup 12")
    await terminal.open_request()
    write(site.builders, {"0012-slack-gateway/late.txt": ""})
    await terminal.ask("yes")
    assert "`late.txt`" in words(await terminal.response_to(cause))
    assert site.built() == ["0012-slack-gateway"]


@pytest.mark.usefixtures("plain_shell")
async def test_reconcile_adopts_hand_made_builders_and_deletes_nothing(terminal, site, opencode_api, model):
    await terminal.ask("!builder start 12 --idle")
    shutil.rmtree(site.builders / "0012-slack-gateway")
    odd = site.builders / "13_Market Maker"
    git(site.builders, "clone", site.remotes / "web.git", odd)
    (site.builders / "scratch").mkdir()
    theirs = (await opencode_api.post("/session", params={"directory": str(odd)}, json={"title": "By hand"})).json()

    plan, _ = await terminal.confirm("!reconcile", "no")
    assert "**1** Adopt `13_Market Maker` for **0013 Market maker**" in plan
    assert "**2** Adopt `scratch` with no project" in plan
    assert "**3** Forget `0012-slack-gateway`" in plan
    assert "**4** Make an idle builder for **0012" in plan
    assert "Applied 2 changes" in (await terminal.confirm("!reconcile 1, 3"))[-1]
    assert "scratch" not in await terminal.say("!builders")
    assert "Echo: go on" in await terminal.say("!to 13 go on")
    assert model.requests[-1]["session"] == theirs["id"]

    await terminal.confirm("!reconcile")
    await eventually(lambda: "0012-slack-gateway" in site.built() and len(site.built()) == 3)
    await eventually(lambda: sum("started" in card.text for card in terminal.cards("notice")) == 2)
    assert "Apply" not in await terminal.say("!reconcile")


@pytest.mark.usefixtures("plain_shell")
async def test_a_builder_keeps_to_its_thread_and_never_takes_a_dm(gateway, slack, thread, dm, model):
    other = Chat(slack, "C1")
    await thread.say("!builder start 12")
    await other.say("hello")
    await thread.shows("Echo: Read the spec")
    await other.shows("Echo: hello")
    assert not other.showing("Read the spec") and not slack.posts("C1")

    await dm.say("!builder start 13")
    root = await dm.shows("in this message's thread")
    await slack.until(lambda: any("Echo: Read the spec" in post.text for post in slack.posts("DSAM", root.ts)))
    assert "no session here" in await dm.ask("!status")
    assert "stays yours" in await dm.ask("!bind 13")

    await dm.say("!to 12 one")
    answer = await dm.shows("Echo: one")
    builder = model.requests[-1]["session"]
    await slack.say("USAM", "two", "DSAM", answer.ts)
    await thread.shows("Echo: two")
    assert model.requests[-1]["session"] == builder

    assert "Stopped" in await thread.ask("!builder stop")
    assert "is stopped" in await dm.ask("!to 12 three")
    await dm.say("!builder start 12")
    await slack.until(lambda: "continue from there" in model.prompts()[-1])
    assert model.requests[-1]["session"] == builder


@pytest.mark.usefixtures("plain_shell")
async def test_chats_are_bound_in_the_list_freed_by_stop_and_fall_back_to_a_thread(gateway, slack, dm, site):
    slack.fault("conversations.create", "error", error="restricted_action")
    group = Chat(slack, "C5")
    assert "is now for" in await group.ask("!bind 12 mention")
    [chat] = parse(site.list.read_text()).get("0012").chats
    assert (chat.platform, chat.channel_id, chat.trigger) == ("slack", "C5", "mention")
    await dm.say("!builder start 12 --idle")
    await dm.shows("in the project's chat")
    await dm.say("!builder start 12 second --idle")
    await dm.press(await dm.shows("By what rules"), "None")
    await dm.shows("in a new thread. It could not get a chat of its own")

    await dm.ask("!builder stop slack-gateway")
    await dm.say("!builder start 12 third --idle")
    await dm.shows("By what rules", times=2)
    await dm.say("!answer .ai/projects/ai-dev/gateway/spec.md")
    await dm.shows("in the project's chat", times=2)
    assert (site.root / ".ai/projects/ai-dev/gateway/0012-integration-rules.md").read_text() == "# Gateway\n"
    assert "unbound" in await group.ask("!unbind")
    assert site.list_changes() == ["-    status: planned", "+    status: implementing"]
