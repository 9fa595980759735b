"""Projects on further OpenCode servers. Here the second is the first again, behind a relay that can be cut."""

import pytest

from gateway.contracts.errors import Refused
from gateway.sessions.agents import Agents
from tests.support.gateway import eventually, words


async def test_a_builder_runs_on_its_server_and_an_outage_there_stops_nothing_else(make_gateway, opencode, proxy):
    attached = {"url": opencode.url, "password": opencode.password}
    gateway = await make_gateway(
        opencode=attached | {"servers": {"big": attached | {"url": proxy.url}}},
        projects={"servers": {"big": [12, "Tri-Training", "01-core"]}},
    ).start_here()
    parts, terminal = gateway.parts, await gateway.terminal()
    assigned = [parts[Agents].for_project(*project).name for project in (("0014", "tri-training"), ("0013", "ai-dev"))]
    assert assigned == ["opencode.big", "opencode"]
    numbered = [
        parts[Agents].for_project(*project).name
        for project in (("0013", "01-core"), ("0013", "1-core"), ("0013", "12"))
    ]
    assert numbered == ["opencode.big", "opencode", "opencode"]

    await terminal.ask("!builder start 12 --idle")
    proxy.refuse_all = True
    waiting = await terminal.send("!to 12 over there")
    await eventually(lambda: any(proxy.url in card.text for card in terminal.cards("status")))
    assert "Echo: here" in await terminal.say("here")
    proxy.refuse_all = False
    assert "Echo: over there" in words(await terminal.response_to(waiting))
    assert set((await gateway.readiness())["agents"]) == {"opencode", "opencode.big"}


async def test_a_server_that_is_not_set_up_is_named_at_start(make_gateway):
    with pytest.raises(Refused, match=r"Add \[opencode.servers.bog\]"):
        await make_gateway(projects={"servers": {"bog": [12]}}).start_here()
