"""Checking out, resolving threads, marking notifications read, cancelling runs and changing drops."""

import os
import subprocess

from tests.support.gateway import eventually, words
from tests.support.oxygenhub_content import waiting_run


async def pressed(room, actions, label):
    [action] = [action for action in actions if action.label == label]
    return await room.card(f"!{action.command}", pressed=True)


async def test_a_checkout_goes_into_a_new_folder_or_does_nothing(room, hub, tmp_path):
    (oxy := tmp_path / "bin/oxy").parent.mkdir()
    oxy.write_text('#!/bin/sh\necho "$@" >>calls\n')
    oxy.chmod(0o755)
    (work := tmp_path / "work").mkdir()
    hub.proposal(7).update(title="$(touch title)", source="; touch source")
    card = await pressed(room, (await room.card("!hub proposal 7")).actions, "Check out…")

    def run():
        path = {"PATH": f"{oxy.parent}:{os.defpath}"}
        return subprocess.run(["sh", "-c", card.shell], cwd=work, env=path, capture_output=True, check=False).returncode

    assert run() == 0
    assert run() != 0, "It went on in a folder that may hold someone's work."
    [folder] = work.iterdir()
    assert (folder.name, [*folder.iterdir()]) == ("proposal-7-calc-07c0ffee", [folder / "calls"])
    steps = [f"clone {hub.url}/acme/calc .", "bookmark set proposal/7 07c0ffee00112233", "switch proposal/7"]
    assert (folder / "calls").read_text().splitlines() == steps

    for head in (None, "--force", "a; touch head", "../up"):
        hub.proposal(7)["head"] = head
        refusal = await room.card("!hub checkout 7")
        assert "names no head" in refusal.text and not refusal.shell


async def test_a_thread_is_resolved_as_it_was_shown(room, hub):
    comments = hub.proposal(7)["comments"]
    [file] = [row for row in (await room.run("!hub unfold 7")).rows if "src/calc.py" in row.text]
    comments.append({"id": 73, "author": "ann", "body": "Still wrong", "path": "src/calc.py", "line": 7})
    changed = await pressed(room, file.menu, "Resolve the thread on line 7")
    assert "replied since" in changed.text and "ann: Still wrong" in words(changed)
    assert hub.writes == []

    assert "is resolved now" in (await pressed(room, changed.rows[0].actions, "Resolve calc.py:7")).text
    assert [each["resolved"] for each in comments] == [True, True, True]
    assert "resolved already" in (await pressed(room, changed.rows[0].actions, "Resolve calc.py:7")).text
    assert len(hub.writes) == 2

    await room.press((await room.run("!hub threads 7")).rows[0].menu, "Reply…", "One more thing")
    await room.shows("Commented on 1 line")
    assert "resolved" not in (await room.run("!hub threads 7")).rows[0].text
    comments.clear()
    late = await pressed(room, changed.rows[0].actions, "Resolve calc.py:7")
    assert (late.kind, "is gone" in late.text) == ("notice", True)


async def test_a_thread_is_named_by_its_place(room, hub):
    current, outdated = hub.proposal(7)["comments"]
    assert "has no thread at `NEWS:1`" in await room.words("!hub resolve 7 NEWS:1")
    assert "Only an owner" in await room.words("!hub resolve 7", sender="mia")
    await room.card("!hub resolve #7 `Calc.py:7`")
    assert current["resolved"]
    choice = await room.card("!hub unresolve 7")
    assert "which thread" in choice.text
    await pressed(room, choice.rows[1].actions, "Unresolve calc.py")
    assert (current["resolved"], outdated["resolved"]) == (True, False)
    del outdated["id"]
    assert "no `id`" in await room.words("!hub resolve 7")


async def test_notifications_are_marked_read_but_none_that_came_after_they_were_shown(start, hub):
    def unread():
        return [each["title"] for each in hub.notifications if each["unread"]]

    room = await start(notifications=False)
    for day, (title, number) in enumerate({"Review": 7, "Crash": 3, "Ping": 7, "Old": None, "Older": None}.items(), 1):
        hub.notify(title, repo="acme/calc", kind="proposal", number=number, at=f"2026-01-0{day}T10:00:00Z")
    card = await room.card("!hub notifications")
    assert "Marked 1 notification read" in (await pressed(room, card.rows[0].menu, "Mark read")).text
    assert "read already" in (await pressed(room, card.rows[0].menu, "Mark read")).text
    assert "Marked 2 notifications read" in await room.words("!hub notifications read calc#7")
    assert unread() == ["Old", "Crash"]

    hub.notify("Later")
    assert "Marked 2 notifications read" in (await pressed(room, card.actions, "Mark all read")).text
    assert unread() == ["Later"]
    assert "Start with its number" in await room.words("!hub notifications read later")
    await room.card("!hub notifications read All")
    assert unread() == []


async def test_cancelling_a_run_asks_once_and_closes_the_request_of_its_job(start, hub):
    hub.calc["runs"] = [run := waiting_run(41)]
    room = await start()
    request = await room.shows("Approve the job")
    [row] = (await room.run("!hub runs")).rows
    question = await pressed(room, row.actions, "Cancel run 41…")
    assert "Cancel run 41 (release)" in question.text and hub.writes == []
    await room.press(question.actions, "Confirm")
    await room.shows("Cancelled run 41")
    assert run["state"] == "cancelled"
    await eventually(lambda: "cancelled its run" in words(request.card))

    late = [await pressed(room, row.actions, "Cancel run 41…"), await room.card("!hub expedite Run #41 Now")]
    assert {(card.kind, "has ended already: cancelled" in card.text) for card in late} == {("notice", True)}
    assert (await pressed(room, row.rows[1].actions, "Approve deploy")).kind == "notice"
    assert "Give the run" in await room.words("!hub cancel")
    assert "says: not found" in await room.words("!hub cancel 99")
    assert hub.writes == ["POST /repos/acme/calc/runs/41/cancel"]


async def test_a_drop_of_ones_own_is_edited_and_anothers_is_forked(room, hub):
    files = [{"name": "my notes.md", "content": "One\n"}, {"name": "b.py", "content": "pass\n"}]
    hub.drops.append({"id": "d1", "owner": "ann", "visibility": "secret", "files": files})
    theirs = await room.card("!hub drops d1")
    assert not theirs.rows[0].document.save
    assert (await pressed(room, theirs.actions, "Clone…")).shell == f"oxy clone {hub.url}/drops/d1"
    await pressed(room, theirs.actions, "Star")
    assert "1 star" in await room.words("!hub drops d1")
    await room.card("!hub drops unstar d1")
    await pressed(room, theirs.actions, "Fork")

    [row], (mine, original) = (await room.run("!hub drops")).rows, hub.drops
    save = f"!{row.rows[0].document.save}\n"
    assert "Saved `my notes.md`" in await room.words(f"{save}  Two\n\n“Three”\n")
    assert "Not saved" in await room.words(f"{save}key: [secret]")
    assert "push protection" in await room.words(f"{save}password = x")
    assert mine["files"] == [{"name": "my notes.md", "content": "  Two\n\n“Three”\n"}, files[1]]
    assert (mine["history"], original["files"], original["stars"]) == (["Edit my notes.md"], files, 0)

    await room.card("!hub drops title d2 “Notes”")
    question = await pressed(room, row.menu, "Make public…")
    assert (mine["title"], mine["visibility"]) == ("Notes", "secret")
    await room.press(question.actions, "Confirm")
    await room.shows("is public now")
    await room.card("!hub drops secret d2")
    assert mine["visibility"] == "secret"
    hub.drops.clear()
    assert "deleted already" in (await pressed(room, row.menu, "Delete…")).text
