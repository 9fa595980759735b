"""The dashboard in Chromium, as a person uses it."""

from urllib.parse import urlsplit

from playwright.async_api import expect

from tests.support.browser import SCREENSHOTS

DESK, PHONE = {"width": 1180, "height": 740}, {"width": 375, "height": 740}


class Dashboard:
    def __init__(self, page, url):
        self.page, self.main, self.faults = page, page.get_by_role("main"), []
        self.dialog, self.replies = page.get_by_role("dialog"), page.get_by_label("Replies")
        ours = urlsplit(url).netloc
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", lambda line: "Failed to load resource" in line.text or self.faults.append(line.text))
        page.on("request", lambda sent: urlsplit(sent.url).netloc == ours or self.faults.append(sent.url))

    def button(self, label):
        return self.page.get_by_role("button", name=label, exact=True)

    def section(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def row(self, text):
        return self.main.locator(".row", has_text=text).last

    def need(self, text):
        """On the page Now."""
        return self.section("Needs you").get_by_role("article").filter(has_text=text)

    async def sign_in(self):
        await expect(self.button("Sign in")).to_be_focused()
        await self.page.keyboard.press("Enter")
        await expect(self.button("Sign out")).to_be_visible()

    async def go(self, name):
        await self.page.get_by_role("navigation").get_by_role("link", name=name).click()
        await expect(self.page.get_by_role("heading", level=1)).to_have_text(name)

    async def say(self, text):
        """On the Chat page."""
        box = self.page.get_by_role("textbox")
        await box.fill(text)
        async with self.page.expect_response("**/messages"):
            await box.press("Enter")

    async def attach(self, path, content):
        path.write_bytes(content)
        async with self.page.expect_file_chooser() as choosing:
            await self.button("Attach files").click()
        await (await choosing.value).set_files(path)
        await expect(self.page.get_by_label("Attached files")).to_contain_text(path.name)

    async def act(self, text, label):
        """Choose one of a row's actions."""
        await self.row(text).get_by_role("button", name="Actions for").click()
        await self.row(text).get_by_role("button", name=label, exact=True).click()

    async def tab_to(self, target):
        await expect(target).to_be_visible()
        for _ in range(40):
            await self.page.keyboard.press("Tab")
            if await target.evaluate("element => element === document.activeElement"):
                return
        raise AssertionError(f"The keyboard does not reach {target}.")

    async def look(self, name):
        """Nothing may run off a phone's side. Screenshots are kept at both widths, light and dark."""
        await expect(self.page.locator(".loading")).to_have_count(0)
        for width, size in (("phone", PHONE), ("desk", DESK)):
            await self.page.set_viewport_size(size)
            assert await self.page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
            for scheme in ("dark", "light"):
                await self.page.emulate_media(color_scheme=scheme)
                await self.page.screenshot(path=SCREENSHOTS / f"dashboard-{name}-{width}-{scheme}.png", full_page=True)
