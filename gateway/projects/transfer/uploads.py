"""People's files on an agent's disk: in the session's folder, where it reads without asking, until they expire."""

import asyncio
import json
import math
import posixpath
import re
import secrets
import time
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

import structlog

from bindings.ids import derive_id
from bindings.sessions import KEEP_UNUSED, Session
from bindings.store import DAY, Store, Transaction
from gateway.contracts.agent import Snapshot
from gateway.contracts.cards import File
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.settings import Settings
from gateway.projects.orchestrator import READ_TIME, Orchestrator
from gateway.sessions.agents import Agents
from gateway.sessions.attachments import MEGABYTE
from gateway.state.tasks import cancellable
from gateway.toolkit.components import Component

log = structlog.get_logger()

FOLDER = ".patchbay/uploads"
PIECE = MEGABYTE
"""Other sessions' scripts share the shell, and wait while it reads one."""
LONGEST_NAME = 120
"""Limit (prompting, bytes): An upload's name, without its extension."""
MAX_BYTES_IN_A_FOLDER = 2**30
"""Limit (prompting, bytes): The uploads in one folder. The oldest make way."""
MAX_REMEMBERED = 10_000
RETRY_AFTER = 3600


class Uploads(Component):
    _settings: Settings
    _store: Store
    _agents: Agents
    _orchestrator: Orchestrator

    async def save(self, session: Session, prompt_id: str, files: Sequence[File]) -> list[str]:
        """Their full paths. Doing it again puts the same files in the same place."""
        now = time.time()
        folder, tx = f"{_date(now)}-{derive_id(prompt_id)[:8]}", Transaction()
        # First, so that a kill leaves nothing that never expires.
        place = json.dumps([session.agent, session.folder, _date(now)])
        tx.rank("uploads", place, (now // DAY + 1) * DAY, highest=MAX_REMEMBERED)
        tx.do("EXPIRE", "uploads", KEEP_UNUSED + self._keep)
        await self._store.commit(tx)
        with suppress(Refused):  # what cannot be deleted is no reason to save nothing
            await self._expire(session)
        names = names_on_disk([file.name for file in files])
        for name, file in zip(names, files, strict=True):
            await self._write(session, folder, name, file.content)
        return [posixpath.join(session.folder, FOLDER, folder, name) for name in names]

    async def expire_when_due(self) -> None:
        """Whatever is saved during a sleep is due after it. Several gateways may do this at once."""
        while True:
            with cancellable():
                wait = await self.expire_due()
            await asyncio.sleep(wait)

    async def expire_due(self) -> float:
        """The seconds until more can be due."""
        wait = float(self._keep)
        for place, saved_by in await self._store.redis.zrange("uploads", 0, -1, withscores=True):
            if (left := saved_by + self._keep - time.time()) > 0:
                return float(min(wait, left))
            agent, folder, _ = json.loads(place)
            session = Session(key="", agent=agent, folder=folder)
            try:
                await self._agents.of(session).check_folder(folder)
                await self._expire(session)
            except Unavailable:
                wait = RETRY_AFTER
                continue
            except Refused as error:  # most often, the folder has gone and they with it
                log.info("uploads not expired", folder=folder, cause=str(error))
            await self._store.write("ZREM", "uploads", place)
        return wait

    @property
    def _keep(self) -> int:
        return self._settings.retention.upload_days * DAY

    async def _write(self, session: Session, folder: str, name: str, content: bytes) -> None:
        draft, pieces = f".draft-{secrets.token_hex(8)}", max(1, math.ceil(len(content) / PIECE))
        for number in range(pieces):
            act = "name" if number == pieces - 1 else "add"
            piece = content[number * PIECE : (number + 1) * PIECE]
            await self._run(session, act, folder, draft, name, str(len(content)), input=piece)

    async def _expire(self, session: Session) -> None:
        await self._run(session, "expire", _date(time.time() - self._keep), str(MAX_BYTES_IN_A_FOLDER // 1024))

    async def _run(self, session: Session, *arguments: str, input: bytes = b"") -> None:
        await self._orchestrator.output_beside(session, "upload", *arguments, input=input, seconds=READ_TIME)


def without_uploads(snapshot: Snapshot) -> Snapshot:
    """Git cannot see them, but an agent reports an edit to one."""
    return snapshot.but(changes=tuple(each for each in snapshot.changes if f"/{FOLDER}/" not in f"/{each.path}"))


def names_on_disk(names: Sequence[str]) -> list[str]:
    """They need no quoting in a shell, mean nothing to git, and differ also on a disk that ignores case."""
    found: dict[str, str] = {}
    for name in names:
        letters = unicodedata.normalize("NFC", name)
        word = "".join(each if unicodedata.category(each)[0] in "LMN" or each in ".-" else "_" for each in letters)
        stem, ending, *_ = *re.split(r"((?:\.tar)?\.\w{1,10})$", word.lstrip(".")), ""
        stem = re.sub("_+", "_", stem).strip("._-").encode()[:LONGEST_NAME].decode(errors="ignore") or "file"
        choices = (f"{stem}-{number}{ending}" if number > 1 else stem + ending for number in range(1, len(names) + 1))
        free = next(choice for choice in choices if choice.casefold() not in found)
        found[free.casefold()] = free
    return list(found.values())


def _date(moment: float) -> str:
    return time.strftime("%Y%m%d", time.gmtime(moment))
