"""In a window on the whole workspace, what is meant for a builder reaches it. Real gateway, OpenCode and git."""

import re

import pytest
from playwright.async_api import expect

from bindings.sessions import SessionStore
from gateway.sessions.history import History
from tests.browser.test_desk_and_phone import BUILDER, heard
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.workspace import write

OTHER = "0013-market-maker"
RETRY = "def wait(attempt):\n    delay = 2**attempt\n    return delay\n"


@pytest.fixture
def workspace(site):
    return site.root


@pytest.fixture
async def gateway(make_gateway, slack, site):
    gateway = await make_gateway().start_here()
    await slack.connected()
    await (chat := Chat(slack, "C1")).say("!builder start 12 --idle")
    await eventually(lambda: any(BUILDER in text and "⏳" not in text for text in chat.texts))
    write(site.builders / BUILDER / "ai-dev", {"retry.py": RETRY})
    write(site.root, {"notes.txt": "At the root\n"})
    return gateway


@pytest.fixture
async def editor(gateway, site, open_editor):
    editor = await open_editor(gateway, site.root)
    await editor.show_only("Builders")
    await editor.unfold(BUILDER)
    return editor


async def answered_in(gateway, words):
    """The name of the session that had this prompt, which the root's has not."""

    async def found():
        for session in await gateway.parts[SessionStore].recent(10):
            if any(words in turn.prompt for turn in await gateway.parts[History].turns(session.key, last=30)):
                return session
        return None

    return (await eventually(found)).name


async def test_words_go_to_the_session_of_what_is_in_front(gateway, editor, site, slack, model):
    page = editor.page
    await editor.row("retry.py").click()
    await editor.diff.locator(".editor.modified .view-line", has_text="return").click(click_count=3)
    await editor.command("Patchbay: Ask")
    await editor.chat("on its diff")
    assert await answered_in(gateway, "on its diff") == BUILDER
    await expect(editor.reply).to_contain_text(re.compile(rf"In\s“{BUILDER}”"))
    await editor.screenshot("ask-on-a-diff")

    await editor.open_file("notes.txt")
    await editor.chat("on the notes")
    assert await answered_in(gateway, "on the notes") == ""

    await editor.open_file(site.builders / BUILDER / "ai-dev/retry.py")
    await editor.chat("on its file")
    assert await answered_in(gateway, "on its file") == BUILDER
    assert rf"{BUILDER}\nFile: ai-dev/retry.py" in heard(model, "on its file")

    await editor.close_all()
    await editor.act(BUILDER, "Prompt…")
    await editor.enter("What should", "from its menu")
    await editor.button("Show", editor.toast("from its menu")).click()
    await editor.write_in_panel("under Open")
    assert await answered_in(gateway, "under Open") == BUILDER

    await Chat(slack, "DSAM").ask("!whoami")
    await editor.command("Patchbay: Continue on Phone")
    await eventually(lambda: any(re.search(f"{BUILDER}.* goes on here", m.text) for m in slack.workspace.messages))

    await editor.close_all()
    await editor.chat("/to 12 by name")
    await expect(editor.reply).to_contain_text("Echo: by name")
    await editor.button("Review the changes").click()
    await expect(editor.reply).to_contain_text("since the merge base")
    await expect(editor.reply).to_contain_text(BUILDER)
    await editor.chat("/to 12 Clean up #permission")
    await editor.button("Allow", editor.reply).click()
    await expect(editor.reply).to_contain_text("Removed the build directory.")
    await expect(editor.reply).to_contain_text("Allowed by sam")
    await editor.command("Patchbay: Open Session Panel")
    await editor.write_in_panel("/to 12 once more")
    await expect(editor.panel.locator(".answer").last).to_contain_text("Echo: once more")
    await expect(editor.panel.get_by_label(f"Reply to {BUILDER}")).to_be_checked()
    assert "retry.py" not in heard(model, "once more")  # its tab is closed
    await editor.screenshot("reply-to-a-builder")
    await editor.write_in_panel("beneath its answer")
    assert await answered_in(gateway, "beneath its answer") == BUILDER

    await editor.command("Patchbay: Choose Session")
    await editor.pick(BUILDER)
    await editor.chat("once chosen")
    assert await answered_in(gateway, "once chosen") == BUILDER
    await editor.close_all()
    await page.reload()
    await editor.connected()
    await editor.chat("after a reload")
    assert await answered_in(gateway, "after a reload") == BUILDER

    await editor.command("Patchbay: Open Session Panel")
    await expect(editor.panel.locator("main")).to_contain_text("after a reload")
    await editor.command("Patchbay: New Session…")
    await expect(editor.panel.locator("article")).to_have_text([re.compile("starts a fresh session")])


async def test_a_review_follows_its_lines_and_comes_back_when_dropped(gateway, editor, site, slack, model):
    page, phone, button = editor.page, Chat(slack, "C2"), editor.page.locator('[id="patchbay.patchbay.review"]')
    await editor.row("retry.py").click()
    await editor.comment("return", "Cap this")
    await editor.start_comment("attempt):", "Name it better")
    write(repo := site.builders / BUILDER / "ai-dev", {"retry.py": f"import time\n{RETRY}# The end\n"})
    await editor.command("Patchbay: Refresh")
    await expect(editor.row("retry.py")).to_contain_text("+5")
    await editor.add_comment("Name it better")
    await expect(editor.diff).to_contain_text("import")
    await expect(page.locator(".review-widget", has_text="Name it")).to_contain_text("Line 2")
    write(repo, {"retry.py": "import time\n\n\n" + RETRY.replace("def wait", "def pause")})

    await phone.say("!to 12 #slow")
    await expect(editor.status).to_contain_text("1 working")
    await editor.send_review("Nearly there")
    await expect(button).to_be_hidden()
    await editor.command("Patchbay: Run Command")
    await page.keyboard.insert_text("stop")
    await editor.pick(re.compile("^stop"))
    await editor.enter("stop", "")
    await expect(editor.toast("Your comments are kept")).to_contain_text("Dropped by sam")
    await expect(button).to_contain_text("2 comments")
    await editor.command("Patchbay: Refresh")
    await expect(page.locator(".review-widget", has_text="Cap this")).to_contain_text("Line 6")
    await expect(page.locator(".review-widget", has_text="Name it")).to_contain_text("the code has changed")
    await editor.screenshot("review-given-back")

    # Dropped again, while no window is open.
    await phone.say("!to 12 #slow")
    await expect(editor.status).to_contain_text("1 working")
    await button.click()
    await expect(page.locator(".quick-input-box input")).to_have_value("Nearly there")
    await page.keyboard.press("Enter")
    await expect(button).to_be_hidden()
    address = page.url
    await page.goto("about:blank")
    await phone.say("!stop 12")
    await eventually(lambda: any("Stopped" in text for text in phone.texts[-2:]))
    await page.goto(address)
    await expect(button).to_contain_text("2 comments")

    await editor.send_review("At last")
    review = await eventually(lambda: heard(model, "At last"))
    assert r"ai-dev/retry.py:6: Cap this\n  \n  Line 6:\n  >     return delay" in review
    assert (
        r"ai-dev/retry.py:4: Name it better\n  \n  This has changed since. It read:\n  > def wait(attempt):" in review
    )

    await review_a_range_beside_a_builder_that_is_gone(gateway, editor, site, model)


async def review_a_range_beside_a_builder_that_is_gone(gateway, editor, site, model):
    terminal, button = await gateway.terminal(), editor.page.locator('[id="patchbay.patchbay.review"]')
    await terminal.ask("!builder start 13 --idle")
    write(site.builders / OTHER / "web", {"gone.py": "gone = True\n"})
    await editor.close_all()
    await editor.show_only("Builders")
    await editor.unfold(OTHER)
    await editor.row("gone.py").click()
    await editor.comment("gone", "Too late")
    await editor.close_all()
    await editor.unfold(BUILDER)
    await editor.row("retry.py").click()
    await editor.comment("attempt):", "Split this", more_lines=2)
    await expect(editor.page.locator(".review-widget", has_text="Split this")).to_contain_text("Lines 4–6")
    (site.builders / OTHER / "web/gone.py").unlink()
    await terminal.confirm("!builder cleanup 13")
    assert not (site.builders / OTHER).exists()

    await editor.send_review()
    await editor.enter("retry.py", "")
    review = await eventually(lambda: heard(model, "Split this"))
    assert r"retry.py:4-6: Split this\n  \n  Lines 4\u20136:\n  > def pause(attempt):\n  >     delay" in review
    await expect(button).to_contain_text("1 comment")
    await editor.screenshot("one-review-refused")
    await editor.button("Discard 1 comment", editor.toast("Your comments are kept")).click()
    await expect(button).to_be_hidden()
