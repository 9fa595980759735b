"""Faults of OpenCode's own that the client has to get it out of."""

import asyncio
import json
import ssl
from contextlib import suppress

import pytest

from adapters.opencode.client import Client
from adapters.opencode.programs import TESTED
from adapters.opencode.runtime import AttachedRuntime
from adapters.opencode.settings import Server
from gateway.contracts.errors import Uncertain


async def test_a_folder_whose_first_set_up_was_cut_off_is_usable_again(opencode, tmp_path):
    client, folder = Client(AttachedRuntime(Server(url=opencode.url, password=opencode.password))), str(tmp_path)
    await client.get("/config/providers")  # the very first load fills a cache, which only a restart would mend
    await client.get("/path", folder)
    for patience in (0.02, 30):  # the first gives up in the middle, and the second finds what that left
        with suppress(Uncertain):
            await client.call("GET", "/config/providers", folder, patience=patience)
    assert (await client.get("/config/providers", folder))["providers"]
    await client.close()


async def test_no_call_is_lost_to_a_server_that_closes_an_idle_connection():
    """As OpenCode does when it is busy at the moment that the connection's idle timer falls due."""
    health = {"version": TESTED}

    async def answer_one_request(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(json.dumps(health))}"
        writer.write(f"{head}\r\n\r\n{json.dumps(health)}".encode())
        await reader.read(1)
        writer.close()

    async with await asyncio.start_server(answer_one_request, "127.0.0.1", 0) as server:
        client = Client(AttachedRuntime(Server(url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")))
        assert [await client.get("/global/health") for _ in range(2)] == [health, health]
        await client.close()


@pytest.mark.parametrize("url", ["https://localhost:1", "HTTPS://localhost:1"])
async def test_the_certificate_of_a_server_on_https_is_checked(url):
    client = Client(AttachedRuntime(Server(url=url)))
    assert client._http._transport._pool._ssl_context.verify_mode == ssl.CERT_REQUIRED
    await client.close()
