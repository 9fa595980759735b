"""The folder that a command is to run in. OpenCode's permission leaves it out, and only the tool's call has it."""

import asyncio
from contextlib import suppress

from adapters.opencode.client import Client, Json, ServerError
from gateway.contracts.errors import Gone

LOOKS, PAUSE = 40, 0.05


async def with_workdir(client: Client, asked: Json, folder: str) -> Json:
    if asked.get("permission") != "bash" or not (call := asked.get("tool")):
        return asked
    with suppress(Gone, ServerError):  # a request that is never shown would hold its turn for good
        for _ in range(LOOKS):
            message = await client.get(f"/session/{asked['sessionID']}/message/{call['messageID']}", folder)
            state: Json = next((part["state"] for part in message["parts"] if part.get("callID") == call["callID"]), {})
            if state.get("status") != "pending":  # the call's arguments are stored while the tool already runs
                return asked | {"workdir": state.get("input", {}).get("workdir")}
            await asyncio.sleep(PAUSE)
    return asked
