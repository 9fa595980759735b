"""All that shows in a message goes with its prompt, or the sender is told what did not."""

from collections.abc import Sequence
from dataclasses import dataclass

from bindings.ids import derive_id
from bindings.sessions import Session
from gateway.contracts.cards import Card, File
from gateway.contracts.channel import Channels, Inbound, Quote
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.sessions.attachments import Attachments
from gateway.sessions.quote_note import quote_note, within_limits
from gateway.sessions.thread_context import ThreadContext
from gateway.sessions.turn import Cause
from gateway.state.faults import contained
from gateway.state.outbox import Envelope, Outbox
from gateway.state.threads import Reading
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import count, first_few, first_sentence

MOST_NAMED = 5


@dataclass(frozen=True)
class Quoted:
    note: str = ""
    files: Sequence[File] = ()
    title: str = ""
    """For a session whose first prompt has no words."""
    has_thread: bool = False


def cannot_read(what: Sequence[str]) -> Refused:
    return Refused(f"Patchbay cannot read {first_few(what, MOST_NAMED)}. Type it, or send a photo or a file.")


class Quoting(Component):
    _settings: Settings
    _channels: Channels
    _outbox: Outbox
    _attachments: Attachments
    _thread: ThreadContext

    async def spell_out(self, message: Inbound) -> Inbound:
        if not message.references or not (channel := self._channels.get(message.conversation.channel)):
            return message
        with contained(channel.name):
            return (await channel.spell_out(message)).but(references=())

    async def gather(
        self, cause: Cause, session: Session, text: str, reading: Reading | None, *, is_guest: bool, steers: bool
    ) -> Quoted:
        """Raises Refused if that leaves the agent with nothing."""
        if not (message := cause.message) or cause.occasion:
            return Quoted()
        if reading:
            message = await self._thread.add_to(cause.tx, message, session, reading, is_guest=is_guest)
        kept, left_out = within_limits(message.quotes)
        message = await self.spell_out(message.but(quotes=tuple(kept)))
        files, unfetched = await self._files(message, session, steers=steers)
        missing, quotes = [*message.unread, *left_out, *unfetched], message.quotes
        if not (text or message.attachments or quotes):
            raise cannot_read(missing) if missing else Refused("Say what the agent should do, or see `!help`.")
        self.tell(cause, session.key, missing)
        title = next((quote.text for quote in quotes if quote.text.strip()), "")
        note = quote_note(quotes, missing, has_words=bool(text))
        return Quoted(note, files, title, any(quote.how == "earlier" for quote in quotes))

    def tell(self, cause: Cause, session: str, missing: Sequence[str]) -> None:
        if missing:
            what = first_few(list(dict.fromkeys(missing)), MOST_NAMED)
            card = Card(text=f"📎 The agent did not get {what}. If it needs that, send it by itself.")
            id = derive_id(cause.id, "missing")
            self._outbox.show(cause.tx, Envelope(id=id, conversation=cause.conversation, session=session), card)

    def as_text(self, call: Call, session: str) -> str:
        """For an answer to that session's question, which can only be words."""
        quotes, left_out = within_limits([quote for quote in call.message.quotes if quote.how != "preview"])
        files = [f"{code(file.name, 80)} (an answer cannot carry it)" for quote in quotes for file in quote.attachments]
        self.tell(Cause.of(call), session, [*call.message.unread, *left_out, *files])
        return quote_note(quotes)

    async def _files(self, message: Inbound, session: Session, *, steers: bool) -> tuple[list[File], list[str]]:
        """One that cannot be had stops nothing, since the sender may not even have meant it."""
        most = self._settings.limits.attachments
        wanted = list(dict.fromkeys(file for quote in _nearest_first(message.quotes) for file in quote.attachments))
        if steers and wanted and not self._attachments.can_join_work_of(session):
            return [], [f"{count(len(wanted), 'quoted file')} (they cannot join work that is under way)"]
        room = max(0, most - len(message.attachments))
        files, missing = [], []
        for attachment in wanted[:room]:
            try:
                files += await self._attachments.for_prompt(session, message.but(attachments=(attachment,)))
            except Refused as error:
                name = code(attachment.name, 80)
                missing.append(f"{name} ({first_sentence(str(error).replace(code(attachment.name), 'it', 1))})")
        if rest := [code(file.name, 80) for file in wanted[room:]]:
            missing.append(f"{first_few(rest, 3)} (the limit is {count(most, 'file')} a message)")
        return files, missing


def _nearest_first(quotes: Sequence[Quote]) -> list[Quote]:
    earlier = [quote for quote in quotes if quote.how == "earlier"]
    return [*(quote for quote in quotes if quote.how != "earlier"), *reversed(earlier)]
