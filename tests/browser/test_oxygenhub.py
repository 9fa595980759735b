"""A proposal in real code-server, with a real gateway and the stand-in hub."""

import re

from playwright.async_api import expect

from adapters.oxygenhub.offer import adapter
from tests.adapters.oxygenhub.conftest import hub  # noqa: F401
from tests.support.browser_services import click_row, confirm_once, fold, open_with, unfold  # noqa: F401
from tests.support.gateway import eventually


async def test_a_proposal_is_read_commented_on_and_approved(make_gateway, workspace, hub, open_editor):  # noqa: F811
    (workspace / "todo.py").write_text("# TODO: round halves up\n")
    gateway = await make_gateway(oxygenhub={"hubs": {"work": hub.settings}}).start()
    editor = await open_editor(gateway, workspace)
    page = editor.page

    await editor.show_only("OxygenHub")
    for row in ("Proposals", "Needing me", "Guard against zero"):
        await editor.unfold(row)
    await editor.row("src/calc.py").click()
    await expect(editor.diff.locator(".editor.modified")).to_contain_text(re.compile(r"if\sb\s==\s0"))
    await expect(page.locator(".review-widget", has_text="Why not raise?")).to_contain_text("bob")

    await editor.diff.locator(".editor.modified .view-line", has_text="if b").first.click()
    await editor.command("Comments: Add Comment on Current Selection")
    form = page.locator(".review-widget", has_text="Start discussion")
    await form.locator(".monaco-editor").click()
    await page.keyboard.insert_text("Compare with a tolerance")
    await editor.button("Add to Review", form).click()
    await editor.send_review("Nearly there")
    await expect(editor.toast("Commented on 1 line")).to_be_visible()
    assert hub.proposal(7)["comments"][2:] == [
        {"id": 102, "author": "sam", "body": "Compare with a tolerance", "path": "src/calc.py", "line": 6},
        {"id": 103, "author": "sam", "body": "Nearly there"},
    ]
    await expect(page.locator(".review-widget", has_text="Compare with a tolerance")).to_contain_text("sam")
    await editor.screenshot("proposal")

    await editor.act("Guard against zero", "Approve")
    await expect(editor.row("Guard against zero")).to_contain_text("pending seal")
    await editor.panel.get_by_text("Put in Terminal").click()
    await expect(page.locator(".xterm").first).to_be_visible()  # a canvas, so its line is only in the screenshot
    await editor.screenshot("seal")

    await editor.open_file("todo.py")
    await page.locator(".view-line", has_text="TODO").click(click_count=3)
    await editor.command("Patchbay: More…")
    await editor.pick("New Issue from Selection")
    await editor.enter("New Issue from Selection", "")
    await eventually(lambda: hub.calc["issues"][0]["title"] == "round halves up")
    assert "`todo.py, line 1`" in hub.issue(10)["body"]
    await editor.command("Patchbay: More…")
    await editor.pick("Share as a Drop")
    await editor.enter("Share as a Drop", "Rounding")
    [drop] = await eventually(lambda: hub.drops)
    assert (drop["title"], drop["visibility"], drop["files"][0]["name"]) == ("Rounding", "secret", "todo.py")


async def test_threads_notifications_and_runs_are_settled_from_their_rows(hub, workspace, open_with):  # noqa: F811
    hub.notify("A review is wanted", repo="acme/calc", kind="proposal", number=7)
    hub.notify("Welcome")
    section = {"hubs": {"work": hub.settings}, "notifications": False}
    editor = await open_with("OxygenHub", adapter, section)

    await unfold(editor, "Notifications", "Flow")
    await editor.act("A review is wanted", "Mark read")
    await expect(editor.row("A review is wanted")).to_be_hidden()
    assert [each["unread"] for each in hub.notifications] == [True, False]
    await click_row(editor, "Mark all read", editor.row("No notifications are unread"))
    await editor.act("run 40", "Cancel run 40…")
    await confirm_once(editor, "Cancel run 40 (ci)")
    await expect(editor.row("run 40")).to_contain_text("cancelled")
    await fold(editor, "Notifications", "Flow")

    await unfold(editor, "Proposals", "Needing me", "Guard against zero")
    thread = editor.page.locator(".review-widget", has_text="Why not raise?")
    await click_row(editor, "src/calc.py", thread)
    await editor.act("src/calc.py", "Resolve the thread on line 7")
    await expect(thread).to_contain_text("(resolved)")
    await unfold(editor, "Threads")
    await editor.screenshot("threads")
    await editor.act("bob on src/calc.py:7", "Unresolve")
    await expect(thread).not_to_contain_text("(resolved)")

    await editor.act("Guard against zero", "Check out…")
    await expect(editor.panel.get_by_text("oxy switch proposal/7").first).to_be_visible()
    await editor.panel.get_by_text("Put in Terminal").click()
    await expect(editor.page.locator(".xterm").first).to_be_visible()
    folder = workspace / "proposal-7-calc-07c0ffee"
    assert not folder.exists()

    async def entered():
        """Nothing shows when the shell is ready. The line ends after its first steps, since there is no `oxy`."""
        await editor.page.locator(".xterm-helper-textarea").first.press("Enter")
        return folder.exists()

    await eventually(entered, 90)
    await editor.screenshot("checkout")
