"""What MCP clients are told of the hub's tools."""

import pytest

from gateway.assistant.tools import CommandTools
from gateway.contracts.errors import Refused
from gateway.state.tokens import Grant


async def test_a_tool_that_only_reads_does_not_lead_to_a_subcommand_that_writes(room):
    tools, grant = room.parts[CommandTools], Grant(id="1", scope="mcp", person="sam")
    reading = {command.name for command in await tools.offered(grant) if command.only_reads}
    assert {"hub", "hub issue", "hub drops"} <= reading
    for name, words, instead in (
        ("hub", "close 1", "hub_close"),
        ("hub_issue", "new Broken", "hub_issue_new"),
        ("hub_drops", "delete 1", "hub_drops_delete"),
    ):
        with pytest.raises(Refused, match=f"{name} only reads. Call {instead} for that"):
            await tools.call(grant, name, words)
    assert await tools.call(grant, "hub", "drops") == await tools.call(grant, "hub_drops", "")
