"""Slack's own sign that an agent works in a thread, with its Stop button. It follows the cards that are live there."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress

from adapters.slack.api import Api
from adapters.slack.manifest import AGENT_SCOPE
from bindings.ids import Conversation
from gateway.contracts.channel import Outgoing
from gateway.contracts.errors import PatchbayError, Refused

_SECONDS = 2
_RENEW_AFTER = 30 * 60
"""Slack drops it after an hour."""
_MOST_THREADS = 1000


class StatusLine:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._live: defaultdict[Conversation, dict[str, str]] = defaultdict(dict)
        self._shown: dict[Conversation, tuple[str, float]] = {}
        self._in_order = asyncio.Lock()

    async def follow(self, message: Outgoing) -> None:
        """Before it is posted or edited, so that a restart which repeats that repeats this too."""
        where, card = message.conversation, message.card
        if AGENT_SCOPE not in self._api.scopes or not (where.thread and message.session):
            return
        if len(self._live) > _MOST_THREADS:
            self._live.clear()
            self._shown.clear()
        if card.live:
            self._live[where][message.id] = card.kind
        else:
            self._live[where].pop(message.id, None)
        await self._show(where)

    async def refresh(self, where: Conversation) -> None:
        """A press of Stop changes nothing by itself, also where a lost call has left the sign on."""
        self._shown.pop(where, None)
        await self._show(where)

    async def _show(self, where: Conversation) -> None:
        with suppress(TimeoutError, PatchbayError):  # it is an ornament, and the thread's next card tries again
            async with asyncio.timeout(_SECONDS), self._in_order:
                kinds = self._live[where].values()
                status = "suspended" if "request" in kinds else "processing" if kinds else "active"
                shown, at = self._shown.get(where, ("", 0))
                if status != shown or time.monotonic() - at > _RENEW_AFTER:
                    self._shown.pop(where, None)
                    with suppress(Refused):
                        target = {"channel_id": where.place, "thread_ts": where.thread}
                        await self._api.call("agents.sessions.setStatus", leave=0, status=status, **target)
                    self._shown[where] = status, time.monotonic()
