"""What the browser tests of OxygenHub, Spectra and Oz share."""

from contextlib import asynccontextmanager

from playwright.async_api import expect

from gateway.contracts.settings import Section
from tests.support.gateway import Gateway
from tests.support.memory import Memory


@asynccontextmanager
async def gateway_with(folder, **services):
    """Each service is an adapter and its settings. The agent lives in memory."""
    (workspace := folder / "workspace").mkdir(exist_ok=True)
    gateway = Gateway(
        folder / "gateway", workspace=str(workspace), people={"sam": {"role": "owner"}}, default_agent="memory"
    )
    adapters = {name: (adapter, adapter.settings(**section)) for name, (adapter, section) in services.items()}
    await gateway.start_here({"memory": (Memory().adapter, Section())} | adapters)
    try:
        yield gateway, workspace
    finally:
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
