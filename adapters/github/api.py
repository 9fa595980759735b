"""GitHub's REST API: conditional reads, pages and limits."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import httpx
from pydantic import ValidationError

from adapters.github import wire
from adapters.github.allowance import Allowance
from adapters.github.cache import Cache
from adapters.github.settings import GitHubSettings, addresses
from gateway.contracts.errors import PatchbayError
from gateway.toolkit.forge_service import ForgeService
from gateway.toolkit.forge_values import answered_at
from gateway.toolkit.paging import Page
from gateway.toolkit.service import Mask

T = TypeVar("T")
Sleep = Callable[[float], Awaitable[None]]
LABEL = "GitHub"
PAGE_SIZE = 100
HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28", "User-Agent": "Patchbay"}


class Api(ForgeService):
    def __init__(
        self,
        settings: GitHubSettings,
        mask: Mask,
        clock: Callable[[], float] = time.monotonic,
        sleep: Sleep = asyncio.sleep,
    ) -> None:
        super().__init__(LABEL, addresses(settings.api_url)[0], settings.token.get_secret_value(), mask)
        self.http.headers.update(HEADERS)
        self.allowance, self.sleep, self._cache = Allowance(clock), sleep, Cache()

    async def start(self, request: httpx.Request) -> httpx.Response:
        self.allowance.spend(request.method)
        response = await super().start(request)
        self.allowance.note(response)
        return response

    async def get(self, shape: type[T], path: str, **query: Any) -> T:
        return (await self.dated(shape, path, **query))[0]

    async def dated(self, shape: type[T], path: str, **query: Any) -> tuple[T, float]:
        """With the time at which GitHub said so."""
        known = self._cache.get(key := (shape, path, *query.items()))
        headers = {"If-None-Match": known.etag} if known else {}
        with self.reaching("GET"):
            response = await self.send(self.http.build_request("GET", path, params=query, headers=headers))
        if known and response.status_code == 304:
            return known.value, answered_at(response)
        if not response.is_success:
            raise self.failure(response)
        value = self.parse(shape, response, path)
        self._cache.put(key, response.headers.get("etag", ""), value)
        return value, answered_at(response)

    async def all(self, item: type[T], path: str, **query: Any) -> list[T]:
        return await self.whole(partial(self.page, tuple[item, ...], lambda items: items, path, query))  # type: ignore[valid-type]

    async def page(
        self, shape: Any, items_in: Callable[[Any], Sequence[T]], path: str, query: dict[str, Any], number: int | None
    ) -> Page[T, int]:
        """A full page may have a next. Its links cannot say, since it stays "not modified" when it gets one."""
        query = {"per_page": PAGE_SIZE, **query, "page": number or 1}
        items = items_in(await self.get(shape, path, **query))
        return items, query["page"] + 1 if len(items) >= query["per_page"] else None

    def failure(self, response: httpx.Response) -> PatchbayError:
        return self.allowance.refusal_in(response, self.words(response)) or super().failure(response)

    def words(self, response: httpx.Response) -> str:
        """A failed validation has its cause further down."""
        causes = []
        with suppress(ValidationError):
            for each in wire.Problem.model_validate_json(response.content).errors:
                causes.append(each if isinstance(each, str) else each.message or f"{each.field} is {each.code}")
        return ": ".join(filter(None, (super().words(response), self._mask("; ".join(causes)))))
