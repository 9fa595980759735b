"""For `patchbay doctor`."""

import asyncio
from collections.abc import AsyncIterator

import httpx

from adapters.opencode.callback import try_callback
from adapters.opencode.connection import Connection, connect
from adapters.opencode.logins import is_anonymous, try_logins
from adapters.opencode.programs import OLDEST, OPENCODE, TESTED, TESTED_FORKS
from adapters.opencode.runtime import StartedRuntime
from adapters.opencode.settings import OpenCodeSettings, Server
from adapters.opencode.versions import Build, numbers
from gateway.contracts.checks import Finding
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.contracts.settings import Settings
from gateway.toolkit.local_workspace import NoSuchFolder
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import count

LABEL = "OpenCode"


class WrongPassword(Refused):
    pass


async def checks(section: OpenCodeSettings, settings: Settings) -> AsyncIterator[Finding]:
    servers = {LABEL: section} | {f"{LABEL} {name}": server for name, server in section.servers.items()}
    for findings in await asyncio.gather(*(_examine(label, each, settings) for label, each in servers.items())):
        for finding in findings:
            yield finding


async def _examine(label: str, server: Server, settings: Settings) -> list[Finding]:
    findings = []
    try:
        async with connect(server, settings) as opencode:
            findings += await try_server(opencode, label)
            folder = await workspace_in(opencode, settings)
            assistants = settings.assistant.model if label == LABEL else ""
            findings.append(await try_model(opencode, folder, label, assistants))
            findings += await try_logins(opencode.client, server, folder, label, assistants)
            findings.append(await try_permissions(opencode, folder, label))
            if label == LABEL and settings.assistant.enabled:
                findings.append(await try_callback(opencode.client, server.callback_url, settings))
    except PatchbayError as error:
        findings.append(Finding(label, "fault", str(error)))
    return findings


async def workspace_in(opencode: Connection, settings: Settings) -> str:
    """It can have rules of its own. If it is missing, which is told elsewhere, the server's own folder will do."""
    try:
        return await opencode.catalog.check_folder(settings.workspace or ".")
    except NoSuchFolder:
        return ""


async def try_server(opencode: Connection, label: str = LABEL) -> list[Finding]:
    address, variable = await opencode.runtime.address(), f"`{opencode.runtime.prefix}_SERVER_PASSWORD`"
    if isinstance(opencode.runtime, StartedRuntime):
        version = _judge_version(label, await opencode.client.build(), "starts")
        text = "The commands that it runs can find it, and answer their own requests. Leave `[opencode] command` unset."
        exposed = [] if opencode.runtime.keeps_its_password else [Finding(f"{label} password", "warning", text)]
        return [version, *exposed]
    async with httpx.AsyncClient(trust_env=False, timeout=10) as http:
        try:
            answer = await http.get(f"{address.url}/global/health", auth=address.auth)
            is_open = (await http.get(f"{address.url}/global/health")).is_success
        except (httpx.HTTPError, httpx.InvalidURL):
            advice = "Start it with `opencode serve`, or correct its `url`."
            raise Unavailable(f"Nothing answers at {code(address.url)}. {advice}") from None
    if answer.status_code in (401, 403):
        cause = "refuses the password" if address.auth[1] else "wants a password"
        raise WrongPassword(f"{code(address.url)} {cause}. Set `password` to its {variable}.")
    version = _judge_version(label, await opencode.client.build(), f"answers at {code(address.url)}")
    if is_open:
        advice = f"Start it with {variable} set, and give that to `patchbay setup opencode`."
        return [version, Finding(f"{label} password", "warning", f"Whoever reaches it can run commands. {advice}")]
    return [version, Finding(f"{label} password", "ok", "It needs one, and takes ours.")]


def _judge_version(label: str, build: Build, does: str) -> Finding:
    if build.fork:
        text = f"{build.label}, a fork, {does}."
        if build.fork in TESTED_FORKS and numbers(build.version) >= numbers(TESTED_FORKS[build.fork]):
            return Finding(label, "ok", text)
        # Only a turn with a model would show that, so the trial cannot.
        advice = f"If queued prompts end as interrupted, upgrade to one built on OpenCode {OLDEST} or newer."
        return Finding(
            label, "warning", f"{text} It passed a short trial, but Patchbay is not tested with it. {advice}"
        )
    text = f"Version {plain(build.version)} {does}."
    if () < numbers(build.version)[:2] <= numbers(TESTED)[:2]:
        return Finding(label, "ok", text)
    advice = f"If turns misbehave, use that: `npm install -g {OPENCODE.npm}`."
    return Finding(label, "warning", f"{text} Patchbay is tested with {TESTED}. {advice}")


async def try_model(opencode: Connection, folder: str, label: str = LABEL, assistants: str = "") -> Finding:
    subject = f"{label} model"
    log_in = "Log in with `patchbay setup opencode`." if opencode.runtime.is_local else opencode.catalog.how_to_log_in()
    providers = (await opencode.client.get("/config/providers", folder))["providers"]
    if not (models := {f"{provider['id']}/{model}" for provider in providers for model in provider["models"]}):
        return Finding(subject, "fault", f"It has none. {log_in}")
    default = (await opencode.client.get("/config", folder)).get("model")
    for model, setting in ((default, "`model` in `opencode.json`"), (assistants, "`[assistant] model`")):
        if model and model not in models:
            advice = f"Change {setting} to one that it has, such as {code(min(models))}, or log in to that provider."
            return Finding(subject, "fault", f"It does not have {code(model)}. {advice}")
    if is_anonymous(providers):
        return Finding(subject, "warning", f"Nobody is logged in, so code goes to OpenCode's free models. {log_in}")
    text = f"{count(len(models), 'model')} from {plain(', '.join(provider['name'] for provider in providers))}."
    return Finding(subject, "ok", f"{text} The default is {code(default)}." if default else text)


async def try_permissions(opencode: Connection, folder: str, label: str = LABEL) -> Finding:
    subject, guards = f"{label} permissions", await opencode.catalog.shell_guards(folder)
    if not guards:
        rule = '`"permission": {"bash": "ask"}`'
        return Finding(subject, "warning", f"It runs any command without asking. Put {rule} in its `opencode.json`.")
    if "*" in guards:
        return Finding(subject, "ok", "Shell commands need permission.")
    return Finding(subject, "ok", f"Only these shell commands need permission: {code(', '.join(guards))}.")
