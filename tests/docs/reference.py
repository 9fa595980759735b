"""`make docs`: writes the generated end of each reference page from the code."""

import json
import tomllib
from collections.abc import Iterator
from importlib.metadata import EntryPoint
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args, get_origin

import click
from pydantic import BaseModel

from gateway.cli.main import main
from gateway.config.fields import named_tables
from gateway.contracts.people import Person
from gateway.contracts.settings import Settings
from gateway.toolkit.commands import CommandRegistry
from tests.support.nowhere import NOWHERE
from tests.support.parts import unstarted

ROOT = Path(__file__).parents[2]
GUIDES, REFERENCE = ROOT / "docs/guides", ROOT / "docs/reference"
MARK = "<!-- `make docs` writes the rest of this page from the code. -->"
# The least with which an adapter makes its offer. Nothing is started, so nothing connects.
SAMPLES = {
    "gitea": {"url": NOWHERE, "token": "x"},
    "github": {"api_url": NOWHERE, "token": "x"},
    "oxygenhub": {"hubs": {"work": {"url": NOWHERE, "token": "x"}}},
    "oz": {"api_url": NOWHERE},
    "slack": {"bot_token": "xoxb-x", "signing_secret": "x", "api_url": NOWHERE},
}
# Where a table's topic is not on the page of the same name.
TOPICS = {
    "budget": "spending.md",
    "acp": "agents.md",
    "opencode": "agents.md",
    "gitea": "pull-requests.md",
    "github": "pull-requests.md",
    "people": "access.md",
    "redis_tls": "operations.md#your-own-redis",
    "schedules": "digests.md#schedules",
    "transcription": "prompting.md",
}


def published(group):
    """From pyproject.toml, since what is installed may be older, or include other people's adapters."""
    entries = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"][group]
    return {name: EntryPoint(name, target, group).load() for name, target in sorted(entries.items())}


def table(head, rows):
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def see_also(name):
    page = TOPICS.get(name) or (f"{name}.md" if (GUIDES / f"{name}.md").exists() else "")
    if not page:
        return ""
    title = (GUIDES / page.partition("#")[0]).read_text().partition("\n")[0].removeprefix("# ")
    return f"See [{title}](../guides/{page})."


def settings() -> Iterator[str]:
    yield from _section("", Settings, "")
    for name, adapter in published("patchbay.adapters").items():
        yield from _section(name, adapter.settings, "")


def _section(path, model, about) -> Iterator[str]:
    if named := named_tables(model):
        yield from _section(f"{path}.NAME", named, about)
        return
    rows, inner = [], []
    for key, field in model.model_fields.items():
        name = f"{path}.{key}".lstrip(".")
        assert field.description, f"Give the setting {name} a Field(description=...)."
        kinds = (field.annotation, *get_args(field.annotation))
        if section := next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None):
            inner += _section(name + ".NAME" * (get_origin(field.annotation) is dict), section, field.description)
        else:
            rows.append((f"`{key}`", _default(field), field.description))
    yield f"## `[{path}]`" if path else "## General"
    yield f"{about} {see_also(path.removesuffix('.NAME'))}".strip()
    yield table(("Key", "Default", "Meaning"), rows)
    yield from inner


def _default(field):
    if field.is_required():
        return "Required"
    return "" if field.default_factory or field.default in (None, "", ()) else f"`{json.dumps(field.default)}`"


def commands() -> Iterator[str]:
    with TemporaryDirectory() as folder:
        parts = (assembly := unstarted(folder)).parts
        yield "## In chat"
        yield _chat_table(parts[CommandRegistry].open_to(Person(name="owner", role="owner")))
        for name, adapter in published("patchbay.adapters").items():
            offer = adapter.offer(adapter.settings.model_validate(SAMPLES.get(name, {})), assembly.host_for(name))
            if listed := [command for command in offer.commands if not command.hidden]:
                yield from (f"### With `[{name}]`", see_also(name), _chat_table(listed))
    yield "## On the command line"
    yield from _usage("patchbay", main)
    for name, command in published("patchbay.cli").items():
        yield from _subcommands(f"patchbay {name}", command)


def _chat_table(listed):
    def row(command):
        also = ", ".join(f"`!{alias}`" for alias in command.aliases)
        usage = f"!{command.name} {command.usage}".strip()
        return f"`{usage}`", command.role, command.summary + (also and f". Also {also}"), "Yes" * command.tool

    return table(("Command", "Role", "Does", "Tool"), map(row, listed))


def _subcommands(path, command) -> Iterator[str]:
    is_group = isinstance(command, click.Group)
    if not is_group or command.invoke_without_command:
        yield from _usage(path, command)
    for name, inner in command.commands.items() if is_group else ():
        yield from _subcommands(f"{path} {name}", inner)


def _usage(path, command) -> Iterator[str]:
    context = click.Context(command)
    arguments = [piece for parameter in command.params for piece in parameter.get_usage_pieces(context)]
    options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
    rows = [
        (f"`{option.get_help_record(context)[0]}`", option.help or "")
        for option in options
        if option.name != "config" or command is main
    ]
    yield f"### `{' '.join([path, *arguments])}`"
    yield " ".join(command.help.replace("\b", "").split())
    if rows:
        yield table(("Option", "Meaning"), rows)


PAGES = {"settings.md": settings, "commands.md": commands}


def fresh(page):
    written = (REFERENCE / page).read_text().partition(MARK)[0]
    return "\n\n".join([written.rstrip(), MARK, *filter(None, PAGES[page]())]) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        (REFERENCE / page).write_text(fresh(page))
