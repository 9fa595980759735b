"""Answering a slash command that came from a place where the bot cannot post."""

from contextlib import suppress

from adapters.slack.api import Api, Json
from adapters.slack.errors import ResponseUrlExpired, check_reply, network_errors
from gateway.contracts.adapter import Host

_VALID_SECONDS = 30 * 60
"""Limit (slack, seconds): How long `/patchbay` can be answered where the app is no member."""


class ResponseUrls:
    def __init__(self, api: Api, host: Host) -> None:
        self._api, self._host = api, host

    async def keep(self, command_id: str, url: str) -> None:
        if self._api.trusts(url, "hooks.slack.com"):
            await self._host.remember(f"response:{command_id}", url, _VALID_SECONDS)

    async def respond(self, command_id: str, content: Json) -> bool:
        """Only the command's sender sees it. False if that was no slash command, or its address has expired."""
        url = await self._host.recall(f"response:{command_id}")
        if not url:
            return False
        with suppress(ResponseUrlExpired), network_errors():
            body = {"response_type": "ephemeral", **content}
            async with self._api.http.post(url, json=body, allow_redirects=False) as response:
                await check_reply("the reply", response)
                return True
        return False
