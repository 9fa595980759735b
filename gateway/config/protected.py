"""Gathering from all sections of the settings what the sandbox keeps from agents."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr

from gateway.config.variables import secrets_among
from gateway.contracts.cli import Config
from gateway.contracts.settings import Protected, user_folder


def secrets_in(config: Config) -> Iterator[str]:
    """All that is to be masked. Those among an agent's own variables are not kept from agents."""
    yield from _own_secrets(config)
    for _, section in config.adapters.values():
        yield from secrets_among(section)


def _own_secrets(config: Config) -> Iterator[str]:
    return (value.get_secret_value() for value in _values_in(config) if isinstance(value, SecretStr))


def protect(config: Config) -> Config:
    redis = urlsplit(config.settings.redis_url.get_secret_value() if config.settings.redis_url else "")
    paths = [*_files_in(config), *([Path(unquote(redis.path))] if redis.scheme == "unix" else [])]
    packages = (sys.modules.get(it.offer.__module__.partition(".")[0]) for it, _ in config.adapters.values())
    code = (Path(each) for it in packages if it for each in getattr(it, "__path__", [it.__file__]) if each)
    secrets = frozenset({*_own_secrets(config), unquote(redis.password or "")} - {""})
    protected = Protected(tuple(paths), secrets, tuple(code), _HasChat(config))
    return replace(config, settings=config.settings.protecting(protected))


def _files_in(config: Config) -> Iterator[Path]:
    # Those of a gateway with the default settings too, whichever this one has.
    yield user_folder("XDG_CONFIG_HOME", "~/.config")
    yield user_folder("XDG_STATE_HOME", "~/.local/state")
    if config.path.is_file():
        yield config.path
    dotenv = config.path.parent / ".env"  # a folder of that name is a virtual environment
    if (dotenv.exists() or config.path.is_file()) and not dotenv.is_dir():
        yield dotenv
    if os.path.isfile(openclaws := os.path.expanduser("~/.openclaw/.env")):  # noqa: PTH111, PTH113 - they never raise
        yield Path(openclaws)  # `patchbay openclaw sync` has a token of ours put there
    tls = config.settings.redis_tls
    public = (tls.ca_file, tls.cert_file if tls.key_file else None)
    yield from (value for value in _values_in(config) if isinstance(value, Path) and value not in public)


@dataclass(frozen=True, repr=False)
class _HasChat:
    """No closure, so that the same settings are equal."""

    config: Config

    def __call__(self) -> bool:
        people, adapters = self.config.settings.people, self.config.adapters
        named = {channel for person in people.values() for channel in person.model_extra or ()}
        return any(name in named or (it.guide and it.guide().is_chat) for name, (it, _) in adapters.items())


def _values_in(config: Config) -> Iterator[object]:
    for section in (config.settings, *(section for _, section in config.adapters.values())):
        yield from _leaves(section.model_dump())


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    else:
        yield value
