"""Advice about projects and builders, followed in a direct message, where nothing is implied."""

import os
import shutil

from bindings.builders import BuilderStore
from bindings.store import Store
from gateway.contracts.errors import Unavailable
from tests.advice.reader import in_a_dm, in_a_group
from tests.support.workspace import git, write

NAME = "0012-slack-gateway"


async def test_from_an_idea_to_a_builder(office, sam, site):
    await sam.gets_on("!project", "Say which project")
    await sam.gets_on("!projects", "See one with", ID="12")
    await sam.gets_on("!project 13 undo", "nothing to undo", VALUE="on-hold")
    await sam.gets_on("!project 15 show", "Approve with")
    await office.idle()
    await sam.gets_on("!project 15", "Next:")
    added = await sam.gets_on("!project new", "Give a title")
    assert "started" in (await sam.follow(added)).text
    await office.idle()

    site.list.write_text("```yaml\nprojects: []\n```\n")
    await sam.do("!project list accept")
    await sam.gets_on("!project 12", "no projects yet")


async def test_starting_a_builder(office, sam):
    await sam.gets_on("!builder start 12 please fix the login page first", "!to")
    await sam.gets_on("!builder start 13 15", "!builder start")
    await office.idle()
    assert len(await office.parts[BuilderStore].all()) == 4


async def test_what_names_no_builder(office, sam, site):
    await sam.gets_on("!builders", "No builders", ID="12 --idle")
    await sam.gets_on("!builder start", "Use `!builder start", ID="13 --idle")
    await sam.gets_on("!builder sync", "Add the builder's name")
    await sam.gets_on("!builder start 12", "is running already", NAME="second --idle")
    await sam.gets_on("!builder add", "Say which repository", REPO="ai-dev", BUILDER="13")
    await sam.gets_on("!to", "Use `!to", BUILDER="13")
    await sam.gets_on("!orchestrator", "Add what it should do")

    git(site.repos / "web", "worktree", "add", site.builders / "spike" / "web")
    assert "!reconcile" in (await sam.say("!builders")).advice
    await sam.gets_on("!changes spike", "No builder is called")
    await sam.gets_on("!changes spike", "No turn has ended")
    await office.idle()


async def test_a_stopped_builder(office, sam):
    await sam.do("!builder start 12 --idle")
    stopped = await sam.do("!builder stop 12")
    told = await sam.is_told("!builder start 12 +web", "exists already")
    await sam.gets_on("!to 12 hello", "is stopped")
    assert "now has `web`" in (await sam.follow(told, REPO="web")).text
    await office.idle()

    assert "Removed" in (await sam.follow(stopped)).text


async def test_cleaning_up_after_a_builder_that_is_busy_and_has_unsaved_work(office, sam, site):
    await sam.do("!builder start 12 --idle")
    await sam.do("!to 12 wait")
    await sam.gets_on("!builder cleanup 12", "is working")
    await office.idle()
    write(checkout := site.builders / NAME / "ai-dev", {"notes.md": "Mine"})
    told = await sam.is_told("!builder cleanup 12", "would be lost")
    git(checkout, "add", ".")
    git(checkout, "commit", "--message", "Add notes")
    await sam.follow(told)

    assert "Removed" in (await sam.follow(await sam.do("!project 12 status abandoned"))).text


async def test_reconciling(office, sam, site):
    await sam.do("!builder start 12 --idle")
    shutil.rmtree(site.builders / NAME / "ai-dev")
    git(site.repos / "ai-dev", "worktree", "prune")
    await sam.gets_on("!builder sync 12", "has no repository", REPO="web")
    site.edit("status: implementing", "status: planned")
    await sam.do("!builder add ai-dev 12")
    await sam.gets_on("!reconcile", "has a builder but is planned")

    for name in ("one", "two"):
        git(site.repos / "web", "worktree", "add", "-b", name, site.builders / name / "web")
    await sam.gets_on("!reconcile 7", "Choose numbers")
    assert "all agree" in (await sam.do("!reconcile")).text


async def test_binding_chats(office, sam):
    room, thread = in_a_group(office, "sam"), in_a_group(office, "sam", "lobby", "topic")
    bound = await room.gets_on("!bind category", "Use `!bind", NAME="ai-dev")
    await room.follow(await room.is_told("!bind", "Use `!bind"), ID="12")
    await room.gets_on("!bind 12", "Start its builder")
    await sam.do("!builder start 12 second --idle")
    await room.gets_on("!bind 12", "Name one", BUILDER=NAME)
    await room.gets_on("!unbind", "This chat is unbound", BUILDER=NAME)
    await sam.gets_on("!bind 12", "stays yours", BUILDER=NAME)
    await thread.do("!new")
    await thread.gets_on("!unbind", "not bound")
    await office.idle()
    assert "category" in bound.text


async def test_looking_at_a_builders_work(start, site):
    office = await start(assistant={"enabled": True})
    sam = in_a_dm(office, "sam")
    await sam.do("!builder start 12")
    await office.idle()
    write(site.builders / NAME / "ai-dev", {"src/a.py": "pass\n"})
    await sam.gets_on("!new", "starts afresh", FOLDER=".")
    await sam.do("!detach")
    await sam.do("!new")
    assert "a.py" in (await sam.gets_on("!diff", "Add the builder's name", BUILDER="12")).text
    assert "a.py" in (await sam.gets_on("!changes 12", "See the patch")).text
    await sam.gets_on("!diff 12 /etc", "Give a path inside", PATH="ai-dev")


async def test_a_list_that_was_cut_short(sam, site):
    await sam.do("!projects")
    whole = site.list.read_text()
    for cure in ("!project list restore", "!project list accept"):
        site.list.write_text(whole.partition('  - id: "0014"')[0])
        await sam.follow(await sam.is_told("!project new Sums", "If it is being saved"), cure)
        site.list.write_text(f"{site.list.read_text()}```\n" if "accept" in cure else site.list.read_text())
        await sam.do("!project 12 status on-hold")
        assert ("Rate limits" in site.list.read_text()) == ("restore" in cure)


async def test_a_builder_that_was_made_by_hand(office, sam, site):
    git(site.repos / "web", "worktree", "add", site.builders / "spike" / "web")
    await sam.follow(await sam.is_told("!builders", "can be adopted"), "!reconcile")
    await sam.gets_on("!builder start spike", "is running already")
    await sam.follow(await sam.is_told("!side spike", "Use `!side"), BUILDER="spike", PATH="web/README.md")
    await sam.do("!builder stop spike")
    shutil.rmtree(site.builders / "spike")
    await sam.gets_on("!builder start spike", "is gone")

    assert await office.parts[BuilderStore].all() == []


async def test_a_builder_that_lacks_repositories_and_one_whose_session_has_expired(office, sam):
    await sam.gets_on("!builder send hello", "No builder is running", ID="12 --idle")
    await sam.say("!builder start 14 --idle")
    told = await sam.is_told("!answer yes", "does not say which option")
    await sam.follow(told, "!answer", NUMBER="1")
    await sam.sees("Builder `0014-")

    await office.parts[Store].redis.delete(f"session:{(await office.parts[BuilderStore].get(NAME)).session}")
    await sam.gets_on(f"!to {NAME} hello", "has no session any more")
    await sam.do(f"!to {NAME} hello")
    await sam.sees("Echo: hello")


async def test_a_start_that_the_agent_did_not_stay_for(office, sam, monkeypatch):
    async def away(*_):
        raise Unavailable("The agent is away.")

    with monkeypatch.context() as patch:
        patch.setattr("gateway.projects.git.Git.origins", away)
        told = await sam.is_told("!builder start 12", "finish the start")

    assert "started" in (await sam.follow(told)).text
    await office.idle()


async def test_changes_that_cannot_be_shown_whole(office, sam, site, monkeypatch):
    await sam.do("!builder start 12 --idle")
    write(site.builders / NAME / "ai-dev", {os.fsdecode(b"caf\xe9.txt"): "Latin\n", "src/a.py": "pass\n"})
    [patch] = (await sam.gets_on("!side 12 new ai-dev/caf\ufffd.txt", "not UTF-8")).posts[0].card.files
    assert b"+Latin" in patch.content

    write(site.builders / NAME / "ai-dev", {f"logs/{number}.log": "x" for number in range(40)})
    monkeypatch.setattr("gateway.commands.review.MAX_FILES", 5)
    assert "a.py" in (await sam.gets_on("!files 12", "Narrow them", PATH="ai-dev/src")).text
    for module in ("diffs", "snapshots"):
        monkeypatch.setattr(f"gateway.projects.changes.{module}.MAX_BYTES", 400)
    await sam.is_told("!diff 12", "Add a path to `!diff`")
    assert "a.py" in (await sam.do("!diff 12 ai-dev/src")).text


async def test_what_is_amiss_in_the_list(office, sam, site):
    site.edit("status: planned\n    files:", "status: implementing\n    files:")
    told = await sam.is_told("!reconcile", "with no builder")
    assert "started" in (await sam.follow(told, "!builder start", ID="14 +web --idle")).text

    site.edit('id: "0015"', 'id: "0013"')
    assert "⚠️" in (await sam.gets_on("!projects board", "The list has")).text


async def test_a_digest_that_the_workspace_was_too_slow_for(office, sam, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("gateway.digests.findings.WAIT_FOR_THE_WORKSPACE", 0)
        told = await sam.is_told("!digest", "did not answer in time")

    assert "cannot be read" not in (await sam.follow(told, "!digest")).text


async def test_a_reply_to_a_builder_that_was_cleaned_up(office, sam):
    for text in ("!builder start 12 --idle", "!to 12 hello"):
        await sam.do(text)
    [answer] = (await sam.sees("Echo: hello")).posts
    await office.idle()
    await sam.do("!builder cleanup 12")

    assert "No builders" in (await sam.follow(await sam.is_told("more", "was cleaned up", reply_to=answer.ref))).text


async def test_a_family_of_commands_named_alone(sam):
    told = await sam.is_told("!builder", "Use one of")

    assert "started" in (await sam.follow(await sam.is_told(told.advice[0], "Use `!builder"), ID="12 --idle")).text
