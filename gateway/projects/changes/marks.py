"""The snapshots at the start and the end of each turn. scripts/turns.sh says how they are kept."""

import time
from collections.abc import Sequence
from contextlib import suppress

from bindings.sessions import Session
from bindings.store import DAY
from gateway.contracts.agent import FileChange
from gateway.contracts.errors import PatchbayError
from gateway.projects.changes.diffs import Changes
from gateway.projects.changes.snapshots import MAX_BYTES, files_in, named, paths_in, read_records, snapshot_of
from gateway.projects.orchestrator import Orchestrator
from gateway.toolkit.components import Component

MAX_REPORTED = 200
TIME_TO_ANSWER = 2
AS_REPORTED = "so changes there are as the agent reports"


def about(session: Session, id: str) -> tuple[str, ...]:
    """The first arguments of a script that uses turns.sh."""
    return *snapshot_of(session.folder), session.key, id, str(int(time.time() // DAY))


class Marks(Component):
    _orchestrator: Orchestrator

    async def mark(self, session: Session, turn: str) -> None:
        await self._orchestrator.output_beside(session, "mark", *about(session, turn))

    async def since_mark(self, session: Session, turn: str, reported: Sequence[FileChange]) -> Changes:
        """Of what the agent reported, only files that git cannot see are taken on its word: all, without a mark."""
        paths = "".join(f"{file.path}\n" for file in reported[:MAX_REPORTED]).encode(errors="replace")
        arguments = (*about(session, turn), str(MAX_BYTES))
        records = read_records(await self._orchestrator.output_beside(session, "measure", *arguments, input=paths))
        is_any_seen, unseen = paths_in(records, "part"), paths_in(records, "unseen")
        caveats = [
            f"{named(parts)} {what}, {AS_REPORTED}"
            for kind, what in (("too big", "too big to snapshot"), ("missing", "missing a snapshot"))
            if (parts := paths_in(records, kind))
        ]
        files = [*files_in(records), *(file for file in reported if not is_any_seen or file.path in unseen)]
        return Changes(files, ". ".join(caveats))

    async def was_slow(self, session: Session, turn: str, seconds: int) -> bool:
        """Whether git itself spent that long on the turn's snapshot. The workspace may have been frozen instead."""
        with suppress(PatchbayError):
            arguments = (*about(session, turn), str(seconds))
            return bool(await self._orchestrator.output_beside(session, "slow", *arguments, seconds=TIME_TO_ANSWER))
        return False
