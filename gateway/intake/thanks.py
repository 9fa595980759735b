"""Thanks, which is not worth a paid turn."""

import re

from gateway.contracts.cards import Card
from gateway.contracts.channel import Inbound
from gateway.sessions.finder import Addressee
from gateway.sessions.history import History
from gateway.sessions.requests.yes_no import with_emoji
from gateway.state.outbox import Outbox
from gateway.toolkit.components import Component

LONGEST = 80
NOT_SENT = "👍 Not sent to the agent, as it asks for nothing. If it should do something, say what."
_CLOSING_WORDS = 500
_THANKS = re.compile(
    r"\b(?:(?:many |big )?(?:thanks+|thank ?(?:you+|u)|thnks|thanx|thnx|thx+|thks|tnx|tks|ty|tyvm|tysm|cheers)"
    r"(?: (?:(?:so|very) much|a (?:lot|ton|bunch|million)|again|for (?:that|this|(?:the|your) help)"
    r"|mate|man|buddy|patchbay))*|(?:much )?appreciated|(?:i )?appreciate it)\b|🙏|:pray:"
)
_WARMTH = re.compile(
    r"[❤♥💙💚💜🙂😊😀😃😄🙌👏🎉]|<3|:-?\)|:(?:heart|(?:slightly_)?smil\w+|blush|raised_hands|clap|tada):"
)
_PRAISE = re.compile(r"\b(?:(?:great|good|nice)(?: work| job)?|perfect|awesome|excellent|brilliant|cool|well done)\b")
_NOD = re.compile(r"\b(?:ok|okay|k|got it|alright|sounds good|looks good)\b|[👍👌]")
_ASKS = re.compile(
    r"[?？]|\b(?:let me know|shall i|should i|want me to|if you(?:'d| would)? (?:like|want|agree|prefer)"
    r"|say the word|tell me|confirm|go-ahead|your approval|i can|next,? i)\b"
)
_SIGN_OFF = re.compile(
    r"(?:let me know|tell me|is there|do you need|would you like)[^.?!\n]{0,40}"
    r"\b(?:any(?:thing)? (?:else|more|further|other|questions|changes))[^.?!\n]{0,40}[.?!]?\W*$|anything else\?\W*$"
)
"""It offers nothing that a go-ahead could be for."""


def is_thanks(text: str) -> bool:
    """It has thanks or a thumbs-up, and beside that at most praise or a nod."""
    words = _tidied(text) if len(text) <= LONGEST else ""
    return bool(_THANKS.search(words) or "👍" in words) and not _without(words, _THANKS, _WARMTH, _PRAISE, _NOD)


class Thanks(Component):
    _outbox: Outbox
    _history: History

    async def reply_to(self, message: Inbound, addressee: Addressee) -> Card | None:
        """None if it may be a go-ahead, and so is a prompt. The card is empty if it cannot have meant anything else."""
        words = _tidied(message.text)
        closing = with_emoji((await self._answered(message, addressee))[-_CLOSING_WORDS:])
        if _ASKS.search(_SIGN_OFF.sub("", closing)):
            return None if _without(words, _THANKS, _WARMTH) else Card(text=NOT_SENT)
        return Card(text=NOT_SENT) if _NOD.search(words) else Card()

    async def _answered(self, message: Inbound, addressee: Addressee) -> str:
        if message.reply_to and addressee.quoted and (card := await self._outbox.card_of(addressee.quoted)):
            return card.text
        last = await self._history.last(addressee.bound[1].key) if addressee.bound else None
        return last.answer if last else ""


def _tidied(text: str) -> str:
    return " ".join(re.sub(r"(?!^)[,.!！…]|--?(?!\))", " ", with_emoji(text)).split())


def _without(words: str, *patterns: re.Pattern[str]) -> str:
    for pattern in patterns:
        words = pattern.sub("", words)
    return words.strip()
