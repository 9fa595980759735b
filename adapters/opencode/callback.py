"""Whether OpenCode can reach our `/mcp`. It is asked to try, with no token, from a folder that nobody works in."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from adapters.opencode.client import Client
from gateway.contracts.checks import Finding
from gateway.contracts.settings import Settings
from gateway.toolkit.local_gateway import running_at
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.network import local_url

SUBJECT = "OpenCode callback"
_ARRIVED = "(405)"
"""Turned away for having no token, it tries a GET, and reports only the answer to that."""


async def try_callback(client: Client, callback_url: str | None, settings: Settings) -> Finding:
    async with _listening(settings) as own_url:
        if not own_url:
            return Finding(SUBJECT, "warning", "Not tried, since the gateway's port cannot be used. Mend that first.")
        url = (callback_url or own_url).rstrip("/").removesuffix("/mcp") + "/mcp"
        error = await _have_it_call(client, url)
    if _ARRIVED in error:
        return Finding(SUBJECT, "ok", f"It reaches the assistant's tools at {code(url)}.")
    cause = plain(error.removeprefix("SSE error: ").partition(". ")[0].rstrip(".") or "something else answers", 100)
    advice = (
        "Set `[opencode] callback_url` to this machine as OpenCode sees it, and `[http] host` so that it is let in."
    )
    return Finding(SUBJECT, "fault", f"It cannot reach the assistant's tools at {code(url)} ({cause}). {advice}")


async def _have_it_call(client: Client, url: str) -> str:
    folder = f"/tmp/patchbay-doctor-{secrets.token_hex(4)}"  # it need not exist, and is not made
    body = {"name": "patchbay", "config": {"type": "remote", "url": url, "oauth": False, "timeout": 5000}}
    try:
        return str((await client.call("POST", "/mcp", folder, body)).json()["patchbay"].get("error", ""))
    finally:
        await client.call("POST", "/instance/dispose", folder)


@asynccontextmanager
async def _listening(settings: Settings) -> AsyncIterator[str | None]:
    """The gateway's address. If none runs, something else holds its place there for the moment."""
    if url := await asyncio.to_thread(running_at, settings.state_dir):
        yield url
        return

    async def answer(request: web.BaseRequest) -> web.Response:
        if request.path != "/mcp":
            return web.Response(status=503)  # so that a webhook is sent again
        return web.Response(status=401 if request.method == "POST" else 405)

    runner = web.ServerRunner(web.Server(answer, access_log=None), shutdown_timeout=0.1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.http.host, settings.http.port).start()
        except OSError:
            yield None
        else:
            yield local_url(settings.http.host, runner.addresses[0][1])
    finally:
        await runner.cleanup()
