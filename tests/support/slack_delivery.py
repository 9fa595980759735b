"""How the stand-in reaches the app: over a socket, or by signed HTTP."""

import asyncio
import hashlib
import hmac
import json
import time
from contextlib import suppress
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

SIGNING_SECRET = "5f0c1e7d2b9a4c3e8d6f1a0b7c9e2d41"


def signed(body, secret=SIGNING_SECRET, age=0):
    stamp = str(int(time.time() - age))
    digest = hmac.new(secret.encode(), f"v0:{stamp}:{body}".encode(), hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest}"}


class Delivery:
    def __init__(self, workspace):
        self.webhook = None
        self.refuse_sockets = False
        self.ack_timeout = 3
        self.retries = 3
        self.on_ack = None
        self.sockets = {}
        """Each open socket, with its transport."""
        self.acks = []
        self.unacked = []
        self.replies = []
        """What came with acknowledgements over a socket."""
        self._workspace = workspace
        self._waiting = {}

    async def serve_socket(self, request):
        if self.refuse_sockets:
            raise web.HTTPServiceUnavailable
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self.sockets[socket] = request.transport
        self._workspace.changed()
        try:
            async for frame in socket:
                if frame.type is web.WSMsgType.TEXT and (sent := self._waiting.pop(frame.json()["envelope_id"], None)):
                    self.replies += filter(None, [frame.json().get("payload")])
                    self._acknowledged(sent)
        finally:
            self.sockets.pop(socket, None)
            self._workspace.changed()
        return socket

    def cut_sockets(self):
        while self.sockets:
            self.sockets.popitem()[1].abort()
        self._workspace.changed()

    async def send(self, kind, payload):
        """Whether it was acknowledged. Only events are retried, and far sooner than Slack would."""
        for attempt in range(1 + (self.retries if kind == "events_api" else 0)):
            await asyncio.sleep(max(0, attempt - 1))
            if await (self._over_http if self.webhook else self._over_socket)(kind, payload, attempt):
                return True
            self.unacked.append(payload)
            self._workspace.changed()
        return False

    async def _over_socket(self, kind, payload, attempt):
        sockets = await self._workspace.until(lambda: list(self.sockets), timeout=60)
        socket, envelope_id = sockets[len(self.acks) % len(sockets)], self._workspace.next_ts()
        self._waiting[envelope_id] = payload
        envelope = {"envelope_id": envelope_id, "type": kind, "payload": payload}
        retry = {"retry_attempt": attempt, "retry_reason": "timeout" if attempt else ""} if kind == "events_api" else {}
        with suppress(ConnectionError, AssertionError):
            await socket.send_json(envelope | retry | {"accepts_response_payload": kind != "events_api"})
            await self._workspace.until(
                lambda: envelope_id not in self._waiting or socket not in self.sockets, self.ack_timeout
            )
        return self._waiting.pop(envelope_id, None) is None

    async def _over_http(self, kind, payload, attempt):
        if kind == "events_api":
            body, content_type = json.dumps(payload), "application/json"
        else:
            form = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
            body, content_type = urlencode(form), "application/x-www-form-urlencoded"
        headers = {"Content-Type": content_type, **signed(body)}
        if attempt:
            headers |= {"X-Slack-Retry-Num": str(attempt), "X-Slack-Retry-Reason": "http_error"}
        timeout = aiohttp.ClientTimeout(total=self.ack_timeout)
        with suppress(aiohttp.ClientError, TimeoutError):
            async with aiohttp.request("POST", self.webhook, data=body, headers=headers, timeout=timeout) as response:
                if response.status == 200:
                    self._acknowledged(payload)
                    return True
        return False

    def _acknowledged(self, payload):
        self.acks.append(payload)
        if self.on_ack:
            self.on_ack()
        self._workspace.changed()
