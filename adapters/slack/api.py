"""Slack's Web API: paced, never retried, and failing only with the contract's errors."""

import urllib.request
from collections.abc import AsyncIterator, Sequence
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from yarl import URL

from adapters.slack.errors import BadToken, failure, network_errors
from adapters.slack.limits import RateLimits
from adapters.slack.settings import SlackSettings
from gateway.contracts.errors import Unavailable, Uncertain
from gateway.toolkit.network import repeatable
from gateway.toolkit.paging import Page, pages

Json = dict[str, Any]

_TIMEOUT = aiohttp.ClientTimeout(total=20, connect=5)
_POSTING = {"chat.postMessage", "chat.postEphemeral", "files.completeUploadExternal"}


class Api:
    def __init__(self, settings: SlackSettings) -> None:
        self.token = settings.bot_token.get_secret_value()
        self.token_problem = ""
        """Why Slack refused the bot token, until it takes it again."""
        self.scopes: set[str] = set()
        """The bot token's, as Slack last listed them."""
        self._url = URL(settings.api_url)
        self._proxy = _proxy_for(self._url)
        self._limits = RateLimits()
        self._bot_user = ""

    @cached_property
    def http(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(timeout=_TIMEOUT, proxy=self._proxy)

    @cached_property
    def _client(self) -> AsyncWebClient:
        # The default retry handler would post twice after a dropped connection.
        client = AsyncWebClient(self.token, str(self._url), session=self.http, retry_handlers=[])
        client.proxy = self._proxy  # given None, the constructor reads the environment
        return client

    async def aclose(self) -> None:
        await self.http.close()

    async def call(self, method: str, *, leave: int = 0, **arguments: Any) -> Json:
        """`leave` is how many calls of the method's burst must remain for others."""
        channel = arguments.get("channel", "")
        await self._limits.wait(method, channel, leave)
        try:
            with nullcontext() if method in _POSTING else repeatable(), network_errors():
                reply = await self._send(method, arguments)
        except Unavailable as error:
            self._limits.pause(method, channel, error.retry_after)
            raise
        except BadToken as error:
            self.token_problem = str(error)
            raise
        self.token_problem = ""
        return reply

    async def bot_user(self, *, check: bool = False) -> str:
        if check or not self._bot_user:
            self._bot_user = (await self.call("auth.test"))["user_id"]
        return self._bot_user

    def pages(self, method: str, field: str, *, leave: int = 0, **arguments: Any) -> AsyncIterator[Sequence[Json]]:
        async def read(cursor: str | None) -> Page[Json, str]:
            page = await self.call(method, leave=leave, limit=200, cursor=cursor, **arguments)
            return page.get(field, []), page.get("response_metadata", {}).get("next_cursor")

        return pages(read)

    async def listing(self, method: str, field: str, **arguments: Any) -> list[Json]:
        return [item async for page in self.pages(method, field, **arguments) for item in page]

    async def messages(self, place: str, thread: str, since: float, *, leave: int = 0) -> list[Json]:
        """What was written after `since` in a thread, or at the top of a place, oldest first."""
        query: Json = {"channel": place, "oldest": f"{max(0, since):.6f}", "include_all_metadata": True}
        if thread:
            found = await self.listing("conversations.replies", "messages", leave=leave, ts=thread, **query)
        else:
            found = await self.listing("conversations.history", "messages", leave=leave, **query)
        # A thread's root comes on every page, however old it is.
        by_time = {message["ts"]: message for message in found if float(message["ts"]) > since}
        return [by_time[ts] for ts in sorted(by_time)]

    def trusts(self, url: str, *slack_hosts: str) -> bool:
        """Whether an address from a payload is at one of those hosts of Slack's, or at the API's own origin."""
        try:
            return URL(url).origin() in (*(URL(f"https://{host}") for host in slack_hosts), self._url.origin())
        except ValueError:
            return False

    async def _send(self, method: str, arguments: Json) -> Json:
        try:
            # The SDK's method of the same name knows whether Slack wants JSON, a form or a query.
            response = await getattr(self._client, method.replace(".", "_"))(**arguments)
        except (SlackApiError, AttributeError, ValueError, RecursionError) as error:
            # The SDK trips over a reply that is not a JSON object.
            response = getattr(error, "response", None)
            if not isinstance(response, AsyncSlackResponse):
                raise Uncertain("Slack's reply could not be read. Check api_url and any proxy.") from error
            body = response.data if isinstance(response.data, dict) else {}
            raise failure(method, response.status_code, response.headers, body) from None
        if method == "auth.test":
            listed = next((value for name, value in response.headers.items() if name.lower() == "x-oauth-scopes"), "")
            self.scopes = set(listed.replace(",", " ").split())
        return dict(response.data)


def _proxy_for(url: URL) -> str | None:
    host = url.host or ""
    if host in ("localhost", "::1") or host.startswith("127.") or urllib.request.proxy_bypass(host):
        return None
    proxy = urllib.request.getproxies().get(url.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
