"""Each repository's `base`, `setup` and `check`. Only owners decide them: in the settings, or with `!repo`."""

from typing import Literal

from bindings.records import Record, Text
from bindings.store import Store, Transaction
from gateway.contracts.errors import Refused
from gateway.contracts.settings import RepoSettings, Settings
from gateway.toolkit.components import Component

Key = Literal["base", "setup", "check"]
KEYS: tuple[Key, ...] = ("base", "setup", "check")
MAX_SAVED = 200 * len(KEYS)


class Saved(Record):
    """One value from `!repo`. It overrules the settings, even if it is empty."""

    repo: Text
    key: Key
    value: Text
    by: Text
    at: float


class RepoStore(Component):
    _settings: Settings
    _store: Store

    async def get(self, name: str) -> RepoSettings:
        """What is in force for `repos/NAME`, or for `workspace-root`. What is not set is empty."""
        return (await self.all()).get(name) or RepoSettings()

    async def all(self) -> dict[str, RepoSettings]:
        """By name, each that has anything set. It is one trip."""
        repos = dict(self._settings.repos)
        for each in await self.saved():
            repos[each.repo] = repos.get(each.repo, RepoSettings()).model_copy(update={each.key: each.value})
        return repos

    async def saved(self) -> list[Saved]:
        return [Saved.from_json(stored) for stored in await self._store.redis.hvals("repos")]

    async def save(self, tx: Transaction, saved: Saved) -> None:
        others = [each for each in await self.saved() if (each.repo, each.key) != (saved.repo, saved.key)]
        if len(others) >= MAX_SAVED:
            raise Refused(f"The limit is {MAX_SAVED} saved values. Remove one with `!repo NAME setup reset`.")
        tx.do("HSET", "repos", f"{saved.key} {saved.repo}", saved.to_json())

    def forget(self, tx: Transaction, repo: str, key: Key) -> None:
        tx.do("HDEL", "repos", f"{key} {repo}")
