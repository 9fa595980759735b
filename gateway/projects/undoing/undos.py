"""Carrying out an undo once, with the session's prompts held, whenever the gateway or the workspace dies."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence

from bindings.records import Record, Text
from bindings.sessions import Session
from bindings.store import DAY, Conflict, Store, Transaction
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.projects.changes.marks import about
from gateway.projects.checks.queue import CheckQueue
from gateway.projects.names import as_argument
from gateway.projects.orchestrator import READ_TIME, Orchestrator, ScriptFailed
from gateway.projects.undoing.plans import Plan
from gateway.sessions.history import History
from gateway.sessions.holds import Hold, Holds
from gateway.sessions.notes import Notes
from gateway.sessions.queue import TurnQueue
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import as_text, code
from gateway.toolkit.masking import Masker

MAX_KEPT, KEEP = 50, 30 * DAY
CODE_LENGTH = 6
_HOLDER = "undo"


class Undo(Record):
    id: str
    at: float
    turn: str
    target: str
    """What it takes back: that turn, or an earlier undo."""
    puts_back: bool
    """The turn's work is there again afterwards."""
    pushes: str
    spared: tuple[Text, ...] = ()
    """Files that someone else changed while the turn ran."""
    version: str
    subject: Text
    """Markdown: which turn it is."""
    lines: tuple[Text, ...]
    """Markdown: what it does, as was agreed."""
    size: str = ""
    surprises: tuple[Text, ...] = ()
    """Markdown: how it turned out otherwise."""
    earlier: str = ""
    """The turn before that could be undone next."""


class Undos(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _orchestrator: Orchestrator
    _queue: TurnQueue
    _holds: Holds
    _history: History
    _notes: Notes
    _checks: CheckQueue

    async def done(self, session: Session) -> list[Undo]:
        """The oldest first."""
        return await self._store.get_list(Undo, _done_key(session))

    async def unfinished(self, session: Session) -> Undo | None:
        return await self._store.get(Undo, _begun_key(session))

    async def logged(self, session: Session) -> dict[str, Counter[str]]:
        """For each turn or undo, in how many repositories it `began`, and ended the `same` or `changed`."""
        try:
            output = await self._orchestrator.output_beside(session, "changed", *about(session, "-"), seconds=READ_TIME)
        except ScriptFailed as failure:
            if failure.said[-1] != "no repository":
                raise
            advice = "Have the agent run `git init` there, and later turns can be."
            raise Refused(f"This folder is not in a git repository, so nothing can be undone. {advice}") from None
        logged: dict[str, Counter[str]] = defaultdict(Counter)
        for id, _, kind in (line.partition("\t") for line in output.decode(errors="replace").splitlines()):
            logged[id][kind] += 1
        return logged

    async def plan(
        self, session: Session, id: str, target: str, pushes: str, version: str = "", spared: Sequence[str] = ()
    ) -> Plan:
        """With the version that it last gave, it is carried out."""
        arguments, seconds = (*about(session, id), target, pushes, version), self._settings.projects.time_limit
        paths = "".join(path.replace("\n", "\x01") + "\n" for path in spared).encode(errors="replace")
        run = self._orchestrator.output_beside
        return Plan(await run(session, "undo", *arguments, input=paths, lane=_HOLDER, seconds=seconds), self._mask)

    async def begin(self, tx: Transaction, session: Session, undo: Undo) -> None:
        """It commits `tx`, unless a prompt has come."""
        turns = await self._queue.turns(session)
        if not all(turn.parked_by for turn in turns):
            raise Conflict("a prompt has come")
        for position, turn in enumerate([*turns, None]):
            self._queue.expect_at(tx, session, position, turn)
        await self._checks.drop(tx, session)
        tx.put(_begun_key(session), undo, KEEP)
        hold = Hold(reason=f"An undo is under way. If it stalls, send {_again(session, 'undo')}.")
        self._holds.hold(tx, session, _HOLDER, hold)
        await self._store.commit(tx)

    async def release(self, tx: Transaction, session: Session) -> None:
        """It commits `tx`. A builder that is made anew can find the hold of the last one with its name."""
        self._holds.release(tx, session, _HOLDER)
        await self._store.commit(tx)

    async def finish(self, tx: Transaction, session: Session, undo: Undo, *, is_last_try: bool) -> Undo:
        """It commits `tx`. After Unavailable it can simply be called again."""
        try:
            outcome = await self.plan(session, undo.id, undo.target, undo.pushes, undo.version, undo.spared)
        except Refused as error:
            advice = self._give_up(tx, session, undo) if is_last_try else self._keep_holding(tx, session)
            await self._store.commit(tx)
            raise Refused(f"{error}\n\n{advice}") from None
        self._end(tx, session)
        if outcome.is_done:
            undo = undo.but(at=time.time(), surprises=tuple(outcome.kept))
            tx.append(_done_key(session), undo, newest=MAX_KEPT, keep=KEEP)
            await self._history.set_undone(tx, session.key, undo.turn, undone=not undo.puts_back)
            self._notes.add(tx, session.key, undo.id, _news(undo))
        await self._store.commit(tx)
        if not outcome.is_done:
            cause = "The files changed just now" if outcome.version else f"It failed with {code(outcome.failure, 300)}"
            again = _again(session, _verb(undo), undo.turn)
            raise Refused(f"{cause}, so everything is as it was. Try again with {again}.")
        return undo

    def _keep_holding(self, tx: Transaction, session: Session) -> str:
        advice = (
            f"The undo was cut off, and nothing is lost. Prompts wait until you finish it: {_again(session, 'undo')}."
        )
        self._holds.hold(tx, session, _HOLDER, Hold(reason=advice))
        return advice

    def _give_up(self, tx: Transaction, session: Session, undo: Undo) -> str:
        """From a phone, only the agent can mend the cause. A later undo plans afresh from whatever is there."""
        self._end(tx, session)
        news = f"A person tried to {_verb(undo)} {as_text(undo.subject)}, which failed and may be half done."
        self._notes.add(tx, session.key, undo.id, f"{news} Look at the files and `git status` before you go on.")
        again = _again(session, _verb(undo), undo.turn)
        return (
            f"The undo failed again, and may be half done. Prompts go on, and the agent is told. {again} does the rest."
        )

    def _end(self, tx: Transaction, session: Session) -> None:
        tx.do("DEL", _begun_key(session))
        self._holds.release(tx, session, _HOLDER)


def _verb(undo: Undo) -> str:
    return "redo" if undo.puts_back else "undo"


def _again(session: Session, verb: str, turn: str = "") -> str:
    """With the session's name, since a prompt that waits may have come from any conversation."""
    return code(" ".join(filter(None, [f"!{verb}", as_argument(session.name), turn and f"turn {turn[:CODE_LENGTH]}"])))


def _news(undo: Undo) -> str:
    what = "put back the work of" if undo.puts_back else "undid"
    advice = "Read files again before you rely on what you remember of them."
    advice += "" if undo.puts_back else " Do not redo that work unless you are asked to."
    lines = [f"- {line}" for line in (*undo.lines, *undo.surprises)]
    return "\n".join([f"A person {what} {as_text(undo.subject)}. {advice}", *lines])


def _done_key(session: Session) -> str:
    return f"undos:{session.key}"


def _begun_key(session: Session) -> str:
    return f"undo-begun:{session.key}"
