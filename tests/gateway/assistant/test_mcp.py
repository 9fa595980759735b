"""`/mcp` with the official client, and the tokens that open it."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from bindings.store import Store
from gateway.sessions.access import Access
from gateway.sessions.history import History
from gateway.state.tokens import Tokens
from tests.support.gateway import eventually

CHANGES = {
    "project": "15 status specified",
    "project_new": "Another",
    "idea": "Yet another",
    "draft": "15",
    "amend": "15 shorter",
    "builder_start": "13",
    "builder_add": "web 12",
    "builder_sync": "12",
    "builder_stop": "12",
    "builder_cleanup": "12",
    "to": "12 hello",
    "orchestrator": "hello",
    "reconcile": "",
    "schedule": "digest daily 9:00",
    **{f"schedule_{verb}": "1" for verb in ("pause", "resume", "run", "delete")},
}
READS = {"projects", "builders", "changes", "diff", "history", "status", "cost", "digest", "needs", "schedule_list"}


async def patchbay(gateway, *arguments):
    command = [sys.executable, "-m", "gateway", *arguments, "--config", gateway.config]
    return await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)


@asynccontextmanager
async def connected(gateway, token):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{gateway.url}/mcp", http_client=http)) as client,
    ):
        yield client


async def test_every_tool_either_reads_or_only_asks(gateway, terminal, site):
    await terminal.ask("!builder start 12 --idle")
    await terminal.ask("!schedule digest weekdays 9:00")
    (site.builders / "by-hand").mkdir()

    async def state():
        stored = [await gateway.parts[Store].redis.hgetall(key) for key in ("builders", "schedules", "seats")]
        return stored, site.list_changes(), sorted(site.builders.glob("*/*")), await gateway.parts[History].ended()

    before, (token, _) = await state(), await gateway.parts[Tokens].create("sam", "mcp")
    async with connected(gateway, token) as client:
        hints = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
        assert set(hints) >= set(CHANGES)
        assert {name for name in hints if hints[name]} == READS
        for name, arguments in CHANGES.items():
            said = (await client.call_tool(name, {"arguments": arguments})).content[0].text
            assert said.startswith("Nothing has changed yet"), (name, said)
            await terminal.open_request()
            await terminal.ask("!deny")
            await eventually(lambda: not any(card.live for card in terminal.cards()))
        for name in READS:
            arguments = {"arguments": "12"} if name in ("changes", "diff", "history") else {}
            assert not (await client.call_tool(name, arguments)).is_error, name
        assert (await client.call_tool("projects", {"filter": "x"})).is_error
        for name in ("allow", "budget_more"):
            with pytest.raises(MCPError, match="There is no tool"):
                await client.call_tool(name)
    assert await state() == before


async def test_a_token_acts_as_its_person_only_at_mcp_until_revoked(make_gateway):
    gateway = make_gateway()
    token = (await patchbay(gateway, "token", "create", "Mia", "--label", "OpenClaw")).stdout.strip()
    await gateway.start_here()
    editor = (await patchbay(gateway, "token", "create", "mia", "--api")).stdout.strip()
    assert "The people are" in (await patchbay(gateway, "token", "create", "eve")).stderr

    async def status(path, token, method="POST", **options):
        return (await gateway.call(method, path, headers={"Authorization": f"Bearer {token}"}, **options)).status_code

    async with connected(gateway, token) as client:
        refusal = await client.call_tool("builder_start", {"arguments": "12"})
        assert refusal.is_error and "Only an owner" in refusal.content[0].text
    assert [await status("/api/v1/commands", each, "GET") for each in (token, editor)] == [401, 200]
    assert [await status("/mcp", token, content=body) for body in ("{", "[]", b"\xff", "[" * 9000)] == [400] * 4
    assert await status("/mcp", token, "GET") == 405
    for key in await gateway.parts[Store].redis.keys("token:*"):
        assert token not in key + await gateway.parts[Store].redis.get(key)

    listed = (await patchbay(gateway, "token", "list")).stdout
    assert "mia  OpenClaw" in listed and token not in listed
    assert (await patchbay(gateway, "token", "revoke", listed.split()[0])).returncode == 0
    assert await status("/mcp", token, json={"jsonrpc": "2.0", "id": 1, "method": "ping"}) == 401


async def test_confirm_checks_the_rights_again(gateway, dm, site):
    await dm.ask("!whoami")
    token, _ = await gateway.parts[Tokens].create("sam", "mcp")
    async with connected(gateway, token) as client:
        await client.call_tool("project_new", {"arguments": "Sneaky"})
    asked, people = await dm.shows("Add the project **Sneaky**"), gateway.parts[Access].people
    people["sam"] = people["sam"].but(role="member")
    await dm.press(asked, "Confirm")
    await dm.shows("Only an owner")
    assert site.list_changes() == []
