"""What the two transports have in common."""

import time
from collections.abc import Sequence

from adapters.whatsapp.identities import NAME, chat_address, identity
from adapters.whatsapp.markup import to_whatsapp, units
from gateway.contracts.cards import Action, Card, unexplained
from gateway.contracts.channel import Attachment, Channel, Inbound
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.wording import pairing_code_in

CLOCK_MARGIN = 5
TYPING_EVERY = 15
"""The indicator lasts 25 seconds."""


class WhatsAppChannel(Channel):
    name = NAME

    def measure(self, markdown: str) -> int:
        return max(units(markdown), units(to_whatsapp(markdown)))

    def identity(self, written: str) -> str:
        return identity(written)

    def place(self, written: str) -> str:
        return chat_address(written)


class Typing:
    """When to show the typing indicator: while a turn runs, unless it is the person who has to speak."""

    def __init__(self) -> None:
        self._due_at: dict[str, float] = {}
        self._asked: set[str] = set()

    def note_shown(self, address: str, card: Card) -> None:
        self._due_at.pop(address, None)
        if not card.files:
            (self._asked.add if card.kind == "request" and card.live else self._asked.discard)(address)

    def take_turn(self, address: str) -> bool:
        now = time.monotonic()
        if address in self._asked or now < self._due_at.get(address, now):
            return False
        self._due_at[address] = now + TYPING_EVERY
        return True


def text_of(card: Card, buttonless: Sequence[Action] = ()) -> str:
    """All that the card says, with what to type for the actions that get no button."""
    blocks = (card.text, "\n".join(_typed_forms(card, buttonless)), card.footer)
    return paragraphs(*map(to_whatsapp, blocks)) or "…"


def _typed_forms(card: Card, actions: Sequence[Action]) -> list[str]:
    if card.kind == "status" or (card.kind == "request" and card.footer):
        return []
    return [
        f"{plain(action.label)}: {code('!' + action.command + (' …' if action.asks else ''), 400)}"
        for action in unexplained(card, actions)
    ]


def attachment(kind: str, name: str, mime: str, ref: str, size: int = 0) -> Attachment:
    """`kind` is image, video, audio or document. Only documents come with a name."""
    mime = mime.partition(";")[0].strip() or "application/octet-stream"
    name = name or f"{kind}.{mime.partition('/')[2]}"
    return Attachment(name=name, mime=mime, size=size, ref=ref, voice=kind == "audio")


def only_pairing(message: Inbound) -> Inbound | None:
    """All that may be kept of a stranger's message: a `!pair CODE`, without what it quotes or adds."""
    typed = None if message.attachments or message.reaction else pairing_code_in(message.text)
    return message.but(text=f"!pair {typed}", reply_to="", quotes=(), unread=()) if typed else None


def written_at(stamp: float) -> float:
    """WhatsApp stamps whole seconds by its own clock, so a quick reply could seem older than its question."""
    return min(time.time(), stamp + CLOCK_MARGIN)
