"""Edits and deletions. They count until the message runs, wherever it waits, and mean nothing afterwards."""

from contextlib import suppress

from bindings.ids import derive_id
from bindings.sessions import Session
from bindings.store import Conflict, Transaction
from gateway.app.core import Core
from gateway.contracts.cards import Card
from gateway.contracts.channel import Inbound
from gateway.contracts.errors import PatchbayError
from gateway.sessions.drafts import draft_of, with_draft
from gateway.sessions.requests.request import Outcome
from gateway.sessions.stopping import drop
from gateway.sessions.turn import Stop, Turn
from gateway.state.faults import contained
from gateway.state.inbox import Entry
from gateway.toolkit.commands import parse_command

DELETED = Card(kind="error", text="🗑 Not run, as its message was deleted.")
CHANGED = Card(kind="error", text="✏️ Not run, as its message was changed. Send it again if it is still wanted.")


class Changes:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def bring_up_to_date(self, entry: Entry) -> Entry:
        """For one that leaves the inbox. If its message then has a `change`, it must not run."""
        if entry.set_apart or (entry.errand and not entry.errand.goes_on):  # it has begun, or nobody wrote it
            return entry
        if entry.errand:
            await self._look_for_changes(entry.message)
        change = await self._core.inbox.change_to(entry.message)
        return _changed_entry(entry, change) if change else entry

    async def follow(self, tx: Transaction, report: Inbound) -> None:
        """Bring the change to where its message waits: in a session's queue, or behind a confirmation."""
        core = self._core
        source = await core.queue.source(report.conversation.channel, report.id)
        if source and (session := await core.sessions.get(source.session)):
            for position, turn in enumerate(await core.queue.turns(session)):
                if turn.id == source.turn and turn.state != "running":
                    await self._change_turn(tx, session, position, turn)
        request = await core.paused.holding(report)
        if request and request.paused and (change := await core.inbox.change_to(request.paused.message)):
            entry = _changed_entry(request.paused, change)
            if entry.message != request.paused.message:
                what = "deleted" if change.change == "deleted" else "changed"
                outcome = Outcome(summary=f"⌛ No longer needed: its message was {what}")
                core.desk.settle(tx, request, outcome, deliver=False)
                if not entry.message.change:
                    core.inbox.add(tx, entry.but(id=derive_id(request.id, "changed")))
        core.inbox.let_change_lapse(tx, report)

    async def gate(self, tx: Transaction, session: Session, turn: Turn) -> str:
        """The last look before a turn starts, since the report may still be in the inbox, or lost in an outage."""
        if message := await self._core.queue.message_of(turn):
            await self._look_for_changes(message)
            await self._change_turn(tx, session, 0, turn)
            if tx.steps:
                await self._core.store.commit(tx)
                raise Conflict("the turn's message")
        return ""

    async def _look_for_changes(self, message: Inbound) -> None:
        if channel := self._core.channels.get(message.conversation.channel):
            with suppress(PatchbayError), contained(channel.name):  # a platform that is down must not hold up the work
                await channel.look_for_changes(message)

    async def _change_turn(self, tx: Transaction, session: Session, position: int, turn: Turn) -> None:
        """The message is read after the turn, so that expecting the turn covers both."""
        core, message = self._core, await self._core.queue.message_of(turn)
        change = message and await core.inbox.change_to(message)
        if not (message and change) or (changed := _changed(message, change)) == message:
            return
        is_deleted = changed.change == "deleted"
        if turn.state == "sending":  # the agent may have the old words, so they cannot just be replaced
            core.queue.expect_at(tx, session, position, turn)
            by = "the deletion of its message" if is_deleted else "a change to its message"
            core.queue.ask_to_stop(tx, session, turn, Stop(by=by, withdrawn=True))
        elif text := self._reworded(turn, message, changed):
            core.queue.reword(tx, session, position, turn, text)
            core.queue.keep_message(tx, turn, changed)
        elif is_deleted:
            drop(core, tx, session, position, turn, DELETED, DELETED)
        else:
            drop(core, tx, session, position, turn, CHANGED, with_draft(CHANGED, draft_of(changed)))

    def _reworded(self, turn: Turn, before: Inbound, after: Inbound) -> str:
        """The prompt's new text. Nothing if the message has become more than new words for the same session."""
        old, new, prompt = before.text.strip(), after.text.strip(), turn.prompt.text
        if after.change or after.for_others or turn.prompt.kind != "text":
            return ""
        if len(after.text) > self._core.settings.limits.message_chars:
            return ""
        if parse_command(old):
            command = old.removesuffix(prompt)
            return new.removeprefix(command).strip() if command != old and new.startswith(command) else ""
        heard = prompt.removeprefix(old).strip()  # a voice note's words follow those that were typed
        return "" if parse_command(new) else f"{new}\n\n{heard}".strip()


def _changed(message: Inbound, change: Inbound) -> Inbound:
    if change.change != "edited":
        return message.but(change=change.change)
    if change.sender != message.sender or (text := message.quote + change.text).strip() == message.text.strip():
        return message
    for_others = change.for_others or (message.for_others and not change.addressed)
    return message.but(text=text, addressed=message.addressed or change.addressed, for_others=for_others)


def _changed_entry(entry: Entry, change: Inbound) -> Entry:
    """A confirmation was for the old words, so new ones start afresh."""
    if change.change == "edited" and change.at <= entry.changed_at:
        return entry
    message = _changed(entry.message, change)
    errand = entry.errand if message.text == entry.message.text else None
    return entry.but(message=message, errand=errand, changed_at=change.at)
