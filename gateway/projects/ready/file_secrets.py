"""The secrets in files that were copied to a worktree. Every gateway masks them, and Redis holds only fingerprints.

They are read again as a turn starts and ends, so one that the agent adds can show in that turn's statuses and requests.
"""

import asyncio
import base64
import re
import time
from collections.abc import Iterable
from contextlib import suppress

from bindings.sessions import KEEP_UNUSED, Session
from bindings.store import Store, Transaction
from gateway.contracts.errors import PatchbayError
from gateway.projects.orchestrator import READ_TIME, TURN_TIME, Orchestrator, Place
from gateway.state.tasks import Lanes
from gateway.state.wakeups import Wakeups, wake
from gateway.toolkit.components import Component
from gateway.toolkit.fingerprints import Fingerprints, fingerprint
from gateway.toolkit.masking import Masker, spellings_of
from gateway.toolkit.secret_values import secrets_in_file

MAX_SECRETS, MAX_FINGERPRINTS = 500, 10_000
"""Limit (projects): Secrets that are masked from one repository's copied files, each read for its first 64 KB.
Limit (projects): Such secrets in all, counting each escaped form. The oldest are no longer masked."""
MAX_WORDS = 10
TOPIC = "file-secrets"


class FileSecrets(Component):
    _store: Store
    _wakeups: Wakeups
    _mask: Masker
    _orchestrator: Orchestrator

    def __post_init__(self) -> None:
        self._reading = asyncio.Lock()
        self._digests: dict[str, str] = {}
        """Of the copies in each folder, when they were last read."""

    async def learn_from_copies(self, builder: str, folder: str) -> bool:
        """At once, since a hook or a setup is about to run with them. False if there are too many."""
        (tx := Transaction()).put(_key(builder), "1", KEEP_UNUSED)
        await self._store.commit(tx)
        place = Place(f"{await self._orchestrator.root()}/.builders/{builder}/{folder}".removesuffix("/."))
        return await self._learn_from(place, "", READ_TIME)

    async def look_again(self, session: Session) -> None:
        """A setup, a person or the agent may have added some. Only a builder that has copies pays for a script."""
        if session.kind == "builder" and await self._store.redis.exists(_key(session.name)):
            place = Place(session.folder, session)
            with suppress(PatchbayError):
                await self._learn_from(place, self._digests.get(place.folder, ""), TURN_TIME)

    async def _learn_from(self, place: Place, known_digest: str, seconds: float) -> bool:
        async def ask(argument: str, input: str = "") -> list[str]:
            printed = await self._orchestrator.output_in(
                place, "secrets", argument, input=input.encode(), seconds=seconds
            )
            return printed.decode().splitlines()

        digest, *lines = await ask(known_digest)
        secrets = await asyncio.to_thread(_secrets_in, lines)
        # A password such as the project's name would be blanked out of every path and button.
        if words := [each for each in secrets if re.fullmatch(r"[A-Za-z][A-Za-z_-]{,29}", each)][:MAX_WORDS]:
            public = await ask("public", "\n".join(words))
            secrets = [each for each in secrets if each not in public]
        await self._learn(secrets[:MAX_SECRETS])
        self._digests[place.folder] = digest
        return len(secrets) <= MAX_SECRETS

    async def _learn(self, secrets: Iterable[str]) -> None:
        tx, now = Transaction(), time.time()
        for spelling in {spelling for secret in secrets for spelling in spellings_of(secret)}:
            tx.rank("file-secrets", fingerprint(spelling), now, highest=MAX_FINGERPRINTS)
        if tx.steps:
            wake(tx, TOPIC)
            await self._store.commit(tx)
            await self.refresh()

    async def refresh(self, _: str = "") -> None:
        async with self._reading:  # or an older reading could replace a newer one
            self._mask.fingerprints = Fingerprints(await self._store.redis.zrange("file-secrets", 0, -1))

    async def follow(self) -> None:
        lanes = Lanes(TOPIC, self.refresh)
        try:
            with self._wakeups.listen(TOPIC, lambda _: lanes.wake("all")):
                await asyncio.Future()
        finally:
            await lanes.close()


def _key(builder: str) -> str:
    return f"has-copies:{builder}"


def _secrets_in(lines: list[str]) -> list[str]:
    """What a committed `.env.example` has too is no secret."""
    rows = (line.split("\t") for line in sorted(lines, key=len))
    found = [(kind, secrets_in_file(base64.b64decode(packed).decode(errors="replace"))) for kind, packed in rows]
    public = {each for kind, secrets in found if kind == "example" for each in secrets}
    return list(dict.fromkeys(each for _, secrets in found for each in secrets if each not in public))
