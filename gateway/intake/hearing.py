"""Putting the words of a message's voice notes in their place, and showing what was heard.

They are only ever a prompt: a misheard word must not run a command or answer a request.
"""

from contextlib import suppress
from dataclasses import replace

from gateway.contracts.cards import Card
from gateway.contracts.channel import Attachment, Channels, Inbound, Quote
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.intake.voice import Transcripts
from gateway.sessions.access import require_role
from gateway.sessions.finder import SessionFinder
from gateway.sessions.notices import Notices, reply_to
from gateway.sessions.stopping import Stops
from gateway.sessions.turn import Cause
from gateway.state.outbox import Outbox
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import escape, paragraphs

LONG = 100_000
"""Bytes: from about there, it takes long enough for the sender to wonder."""
NOT_HEARD = "🎤 The quoted recording could not be transcribed, so it goes as a file."


class Hearing(Component):
    _channels: Channels
    _outbox: Outbox
    _notices: Notices
    _finder: SessionFinder
    _stops: Stops
    _transcripts: Transcripts

    def is_needed(self, message: Inbound) -> bool:
        """With nothing to hear it, a recording that comes with words is a file like any other."""
        if self._transcripts.are_set_up:
            return any(file.voice for file in message.all_files)
        return _has_voice(message) and not message.text.strip()

    async def hear(self, call: Call) -> tuple[Call, str]:
        """The call without its voice notes, and its prompt."""
        require_role(call.person, "member")
        message, session = call.message, await self._finder.session(call)
        await self._stops.refuse_if_stopped(Cause.of(call), call.person, session, is_named=bool(message.reply_to))
        is_long = any(file.voice and file.size > LONG for file in message.all_files)
        if is_long and self._transcripts.are_set_up and self._channels[call.conversation.channel].abilities.edits:
            await self._notices.show_progress(call, "Listening to that recording")
        own = await self._transcripts.of(message) if _has_voice(message) else ""
        quoted = [await self._words_of(message, quote) for quote in message.quotes]
        shown = paragraphs(*(f"🎤 {escape(words)}" for words in (own, *quoted) if words)) or NOT_HEARD
        self._outbox.show(call.tx, reply_to(call), Card(kind="prompt", text=shown))
        quotes = tuple(
            quote.but(text=paragraphs(quote.text, f"🎤 {words}"), attachments=_other_files(quote)) if words else quote
            for quote, words in zip(message.quotes, quoted, strict=True)
        )
        heard = message.but(attachments=_other_files(message), quotes=quotes)
        return replace(call, message=heard), paragraphs(message.text.strip(), own)

    async def _words_of(self, message: Inbound, quote: Quote) -> str:
        """One that cannot be heard stays a file."""
        with suppress(Refused):
            return await self._transcripts.of(message.but(attachments=quote.attachments)) if _has_voice(quote) else ""
        return ""


def _has_voice(said: Inbound | Quote) -> bool:
    return any(attachment.voice for attachment in said.attachments)


def _other_files(said: Inbound | Quote) -> tuple[Attachment, ...]:
    return tuple(attachment for attachment in said.attachments if not attachment.voice)
