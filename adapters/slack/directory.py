"""Who and what Slack's ids stand for, and who may read where."""

import time

from adapters.slack.api import Api, Json
from adapters.slack.errors import NoSuchMember, NotInChannel
from gateway.toolkit.markdown import shorten

_KEEP_SECONDS, _MOST_KEPT = 3600, 1000
_LONGEST_NAME = 40
_NOT_FULL_MEMBERS = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")


class Directory:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._names: dict[str, tuple[str, float]] = {}

    async def name_of(self, mention: str, reader: str) -> str:
        """For `@U012…` or `#C012…`. It stays as it is where Slack would not show that reader a name either."""
        name, until = self._names.get(mention, ("", 0))
        if until > time.monotonic():
            return name
        try:
            if mention[0] == "@":
                name = _name(await self._member(mention[1:]))
            elif _is_private(channel := await self._channel(mention[1:])):  # so it is not kept for other readers
                return (
                    f"#{channel['name']}" if "name" in channel and await self._is_in(mention[1:], reader) else mention
                )
            else:
                name = channel.get("name", "")
        except (NoSuchMember, NotInChannel):
            return mention
        if len(self._names) >= _MOST_KEPT:
            self._names.clear()
        name = mention[0] + shorten(name, _LONGEST_NAME) if name else mention
        self._names[mention] = name, time.monotonic() + _KEEP_SECONDS
        return name

    async def may_read(self, place: str, reader: str) -> bool:
        """Never remembered. A guest or an outsider sees only the channels that they are in."""
        channel = await self._channel(place)
        if not _is_private(channel):
            member = await self._member(reader)
            is_at_home = member.get("team_id") == channel.get("context_team_id", "")
            if is_at_home and not any(map(member.get, _NOT_FULL_MEMBERS)):
                return True
        return await self._is_in(place, reader)

    async def _is_in(self, place: str, reader: str) -> bool:
        async for members in self._api.pages("conversations.members", "members", channel=place):
            if reader in map(str, members):
                return True
        return False

    async def _member(self, id: str) -> Json:
        return dict((await self._api.call("users.info", user=id))["user"])

    async def _channel(self, id: str) -> Json:
        return dict((await self._api.call("conversations.info", channel=id))["channel"])


def _name(member: Json) -> str:
    profile = member.get("profile") or {}
    return str(profile.get("display_name") or profile.get("real_name") or member.get("name") or "")


def _is_private(channel: Json) -> bool:
    return channel.get("is_private") is not False or bool(channel.get("is_im") or channel.get("is_mpim"))
