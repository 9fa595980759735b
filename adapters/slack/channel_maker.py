"""Making a private channel and inviting its people."""

import re
from collections.abc import Sequence
from contextlib import suppress

from adapters.slack.api import Api
from adapters.slack.errors import AlreadyExists
from adapters.slack.inbound import conversation
from bindings.ids import Conversation
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.errors import Refused


class ChannelMaker:
    def __init__(self, api: Api, host: Host) -> None:
        self._api, self._host = api, host

    async def open(self, id: str, title: str, people: Sequence[str]) -> Conversation:
        name = re.sub(r"[^a-z0-9_-]+", "-", title.lower())[:70]
        place = await self._host.recall(f"place:{id}") or await self._create(name, f"{name}-{id[:4]}")
        await self._host.remember(f"place:{id}", place, 30 * DAY)
        refusals = []
        for person in people:  # one by one, so that someone who has left Slack does not keep the others out
            try:
                with suppress(AlreadyExists):
                    await self._api.call("conversations.invite", channel=place, users=person)
            except Refused as error:
                refusals.append(error)
        if refusals and len(refusals) == len(people):
            raise refusals[0]
        return conversation(place)

    async def _create(self, *names: str) -> str:
        for name in names:
            try:
                return str((await self._api.call("conversations.create", name=name, is_private=True))["channel"]["id"])
            except AlreadyExists:
                # One with only the bot in it is from an attempt that was cut off.
                ours = await self._api.listing(
                    "users.conversations", "channels", types="private_channel", exclude_archived=True
                )
                for channel in (channel for channel in ours if channel.get("name") == name):
                    if len(await self._api.listing("conversations.members", "members", channel=channel["id"])) == 1:
                        return str(channel["id"])
        raise Refused(f"Slack already has a channel called {names[0]}. Rename it to free the name.")
