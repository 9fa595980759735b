"""What an OpenCode server has: folders, sessions, models, agents and commands."""

import posixpath
import time

from adapters.opencode.client import Client, Json, ServerError
from adapters.opencode.programs import OPENCODE
from adapters.opencode.runtime import Runtime
from bindings.sessions import Session, SessionSummary
from gateway.contracts.agent import Choice
from gateway.toolkit.local_workspace import NoSuchFolder, local_folder
from gateway.toolkit.markdown import code, fence
from gateway.toolkit.programs import find

MAX_SESSIONS = 500
TRUST_FOLDER_FOR = 300
_NEVER_ASKS = (
    "This OpenCode server runs any command without asking. To be asked first, add this to its `opencode.json`:\n"
    + fence('"permission": {"bash": "ask"}', "json")
)


class Catalog:
    def __init__(self, client: Client, runtime: Runtime) -> None:
        self._client, self._runtime = client, runtime
        self._folders: dict[str, tuple[str, float]] = {}

    async def check_folder(self, folder: str) -> str:
        if self._runtime.is_local:
            return local_folder(folder)
        full, checked_at = self._folders.get(folder, ("", 0))
        if time.time() - checked_at > TRUST_FOLDER_FOR:
            full = await self._remote_folder(folder)
            self._folders[folder] = (full, time.time())
        return full

    async def sessions(self, since: float, folder: str) -> list[SessionSummary]:
        listed = await self._client.get(
            "/experimental/session", folder, roots="true", start=int(since * 1000), limit=MAX_SESSIONS
        )
        summaries = (
            SessionSummary(
                remote_id=s["id"], folder=s["directory"], title=s["title"], updated_at=s["time"]["updated"] / 1000
            )
            for s in listed
        )
        return sorted(summaries, key=lambda summary: -summary.updated_at)

    async def models(self, folder: str) -> list[Choice]:
        # The reply holds the providers' API keys too, so only names leave here.
        providers = (await self._client.get("/config/providers", folder))["providers"]
        return [Choice(name=f"{provider['id']}/{model}") for provider in providers for model in provider["models"]]

    async def default_model(self, session: Session) -> str:
        """In OpenCode's order. With none of these, it goes by what was last chosen in its own interface."""
        agents = await self._primary_agents(session.folder)
        if model := next((it.get("model") for it in agents if session.mode in ("", it["name"])), None):
            return f"{model['providerID']}/{model['modelID']}"
        stored = await self._client.get(f"/session/{session.remote_id}", session.folder) if session.remote_id else {}
        if model := stored.get("model"):
            return f"{model['providerID']}/{model['id']}"
        return str((await self._client.get("/config", session.folder)).get("model") or "")

    async def modes(self, folder: str) -> list[Choice]:
        return _choices(await self._primary_agents(folder))

    async def commands(self, folder: str) -> list[Choice]:
        return _choices(await self._client.get("/command", folder))

    async def warnings(self, folder: str) -> list[str]:
        warnings = []
        if not await self.models(folder):
            warnings.append(f"OpenCode has no model. {self.how_to_log_in()}")
        if not self._runtime.is_local and not await self.shell_guards(folder):
            warnings.append(_NEVER_ASKS)
        return warnings

    def how_to_log_in(self) -> str:
        ours = find(OPENCODE) if self._runtime.is_local else None
        login = code(f"{self._runtime.command or ours or 'opencode'} auth login", 400)
        return (
            f"Log in to a provider with {login}, then restart {'Patchbay' if self._runtime.is_local else 'OpenCode'}."
        )

    async def shell_guards(self, folder: str) -> list[str]:
        """The patterns of the commands that the default agent may not simply run."""
        guarded: dict[str, bool] = {}
        for agent in (await self._primary_agents(folder))[:1]:
            for rule in agent["permission"]:
                if rule["permission"] in ("bash", "*"):
                    if rule["pattern"] == "*":  # the last match wins
                        guarded.clear()
                    guarded[rule["pattern"]] = rule["action"] != "allow"
        return [pattern for pattern in guarded if guarded[pattern]]

    async def _primary_agents(self, folder: str) -> list[Json]:
        """The default one first."""
        agents = await self._client.get("/agent", folder)
        return [agent for agent in agents if agent["mode"] != "subagent" and not agent.get("hidden")]

    async def _remote_folder(self, folder: str) -> str:
        if not folder.startswith("/"):
            paths = await self._client.get("/path")
            base, rest = (paths["home"], folder[2:]) if f"{folder}/".startswith("~/") else (paths["directory"], folder)
            folder = posixpath.join(base, rest)
        folder = posixpath.normpath(folder)
        try:
            await self._client.get("/file", folder, path=".")
        except ServerError:
            raise NoSuchFolder(folder) from None
        return str((await self._client.get("/path", folder))["directory"])


def _choices(listed: list[Json]) -> list[Choice]:
    return [Choice(name=each["name"], description=each.get("description") or "") for each in listed]
