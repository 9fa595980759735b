"""Whether OpenCode's logins to its providers still work, and how to renew one."""

import asyncio
import shlex
from contextlib import suppress

from adapters.opencode import wire
from adapters.opencode.client import Client, Json
from adapters.opencode.programs import OPENCODE
from adapters.opencode.settings import OpenCodeSettings, Server
from gateway.contracts.checks import Finding
from gateway.contracts.errors import PatchbayError
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.programs import find

PATIENCE = 30
LOOK_EVERY = 0.2


def how_to_renew(server: Server) -> str:
    """OpenCode reads a key once, when it loads a folder."""
    if server.url or not isinstance(server, OpenCodeSettings):
        return f"{wire.LOG_IN} where OpenCode runs and restart that"
    program = server.command or shlex.quote(str(find(OPENCODE) or "opencode"))
    return f"Renew it with {code(f'{program} auth login', 400)} and restart Patchbay, or log in from the editor"


async def try_logins(client: Client, server: Server, folder: str, label: str, assistants: str = "") -> list[Finding]:
    """Only a provider knows, so each that is in use gets one short prompt, with no tools."""
    providers = (await client.get("/config/providers", folder))["providers"]
    known = {f"{provider['id']}/{model}" for provider in providers for model in provider["models"]}
    if not known:
        return []
    advice = "It is passed over. Correct `fallback`, or log in to that provider."
    findings = [
        Finding(f"{label} fallback", "fault", f"It does not have {code(model)}. {advice}")
        for model in server.fallback
        if model not in known
    ]
    default = (await client.get("/config", folder)).get("model") or ""
    in_use = [model for model in (default, assistants, *server.fallback) if model in known]
    one_each = {model.partition("/")[0]: model for model in reversed(in_use)}
    # With no default, OpenCode chooses, as it does for a prompt.
    models = [*([] if default else [""]), *reversed(one_each.values())]
    advice = how_to_renew(server)
    tried = await asyncio.gather(*(try_login(client, folder, model, advice, label) for model in models))
    return findings + list({finding.text: finding for finding in tried}.values())


def is_anonymous(providers: list[Json]) -> bool:
    return all(provider["options"].get("apiKey") == "public" for provider in providers)


async def try_login(client: Client, folder: str, model: str, advice: str, label: str = "OpenCode") -> Finding:
    subject = f"{label} login"
    body: Json = {"title": "patchbay doctor", "permission": [{"permission": "*", "pattern": "*", "action": "deny"}]}
    id = (await client.call("POST", "/session", folder, body)).json()["id"]
    try:
        async with asyncio.timeout(PATIENCE):
            model, error = await _prompt(client, folder, id, model)
    except (TimeoutError, PatchbayError):
        return Finding(subject, "warning", f"{code(model) if model else 'The model'} did not answer. Try again later.")
    finally:
        with suppress(PatchbayError):
            await client.call("POST", f"/session/{id}/abort", folder)
            await client.call("DELETE", f"/session/{id}", folder)
    if not error:
        return Finding(subject, "ok", f"{code(model)} answers.")
    cause = plain(wire.cause(error), 1000).rstrip(".")
    if wire.is_about_the_login(error):
        text = f"The one for {code(model)} has expired or was refused: {cause}. {advice}."
        return Finding(subject, "fault", text)
    return Finding(subject, "warning", f"{code(model)} does not answer now: {cause}. Check with its provider.")


async def _prompt(client: Client, folder: str, id: str, model: str) -> tuple[str, Json]:
    """The model that was asked, and its error if any. A retry counts as one, since it can take hours."""
    provider, _, name = model.partition("/")
    body: Json = {"parts": [{"type": "text", "text": "Reply with the one word OK."}]}
    body |= {"model": {"providerID": provider, "modelID": name}} if model else {}
    await client.call("POST", f"/session/{id}/prompt_async", folder, body)
    while True:
        await asyncio.sleep(LOOK_EVERY)
        status = (await client.get("/session/status", folder)).get(id, {})
        for info in (message["info"] for message in await client.get(f"/session/{id}/message", folder)):
            if info["role"] == "assistant" and (status.get("type") == "retry" or "completed" in info["time"]):
                retry = {"data": {"message": status["message"]}} if status.get("type") == "retry" else {}
                return f"{info['providerID']}/{info['modelID']}", info.get("error") or retry
