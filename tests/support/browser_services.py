"""What the browser tests of OxygenHub, Spectra and Oz share."""

import re
from contextlib import suppress

import pytest
from playwright.async_api import TimeoutError as PlaywrightTimeout
from playwright.async_api import expect

from gateway.contracts.settings import Section
from tests.support.gateway import Gateway
from tests.support.memory import Memory


@pytest.fixture
async def open_with(tmp_path, workspace, open_editor):
    """Opens a window on a gateway that has that one service. Its agent lives in memory."""
    people = {"sam": {"role": "owner"}}
    gateway = Gateway(tmp_path / "gateway", workspace=str(workspace), people=people, default_agent="memory")
    editors = []

    async def open_with(name, adapter, section):
        service = {name.lower(): (adapter, adapter.settings(**section))}
        await gateway.start_here({"memory": (Memory().adapter, Section())} | service)
        editors.append(editor := await open_editor(gateway, workspace))
        await editor.show_only(name)
        return editor

    yield open_with
    for editor in editors:
        await editor.screenshot(f"before-closing-{tmp_path.name}")
    await gateway.close()


async def unfold(editor, *rows, wanted="true"):
    for text in rows:
        row = editor.row(text)
        await expect(row).to_be_visible()
        await _click_until(
            row.locator(".monaco-tl-twistie"), row.and_(editor.page.locator(f"[aria-expanded={wanted}]"))
        )


async def fold(editor, *rows):
    """A tree draws only the rows that are in sight."""
    await unfold(editor, *rows, wanted="false")


async def click_row(editor, text, until):
    await _click_until(editor.row(text), until)


async def open_row(editor, text, showing):
    """Gives the line of its document that has those words."""
    line = editor.page.locator(".view-line", has_text=re.compile(showing.replace(" ", r"\s"))).first
    await click_row(editor, text, line)
    return line


async def answer_row(editor, text, caption, words):
    """A view's own button, which a tree shows as a row, and which asks for words."""
    await click_row(editor, text, editor.page.locator(".quick-input-title:visible", has_text=caption))
    await editor.enter(caption, words)


async def confirm_once(editor, question):
    """A second dialog would keep what the test waits for next from happening."""
    await expect(editor.dialog).to_contain_text(question)
    await editor.dialog.locator(".monaco-button:not(.secondary)").click()


async def _click_until(target, result):
    """VS Code drops a click that comes while it redraws the tree."""
    for _ in range(10):
        if await result.is_visible():
            return
        with suppress(PlaywrightTimeout):
            await target.click(timeout=5000)
            await result.wait_for(timeout=5000)
    await expect(result).to_be_visible()
