"""The project list as the gateway holds it: read afresh, edited safely, and remembered with who changed what."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache

from bindings.ids import derive_id
from bindings.projects import (
    ARCHIVE_PATH,
    LIST_PATH,
    ListError,
    Project,
    ProjectList,
    add_project,
    parse,
    set_file,
    set_folder,
    set_status,
)
from bindings.records import Guarded, Record, Text
from bindings.sessions import KEEP_UNUSED
from bindings.store import DAY, Conflict, Store, Transaction
from gateway.contracts.cards import Card, Row
from gateway.contracts.errors import Refused, Unavailable
from gateway.projects.files import Files, Stored
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.settling import LOOK_EVERY, CutShort, ListTexts, Unfinished, read_settled
from gateway.sessions.notices import Notices
from gateway.state.wakeups import wake
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import escape, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.paging import capped
from gateway.toolkit.wording import ago

BY_HAND = "an edit outside Patchbay"
MAX_CHANGES = 2000
"""Limit (project-list): Changes to the list that are remembered, with who made them."""
_GATES = ("specified", "integrated")
GATES = {"conceived": ("spec", "specified"), "specified": ("plan", "planned"), "committed": ("review", "integrated")}
"""From each status: the document that a person reads, and the status that their approval gives."""
_ATTEMPTS = 5
_NAMED = 10


class Change(Record):
    id: str
    project: str
    field: str
    old: Text
    new: Text
    by: Text
    at: float


class _Copy(Guarded):
    text: str
    archive: str


@dataclass(frozen=True)
class LoadedList:
    list: ProjectList
    caveat: str = ""
    """Set when this is the last copy and not the file."""

    def find(self, query: str) -> Project:
        if not self.list.projects:
            raise Refused("The project list has no projects yet. Add one with `!project new TITLE`.")
        with list_errors():
            return self.list.find(query)


@contextmanager
def list_errors() -> Iterator[None]:
    try:
        yield
    except ListError as error:
        raise Refused(escape(str(error))) from error


def label(project: Project) -> str:
    return f"**{plain(project.id)} {plain(project.title, 60)}**"


def require_listed(project: Project) -> None:
    if project.archived:
        raise Refused(f"{label(project)} is in the archive. Move it back to the list first.")


class Projects(Component):
    _store: Store
    _mask: Masker
    _notices: Notices
    _orchestrator: Orchestrator
    _files: Files

    async def load(self) -> LoadedList:
        async with self._orchestrator.one_at_a_time(LIST_PATH):
            stored, archive = await self._read()
        return LoadedList(await _parsed(stored.text, archive))

    async def load_or_recall(self) -> LoadedList:
        try:
            return await self.load()
        except Unfinished as error:
            if not (listed := await self.recall()):
                raise
            return LoadedList(listed, f"⚠️ {error.cause}, so this is its last whole copy. {error.advice}")
        except Unavailable as error:
            if not (listed := await self.recall()):
                raise
            return LoadedList(listed, f"⚠️ {error} This is the copy from {ago(await self.read_at())}.")

    async def reload(self) -> LoadedList:
        """With our own edits since `load`, for a command that then waited its turn. It does not read the file."""
        return LoadedList(await self.recall() or ProjectList())

    async def recall(self) -> ProjectList | None:
        copy = await self._store.get(_Copy, "projects:copy")
        return await _parsed(copy.text, copy.archive) if copy else None

    async def read_at(self) -> float:
        """When the list was last read whole; 0 if never."""
        return float(await self._store.redis.get("projects:read-at") or 0)

    async def edit(self, change: Callable[[str], str], by: str) -> None:
        """`change` is applied again to the new text if someone else got in between, and may raise Refused."""
        async with self._orchestrator.one_at_a_time(LIST_PATH):
            for _ in range(_ATTEMPTS):
                stored, archive = await self._read()
                with list_errors():
                    text = await asyncio.to_thread(change, stored.text)
                if text == stored.text:
                    return
                # Noted first, so that the edit is known as ours even if we die just after making it.
                await self._store.write("SET", f"projects:author:{derive_id(text)}", by, "EX", DAY)
                if await self._files.write(LIST_PATH, text, stored.version):
                    await self._absorb(await self._store.get(_Copy, "projects:copy"), text, archive)
                    return
                await asyncio.sleep(LOOK_EVERY / 2)
        raise Refused("Another program is still saving the project list, so it was left alone. Try again after that.")

    @asynccontextmanager
    async def new_id(self, cause: str) -> AsyncIterator[str]:
        """Add the project inside. A gateway which dies after that gets the same number again for the same cause."""
        async with self._orchestrator.one_at_a_time("new project"):
            key, next_id = f"new-project:{cause}", (await self.load()).list.next_id
            yield await self._store.write("SET", key, next_id, "NX", "GET", "EX", 30 * DAY) or next_id

    async def add(self, project: Project, by: str) -> None:
        """With its title, folder and files. Doing it twice is the same as once."""

        def change(text: str) -> str:
            if (there := parse(text).get(project.id)) and there.title == project.title:
                return text
            text = add_project(text, project.id, project.title)
            text = set_folder(text, project.id, project.folder) if project.folder else text
            for kind, path in project.files.items():
                text = set_file(text, project.id, kind, path)
            return text

        await self.edit(change, by)

    async def move(self, project: Project, status: str, by: str) -> None:
        """Set the status, provided that it is still the one which the decision was based on."""

        def change(text: str) -> str:
            now = parse(text).get(project.id)
            if now and now.status not in (project.status, status):
                raise Refused(f"{label(now)} became {plain(now.status)} meanwhile. Look at it, then try again.")
            return text if now and now.status == status else set_status(text, project.id, status)

        require_listed(project)
        await self.edit(change, by)

    async def accept(self, confirm: Callable[[str, str], None]) -> bool:
        """Take a list that looks cut short as it is. `confirm` gets the flaw and its version. False if it has none."""
        async with self._orchestrator.one_at_a_time(LIST_PATH):
            before, texts = await self._look()
            if texts.flaw:
                confirm(texts.flaw, texts.version)
                await self._absorb(before, texts.list.text, texts.archive.text)
        return bool(texts.flaw)

    async def restore(self, confirm: Callable[[str, str], None], suffix: str) -> list[str]:
        """Put the last whole copy back. Gives the paths under which what it replaced is kept."""
        async with self._orchestrator.one_at_a_time(LIST_PATH):
            before, texts = await self._look()
            if not before or not texts.flaw:
                raise Refused("There is nothing to restore: the list is whole, or Patchbay has no earlier copy of it.")
            confirm(texts.flaw, texts.version)
            kept = []
            files = (LIST_PATH, texts.list, before.text), (ARCHIVE_PATH, texts.archive, before.archive)
            for path, file, whole in files:
                if file.text != whole:
                    if file.text:
                        kept.append(f"{path}.{suffix}")
                        await self._files.write(kept[-1], file.text)
                    if not await self._files.write(path, whole, file.version):
                        raise Refused("Another program is still saving the project list, so it was left alone.")
        return kept

    async def changes(self, project: str | None = None) -> list[Change]:
        """The oldest first."""
        changes = await self._store.get_list(Change, "projects:changes")
        return [change for change in changes if project in (None, change.project)]

    async def _look(self) -> tuple[_Copy | None, ListTexts]:
        before = await self._store.get(_Copy, "projects:copy")
        return before, await read_settled(self._files, *((before.text, before.archive) if before else ()))

    async def _read(self) -> tuple[Stored, str]:
        before, texts = await self._look()
        if texts.flaw:
            undo = ", and if not, `!project list restore`" if before else ""
            advice = f"If it is being saved, try again. If it is meant to be so, use `!project list accept`{undo}."
            raise CutShort(texts, advice)
        if texts.list.exists:
            await self._absorb(before, texts.list.text, texts.archive.text)
        return texts.list, texts.archive.text

    async def _absorb(self, before: _Copy | None, text: str, archive: str) -> None:
        """Keep this as the last copy, and record how it differs from the one before."""
        tx = Transaction()
        tx.put("projects:read-at", str(time.time()), KEEP_UNUSED)
        tx.do("EXPIRE", "projects:copy", KEEP_UNUSED)
        if not before or (before.text, before.archive) != (text, archive):
            tx.expect("GET", "projects:copy", equals=before.stored if before else "")
            tx.put("projects:copy", _Copy(text=text, archive=archive), KEEP_UNUSED)
            author = await self._store.redis.get(author_key := f"projects:author:{derive_id(text)}")
            tx.do("DEL", author_key)
            for view in ("projects", "project", "needs"):
                wake(tx, "views", view)
            if before or author:
                old = await _parsed(*((before.text, before.archive) if before else ("", archive)))
                await self._record(tx, list(_differences(old, await _parsed(text, archive), author or BY_HAND)))
        with suppress(Conflict):  # another gateway has read it too
            await self._store.commit(tx)

    async def _record(self, tx: Transaction, changes: list[Change]) -> None:
        for change in changes[-MAX_CHANGES:]:
            tx.append("projects:changes", self._mask(change), newest=MAX_CHANGES, keep=KEEP_UNUSED)
        # Agents can write the list too, and only a person may pass these.
        passed = [c for c in changes if c.by == BY_HAND and c.field == "status" and c.old and c.new in _GATES]
        if passed:
            rows = [Row(text=f"{plain(c.project)}: {plain(c.old)} → {plain(c.new)}") for c in passed]
            card = Card(
                text="The project list was edited outside Patchbay, past a step that only a person may take.",
                rows=capped(rows, _NAMED, "more: see `!log`"),
                footer=f"If that was not you, use `!project {plain(passed[0].project)} undo`",
            )
            await self._notices.tell(tx, passed[0].id, card)


async def _parsed(text: str, archive: str) -> ProjectList:
    return await asyncio.to_thread(_parse, text, archive)


_parse = lru_cache(maxsize=2)(parse)


def _differences(old: ProjectList, new: ProjectList, by: str) -> Iterator[Change]:
    now, earlier = time.time(), {project.id: _tracked(project) for project in old.projects}
    for id, fields in {project.id: _tracked(project) for project in new.projects}.items():
        for field, value in fields.items():
            if value != (was := earlier.get(id, {}).get(field, "")) and (was or field != "title"):
                yield Change(id=derive_id(id, field, now), project=id, field=field, old=was, new=value, by=by, at=now)


def _tracked(project: Project) -> dict[str, str]:
    chats = ", ".join(f"{chat.platform} {chat.channel_id}" for chat in project.chats)
    return {"status": project.status, "repos": ", ".join(project.repos), "chat": chats, "title": project.title}
