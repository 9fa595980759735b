"""`patchbay setup opencode`."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from adapters.opencode.checks import WrongPassword, checks, try_server
from adapters.opencode.connection import connect
from adapters.opencode.invocation import Invocation
from adapters.opencode.programs import OPENCODE, TESTED
from adapters.opencode.settings import OpenCodeSettings, Server
from gateway.contracts.checks import Finding
from gateway.contracts.errors import Refused
from gateway.contracts.guide import Guide
from gateway.contracts.settings import Settings
from gateway.toolkit import prompting
from gateway.toolkit.network import LOOPBACK
from gateway.toolkit.programs import find
from gateway.toolkit.sandbox import RISK, Sandbox

MODEL, LOGIN = "OpenCode model", "OpenCode login"
USUAL_URL = "http://127.0.0.1:4096"
_NOT_ATTACHED = dict.fromkeys(("url", "password", "callback_url"))


def _ask(written: Mapping[str, Any], settings: Settings) -> dict[str, object]:
    found = shutil.which("opencode")
    command = str(written.get("command") or (shlex.quote(found) if found else ""))
    options = {
        "own": f"Patchbay {'runs its' if find(OPENCODE) else 'installs and runs its'} own copy, version {TESTED}"
    }
    options |= {"found": f"Patchbay runs `{command}`"} if command else {}
    options |= {"attach": "You run `opencode serve`, here or on another machine"}
    current = "attach" if written.get("url") else "found" if written.get("command") else "own"
    match prompting.choose("Which OpenCode?", options, current):
        case "own":
            return {**_NOT_ATTACHED, "command": None}
        case "found":
            return {**_NOT_ATTACHED, "command": command}
    return _attach(written, settings)


def _attach(written: Mapping[str, Any], settings: Settings) -> dict[str, object]:
    given: dict[str, object] = {key: written[key] for key in {"username"} & written.keys()}

    async def reach(**pasted: str) -> list[Finding]:
        async with connect(prompting.valid(Server, given | pasted), settings) as connection:
            findings = await try_server(connection)
        return [finding for finding in findings if finding.state == "fault"]  # the rest is told at the end

    def address(typed: str) -> tuple[str, bool]:
        try:
            prompting.try_out(reach(url=_url(typed)))
        except WrongPassword:
            return _url(typed), True
        return _url(typed), False

    def password(pasted: str) -> None:
        try:
            prompting.try_out(reach(password=pasted))
        except WrongPassword:
            variable = f"{written.get('env_prefix', 'OPENCODE')}_SERVER_PASSWORD".upper()
            raise Refused(f"It refuses that. Paste the `{variable}` that it was started with.") from None

    url, needs_password = prompting.ask("Its address", str(written.get("url") or USUAL_URL), address)
    given["url"] = url
    if needs_password:
        given["password"] = prompting.ask_secret("Its password", written.get("password"), password)
    if urlsplit(url).hostname not in LOOPBACK and settings.assistant.enabled:
        prompting.say(f"Your assistant's tools call back to this machine, on port {settings.http.port}.")
        if settings.http.host in LOOPBACK:
            prompting.say("It listens on loopback only, so use a tunnel, or set `[http] host` to a private address.")
        with suppress(prompting.Skipped):
            current = str(written.get("callback_url", ""))
            given["callback_url"] = prompting.ask("Patchbay's address, as OpenCode sees it", current, _url)
    return given


def _url(typed: str) -> str:
    """Perhaps with no scheme, or in the line that OpenCode prints when it starts."""
    url = typed.split()[-1].rstrip("/")
    return str(prompting.valid(Server, {"url": url if "://" in url else f"http://{url}"}).url)


def _finish(section: OpenCodeSettings, settings: Settings) -> None:
    sandbox = Sandbox(settings)
    if not section.url and (trouble := prompting.wait_for(sandbox.trouble())) and sandbox.needs_waiver():
        prompting.tell("warning", f"The sandbox does not work here. {trouble}")
        if prompting.confirm(f"{RISK}. Run agents without it?", default=False):
            sandbox.waive("whoever ran `patchbay setup`")
    prompting.say("Trying it…")
    findings = prompting.wait_for(_examine(section, settings))
    model = None if section.url else next(filter(_needs_a_login, findings), None)
    for finding in findings:
        if finding is not model:
            prompting.show(finding)
    if model:
        prompting.tell(model.state, f"{model.subject}: {re.split(' Log in| Renew it', model.text)[0]}")
        if prompting.confirm("Log in to a model's provider now?", default=True):
            opencode = Invocation(section, settings, sandbox)
            subprocess.run(prompting.wait_for(opencode.command("auth", "login")), env=opencode.environment)
            for finding in prompting.wait_for(_examine(section, settings)):
                if finding.subject in (MODEL, LOGIN) or finding.state == "fault":
                    prompting.show(finding)


def _needs_a_login(finding: Finding) -> bool:
    return (finding.subject == MODEL and finding.state != "ok") or (finding.subject, finding.state) == (LOGIN, "fault")


async def _examine(section: OpenCodeSettings, settings: Settings) -> list[Finding]:
    return [finding async for finding in checks(section, settings)]


def guide() -> Guide:
    return Guide("OpenCode", "The coding agent that does the work.", _ask, _finish)
