"""A hub, a repository on it, and a number in that: each can be called, linked to and named in a command."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from adapters.oxygenhub import wire
from adapters.oxygenhub.settings import HubSettings
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.paging import Page, pages
from gateway.toolkit.service import Mask, Service, route

T = TypeVar("T")
MAX_PAGES = 20
"""Limit (oxygenhub, pages of 50): What is read of a list on the hub. A list that long is refused."""
LARGEST_FILE = 2**20
"""Limit (oxygenhub, bytes): A file of a proposal or a drop."""


class Endpoint:
    """Routes are relative to it."""

    hub: "Hub"
    prefix = ""
    label: str

    async def get(self, to: wire.Route[T], *parts: object, body: object = None, **query: object) -> T:
        return await self.hub.service.read(to.shape, to.method, self.prefix + route(to.path, *parts), body, **query)

    async def all(self, to: wire.Route[wire.Page[T]], *parts: object, **query: object) -> list[T]:
        async def read(number: int | None) -> Page[T, int]:
            page = (await self.get(to, *parts, body=None, page=number or 1, limit=wire.PAGE_SIZE, **query)).items
            return page, (number or 1) + 1

        items: list[T] = []
        async for page in pages(read, MAX_PAGES):
            if list(page) == items[: len(page)]:  # nothing more, or a route that ignores `page`
                return items
            items += page
            if len(page) != wire.PAGE_SIZE:
                return items
        raise Refused(f"{plain(self.label)} has {len(items):,} or more of those, which is the limit. See the hub.")

    async def send(self, to: wire.Write, *parts: object, **body: object) -> None:
        await self.hub.service.call(to.method, self.prefix + route(to.path, *parts), body or None)

    async def file(self, template: str, *parts: object) -> bytes:
        content = (await self.hub.service.call("GET", self.prefix + route(template, *parts))).content
        if len(content) > LARGEST_FILE:
            raise Refused(f"{code(str(parts[-1]))} is over the limit of 1 MiB. Read it on the hub.")
        return content


class Hub(Endpoint):
    def __init__(self, name: str, settings: HubSettings, mask: Mask, *, is_alone: bool) -> None:
        self.hub, self.name, self.url, self._token = self, name, settings.url, settings.token
        self.label = "OxygenHub" if is_alone else f"OxygenHub ({name})"
        self._mask, self._login = mask, ""

    @cached_property
    def service(self) -> Service:
        return Service(self.label, self.url + wire.API, self._token.get_secret_value(), self._mask)

    async def me(self) -> str:
        self._login = self._login or (await self.get(wire.USER)).login
        return self._login

    def own(self, url: str) -> str:
        """A link that the hub gave, if it is one of its own pages and is safe in Markdown and in a terminal."""
        is_page = url.startswith(f"{self.url}/") and not url.startswith(self.url + wire.API)
        return url if is_page and re.fullmatch(r"[\w:/.%~+-]+", url, re.ASCII) else ""


class Repo(Endpoint):
    def __init__(self, hub: Hub, path: str, label: str) -> None:
        self.hub, self.path, self.label = hub, path, label
        self.prefix = route(wire.IN_REPO, *path.split("/"))
        self.url = hub.url + route("/{}/{}", *path.split("/"))
        self.key = f"{hub.name}:{path}"
        """For buttons, which must mean the same after the settings have changed."""

    @property
    def link(self) -> str:
        return f"[{plain(self.label)}]({self.url})"


@dataclass(frozen=True)
class ItemRef:
    """A proposal or an issue: the two share their numbers."""

    repo: Repo
    number: int

    @property
    def key(self) -> str:
        return f"{self.repo.key}#{self.number}"

    @property
    def label(self) -> str:
        return f"{self.repo.label}#{self.number}"

    def url(self, kind: str = "proposal") -> str:
        return f"{self.repo.url}/{kind}s/{self.number}"

    def link(self, kind: str = "proposal") -> str:
        return f"[{plain(self.label)}]({self.url(kind)})"

    async def proposal(self) -> wire.Proposal:
        return await self.repo.get(wire.PROPOSAL, self.number)

    async def issue(self) -> wire.Issue:
        return await self.repo.get(wire.ISSUE, self.number)
