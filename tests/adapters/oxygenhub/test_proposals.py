"""Reading and reviewing proposals."""

import pytest

from gateway.contracts.cards import Remark
from gateway.contracts.commands import Pause
from gateway.toolkit.commands import CommandRegistry
from gateway.toolkit.markdown import as_text
from tests.adapters.oxygenhub.conftest import polled
from tests.support.gateway import eventually, words
from tests.support.oxygenhub_content import AFTER, BEFORE, proposal


async def test_proposals_come_in_three_groups_however_many_pages_they_fill(room, hub):
    needing, mine, others = (await room.card("!hub proposals")).rows
    assert [row.text for row in (needing, mine, others)] == ["**Needing me**", "**Mine**", "**Others**"]
    link = f"[calc#7]({hub.url}/acme/calc/proposals/7)"
    assert [row.text for row in needing.rows] == [f"{link} Guard against zero · ann → main · checks: 1 passed"]
    assert "Add powers" in mine.rows[0].text and "landable" in others.rows[0].text

    hub.calc["proposals"][:0] = [proposal(number, "More") for number in range(120, 20, -1)]
    assert "Add powers" in (await room.run("!hub proposals Calc MINE")).rows[0].rows[0].text
    assert (await room.run("!hub proposals needing me")).rows[0].rows[-1].text == "and 71 more on the hub"


async def test_a_proposal_is_found_however_it_is_named(room, hub):
    shown = await room.words("!hub proposal 7")
    for part in ("no longer raises", "needs a sealed approval", "unit: passed", "(`a1b2c3d4`) · signed"):
        assert part in shown
    assert "bob on `src/calc.py:7`: Why not raise?" in shown and "(outdated): A typo · resolved" in shown
    page = f"{hub.url}/acme/calc/proposals/7"
    for name in ("#7", "Calc#7", "calc  #7.", "“acme/calc#7”", "WORK:acme/calc 7", page, f"<{page}/files>"):
        assert words(await room.run(f"!HUB Proposal {name}")) == shown
    assert "Start with its number" in await room.words("!hub proposal seven")
    assert "Did you mean `calc`?" in await room.words("!hub proposal clac#7")
    assert "Did you mean `!hub proposals`?" in await room.words("!hub proposls")
    assert "Use `!hub job approve` or `!hub job reject`." in await room.words("!hub job")
    assert "says: not found\n\nCheck the name or number" in await room.words("!hub proposal 3")
    assert "Only an owner" in await room.words("!hub proposal 7", sender="mia")


async def test_a_diff_is_inline_when_short_and_attached_when_long(room, hub):
    short = await room.card("!hub diff 7")
    assert "4 files, +3 −1" in short.text
    assert "--- a/src/calc.py\n+++ b/src/calc.py\n" in short.text and "+    if b == 0:\n" in short.text
    assert "--- /dev/null\n+++ b/NEWS\n@@ -0,0 +1 @@\n+Safer division\n\\ No newline" in short.text
    assert "legacy" not in await room.words("!hub diff 7 Calc.py")

    hub.proposal(7)["projected"] |= {"long.txt": "line\n" * 900, "huge.txt": "x" * (2**20 + 1)}
    [attached] = (await room.card("!hub diff 7")).files
    assert attached.content.count(b"+line\n") == 900 and b"over the limit of 1 MiB" in attached.content


async def test_an_editor_gets_both_sides_of_each_file_with_its_threads(room):
    async def side(command):
        return (await room.run(f"!{command}")).files[0].content.decode() if command else None

    row = (await room.run("!hub proposals")).rows[0].rows[0]
    documents = {each.document.name: each.document for each in (await room.run(f"!{row.more}")).rows if each.document}
    assert {name: (await side(each.before), await side(each.read)) for name, each in documents.items()} == {
        "NEWS": (None, "Safer division"),
        "docs/my notes #1.md": ("# Notes\n", "# Notes\n"),
        "legacy.py": ("pass\n", None),
        "src/calc.py": (BEFORE, AFTER),
    }
    assert documents["src/calc.py"].remarks == (Remark(line=7, author="bob", text="Why not raise?"),)
    assert "only dots" in await room.words("!hub content 7 head ../../../../user")


async def test_comments_go_to_their_lines_and_no_word_is_lost(room, hub):
    comments = hub.proposal(7)["comments"] = []
    await room.card("!hub comment 7 At 10:30: it “failed” — twice")
    review = "Nearly.\nsrc/calc.py:6: Use `not b`\n  or so\nand test it\ncalc.pi:1: Typo\nNEWS:1: Good"
    assert "Commented on 2 lines" in await room.words(f"!hub comment 7 {review}")
    assert [(each.get("path"), each.get("line"), each["body"]) for each in comments] == [
        (None, None, "At 10:30: it “failed” — twice"),
        ("src/calc.py", 6, "Use `not b`\nor so\nand test it"),
        ("NEWS", 1, "Good"),
        (None, None, "Nearly.\n\ncalc.pi:1: Typo"),
    ]

    comments.clear()
    refusal = await room.words("!hub comment 7 NEWS:1: One\nNEWS:99: Two")
    assert "says: line 99 is not in the projected state" in refusal and "```\nNEWS:99: Two\n```" in refusal
    await room.card("!hub comment 7 NEWS:1: One\nNEWS:1: Two")
    assert [each["body"] for each in comments] == ["One", "Two"]


async def test_an_approval_is_pending_until_the_hub_says_sealed_and_landing_is_handed_over(watching, hub):
    room, page = watching, f"{hub.url}/acme/calc/proposals/7"
    hub.proposal(7)["url"] = f"{page};reboot"
    approved = await room.card("!hub review 7 Approve, thanks")
    assert approved.shell == f"oxy seal --proposal {page}"
    assert "pending seal" in approved.text and approved.shell in approved.text
    assert "pending seal" in (await room.run("!hub proposals")).rows[0].rows[0].text
    assert "cannot land yet: needs a sealed approval" in await room.words("!hub land 7")

    await polled(hub)
    hub.proposal(7).update(approvals=[{"user": "sam", "sealed": True}], landable=True)
    await room.shows("is sealed")
    assert "sam: sealed" in await room.words("!hub proposal 7")
    assert "calc#7" in await room.words("!hub landable")
    assert (await room.card("!hub land 7")).shell == f"oxy proposal land {page}"
    assert hub.writes == ["POST /repos/acme/calc/proposals/7/reviews"]


async def test_a_review_needs_a_verdict_and_an_old_button_approves_nothing_new(room, hub):
    assert "Say `approve`" in await room.words("!hub review 7 approveable, I think")
    assert "says: you cannot approve your own proposal" in await room.words("!hub review 8 approve")
    await room.card("!hub review 7 request changes: raise instead")
    card = await room.card("!hub proposal 7")
    hub.proposal(7)["head"] = "ffffffffffffffff"
    await room.press(card.actions, "Approve")
    new = await room.shows("has changed since")
    assert hub.proposal(7)["reviews"] == [("request_changes", "raise instead")]
    await room.press(new.card.actions, "Approve")
    await room.shows("pending seal")


@pytest.mark.parametrize(
    ("label", "state"),
    [
        ("Approve", {"head": None}),
        ("Seal…", {"approvals": [{"user": "sam", "sealed": False}]}),
        ("Land…", {"landable": True}),
    ],
)
@pytest.mark.parametrize("change", [{"target": "release"}, {"changes": [{"hash": "f" * 12, "message": "More"}]}])
async def test_no_button_acts_on_another_version(room, hub, label, state, change):
    hub.proposal(7).update(state)
    card = await room.card("!hub proposal 7")
    hub.proposal(7).update(change)
    await room.press(card.actions, label)

    assert not (await room.shows("has changed since")).card.shell
    assert hub.writes == []


@pytest.mark.parametrize("read", ["diff 7", "content 7 head src/calc.py"])
@pytest.mark.parametrize("typed", ["review 7 approve", "comment 7 src/calc.py:6: Why?"])
async def test_what_is_typed_asks_first_if_the_proposal_moved_after_it_was_read(room, hub, read, typed):
    await room.card(f"!hub {read}")
    hub.proposal(7)["head"] = "f" * 16
    question = await room.card(f"!hub {typed}")
    assert "has changed since you read it" in question.text
    assert hub.writes == []

    await room.press(question.actions, "Confirm")
    await eventually(lambda: hub.writes)


async def test_drafts_change_at_once_and_closing_asks_first(room, hub):
    assert "Now a draft" in await room.words("!hub draft 8") and hub.proposal(8)["draft"]
    assert "Now ready for review" in await room.words("!hub ready 8") and not hub.proposal(8)["draft"]
    question = await room.card("!hub close 8")
    assert hub.proposal(8)["state"] == "open"
    await room.press(question.actions, "Confirm")
    await room.shows("Closed")
    assert "is closed already" in await room.words("!hub ready 8")


async def test_an_assistant_changes_nothing_unasked_and_decides_no_job(room, hub):
    changes = ["comment 7 Hi", "review 7 approve", "draft 8", "close 8", "issue new Hi", "issue close 3"]
    changes += ["issue assign 5", "expedite 40 now", "release v1.1", "drop Notes\nText", "repo new shop"]
    changes += ["resolve 7", "unresolve 7", "cancel 40", "notifications read"]
    hub.notify("News")
    for command in changes:
        with pytest.raises(Pause):
            await room.run(f"!hub {command}", by_agent=True)
    assert hub.writes == []
    assert [command.tool for command in room.parts[CommandRegistry].under("hub job")] == [False, False]


async def test_what_people_wrote_on_the_hub_stays_text(room, hub):
    hub.proposal(7).update(title="[a](b) *c* <!here>", description="# Big\n![x](y)")
    card = await room.card("!hub proposal 7")
    assert r"\[a\](b) \*c\* \<!here>" in card.text and "> \\# Big\n> !\\[x\\](y)" in card.text
    assert "[a](b) *c* <!here>" in as_text(card.text)

    hub.proposal(7)["title"] = f"{'x' * 80} ghp_{'A' * 30}"
    assert "x \\[secret\\]" in await room.words("!hub proposals")
