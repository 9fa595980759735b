"""The dashboard in real Chromium, with a real gateway, OpenCode and git, and stand-ins for Slack and a hub."""

import asyncio
import html
import re
import socket
import subprocess
import sys
import time

import pytest
from playwright.async_api import expect

from bindings.ids import Conversation
from bindings.sessions import Session, SessionStore
from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.events import Step
from gateway.sessions.history import History, PastTurn
from gateway.sessions.notices import Notices
from gateway.sessions.turn import Ending
from gateway.state.outbox import Outbox
from gateway.state.tokens import Tokens
from tests.adapters.oxygenhub.conftest import hub  # noqa: F401
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.workspace import commit, git

BUILDER = "0012-slack-gateway"
FILES = {
    "retry.py": 'def wait(attempt):\n    """Seconds before the next try."""\n    return 2**attempt\n',
    "check.py": 'from retry import wait\n\nprint(f"The tenth wait is {wait(10)} s")\nexit(wait(10) > 60)\n',
}


@pytest.fixture
def workspace(site):
    return site.root


@pytest.fixture
def http():
    """A port that stays the same across a restart, under another name than the gateway's own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return {"port": port, "public_url": f"http://localhost:{port}"}


async def link_for(gateway, *arguments):
    command = [sys.executable, "-m", "gateway", "dashboard", *arguments, "--config", gateway.config]
    return (await asyncio.to_thread(subprocess.check_output, command, text=True)).strip()


async def test_an_owners_day(make_gateway, slack, site, model, http, open_dashboard):
    commit(site.repos / "ai-dev", FILES)
    git(site.repos / "ai-dev", "push")
    site.edit("status: planned\n    repos: [web]", "status: implemented\n    repos: [web]")
    gateway = await make_gateway(http=http).start_here()
    await slack.connected()
    link = await link_for(gateway, "--print")
    await (await open_dashboard(link)).look("sign-in")  # as a link's preview does
    desk = await open_dashboard(link)
    page = desk.page
    await desk.sign_in()
    assert "sign-in" not in page.url and await page.evaluate("document.cookie") == ""
    await expect(desk.section("Needs you")).to_contain_text("0015 Rate limits has a spec to approve")
    late = await open_dashboard(link)
    await late.button("Sign in").click()
    await expect(late.main).to_contain_text("has been used")

    # A running turn's steps come in, and the keyboard's place and what is unfolded stay.
    thread = Chat(slack, "C1")
    await thread.say("!builder start 12 --idle")
    await eventually(lambda: any(BUILDER in text and "⏳" not in text for text in thread.texts))
    await thread.say("!to 12 Put a limit on the wait between retries #backoff")
    await desk.main.get_by_role("link", name=BUILDER).click()
    failed = desk.main.get_by_role("button", name="exit 1")
    await desk.tab_to(failed)
    await page.keyboard.press("Enter")
    await expect(desk.main).to_contain_text("The tenth wait is 1024 s")
    await expect(desk.button("Stop")).to_be_visible()
    model.release("backoff")
    await expect(desk.main.locator(".answer strong")).to_have_text("capped at 60 s")
    await expect(desk.button("4 steps")).to_be_visible()
    await expect(failed).to_be_focused()
    await desk.section("Changes").get_by_role("button").click()
    await desk.section("Changes").get_by_role("button", name="retry.py").click()
    await expect(desk.main.locator("ins")).to_have_text("+    return min(2**attempt, 60)")
    await expect(desk.main.locator("del")).to_have_attribute("data-before", "3")
    await desk.look("timeline")

    # Requests are answered by keyboard, and Slack's copies follow.
    await desk.go("Now")
    cleaning, asking = Chat(slack, "C1"), Chat(slack, "C1")
    await cleaning.say("Clear out the old build #permission")
    await desk.tab_to(desk.button("Allow"))
    await asking.say("Set up the database #question")
    await expect(page).to_have_title("(4) Now · Patchbay")  # with a spec to approve and a project to start
    await expect(desk.button("Postgres")).to_be_visible()
    await expect(desk.button("Allow")).to_be_focused()
    await desk.look("now")
    await page.keyboard.press("Enter")
    await cleaning.shows("Allowed by sam")
    await expect(desk.section("Needs you")).to_be_focused()
    await desk.button("Other…").click()
    await desk.dialog.get_by_role("textbox").fill("DuckDB")
    await desk.look("dialog")
    await page.keyboard.press("Enter")
    await desk.button("lint").click()
    await expect(desk.button("✓ lint")).to_be_focused()
    await desk.button("Done").click()
    await asking.shows("DuckDB")
    await asking.shows("going ahead")

    await expect(desk.replies).to_be_empty()

    await cleaning.say("#slow")
    await desk.main.get_by_role("link", name="Clear out").click()
    await expect(desk.main.locator(".steps").last).to_contain_text("sleep 60")
    await desk.look("working")
    await desk.button("Stop").click()
    await cleaning.shows("Stopped by sam")
    await expect(desk.main.locator(".error")).to_contain_text("Stopped.")

    await desk.go("Projects")
    await desk.main.get_by_role("button", name=re.compile("^0015 Rate limits")).click()
    await desk.main.get_by_role("button", name=re.compile("^Spec")).click()
    await expect(desk.main).to_contain_text("Ten a second.")
    await desk.main.get_by_role("button", name=re.compile("^0015 Rate limits")).click()
    await desk.act("0015 Rate limits", "Mark as specified")
    await expect(desk.main.locator(".card > .rows > .row").first).to_contain_text(re.compile("Specified.*0015"))
    await expect(desk.replies).to_contain_text("is now specified")
    await desk.look("board")
    await desk.go("Builders")
    await expect(desk.main).to_contain_text("1 uncommitted")
    await desk.look("builders")

    await desk.go("Chat")
    await page.get_by_role("textbox").fill("!schedule digest weekdays 9:00")
    await page.keyboard.press("Enter")
    await expect(desk.main).to_contain_text("Schedule 1")
    await expect(page.get_by_role("textbox")).to_have_value("")
    await desk.look("chat")
    await desk.go("Schedules")
    await desk.act("a digest", "Delete")
    await desk.replies.get_by_role("button", name="Confirm").click()
    await expect(desk.main).to_contain_text("There are no schedules")

    parts = gateway.parts
    for ago in range(1, 24):
        await parts[Store].redis.hset(
            f"project-cost:{parts[History].day(time.time() - ago * DAY)}", "0012", ago * 5 % 7 * 0.9
        )
    await desk.go("Cost")
    await expect(desk.main.get_by_role("img", name="The highest is $5.40")).to_be_visible()
    heights = await desk.main.locator(".fill").evaluate_all("bars => bars.map(bar => bar.offsetHeight)")
    assert len(heights) == 30 and heights[0] == 0 < heights[-1] < heights[-3] < heights[-2]
    await desk.look("cost")

    slack.fault("chat.postMessage", "error", error="is_archived", when=lambda call: "CGONE" in str(call))
    await parts[Notices].tell(
        tx := Transaction(), "lost", Card(text="Hello"), [Conversation(channel="slack", place="CGONE")]
    )
    await parts[Store].commit(tx)
    await eventually(parts[Outbox].count_set_aside)

    # It finds a restarted gateway by itself.
    await gateway.stop()
    await expect(page.get_by_text("Trying again")).to_be_visible()
    await gateway.start_here()
    await expect(page.get_by_role("link", name="Health 1")).to_be_visible()
    await expect(page.get_by_text("Trying again")).to_have_count(0)
    await desk.go("Health")
    await expect(desk.section("Set aside")).to_contain_text("CGONE")
    await desk.look("health")
    await desk.button("Discard all").click()
    await expect(desk.replies).to_contain_text("Discard all? 1 message could not be sent.")
    await desk.replies.get_by_role("button", name="Confirm").click()
    await expect(desk.section("Set aside")).to_contain_text("No messages are set aside")

    await desk.button("Sign out").click()
    await expect(desk.main).to_contain_text("You are signed out")
    assert await gateway.parts[Tokens].all() == []


async def test_a_member_follows_a_link_to_a_hostile_answer(make_gateway, slack, http, open_dashboard):
    gateway = await make_gateway(http=http).start()
    await slack.connected()
    bait = f"{gateway.url}/bait"  # another origin, to the page
    markup = f'<img src="{bait}" onerror="window.ran=1"><script>window.ran=1</script>'
    answer = "\n\n".join(
        [
            f"# Needs you\n{markup}",
            f"![pixel]({bait}) [run](javascript:window.ran=1) [in](#sign-in=1) <iframe src='{bait}'></iframe>",
            f"| a | b |\n|--:|---|\n| <style>main{{display:none}}</style> | {'wide' * 60} |",
            f"```diff\n+{markup}\n```",
            f"`safe\u202etxt.exe` {'long' * 100}",
        ]
    )
    sam, mia = Chat(slack, "DSAM"), Chat(slack, "DMIA", "UMIA")
    await sam.say("The payroll")
    steps = script({"tools": [bash(f"echo '{markup}'")]}, {"text": answer})
    await mia.say(html.escape(f"{markup} {steps}", quote=False))  # as Slack sends what is typed
    await sam.shows("Echo: The payroll")
    await mia.shows("longlong")

    def timeline_in(chat):
        return re.search(r"http://localhost:\d+/#session=\w+&amp;turn=\w+", str(chat.posts[-1].blocks))[0].replace(
            "amp;", ""
        )

    phone = await open_dashboard(timeline_in(mia), has_touch=True)
    await expect(phone.main).to_contain_text("Send !dashboard to Patchbay in a direct message")
    await phone.look("signed-out")
    tab = await phone.page.context.new_page()
    await tab.goto(re.search(r"http://\S+=\w+", await mia.ask("!dashboard"))[0])
    await tab.get_by_role("button", name="Sign in").tap()
    await expect(tab.get_by_role("region", name="Timeline")).to_be_visible()
    await tab.close()

    await expect(phone.main.locator(".answer")).to_contain_text(markup)
    await phone.main.get_by_role("button", name="Ran").tap()
    await expect(phone.main.locator(".steps pre").last).to_have_text(markup)
    await expect(phone.main.locator(".answer")).to_contain_text("safe‹U+202E›txt.exe")
    await expect(phone.main.locator("img, script, iframe, style, .answer h1")).to_have_count(0)
    await expect(phone.main.get_by_role("link")).to_have_attribute("href", bait)
    await expect(phone.main.get_by_role("link")).to_have_attribute("rel", "noopener noreferrer")
    await phone.look("hostile")
    assert await phone.page.evaluate("window.ran") is None

    await expect(phone.page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Now", "Log", "Schedules", "Cost", "Chat"]
    )
    await phone.go("Now")
    await expect(phone.section("Sessions").get_by_role("link")).to_have_count(1)
    await phone.page.goto(timeline_in(sam))
    await expect(phone.main).to_contain_text("You have no such session")
    assert "sign-in" not in gateway.log.read_text()


async def test_an_adapters_views_need_no_code_of_their_own(make_gateway, hub, open_dashboard):  # noqa: F811
    gateway = await make_gateway(oxygenhub={"hubs": {"work": hub.settings}}).start()
    desk = await open_dashboard(await link_for(gateway, "sam"))
    await desk.sign_in()
    await desk.go("OxygenHub")
    proposals = desk.section("Proposals")
    await proposals.get_by_role("button", name=re.compile("^(Unfold )?[^A]*Guard against zero")).first.click()
    await proposals.get_by_role("button", name="src/calc.py").first.click()
    await expect(proposals.locator("ins").first).to_contain_text("if b == 0")
    await expect(proposals.locator(".diff .remark").first).to_contain_text("Why not raise?")
    await desk.look("adapter")


async def test_a_link_to_an_old_turn(in_memory, open_dashboard):
    gateway, _ = in_memory
    parts, tx, session = (
        gateway.parts,
        Transaction(),
        Session(key="long", agent="memory", folder="/src", title="Long"),
    )
    parts[SessionStore].add(tx, session)
    same = {"author": "sam", "started_at": 1, "ended_at": 2, "changes": (), "cost": 0}
    for number in range(50):
        words = {"id": f"t{number}", "prompt": f"Prompt {number}", "answer": f"Answer {number}."}
        steps = (Step(id="s", kind="read", target=f"{number}.txt", state="done"),)
        parts[History].add(tx, session, PastTurn(ending=Ending(kind="answered"), steps=steps, **words, **same))
    await parts[Store].commit(tx)

    desk = await open_dashboard(await link_for(gateway, "--print"))
    await desk.sign_in()
    await desk.page.goto(f"{gateway.url}/#session=long&turn=t15")
    await expect(desk.main.get_by_text("Answer 15.")).to_be_in_viewport()
    await expect(desk.main.locator(".steps .row")).to_have_text("Read 15.txt")
    await desk.button("Show earlier turns").click()
    await expect(desk.main.locator(".turn")).to_have_count(50)
