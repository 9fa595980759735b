"""The end of the guided set-up: what to do next, and the code that links the person's chat account."""

import shlex
from functools import partial

import click

from gateway.cli.checks.people import chats, linked
from gateway.cli.pair import show_code
from gateway.cli.steps.wizard import Wizard
from gateway.cli.store import with_store
from gateway.config.loading import settings_path
from gateway.contracts.cli import Config
from gateway.contracts.errors import PatchbayError
from gateway.toolkit import prompting
from gateway.toolkit.local_gateway import running_at


def close(wizard: Wizard, part: str | None) -> None:
    config = wizard.config
    click.echo()
    prompting.say(f"Saved in `{config.path}`." if wizard.has_saved else "The settings are as they were.")
    if wizard.failed:
        again = " and ".join(_line(config, "setup", each) for each in wizard.failed)
        prompting.say(f"Something above is not done. Mend it, then run {again}.")
    if running_at(config.settings.state_dir):
        if wizard.has_saved:
            prompting.say("Patchbay is running with the old settings. Restart it.")
    elif wizard.has_saved or not part:
        prompting.say(f"Start Patchbay with {_line(config)}.")
    if chats(config) and (not part or part in chats(config)):
        _pair(config)


def _pair(config: Config) -> None:
    try:
        people = with_store(config.settings, partial(linked, config=config))
        if not (waiting := [title for title, names in people.items() if not names]):
            prompting.say(f"To link another chat account, run {_line(config, 'pair')}.")
            return
        prompting.heading(f"Link your {' and '.join(waiting)} account{'s, a code for each' * (len(waiting) > 1)}")
        show_code(config)
    except PatchbayError as error:
        prompting.tell("warning", f"{error} Then link your chat account with {_line(config, 'pair')}.")


def _line(config: Config, *words: str) -> str:
    options = [] if config.path == settings_path(None) else ["--config", str(config.path)]
    return f"`{shlex.join(['patchbay', *words, *options])}`"
