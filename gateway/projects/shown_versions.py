"""Which version of a spec or plan each person was last shown, for an approval that is typed and so names none."""

from bindings.ids import derive_id
from bindings.projects import Project
from bindings.sessions import KEEP_UNUSED
from bindings.store import Store
from gateway.contracts.commands import Call
from gateway.toolkit.components import Component


def version_of(path: str, text: str) -> str:
    return derive_id(path, text)[:12]


class ShownVersions(Component):
    _store: Store

    async def note(self, call: Call, project: Project, version: str, *, in_a_view: bool = False) -> None:
        """At once, since a command that only reads commits nothing.

        A view reloads by itself, perhaps unnoticed, so it never takes the place of an earlier reading.
        """
        for key in _keys(call, project):
            await self._store.write("SET", key, version, "EX", KEEP_UNUSED, *["NX"] * in_a_view)

    async def last(self, call: Call, project: Project) -> str:
        """What the person was shown anywhere, or else what anyone was shown in this chat."""
        return next(filter(None, await self._store.redis.mget(_keys(call, project))), "")


def _keys(call: Call, project: Project) -> list[str]:
    readers = (call.person.id, call.conversation.parent.key)
    return [f"shown:{derive_id(project.id, project.status, reader)}" for reader in readers]
