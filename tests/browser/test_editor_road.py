"""One project from its idea to its merge, by the editor's own controls. Real gateway, OpenCode, git and Gitea."""

import asyncio
import re

from playwright.async_api import expect

from tests.support.road import AMENDMENT, BUILDER, DRAW, IDEA, PULL, RENAMED


async def test_from_an_idea_to_its_merge(road, open_editor):
    editor = await open_editor(road.gateway, road.root)
    await editor.page.set_viewport_size({"width": 1280, "height": 900})
    await agree_on_the_spec_and_the_plan(editor)
    await build_until_the_check_passes(editor)
    await undo_a_turn_in_the_chat(editor, road)
    await answer_a_review_and_merge(editor, road.shop)
    assert await asyncio.to_thread(road.shop.on_main, "cart.py") == RENAMED

    await editor.show_only("Inbox", "Projects")
    await expect(editor.toast("as committed?")).to_be_visible()
    await editor.screenshot("road-9-merged")


async def agree_on_the_spec_and_the_plan(editor):
    panel, last = editor.panel, editor.panel.locator("article").last
    await editor.show_only("Inbox", "Projects")
    await editor.row("New Idea…").click()
    await editor.enter("What is your idea?", IDEA)
    await expect(last).to_contain_text("A shopper with a coupon")
    await editor.write_in_panel(AMENDMENT)
    await expect(last).to_contain_text("rounded down to whole cents")
    await expect(panel.locator(".prompt").last).to_contain_text(AMENDMENT)
    await expect(editor.row("Read the spec")).to_be_visible()
    await editor.screenshot("road-1-spec")
    await last.get_by_role("button", name="Approve").click()
    await expect(last).to_contain_text("Test it with a coupon")

    await editor.unfold(re.compile(r"Coupons\s*specified"))
    for kind, words in (("Spec", r"A\sshopper"), ("Plan", r"Test\sit")):
        await editor.row(re.compile(rf"^\W*{kind}")).click()
        await expect(editor.page.locator(".editor-instance .view-lines")).to_contain_text(re.compile(words))
    await editor.screenshot("road-2-plan")
    await editor.row("Approve the plan").click()
    await expect(editor.toast("is now planned")).to_be_visible()
    await editor.close_all()


async def build_until_the_check_passes(editor):
    await editor.show_only("Inbox", "Builders")
    await editor.row(re.compile(r"^\W*Start$")).click()
    await expect(editor.row("Run again")).to_be_visible()
    await expect(editor.row("The check of")).to_contain_text("failed")
    await editor.unfold(f"{BUILDER} idle")
    await editor.button("Show", editor.toast("The check failed")).click()
    await expect(editor.panel.locator("article").last).to_contain_text("AssertionError: 99 != 90")
    await editor.command("Notifications: Clear All Notifications")
    await editor.screenshot("road-3-red")
    await editor.act("shop on", "Fix")
    await expect(editor.row("shop on")).to_contain_text("check passed")
    await expect(editor.panel.locator("main")).to_contain_text("has work to propose")
    await editor.screenshot("road-4-green")


async def undo_a_turn_in_the_chat(editor, road):
    picture = road.root / ".builders" / BUILDER / "totals.png"
    await editor.close_all()
    await editor.command("Notifications: Clear All Notifications")  # they cover the chat's box
    await editor.chat(f"/to 1 {DRAW}")
    await expect(editor.button("Open totals.png", editor.reply)).to_be_visible()
    assert picture.exists()
    await editor.button("Undo the last turn").click()
    await expect(editor.reply).to_contain_text(re.compile(r"Deleted:\stotals.csv"))
    await expect(editor.row("Show in full")).to_be_visible()  # it pushes the Inbox down, but not the chat
    await editor.screenshot("road-5-undo")
    await editor.button("Confirm", editor.reply).click()
    await expect(editor.reply).to_contain_text("Undid")
    assert not picture.exists()


async def answer_a_review_and_merge(editor, shop):
    await editor.act("has work to propose", "Open a pull request")
    await expect(editor.toast("📬")).to_be_visible()
    await asyncio.to_thread(shop.review)
    await expect(editor.toast("needs work")).to_be_visible()
    await editor.screenshot("road-6-review")
    await editor.button("Fix", editor.toast("needs work")).click()
    await expect(editor.toast("I renamed it")).to_be_visible()
    await asyncio.to_thread(shop.run_ci)
    await asyncio.to_thread(shop.repo.review, 1, "kim", "approves", "Good.")
    await expect(editor.toast("is ready to merge")).to_be_visible()
    await expect(editor.row("Merge…")).to_be_visible()
    await editor.command("Notifications: Clear All Notifications")
    await editor.screenshot("road-7-ready")
    await editor.row("Merge…").click()
    await expect(editor.dialog).to_contain_text(f"Merge {PULL}?")
    await editor.screenshot("road-8-merge")
    await editor.button("Confirm", editor.dialog).click()
    await expect(editor.row(PULL)).to_contain_text("merged")
