"""Connecting an assistant to Patchbay's tools."""

from adapters.opencode.client import Client
from bindings.sessions import Session
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, plain

SERVER = "patchbay"


class AssistantTools:
    def __init__(self, client: Client, callback_url: str | None) -> None:
        self._client, self._callback_url = client, callback_url

    async def are_connected(self, session: Session) -> bool:
        servers = await self._client.get("/mcp", session.folder)
        return bool(servers.get(SERVER, {}).get("status") == "connected")

    async def connect(self, session: Session, gateway_url: str, token: str) -> None:
        url = (self._callback_url or gateway_url).rstrip("/").removesuffix("/mcp") + "/mcp"
        config = {"type": "remote", "url": url, "headers": {"Authorization": f"Bearer {token}"}, "oauth": False}
        body = {"name": SERVER, "config": config}
        state = (await self._client.call("POST", "/mcp", session.folder, body, patience=90)).json()[SERVER]
        if state["status"] != "connected":
            raise Refused(
                f"OpenCode cannot reach the assistant's tools at {code(url)}: {plain(state.get('error', ''), 150)}. "
                "An owner should check `[opencode] callback_url` and `[http] host`."
            )
