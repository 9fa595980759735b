"""`patchbay setup acp`, and finding agents for `patchbay init`."""

import shlex
import shutil
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from adapters.acp.known import KNOWN, installed
from adapters.acp.settings import AcpSettings, AgentSettings
from gateway.contracts.errors import Refused
from gateway.contracts.guide import FoundAgent, Guide
from gateway.contracts.settings import BUILT_IN_AGENT, Settings
from gateway.contracts.typed import spelled
from gateway.toolkit import prompting
from gateway.toolkit.markdown import code
from gateway.toolkit.programs import find_program


def find_agents() -> list[FoundAgent]:
    """Some speak ACP only through a second program, which people who use them rarely have."""
    commands, found = installed(), []
    for known in KNOWN:
        if known.name in commands:
            found.append(FoundAgent(known.name, known.label, {"command": commands[known.name]}))
        elif shutil.which(known.name):
            lacks = f"{known.label} is installed. To use it in Patchbay, run `npm install -g {known.package}`."
            found.append(FoundAgent(known.name, known.label, {"command": known.command}, lacks))
    return found


def _ask(written: Mapping[str, Any], _: Settings) -> dict[str, object]:
    changes: dict[str, object] = {}
    for agent in find_agents():
        if agent.is_in(written):
            continue
        if agent.lacks:
            prompting.say(agent.lacks)
        elif prompting.confirm(f"Add {agent.label}?", default=True):
            changes[agent.name] = agent.table
    with suppress(prompting.Skipped):
        while True:
            command = prompting.ask("The command of any other agent that speaks ACP", "", _command)
            changes[prompting.ask("Its name in chat", "", _name)] = {"command": command}
    if not (changes or written):
        raise prompting.Skipped
    return changes


def _command(typed: str) -> str:
    command = prompting.valid(AgentSettings, {"command": typed}).command
    if not find_program(program := shlex.split(command)[0]):
        raise Refused(f"There is no program {code(program)}. Install it, or give its full path.")
    return command


def _name(typed: str) -> str:
    if (name := spelled(typed)) == BUILT_IN_AGENT:
        raise Refused("That name is taken. Give another.")
    prompting.valid(AcpSettings, {name: {"command": name}})
    return name


def guide() -> Guide:
    return Guide("Other agents", "Claude Code, Codex, Gemini CLI or any other agent that speaks ACP.", _ask)
