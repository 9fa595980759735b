"""Signing in, and who is kept out."""

import asyncio
import re

from click.testing import CliRunner

from gateway.cli.main import main
from gateway.sessions.links import OwnAddress
from gateway.state.tokens import KEEP_BROWSERS, KEEP_LINKS, MAX_BROWSERS, Tokens
from tests.support.memory import THERE

PUBLIC = {"port": 0, "public_url": "https://bay.example/team/"}
MESSAGES = "/api/v1/conversations/dashboard/messages"


async def test_a_link_works_once_and_its_sign_in_holds_on_every_replica(start, browser, store, tmp_path):
    first, second = await start(), await start(state_dir=tmp_path / "second")
    code, one, other = await first.parts[Tokens].create_link("sam"), await browser(first), await browser(second)
    [stored] = await store.redis.keys("link:*")
    assert code not in stored and 0 < await store.redis.ttl(stored) <= KEEP_LINKS
    assert await one.status(Authorization=f"Bearer {code}") == 401

    assert await one.sign_in(code) == 200
    assert await other.sign_in(code) == 400
    assert await other.sign_in(await first.parts[Tokens].create_link("nobody")) == 400
    assert (one.cookie["httponly"], one.cookie["samesite"], one.cookie["secure"]) == (True, "Strict", "")
    assert 0 < await store.redis.ttl(*await store.redis.keys("token:*")) <= KEEP_BROWSERS

    one.url, host = (
        second.parts[OwnAddress].url,
        first.parts[OwnAddress].url.removeprefix("http://"),
    )  # as behind one load balancer
    assert await one.status(Host=host) == 200
    async with one.http.get(f"{first.parts[OwnAddress].url}/api/v1/events", headers=one.headers) as stream:
        assert await one.status("/sign-out", "POST", Host=host) == 204
        await first.say("!status")
        await stream.read()  # it ends
    assert await one.status(Host=host) == 401


async def test_only_our_own_page_can_use_a_sign_in(start, browser):
    memory = await start(http=PUBLIC)
    sam = await browser(memory, "sam")
    refused = [
        (401, {"X_Patchbay_Key": None}),
        (401, {"X_Patchbay_Key": ""}),
        (401, {"Cookie": None}),
        (403, {"Origin": "https://other.example"}),
        (403, {"Origin": "http://127.0.0.1:1"}),
        (403, {"Origin": "null"}),
        (403, {"Sec_Fetch_Site": "same-site"}),
        (403, {"Host": "other.example"}),
    ]
    for status, changes in refused:
        assert await sam.status(MESSAGES, "POST", **changes) == status, changes
    await memory.drained()
    assert not memory.agent.prompts
    assert await sam.status(MESSAGES, "OPTIONS", Origin="https://other.example") == 405
    assert await sam.status("/mcp", "POST") == 401
    assert await sam.status(MESSAGES, "POST", Origin=sam.url, Sec_Fetch_Site="same-origin") == 202

    code, phone = await memory.parts[Tokens].create_link("sam"), await browser(memory)
    assert await phone.sign_in(code, Origin="https://other.example") == 403
    assert await phone.sign_in(code, Host="bay.example", Origin="https://bay.example") == 200
    assert phone.cookie["secure"]


async def test_the_host_check_is_for_browsers_alone(start, browser):
    memory = await start(http=PUBLIC)
    anyone, (token, _) = await browser(memory), await memory.parts[Tokens].create("sam", "api")
    service = {"Host": "patchbay.patchbay.svc:8470", "Authorization": f"Bearer {token}"}
    for path in ("/healthz", "/readyz", "/metrics", "/api/v1/overview"):
        assert await anyone.status(path, **service) == 200
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    async with anyone.http.post(f"{anyone.url}/mcp", json=notification, headers=service) as response:
        assert response.status == 202
    for host in (service["Host"], "localhost.other.example", "[bad"):
        assert await anyone.status("/", Host=host) in (400, 403)
    for host in ("BAY.example", "localhost:9000", "[::1]:8470", "192.168.1.5"):
        assert await anyone.status("/", Host=host) == 200
    policy = anyone.response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    for path in ("/dashboard/..%2Froutes.py", "/dashboard/missing.js"):
        assert await anyone.status(path) == 404


async def test_a_person_has_few_sign_ins_and_can_end_them_all_from_chat(start, browser):
    memory = await start(http=PUBLIC)
    sam, (oldest, *others) = await browser(memory, "sam"), [await browser(memory, "mia") for _ in range(MAX_BROWSERS)]
    assert "direct message" in await memory.ask("!dashboard", sender="mia")
    said = await memory.ask("!dashboard", THERE, sender="mia", direct=True)
    newest = await browser(memory)
    assert await newest.sign_in(re.search(r"<https://bay\.example/team/#sign-in=(\w+)>", said)[1]) == 200
    assert [await each.status() for each in (oldest, others[0], newest)] == [401, 200, 200]
    assert f"{MAX_BROWSERS} browsers" in await memory.ask("!dashboard Sign out", sender="mia")
    assert [await each.status() for each in (sam, others[0], newest)] == [200, 401, 401]


async def test_the_command_line_prints_a_link(start, browser, shared_redis, tmp_path):
    config = tmp_path / "patchbay.toml"
    config.write_text(f'state_dir = "{tmp_path}"\nredis_url = "{shared_redis.url}"\n[people.mia]\nrole = "member"\n')

    async def run(*arguments):
        return await asyncio.to_thread(CliRunner().invoke, main, ["dashboard", *arguments, "--config", str(config)])

    assert "not running" in (await run("--print")).output
    memory = await start()
    assert "Nobody" in (await run("zed")).output
    base, _, code = (await run(" Mia")).stdout.strip().partition("/#sign-in=")
    assert base == memory.parts[OwnAddress].url
    assert await (await browser(memory)).sign_in(code) == 200
    assert [grant.person for grant in await memory.parts[Tokens].all()] == ["mia"]
