"""Acting on a digest by number: `2 allow`, `3 continue`, `4 show`."""

import re
import time

from bindings.bindings import BindingStore
from bindings.ids import Conversation
from bindings.records import Record
from bindings.store import DAY, Store
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call
from gateway.sessions.access import Access
from gateway.sessions.history import History
from gateway.sessions.notices import reply_to
from gateway.state.outbox import Envelope, Outbox
from gateway.toolkit.components import Component

KEEP = 7 * DAY
UNCLEAR = "digest unclear"
"""The command that says why nothing was done."""
_REPLY = re.compile(r"#?([0-9]{1,2})[.:,)]?\s*([a-z]+)[.!:]?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_SAME = {
    "yes": ("allow", "approve"),
    "no": ("deny",),
    "confirm": ("allow",),
    "approve": ("allow",),
    "cancel": ("deny",),
}
_TAKE_WORDS = ("deny", "answer", "continue")
_VERBS = ("allow", "approve", "show", "stop", *_TAKE_WORDS)
_ANOTHER = re.compile(rf"(?:^|\s)[0-9]{{1,2}}[.:,)]?\s*(?:{'|'.join([*_VERBS, *_SAME])})\b", re.IGNORECASE)


class _Numbered(Record):
    at: float
    replies: tuple[tuple[tuple[str, str], ...], ...]
    person: str = ""
    scheduled: Envelope | None = None
    """Nobody asked for this one, and it can wait unseen for hours."""


def remember(call: Call, replies: list[tuple[tuple[str, str], ...]]) -> None:
    envelope = reply_to(call)
    numbered = _Numbered(
        at=time.time(), replies=tuple(replies), person=call.person.id, scheduled=envelope if call.occasion else None
    )
    call.tx.put(f"numbered:{envelope.id}", numbered, KEEP)
    call.tx.put(_latest_key(envelope.conversation), numbered, KEEP)


class NumberedReplies(Component):
    _store: Store
    _outbox: Outbox
    _bindings: BindingStore
    _access: Access
    _history: History

    async def command_for(self, message: Inbound, envelope: Envelope | None) -> str | None:
        """The numbers are those of the digest that it quotes or is under, else of the latest in that conversation."""
        if not (reply := _REPLY.fullmatch(message.text.strip())):
            return None
        number, word, words = int(reply[1]), reply[2].lower(), (reply[3] or "").strip()
        quoted = await self._store.get(_Numbered, f"numbered:{envelope.id}") if envelope else None
        if message.reply_to and not quoted:
            return None
        numbered = quoted or await self._store.get(_Numbered, _latest_key(message.conversation))
        if not numbered or not numbered.replies or (word not in _VERBS and not _offers(numbered, word)):
            return None
        if word not in _VERBS and not quoted and await self._agent_spoke_since(message.conversation, numbered.at):
            return None  # `1 yes` then answers the agent's own numbered questions
        if _ANOTHER.search(words):
            return UNCLEAR
        commands = dict(numbered.replies[number - 1]) if 1 <= number <= len(numbered.replies) else {}
        word = next((each for each in (word, *_SAME.get(word, ())) if each in commands), "")
        if words and word not in _TAKE_WORDS and (word, words.lower()) != ("allow", "session"):
            return None
        if not word or not (quoted or await self._was_read(numbered, message)):
            return UNCLEAR
        return f"{commands[word]} {words}".strip()

    async def _agent_spoke_since(self, conversation: Conversation, moment: float) -> bool:
        binding = await self._bindings.find(conversation)
        last = await self._history.last(binding.session) if binding else None
        return last is not None and last.ended_at > moment

    async def _was_read(self, numbered: _Numbered, message: Inbound) -> bool:
        """Otherwise the writer may be looking at an earlier digest, whose numbers mean other things."""
        person = self._access.identify(message)
        if numbered.at > message.at or not person or numbered.person not in ("", person.id):
            return False
        return not numbered.scheduled or await self._outbox.is_sent(numbered.scheduled)


def _offers(numbered: _Numbered, word: str) -> bool:
    return word in _SAME or any(word in dict(replies) for replies in numbered.replies)


def _latest_key(conversation: Conversation) -> str:
    return f"numbered:{conversation.key}"
