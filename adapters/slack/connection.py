"""Staying connected to Slack, and knowing whether we are.

The SDK's Socket Mode client hides a bad token behind endless retries and takes seconds to notice a closed socket,
so the socket is read here and each envelope is handed to Bolt.
"""

import asyncio
import json
from contextlib import suppress
from typing import Any

import aiohttp
import structlog
from pydantic import SecretStr
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest

from adapters.slack.api import Api, Json
from adapters.slack.backfill import Backfill
from adapters.slack.errors import network_errors
from adapters.slack.listeners import RETRY_HEADER
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.health import Health
from gateway.toolkit.backoff import Backoff

log = structlog.get_logger()

_HEARTBEAT_SECONDS = 10
_SECONDS_AFTER_REFUSAL = 30
_SECONDS_TO_HANDLE = 10


class Connection:
    def __init__(self, api: Api, app: AsyncApp, backfill: Backfill, app_token: SecretStr | None) -> None:
        self._api, self._app, self._backfill, self._app_token = api, app, backfill, app_token
        self._health = Health(state="connecting")
        self._backoff = Backoff(first=0.1, longest=5)

    def health(self) -> Health:
        return Health(state="down", detail=self._api.token_problem) if self._api.token_problem else self._health

    async def run(self) -> None:
        while True:
            wait: float = 0
            try:
                await self._api.bot_user(check=True)
                if not self._app_token:
                    self._backfill.listen_over_http()
                    self._report(Health(state="up"))
                    return
                await self._listen(self._app_token)
            except (Refused, Unavailable) as error:
                self._report(Health(state="down", detail=str(error)))
                wait = error.retry_after if isinstance(error, Unavailable) else _SECONDS_AFTER_REFUSAL
            await asyncio.sleep(self._backoff.next(at_least=wait))

    async def _listen(self, app_token: SecretStr) -> None:
        """Until the socket closes or Slack asks for a new one."""
        opened = await self._api.call("apps.connections.open", app_token=app_token.get_secret_value())
        with network_errors():
            socket = await self._api.http.ws_connect(
                opened["url"], heartbeat=_HEARTBEAT_SECONDS, timeout=aiohttp.ClientWSTimeout(ws_close=1)
            )
        async with socket, asyncio.TaskGroup() as handlers:
            with suppress(ConnectionError):
                async for frame in socket:
                    match _decode(frame):
                        case {"type": "hello"}:
                            self._backoff.reset()
                            self._report(Health(state="up"))
                        case {"type": "disconnect"}:
                            break
                        case {"envelope_id": _, "payload": dict()} as envelope:
                            handlers.create_task(self._handle(socket, envelope))
            self._report(Health(state="connecting"))

    async def _handle(self, socket: aiohttp.ClientWebSocketResponse, envelope: Json) -> None:
        attempt = str(envelope.get("retry_attempt") or 0)
        request = AsyncBoltRequest(mode="socket_mode", body=envelope["payload"], headers={RETRY_HEADER: attempt})
        with suppress(TimeoutError, ConnectionError):  # unacknowledged, so Slack or backfill brings it again
            async with asyncio.timeout(_SECONDS_TO_HANDLE):
                if (response := await self._app.async_dispatch(request)).status == 200:
                    reply = {"payload": json.loads(response.body)} if response.body else {}
                    await socket.send_json({"envelope_id": envelope["envelope_id"], **reply})

    def _report(self, health: Health) -> None:
        if health != self._health:
            (log.warning if health.state == "down" else log.info)(f"slack is {health.state}", detail=health.detail)
        self._health = health
        self._backfill.set_listening(health.state == "up")


def _decode(frame: aiohttp.WSMessage) -> Any:
    try:
        return frame.json() if frame.type is aiohttp.WSMsgType.TEXT else None
    except (ValueError, RecursionError):
        return None
