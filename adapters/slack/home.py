"""The app's Home tab: what waits for a person, their builders and the pull requests."""

import asyncio
import time
from collections.abc import Iterator

import structlog

from adapters.slack.api import Api, Json
from adapters.slack.blocks import buttons, plain_text, sections, small_print
from adapters.slack.inbound import NAME, conversation
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Card, Row, row_lines
from gateway.contracts.errors import PatchbayError, Refused

log = structlog.get_logger()

REFRESH = "refresh"
_PARTS = {"Needs you": "needs", "Builders": "builders", "Pull requests": "pr all"}
_FOR_EVERYONE = 1
"""So many of the parts. The others are for owners."""
_BLOCKS_A_PART = 30
"""Slack takes 100 in all."""
_ICONS = {"working": "⏳", "asking": "✋", "done": "✅", "failed": "❌", "warning": "⚠️"}


class HomeTab:
    def __init__(self, api: Api, host: Host) -> None:
        self._api, self._host = api, host
        self._wanted: asyncio.Queue[tuple[str, str]] = asyncio.Queue(100)
        self._waiting: set[str] = set()

    def draw_soon(self, user: str, dm: str) -> None:
        """Reading repositories takes longer than Slack waits for an acknowledgement."""
        if user not in self._waiting and not self._wanted.full():
            self._waiting.add(user)
            self._wanted.put_nowait((user, dm))

    async def run(self) -> None:
        while True:
            user, dm = await self._wanted.get()
            self._waiting.remove(user)
            try:
                view = {"type": "home", "private_metadata": dm, "blocks": await self._blocks(user, dm)}
                await self._api.call("views.publish", user_id=user, view=view)
            except PatchbayError as error:
                log.warning("slack home tab not drawn", error=str(error))

    async def _blocks(self, user: str, dm: str) -> list[Json]:
        person = (await self._host.senders(NAME)).get(user)
        blocks: list[Json] = []
        for title, command in list(_PARTS.items())[: None if person and person.role == "owner" else _FOR_EVERYONE]:
            try:
                card = await self._host.view(user, conversation(dm), command)
            except Refused as error:
                card = Card(text=str(error))
            blocks += [{"type": "header", "text": plain_text(title)}, *_part(card, command)]
        return [*blocks, _refresh()]


def _part(card: Card, command: str) -> list[Json]:
    blocks = sections(card.text)
    for shown, row in enumerate(card.rows):
        if len(blocks) + len(more := list(_row(row))) > _BLOCKS_A_PART:
            return [*blocks, *small_print(f"And {len(card.rows) - shown:,} more. See them with `!{command}`.")]
        blocks += more
    return blocks if any(row.actions or row.menu for row in card.rows) else [*blocks, *small_print(card.footer)]


def _row(row: Row) -> Iterator[Json]:
    """Unlike in a message, each row has its buttons right below it."""
    yield from sections("\n".join([f"{_ICONS.get(row.state, '')} {row.text}".strip(), *row_lines(row.rows)]))
    yield from buttons(list({action.command: action for action in (*row.actions, *row.menu)}.values()))


def _refresh() -> Json:
    drawn = f"<!date^{int(time.time())}^As of {{date_short_pretty}} at {{time}}|Up to date>"
    return {
        "type": "section",
        "text": {"type": "mrkdwn", "text": f"{drawn}. Buttons answer under Messages."},
        "accessory": {"type": "button", "action_id": REFRESH, "text": plain_text("Refresh")},
    }
