"""What the browser tests of OxygenHub, Spectra and Oz share."""

import pytest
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


async def unfold(editor, *rows):
    for row in rows:
        await editor.unfold(row)


async def fold(editor, *rows):
    """A tree draws only the rows that are in sight."""
    for row in rows:
        await editor.row(row).locator(".monaco-tl-twistie").click()
        await expect(editor.row(row)).to_have_attribute("aria-expanded", "false")


async def press_row(editor, label):
    """One of a view's own buttons, which a tree shows as a row."""
    await editor.row(label).click()


async def confirm_once(editor, question):
    """A second dialog would keep what the test waits for next from happening."""
    await expect(editor.dialog).to_contain_text(question)
    await editor.dialog.locator(".monaco-button:not(.secondary)").click()
