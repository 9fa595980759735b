"""No message or button names a command, a subcommand or an option that does not exist."""

import re
from itertools import takewhile

import click
import pytest

from gateway.cli.steps.wizard import Wizard
from gateway.toolkit.commands import CommandRegistry
from tests.advice.inventory import BLANK, mentions
from tests.docs.commands import SAMPLES
from tests.docs.pages import published
from tests.support.parts import unstarted

NOT_THE_GATEWAYS = {"quit", "exit"}
"""The terminal's own."""
EXAMPLES = {"schedule tomorrow"}
"""Free text that could pass for a subcommand."""


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    parts = (assembly := unstarted(folder)).parts
    for name, adapter in published("patchbay.adapters").items():
        section = adapter.settings.model_validate(SAMPLES.get(name, {}))
        parts[CommandRegistry].add(adapter.offer(section, assembly.host_for(name)).commands)

    def exists(named):
        name, _, rest = named.partition(" ")
        if not re.fullmatch(r"[a-z]+[.,:]?", name) or name in NOT_THE_GATEWAYS:
            return True
        if not (found := parts[CommandRegistry].resolve(name.rstrip(".,:"), rest)):
            return bool(parts[CommandRegistry].under(named.partition(BLANK)[0].strip()))
        command, words = found[0], found[1].split()
        if words[1:2] == [BLANK] and parts[CommandRegistry].under(f"{command.name} {words[0]}"):
            return True
        keywords = re.findall(r"[a-z-]+", command.usage)
        if command.name == "help" and words and words[0].islower():
            return words[0] in keywords or bool(parts[CommandRegistry].under(words[0]))
        takes_only_keywords = command.usage.islower() or not command.usage
        has_subcommands = any(
            not each.hidden for each in parts[CommandRegistry].under(command.name) if each is not command
        )
        checked = [word.strip("[]") for word in words if word.lstrip("[").startswith("--")]
        if words and re.fullmatch(r"[a-z-]+", words[0]) and (takes_only_keywords or has_subcommands):
            checked += [] if f"{command.name} {words[0]}" in EXAMPLES else words[:1]
        return set(checked) <= set(keywords)

    return exists


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    top = click.Group(commands=published("patchbay.cli"))
    parts = Wizard(tmp_path_factory.mktemp("names") / "patchbay.toml", yes=False)._steps

    def exists(named):
        command, words = top, [word.rstrip(".,:") for word in named.split()]
        while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z]+", words[0]):
            if not (command := command.commands.get(words.pop(0))):
                return False
        options = {name for parameter in command.params for name in parameter.opts}
        choices = parts if command.name == "setup" else getattr(next(iter(command.params), None), "type", None)
        choices = getattr(choices, "choices", choices if command.name == "setup" else None)
        if choices and not set(takewhile(str.islower, words[:1])) <= {*choices, *options}:
            return False
        return command is top or {word for word in words if word.startswith("--")} <= options

    return exists


def test_all_that_is_named_exists(chat, shell):
    unknown = [
        f"{mention.where}: {named}"
        for mention in mentions()
        for exists, commands in ((chat, mention.chat_commands), (shell, mention.shell_commands))
        for named in commands
        if not exists(named)
    ]

    assert not unknown, "\n".join(unknown)


def test_what_does_not_exist_is_noticed(chat, shell):
    wrong_in_chat = ["stauts", "builder remov X", "outbox resend", "hub merge N", "builder start 1 --now", "help hubs"]
    wrong_in_a_shell = ["docter", "token make", "setup slak", "outbox resend", "token create --owner"]

    assert [*filter(chat, wrong_in_chat), *filter(shell, wrong_in_a_shell)] == []
