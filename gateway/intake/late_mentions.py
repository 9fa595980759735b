"""A message that was not for us runs after all, once, when a mention is edited into it."""

from bindings.ids import derive_id
from bindings.store import Store, Transaction
from gateway.contracts.channel import Inbound
from gateway.state.inbox import KEEP_SEEN, Inbox, InboxEntry
from gateway.toolkit.components import Component


class LateMentions(Component):
    _store: Store
    _inbox: Inbox

    def pass_over(self, tx: Transaction, message: Inbound) -> None:
        """None of its words are kept, only how much came with them."""
        tx.put(_key(message), str(_extras(message)), KEEP_SEEN)

    async def follow(self, tx: Transaction, report: Inbound) -> None:
        if not (report.addressed and (extras := await self._store.redis.get(_key(report)))):
            return
        edit = await self._inbox.change_to(report)
        if not edit or edit.change != "edited" or not edit.addressed:
            return
        lost = ("what the message first came with",) if _extras(edit) < int(extras) else ()
        message = edit.but(change="", unread=(*edit.unread, *lost))
        tx.do("DEL", _key(report))
        self._inbox.add(tx, InboxEntry(id=derive_id(_key(report)), message=message, changed_at=edit.at))


def _extras(message: Inbound) -> int:
    return len(message.attachments) + len(message.unread) + sum(quote.how != "preview" for quote in message.quotes)


def _key(message: Inbound) -> str:
    return f"passed-over:{derive_id(message.conversation.channel, message.id)}"
