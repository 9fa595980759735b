"""The latest messages of listed people, for quoting them and marking them read. Only the child's memory has them."""

from dataclasses import dataclass

from neonize.proto.Neonize_pb2 import MessageInfo
from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import ContextInfo, Message

from adapters.whatsapp.identities import identity_at
from adapters.whatsapp.linked.inbound import address
from adapters.whatsapp.linked.wire import Call, SpooledMessage
from gateway.contracts.channel import Inbound

MOST = 1000
LONGEST_EXCERPT = 300


@dataclass
class Heard:
    info: MessageInfo
    excerpt: str
    whole: str
    """Its album, or else its own `Inbound.id`."""
    is_read: bool = False


class RecentMessages:
    def __init__(self) -> None:
        self._heard: dict[str, Heard] = {}
        self._latest: dict[str, str] = {}
        """By chat, the `Heard.whole` that its last message is or responds to."""

    def get(self, id: str) -> Heard | None:
        return self._heard.get(id)

    def note_heard(self, spooled: SpooledMessage, info: MessageInfo) -> None:
        message = spooled.inbound
        if message.change == "edited" and (heard := self.get(message.id)):
            heard.excerpt = _excerpt(message)
        elif message.change:
            self._heard.pop(message.id, None)
        elif not (message.reaction or spooled.is_placeholder):
            own = MessageInfo(ID=info.ID, MessageSource=info.MessageSource)  # a copy, or the whole event stays alive
            self._heard[message.id] = heard = Heard(own, _excerpt(message), spooled.album or message.id)
            self._latest[identity_at(message.conversation.place)] = heard.whole
            if len(self._heard) > MOST:
                del self._heard[next(iter(self._heard))]

    def note_other(self, chat: str) -> None:
        self._latest.pop(identity_at(chat), None)

    def note_sent(self, call: Call) -> None:
        if (heard := self.get(call.cause)) and call.may_quote:
            self._latest[identity_at(call.chat)] = heard.whole
        elif not self._follows_on(call):
            self.note_other(call.chat)

    def quote_for(self, call: Call) -> ContextInfo:
        """Its cause, if other messages came between."""
        if not (call.may_quote and (heard := self.get(call.cause))) or self._follows_on(call):
            return ContextInfo()
        author, quoted = address(heard.info.MessageSource.Sender), Message(conversation=heard.excerpt)
        return ContextInfo(stanzaID=heard.info.ID, participant=author, quotedMessage=quoted)

    def _follows_on(self, call: Call) -> bool:
        heard = self.get(call.cause)
        return heard is not None and self._latest.get(identity_at(call.chat)) == heard.whole


def _excerpt(message: Inbound) -> str:
    words = (message.text, *(quote.text for quote in message.quotes), *(file.name for file in message.all_files))
    return next(filter(None, words), "…")[:LONGEST_EXCERPT]
