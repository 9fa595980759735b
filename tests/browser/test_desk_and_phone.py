"""One session across real code-server and Slack, with a real gateway and OpenCode."""

import json
import re

import pytest
from playwright.async_api import expect

from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.workspace import write

BUILDER = "0012-slack-gateway"
RETRY = "def wait(attempt):\n    return 2**attempt\n"


@pytest.fixture
def workspace(site):
    return site.root


def heard(model, text):
    """The newest prompt with this text that reached the model."""
    said = [json.dumps(m["content"]) for r in model.requests for m in r["body"]["messages"] if m["role"] == "user"]
    return next((each for each in reversed(said) if text in each), None)


async def test_start_at_the_desk_approve_from_the_phone_and_review_at_the_desk(
    make_gateway, slack, site, model, open_editor
):
    gateway = await make_gateway(timing={"editor_first": 1}).start()
    await slack.connected()
    phone, folder = Chat(slack, "C1"), site.builders / BUILDER / "ai-dev"
    await phone.say("!builder start 12 --idle")
    await eventually(lambda: any(BUILDER in text and "⏳" not in text for text in phone.texts))
    write(folder, {"retry.py": RETRY, "README.md": "# ai-dev\n\nRetries back off.\n"})
    editor = await open_editor(gateway, folder)
    page = editor.page

    await editor.show_only("Inbox", "Sessions", "Projects", "Builders")
    await editor.open_file("retry.py")
    await page.locator(".view-line", has_text="return").click(click_count=3)
    await editor.chat("Put a limit on this #cap")
    await expect(editor.reply).to_contain_text("rm -rf build")
    prompt = heard(model, "Put a limit on this")
    assert "File: retry.py (python)" in prompt and "return 2**attempt" in prompt and "def wait" not in prompt
    assert "[CONTEXT]" not in (await phone.shows("**sam:** Put a limit on this")).text
    await expect(editor.status).to_contain_text("1 asking")
    await expect(editor.row("Allow for session")).to_be_visible()
    await editor.screenshot("asking")

    await phone.press(await phone.shows("May the agent"), "Allow")
    await expect(editor.reply).to_contain_text("Allowed by sam")
    await expect(editor.reply).to_contain_text("The wait is capped at 60 s.")
    await expect(editor.row("Allow for session")).to_have_count(0)
    await phone.shows("The wait is capped at 60 s.")

    await editor.show_only("Builders")
    await editor.unfold(BUILDER)
    await editor.row("All changes").click()
    await expect(page.locator(".multiDiffEditor")).to_contain_text(re.compile(r"Retries\sback\soff"))
    await expect(page.locator(".tab.active")).to_contain_text(f"Changes · {BUILDER}")
    await editor.row("retry.py").click()
    await expect(page.locator(".tab.active")).to_contain_text(f"retry.py (changes) · {BUILDER}")
    await editor.comment("60", "Give the 60 a name")
    await editor.screenshot("review")
    await editor.send_review("Nearly there")
    review = await eventually(lambda: heard(model, "ai-dev/retry.py:2: Give the 60 a name"))
    assert "Nearly there" in review
    await phone.shows("Echo: A review of your changes")
    await expect(page.locator(".review-widget")).to_have_count(0)

    await editor.chat("Clean up #permission")
    await expect(editor.status).to_contain_text("1 asking")
    await page.reload()
    await expect(editor.status).to_contain_text("1 asking")
    await editor.button("Allow", editor.toast("rm -rf build")).click()
    await phone.shows("Removed the build directory.")

    await editor.show_only("Inbox", "Sessions", "Builders")
    await editor.row(BUILDER).click()
    await expect(editor.panel.locator("main")).to_contain_text("Removed the build directory.")
    await phone.say("From the #train")
    await expect(editor.panel.locator(".prompt").last).to_contain_text("From the #train")
    await expect(editor.panel.locator(".answer").last).to_contain_text("Safe travels.")
    await expect(editor.row(BUILDER)).to_contain_text("idle · slack")
    await editor.screenshot("panel")

    await gateway.stop()
    await expect(editor.status).to_contain_text("offline")
    await gateway.start()
    await editor.connected()
    await editor.panel.locator("textarea").fill("<b>Back</b> at the desk")
    await editor.panel.locator("textarea").press("Enter")
    await expect(editor.panel.locator(".answer").last).to_contain_text("Echo: <b>Back</b> at the desk")
