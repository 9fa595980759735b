"""Spectra's views in real code-server, with a real gateway and the stand-in daemon."""

from playwright.async_api import expect

from adapters.spectra.offer import adapter
from tests.adapters.spectra.conftest import spectra  # noqa: F401
from tests.support.browser_services import answer_row, confirm_once, fold, open_row, open_with, unfold  # noqa: F401
from tests.support.gateway import eventually


async def test_each_view_opens_and_its_actions_reach_spectra(spectra, open_with):  # noqa: F811
    task, root = spectra.add_task("Add sums"), spectra.post("calc", "@sam the parser is ready")
    editor = await open_with("Spectra", adapter, spectra.settings)
    page = editor.page

    await unfold(editor, "Status", "Inbox")
    await expect(editor.row("1 unread")).to_be_visible()
    question, prompt = spectra.ask("Ship it?", "Today", "Tomorrow"), spectra.prompt("Bash", "make release")
    await expect(editor.row("Ship it?")).to_be_visible()
    await expect(editor.toast("make release")).to_contain_text("Spectra asks to use Bash as claude-calc:")
    await editor.screenshot("spectra-inbox")
    await editor.button("Allow", editor.toast("make release")).click()
    await eventually(lambda: spectra.verdicts == [(prompt, "allow", "")])
    await expect(editor.row("make release")).to_be_hidden()
    await editor.act("Ship it?", "Tomorrow")
    await eventually(lambda: spectra.tasks[question].get("result") == "Tomorrow")
    await expect(editor.row("Ship it?")).to_be_hidden()
    await editor.act("the parser is ready", "Reply…")
    await editor.enter("Your reply", "Well done")
    await expect(editor.row("Nothing in Spectra waits")).to_be_visible()
    assert spectra.said() == [("calc", root, "Well done")]
    await fold(editor, "Status", "Inbox")

    await unfold(editor, "Agents", "Channels", "#calc")
    await open_row(editor, "the parser is ready", "Well done")
    await editor.act("claude-calc", "Pause")
    await confirm_once(editor, "Pause claude-calc?")
    await expect(editor.row("claude-calc")).to_contain_text("paused")
    await editor.screenshot("spectra-channels")
    await fold(editor, "Agents", "Channels")

    await unfold(editor, "Tasks", "open (1)", "Decisions")
    await editor.act("Add sums", "Cancel task…")
    await confirm_once(editor, f"Cancel the task {task} Add sums?")
    await expect(editor.row("cancelled (1)")).to_be_visible()
    await answer_row(editor, "Record decision…", "What was decided?", "Use decimals")
    await unfold(editor, "Overall")
    await expect(editor.row("Use decimals")).to_be_visible()
    await editor.screenshot("spectra-tasks")
    await fold(editor, "Tasks", "Decisions")

    await unfold(editor, "Briefs", "Rules")
    await open_row(editor, "house", "Test first")
    await (await open_row(editor, "overall", "Be brief")).click()
    await page.keyboard.press("Control+End")
    await page.keyboard.insert_text("Be kind.")
    await page.keyboard.press("Control+S")
    await eventually(lambda: spectra.briefs["overall"]["text"] == "Be brief.\nBe kind.\n")
    await expect(editor.row("overall")).to_contain_text("version 2")
    await fold(editor, "Briefs", "Rules")

    await unfold(editor, "Schedules")
    await editor.act("nightly", "Enable")
    await expect(editor.row("nightly")).not_to_contain_text("disabled")
    await editor.act("nightly", "Disable")
    await expect(editor.row("nightly")).to_contain_text("disabled")
    await editor.act("nightly", "Delete…")
    await expect(editor.dialog).to_be_visible()
    await editor.screenshot("spectra-delete")
    await confirm_once(editor, "Delete the Spectra schedule nightly")
    await expect(editor.row("Spectra has no schedules")).to_be_visible()
    await unfold(editor, "Log")
    await expect(editor.row("schedule.deleted")).to_be_visible()
