"""One project from its idea to its merge, by taps, in the dashboard at a phone's size.

The gateway, OpenCode, git and Gitea are real, and the model is scripted.
"""

import asyncio

from playwright.async_api import expect

from tests.browser.test_dashboard import link_for
from tests.support.browser import SCREENSHOTS
from tests.support.browser_dashboard import PHONE
from tests.support.road import AMENDMENT, BUILDER, IDEA, PULL, RENAMED


class Thumb:
    def __init__(self, dashboard):
        self.page, self._dashboard = dashboard.page, dashboard

    async def tap(self, place, label):
        await place.get_by_role("button", name=label, exact=True).tap()

    async def go(self, name):
        await self.page.get_by_role("navigation").get_by_role("link", name=name).tap()

    async def answer(self, text, picture=""):
        """In the dialog."""
        dialog = self._dashboard.dialog
        await dialog.get_by_role("textbox").fill(text)
        if picture:
            await self.look(picture)
        await self.tap(dialog, "Send")
        await expect(dialog).to_be_hidden()

    async def look(self, name):
        """Nothing runs off the side, and toasts take two lines at most."""
        await expect(self.page.locator(".loading, [aria-disabled]")).to_have_count(0)
        assert await self.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
        assert (await self._dashboard.replies.bounding_box())["height"] < PHONE["height"] / 8, name
        for scheme, ending in (("dark", "-dark"), ("light", "")):
            await self.page.emulate_media(color_scheme=scheme)
            await self.page.screenshot(path=SCREENSHOTS / f"phone-{name}{ending}.png")


async def test_from_an_idea_to_its_merge_by_thumb(road, open_dashboard):
    link = await link_for(road.gateway, "--print")
    phone = await open_dashboard(link, has_touch=True, is_mobile=True, device_scale_factor=2)
    page, main, need, thumb = phone.page, phone.main, phone.need, Thumb(phone)
    await page.set_viewport_size(PHONE)
    await thumb.tap(page, "Sign in")
    await expect(main).to_contain_text("Nothing needs you.")
    await thumb.look("nothing")

    await thumb.go("Projects")
    await thumb.tap(main, "New idea…")
    await thumb.answer(IDEA, "idea")
    await expect(phone.replies).to_contain_text("A shopper with a coupon pays less.")
    await expect(page).to_have_title("(1) Projects · Patchbay")
    await thumb.look("board")

    await thumb.go("Now")
    await thumb.look("spec-waits")
    await thumb.tap(need("has a spec to approve"), "Read the spec")
    await thumb.tap(need("A shopper with a coupon pays less."), "Change…")
    await thumb.answer(AMENDMENT)
    await expect(need("rounded down to whole cents")).to_be_visible()
    await thumb.look("spec")
    await thumb.tap(need("has a spec to approve"), "Approve")
    await thumb.tap(need("has a plan to approve"), "Read the plan")
    await expect(need("Test it with a coupon for 10%")).to_be_visible()
    await thumb.look("plan")
    await thumb.tap(need("has a plan to approve"), "Approve")
    await expect(need("is ready to start")).to_be_visible()
    await thumb.look("start")
    await thumb.tap(need("is ready to start"), "Start")

    # The agent says that all tests pass, and Patchbay's own run says otherwise.
    red = need(f"The check of {BUILDER} failed")
    await thumb.tap(red, "Details")
    await expect(red).to_contain_text("AssertionError: 99 != 90")
    await thumb.look("red-check")
    await thumb.tap(red, "Fix")
    work = need("has work to propose")
    await work.get_by_role("link", name="Timeline").tap()
    await expect(main).to_contain_text("I had divided by 1000 instead of 100.")
    await expect(phone.section("Checks")).to_contain_text("The check passed")
    await expect(phone.section("Pull requests")).to_be_visible()
    await thumb.look("timeline")
    await thumb.go("Now")
    await thumb.tap(work, "Details")
    await work.get_by_role("button", name="cart.py").tap()
    await expect(work.locator("ins").last).to_contain_text("off // 100")
    await thumb.look("propose")
    await thumb.tap(work, "Open a pull request")
    await expect(work).to_have_count(0)

    await asyncio.to_thread(road.shop.review)
    await asyncio.to_thread(road.shop.run_ci)
    await expect(need("changes were asked for by kim")).to_be_visible()
    await thumb.look("review")
    await thumb.tap(need(PULL), "Fix")
    await phone.section("Sessions").get_by_role("link", name=BUILDER).tap()
    await expect(main).to_contain_text("I renamed it to percent, and pushed.")
    await thumb.go("Now")
    await asyncio.to_thread(road.shop.run_ci)
    await expect(need("ready to merge")).to_be_visible()
    await thumb.look("merge")
    await thumb.tap(need("ready to merge"), "Merge")

    await expect(need("as committed?")).to_be_visible()
    assert await asyncio.to_thread(road.shop.on_main, "cart.py") == RENAMED
    await thumb.look("merged")
    await thumb.tap(need("as committed?"), "Confirm")
    await thumb.tap(need("waits to be checked"), "Mark as integrated")
    await expect(main).to_contain_text("Nothing needs you.")
    await expect(page).to_have_title("Now · Patchbay")
    await thumb.look("done")
