"""The 24 hours after a person's last message, outside which Meta delivers only templates."""

import json
import time

from bindings.ids import derive_id
from bindings.records import Record
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.toolkit.wording import count

OPEN_FOR = DAY - 60
KEEP = 90 * DAY


class WindowOpening(Record):
    """A person's last message. With none on record, the window is taken as open until Meta says otherwise."""

    id: str = ""
    at: float = 0


class ServiceWindows:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._waiting: dict[str, bool] = {}
        """The addresses with held messages, and whether each got the template."""

    async def open(self, address: str, message_id: str, at: float) -> None:
        opening = WindowOpening(id=derive_id(message_id), at=at)
        if at >= (await self.opening(address)).at:
            await self._host.remember(f"opening:{address}", opening.to_json(), KEEP)
            await self.note_waiting(address, None)

    async def opening(self, address: str) -> WindowOpening:
        return WindowOpening.from_json(await self._host.recall(f"opening:{address}") or "{}")

    async def is_open(self, address: str, opening: WindowOpening) -> bool:
        is_over = opening.at and time.time() - opening.at > OPEN_FOR
        return not (is_over or await self._host.recall(f"closed:{address}:{opening.id}"))

    async def close(self, address: str, opening_id: str) -> None:
        """Meta refused a message sent after that opening. A later opening is not affected, whenever we hear of it."""
        await self._host.remember(f"closed:{address}:{opening_id}", "1", KEEP)

    async def note_waiting(self, address: str, template_sent: bool | None) -> None:
        """None means that nothing waits there any more."""
        await self.refresh()
        if self._waiting.get(address) != template_sent:
            changed = self._waiting | {address: template_sent}
            self._waiting = {place: sent for place, sent in changed.items() if sent is not None}
            await self._host.remember("waiting", json.dumps(self._waiting), 30 * DAY)

    async def refresh(self) -> None:
        self._waiting = json.loads(await self._host.recall("waiting") or "{}")

    def summary(self) -> str:
        if not self._waiting:
            return ""
        chats, told = count(len(self._waiting), "chat"), sum(self._waiting.values())
        template = f"The template was sent to {told}." if told else "No template was sent."
        return f"Messages are held in {chats}, where nobody has written for 24 hours. {template}"
