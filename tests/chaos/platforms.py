"""The stand-ins, with a port for each gateway so that every post has a known sender, and with faults on order."""

import asyncio
import json
import time
from contextlib import suppress

from aiohttp import ClientError, web

from tests.chaos.record import Post
from tests.support.gateway import eventually
from tests.support.slack import FakeSlack
from tests.support.slack_limits import Rates
from tests.support.whatsapp_cloud import FakeCloud, problem

SPEED = 20
"""The platforms' rate limits, and our pacing, run this many times faster than the real ones."""
META_SENDS_EVERY = 6 / SPEED
LANDS_AFTER = 0.3
"""How long after its connection has gone a hung call takes effect."""


class Door:
    """What stands between the gateways and one platform's API."""

    def __init__(self, longest_hang, notice):
        self.orders = []
        """Each spoils one call, as (method, kind)."""
        self.busy = self.spoiled = 0
        self.ports = []
        self.let_through = asyncio.Event()
        """Ends the wait of a call that was ordered "held"."""
        self._longest_hang, self._notice = longest_hang, notice

    async def open(self, runner):
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.ports.append(runner.addresses[-1][1])
        return f"http://127.0.0.1:{self.ports[-1]}"

    async def admit(self, request, method, accept, refusals):
        """`accept(gateway, began)` carries the call out. `refusals` are the platform's replies, by kind."""
        order = next((order for order in self.orders if order[0] == method), None)
        kind, began = order and self.orders.pop(self.orders.index(order))[1], time.monotonic()
        self.spoiled += bool(kind)
        if kind in refusals:
            return refusals[kind]()
        self.busy += 1
        try:
            if kind == "hang":
                with suppress(TimeoutError):
                    await eventually(lambda: request.transport is None, self._longest_hang)
                await asyncio.sleep(LANDS_AFTER)
            elif kind == "held":
                self._notice("held")
                await self.let_through.wait()
            response = await accept(self.ports.index(request.url.port), began)
        finally:
            self.busy -= 1
        self._notice(method)
        if kind == "drop" and request.transport:
            request.transport.abort()
        return response


class Slack(FakeSlack):
    METHODS = {"chat.postMessage": "post", "chat.update": "edit", "chat.delete": "delete"}  # noqa: RUF012
    METHODS |= dict.fromkeys(("conversations.history", "conversations.replies"), "look")

    def __init__(self, record, door, random):
        super().__init__()
        self.door, self._record, self._random, self._by_ts = door, record, random, {}
        self.retries = 0  # the people's side repeats a delivery for as long as it takes
        self.api._rates = Rates(SPEED)
        self._carry_out, self.api._call = self.api._call, self._call

    async def settings_for_a_gateway(self):
        return self.settings | {"api_url": f"{await self.door.open(self._runner)}/api/"}

    async def _over_socket(self, kind, payload, attempt):
        self.sockets = dict(self._random.sample(list(self.sockets.items()), len(self.sockets)))
        began = time.monotonic()
        acknowledged = await super()._over_socket(kind, payload, attempt)
        self._record.deliveries.append((began, time.monotonic(), acknowledged, kind == "interactive"))
        return acknowledged

    async def _call(self, request):
        method = self.METHODS.get(request.match_info["method"], "other")
        await request.read()

        async def accept(gateway, began):
            response = await self._carry_out(request)
            reply = json.loads(response.text)
            if reply["ok"] and method == "post":
                message = self.workspace.get(reply["channel"], reply["ts"])
                id = message.body["metadata"]["event_payload"]["id"]
                post = self._by_ts[message.ts] = Post(id, message, gateway, began, time.monotonic(), [message.text])
                self._record.posts[message.channel, message.thread].append(post)
            elif reply["ok"] and method == "edit":
                self._by_ts[reply["ts"]].versions.append(self._by_ts[reply["ts"]].text)
            elif reply["ok"] and method == "delete":
                self._by_ts[reply["ts"]].deleted = True
            return response

        limited = {"ok": False, "error": "ratelimited"}
        refusals = {
            "429": lambda: web.json_response(limited, status=429, headers={"Retry-After": "1"}),
            "500": lambda: web.Response(status=500, text="<h1>Server error</h1>", content_type="text/html"),
            "proxy": _proxy_page,
        }
        return await self.door.admit(request, method, accept, refusals)


class Cloud(FakeCloud):
    def __init__(self, record, door, pick_webhook):
        super().__init__()
        self.door, self._record, self._pick_webhook = door, record, pick_webhook
        self._reports, self._refilled = set(), time.monotonic()

    async def settings_for_a_gateway(self):
        url = await self.door.open(self._server.runner)
        return self.settings(api_url=f"{url}/v26.0") | {"send_every": META_SENDS_EVERY}

    async def close(self):
        for report in self._reports:
            report.cancel()
        await super().close()

    async def offer(self, value):
        """Deliver it to either gateway, and say whether it was acknowledged."""
        began, status, self.webhook = time.monotonic(), None, self._pick_webhook()
        with suppress(OSError, ClientError):
            async with asyncio.timeout(3):
                status = self.webhook and await self.deliver(self.batch(value))
        if "messages" in value:
            is_a_press = value["messages"][0]["type"] == "interactive"
            self._record.deliveries.append((began, time.monotonic(), status == 200, is_a_press))
        return status == 200

    async def _report_sent(self, id, body):
        status = {"id": id, "status": "sent", "biz_opaque_callback_data": body["biz_opaque_callback_data"]}
        while not await self.offer({"statuses": [status]}):
            await asyncio.sleep(1)

    def _refill(self):
        while self._refilled + META_SENDS_EVERY < time.monotonic():
            self._refilled += META_SENDS_EVERY
            self._sends -= dict.fromkeys(self._sends, 1)

    async def _messages(self, request):
        body, carry_out = await request.json(), super()._messages
        if body.get("status") == "read":
            return await carry_out(request)

        async def accept(gateway, began):
            self._refill()
            response = await carry_out(request)
            shown, id = self.shown[-1], json.loads(body["biz_opaque_callback_data"])["id"]
            self._record.posts[shown.chat, None].append(Post(id, shown, gateway, began, time.monotonic(), [shown.text]))
            self._reports.add(report := asyncio.create_task(self._report_sent(shown.id, body)))
            report.add_done_callback(self._reports.discard)
            return response

        refusals = {
            "429": lambda: web.json_response({"error": problem(130429)}, status=429),
            "500": lambda: web.json_response({"error": problem(131000)}, status=500),
            "proxy": _proxy_page,
        }
        return await self.door.admit(request, "post", accept, refusals)


def _proxy_page():
    return web.Response(status=403, text="<h1>Forbidden</h1>", content_type="text/html")
