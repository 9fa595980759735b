"""What a session that is not for coding may do. Its rules beat the configuration's, and the last match wins."""

import posixpath
from fnmatch import fnmatchcase

from adapters.opencode.client import Client, Json
from adapters.opencode.tools import SERVER
from bindings.sessions import Session


class SessionRules:
    def __init__(self, client: Client, *, search: bool) -> None:
        self._client, self._search = client, search

    async def of(self, session: Session) -> list[Json]:
        if session.kind == "assistant":
            return await self._of_assistant(session.folder)
        return await self._for_one_file(session.folder, session.only_file) if session.only_file else []

    async def enforce(self, session: Session) -> None:
        """A session keeps the rules that it was made with, whatever has changed since. PATCH appends."""
        path, rules = f"/session/{session.remote_id}", await self.of(session)
        if rules and (await self._client.get(path, session.folder)).get("permission", [])[-len(rules) :] != rules:
            await self._client.call("PATCH", path, session.folder, {"permission": rules})

    async def _of_assistant(self, folder: str) -> list[Json]:
        """Denying everything first also hides the tools of plugins and other MCP servers.

        OpenCode's `webfetch` stays denied: it follows a redirect to any address, from inside the agent's network.
        """
        rules = [_rule("*", "deny"), _rule("question", "allow"), _rule(f"{SERVER}_*", "allow")]
        if self._search:
            configured = await self._configured(folder)
            rules += [_rule("websearch", "allow"), *(rule for rule in configured if rule["permission"] == "websearch")]
        return rules

    async def _for_one_file(self, folder: str, file: str) -> list[Json]:
        """For that file, the person's own rule holds. OpenCode names a file from the top of the git repository."""
        top = (await self._client.get("/path", folder))["worktree"]
        path, action = posixpath.relpath(posixpath.join(folder, file), top), "allow"
        for rule in await self._configured(folder):
            if fnmatchcase("edit", rule["permission"]) and fnmatchcase(path, rule["pattern"].replace("[", "[[]")):
                action = rule["action"]
        return [_rule("bash", "deny"), _rule("edit", "deny"), _rule("edit", action, path)]

    async def _configured(self, folder: str) -> list[Json]:
        return list((await self._client.get("/agent", folder))[0]["permission"])


def _rule(tool: str, action: str, pattern: str = "*") -> Json:
    return {"permission": tool, "pattern": pattern, "action": action}
