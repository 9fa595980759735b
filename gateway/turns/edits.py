"""Edits and deletions. They count until the message runs, wherever it waits, and mean nothing afterwards."""

from contextlib import suppress

from bindings.ids import derive_id
from bindings.sessions import Session, SessionStore
from bindings.store import Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels, Inbound
from gateway.contracts.errors import PatchbayError
from gateway.contracts.settings import Settings
from gateway.sessions.drafts import draft_of, with_draft
from gateway.sessions.queue import TurnQueue
from gateway.sessions.quoting import Quoting
from gateway.sessions.requests.paused import PausedCommands
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.stopping import Stops
from gateway.sessions.turn import Stop, Turn
from gateway.state.faults import contained
from gateway.state.inbox import Inbox, InboxEntry
from gateway.state.tasks import together
from gateway.toolkit.commands import parse_command
from gateway.toolkit.components import Component

DELETED = Card(kind="error", text="🗑 Not run, as its message was deleted.")
CHANGED = Card(kind="error", text="✏️ Not run, as its message was changed. Send it again if it is still wanted.")


class MessageEdits(Component):
    _settings: Settings
    _store: Store
    _channels: Channels
    _inbox: Inbox
    _sessions: SessionStore
    _queue: TurnQueue
    _quoting: Quoting
    _requests: RequestStore
    _paused: PausedCommands
    _stops: Stops

    async def bring_up_to_date(self, entry: InboxEntry) -> InboxEntry:
        """For one that leaves the inbox. If its message then has a `change`, it must not run."""
        if entry.set_apart or (entry.run_as and not entry.run_as.goes_on):  # it has begun, or nobody wrote it
            return entry
        if entry.run_as:
            await self._look_for_changes(entry.message)
        change = await self._inbox.change_to(entry.message)
        return _changed_entry(entry, change) if change else entry

    async def follow(self, tx: Transaction, report: Inbound) -> None:
        """Bring the change to where its message waits: in a session's queue, or behind a confirmation."""
        source = await self._queue.source(report.conversation.channel, report.id)
        if source and (session := await self._sessions.get(source.session)):
            for position, turn in enumerate(await self._queue.turns(session)):
                if turn.id == source.turn and not turn.has_arrived:
                    await self._change_turn(tx, session, position, turn)
        request = await self._paused.holding(report)
        if request and request.paused and (change := await self._inbox.change_to(request.paused.message)):
            entry = _changed_entry(request.paused, change)
            if entry.message != request.paused.message:
                what = "deleted" if change.change == "deleted" else "changed"
                self._requests.close(tx, request, f"⌛ No longer needed: its message was {what}")
                if not entry.message.change:
                    self._inbox.add(tx, entry.but(id=derive_id(request.id, "changed")))
        self._inbox.let_change_lapse(tx, report)

    async def last_look(self, admitted: Transaction, session: Session, turn: Turn) -> bool:
        """Before a turn starts, since the report may still be in the inbox, or be lost. True if it changed."""
        channel = turn.origin.channel if turn.origin else ""
        message, change = await together(
            self._queue.message_of(turn), self._inbox.expect_change(admitted, channel, turn.cause)
        )
        if message:
            await self._look_for_changes(message)  # one that it finds breaks what `admitted` expects
        tx = admitted.sibling()
        if change:
            await self._change_turn(tx, session, 0, turn)
        if tx.steps:
            await self._store.commit(tx)
        return bool(tx.steps)

    async def _look_for_changes(self, message: Inbound) -> None:
        if channel := self._channels.get(message.conversation.channel):
            with suppress(PatchbayError), contained(channel.name):  # a platform that is down must not hold up the work
                await channel.look_for_changes(message)

    async def _change_turn(self, tx: Transaction, session: Session, position: int, turn: Turn) -> None:
        """The message is read after the turn, so that expecting the turn covers both."""
        message = await self._queue.message_of(turn)
        change = message and await self._inbox.change_to(message)
        if not (message and change):
            return
        if (changed := _changed(message, change := await self._quoting.spell_out(change))) == message:
            return
        is_deleted = changed.change == "deleted"
        if turn.state == "sending":  # the agent may have the old words, so they cannot just be replaced
            self._queue.expect_at(tx, session, position, turn)
            by = "the deletion of its message" if is_deleted else "a change to its message"
            self._queue.ask_to_stop(tx, session, turn, Stop(by=by, withdrawn=True))
        elif _has_the_same_links(message, change) and (text := self._reworded(turn, message, changed)):
            self._queue.reword(tx, session, position, turn, text)
            self._queue.keep_message(tx, turn, changed)
        elif is_deleted:
            self._stops.drop(tx, session, position, turn, DELETED, DELETED)
        else:
            self._stops.drop(tx, session, position, turn, CHANGED, with_draft(CHANGED, draft_of(changed)))

    def _reworded(self, turn: Turn, before: Inbound, after: Inbound) -> str:
        """The prompt's new text. Nothing if the message has become more than new words for the same session."""
        old, new, prompt = before.text.strip(), after.text.strip(), turn.prompt.text
        if after.change or after.for_others or turn.prompt.kind != "text":
            return ""
        if len(after.text) > self._settings.limits.message_chars:
            return ""
        if parse_command(old):
            command = old.removesuffix(prompt)
            return new.removeprefix(command).strip() if command != old and new.startswith(command) else ""
        heard = prompt.removeprefix(old).strip()  # a voice note's words follow those that were typed
        return "" if parse_command(new) else f"{new}\n\n{heard}".strip()


def _changed(message: Inbound, change: Inbound) -> Inbound:
    if change.change != "edited":
        return message.but(change=change.change)
    if change.sender != message.sender or change.text.strip() == message.text.strip():
        return message
    for_others = change.for_others or (message.for_others and not change.addressed)
    references = tuple(dict.fromkeys([*message.references, *change.references]))
    addressed = message.addressed or change.addressed
    return message.but(text=change.text, addressed=addressed, for_others=for_others, references=references)


def _has_the_same_links(message: Inbound, change: Inbound) -> bool:
    """What a queued prompt quotes is fixed, so it cannot follow a link that comes or goes."""
    before, after = ({quote.id for quote in each.quotes if quote.how == "linked"} for each in (message, change))
    return before == after and set(change.unread) <= set(message.unread)


def _changed_entry(entry: InboxEntry, change: Inbound) -> InboxEntry:
    """A confirmation was for the old words, so new ones start afresh."""
    if change.change == "edited" and change.at <= entry.changed_at:
        return entry
    message = _changed(entry.message, change)
    run_as = entry.run_as if message.text == entry.message.text else None
    return entry.but(message=message, run_as=run_as, changed_at=change.at)
