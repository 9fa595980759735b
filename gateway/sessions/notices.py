"""The one message that responds to a command. A slow one shows its progress there first."""

from bindings.ids import derive_id
from gateway.app.core import Core
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.state.outbox import Envelope


def reply_to(call: Call) -> Envelope:
    return Envelope(id=derive_id(call.id, "reply"), conversation=call.conversation, cause=call.message.id)


async def show_progress(core: Core, call: Call, text: str) -> None:
    """The command must then return a card or raise, and no longer pause."""
    tx = call.tx.sibling()
    core.outbox.show(tx, reply_to(call), Card(kind="status", live=True, text=f"⏳ {text}"))
    await core.store.commit(tx)
