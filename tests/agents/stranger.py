"""An agent that Patchbay does not know, on the protocol's own library, which checks all that it is sent.

It has the least that the protocol asks for: it cannot load a session, look at images, be steered or say what it costs.
The first word of a prompt says what it does.
"""

import asyncio
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import acp
from acp import schema


class Stranger:
    def __init__(self):
        self._mode, self._heard, self._stopped = "wild", [], asyncio.Event()
        self._login = ""

    def on_connect(self, client):
        self._client = client

    async def initialize(self, protocol_version, **_):
        login = schema.AuthMethodAgent(id="stored", name="The stored login")
        return schema.InitializeResponse(protocol_version=1, auth_methods=[login])

    async def authenticate(self, method_id, **_):
        self._login = method_id

    async def new_session(self, cwd, **_):
        if self._login != "stored":
            raise acp.RequestError.auth_required()
        modes = [schema.SessionMode(id=id, name=id) for id in ("wild", "careful")]
        state = schema.SessionModeState(current_mode_id=self._mode, available_modes=modes)
        return schema.NewSessionResponse(session_id=f"of-{os.urandom(4).hex()}", modes=state)

    async def set_session_mode(self, session_id, mode_id, **_):
        self._mode = mode_id

    async def cancel(self, session_id, **_):
        self._stopped.set()

    async def prompt(self, session_id, prompt, **_):
        self._stopped.clear()
        text = next(block.text for block in prompt if not block.text.startswith("<"))
        self._heard.append(word := text.split()[0])
        answer = await getattr(self, f"_{word}", self._echo)(session_id, text)
        if not self._stopped.is_set():
            await self._client.session_update(
                session_id=session_id,
                update=schema.AgentMessageChunk(
                    session_update="agent_message_chunk", content=schema.TextContentBlock(type="text", text=answer)
                ),
            )
        return schema.PromptResponse(stop_reason="cancelled" if self._stopped.is_set() else "end_turn")

    async def _begin(self, session, title, **fields):
        call = schema.ToolCallStart(session_update="tool_call", tool_call_id=title, title=title, **fields)
        await self._client.session_update(session_id=session, update=call)

    async def _echo(self, _, text):
        return f"In {self._mode}, having heard {' '.join(self._heard)}."

    async def _quote(self, _, text):
        return "API Error 401 is now handled."

    async def _relay(self, _, text):
        return '{"error": {"code": 429, "message": "Slow down"}}'

    async def _overspend(self, _, text):
        resets_at = datetime.now(UTC) + timedelta(seconds=int(text.split()[1]))
        raise acp.RequestError(-32003, "Quota exceeded", {"resetsAt": resets_at.isoformat()})

    async def _ask(self, session, text):
        """Its options' ids and order say the opposite of their kinds."""
        kinds = {"deny": "allow_always", "no": "allow_once", "yes": "reject_once"}
        options = [schema.PermissionOption(option_id=id, name=id, kind=kind) for id, kind in kinds.items()]
        call = schema.ToolCallUpdate(tool_call_id=os.urandom(4).hex(), title="Run a command", kind="execute")
        reply = await self._client.request_permission(session_id=session, tool_call=call, options=options)
        return f"It was {kinds.get(getattr(reply.outcome, 'option_id', ''))}."

    async def _run(self, session, text):
        await self._begin(session, text, kind="execute")
        subprocess.Popen(text.split()[1:], stdout=subprocess.DEVNULL, start_new_session=True)
        await self._stopped.wait()

    async def _hang(self, session, text):
        await self._begin(session, "Hanging")
        await asyncio.Future()

    async def _babble(self, session, text):
        sys.stdout.write('Not JSON\n[1]\n{"jsonrpc": "2.0", "method": "session/update", "params": {}}\n')
        sys.stdout.flush()
        try:
            await self._client.read_text_file(session_id=session, path=__file__)
        except acp.RequestError as error:
            return f"Reading gave {error.code}."


if __name__ == "__main__":
    asyncio.run(acp.run_agent(Stranger()))
