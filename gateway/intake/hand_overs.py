"""A message that was picked elsewhere and handed over by a button. Its sender is shown what went."""

from dataclasses import replace

from bindings.ids import derive_id
from bindings.store import Store
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.sessions.access import require_role
from gateway.state.outbox import Envelope, Outbox
from gateway.toolkit.commands import parse_command
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import first_argument


class HandOvers(Component):
    _store: Store
    _mask: Masker
    _outbox: Outbox

    async def show(self, call: Call) -> Call:
        """For a new session, the call moves to the thread under that."""
        require_role(call.person, "member")
        message = call.message
        quote, to, words = self._mask(message.quotes[0]), "a new session", message.text
        if not message.starts_session and (command := parse_command(words)):
            name, words = first_argument(command[1])
            to = code(name)
        heading = f"📨 To {to}: {plain(self._mask(words), 500)}".removesuffix(": ")
        shown = f"> **{plain(quote.author, 80) or 'A message'}:** {plain(quote.text, 300) or '(a file)'}"
        envelope = Envelope(id=derive_id(message.id, "handed over"), conversation=call.conversation, cause=message.id)
        self._outbox.show(tx := call.tx.sibling(), envelope, Card(kind="prompt", text=paragraphs(heading, shown)))
        await self._store.commit(tx)
        if not message.starts_session:
            return call
        if not (thread := await self._outbox.thread_under(envelope)):
            raise Refused("No thread could be started for that message, so it was not sent. Try again shortly.")
        return replace(call, message=message.but(conversation=thread))
