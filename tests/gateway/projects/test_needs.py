"""What `!needs` has of projects, checks and pull requests, from a spec to its merge."""

import math

from bindings.sessions import Session
from gateway.contracts.requests import Ask
from gateway.digests import resting
from tests.adapters.vscode.conftest import connect  # noqa: F401
from tests.gateway.digests.test_needs import button, needs
from tests.gateway.projects.drafting import DraftingOffice, Owner
from tests.support.gateway import eventually
from tests.support.memory import HERE, THERE

STARTS = ("0012 Slack gateway** is ready to start", "0014 Ironman Training** is ready to start")
REST = ("0015 Rate limits** has a spec to approve", *STARTS)
COMMIT = "git add -A && git -c user.name=S -c user.email=s@x commit -m Cart"


async def offered(client, label):
    """That button's command, once a row has it."""

    async def find():
        rows = (await client.read("needs")).rows
        return next((f"!{action.command}" for row in rows for action in row.menu if action.label == label), None)

    return await eventually(find, timeout=60)


async def test_an_approval_is_beneath_the_text_that_it_is_for(proposing, connect, site):  # noqa: F811
    it = await proposing()
    sam, mia = await connect(it), await connect(it, "mia")
    spec, _, market, _ = await needs(sam, REST[0], STARTS[0], "0013 Market maker** is ready to start", STARTS[1])
    await needs(mia)
    assert button(spec, "Read the spec") == f"!{spec.more}"
    shown = await sam.read(spec.more)
    assert "Ten a second." in shown.text
    (site.root / ".ai/projects/ai-dev/limits/spec.md").write_text("A thousand a second.\n")
    changed = await sam.ask("editor", f"!{shown.actions[0].command}")
    assert "nothing was approved" in changed.text
    await sam.ask("editor", f"!{changed.actions[0].command}")
    await sam.send("editor", button(market, "Start"))
    await needs(sam, *STARTS)


async def test_a_builders_work_from_a_red_check_to_its_merge(proposing, connect):  # noqa: F811
    it = await proposing(check="test ! -e broken || { echo 'Error: 2 is not 3'; exit 1; }")
    sam, mia = await connect(it), await connect(it, "mia")
    await it.build()
    await it.turn("cd web && touch broken")
    red, *_ = await needs(sam, "The check of `0013-market-maker` failed", *REST)
    assert "2 is not 3" in (await sam.read(red.more)).text
    assert "someone else's" in await mia.read(red.more)
    await needs(mia)
    await sam.ask("editor", button(red, "Fix"))
    still, *_ = await needs(sam, "still fails", *REST)
    assert [action.label for action in still.menu] == ["Run again"]

    await it.turn(f"cd web && mv broken cart.js && {COMMIT}")
    work, *_ = await needs(sam, "has work to propose · 1 commit in `web`", *REST)
    await sam.send("editor", button(work, "Open a pull request"))
    await it.news("📬")
    it.head = (await it.pull()).seen.request.head
    await needs(sam, *REST)
    sam.views.clear()
    await it.red()
    await eventually(lambda: "needs" in sam.views)
    failing, *_ = await needs(sam, "a check has failed", *REST)
    await sam.ask("editor", button(failing, "Fix"))
    unmended, *_ = await needs(sam, "a check has failed", *REST)
    assert [action.label for action in unmended.menu] == ["Fix again"]

    await it.green()
    ready, *_ = await needs(sam, "ready to merge", *REST)
    newer = it.push({"cart.js": "two\n"})
    assert "Nothing was merged" in (await sam.ask("editor", button(ready, "Merge"))).text
    await it.green(newer, times=2)
    ready, *_ = await needs(sam, f"ready to merge at `{newer[:7]}`", *REST)
    assert "Merged" in (await sam.ask("editor", button(ready, "Merge"))).text
    asked, *_ = await needs(sam, "as committed?", *REST)
    await sam.ask("editor", f"!allow {asked.actions[0].command.split()[1]}")
    merged, *_ = await needs(sam, "is merged, and waits to be checked", *REST)
    await sam.ask("editor", button(merged, "Mark as integrated"))
    await needs(sam, *REST)


async def test_a_repair_is_pushed_and_merged_though_no_check_comes(proposing, connect, monkeypatch):  # noqa: F811
    it = await proposing()
    sam = await connect(it)
    await it.propose()
    await it.red()
    await sam.ask("editor", await offered(sam, "Fix"))
    await it.drained()
    await it.turn(f"cd web && touch mended && {COMMIT}")
    monkeypatch.setattr("gateway.projects.pulls.looking.WAIT_FOR_A_CHECK", 0.5)
    await sam.send("editor", await offered(sam, "Push"))
    await sam.send("editor", await offered(sam, "Merge anyway"))
    question = await sam.shows("though it has no checks?")
    assert not it.is_merged()
    await sam.send("editor", f"!{question.card.actions[0].command}")
    await eventually(it.is_merged)


async def test_git_is_not_run_again_until_a_builders_files_may_have_changed(proposing, connect, monkeypatch):  # noqa: F811
    monkeypatch.setattr(resting, "KEEP_READINGS", math.inf)
    it = await proposing(check="test ! -e broken")
    sam, broken = await connect(it), it.web / "broken"
    await it.build()
    await it.checked_turn(f"cd web && touch cart.js && {COMMIT}")
    await needs(sam, "has work to propose", *REST)
    await it.checked_turn("touch web/broken")
    await needs(sam, "The check of", *REST)

    broken.unlink()  # by hand, so only git could tell
    await it.say("wait", THERE)
    await eventually(lambda: "wait" in it.agent.prompts)
    it.agent.ask(Ask(id="1", kind="permission", title="read", targets=("payroll.csv",)))
    await needs(sam, "payroll.csv", "The check of", *REST)
    await it.say("!allow", THERE)
    await eventually(lambda: it.agent.decisions)
    it.agent.finish("Read.")
    await it.drained()
    await needs(sam, "The check of", *REST)

    assert "has work to propose" in (await sam.ask("editor", "!needs")).rows[0].text
    broken.touch()
    await it.reply("!check 13")
    await needs(sam, "The check of", *REST)
    broken.unlink()
    monkeypatch.setattr(resting, "KEEP_READINGS", 0)
    await needs(sam, "has work to propose", *REST)


async def test_a_failed_setup_stays_until_it_is_mended(start, site, connect):  # noqa: F811
    repos = {"web": {"setup": "test -e ../../../go"}}
    office = await start(DraftingOffice(site), workspace=str(site.root), repos=repos)
    sam, mia = await connect(office), await connect(office, "mia")
    await office.say("!builder start 13")
    failed, *_ = await needs(sam, "The setup of `0013-market-maker` did not finish", *REST)
    assert [action.label for action in failed.menu] == ["Retry", "Hand to builder", "Go on without"]
    await needs(mia)
    (site.root / "go").touch()
    await sam.send("editor", button(failed, "Retry"))
    await eventually(lambda: office.agent.prompts)
    await needs(sam, *REST)


async def test_rules_are_read_changed_and_approved(start, site, connect):  # noqa: F811
    office = await start(DraftingOffice(site), workspace=str(site.root), assistant={"enabled": False})
    sam, in_chat = await connect(office), Owner(office, HERE)
    others = REST[0], "0013 Market maker** is ready to start", STARTS[1]
    await in_chat.say("!builder start 12 --idle")
    await in_chat.press(await in_chat.say("!builder start 12 plugin --idle"), "Draft them")
    rules, *_ = await needs(sam, "waits for its rules", *others)
    assert "The routes under /v1 stay." in (await sam.read(rules.more)).text
    await sam.ask("editor", f"{button(rules, 'Change…')} And /v2.")
    await office.idle()
    shown = await sam.read(rules.more)
    [approve] = [action for action in shown.actions if action.style == "primary"]
    assert "And /v2." in shown.text and approve.label == "Approve"
    await sam.send("editor", f"!{approve.command}")
    await needs(sam, *others)
    await eventually(lambda: "0012-plugin" in site.built())


async def test_a_session_that_was_started_outside_is_attached_from_its_row(start, site, connect):  # noqa: F811
    office = await start(DraftingOffice(site), workspace=str(site.root))
    sam, mia = await connect(office), await connect(office, "mia")
    await office.agent.create(Session(key="tui", agent="memory", folder=str(site.root), title="By hand"), again=False)
    [row] = (await sam.read("sessions outside")).rows
    assert "Only an owner" in (await mia.ask("editor", button(row, "Attach to it"))).text
    assert "Attached to **By hand**" in (await sam.ask("editor", button(row, "Attach to it"))).text
    assert not (await sam.read("sessions outside")).rows


async def test_a_check_that_leaves_files_behind_is_listed_as_soon_as_it_fails(proposing, connect, monkeypatch):  # noqa: F811
    monkeypatch.setattr(resting, "KEEP_READINGS", math.inf)
    it = await proposing(check="wait_for_go; touch report.xml; exit 1")
    sam = await connect(it)
    await it.build()
    await it.turn("touch web/broken")
    await eventually(it.runs)
    await needs(sam, *REST)
    it.go()
    await needs(sam, "The check of", *REST)
