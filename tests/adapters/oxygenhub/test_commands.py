"""Issues, tests, releases, diffusion, drops and new repositories."""

import pytest

from gateway.contracts.errors import Refused
from gateway.toolkit.commands import CommandRegistry
from tests.support.gateway import words

SELECTION = "```python src/calc.py:6-7\n    # TODO: handle zero\n    return a / b\n```"


async def confirmed(room, command, result):
    question = await room.card(command)
    await room.press(question.actions, "Confirm")
    return question.text, (await room.shows(result)).card


async def test_an_issue_goes_through_its_life(room, hub):
    mine, others = (await room.card("!hub issues")).rows
    assert "Wrong rounding" in mine.rows[0].text and "Slow start" in others.rows[0].text
    assert "calc#10" in await room.words("!hub issue new calc crashes\nOn start.\n  Always.")
    assert (hub.issue(10)["title"], hub.issue(10)["body"]) == ("calc crashes", "On start.\n  Always.")
    for command in ("issue assign 10", "issue assign #10 to @ann", "comment 10 Seen", "issue close 10 Fixed"):
        await room.card(f"!hub {command}")
    shown = await room.words("!hub issue 10")
    assert "closed · by sam · for ann, sam" in shown and "sam: Seen\nsam: Fixed" in shown
    await room.card("!hub issue reopen 10")
    assert hub.issue(10)["state"] == "open"
    assert "Add a title" in await room.words("!hub issue new")
    assert (await room.card("!hub issue new acme/clac Crash")).kind == "request"


async def test_a_selection_becomes_an_issue_or_a_secret_drop(room, hub):
    await room.card(f"!hub issue new\n{SELECTION}")
    assert hub.issue(10)["title"] == "handle zero"
    assert hub.issue(10)["body"] == "`src/calc.py, lines 6–7`:\n```python\n# TODO: handle zero\nreturn a / b\n```"
    assert f"secret drop: <{hub.url}/drops/d1>" in await room.words(f"!hub drop\n{SELECTION}")
    files = [{"name": "calc.py", "content": "# TODO: handle zero\nreturn a / b\n"}]
    assert hub.drops == [{"id": "d1", "title": "src/calc.py, lines 6–7", "visibility": "secret", "files": files}]


async def test_drops_are_made_read_and_deleted(room, hub):
    question, _ = await confirmed(room, "!hub drop —Public Two\n```a.py\nx = 1\n```\n```ls -l```", "public drop: <")
    assert "**public**" in question
    assert hub.drops[0]["files"] == [
        {"name": "a.py", "content": "x = 1\n"},
        {"name": "snippet2.txt", "content": "ls -l\n"},
    ]
    assert "says: push protection: that looks like a password" in await room.words("!hub drop Env\npassword = x")
    assert (await room.card(f"!hub drops {hub.url}/drops/d1")).files[0].content == b"x = 1\n"

    hub.drops[0]["files"][0]["content"] = "x" * 600_000
    document = (await room.run("!hub drops")).rows[0].rows[0].document
    assert len((await room.run(f"!{document.read}")).files[0].content) == 600_000
    await confirmed(room, "!hub drops delete d1", "Deleted")
    assert hub.drops == []


async def test_a_drop_past_a_limit_never_reaches_the_hub(room, hub):
    for text, cause in {
        "Only a title": "Add what to share",
        "\n".join(["```\nx\n```"] * 51): "The limit is 50 files",
        "Big\n" + "é" * 2**19: "The limit is 1 MiB",
        "Binary\na\0b": "only text",
        "```a.py\n1\n```\n```a.py\n2\n```": "Two files are called",
    }.items():
        with pytest.raises(Refused, match=cause):
            await room.run(f"!hub drop {text}")
    assert hub.writes == []


async def test_tests_show_failures_first_and_unfold_to_every_case(room):
    shown = await room.words("!hub tests #8")
    assert "on `powers`: 1 passed, 1 failed" in shown and "`test_zero` failed · 0.2s · None != 0" in shown
    assert "test_add" not in shown
    assert "no test report for `builder/x`" in await room.words("!hub tests calc builder/x")
    [suite] = (await room.run("!hub tests")).rows[0].rows
    failed, passed = (*suite.rows, *(await room.run(f"!{suite.more}")).rows)
    assert (failed.state, passed.state) == ("failed", "done")
    assert (await room.run(f"!{failed.document.read}")).files[0].content == b"None != 0\n\nTraceback"


async def test_a_run_is_expedited_with_a_reason(room, hub):
    assert "the reason" in await room.words("!hub expedite 40")
    await room.press((await room.card("!hub runs")).rows[0].actions, "Expedite 40…", "A customer waits")
    await room.shows("Expedited run 40")
    assert hub.calc["runs"][0]["reason"] == "A customer waits"


async def test_a_release_gets_notes_since_the_newest_full_one(room, hub):
    listed = await room.words("!hub releases")
    assert "`v1.1-rc1` · pre-release" in listed and "`v1.0` · latest · 2026-01-05\ncalc.tar.gz · 4 KiB" in listed
    trust = await room.words("!hub trust v1.0")
    assert "valid · by ann" in trust and "4 signed, 2 sealed, 1 unsigned" in trust and "**not** from the tag" in trust
    assert len((await room.card("!hub release")).rows) == 2
    assert "released already" in await room.words("!hub release v1.0")

    await confirmed(room, "!hub release 1.1", "Published the release")
    made = hub.calc["releases"][0]
    assert (made["tag"], made["title"], made["prerelease"]) == ("v1.1", "Calc v1.1", False)
    assert made["notes"] == "- Add powers (`cccccccc`)\n- Fix rounding (`bbbbbbbb`)"
    assert "as the pre-release **Next**" in await room.words("!hub release v2.0-rc1 “Next”")


async def test_diffusion_is_ordered_by_urgency_and_ignores_who_does_not_follow(room):
    takes, gives = (await room.card("!hub diffusion")).rows
    assert "untested │ passes · 2 behind · bump [calc#9]" in takes.rows[0].text
    assert [row.state for row in (*takes.rows, *gives.rows)] == ["warning", "failed", "done"]
    assert gives.rows[0].actions[0].command == "hub proposal work:acme/shop#4"


async def test_a_new_repository_is_private_and_can_get_its_first_files(room, hub):
    assert "Use `sam` or `acme`" in await room.words("!hub repo new evil/shop")
    _, made = await confirmed(room, "!hub repo new ACME/shop A small shop", "Created the private")
    assert made.shell == f"oxy clone {hub.url}/acme/shop"
    assert hub.repos["acme/shop"]["made"]["description"] == "A small shop"
    await room.press(made.actions, "Write first files")
    await room.shows("are committed")


async def test_every_view_can_be_drawn_with_no_arguments(room, hub):
    views = [command for command in room.parts[CommandRegistry].under("hub") if command.view]
    assert len(views) == 9
    for command in views:
        assert words(await room.run(f"!{command.name}")).strip()
    assert hub.writes == []


async def test_a_change_that_the_token_may_not_make_points_to_its_scopes(room, hub):
    hub.answer("POST /repos/acme/calc/issues", {"error": "forbidden"}, 403)
    assert "forbidden\n\nIf the token lacks one of `repo:read`" in await room.words("!hub issue new It crashes")
