"""What rehearsals have found and told, and what their checks came to."""

from collections.abc import Callable
from typing import Literal

from bindings.records import Record, Text, Value
from bindings.sessions import KEEP_UNUSED
from bindings.store import DAY, Store, Transaction
from gateway.toolkit.components import Component

KEEP_TRIALS = 7 * DAY
"""Limit (pull-requests, seconds): How long a rehearsal's result is kept, and not run again."""


class Finding(Value):
    """It is the same finding for as long as the same builders clash in the same way, whatever else changes."""

    kind: Literal["conflict", "failure"]
    builders: tuple[Text, ...]
    where: Text = ""
    """Markdown: the files that conflict, or the command that fails."""
    excerpt: Text = ""
    is_told: bool = False


class Rehearsed(Value):
    """One scene, as it was last tried."""

    repo: Text
    base: Text
    version: str = ""
    tip: str = ""
    heads: dict[str, str] = {}  # noqa: RUF012 - pydantic copies it
    fit: tuple[Text, ...] = ()
    """The builders whose work has yet to land, and merges with the base."""
    checked: str = ""
    """A digest of the commits and commands for which the checks are done."""
    findings: tuple[Finding, ...] = ()
    """Those that are not known to be resolved."""

    def without(self, is_over: Callable[[Finding], object]) -> "Rehearsed":
        return self.but(findings=tuple(each for each in self.findings if not is_over(each)))

    def adding(self, new: Finding) -> "Rehearsed":
        is_known = any((each.kind, each.builders) == (new.kind, new.builders) for each in self.findings)
        return self if is_known else self.but(findings=(*self.findings, new))


class Trial(Record):
    """One run of the check on a merged tree."""

    verdict: Literal["passed", "failed", "unknown"]
    excerpt: Text = ""


class _Scenes(Record):
    scenes: dict[str, Rehearsed]


class RehearsalRecords(Component):
    _store: Store

    async def scenes(self) -> dict[str, Rehearsed]:
        stored = await self._store.get(_Scenes, "rehearsals")
        return dict(stored.scenes) if stored else {}

    def save(self, tx: Transaction, scenes: dict[str, Rehearsed]) -> None:
        tx.put("rehearsals", _Scenes(scenes=scenes), KEEP_UNUSED)

    async def trial(self, id: str) -> Trial | None:
        return await self._store.get(Trial, f"rehearsal-trial:{id}")

    def note_trial(self, tx: Transaction, id: str, trial: Trial) -> None:
        tx.put(f"rehearsal-trial:{id}", trial, KEEP_TRIALS)
