"""Reading the settings from `patchbay.toml`, the `.env` beside it and the environment, the last winning."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from io import StringIO
from pathlib import Path
from typing import Any

from dotenv.parser import parse_stream
from pydantic import create_model
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, SettingsConfigDict
from pydantic_settings import PydanticBaseSettingsSource as Source

from gateway.config.fields import VARIABLES, Keys, field_in, holds_variables
from gateway.config.mistakes import checked, section_at, unknown
from gateway.config.protected import protect
from gateway.config.protected import secrets_in as secrets_in
from gateway.config.variables import put_table, respelled, take_tables
from gateway.contracts.adapter import Adapter
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.contracts.settings import BUILT_IN_AGENT, PersonSettings, Settings, user_folder
from gateway.contracts.typed import spelled

PREFIX = "PATCHBAY_"
# Kubernetes adds such variables for each service whose name starts with ours.
_FROM_KUBERNETES = re.compile(r"_SERVICE_(HOST|PORT\w*)=|_PORT_\d+_\w+=|_PORT=(tcp|udp)://")


@dataclass(frozen=True)
class Survey:
    """The settings as far as they can be read, for the commands that find and mend what is wrong in them."""

    config: Config
    """Without the adapters that have a problem."""
    problems: dict[str, str]
    """By adapter."""


def load_config(given: Path | None) -> Config:
    found = survey(given)
    if found.problems:
        raise Refused(" ".join(found.problems.values()))
    return found.config


def survey(given: Path | None) -> Survey:
    """Raises Refused unless all that is wrong is inside adapters' sections."""
    if given and not given.exists():
        raise Refused(f"There is no settings file at {given}. Check the path, or leave out --config.")
    path, installed = settings_path(given), installed_adapters()
    values, source = read_values(path), f"{path} or a {PREFIX} variable"
    sections: dict[str, Any] = {name: values.pop(name) for name in installed if name in values}

    settings = checked(Settings, values, source, also_known=installed)
    if settings.default_agent == BUILT_IN_AGENT:
        sections = {BUILT_IN_AGENT: {}} | sections
    for name, person in settings.people.items():
        for channel in set(person.model_extra or ()) - set(installed):
            raise Refused(f"{path}: {unknown(f'people.{name}.{channel}', [*PersonSettings.model_fields, *installed])}")

    adapters, problems = {}, {}
    for name, section in sections.items():
        try:
            adapter = load_adapter(installed[name])
            adapters[name] = (adapter, checked(adapter.settings, section, source, within=(name,)))
        except Refused as error:
            problems[name] = str(error)
    return Survey(protect(Config(path, settings, adapters)), problems)


def settings_path(given: Path | None) -> Path:
    return (given or user_folder("XDG_CONFIG_HOME", "~/.config") / "patchbay.toml").absolute()


def installed_adapters() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="patchbay.adapters")}


def load_adapter(entry: EntryPoint) -> Adapter[Any]:
    try:
        adapter: Adapter[Any] = entry.load()
    except (ImportError, AttributeError) as error:
        advice = f"Install it again, or uninstall it and remove [{entry.name}]."
        raise Refused(f"The adapter {entry.name} cannot be loaded: {error}. {advice}") from error
    return adapter


def field_at(keys: Keys) -> FieldInfo | None:
    return field_in(Settings.model_fields.get(keys[0]) or _adapters_field(keys[0]), keys[1:])


@cache
def _adapters_field(name: str) -> FieldInfo | None:
    entry = installed_adapters().get(name)
    return FieldInfo(annotation=load_adapter(entry).settings) if entry else None


def is_table_of_variables(keys: Keys) -> bool:
    with suppress(Refused):  # an adapter that cannot be loaded is reported with its section
        return keys[-1:] == (VARIABLES,) and holds_variables(keys[-1], field_at(keys))
    return False


class _Sources(BaseSettings):
    """Merges the three sources and leaves checking to the sections' own models."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
        env_file_encoding="utf-8-sig",
        dotenv_filtering="match_prefix",
        enable_decoding=False,
        extra="allow",
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: Source,
        env_settings: Source,
        dotenv_settings: Source,
        file_secret_settings: Source,
    ) -> tuple[Source, ...]:
        return env_settings, dotenv_settings, init_settings


def read_values(path: Path) -> dict[str, Any]:
    """The file, the `.env` and the environment, merged and unchecked."""
    tables = [*(name for name in Settings.model_fields if section_at(Settings, name)), *installed_adapters()]
    fields: dict[str, Any] = dict.fromkeys(Settings.model_fields, (Any, None))
    fields |= dict.fromkeys(tables, (dict[str, Any] | Any, None))
    text = _text_of(path)
    try:
        written = _normalise(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        advice = "Put text in straight double quotes, write true and false in lower case, and give each key once."
        if "\xa0" in text:
            advice = "It has non-breaking spaces, as from a web page. Replace them with plain ones."
        raise Refused(f"{path} is not valid TOML: {error}. {advice}") from error
    dotenv = path.parent / ".env"
    variables = [*_variables_in(dotenv), *os.environ.items()]
    for variable, value in variables:
        if meant := _meant_variable(variable.upper(), value, list(fields), tables):
            raise Refused(f"The variable {variable} is not a setting. Did you mean {meant.upper()}?")
    in_the_file = take_tables(written, is_table_of_variables)
    known = {key: value for key, value in written.items() if key in fields}
    merged = create_model("Sources", __base__=_Sources, **fields)(_env_file=dotenv, **known)
    values = written | {key: value for key, value in merged.model_dump().items() if value is not None}
    overruling = take_tables(values, is_table_of_variables)
    for keys, table in in_the_file.items():
        put_table(values, keys, table)
    for keys, table in overruling.items():
        put_table(values, keys, respelled(table, f"{PREFIX}{'__'.join(keys)}__", dict(variables)))
    return values


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}. It must be a file that you may read.") from error
    except UnicodeError as error:
        raise Refused(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def _variables_in(dotenv: Path) -> Iterator[tuple[str, str]]:
    """Left to itself, python-dotenv skips a line that it cannot read."""
    for line in parse_stream(StringIO(_text_of(dotenv) if dotenv.is_file() else "")):
        text, number = line.original
        is_readable = not line.error and line.value is not None and not line.value.startswith(("“", "‘"))
        if is_readable and line.key:
            yield line.key, line.value or ""
        elif (line.error or line.key) and PREFIX in text.upper():
            number += text.removesuffix(text.lstrip()).count("\n")
            raise Refused(f"{dotenv}, line {number}: write NAME=value, with no quotes or a pair of straight ones.")


def _meant_variable(variable: str, value: str, known: list[str], tables: list[str]) -> str | None:
    """Only near misses, since the environment is not ours alone."""
    name, delimiter, rest = variable.removeprefix(PREFIX).lower().partition("__")
    if not variable.startswith(PREFIX) or name in known or _FROM_KUBERNETES.search(f"{variable}={value}"):
        return None
    guesses = [f"{table}__{name.removeprefix(f'{table}_')}" for table in tables if name.startswith(f"{table}_")]
    guesses += get_close_matches(name, known, n=1, cutoff=0.8)
    if f"{name}_{rest}" in known:
        return f"{PREFIX}{name}_{rest}"
    return f"{PREFIX}{guesses[0]}{delimiter}{rest}" if guesses else None


def _normalise(table: dict[str, Any], within: Keys = ()) -> dict[str, Any]:
    if is_table_of_variables(within):
        return table
    normal: dict[str, Any] = {}
    for key, value in table.items():
        if spelled(key) in normal:
            raise ValueError(f"{key} is there twice, in different spellings")
        normal[spelled(key)] = _normalise(value, (*within, spelled(key))) if isinstance(value, dict) else value
    return normal
