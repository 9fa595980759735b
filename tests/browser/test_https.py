"""The dashboard behind real nginx and HTTPS, as deploy/nginx/patchbay.conf sets it up. The agent lives in memory."""

import random

import pytest
from playwright.async_api import expect

from gateway.contracts.requests import Ask
from gateway.contracts.settings import Section
from tests.browser.test_dashboard import link_for
from tests.support.gateway import Gateway, eventually
from tests.support.memory import Memory
from tests.support.nginx import NAME, Nginx


@pytest.fixture(params=["", "/bay"], ids=["at-the-root", "under-a-path"])
def prefix(request):
    return request.param


@pytest.fixture
async def published(tmp_path, prefix):
    nginx, memory = Nginx(tmp_path / "nginx", prefix), Memory()
    settings = {"people": {"sam": {"role": "owner"}}, "http": {"port": 0, "public_url": nginx.public_url}}
    gateway = Gateway(tmp_path / "gateway", workspace=str(tmp_path), default_agent="memory", **settings)
    try:
        await gateway.start_here({"memory": (memory.adapter, Section())})
        yield await nginx.start(gateway.url), gateway, memory.agent
    finally:
        nginx.close()
        await gateway.close()


async def test_signing_in_working_and_signing_out(published, prefix, open_dashboard, tmp_path):
    nginx, gateway, agent = published
    link = await link_for(gateway, "--print")
    assert link.startswith(f"{nginx.public_url}/#sign-in=")
    desk = await open_dashboard(link, ignore_https_errors=True)
    page = desk.page
    await desk.sign_in()
    [cookie] = await page.context.cookies()
    wanted = {"domain": NAME, "path": prefix or "/", "secure": True, "httpOnly": True, "sameSite": "Strict"}
    assert cookie.items() >= wanted.items()

    # Three times what nginx takes by default.
    photo = random.randbytes(3 * 2**20)
    await desk.go("Chat")
    await desk.attach(tmp_path / "photo.bin", photo)
    await desk.say("wait")
    await eventually(lambda: agent.files)
    assert agent.files == {"photo.bin": photo}

    # Nothing asks for these while the page is in sight: only the stream brings them, so it is not held back.
    await desk.go("Now")
    agent.ask(Ask(id="1", kind="permission", title="run a command", targets=("make deploy",)))
    await expect(page).to_have_title("(1) Now · Patchbay")
    await desk.button("Allow").click()
    [(_, decision)] = await eventually(lambda: agent.decisions)
    assert decision.accepted
    await expect(page).to_have_title("Now · Patchbay")
    assert "/events" not in nginx.access_log  # which has a request once it has ended

    await desk.go("Chat")
    await desk.attach(tmp_path / "film.bin", bytes(17 * 2**20))
    await desk.say("And this")
    await expect(desk.replies).to_contain_text("too large for the proxy")
    await expect(page.get_by_role("textbox")).to_have_value("And this")

    overview, ours = f"{prefix}/api/v1/overview", {"Cookie": f"{cookie['name']}={cookie['value']}"}
    assert await nginx.status(overview, **ours) == 401
    ours["X-Patchbay-Key"] = await page.evaluate("localStorage.getItem(`patchbay key ${location.pathname}`)")
    assert await nginx.status(overview, **ours, Origin=nginx.origin) == 200
    assert await nginx.status(overview, **ours, Origin="https://other.example") == 403
    assert await nginx.status(overview, **ours, Sec_Fetch_Site="same-site") == 403
    assert await nginx.status(f"{prefix}/", Host="other.example") == 403

    assert (await gateway.call("GET", "/metrics")).status_code == 200
    for path in ("metrics", "readyz", "mcp", "api/v1/../../metrics", "dashboard/%2e%2e/metrics"):
        assert await nginx.status(f"{prefix}/{path}", **ours) == 404, path
    assert link.partition("=")[2] not in nginx.access_log

    await desk.button("Sign out").click()
    await expect(desk.main).to_contain_text("You are signed out")
    assert await page.context.cookies() == []
    assert await nginx.status(overview, **ours) == 401
