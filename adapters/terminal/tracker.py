"""What is going on in a conversation, and which of its messages are news."""

from gateway.contracts.api import MessageEvent
from gateway.contracts.cards import Card

ENDINGS = ("answer", "error", "notice")
RECEIPT = Card()
"""The ending of a message that needs no reply."""


class ConversationTracker:
    def __init__(self) -> None:
        self._live: dict[str, Card] = {}
        self._status_of: dict[str, str] = {}
        self._sent: set[str] = set()
        self._ended: set[str] = set()
        self._printed: dict[str, int] = {}

    @property
    def statuses(self) -> list[Card]:
        return [card for card in self._live.values() if card.kind == "status"]

    @property
    def asking(self) -> bool:
        return any(card.kind == "request" for card in self._live.values())

    @property
    def busy(self) -> bool:
        """At the quiet level there is no status, so a message of ours with no ending counts too."""
        return bool(self._live or self._sent - self._ended)

    def expect_ending(self, cause: str) -> None:
        self._sent.add(cause)

    def take(self, event: MessageEvent) -> bool:
        """Returns whether to print it. A running status is not printed: it has one place, which is redrawn."""
        card, before = event.card, self._live.get(event.id)
        if card.live:
            self._live[event.id] = card
        else:
            self._live.pop(event.id, None)
        if card.kind == "status" and card.live and event.cause:
            self._status_of[event.cause] = event.id
        elif card.kind == "answer":  # its status ends a moment later, and a Ctrl-C in between has nothing to stop
            self._live.pop(self._status_of.pop(event.cause, ""), None)
        if card.kind in ENDINGS:
            self._ended.add(event.cause)
        if card.kind == "status":
            # More than "Done" under a builder's name: the steps, or whose prompt it was.
            return not card.live and any(line.startswith(("- ", "> ")) for line in card.text.splitlines())
        return card not in (before, RECEIPT) and not (card.kept_current and event.id in self._printed)

    def left_to_print(self, event: MessageEvent) -> Card:
        """A check's result is added to an answer's footer, which must not bring the answer and its files again."""
        body, before = hash(event.card.but(footer="")), self._printed.get(event.id)
        self._printed[event.id] = body
        return Card(footer=event.card.footer) if body == before else event.card
