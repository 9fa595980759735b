"""Making a session an assistant: Patchbay's tools, web search if that is enabled, and nothing else."""

from adapters.opencode.client import Client, Json
from bindings.sessions import Session
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, plain

SERVER = "patchbay"


class AssistantTools:
    def __init__(self, client: Client, callback_url: str | None, *, search: bool) -> None:
        self._client, self._callback_url, self._search = client, callback_url, search

    async def rules(self, folder: str) -> list[Json]:
        """The last match wins. Denying everything first also hides the tools of plugins and other MCP servers.

        OpenCode's `webfetch` stays denied: it follows a redirect to any address, from inside the agent's network.
        """
        rules = [_rule("*", "deny"), _rule("question", "allow"), _rule(f"{SERVER}_*", "allow")]
        if self._search:
            configured = (await self._client.get("/agent", folder))[0]["permission"]
            rules += [_rule("websearch", "allow"), *(rule for rule in configured if rule["permission"] == "websearch")]
        return rules

    async def enforce_rules(self, session: Session) -> None:
        """A session keeps the rules that it was made with, whatever the settings have become. PATCH appends."""
        path, rules = f"/session/{session.remote_id}", await self.rules(session.folder)
        if (await self._client.get(path, session.folder)).get("permission", [])[-len(rules) :] != rules:
            await self._client.call("PATCH", path, session.folder, {"permission": rules})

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


def _rule(tool: str, action: str) -> Json:
    return {"permission": tool, "pattern": "*", "action": action}
