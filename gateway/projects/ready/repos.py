"""Each repository's `base`, `setup` and `check`. Only owners decide them: in the settings, or with `!repo`."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from bindings.records import Record, Text
from bindings.store import Store, Transaction
from gateway.contracts.errors import Refused
from gateway.contracts.settings import RepoSettings, Settings
from gateway.toolkit.components import Component

Key = Literal["base", "setup", "check"]
KEYS: tuple[Key, ...] = ("base", "setup", "check")
MAX_SAVED = 200 * len(KEYS)
"""Limit (projects): Commands and bases saved with `!repo`, for all repositories together."""


class Saved(Record):
    """One value from `!repo`. It overrules the settings, even if it is empty."""

    repo: Text
    key: Key
    value: Text
    by: Text
    at: float


def loosely(name: str) -> str:
    """The settings keep neither case nor dashes, and a variable's name can have no dot."""
    return re.sub(r"[._]", "-", name.lower())


class Repos:
    """What is in force, by a folder's name in `repos/` or as `workspace-root`. What is not set is empty."""

    def __init__(self, configured: Mapping[str, RepoSettings], saved: Sequence[Saved]) -> None:
        self._configured, self.saved = configured, saved

    def configured(self, name: str) -> RepoSettings:
        tables = (table for key, table in self._configured.items() if loosely(key) == loosely(name))
        return RepoSettings(**{key: value for table in tables for key, value in table if value})

    def of(self, name: str) -> RepoSettings:
        return self.configured(name).model_copy(update={it.key: it.value for it in self.saved if it.repo == name})

    def names(self, known: Sequence[str] = ()) -> list[str]:
        """The `known` ones, and each other that has anything set."""
        exact = {*known, *(each.repo for each in self.saved)}
        return sorted(exact | (set(map(loosely, self._configured)) - set(map(loosely, exact))))

    def having(self, key: Key) -> dict[str, str]:
        return {name: value for name in self.names() if (value := getattr(self.of(name), key)).strip()}


class RepoStore(Component):
    _settings: Settings
    _store: Store

    async def get(self, name: str) -> RepoSettings:
        return (await self.read()).of(name)

    async def read(self) -> Repos:
        return Repos(self._settings.repos, [Saved.from_json(each) for each in await self._store.redis.hvals("repos")])

    async def save(self, tx: Transaction, saved: Saved) -> None:
        others = [each for each in (await self.read()).saved if (each.repo, each.key) != (saved.repo, saved.key)]
        if len(others) >= MAX_SAVED:
            raise Refused(f"The limit is {MAX_SAVED} saved values. Remove one with `!repo NAME setup reset`.")
        tx.do("HSET", "repos", f"{saved.key} {saved.repo}", saved.to_json())

    def forget(self, tx: Transaction, repo: str, key: Key) -> None:
        tx.do("HDEL", "repos", f"{key} {repo}")
