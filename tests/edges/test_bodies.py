"""No body, however it is nested, makes a route fail."""

import json
from urllib.parse import urlencode

import aiohttp
import pytest

from tests.support.slack_delivery import signed

DEPTHS = (100, 300, 600, 900, 950, 100_000)
"""From what every parser takes, through where one step of the handling may overflow and not another."""


def nested(outline, depth, brackets):
    opening, closing = brackets
    return json.dumps(outline).replace('"DEEP"', f"{opening * depth}1{closing * depth}")


def bodies(*outlines):
    return [nested(it, depth, pair) for it in outlines for depth in DEPTHS for pair in ("[]", ('{"a":', "}"))]


async def status_of(http, url, body, headers):
    async with http.post(url, data=body, headers=headers) as response:
        return response.status


@pytest.mark.parametrize("settings", ["http_settings"], indirect=True)
async def test_slacks_webhook_refuses_each(slack, host):
    event = {"type": "message", "channel": "C1", "ts": "1.000001", "user": "U1", "text": "Hi"}
    events = bodies(
        "DEEP",
        {"type": "url_verification", "challenge": "DEEP"},
        {"type": "event_callback", "event": "DEEP"},
        {"type": "event_callback", "event": event | {"blocks": "DEEP"}},
        {"type": "event_callback", "event": event | {"text": "DEEP"}},
    )
    forms = [
        urlencode({"payload": body}, safe='[]{}":') for body in bodies({"type": "block_actions", "actions": "DEEP"})
    ]
    async with aiohttp.ClientSession() as http:
        statuses = {
            await status_of(http, slack.webhook, body, {"Content-Type": kind, **signed(body)})
            for kind, sent in (("application/json", events), ("application/x-www-form-urlencoded", forms))
            for body in sent
        }
        far_ahead = signed("{}") | {"X-Slack-Request-Timestamp": "9" * 400}
        assert await status_of(http, slack.webhook, "{}", far_ahead) == 401

    assert statuses == {400}


async def test_slacks_socket_stays_open(slack, host):
    [socket] = slack.sockets
    for body in bodies({"envelope_id": "1", "payload": {"event": "DEEP"}}):
        await socket.send_str(body)
    await slack.say("U1", "Still there?")

    assert (host.texts, list(slack.sockets)) == (["Still there?"], [socket])


async def test_whatsapps_webhook_takes_or_refuses_each(start, cloud):
    await start(cloud)
    status = {"id": "1", "status": "sent"}
    outlines = [
        {"messages": [cloud.message(text={"body": "DEEP"})]},
        {"messages": [cloud.message("interactive", interactive="DEEP")]},
        {"messages": [cloud.message("hologram", hologram="DEEP")]},
        {"statuses": [status | {"errors": "DEEP"}, status | {"biz_opaque_callback_data": "[" * 5000}]},
    ]

    assert {await cloud.deliver(body.encode()) for body in bodies("DEEP", *map(cloud.batch, outlines))} == {200, 400}
