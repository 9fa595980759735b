"""A quote of a message whose id the gateway never learnt."""

import pytest

from adapters.whatsapp.identities import conversation
from gateway.delivery import sender
from tests.gateway.delivery.test_early_replies import builder_says, prompted_sessions
from tests.support.gateway import eventually
from tests.support.whatsapp import SAM


@pytest.fixture(autouse=True)
def instant_landing(monkeypatch):
    monkeypatch.setattr(sender, "LANDING_TIME", 0)


async def test_a_quote_of_either_copy_reaches_the_session_that_spoke(start, phones, cloud, device):
    bay = await start(phones)
    await bay.caught_up(phones)
    sessions = prompted_sessions(bay)
    cloud.faults, device.faults["SendMessage"] = ["drop"], ["timed out"]
    await builder_says(bay, "Which colour?", conversation(SAM))
    await phones.shows("Sent again")
    if phones is cloud:
        await cloud.report(*cloud.accepted[-2], "delivered")
    for number, copy in enumerate(phones.showing("Which colour?")):
        await phones.say(f"Blue {number}", quote=copy)

    await eventually(lambda: len(sessions) == 2)
    assert (sessions, bay.agent.prompts) == (["builder"] * 2, ["Blue 0", "Blue 1"])
