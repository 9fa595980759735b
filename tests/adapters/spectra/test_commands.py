"""`!spectra`, in chat, in an editor and as an assistant's tools."""

import pytest
from aiohttp import web

from gateway.contracts.commands import Pause
from gateway.contracts.errors import Refused
from gateway.toolkit.commands import CommandRegistry
from tests.adapters.spectra.conftest import ROOM
from tests.support.gateway import eventually, words

SELECTION = "```python src/a.py:3-4\ndef add(a, b):\n    return a - b\n```"
SECRET = "ghp_" + "a1" * 18


async def test_what_each_read_shows(spectra, start):
    root = spectra.post("calc", f"<!here> *sums* {'x' * 130} {SECRET}")
    spectra.post("calc", "Agreed", author="kimi", thread=root)
    spectra.move(spectra.add_task("Add roots", project="calc"), "fail", result="No time.")
    spectra.add_task("Add sums", assignee="kimi", contract={"tests": "pass"})
    room = await start()
    expected = {
        "!Spectra": "1 online · 0 unread · 0 asking",
        "!spectra  AGENTS": "**claude-calc** · calc · working",
        "!spectra channels": "`#calc`\n`#general`",
        "!spectra read": r"**claude-calc**: \<!here> \*sums\* xxx",
        "!spectra read “#Calc”": r"x \[secret\] · just now · 1 reply · `M1`",
        "!spectra read general": "Nobody has written in `#general`",
        "!spectra thread M1": "**kimi** · just now\n> Agreed",
        "!spectra tasks": "**open** (1)\n`T4` Add sums · kimi\n**failed** (1)\n`T3` Add roots",
        "!spectra tasks Failed @kimi": "No task has that state",
        "!spectra task #t4": '**Contract**\n> {"tests": "pass"}',
        "!spectra inbox": "Nothing in Spectra waits",
        "!spectra briefs": "**overall** · version 1\n**calc** · not written yet",
        "!spectra brief Overall": "> Be brief.",
        "!spectra rules house": "version 3\n> Test first.",
        "!spectra schedules": "**nightly** · disabled · `0 2 * * *` · never run",
        "!spectra search “Agreed”": "kimi · Agreed · `M1`",
        "!spectra search a&q=b": "found nothing",
        "!spectra log 1 message": "All 2: `!spectra log 200 message`",
        "!spectra decisions": "No decisions",
    }
    for typed, shown in expected.items():
        assert shown in words(await room.run(typed)), typed

    views = [command for command in room.parts[CommandRegistry].under("spectra") if command.view]
    assert len(views) == 10
    task = (await room.run("!spectra tasks")).rows[0].rows[0]
    assert b"Add sums" in (await room.run(f"!{task.document.read}")).files[0].content
    [message] = (await room.run(f"!{(await room.run('!spectra channels')).rows[0].more}")).rows
    assert b"> Agreed" in (await room.run(f"!{message.document.read}")).files[0].content


async def test_bad_input_and_refusals_name_their_cause(spectra, room):
    spectra.move(spectra.add_task("Old"), "cancel")
    spectra.reply_once("GET /agents", {"errors": []})
    spectra.reply_once("GET /schedules", [{"title": "nightly"}])
    expected = {
        "!spectra agents": "`GET /agents` in an unexpected shape, at `items`",
        "!spectra schedules": "`GET /schedules` in an unexpected shape, at `items.0.name`",
        "!spectra agnets": "Did you mean `!spectra agents`?",
        "!spectra pause claude-clac": "Did you mean `claude-calc`?",
        "!spectra pause": "Name the agent",
        "!spectra say #nowhere hi": "no channel `nowhere`",
        "!spectra say #calc": "Add your message",
        "!spectra thread ..": "Name the thread",
        "!spectra task T9": "Spectra says: T9 was not found",
        "!spectra task accept T1": "Spectra says: task T1 is already cancelled",
        "!spectra log 999": "1 to 200 events",
        "!spectra search": "Add what to look for",
        "!spectra register ~/calc": "whole path",
        "!spectra save overall": "BRIEF VERSION",
    }
    for typed, shown in expected.items():
        card = await room.card(typed)
        assert (card.kind, shown in card.text) == ("error", True), card.text


async def test_changes_are_made_once_and_grave_ones_only_when_confirmed(spectra, start):
    room = await start(notifications="all", workspace="/src/web")
    spectra.agents["kimi"] = {"name": "kimi", "presence": "idle"}
    await room.say("!spectra pause claude-calc", ROOM)
    await room.shows("Pause `claude-calc`?")
    assert "paused" not in spectra.agents["claude-calc"]
    assert "Paused" in await room.words("yes")
    assert spectra.agents["claude-calc"]["paused"]
    await room.card("!spectra unpause @Claude-Calc")
    assert not spectra.agents["claude-calc"]["paused"]

    assert "Register `/src/web` as the Spectra project **web**?" in await room.words("!spectra register “The site”")
    await room.card("yes")
    assert spectra.projects["web"] == {"name": "web", "path": "/src/web", "description": "The site"}
    assert "already" in await room.words("!spectra register /src/web/")

    assert "Created `T1` Add sums · kimi · web" in await room.words("!spectra task new @kimi: Add sums\nWith tests")
    for typed in ("reassign t1 to claude-calc", "accept T1", "complete T1 All done"):
        assert (await room.card(f"!spectra task {typed}")).kind == "notice"
    wanted = {"assignee": "claude-calc", "input": "With tests", "state": "completed", "result": "All done"}
    assert wanted.items() <= spectra.tasks["T1"].items()
    assert "Cancel the task `T2` Other?" in await room.words(f"!spectra task cancel {spectra.add_task('Other')}")
    await room.say("no", ROOM)
    await room.drained()
    assert spectra.tasks["T2"]["state"] == "open"

    spectra.post("calc", "@sam look")
    await room.shows("look")
    assert "Marked 1 message read" in await room.words("!spectra ack")
    assert not any("finished" in text for text in room.texts())


async def test_say_delegate_and_record_decision_from_a_selection(spectra, room):
    offered = {command.selection: command.name for command in room.parts[CommandRegistry].under("spectra")}
    await room.press((await room.card(f"!{offered['Spectra: Say']} Why?\n{SELECTION}")).actions, "@claude-calc")
    await room.shows("Sent to `@claude-calc`")
    assert spectra.said() == [("@claude-calc", None, f"Why?\n{SELECTION}")]

    assert "What is the task?" in await room.words(f"!{offered['Spectra: Delegate']} \n{SELECTION}")
    await room.press((await room.card("!answer Fix the sign")).actions, "Anyone")
    await room.shows("Created")
    assert {"title": "Fix the sign", "input": SELECTION, "assignee": None}.items() <= spectra.tasks["T2"].items()

    await room.card(f"!{offered['Spectra: Record Decision']} Keep it\n{SELECTION}")
    assert spectra.decisions["Keep it"]["body"] == SELECTION
    assert "**calc**\nKeep it" in words(await room.run("!spectra decisions calc"))


async def test_a_brief_is_edited_and_saved_without_losing_anothers_change(spectra, room):
    overall, project = (row.document for row in (await room.run("!spectra briefs")).rows)
    assert (await room.run(f"!{overall.read}")).files[0].content == b"Be brief.\n"
    for version, text in enumerate(("  Indented\n\nand “quoted”\n", "Again\n"), 2):
        assert f"as version {version}" in await room.words(f"!{overall.save}\n{text}")
        assert spectra.briefs["overall"]["text"] == text
    assert "as version 1" in await room.words(f"!{project.save}\nSums")

    spectra.set_brief("overall", f"Use {SECRET}", 3, "kimi")
    masked = (await room.run(f"!{overall.read}")).files[0].content.decode()
    assert "Not saved" in await room.words(f"!{overall.save}\n{masked} today")
    assert "kimi has since saved version 4" in await room.words(f"!{overall.save}\nMine")
    assert "as version 5" in await room.words("yes")


async def test_a_tool_changes_nothing_unconfirmed_and_never_answers_a_request(spectra, room):
    question, task, root = spectra.ask("Ship?"), spectra.add_task("Add sums"), spectra.post("calc", "@sam hi")
    await room.card("!spectra follow calc", ROOM.but(thread="aside"))
    changes = [
        *("say hi", f"reply {root} hi", "ack", "pause claude-calc", "unpause claude-calc", "decide Yes", "register"),
        *("schedule enable nightly", "schedule delete nightly"),
        *("follow general", "unfollow", "task new @claude-calc Do", f"task reassign {task} claude-calc"),
        *(f"task {transition} {task}" for transition in ("accept", "complete", "cancel")),
    ]
    for typed in changes:
        with pytest.raises(Pause):
            await room.run(f"!spectra {typed}", by_agent=True)
    for transition in ("accept", "complete", "cancel", "reassign"):
        with pytest.raises(Refused, match="question for a person"):
            await room.run(f"!spectra task {transition} {question}", by_agent=True)

    assert not room.parts[CommandRegistry].get("spectra save").tool
    assert all(call.startswith("GET") for call in spectra.calls)


async def test_members_read_and_act_only_as_the_settings_allow(spectra, start):
    spectra.post("calc", "@sam private")
    allowed = {"owner": [False, False], "read": [True, False], "act": [True, True]}
    for setting, expected in allowed.items():
        room = await start(**{} if setting == "owner" else {setting: "member"})
        where = ROOM.but(place=setting)  # in one place, the refusals would fold into one
        cards = [await room.card(f"!spectra {typed}", where, sender="mia") for typed in ("agents", "say hi", "follow")]
        assert [card.kind != "error" for card in cards] == [*expected, False]
        assert ("Spectra" in await room.words("!digest", sender="mia")) == expected[0]
        await room.stop()
        await eventually(lambda: not spectra.streams)
    assert spectra.said() == [("calc", None, "From mia:\nhi")]


async def test_an_older_spectra_is_asked_only_for_what_it_has(spectra, start):
    spectra.version = "0.1.7"
    room = await start(notifications="all")
    assert "That needs Spectra 0.2, and this is 0.1.7" in await room.words("!spectra task new Add sums")
    assert "Nothing needs you" in await room.words("!digest")
    spectra.version = "0.2.0"
    assert "no tasks" in await room.words("!spectra tasks")


async def test_the_digest_has_a_section_and_survives_an_outage(spectra, start):
    room = await start()
    spectra.move(spectra.add_task("Add sums"), "complete")
    spectra.move(spectra.add_task("Add roots"), "fail")
    spectra.post("calc", "@sam look")
    spectra.ask("Ship?")
    await room.shows("Ship?")
    digest = await room.words("!digest")

    assert digest.count("Ship?") == 1
    assert "**Spectra**\n- 1 online · 1 unread · 1 asking\n- ❌ **claude-calc** failed: Add roots\n- ✅" in digest
    assert "look" in await room.words("2 show")
    assert "Add sums" not in await room.words("!digest")
    spectra.down = True
    assert "the daemon is not running" in await room.words("!digest")


async def test_rows_in_an_editor_carry_their_actions(spectra, room):
    question, task = spectra.ask("Ship?", "Now", "Later"), spectra.add_task("Add sums")
    spectra.prompt("Bash", "make\nand then something else")
    root = spectra.post("calc", "@sam look")
    await room.shows("look")
    await room.shows("May the agent")
    asking, permission, mention = (await room.run("!spectra inbox")).rows
    assert permission.menu == ()  # its row cannot show all that it allows

    [as_a_task] = (await room.run("!spectra tasks sam")).rows[0].rows
    assert as_a_task.menu == asking.menu

    await room.press(asking.menu, "Later")
    await room.press(mention.menu, "Reply…", "Seen")
    await room.press((await room.run("!spectra agents")).rows[0].menu, "Message…", "Hello")
    await room.press((await room.run("!spectra channels")).rows[0].menu, "Follow")
    await room.press((await room.run("!spectra tasks open claude-calc")).rows[0].rows[0].menu, "Complete…", "Done")
    await room.drained()

    assert [spectra.tasks[id]["result"] for id in (question, task)] == ["Later", "Done"]
    assert spectra.said() == [("calc", root, "Seen"), ("@claude-calc", None, "Hello")]
    assert "followed here" in (await room.run("!spectra channels")).rows[0].text


async def test_a_list_is_read_to_its_last_page_and_a_cursor_that_is_ignored_repeats_nothing(room, spectra):
    async def first_page(_):
        return web.json_response({"channels": [{"name": "calc"}], "next_cursor": "same"})

    spectra.page_size = 1
    assert "`#calc`\n`#general`" in await room.words("!spectra channels")
    spectra.instead["GET /channels"] = first_page
    assert len((await room.card("!spectra channels")).rows) == 1
