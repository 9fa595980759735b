import asyncio
import os
from types import SimpleNamespace

import pytest
from playwright.async_api import async_playwright

from gateway.contracts.settings import Section
from gateway.toolkit.programs import require
from tests.support.browser import CHROMIUM_SWITCHES, PATIENCE, SCREENSHOTS, CodeServer, Editor
from tests.support.browser_dashboard import DESK, Dashboard
from tests.support.browser_programs import CHROMIUM
from tests.support.gateway import Gateway
from tests.support.memory import Memory
from tests.support.model import ScriptedModel, bash
from tests.support.road import CHECK, Shop, play

CAP = ["edit", {"filePath": "ai-dev/retry.py", "oldString": "2**attempt", "newString": "min(2**attempt, 60)"}]
SCRIPTS = {
    "cap": [{"tools": [bash("rm -rf build")]}, {"tools": [CAP]}, {"text": "The wait is capped at 60 s."}],
    "backoff": [
        {"tools": [["read", {"filePath": "ai-dev/retry.py"}], bash("python3 -B ai-dev/check.py")]},
        {"tools": [CAP]},
        {"gate": "backoff", "tools": [bash("python3 -B ai-dev/check.py")]},
        {"text": "The wait in `retry.py` doubled without end. It is now **capped at 60 s**, and the check passes."},
    ],
    "train": [{"text": "Safe travels. I will keep going."}],
}


def pytest_collection_modifyitems(items):
    """Each of these is a long story, which a busy machine can stretch beyond the usual limit."""
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker(pytest.mark.timeout(400))


@pytest.fixture(scope="session")
def model():
    model = ScriptedModel(SCRIPTS, default=play).start()
    yield model
    model.close()


@pytest.fixture(scope="session")
def code_server(tmp_path_factory):
    server = CodeServer(tmp_path_factory.mktemp("code-server"))
    try:
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            yield runner.run(server.start())
    finally:
        server.stop()


@pytest.fixture
async def road(make_gateway, gitea, tmp_path):
    """A `gateway` whose workspace, at `root`, has no project yet and one repository, `shop`. See support/road.py."""
    shop = Shop(gitea, tmp_path)
    root = shop.make_workspace(tmp_path / "work")
    settings = {"gitea": gitea.settings, "projects": {"check_pulls_every": 1}, "repos": {"shop": {"check": CHECK}}}
    gateway = await make_gateway(workspace=str(root), slack=None, **settings).start_here()
    return SimpleNamespace(gateway=gateway, root=root, shop=shop)


@pytest.fixture
def offered():
    """What the adapter of `in_memory` has besides its agent."""
    return {}


@pytest.fixture
async def in_memory(tmp_path, offered):
    """A gateway, and the adapter in memory that is its only one."""
    memory = Memory(**offered)
    gateway = Gateway(
        tmp_path / "gateway", workspace=str(tmp_path), people={"sam": {"role": "owner"}}, default_agent="memory"
    )
    await gateway.start_here({"memory": (memory.adapter, Section())})
    yield gateway, memory
    await gateway.close()


@pytest.fixture
async def chromium():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=require(CHROMIUM), args=CHROMIUM_SWITCHES, chromium_sandbox=False
        )
        yield browser
        await browser.close()


@pytest.fixture
async def open_editor(code_server, chromium, request):
    """Opens a window on a folder, connected to that gateway if there is one. Other arguments are our settings."""
    editors = []

    async def open_editor(gateway, folder, **settings):
        settings |= {"stateDir": os.fspath(gateway.state_dir)} if gateway else {}
        code_server.configure({f"patchbay.{name}": value for name, value in settings.items()})
        page = await chromium.new_page(viewport={"width": 1280, "height": 760})
        page.set_default_timeout(PATIENCE)
        editors.append(editor := Editor(page))
        await page.goto(f"{code_server.url}/?folder={folder}")
        await editor.status.wait_for()
        if gateway:
            await editor.connected()
        return editor

    yield open_editor
    for editor in editors:
        await editor.screenshot(f"end-of-{request.node.name}")


@pytest.fixture
async def open_dashboard(chromium, request):
    """Opens an address in a browser of its own. None may break the page's policy, throw, or call another site."""
    dashboards = []

    async def open_dashboard(url, **options):
        context = await chromium.new_context(viewport=DESK, locale="en-GB", **options)
        context.set_default_timeout(PATIENCE)
        dashboards.append(dashboard := Dashboard(await context.new_page(), url))
        await dashboard.page.goto(url)
        return dashboard

    yield open_dashboard
    for number, dashboard in enumerate(dashboards):
        await dashboard.page.screenshot(path=SCREENSHOTS / f"end-of-{request.node.name}-{number}.png")
    assert [fault for dashboard in dashboards for fault in dashboard.faults] == []
