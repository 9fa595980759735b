"""What backfill remembers between runs: how far Slack has been read, and where people wrote."""

import json
import time

from bindings.records import Record
from bindings.store import DAY
from gateway.contracts.adapter import Host

_KEEP = 400 * DAY
_FURTHEST_BACK = 7 * DAY
"""Limit (slack, seconds): How far back missed messages are read."""
_MARGIN = 120
"""Seconds, for clocks that differ and events that Slack sends late."""
_MOST_PLACES = 200


class Position(Record):
    first_start: float
    stored_until: float


class BackfillCursor:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._started = time.time()
        self._position: Position | None = None
        self._noted: set[str] = set()

    async def load(self) -> Position:
        """Read only once: another gateway may move the stored cursor past a gap that only this one knows of."""
        if not self._position:
            if saved := await self._host.recall("cursor"):
                self._position = Position.model_validate_json(saved)
            else:
                return await self._save(Position(first_start=self._started, stored_until=self._started))
        return self._position

    async def since(self) -> float:
        position = await self.load()
        return max(position.first_start, position.stored_until - _MARGIN, time.time() - _FURTHEST_BACK)

    async def advance(self, stored_until: float) -> None:
        await self._save((await self.load()).but(stored_until=stored_until))

    async def places(self) -> list[str]:
        return list(json.loads(await self._host.recall("places") or "[]"))

    async def note_place(self, place: str) -> None:
        if place not in self._noted:
            places = list(dict.fromkeys([place, *await self.places()]))
            await self._host.remember("places", json.dumps(places[:_MOST_PLACES]), _KEEP)
            self._noted.add(place)

    async def _save(self, position: Position) -> Position:
        await self._host.remember("cursor", position.to_json(), _KEEP)
        self._position = position
        return position
