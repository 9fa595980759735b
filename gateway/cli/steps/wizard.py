"""The guided set-up: which steps there are, and what is done around each. A step is saved as soon as it ends."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from gateway.cli import settings_file
from gateway.cli.checks.runner import collect, of_adapters
from gateway.cli.fields import is_secret
from gateway.cli.settings_file import Changes, leaves
from gateway.cli.steps import agents, digest, editor, voice, workspace
from gateway.cli.steps.programs import install_missing
from gateway.config.loading import Survey, installed_adapters, load_adapter, read_values
from gateway.contracts.adapter import Adapter
from gateway.contracts.cli import Config
from gateway.contracts.errors import Gone, PatchbayError, Refused
from gateway.contracts.guide import Guide
from gateway.contracts.settings import BUILT_IN_AGENT
from gateway.toolkit import prompting
from gateway.toolkit.markdown import escape
from gateway.toolkit.wording import nearest

WELCOME = """\
Enter takes the answer in brackets, and `skip` leaves a step as it is.
Each step is saved as it ends, so you can stop with Ctrl-C and come back."""


@dataclass(frozen=True)
class Step:
    title: str
    run: Callable[[], None]


class Wizard:
    def __init__(self, path: Path, yes: bool) -> None:
        """Raises Refused if the settings cannot be read or saved, before anyone has pasted a token in vain."""
        self._path, self._yes = path, yes
        settings_file.require_writable(path)
        self._survey()
        self._is_tour = False
        self.has_saved = False
        self.failed: list[str] = []
        self._adapters = {name: load_adapter(entry) for name, entry in installed_adapters().items()}
        self.guides = _guides(self._adapters)
        self._steps = {
            "workspace": Step("Workspace", partial(self._own, workspace.ask)),
            **{name: Step(guide.title, partial(self._adapter, name)) for name, guide in self.guides.items()},
            "voice": Step("Voice notes", lambda: self._save(voice.ask(self.config, yes, self._is_tour))),
            "editor": Step("Editor", lambda: editor.install(self.config, yes, self._is_tour)),
            "digest": Step("Digest", partial(self._own, digest.ask)),
        }

    @property
    def config(self) -> Config:
        return self._survey().config

    def walk(self) -> None:
        self._is_tour = True
        prompting.say(WELCOME)
        steps = {part: step for part, step in self._steps.items() if self._is_on_the_tour(part)}
        for number, (part, step) in enumerate(steps.items(), 1):
            prompting.heading(f"{step.title} ({number} of {len(steps)})")
            self._take(part)

    def redo(self, part: str) -> None:
        if part not in self._steps:
            guess = f" Did you mean {meant}?" if (meant := nearest(part, self._steps)) else ""
            raise Refused(f"Setup has no part called {part}.{guess} The parts are {', '.join(self._steps)}.")
        self._take(part)

    def _is_on_the_tour(self, part: str) -> bool:
        """One that adds installed agents has nothing to offer where there are none."""
        find = self._adapters[part].find_agents if part in self._adapters else None
        return not find or bool(find()) or part in read_values(self._path)

    def _is_of_the_default(self, name: str) -> bool:
        config = self.config
        return name == config.settings.default_agent or self._adapters[name] is config.of_default_agent[0]

    def _take(self, part: str) -> None:
        try:
            self._steps[part].run()
        except prompting.Skipped:
            prompting.say("Skipped.")
        except PatchbayError as error:
            prompting.tell("fault", str(error))
            self.failed.append(part)

    def _survey(self) -> Survey:
        return settings_file.preview(self._path, {})

    def _own(self, ask: Callable[[Config], Changes]) -> None:
        self._save(ask(self.config))

    def _adapter(self, name: str) -> None:
        guide, section = self.guides[name], read_values(self._path).get(name)
        finds_agents = self._adapters[name].find_agents is not None
        if section is None and not self._is_of_the_default(name):
            prompting.say(guide.purpose)
            if self._is_tour and not finds_agents and not prompting.confirm(f"Set up {guide.title}?"):
                return
        elif section is not None and self._is_tour and not self._wants_to_change(name, section):
            self._install_for(name)
            return
        changes = guide.ask(section if isinstance(section, Mapping) else {}, self.config.settings)
        self._save({name: changes})
        if finds_agents:
            self._save(agents.choose_default(self.config))
        self._install_for(name)
        guide.finish(self.config.adapters[name][1], self.config.settings)
        if finds_agents:
            prompting.wait_for(collect(self.config, of_adapters(self.config, [name]), prompting.show))
        if self._is_of_the_default(name):
            self._see_that_it_has_the_workspace()

    def _see_that_it_has_the_workspace(self) -> None:
        """It was chosen before it was known whose disk it must be on."""
        try:
            if folder := self.config.settings.workspace:
                workspace.on_the_agents_side(folder, self.config)
        except Gone as error:
            prompting.tell("fault", f"Workspace: {error}")
            self._own(workspace.ask)

    def _wants_to_change(self, name: str, section: Any) -> bool:
        for keys, value in leaves({name: section}):
            prompting.say(
                f"`{'.'.join(keys[1:])} = {prompting.hidden(str(value)) if is_secret(keys) else value}`", "  "
            )
        found = self._survey()
        if is_broken := name in found.problems:
            prompting.tell("fault", escape(found.problems[name]))
        findings = prompting.wait_for(collect(found.config, of_adapters(found.config, [name]), prompting.show))
        return prompting.confirm("Change it?", is_broken or any(each.state == "fault" for each in findings))

    def _install_for(self, name: str) -> None:
        """The core's own programs come with the agent's."""
        config = self.config
        if name in config.adapters:
            adapter, section = config.adapters[name]
            install_missing(config, self._yes, None if self._is_of_the_default(name) else adapter.programs(section))

    def _save(self, changes: Changes) -> None:
        # The built-in agent needs no section while it is the default.
        is_implied = changes.get("default_agent", self.config.settings.default_agent) == BUILT_IN_AGENT
        changes = _new_in(changes, ({BUILT_IN_AGENT: {}} if is_implied else {}) | read_values(self._path))
        found = settings_file.preview(self._path, changes)
        for name in found.problems.keys() & {*changes}:
            raise Refused(f"{escape(found.problems[name])} This step was not saved.")
        if changes:
            settings_file.save(self._path, changes)
            self.has_saved = True
            if self._is_tour:
                prompting.tell("ok", "Saved.")
        settings_file.warn_if_overruled(changes)


def _guides(adapters: Mapping[str, Adapter[Any]]) -> dict[str, Guide]:
    """The agents', then the chats', then the services'. An agent that is installed already is offered first."""
    guides = {name: adapter.guide() for name, adapter in adapters.items() if adapter.guide}

    def place(name: str) -> tuple[object, ...]:
        return not adapters[name].find_agents, name != BUILT_IN_AGENT, not guides[name].is_chat, name

    return {name: guides[name] for name in sorted(guides, key=place)}


def _new_in(changes: Changes, current: Mapping[str, Any]) -> dict[str, object]:
    """A value that is kept stays where it is written."""
    new: dict[str, object] = {}
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(current.get(key), Mapping):
            new |= {key: inner} if (inner := _new_in(value, current[key])) else {}
        elif isinstance(value, Mapping) or settings_file.revealed(value) != current.get(key):
            new[key] = value
    return new
