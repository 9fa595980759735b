"""Keeping OpenClaw's bindings right for the chats in force. Agents can write the list, so that binds none by itself."""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bindings.builders import ChatAssignment, ChatAssignmentStore, OpenClawChatStore
from bindings.ids import Conversation, derive_id
from bindings.projects import ListError, ProjectList
from bindings.projects.half_saved import REST
from bindings.sessions import KEEP_UNUSED
from bindings.store import Store
from gateway.contracts.cards import Card
from gateway.contracts.errors import PatchbayError
from gateway.contracts.settings import Settings
from gateway.projects.projects import Projects
from gateway.sessions.notices import Notices
from gateway.state import activity
from gateway.state.leases import Lease
from gateway.state.wakeups import Wakeups
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import escape
from gateway.toolkit.tasks import wait_for

_TROUBLE = "openclaw-trouble"


class OpenClawBindings(Component):
    _settings: Settings
    _store: Store
    _wakeups: Wakeups
    _assignments: ChatAssignmentStore
    _openclaws: OpenClawChatStore
    _notices: Notices
    _projects: Projects

    def __post_init__(self) -> None:
        self._goes_by_list = False

    async def differences(self, projects: ProjectList) -> tuple[list[ChatAssignment], list[ChatAssignment]]:
        """The chats that the list gives OpenClaw and no owner has, and those that it no longer gives."""
        if not self._settings.openclaw.config:
            return [], []
        wanted = {each.conversation: each for each in _listed(projects)[::-1]}
        in_force = [each.but(by="") for each in await self._openclaws.all()]
        undecided = {problem.id for problem in projects.problems}
        left = [each for each in in_force if each.project not in undecided and each.conversation not in wanted]
        return [each for each in reversed(wanted.values()) if each not in in_force], left

    async def troubles(self) -> list[str]:
        trouble = await self._store.redis.get(_TROUBLE) if self._settings.openclaw.config else ""
        return [trouble] if trouble else []

    async def keep(self, lease: Lease) -> None:
        """Any command may change what is in force. OpenClaw's own writes are noticed along with the list's."""
        path = self._settings.openclaw.config
        assert path
        woken, done, failure, retry_at = asyncio.Event(), None, "", math.inf
        every = self._settings.projects.check_list_every
        with self._wakeups.listen(activity.TOPIC, lambda _: woken.set()):
            while True:
                woken.clear()
                ours, theirs = await self._assignments.all(), await self._openclaws.all()
                if (state := (ours, theirs, _stamp(path))) != done or retry_at <= time.monotonic():
                    before, failure = failure, await self._update(lease, path, ours, theirs)
                    done, retry_at = state, time.monotonic() + every if failure or self._goes_by_list else math.inf
                    if failure and failure != before:  # OpenClaw may be half-way through a save
                        retry_at = time.monotonic() + 2 * REST
                    else:
                        await self._report(lease, failure)
                await wait_for(woken, min(every, retry_at - time.monotonic()))

    async def _update(
        self, lease: Lease, path: Path, ours: Sequence[ChatAssignment], theirs: Sequence[ChatAssignment]
    ) -> str:
        """What could not be done, in Markdown."""
        from gateway.projects.openclaw_file import OpenClawFile

        file, projects = OpenClawFile(path, self._settings.state_dir), None
        try:
            self._goes_by_list = await asyncio.to_thread(file.has_others, ours, theirs)
            if self._goes_by_list:
                with suppress(PatchbayError):
                    projects = (await self._projects.load()).list
            tx, known = lease.transaction(), {each.conversation for each in (*ours, *theirs)}
            # What `patchbay openclaw sync` has written is an owner's word too.
            unknown = [each for each in _listed(projects) if each.conversation not in known] if projects else []
            for chat in await asyncio.to_thread(file.bound, unknown):
                self._openclaws.put(tx, chat)
            await self._store.commit(tx)
            titles = {each.id: each.title for each in (await self._projects.recall() or ProjectList()).projects}
            return escape(" ".join(await asyncio.to_thread(file.update, ours, theirs, titles, projects)))
        except (PatchbayError, ListError) as error:
            return escape(str(error))

    async def _report(self, lease: Lease, failure: str) -> None:
        """Once for each trouble, until it has been mended."""
        trouble = failure and f"OpenClaw's bindings cannot be kept right. {failure}"
        if trouble == (await self._store.redis.get(_TROUBLE) or ""):
            return
        (tx := lease.transaction()).put(_TROUBLE, trouble, KEEP_UNUSED)
        if trouble:
            card = Card(text=f"⚠️ {trouble}", footer="Until then OpenClaw may answer in a builder's chat too")
            await self._notices.tell(tx, derive_id(trouble, time.time()), card)
        await self._store.commit(tx)


def _listed(projects: ProjectList) -> list[ChatAssignment]:
    return [
        ChatAssignment(conversation=Conversation(channel=chat.platform, place=chat.channel_id), project=project.id)
        for project in projects.filter("")
        for chat in project.chats
        if chat.responder == "openclaw"
    ]


def _stamp(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        return (found := path.stat()).st_ino, found.st_ctime_ns, found.st_size
    return ()
