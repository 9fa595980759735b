"""A proposal in real code-server, with a real gateway and the stand-in hub."""

import re

from playwright.async_api import expect

from tests.adapters.oxygenhub.conftest import hub  # noqa: F401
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
