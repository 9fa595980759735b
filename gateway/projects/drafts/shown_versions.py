"""Which version of a spec or plan each person was last shown, for an approval that is typed and so names none."""

from collections.abc import Iterable

from bindings.ids import Conversation, derive_id
from bindings.projects import Project
from bindings.sessions import KEEP_UNUSED
from bindings.store import Store, Transaction
from gateway.contracts.commands import Call
from gateway.toolkit.components import Component


def version_of(path: str, text: str) -> str:
    return derive_id(path, text)[:12]


def subject_of(project: Project, kind: str = "") -> tuple[str, str]:
    """What waits for approval: the one document of the project's status, or rules, which belong to no status."""
    return project.id, kind if kind == "rules" else project.status


class ShownVersions(Component):
    _store: Store

    async def note(self, call: Call, subject: tuple[str, str], version: str, *, in_a_view: bool = False) -> None:
        """At once, since a command that only reads commits nothing.

        A view reloads by itself, perhaps unnoticed, so it never takes the place of an earlier reading.
        """
        for key in _keys(subject, call.person.id, [call.conversation]):
            await self._store.write("SET", key, version, "EX", KEEP_UNUSED, *["NX"] * in_a_view)

    def note_with(
        self, tx: Transaction, subject: tuple[str, str], version: str, person: str, places: Iterable[Conversation]
    ) -> None:
        """Together with the messages that show it."""
        for key in _keys(subject, person, places):
            tx.put(key, version, KEEP_UNUSED)

    async def last(self, subject: tuple[str, str], person: str, places: Iterable[Conversation] = ()) -> str:
        """What the person was shown anywhere, or else what anyone was shown in those chats."""
        return next(filter(None, await self._store.redis.mget(_keys(subject, person, places))), "")


def _keys(subject: tuple[str, str], person: str, places: Iterable[Conversation]) -> list[str]:
    return [f"shown:{derive_id(*subject, reader)}" for reader in (person, *(place.parent.key for place in places))]
