"""The folder that the agent works in."""

import os
from contextlib import suppress
from pathlib import Path

from bindings.projects import LIST_PATH
from gateway.cli import agents_disk
from gateway.cli.install import agent_is_local
from gateway.cli.settings_file import Changes
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused, Unavailable
from gateway.toolkit import prompting

QUESTION = "Which folder should the agent work in?"


def ask(config: Config) -> Changes:
    prompting.say("One repository, or a folder that holds several.")
    if agent_is_local(config):
        folder = prompting.ask(QUESTION, config.settings.workspace or str(Path.cwd()), lambda it: _here(it, config))
    else:
        prompting.say("Give its path on the machine where the agent runs.")
        folder = prompting.ask(QUESTION, config.settings.workspace, lambda it: on_the_agents_side(it, config))
    return {"workspace": folder}


def unescaped(typed: str) -> str:
    """A folder that is pasted or dragged into a terminal arrives quoted, or with its spaces escaped."""
    return prompting.unwrap(typed).replace("\\ ", " ")


def local_folder(typed: str) -> str:
    if not os.path.isdir(folder := expanded(typed)):  # noqa: PTH112 - pathlib's raises for one that we may not read
        raise Refused(f"There is no folder at {folder}. Give one that exists.")
    return str(folder.resolve())


def expanded(typed: str) -> Path:
    return Path(os.path.expanduser(unescaped(typed))).absolute()  # noqa: PTH111 - pathlib's raises for an unknown ~user


def _here(typed: str, config: Config) -> str:
    with suppress(Refused):
        folder = local_folder(typed)
        return typed if typed == config.settings.workspace else folder
    prompting.say(f"There is no folder at `{expanded(typed)}`.")
    options = {"retype": "Give another", "create": "Make it"}
    if (adapter := config.of_default_agent[0]) and adapter.read:
        options["remote"] = "It is where I run the agent, on another machine"
    match prompting.choose("What now?", options, "retype"):
        case "remote":
            return unescaped(typed)
        case "create":
            try:
                expanded(typed).mkdir(parents=True)
            except OSError as error:
                raise Refused(f"Cannot make it: {error.strerror}. Give another.") from None
            return local_folder(typed)
    return prompting.ask(QUESTION, config.settings.workspace or str(Path.cwd()), lambda it: _here(it, config))


def on_the_agents_side(typed: str, config: Config) -> str:
    with suppress(Unavailable):  # the agent's own step tells of that
        prompting.wait_for(agents_disk.read(config, unescaped(typed), LIST_PATH))
    return unescaped(typed)
