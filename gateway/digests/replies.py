"""Acting on a digest by number: `2 allow`, `3 continue`, or several at once."""

import time

from bindings.bindings import BindingStore
from bindings.ids import Conversation
from bindings.records import Record
from bindings.store import DAY, Store
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call
from gateway.digests.reading import Reply, number_first, word_first
from gateway.sessions.access import Access
from gateway.sessions.history import History
from gateway.sessions.notices import reply_to
from gateway.state.outbox import Envelope, Outbox
from gateway.toolkit.components import Component

KEEP = 7 * DAY
"""Limit (digests, seconds): How long a digest's numbers can be replied to."""
UNCLEAR = "digest unclear"
"""The command that says why nothing was done."""
SEVERAL = "digest reply"
NOT_CLEAR = (
    "Nothing was done, as some of that may not be what you mean. "
    "Send `!digest` for fresh numbers, then use the words that it shows, as in `1 deny, 2 approve`."
)
_SAME = {
    **dict.fromkeys(("yes", "y", "ok", "confirm", "approve", "allow"), ("allow", "approve")),
    **dict.fromkeys(("no", "n", "cancel", "reject"), ("deny",)),
}
_TAKE_WORDS = ("deny", "answer", "continue")
_VERBS = ("allow", "approve", "show", "stop", "skip", *_TAKE_WORDS)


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
        if (commands := await self.commands_for(message, envelope)) is None:
            return None
        if len(commands) > 1:
            return f"{SEVERAL} {message.text}"
        return next(iter(commands.values()), UNCLEAR)

    async def commands_for(self, message: Inbound, envelope: Envelope | None) -> dict[str, str] | None:
        """By number and word. None if the message is not about a digest, and none at all if any of it is unclear.

        The numbers are those of the digest that it quotes or is under, else of the latest in that conversation.
        """
        if not (word_first(message.text) or number_first(message.text, ())):
            return None
        quoted = await self._store.get(_Numbered, f"numbered:{envelope.id}") if envelope else None
        if message.reply_to and not quoted:
            return None
        numbered = quoted or await self._store.get(_Numbered, _latest_key(message.conversation))
        if not numbered or not numbered.replies:
            return None
        known = {*_VERBS, *_SAME, *(word for replies in numbered.replies for word, _ in replies)}
        replies = (leading := number_first(message.text, known)) or word_first(message.text)
        if not (_takes_its_words(replies[0]) or any(reply.word in known and not reply.words for reply in replies)):
            return None
        are_sure = [bool(leading) and reply.word in _VERBS for reply in replies]
        if not (all(are_sure) or quoted) and await self._agent_spoke_since(message.conversation, numbered.at):
            # `1 yes` then answers the agent's own numbered questions. As a prompt, `1 merge` could have it merge.
            is_for_a_pull = any(each.startswith("pr ") for each in _commands(replies, numbered).values())
            return {} if any(are_sure) or is_for_a_pull else None
        if not (quoted or all(reply.word in _VERBS for reply in replies)) and await self._is_buried(numbered, message):
            return {}
        return _commands(replies, numbered) if quoted or await self._was_read(numbered, message) else {}

    async def _agent_spoke_since(self, conversation: Conversation, moment: float) -> bool:
        binding = await self._bindings.find(conversation)
        last = await self._history.last(binding.session) if binding else None
        return last is not None and last.ended_at > moment

    async def _is_buried(self, numbered: _Numbered, message: Inbound) -> bool:
        """A builder's answer or a request can have numbers of its own, and `1 yes` may be for those."""
        latest = await self._outbox.latest(message.conversation)
        return bool(latest and latest.at > numbered.at and (latest.session or latest.request))

    async def _was_read(self, numbered: _Numbered, message: Inbound) -> bool:
        """Otherwise the writer may be looking at an earlier digest, whose numbers mean other things."""
        person = self._access.identify(message)
        if numbered.at > message.at or not person or numbered.person not in ("", person.id):
            return False
        return not numbered.scheduled or await self._outbox.is_sent(numbered.scheduled)


def _takes_its_words(reply: Reply) -> bool:
    verbs = {reply.word, *_SAME.get(reply.word, ())}
    return bool(verbs & set(_TAKE_WORDS)) or ("allow" in verbs and reply.words.lower().strip(".!") == "session")


def _commands(replies: list[Reply], numbered: _Numbered) -> dict[str, str]:
    found, numbers = {}, [number for reply in replies for number in reply.numbers]
    if len(set(numbers)) < len(numbers) or not all(1 <= number <= len(numbered.replies) for number in numbers):
        return {}
    for reply in replies:
        if not reply.numbers or reply.is_run_on or (reply.words and not _takes_its_words(reply)):
            return {}
        for number in reply.numbers:
            offered = dict(numbered.replies[number - 1])
            if not (word := next((each for each in (reply.word, *_SAME.get(reply.word, ())) if each in offered), "")):
                return {}
            if reply.words and word not in (*_TAKE_WORDS, "allow"):
                return {}
            found[f"{number} {word}"] = f"{offered[word]} {reply.words}".strip()
    return found


def _latest_key(conversation: Conversation) -> str:
    return f"numbered:{conversation.key}"
