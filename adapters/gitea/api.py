"""Gitea's API, and how it pages."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from adapters.gitea.settings import GiteaSettings
from gateway.toolkit.forge_service import ForgeService
from gateway.toolkit.paging import Page
from gateway.toolkit.service import Mask

T = TypeVar("T")
LABEL = "Gitea"
PAGE_SIZE = 50


class Api(ForgeService):
    def __init__(self, settings: GiteaSettings, mask: Mask) -> None:
        super().__init__(LABEL, f"{settings.site}/api/v1", settings.token.get_secret_value(), mask)

    async def all(self, item: type[T], path: str, **query: Any) -> list[T]:
        return await self.whole(partial(self.page, tuple[item, ...] | None, lambda items: items, path, query))  # type: ignore[valid-type]

    async def page(
        self,
        shape: Any,
        items_in: Callable[[Any], Sequence[T] | None],
        path: str,
        query: dict[str, Any],
        number: int | None,
    ) -> Page[T, int]:
        """A short page need not be the last: a server can have a lower limit, and hides some items after paging."""
        number = number or 1
        response = await self.call("GET", path, page=number, limit=PAGE_SIZE, **query)
        items = items_in(self.parse(shape, response, path)) or ()
        if not (total := response.headers.get("x-total-count", "")).isdecimal():
            return items, number + 1 if len(items) == PAGE_SIZE else None
        return items, number + 1 if number * (len(items) or PAGE_SIZE) < int(total) else None
