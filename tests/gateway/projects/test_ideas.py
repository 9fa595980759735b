"""From an idea to a builder: what is decided, with an agent in memory and real files and git."""

import asyncio
import shutil
import time

import pytest

from bindings.builders import BuilderStore
from bindings.ids import Conversation
from bindings.projects import parse
from bindings.store import DAY, Conflict
from gateway.contracts.agent import Snapshot
from gateway.contracts.channel import Attachment
from gateway.contracts.events import Step
from gateway.intake.shorthand import PRESS_WITHIN
from tests.gateway.projects.drafting import DraftingOffice, Owner
from tests.support.gateway import eventually, words
from tests.support.memory import HERE, THERE
from tests.support.workspace import write

DM = Conversation(channel="memory", place="with-sam")
RULES = ".ai/projects/ai-dev/gateway/0012-integration-rules.md"
LONG = "I would like all of our customers to be able to take their past orders with them, as a file: #1 wish!\nThanks"


@pytest.fixture
def open_office(start, site, monkeypatch):
    for seconds in ("REST", "LONG_REST"):
        monkeypatch.setattr(f"bindings.projects.half_saved.{seconds}", 0)

    async def open_office(office=None, **settings):
        settings = {"workspace": str(site.root), "assistant": {"enabled": False}} | settings
        return await start(office or DraftingOffice(site), **settings)

    return open_office


@pytest.fixture
async def office(open_office):
    return await open_office()


@pytest.fixture
def sam(office):
    return Owner(office, DM)


def listed(site, id="16"):
    return parse(site.list.read_text()).get(id)


def labels(post):
    return [action.label for action in post.card.actions]


async def test_one_message_and_three_taps_start_a_builder(office, sam, site):
    spec = await sam.say("!idea Order export")
    assert (spec.card.kind, spec.card.text) == ("answer", "**0016-spec** · Order export\n\nOrders come as CSV.")
    assert "file" not in spec.card.footer and "`!" not in spec.card.footer
    assert (listed(site).status, listed(site).files) == ("conceived", {"spec": ".ai/projects/0016-spec.md"})
    plan = await sam.press(spec, "Approve")
    assert "1. Add the route." in plan.card.text and listed(site).status == "specified"
    planned = await sam.press(plan, "Approve")
    assert (listed(site).status, listed(site).repos, labels(planned)) == ("planned", ("web",), ["Start"])
    assert [post.card.kind for post in sam.posts] == ["status", "answer", "status", "answer", "notice"]

    await sam.press(planned, "Start")
    assert (sam.acts, site.built(), listed(site).status) == (4, ["0016-order-export"], "implementing")
    assert len(office.agent.prompts) == 3
    assert f"The spec is at {site.root}/.ai/projects/0016-spec.md" in office.drafting.briefs["0016-plan"]
    assert f"The plan is at {site.root}/.ai/projects/0016-plan.md" in office.drafting.briefs["0016-order-export"]


async def test_a_reply_amends_its_own_draft_and_the_old_button_approves_nothing(office, sam, site):
    first, second = await sam.say("!idea Order export"), await sam.say("!idea Dark mode")
    amended = await sam.say("also as JSON", reply_to=first.ref)
    assert "0016" in amended.card.text and "Orders come as CSV.\nalso as JSON" in amended.card.text
    assert "and PDF" in (await sam.say("!amend 16 and PDF")).card.text

    again = await sam.press(amended, "Approve")
    assert "nothing was approved" in again.card.text and listed(site).status == "conceived"
    latest = await sam.say("one more thing", reply_to=again.ref)
    assert "and PDF\none more thing" in latest.card.text
    await sam.press(second, "Approve")
    assert (listed(site).status, listed(site, "17").status) == ("conceived", "specified")
    assert "JSON" not in (site.root / ".ai/projects/0017-spec.md").read_text()

    plan, turns = await sam.say("!project 16 approve"), len(office.agent.prompts)
    assert "Add the route" in plan.card.text
    assert "Add the route" in (await sam.press(latest, "Approve")).card.text  # a second tap only shows it
    assert (listed(site).status, len(office.agent.prompts)) == ("specified", turns)


async def test_two_taps_at_once_pay_for_one_plan(office, sam):
    spec = await sam.say("!idea Order export")
    await asyncio.gather(*(sam.press(spec, "Approve") for _ in range(2)))
    assert len(office.agent.prompts) == 2

    await sam.send("!amend 16 #slow")
    await sam.send(f"!{spec.card.actions[0].command}", pressed=True)
    assert "is approved, and its plan is on the way" in sam.posts[-1].card.text


async def test_in_a_dm_the_next_message_is_for_the_draft_until_later(open_office, site):
    sam = Owner(await open_office(assistant={"enabled": True}), DM)
    await sam.say("!idea Order export")
    spec = await sam.say("make it shorter")
    assert "Orders come as CSV.\nmake it shorter" in spec.card.text
    assert "`!project 0016 show`" in (await sam.press(spec, "Later")).card.text
    assert (await sam.say("looks good")).card.text == "Echo: looks good"

    await sam.say("!project 16 show")
    assert (await sam.say("good morning", at=time.time() + DAY)).card.text == "Echo: good morning"
    await sam.say("!project 16 show")
    assert (await sam.say("yes", at=time.time() - 10)).card.text == "Echo: yes"  # written before it was shown
    await sam.say("!project 16 show")
    assert "Add the route" in (await sam.say("👍")).card.text and listed(site).status == "specified"

    await sam.say("!project 15 show")  # no agent wrote that one
    assert (await sam.say("ok")).card.text == "Echo: ok"


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("Approved 👍", "specified"),
        ("Looks good, thanks!", "specified"),
        ("Yes, approve it", "specified"),
        ("looks good, but add JSON", "conceived"),
        ("approved?", "conceived"),
    ],
)
async def test_an_approval_may_come_with_a_yes_or_thanks(sam, site, reply, status):
    spec = await sam.say("!idea Order export")
    await sam.say(reply, reply_to=spec.ref)
    assert listed(site).status == status


async def test_a_yes_to_the_drafters_question_approves_nothing(office, sam, site):
    await sam.send("!idea Order export\n#slow")
    await eventually((site.root / ".ai/projects/0016-spec.md").exists)
    office.agent.finish("Should it cover refunds?")
    spec = await office.channel.shows("Orders come as CSV.\n\n💬 Should it cover refunds?", DM)
    await office.idle()
    assert "CSV.\nyes" in (await sam.say("yes", reply_to=spec.ref)).card.text and listed(site).status == "conceived"


async def test_talk_in_a_group_presses_no_old_button(office, site):
    room = Owner(office, HERE.parent, direct=False)
    spec = await room.say("!idea Order export")
    assert await room.say("approve", addressed=False, at=time.time() + PRESS_WITHIN) is spec
    assert "Add the route" in (await room.say("approve", addressed=False)).card.text


async def test_other_files_that_changed_are_named(office, sam, site):
    await sam.send("!idea Order export\n#slow")
    await eventually((site.root / ".ai/projects/0016-spec.md").exists)
    write(site.root, {"repos/web/stray.js": "1\n", ".ai/own.md": "1\n", ".ai/anothers.md": "1\n"})
    office.agent.finish("Drafted.")
    edit = Step(id="1", kind="edit", target=".ai/own.md", state="done")
    office.agent.carry_on(*office.agent._latest, Snapshot(state="answered", answer="Drafted.", steps=(edit,)))
    await office.channel.shows("⚠️ Other files changed meanwhile: `.ai/own.md`, `repos/web/stray.js`. See", DM)


async def test_a_thread_follows_the_flow_unless_it_has_other_work(office, site):
    sam = Owner(office, HERE, direct=False)
    await sam.say("!idea Order export")
    spec = await sam.say("also as JSON", addressed=False)
    await sam.press(spec, "Approve")
    plan = await sam.say("2. Test it.", addressed=False)
    assert "**0016-plan** · Order export" in plan.card.text and "2. Test it." in plan.card.text
    await sam.press(await sam.say("Looks good!", addressed=False), "Start")
    assert (await sam.say("hello", addressed=False)).card.text == "Echo: hello"

    busy = Owner(office, THERE, direct=False)
    await busy.say("hello")
    assert "Reply" in spec.card.footer and "Reply" not in (await busy.say("!idea Dark mode")).card.footer
    assert (await busy.say("go on", addressed=False)).card.text == "Echo: go on"


async def test_a_long_idea_keeps_its_words_and_files(office, sam, site):
    sketch = Attachment(name="sketch.txt", mime="text/plain", ref="Two columns")
    await sam.send(f"!idea {LONG} #ask", attachments=(sketch,))
    await office.idle()
    assert listed(site).title == "I would like all of our customers to be able to take their…"
    assert LONG in (site.root / listed(site).files["idea"]).read_text() and LONG in office.agent.prompts[0]
    assert "sketch.txt" in office.agent.prompts[0]

    assert "**0016-spec** · Order export" in (await sam.say("!amend 16 all of them")).card.text
    assert listed(site).title == "Order export"


async def test_an_idea_in_a_categorys_chat_is_of_that_category(office, site):
    room = Owner(office, HERE.parent, direct=False)
    await room.say("!bind category ai-dev")
    await room.say("!idea Order export")
    assert listed(site).category == "ai-dev"
    assert listed(site).files == {"spec": ".ai/projects/ai-dev/0016-order-export/0016-spec.md"}


async def test_an_idea_that_is_refused_adds_nothing(open_office, site):
    sam = Owner(await open_office(limits={"attachments": 1}), DM)
    files = (Attachment(name="a.txt", mime="text/plain", ref="a"),) * 2
    assert "Add the idea" in (await sam.say("!idea")).card.text
    assert "Send fewer" in (await sam.say("!idea Order export", attachments=files)).card.text
    await sam.office.say("!idea Order export", HERE, sender="mia")
    await sam.office.channel.shows("Only an owner")
    assert site.list_changes() == [] and not sam.office.agent.prompts


async def test_a_turn_that_gives_no_draft_has_a_way_on(office, sam, site):
    asked = await sam.say("!idea Order export\n#ask")
    assert "Which orders?\n\nNo spec file was written" in asked.card.text and "spec" not in listed(site).files
    assert "names no spec" in (await sam.say("!project 16 approve")).card.text
    spec = await sam.say("all of them", reply_to=asked.ref)
    assert "Orders come as CSV." in spec.card.text

    same = await sam.say("why CSV? #ask", reply_to=spec.ref)
    assert "is unchanged" in same.card.text and "CSV" not in same.card.text and same.card.actions == spec.card.actions

    failed = await sam.say("!amend 16 #fail")
    assert "out of quota" in failed.card.text and labels(failed) == ["Continue", "Later"]
    assert labels(await sam.press(failed, "Continue")) == ["Approve", "Later"]

    await sam.send("!amend 16 #slow")
    await eventually(lambda: "#slow" in office.agent.prompts)
    for early in ("!project 16 approve", "!draft 16"):
        await sam.send(early)
        assert "is working on the spec" in sam.posts[-1].card.text
    await sam.say("!stop 0016-spec")
    assert "`!continue 0016-spec`" in (await office.channel.shows("Stopped by", DM)).card.text
    assert "#slow" in (await sam.say("!continue 0016-spec")).card.text and listed(site).status == "conceived"


async def test_a_draft_that_the_list_cannot_take_is_shown_later_without_another_turn(office, sam, site):
    await sam.send("!idea Order export\n#slow")
    await eventually((site.root / ".ai/projects/0016-spec.md").exists)
    whole = site.list.read_text()
    site.save(whole.removesuffix("```\n"))
    office.agent.finish("Drafted.")
    trouble = await office.channel.shows("cannot be shown", DM)
    site.save(whole)
    assert labels(await sam.press(trouble, "Try again")) == ["Approve", "Later"]
    assert "spec" in listed(site).files and len(office.agent.prompts) == 1


async def test_a_draft_that_ends_during_a_restart_is_shown_once(open_office, office, sam, site):
    await sam.send("!idea Order export\n#slow")
    await eventually((site.root / ".ai/projects/0016-spec.md").exists)
    await office.stop()
    (later := DraftingOffice(site)).carry_on_from(office, "Drafted.")
    sam = Owner(await open_office(later), DM)
    spec = await later.channel.shows("Orders come as CSV.", DM)
    assert "Add the route" in (await sam.press(spec, "Approve")).card.text
    assert (len(later.agent.prompts), sum("Orders come" in post.card.text for post in sam.posts)) == (1, 1)


async def test_each_step_is_done_once_though_the_gateway_dies_after_every_change(office, sam, site, monkeypatch):
    done, run = set(), office.agent.workspace.run

    async def die_after_a_change(folder, script):
        ran, change = await run(folder, script), (*script.arguments, script.input)
        if script.lane and change not in done:
            done.add(change)
            raise Conflict("the step is run again from its start")
        return ran

    monkeypatch.setattr(office.agent.workspace, "run", die_after_a_change)
    spec = await sam.say("!idea Order export. As a file.")
    await sam.press(await sam.press(spec, "Approve"), "Approve")
    assert len(done) == 7 and len(office.agent.prompts) == 2 and len(sam.posts) == 5
    assert (listed(site).status, listed(site).repos, listed(site, "17")) == ("planned", ("web",), None)


async def test_a_listed_project_joins_the_flow_only_when_asked(office, sam, site):
    added = await sam.say("!project new Dark mode")
    assert "Read it first" in (await sam.say("!project 15 approve")).card.text
    specified = await sam.say("!project 15 approve")
    assert not office.agent.prompts and listed(site, "15").status == "specified"

    plan = await sam.press(specified, "Draft the plan")
    assert listed(site, "15").files["plan"] == ".ai/projects/ai-dev/limits/0015-plan.md"
    spec = await sam.press(plan, "Show the spec")
    assert "Ten a second." in spec.card.text and labels(spec) == ["Show the plan"]
    assert "Twenty" in (await sam.say("!amend 15 spec: Twenty")).card.text
    assert "is now planned" in (await sam.say("!project rate limits approve the plan")).card.text

    assert "spec of **0016 Dark mode** comes first" in (await sam.say("!draft 16 plan")).card.text
    await sam.press(added, "Draft the spec")
    turns = len(office.agent.prompts)
    assert labels(await sam.say("!project 16 status specified")) == ["Draft the plan"]
    assert len(office.agent.prompts) == turns


@pytest.mark.parametrize("is_a_choice", [True, False])
async def test_repositories_are_asked_for_only_if_there_is_a_choice(office, sam, site, is_a_choice):
    office.drafting.drafts["plan"] = "# Plan\n\nRepositories: web, shop\n"
    for gone in () if is_a_choice else (site.root / ".git", site.repos / "ai-dev"):
        shutil.rmtree(gone)
    planned = await sam.press(await sam.press(await sam.say("!idea Order export"), "Approve"), "Approve")
    asked = await sam.press(planned, "Start")
    assert ("Which repositories" in words(asked.card)) == is_a_choice
    assert listed(site).repos == (() if is_a_choice else ("web",))


async def test_rules_are_drafted_amended_and_agreed_before_the_second_builder(office, sam, site):
    write(site.root, {RULES: "Merge daily.\n"})
    assert "gets a second builder" in (await sam.say("!draft 12 rules")).card.text
    await sam.say("!builder start 12 --idle")
    rules = await sam.press(await sam.say("!builder start 12 plugin +web --idle"), "Draft them")
    assert "The routes under /v1 stay." in rules.card.text
    assert "starts `0012-plugin` with `ai-dev`, `web`, and leaves it idle" in rules.card.text
    assert "0012-slack-gateway" in office.agent.prompts[0]
    amended = await sam.say("And /v2.", reply_to=rules.ref)
    assert "nothing was approved" in (await sam.press(rules, "Approve")).card.text
    assert (site.built(), (site.root / RULES).read_text()) == (["0012-slack-gateway"], "Merge daily.\n")

    assert "`0012-plugin` started" in (await sam.say("!project 12 approve")).card.text
    agreed = "Merge daily.\n\nThe routes under /v1 stay.\nAnd /v2.\n"
    assert (site.root / RULES).read_text() == agreed and len(office.agent.prompts) == 2
    for name in site.built():
        await sam.say(f"!to {name} hello")
        assert agreed in office.drafting.briefs[name]
    assert "And /v2." in (await sam.say("!project 12 show rules")).card.text
    assert "No rules" in (await sam.press(amended, "Approve")).card.text
    assert "are agreed" in (await sam.say("And /v3.", reply_to=amended.ref)).card.text


async def test_rules_that_are_typed_take_the_place_of_a_draft(sam, site):
    await sam.say("!builder start 12 --idle")
    rules = await sam.press(await sam.say("!builder start 12 plugin --idle"), "Draft them")
    assert "The rules are unchanged." in (await sam.say("#ask", reply_to=rules.ref)).card.text
    assert "has no rules" in (await sam.say("!project 13 show rules")).card.text
    await sam.say("!builder start 12 plugin --idle")
    assert "`0012-plugin` started" in (await sam.say("!answer Merge daily.")).card.text
    assert "No rules" in (await sam.press(rules, "Approve")).card.text
    assert (site.root / RULES).read_text() == "Merge daily.\n"


async def test_a_digest_approves_as_a_drafts_button_does(office, sam, site):
    await sam.say("!idea Order export")
    digest = await sam.say("!digest")
    [approve] = [action for action in digest.card.actions if "0016 approve" in action.command]
    assert "Drafted" not in digest.card.text and "Add the route" in (await sam.say(approve.label)).card.text

    await sam.say("!builder start 12 --idle")
    await sam.press(await sam.say("!builder start 12 plugin --idle"), "Draft them")
    assert "waits for its rules" in (await sam.say("!digest")).card.text
    await sam.say("!project 12 status implemented")
    await sam.say("!project 12 approve")
    assert site.built() == ["0012-slack-gateway"]


async def test_a_bare_no_starts_it_without_rules(sam, site):
    await sam.say("!builder start 12 --idle")
    await sam.say("!builder start 12 plugin --idle")
    assert "`0012-plugin` started" in (await sam.say("no")).card.text and not (site.root / RULES).exists()


async def test_a_builder_with_prompts_on_hold_is_not_taken_to_be_working(office, sam):
    await sam.say("!builder start 12 --idle")
    await sam.send("!to 12 wait")
    await eventually(lambda: office.agent.prompts)
    await sam.send("!to 12 ship it")
    office.agent.fail("Out of quota.")
    await office.channel.shows("1 queued prompt on hold", DM)
    for command in ("!builders", "!digest", "!builder cleanup 12"):
        await sam.send(command)
        assert "on hold" in words(sam.posts[-1].card)
    for command in ("!changes 12", "!undo 12"):
        await sam.send(command)
        assert "working" not in words(sam.posts[-1].card) and "running" not in words(sam.posts[-1].card)


async def test_a_renamed_project_keeps_its_builder_and_the_lists_comments(office, sam, site):
    await sam.say("!builder start 12 --idle")
    await sam.say("!project 12 rename “Bulk rename: status page — v2”")
    assert '+    title: "Bulk rename: status page — v2"   # the first one' in site.list_changes()
    assert "Title set to" in words((await sam.say("!project bulk rename")).card)
    await sam.press(await sam.say("!project bulk rename status on hold"), "Confirm")
    assert listed(site, "12").status == "on-hold"
    assert "Give a title" in (await sam.say("!project 12 rename")).card.text
    for slip in ("12 spec", "12 add repo web"):
        assert "After `!project 0012`, use one of: `show spec`" in (await sam.say(f"!project {slip}")).card.text

    await sam.say("!to 12 hello")
    assert "Bulk rename" in office.drafting.briefs["0012-slack-gateway"]
    await sam.say("!builder stop 12")
    await sam.press(await sam.say("!builder start 12 --idle"), "Confirm")
    [builder] = await office.parts[BuilderStore].all()
    assert (builder.stopped, site.built()) == (False, ["0012-slack-gateway"])


async def test_a_project_is_given_its_repositories(sam, site):
    for typed, repos in (
        ("Web, AI-dev", ("web", "ai-dev")),
        ("-web", ("ai-dev",)),
        ("+ repos/web", ("ai-dev", "web")),
        ("webb", ("ai-dev", "web")),
        ("", ("ai-dev", "web")),
        ("none", ()),
    ):
        reply = await sam.say(f"!project 14 repos {typed}")
        assert listed(site, "14").repos == repos
        assert ("Did you mean `web`" in reply.card.text) == (typed == "webb")
    assert site.list_changes() == []

    await sam.say("!builder start 12 --idle")
    assert "`!builder add web 0012-slack-gateway`" in (await sam.say("!project 12 repos +web")).card.text
