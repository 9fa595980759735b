"""Payloads that were recorded from the real Cloud API."""

import json
from pathlib import Path

import pytest

from tests.support.whatsapp import PEOPLE
from tests.support.whatsapp_cloud import NUMBER_ID

SAMPLES = Path(__file__).parents[4] / "shared/samples/platforms/dm-whatsapp.json"
if not SAMPLES.exists():
    pytest.skip("the recorded payloads are not here", allow_module_level=True)
RECORDED = json.loads(SAMPLES.read_text())
PAYLOADS = {name: payload for name, payload in RECORDED.items() if isinstance(payload, dict)}
SENDER = "15550002222"
HANDLED = {"firstMessage": "What is Vercel?", "secondMessage": "Tell me more"}
IGNORED = {"statusUpdate": "It lacks our callback data, so other software sent that message."}


def shape(value):
    if isinstance(value, dict):
        return {key: shape(each) for key, each in value.items()}
    return list(map(shape, value)) if isinstance(value, list) else type(value)


async def test_each_payload_is_handled_or_knowingly_ignored(start, cloud):
    assert PAYLOADS.keys() == HANDLED.keys() | IGNORED.keys()
    people, chat = PEOPLE | {"una": {"role": "owner", "whatsapp": SENDER}}, f"{SENDER}@s.whatsapp.net"
    bay = await start(cloud, people=people, timing={"stale_after": 10**10})
    for payload in PAYLOADS.values():
        assert await cloud.deliver(json.dumps(payload).replace(RECORDED["phoneNumberId"], NUMBER_ID).encode()) == 200
    await bay.caught_up(cloud, sender=chat)  # they are old, so this also opens the window
    await cloud.shows("Echo: Tell me more", chat)

    assert bay.agent.prompts == list(HANDLED.values())
    assert not cloud.showing("⚠️", chat)


async def test_the_stand_in_sends_the_same_shapes(start, cloud):
    await start(cloud)
    await cloud.say("!whoami")
    assert shape(json.loads(cloud.last)) == shape(PAYLOADS["firstMessage"])

    await cloud.report("wamid.other", {"to": f"+{SENDER}"}, "sent")
    assert shape(json.loads(cloud.last)) == shape(PAYLOADS["statusUpdate"])
