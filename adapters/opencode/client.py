"""HTTP calls to OpenCode, with its failures sorted into ours."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import httpx
from httpx_sse import EventSource

from adapters.opencode.programs import TESTED
from adapters.opencode.runtime import Address, Runtime
from adapters.opencode.versions import Build, examine, refusal
from gateway.contracts.errors import Gone, Refused, Unavailable, Uncertain
from gateway.toolkit.markdown import plain

TIMEOUT = 30
TIME_TO_UNLOAD = 5
HALF_LOADED = 499
"""If a caller goes away while OpenCode loads a part of a folder, it answers this for that part until it reloads."""
Json = dict[str, Any]


class ServerError(Refused):
    """OpenCode's answer to many bad inputs, but also to passing faults."""


class Client:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        # No cap on connections: the stream and commands hold theirs for long, and must not starve short calls.
        # None is reused: a server that is busy when its idle timer falls due closes it with our request unread.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        # Certificates are slow to load, and no redirect is followed to where they would be needed.
        self._http = httpx.AsyncClient(trust_env=False, limits=limits, verify=runtime.uses_tls)
        self._reloading, self._examining = asyncio.Lock(), asyncio.Lock()
        self._build: Build | None = None
        self._is_known = False
        """The server cannot have been replaced since its version was read."""

    async def build(self) -> Build:
        """What the server is. Raises TooOld, as does every call, if Patchbay cannot work with it."""
        return await self._require_fit(await self._runtime.address())

    async def load(self, folder: str) -> None:
        """Load what every prompt needs. A prompt itself would be accepted, and then fail."""
        with suppress(Refused):  # the prompt is about to say why
            for path in ("/agent", "/config/providers"):
                await self.call("GET", path, folder)

    async def unload(self, folder: str) -> bool:
        """So that the next call loads it afresh. False if work runs there, or if it is not seen to unload."""
        address = await self._runtime.address()
        url, query = f"{address.url}/event", _directory(folder)
        # It answers first and unloads afterwards, which ends the folder's own stream. Now and then, it only answers.
        for _ in range(TIMEOUT // TIME_TO_UNLOAD):
            async with (
                self._sorted_failures(address),
                self._http.stream("GET", url, params=query, auth=address.auth, timeout=TIMEOUT) as stream,
            ):
                lines = stream.aiter_lines()
                await anext(lines, None)
                if not await self._dispose(address, folder):
                    return False
                with suppress(TimeoutError):
                    async with asyncio.timeout(TIME_TO_UNLOAD):
                        async for _line in lines:
                            pass
                    return True
        return False

    async def get(self, path: str, folder: str = "", /, **query: str | int) -> Any:
        return (await self.call("GET", path, folder, query=query)).json()

    async def call(
        self,
        method: str,
        path: str,
        folder: str = "",
        body: Json | None = None,
        query: Mapping[str, str | int] = {},
        patience: float | None = TIMEOUT,
    ) -> httpx.Response:
        address = await self._runtime.address()
        await self._require_fit(address)
        attempt = partial(self._request, address, method, path, folder, body, query, patience)
        response = await attempt()
        if response.status_code == HALF_LOADED and method == "GET":
            response = await self._reload(address, folder, attempt)
        elif response.status_code == HALF_LOADED:
            await self._dispose(address, folder)
        _check(response, address)
        return response

    async def _require_fit(self, address: Address) -> Build:
        async def send(method: str, path: str, folder: str = "", body: Json | None = None) -> httpx.Response:
            _check(response := await self._request(address, method, path, folder, body), address)
            return response

        if self._build and self._is_known:
            return self._build
        try:
            version = str((await send("GET", "/global/health")).json()["version"])
            async with self._examining:
                if not self._build or self._build.version != version:
                    self._build = await examine(version, self._runtime, send)
        except Uncertain as error:  # the call that this precedes has not been made
            raise Unavailable(str(error)) from error
        except (Refused, ValueError, LookupError, TypeError, AttributeError) as error:
            advice = "Check `[opencode] url` or `command`, or upgrade it."
            raise Unavailable(f"{address.url} does not answer like OpenCode {TESTED}. {advice}") from error
        if not self._build.is_fit:
            raise refusal(self._build, self._runtime)
        self._is_known = True
        return self._build

    async def _reload(
        self, address: Address, folder: str, attempt: Callable[[], Awaitable[httpx.Response]]
    ) -> httpx.Response:
        async with self._reloading:
            if (response := await attempt()).status_code != HALF_LOADED or not await self._dispose(address, folder):
                return response
            for _ in range(20):  # it answers first, and reloads afterwards
                await asyncio.sleep(0.1)
                if (response := await attempt()).status_code != HALF_LOADED:
                    break
            return response

    async def _dispose(self, address: Address, folder: str) -> bool:
        """Unless work runs there, which that would abort."""
        busy = await self._request(address, "GET", "/session/status", folder)
        if is_idle := busy.status_code == HALF_LOADED or busy.content == b"{}":
            await self._request(address, "POST", "/instance/dispose", folder)
        return is_idle

    async def _request(
        self,
        address: Address,
        method: str,
        path: str,
        folder: str,
        body: Json | None = None,
        query: Mapping[str, str | int] = {},
        patience: float | None = TIMEOUT,
    ) -> httpx.Response:
        params = {**query, **_directory(folder)}
        async with self._sorted_failures(address):
            timeout = httpx.Timeout(patience, connect=5)
            return await self._http.request(
                method, address.url + path, params=params, json=body, auth=address.auth, timeout=timeout
            )

    async def events(self, stall_after: float) -> AsyncIterator[str]:
        address = await self._runtime.address()
        await self._require_fit(address)
        timeout = httpx.Timeout(stall_after, connect=5)
        async with (
            self._sorted_failures(address),
            self._http.stream("GET", f"{address.url}/global/event", auth=address.auth, timeout=timeout) as response,
        ):
            if "text/event-stream" not in response.headers.get("content-type", ""):
                await response.aread()
                _check(response, address)
            async for event in EventSource(response).aiter_sse():
                yield event.data
        self._is_known = False
        raise Unavailable("OpenCode closed its event stream.")

    async def close(self) -> None:
        await self._http.aclose()

    @asynccontextmanager
    async def _sorted_failures(self, address: Address) -> AsyncIterator[None]:
        try:
            yield
        except httpx.TransportError as error:
            self._is_known = False
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                raise Unavailable(f"OpenCode cannot be reached at {address.url}.") from error
            raise Uncertain(f"OpenCode stopped answering at {address.url}.") from error


def _directory(folder: str) -> dict[str, str]:
    """The server decodes it twice."""
    return {"directory": folder.replace("%", "%25")} if folder else {}


def _check(response: httpx.Response, address: Address) -> None:
    status = response.status_code
    if status in (401, 403):
        raise Unavailable("OpenCode refuses the password. An owner should correct `[opencode] password` and restart.")
    if status == HALF_LOADED:
        raise Uncertain("OpenCode could not load this folder. If this goes on, an owner should restart OpenCode.")
    if status in (408, 429, 502, 503, 504):
        raise Uncertain(f"OpenCode cannot be reached at {address.url} (HTTP {status}).")
    # OpenCode itself answers an unknown path with its web page, and a proxy in front of it may answer anything.
    if status != 204 and "json" not in response.headers.get("content-type", ""):
        if status == 400:
            raise Refused(f"OpenCode refused that as malformed. Try version {TESTED}.")
        raise Unavailable(f"{address.url} does not answer like OpenCode (HTTP {status}). Check `[opencode] url`.")
    if status == 404:
        raise Gone(
            "OpenCode no longer has this session. Start another with `!new`. For a builder, an owner uses `!reconcile`."
        )
    if status >= 400:
        cause = f"HTTP {status}"
        with suppress(ValueError, KeyError, AttributeError):
            cause = (response.json().get("data") or response.json())["message"]
        kind = ServerError if status >= 500 else Refused
        raise kind(f"OpenCode refused that: {plain(cause, 300).rstrip('.')}. Try again, or start afresh with `!new`.")
