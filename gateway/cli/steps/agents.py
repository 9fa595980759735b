"""Adding the agents that are installed on this machine, and choosing the default."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gateway.cli import settings_file
from gateway.cli.install import is_installed
from gateway.config.loading import read_values
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.contracts.guide import FoundAgent
from gateway.contracts.settings import BUILT_IN_AGENT
from gateway.toolkit import prompting
from gateway.toolkit.local_gateway import running_at
from gateway.toolkit.markdown import code, escape


def offer(path: Path, found: Mapping[str, list[FoundAgent]], yes: bool) -> None:
    """`found` is by adapter. Without `yes` or a terminal, it only says what there is."""
    written = read_values(path)
    new = [(name, it) for name, agents in found.items() for it in agents if not it.is_in(written.get(name))]
    for _, agent in new:
        if agent.lacks:
            prompting.say(f"{agent.lacks} Then run `patchbay init` again.")
    if not (ready := [(name, agent) for name, agent in new if not agent.lacks]):
        return
    labels = ", ".join(agent.label for _, agent in ready)
    if not (yes or sys.stdin.isatty()):
        prompting.say(f"Found {labels}. To use {'them' if ready[1:] else 'it'} in Patchbay, run `patchbay init --yes`.")
        return
    prompting.say(f"Found {labels}.")
    changes: dict[str, Any] = {}
    for name, agent in ready:
        with suppress(prompting.Skipped):
            if yes or prompting.confirm(f"Add {agent.label}?", default=True):
                changes.setdefault(name, {})[agent.name] = agent.table
    if changes:
        _save(path, changes | choose_default(_valid(path, changes), ask=not yes))


def choose_default(config: Config, *, ask: bool = True) -> dict[str, object]:
    """What to change. Unless the person says otherwise, a default that is chosen or in use stays."""
    written, current = read_values(config.path), config.settings.default_agent
    added = [name for _, section in config.adapters.values() for name in section.model_extra or ()]
    is_in_use = BUILT_IN_AGENT in written or _is_ready(config, BUILT_IN_AGENT)
    stays = current in added or (current == BUILT_IN_AGENT and (is_in_use or "default_agent" in written))
    chosen = current if stays or not added else added[0]
    if ask and added:
        options = dict.fromkeys(added, "Uses the login that it has on this machine")
        options[BUILT_IN_AGENT] = "As it is set up now" if is_in_use else "Patchbay installs it"
        with suppress(prompting.Skipped):
            chosen = prompting.choose("Which agent is the default?", options, chosen)
    if chosen == current:
        return {}
    # Its sessions and builders need it still, and it is now loaded only with a section.
    kept: dict[str, object] = {BUILT_IN_AGENT: {}} if is_in_use and BUILT_IN_AGENT not in written else {}
    return {"default_agent": chosen} | kept


def _is_ready(config: Config, name: str) -> bool:
    if name not in config.adapters:
        return False
    adapter, section = config.adapters[name]
    return all(is_installed(program) for program in adapter.programs(section) if not program.optional)


def _valid(path: Path, changes: dict[str, Any]) -> Config:
    settings_file.require_writable(path)
    found = settings_file.preview(path, changes)
    for name in found.problems.keys() & changes.keys():
        raise Refused(escape(found.problems[name]))
    return found.config


def _save(path: Path, changes: dict[str, Any]) -> None:
    settings = _valid(path, changes).settings
    settings_file.save(path, changes)
    prompting.say(f"Saved in {code(str(path), 400)}. The default agent is {code(settings.default_agent)}.")
    prompting.say("Pick another with `--with NAME` on `!new` or `!builder start`. Try each with `patchbay doctor`.")
    settings_file.warn_if_overruled(changes)
    if running_at(settings.state_dir):
        prompting.say("Patchbay is running with the old settings. Restart it.")
