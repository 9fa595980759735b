"""The tables of commands.md, from the commands that are registered."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

import click

from gateway.cli.main import main
from gateway.contracts.people import Person
from gateway.toolkit.commands import CommandRegistry
from tests.docs.pages import published, see_also, table
from tests.support.nowhere import NOWHERE
from tests.support.parts import unstarted

# The least with which an adapter makes its offer. Nothing is started, so nothing connects.
SAMPLES = {
    "gitea": {"url": NOWHERE, "token": "x"},
    "github": {"api_url": NOWHERE, "token": "x"},
    "oxygenhub": {"hubs": {"work": {"url": NOWHERE, "token": "x"}}},
    "oz": {"api_url": NOWHERE},
    "slack": {"bot_token": "xoxb-x", "signing_secret": "x", "api_url": NOWHERE},
}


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
