"""Set-up from flags: everything is tried on a copy first, and then saved whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from gateway.cli import settings_file
from gateway.cli.checks.runner import collect, of_adapters
from gateway.cli.checks.settings import rehearse
from gateway.cli.fields import Keys, field_at, keys_of, typed
from gateway.cli.install import agent_is_local
from gateway.cli.steps import digest, workspace
from gateway.cli.steps.programs import install_missing
from gateway.config.loading import PREFIX, read_values
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.schedules.times import local_zone
from gateway.toolkit import prompting

Values = dict[Keys, object]


def from_environment() -> Values:
    named = {name: value for name, value in os.environ.items() if name.upper().startswith(PREFIX) and value}
    values = {keys_of(name[len(PREFIX) :].split("__"), "__"): value for name, value in named.items()}
    if not (settings := {keys: typed(keys, value) for keys, value in values.items() if field_at(keys[:1])}):
        raise Refused(f"No {PREFIX} variable holds a setting. Export one such as {PREFIX}SLACK__BOT_TOKEN.")
    return settings


def from_assignments(assignments: Iterable[str]) -> Values:
    values: Values = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not (equals and all(keys := keys_of(name.split("."), "."))):
            raise click.BadParameter("write a key and its value, as in http.port=8471", param_hint="--set")
        values[keys] = typed(keys, text) if (text := prompting.unwrap(text)) else None
    return values


def apply(path: Path, values: Values, folder: str | None, when: str | None, *, yes: bool, check: bool) -> None:
    settings_file.require_writable(path)
    _require_known(path, [keys for keys, value in values.items() if value is None])
    config = _valid(path, values)
    if folder:
        values[("workspace",)] = (workspace.local_folder if agent_is_local(config) else workspace.unescaped)(folder)
    if when:
        values |= settings_file.leaves(digest.at(when.strip(), config.settings, local_zone(config.settings.timezone)))
    config = _valid(path, values)
    prompting.wait_for(rehearse(config))
    install_missing(config, yes)
    if check:
        changed = of_adapters(config, dict.fromkeys(keys[0] for keys in values))
        if any(each.state == "fault" for each in prompting.wait_for(collect(config, changed, prompting.show))):
            raise Refused("Nothing was saved. Mend that, or save it anyway with --no-check.")
    settings_file.save(path, _nested(values))
    click.echo(f"Saved in {path}.")
    settings_file.warn_if_overruled(_nested(values))


def _require_known(path: Path, removals: list[Keys]) -> None:
    """A misspelt key would seem to be removed. One that is written so in the file can be."""
    written = [keys for keys, _ in settings_file.leaves(read_values(path))] if removals else []
    for keys in removals:
        if not field_at(keys) and keys[0] != "people" and all(each[: len(keys)] != keys for each in written):
            raise Refused(f"Nothing was saved, since {'.'.join(keys)} is not a setting. Check its spelling.")


def _valid(path: Path, values: Values) -> Config:
    try:
        found = settings_file.preview(path, _nested(values))
        if found.problems:
            raise Refused(" ".join(found.problems.values()))
    except Refused as error:
        raise Refused(f"Nothing was saved, since the settings would be wrong. {error}") from None
    return found.config


def _nested(values: Values) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for (*tables, key), value in values.items():
        table = nested
        for name in tables:
            if not isinstance(table.get(name), dict):
                table[name] = {}
            table = table[name]
        table[key] = value
    return nested
