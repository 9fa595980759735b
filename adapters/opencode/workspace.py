"""The workspace of an attached OpenCode: through a terminal that it opens for us, or else through a session's shell."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import aiohttp
import httpx

from adapters.opencode.client import Client
from adapters.opencode.runtime import Runtime
from adapters.opencode.session_shell import SessionShell
from bindings.ids import derive_id
from gateway.contracts.errors import PatchbayError, Unavailable
from gateway.contracts.workspace import Ran, Script
from gateway.toolkit.shell_workspace import HEARTBEAT, START_SHELL, TIME_TO_END, Shell, ShellWorkspace

CHUNK = 65_536
TIME_TO_CONNECT = 4
TRY_THE_TERMINAL_AFTER = 600
# The terminal outlives a gateway that is killed, so its input is set to end after five missed heartbeats.
# `cat` keeps the shell from taking it for a person's, and `setsid` keeps a login profile from asking on it.
_IN_A_TERMINAL = (
    f"stty raw -echo -iexten min 0 time {5 * HEARTBEAT * 10} && echo ready && "
    'cat | { $(command -v setsid) sh -c "$0"; kill -HUP 0; }'
)


class _NoTerminal(Unavailable):
    """As behind a proxy that passes no WebSockets, or in a fork that has none."""


class OpenCodeWorkspace(ShellWorkspace):
    def __init__(self, client: Client, runtime: Runtime) -> None:
        self._client, self._runtime, self._session_shell = client, runtime, SessionShell(client)
        self._no_terminal_until = 0.0

    async def run(self, folder: str, script: Script) -> Ran:
        if time.monotonic() < self._no_terminal_until:
            return await self._session_shell.run(folder, script)
        with suppress(_NoTerminal):
            return await super().run(folder, script)
        ran = await self._session_shell.run(folder, script)  # if OpenCode itself is away, this says so
        self._no_terminal_until = time.monotonic() + TRY_THE_TERMINAL_AFTER
        return ran

    @asynccontextmanager
    async def open_shell(self, folder: str) -> AsyncIterator[Shell]:
        async with AsyncExitStack() as stack:
            try:
                socket = await self._open_terminal(stack, folder)
            except (PatchbayError, aiohttp.ClientError, TimeoutError, StopAsyncIteration) as error:
                raise _NoTerminal("OpenCode opens no terminal.") from error

            async def write(text: str) -> None:
                for start in range(0, len(text), CHUNK):
                    await socket.send_str(text[start : start + CHUNK])

            yield Shell(write, (each.data.encode() async for each in socket if each.type == aiohttp.WSMsgType.TEXT))

    async def glance(self, folder: str, path: str) -> str:
        content = (await self._client.get("/file/content", folder, path=path))["content"]
        return content and derive_id(content)

    async def close(self) -> None:
        await asyncio.gather(super().close(), self._session_shell.close())

    async def _open_terminal(self, stack: AsyncExitStack, folder: str) -> aiohttp.ClientWebSocketResponse:
        # By way of `env`, since OpenCode adds an argument of its own to a shell's.
        body = {"title": "Patchbay", "cwd": "/", "command": "env", "args": ["sh", "-c", _IN_A_TERMINAL, START_SHELL]}
        path = f"/pty/{(await self._client.call('POST', '/pty', folder, body)).json()['id']}"
        stack.push_async_callback(self._remove, path, folder)
        address, http = await self._runtime.address(), await stack.enter_async_context(aiohttp.ClientSession())
        async with asyncio.timeout(TIME_TO_CONNECT):
            socket = await http.ws_connect(
                f"{address.url}{path}/connect",
                params={"directory": folder.replace("%", "%25")},
                headers={"Authorization": aiohttp.encode_basic_auth(*address.auth)},
                ssl=httpx.create_ssl_context(trust_env=False) if address.url.startswith("https") else True,
                timeout=aiohttp.ClientWSTimeout(ws_close=1),
                heartbeat=20,
            )
            stack.push_async_callback(socket.close)
            while "ready" not in str((await anext(socket)).data):
                pass
        return socket

    async def _remove(self, path: str, folder: str) -> None:
        with suppress(PatchbayError):  # then it ends by itself
            await self._client.call("DELETE", path, folder, patience=TIME_TO_END)
