"""`patchbay setup spectra`. Each step looks before it acts, so it can be left and run again."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click
from pydantic import ValidationError

from adapters.spectra import wire
from adapters.spectra.api import Api
from adapters.spectra.bridge import environment
from adapters.spectra.settings import SpectraSettings
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.guide import Guide
from gateway.contracts.settings import Settings
from gateway.toolkit import children
from gateway.toolkit.markdown import as_text, escape
from gateway.toolkit.masking import Masker
from gateway.toolkit.programs import find_program
from gateway.toolkit.prompting import Skipped, ask, choose, confirm, valid, wait_for

S = TypeVar("S", bound=wire.Shape)
PATIENCE = 120
_NOT_OURS = {
    "awaited": "That server waits for another identity. Ask whoever set it up to expect your key.",
    "other": "That server belongs to someone else. Use another, or a Spectra on this machine.",
}


class _Failed(Refused):
    """The program ran, and said no."""


def _walk(written: Mapping[str, Any], core: Settings) -> dict[str, object]:
    settings = valid(SpectraSettings, written)
    if settings.url:
        raise Refused(
            "spectra.url is set, so Spectra is set up where that bridge runs. Check it with `patchbay doctor`."
        )
    path = settings.path
    while not (program := find_program(path)):
        path = _ask(f"There is no program {path}. Where is spectra?")
    steps = _Steps(program)
    steps.identity()
    known = wait_for(_known(program))
    if not known:
        steps.daemon()
        known = wait_for(_known(program))
    projects, agents = known or ([], [])
    if project := steps.project(projects, core.workspace or "."):
        steps.agent(project, agents)
    if not known:
        click.echo("Spectra does not answer yet. Start it with `spectra serve`, then run `patchbay doctor`.")
    return {} if path == settings.path else {"path": str(Path(program).absolute())}


async def _known(program: str) -> tuple[list[wire.Project], list[wire.Agent]] | None:
    """Its projects and agents, if a Spectra answers."""
    api = Api(SpectraSettings(path=program), mask := Masker(), mask.add)
    try:
        await api.connect()
        click.echo(f"✓ Spectra {api.version} answers.")
        return await api.all(wire.PROJECTS), await api.all(wire.AGENTS)
    except Unavailable:
        return None
    except Refused as error:
        raise Refused(as_text(str(error))) from None
    finally:
        await api.close()


class _Steps:
    def __init__(self, program: str) -> None:
        self._program = program

    def identity(self) -> None:
        try:
            click.echo(f"✓ You are {_shown(self._run(wire.Identity, 'identity', 'show').name)} to Spectra.")
        except _Failed as error:
            click.echo(str(error))
            if not confirm("Create an identity?", default=True):
                raise Skipped from None
            name, contact = _ask("Your name"), ""
            with suppress(Skipped):
                contact = _ask("How to reach you")
            identity = self._run(wire.Identity, *wire.create_identity(name, contact))
            click.echo(f"✓ Your key is {_shown(identity.key)}. Keep Spectra's keys folder secret.")

    def daemon(self) -> None:
        if _choose("Where is your Spectra?", ("local", "server")) == "local":
            self._run(wire.Shape, "init")
            click.echo("✓ Spectra is set up on this machine.")
            return
        url = _ask("The server's address").lstrip("-")
        server = self._run(wire.Server, "probe", url)
        if server.owner in _NOT_OURS:
            raise Refused(_NOT_OURS[server.owner])
        click.echo(f"{_shown(server.name)} has this key:\n  {server.key}")
        if not confirm("Is it the key that the server printed when it was set up?", default=False):
            raise Refused("Not connected. Get the key from whoever set the server up, then run this again.")
        self._run(wire.Shape, "connect", url, "--expect", server.key)
        click.echo("✓ Connected.")

    def project(self, projects: list[wire.Project], workspace: str) -> str | None:
        folder = ask("A project's folder", workspace, _folder)
        if known := next((project for project in projects if Path(project.path) == folder), None):
            click.echo(f"✓ That is the project {_shown(known.name)}.")
            return known.name
        if not confirm(f"Register {folder} as a project?", default=True):
            return None
        project = self._run(wire.Project, "project", "add", str(folder), "-d", _ask("What is it about?", folder.name))
        click.echo(f"✓ Registered {_shown(project.name)}.")
        return project.name

    def agent(self, project: str, agents: list[wire.Agent]) -> None:
        present = ", ".join(_shown(agent.name) for agent in agents if agent.project == project)
        if not confirm(f"It has {present}. Add another agent?" if present else "Add an agent?", not present):
            return
        kind = _choose("Its kind", wire.AGENT_KINDS)
        suggestion = re.sub(r"[^\w.-]+", "-", f"{kind.partition('-')[0]}-{project}")
        while not re.fullmatch(r"\w[\w.-]*", name := _ask("Its name", suggestion)):
            click.echo("Use letters, digits, dots and dashes.")
        mandate = _choose("How long may it act for you?", tuple(wire.MANDATES))
        span = mandate if mandate.startswith("until") else f"for {mandate}"
        if confirm(f"Let {name} act for you {span}?", default=False):
            added = self._run(wire.AddedAgent, *wire.add_agent(name, kind, project, mandate))
            connect = f" Connect its client with:\n  {_shown(added.mcp_command)}" if added.mcp_command else ""
            click.echo(f"✓ Added {name}.{connect}")

    def _run(self, shape: type[S], *words: str) -> S:
        name = f"`spectra {' '.join(words[: 2 if words[0] in ('identity', 'project', 'agent') else 1])}`"
        try:
            ran = children.run_in_foreground([self._program, *words, "--json"], env=environment(), within=PATIENCE)
        except OSError as error:
            raise Refused(f"{name} did not finish: {error}. Run it yourself to see why.") from error
        if ran.code:
            raise _Failed(f"{name} says: {_shown(ran.errors or ran.output)}")
        try:
            return shape.model_validate_json(ran.stdout)
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"])) or "the start"
            raise Refused(f"{name} answered in an unexpected shape, at {field}. Do this step in Spectra.") from None


def _folder(typed: str) -> Path:
    if not os.path.isdir(folder := os.path.expanduser(typed)):  # noqa: PTH111, PTH112 - pathlib's can raise
        raise Refused(f"There is no folder {escape(folder)} on this machine. Give one that exists.")
    return Path(folder).resolve()


def _ask(question: str, default: str = "") -> str:
    return ask(question, default, str)


def _choose(question: str, choices: tuple[str, ...]) -> str:
    return choose(question, dict.fromkeys(choices, ""), choices[0])


def _shown(text: str) -> str:
    """A server chooses its own name, and must not get to redraw the key beside it."""
    return "".join(character if character.isprintable() else " " for character in text).strip()


def guide() -> Guide:
    return Guide("Spectra", "Follow your Spectra agents from chat, and answer what they ask.", _walk)
