"""What becomes of a message that cannot be sent, or that the platform took and failed later."""

import structlog

from bindings.ids import Conversation, derive_id
from bindings.store import Store, Transaction
from gateway.contracts.cards import Card
from gateway.state.message import Bounce, Message, bounce_key, load
from gateway.state.outbox import KEEP_UNFINISHED, Outbox
from gateway.toolkit.markdown import code

log = structlog.get_logger()


def set_aside(tx: Transaction, outbox: Outbox, message: Message, reason: str) -> None:
    envelope = message.envelope
    log.error(
        "set aside", message=envelope.id, conversation=envelope.conversation.key, cause=reason, trace=envelope.trace
    )
    message.save(tx, failing_since=0, attempts=0, faults=0)
    outbox.set_aside(tx, envelope, reason)
    is_awaited = message.card.kind in ("answer", "request")
    if is_awaited or (message.card.files and envelope.cause):  # else people would wait for it
        whole = f"The {message.card.kind}" if is_awaited else "The file"
        what = "The rest of that message" if message.progress.parts else whole
        text = f"⚠️ {what} could not be sent. {reason} An owner can try again with {code('!outbox retry')}."
        outbox.show(tx, envelope.but(id=derive_id(envelope.id, "aside"), request=""), Card(text=text))


async def report_bounce(store: Store, outbox: Outbox, conversation: Conversation, ref: str, bounce: Bounce) -> None:
    """The report can overtake the sender's record of the post. So it is stored first, where the sender looks too."""
    tx = Transaction()
    tx.put(bounce_key(conversation, ref), bounce, KEEP_UNFINISHED)
    await store.commit(tx)
    envelope = await outbox.sent_as(conversation, ref)
    if envelope and (message := await load(store, envelope.id)) and message.bounces:
        take_back(tx := Transaction(), outbox, message)
        await store.commit(tx)


def take_back(tx: Transaction, outbox: Outbox, message: Message) -> None:
    """Stop counting it as sent. Only the parts that bounced go out again."""
    envelope = message.envelope
    with envelope.when(tx, "sent"):
        message.mark_latest(tx, seen=False)
        outbox.shelve_files(tx, envelope, message.card, is_sent=False)
        if failed := next((bounce for bounce in message.bounces if bounce.then == "set aside"), None):
            set_aside(tx, outbox, message, failed.reason)
        elif any(bounce.then == "hold" for bounce in message.bounces):
            outbox.hold(tx, envelope)
        else:
            outbox.enqueue(tx, envelope)
