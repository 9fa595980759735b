"""Real code-server with the extension, in Chromium. The selectors are those of the pinned version."""

import json
import os
import re
import shlex
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from playwright.async_api import TimeoutError as PlaywrightTimeout
from playwright.async_api import expect

from gateway.toolkit.programs import require
from tests.support.browser_programs import CODE_SERVER
from tests.support.gateway import eventually

VSIX = Path(__file__).parents[2] / "dist/patchbay.vsix"
SCREENSHOTS = Path(__file__).parents[2] / "build/screenshots"
PATIENCE = 90_000
SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoUpdate": False,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "workbench.enableExperiments": False,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
    "workbench.reduceMotion": "on",
    "workbench.colorTheme": "Default Light Modern",
    "comments.openView": "never",
    "editor.minimap.enabled": False,
    "git.enabled": False,
    "remote.autoForwardPorts": False,
}
SWITCHES = (
    "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check --disable-proxy "
    "--disable-workspace-trust --disable-getting-started-override"
)
CHROMIUM_SWITCHES = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=PATIENCE)


class CodeServer:
    def __init__(self, folder, environment=None):
        self.folder, program = Path(folder), require(CODE_SERVER)
        self._command = [program, "--user-data-dir", folder / "data", "--extensions-dir", folder / "extensions"]
        # Its launcher runs the first `node` on PATH. The empty gallery keeps it from calling out.
        path = f"{program.parent}:{os.defpath}"
        self._environment = {"PATH": path, "HOME": str(folder), "EXTENSIONS_GALLERY": "{}"} | (environment or {})
        variables = [f"{name}={value}" for name, value in self._environment.items()]
        self.shell_line = shlex.join(map(str, ["env", "-i", *variables, *self._command]))
        self._process = self.url = None

    async def start(self, package=VSIX):
        if package:
            assert package.exists(), "Build the extension first, with `make extension`."
            subprocess.run([*self._command, "--install-extension", package], env=self._environment, check=True)
        log = self.folder / "code-server.log"
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                [*self._command, *SWITCHES.split()],
                env=self._environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.url = (await eventually(lambda: re.search(r"listening on (http://[\d.:]+)", log.read_text())))[1]
        return self

    def configure(self, settings):
        """The person's settings, and those of this machine."""
        for place, values in (("User", SETTINGS | settings), ("Machine", settings)):
            (self.folder / "data" / place).mkdir(parents=True, exist_ok=True)
            (self.folder / "data" / place / "settings.json").write_text(json.dumps(values))

    def stop(self):
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


class Editor:
    """One window, as a person uses it."""

    def __init__(self, page):
        self.page = page
        self.status = page.locator('[id="patchbay.patchbay.status"]')
        self.reply = page.locator(".interactive-response").last
        self.diff = page.locator(".monaco-diff-editor:visible").first
        self.dialog = page.locator(".monaco-dialog-box")
        self.panel = page.frame_locator("iframe.webview.ready").last.frame_locator("#active-frame")
        self._new_thread = page.locator(".review-widget", has_text="Start discussion")
        self._input = page.locator(".quick-input-box input")

    async def connected(self):
        await expect(self.status).to_have_text(re.compile(r"^\s*(Patchbay|\d.*)\s*$"))

    async def command(self, title):
        await self.page.keyboard.press("F1")
        await self._input.fill(f">{title}")
        await self.pick(title)

    async def open_file(self, path):
        name = Path(path).name
        await self.page.keyboard.press("F1")
        await self._input.fill(str(path))
        await self.pick(name)
        await expect(self.page.locator(".tab.active", has_text=name, has_not_text="(changes)")).to_be_visible()
        # It takes the focus last, and would get the next keys.
        await expect(self.page.locator(".editor-instance .monaco-editor.focused")).to_be_visible()

    async def close_all(self):
        await self.command("View: Close All Editors")
        await expect(self.page.locator(".tab")).to_have_count(0)

    async def pick(self, text):
        await self.page.locator(".quick-input-list .monaco-list-row:visible", has_text=text).first.click()

    async def enter(self, title, text):
        """Fill in the input box that has this title."""
        await expect(self.page.locator(".quick-input-title:visible")).to_contain_text(title)
        await self._input.fill(text)
        await self._input.press("Enter")

    async def chat(self, text):
        await expect(self.page.locator(".chat-input-toolbars")).to_contain_text("Patchbay")
        box = self.page.locator(".interactive-input-part .monaco-editor")
        await box.click()
        await self.page.keyboard.press("Control+A")
        await self.page.keyboard.insert_text(f"@patchbay {text} ")
        await expect(
            box.locator("[class*=ced-chat-session-text], [class*=TextEditorDecorationType]").first
        ).to_be_visible()
        # Enter could accept a completion instead.
        await self.page.locator('.chat-execute-toolbar a[aria-label^="Send"]:not(.disabled)').click()
        await expect(self.page.locator(".interactive-request").last).to_contain_text(text)

    async def write_in_panel(self, text):
        await expect(self.panel.locator("header strong")).to_be_visible()
        await self.panel.locator("textarea").fill(text)
        await self.panel.locator("textarea").press("Enter")

    def button(self, label, within=None):
        return (within or self.page).locator(".monaco-button").get_by_text(label, exact=True).last

    def toast(self, text):
        return self.page.locator(".notification-toast", has_text=text)

    async def show_only(self, *titles):
        """Open the side bar with these panes unfolded, so that their rows are all drawn."""
        headers = self.page.locator(".part.sidebar .pane-header")
        if not await headers.filter(has_text="Inbox").is_visible():
            await self.page.locator(".activitybar").get_by_role("tab", name="Patchbay").click()
        for title in titles:
            await expect(headers.filter(has_text=title)).to_be_visible()
        for header in await headers.all():
            wanted = await header.locator(".title").text_content() in titles
            if wanted != (await header.get_attribute("aria-expanded") == "true"):
                await header.locator(".title").click()

    def row(self, text):
        """One that wraps has all of its text only in its name."""
        bar = self.page.locator(".part.sidebar")
        return bar.get_by_role("treeitem").filter(has_text=text).or_(bar.get_by_role("treeitem", name=text)).first

    async def unfold(self, text):
        if await self.row(text).get_attribute("aria-expanded") != "true":
            await self.row(text).locator(".monaco-tl-twistie").click()

    async def act(self, text, label):
        """Choose one of a row's actions. VS Code drops a click that comes while it redraws the tree."""
        for _ in range(10):
            with suppress(PlaywrightTimeout):
                await self.row(text).hover()
                await self.row(text).locator('[aria-label^="Actions"]').click(timeout=3000)
                await self._input.wait_for(timeout=3000)
                break
        await self.pick(label)

    async def comment(self, line, text, more_lines=0):
        await self.start_comment(line, text, more_lines)
        await self.add_comment(text)

    async def start_comment(self, line, text, more_lines=0):
        """On the line with these words, on the new side of the open diff."""
        side = self.diff.locator(".editor.modified")
        # The command is offered only if the line could take a comment when the cursor moved there.
        await expect(side.locator(".comment-range-glyph").first).to_be_attached()
        await side.locator(".view-lines:not(.line-delete) > .view-line", has_text=line).first.click()
        for _ in range(more_lines):
            await self.page.keyboard.press("Shift+ArrowDown")
        await self.command("Comments: Add Comment on Current Selection")
        await self._new_thread.locator(".comment-form .monaco-editor:visible").click()
        await self.page.keyboard.insert_text(text)

    async def add_comment(self, text):
        await self.button("Add to Review", self._new_thread).click()
        await expect(self.page.locator(".review-widget .comment-body", has_text=text)).to_be_visible()

    async def send_review(self, summary=""):
        await self.page.locator('[id="patchbay.patchbay.review"]').click()
        await self.enter("Send", summary)

    async def screenshot(self, name):
        await self.page.mouse.move(200, 10)
        await self.page.screenshot(path=SCREENSHOTS / f"{name}.png")
