"""Oz's views in real code-server, with a real gateway and the stand-ins for Warp and its CLI."""

from playwright.async_api import expect

from adapters.oz.offer import adapter
from tests.adapters.oz.conftest import cli, section, warp  # noqa: F401
from tests.support.browser_services import answer_row, confirm_once, fold, open_row, open_with, unfold  # noqa: F401
from tests.support.gateway import eventually


async def test_runs_and_schedules_are_worked_from_their_views(warp, section, open_with):  # noqa: F811
    warp.add("Bump the pins", "SUCCEEDED", answer="All are bumped.")
    running = warp.add("Fix the flaky test", "INPROGRESS")
    editor = await open_with("Oz", adapter, section)

    await unfold(editor, "Runs", "In the cloud")
    await open_row(editor, "Bump the pins", "All are bumped")
    await editor.act("Fix the flaky test", "Cancel")
    await confirm_once(editor, "Fix the flaky test")
    await expect(editor.row("Fix the flaky test")).to_contain_text("cancelled")
    assert warp.runs[running]["state"] == "CANCELLED"

    await answer_row(editor, "New cloud run…", "What should Oz do", "Migrate the data")
    await expect(editor.panel.get_by_text("It spends Warp credits")).to_be_visible()
    await editor.screenshot("oz-launch")
    assert warp.launches == []
    await editor.panel.get_by_role("button", name="Confirm").click()
    await expect(editor.row("Migrate the data")).to_contain_text("running")
    warp.move("BLOCKED", status={"message": "Which database?"})
    await expect(editor.row("Migrate the data")).to_contain_text("waiting for you")
    await expect(editor.row("Migrate the data")).to_contain_text("Which database?")
    await editor.screenshot("oz-runs")
    await answer_row(editor, "Reply to oz-", "What should Oz do next?", "say Moved to Postgres")
    await expect(editor.row("Migrate the data")).to_contain_text("done")
    assert warp.follow_ups == ["say Moved to Postgres"]
    await fold(editor, "Runs")

    await unfold(editor, "Schedules")
    await answer_row(editor, "New schedule…", "A name", 'nightly "0 3 * * *" update the dependencies')
    await expect(editor.panel.get_by_text("Each run spends Warp credits")).to_be_visible()
    await editor.panel.get_by_role("button", name="Confirm").click()
    await eventually(lambda: warp.schedules)
    await expect(editor.row("Oz has no schedules")).to_be_hidden()
    await editor.act("nightly", "Pause")
    await expect(editor.row("nightly")).to_contain_text("paused")
    await editor.screenshot("oz-schedules")
    await editor.act("nightly", "Delete")
    await confirm_once(editor, "Delete the Oz schedule nightly?")
    await expect(editor.row("Oz has no schedules")).to_be_visible()
    assert not warp.schedules
