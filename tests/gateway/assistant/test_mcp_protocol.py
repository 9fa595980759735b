"""`/mcp` in each revision of the protocol, held to the official package's client and schemas."""

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.inbound import encode_header_value
from mcp_types.methods import validate_server_result

from gateway.sessions.links import OwnAddress
from gateway.sessions.requests.store import RequestStore
from gateway.state.tokens import Tokens

NEWEST, OLDER = "2026-07-28", ["2025-11-25", "2025-06-18", "2025-03-26"]
VERSION, CAPABILITIES = "io.modelcontextprotocol/protocolVersion", "io.modelcontextprotocol/clientCapabilities"
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.fixture
async def memory(start):
    return await start(http={"port": 0, "public_url": "https://bay.example/team/"})


@pytest.fixture
async def http(memory):
    token, _ = await memory.parts[Tokens].create("sam", "mcp")
    url, headers = memory.parts[OwnAddress].url, {"Authorization": f"Bearer {token}"}
    async with httpx2.AsyncClient(base_url=url, headers=headers, trust_env=False, verify=False) as http:
        yield http


async def stateless(http, method, headers=(), meta=(), **params):
    """A well-formed request, but for these headers and this `_meta`. None leaves one out."""
    headers = {"MCP-Protocol-Version": NEWEST, "Mcp-Method": method, "Mcp-Name": params.get("name")} | dict(headers)
    meta = {VERSION: NEWEST, CAPABILITIES: {}} | dict(meta)
    params["_meta"] = {key: value for key, value in meta.items() if value is not None}
    body = PING | {"method": method, "params": params}
    return await http.post("/mcp", json=body, headers={key: value for key, value in headers.items() if value})


def failure(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.parametrize(("mode", "agreed"), [("auto", NEWEST), (NEWEST, NEWEST), ("legacy", OLDER[0])])
async def test_the_official_client_lists_and_calls_tools(memory, http, mode, agreed):
    await memory.ask("!whoami")
    async with Client(streamable_http_client(str(http.base_url.join("/mcp")), http_client=http), mode=mode) as client:
        assert client.protocol_version == agreed
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert (hints["schedule_list"].read_only_hint, hints["schedule_list"].destructive_hint) == (True, False)
        assert (hints["schedule_delete"].read_only_hint, hints["schedule_delete"].destructive_hint) == (False, True)

        asked = await client.call_tool("schedule", {"arguments": "digest daily 9am"})
        assert asked.content[0].text.startswith("Nothing has changed yet")
        assert (await client.call_tool("schedule_pause", {"arguments": "99"})).is_error
        with pytest.raises(MCPError, match="There is no tool allöw") as unknown:
            await client.call_tool("allöw")
    assert unknown.value.code == -32602


async def test_results_have_all_that_the_newest_schema_requires(http):
    results = {}
    for method, params in {"server/discover": {}, "tools/list": {}, "tools/call": {"name": "schedule_list"}}.items():
        results[method] = result = (await stateless(http, method, **params)).json()["result"]
        validate_server_result(method, NEWEST, result)
        assert result["resultType"] == "complete"
        assert result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "patchbay"
    assert results["server/discover"]["supportedVersions"] == [NEWEST, *OLDER]
    assert results["tools/list"]["cacheScope"] == "private"


async def test_a_handshake_agrees_on_a_revision_that_has_one(http):
    for wanted, agreed in [*zip(OLDER, OLDER, strict=True), (NEWEST, OLDER[0]), ("2024-11-05", OLDER[0])]:
        hello = await http.post("/mcp", json=PING | {"method": "initialize", "params": {"protocolVersion": wanted}})
        validate_server_result("initialize", agreed, hello.json()["result"])
        assert hello.json()["result"]["protocolVersion"] == agreed
        for headers in ({"MCP-Protocol-Version": agreed}, {}):
            listed = await http.post("/mcp", json=PING | {"method": "tools/list"}, headers=headers)
            validate_server_result("tools/list", agreed, listed.json()["result"])


async def test_an_unknown_revision_is_refused_with_the_known_ones(http):
    for revision in ("2099-01-01", "2024-11-05", "latest"):
        header = {"MCP-Protocol-Version": revision}
        for response in (
            await stateless(http, "tools/list", header, {VERSION: revision}),
            await http.post("/mcp", json=PING, headers=header),
            await http.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"}, headers=header),
        ):
            assert failure(response) == (400, -32022)
            assert response.json()["error"]["data"] == {"supported": [NEWEST, *OLDER], "requested": revision}


async def test_a_call_whose_headers_and_body_disagree_is_not_run(memory, http):
    await memory.ask("!whoami")
    call = {"name": "schedule", "arguments": {"arguments": "digest daily 9am"}}
    for header, values in {
        "MCP-Protocol-Version": (None, OLDER[0]),
        "Mcp-Method": (None, "tools/list", "Tools/Call"),
        "Mcp-Name": (None, "status", "=?base64?!?=", encode_header_value(" schedule")),
    }.items():
        for value in values:
            assert failure(await stateless(http, "tools/call", {header: value}, **call)) == (400, -32020), value
    for meta in ({VERSION: None}, {CAPABILITIES: None}, {CAPABILITIES: []}):
        assert failure(await stateless(http, "tools/call", meta=meta, **call)) == (400, -32602)
    twice = [("MCP-Protocol-Version", each) for each in OLDER[:2]]
    assert failure(await http.post("/mcp", json=PING, headers=twice)) == (400, -32020)
    assert await memory.parts[RequestStore].waiting() == []

    assert (await stateless(http, "tools/call", {"Mcp-Name": "=?base64?c2NoZWR1bGU=?="}, **call)).is_success
    assert len(await memory.parts[RequestStore].waiting()) == 1


async def test_each_revision_has_only_its_own_methods(http):
    for method in ("ping", "initialize", "prompts/list"):
        assert failure(await stateless(http, method)) == (404, -32601)
    assert failure(await http.post("/mcp", json=PING | {"method": "server/discover"})) == (200, -32601)


async def test_what_is_not_json_rpc_is_refused(http):
    for body in ({"jsonrpc": "2.0"}, PING | {"id": None}, PING | {"id": True}, PING | {"method": 7}, [PING]):
        assert failure(await http.post("/mcp", json=body)) == (400, -32600), body


async def test_another_sites_page_is_turned_away_whatever_its_token(http):
    own, port = str(http.base_url).rstrip("/"), http.base_url.port
    rebound = {"Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"}
    for headers in (rebound, *({"Origin": each} for each in ("https://other.example", "http://127.0.0.1:1", "null"))):
        for token in ({}, {"Authorization": "Bearer wrong"}):
            assert (await http.post("/mcp", json=PING, headers=headers | token)).status_code == 403, headers
    for headers in ({"Origin": own}, {"Origin": "https://bay.example"}, {"Host": "patchbay.svc:8470"}):
        assert (await http.post("/mcp", json=PING, headers=headers)).json()["result"] == {}
