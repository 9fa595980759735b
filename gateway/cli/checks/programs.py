"""The outside programs that these settings need."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from gateway.cli.install import advice, agent_is_local, is_installed, needed_by, run, ways_to_install
from gateway.contracts.checks import Finding
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.toolkit.markdown import code
from gateway.toolkit.programs import BUBBLEWRAP
from gateway.toolkit.sandbox import RISK, Sandbox

SUBJECT = "Programs"
_LOOK = 'if [ -s "$1" ] || [ -w "$2" ]; then echo "it keeps nothing from agents"; exit 1; fi'


async def checks(config: Config) -> AsyncIterator[Finding]:
    present = []
    for program in needed_by(config):
        if await asyncio.to_thread(is_installed, program):
            present.append(program.label)
        elif not program.optional:
            fix = "Run `patchbay setup --yes`." if ways_to_install(program) else advice(program)
            yield Finding(SUBJECT, "fault", f"{program.label} is not installed. {fix}")
    if agent_is_local(config):
        if shutil.which("git"):
            present.append("git")
        else:
            yield Finding(SUBJECT, "fault", "git is not installed. Install it with your package manager.")
    if present:
        yield Finding(SUBJECT, "ok", f"Found {', '.join(present)}.")
    if agent_is_local(config) or BUBBLEWRAP in needed_by(config):
        yield await _try_the_sandbox(config.settings)


async def _try_the_sandbox(settings: Settings) -> Finding:
    sandbox = Sandbox(settings)
    if trouble := await sandbox.trouble():
        meanwhile = (
            "no agent starts before an owner confirms in chat" if sandbox.needs_waiver() else "agents run without it"
        )
        return Finding("Sandbox", "warning", f"It does not work here. {trouble} Until then, {meanwhile}. {RISK}.")
    with tempfile.NamedTemporaryFile(prefix="patchbay-", buffering=0) as sample:
        sample.write(b"a secret")
        protected = replace(settings.protected, paths=(*settings.protected.paths, Path(sample.name)))
        look = ["/bin/sh", "-c", _LOOK, "look", sample.name, str(Path(__file__))]
        try:
            await asyncio.to_thread(run, await Sandbox(settings.protecting(protected)).around(look))
        except Refused as error:
            cause = code(str(error).rpartition("\n")[2].strip(), 300)
            return Finding("Sandbox", "fault", f"Its trial failed: {cause}. Upgrade bubblewrap.")
    return Finding("Sandbox", "ok", "Agents cannot read Patchbay's settings or state, nor change its code.")
