"""Who allowed or changed what."""

import time
from collections.abc import AsyncIterator
from dataclasses import replace

from bindings.records import Record, Text
from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.settings import Retention
from gateway.toolkit.masking import Masker

MAX_RECORDS = 200_000
"""Limit (operations): Entries in the audit log, roughly."""
LONGEST = 2000
"""Limit (operations, characters): What one audit entry keeps of a command."""
_DECIDING = ("allow", "deny", "answer")


class AuditRecord(Record):
    at: float
    by: Text
    what: Text
    """Plain text."""
    where: Text = ""

    def matches(self, words: str) -> bool:
        return all(word in f"{self.by} {self.what} {self.where}".lower() for word in words.lower().split())


class Audit:
    def __init__(self, store: Store, retention: Retention, mask: Masker) -> None:
        self._redis, self._mask, self._keep = store.redis, mask, retention.audit_days * DAY

    def note(self, tx: Transaction, by: str, what: str, where: str = "") -> None:
        record = AuditRecord(at=time.time(), by=by, what=self._mask(what)[:LONGEST], where=where)
        tx.do("XADD", "audit", "MAXLEN", "~", MAX_RECORDS, "*", "deed", record.to_json())
        tx.do("XTRIM", "audit", "MINID", int((record.at - self._keep) * 1000))
        tx.do("EXPIRE", "audit", self._keep)

    def watching(self, command: Command) -> Command:
        """The command, noted whenever it succeeds, unless it only reads."""
        if command.role == "viewer" or command.view or command.hidden:
            return command

        async def run(call: Call) -> Card | None:
            card = await command.run(call)
            if command.name not in _DECIDING or card:  # a decision is noted with all that it covers, as it is passed on
                how = " through an assistant" if call.by_agent else " by a schedule" if call.occasion else ""
                self.note(
                    call.tx, call.person.name, f"ran{how}: !{command.name} {call.text}".strip(), call.conversation.key
                )
            return card

        return replace(command, run=run)

    async def records(self) -> AsyncIterator[AuditRecord]:
        """The latest first."""
        before = "+"
        while page := await self._redis.xrevrange("audit", before, "-", count=500):
            for _, fields in page:
                yield AuditRecord.from_json(fields["deed"])
            before = f"({page[-1][0]}"
