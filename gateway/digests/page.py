"""Fitting a digest on a phone's screen. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass

from gateway.contracts.cards import Action, Card
from gateway.contracts.digest import DigestSection, Item
from gateway.toolkit.markdown import paragraphs

MAX_NUMBERED = 7
"""Limit (digests): Numbered items in a digest."""
MAX_IN_A_SECTION = 4
"""Limit (digests): Items in each other section."""
MAX_BUTTONS = 10
"""The most that a list holds in WhatsApp."""


@dataclass(frozen=True)
class Digest:
    sections: Sequence[DigestSection]
    cost: str

    @property
    def items(self) -> list[Item]:
        return [item for section in self.sections for item in section.items]

    @property
    def numbered(self) -> list[Item]:
        return [item for item in self.items if item.replies][:MAX_NUMBERED]

    @property
    def standing(self) -> set[str]:
        """One that is only counted, for want of room, is news again when its turn comes."""
        counted = [item for item in self.items if item.replies][MAX_NUMBERED:]
        return {item.standing + (" unshown" if item in counted else "") for item in self.items if item.standing}

    def has_news(self, told: set[str]) -> bool:
        unshown = {f"{key} unshown" for key in told}
        return any(not item.standing for item in self.items) or bool(self.standing - told - unshown)

    def card(self, since: str, *, numbers: bool = True) -> Card:
        """Without `numbers`, it is for an assistant to retell, and replies to it would mean nothing."""
        blocks = []
        if numbered := self.numbered:
            lines = [
                f"{n}. {item.text} · {_hint(n, item)}" if numbers else f"- {item.text}"
                for n, item in enumerate(numbered, 1)
            ]
            more = sum(bool(item.replies) for item in self.items) - len(numbered)
            blocks += ["**Needs you**", "\n".join(lines)]
            blocks += [f"And {more} more, once those are dealt with."] if more else []
        for section in self.sections:
            if items := [item for item in section.items if not item.replies]:
                lines = [f"- {item.text}" for item in items[:MAX_IN_A_SECTION]]
                lines += [f"- and {len(items) - MAX_IN_A_SECTION} more"] if len(items) > MAX_IN_A_SECTION else []
                blocks.append("\n".join([f"**{section.title}**", *lines]))
        nothing = f"Nothing needs you, and nothing has changed {since}."
        return Card(text=paragraphs(*blocks) or nothing, footer=self.cost, actions=self._buttons() if numbers else ())

    def _buttons(self) -> tuple[Action, ...]:
        """Every item has its first, and the earliest have their second too."""
        spare = MAX_BUTTONS - len(self.numbered)
        paired = [n for n, item in enumerate(self.numbered, 1) if item.replies[1:]][:spare]
        return tuple(
            Action(label=f"{n} {word.capitalize()}", command=command)
            for n, item in enumerate(self.numbered, 1)
            for word, command in item.replies[: 2 if n in paired else 1]
        )


def _hint(number: int, item: Item) -> str:
    return " or ".join(f"`{number} {word}`" for word, _ in item.replies[:2])
