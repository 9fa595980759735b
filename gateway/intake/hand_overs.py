"""A message that was picked elsewhere and handed over by a button. Its sender is shown what went."""

from dataclasses import replace

from bindings.ids import derive_id
from bindings.store import Store
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.sessions.access import require_role
from gateway.state.outbox import Envelope, Outbox
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import paragraphs, plain
from gateway.toolkit.masking import Masker


class HandOvers(Component):
    _store: Store
    _mask: Masker
    _outbox: Outbox

    async def show(self, call: Call) -> Call:
        """For a new session, the call moves to the thread under that."""
        require_role(call.person, "member")
        message = call.message
        quote, words = self._mask(message.quotes[0]), plain(self._mask(message.text), 500)
        if message.starts_session:
            words = f"To a new session: {words}".removesuffix(": ")
        shown = f"> **{plain(quote.author, 80) or 'A message'}:** {plain(quote.text, 300) or '(a file)'}"
        envelope = Envelope(id=derive_id(message.id, "handed over"), conversation=call.conversation, cause=message.id)
        self._outbox.show(tx := call.tx.sibling(), envelope, Card(kind="prompt", text=paragraphs(f"📨 {words}", shown)))
        await self._store.commit(tx)
        if not message.starts_session:
            return call
        if not (thread := await self._outbox.thread_under(envelope)):
            raise Refused("No thread could be started for that message, so it was not sent. Try again shortly.")
        return replace(call, message=message.but(conversation=thread))
