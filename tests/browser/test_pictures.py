"""A picture that an answer links to, where it is drawn in a page."""

import pytest
from playwright.async_api import expect

from tests.browser.test_dashboard import link_for
from tests.support.model import bash, script
from tests.support.pictures import WRITE_PNG

DRAW = script(
    {"tools": [bash(f"{WRITE_PNG} >chart.png; seq 3 >report.csv")]},
    {"text": "Here are ![the chart](chart.png) and [its figures](report.csv)."},
)


@pytest.fixture
def workspace(site):
    return site.root


async def is_drawn(place):
    await expect(place.get_by_role("img", name="chart.png")).to_have_js_property("naturalWidth", 240)


async def test_the_dashboard_draws_it_in_the_chat_and_on_the_timeline(gateway, open_dashboard):
    desk = await open_dashboard(await link_for(gateway, "--print"))
    await desk.sign_in()
    await desk.go("Chat")
    await desk.say("!builder start 12 --idle")
    await expect(desk.main.locator(".notice", has_text="started")).to_be_visible()
    await desk.say(f"!to 12 {DRAW}")
    await is_drawn(desk.main.locator(".answer"))
    await expect(desk.button("Download report.csv")).to_be_visible()
    await desk.look("picture")

    await desk.go("Now")
    await desk.main.get_by_role("link", name="0012-slack-gateway").click()
    await expect(desk.main.get_by_role("img")).to_have_js_property("naturalWidth", 240)
    await desk.look("picture-later")


async def test_the_editor_draws_it_and_opens_it(gateway, site, open_editor):
    editor = await open_editor(gateway, site.root)
    await editor.command("Patchbay: Open Session Panel")
    await editor.write_in_panel(DRAW)
    await is_drawn(editor.panel)
    await editor.screenshot("picture")
    await expect(editor.panel.get_by_role("button", name="report.csv")).to_be_visible()
    await editor.panel.get_by_role("button", name="chart.png").click()
    await expect(editor.page.locator(".tab.active", has_text="chart.png")).to_be_visible()
