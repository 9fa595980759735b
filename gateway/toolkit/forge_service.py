"""Calling a forge: repositories that were renamed, long lists, and diffs and logs of any size."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import TypeVar

import httpx

from gateway.contracts.errors import Refused, Unavailable
from gateway.toolkit.markdown import code
from gateway.toolkit.network import LOOPBACK, read_at_most
from gateway.toolkit.paging import Page, pages
from gateway.toolkit.service import TIMEOUT, Missing, Rejected, Service, route

T = TypeVar("T")
MOST_PAGES = 40
"""Limit (pull-requests, pages): A list of checks, reviews or comments. A longer one counts as unknown."""
MOST_HOPS = 3
LARGEST_DIFF = 5_000_000
"""Limit (pull-requests, bytes): A pull request's diff."""
LARGEST_LOG = 100_000_000
"""Limit (pull-requests, bytes): A check's log. A larger one is not read."""
LOG_END = 200_000
DOWNLOAD_WITHIN = 120
_NOISE = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;?]*[A-Za-z]|\r$", re.MULTILINE)
"""A runner's time at the start of each line, and colours."""


def in_repo(repo: str, template: str = "", *parts: object) -> str:
    owner, _, name = repo.partition("/")
    return route("/repos/{}/{}" + template, owner, name, *parts)


class ForgeService(Service):
    """It follows a redirect within the API, which is how a renamed repository answers. The token goes nowhere else."""

    async def send(self, request: httpx.Request) -> httpx.Response:
        response = await self._follow(request)
        async with aclosing(response):
            await response.aread()
        return response

    async def start(self, request: httpx.Request) -> httpx.Response:
        """Each call passes here. The body is not read yet."""
        return await self.http.send(request, stream=True)

    async def whole(self, read: Callable[[int | None], Awaitable[Page[T, int]]]) -> list[T]:
        items: list[T] = []
        count = 0
        async for page in pages(read):
            items += page
            if (count := count + 1) > MOST_PAGES:
                raise Refused(
                    f"{self.label} has more than {MOST_PAGES} pages of those, which is the limit. Look there."
                )
        return items

    async def diff(self, path: str, accept: str = "*/*") -> str:
        too_big = f"Its diff is over the limit of {LARGEST_DIFF // 1_000_000} MB. Read it on {self.label}."
        async with self._download(path, accept) as response:
            await self._require_success(response)
            return (await read_at_most(response.aiter_bytes(), LARGEST_DIFF, too_big)).decode(errors="replace")

    async def log(self, path: str) -> str:
        """Its end. It may be kept on another host, at an address that is its own key."""
        async with self._download(path) as response:
            if not (target := _target(response)):
                await self._require_success(response)
                return await self._end(response)
        if target.scheme not in ("https", self.http.base_url.scheme):
            raise Refused(f"{self.label} keeps that log at an address that is not encrypted. Read it there.")
        options = {"trust_env": target.host not in LOOPBACK, "verify": target.scheme == "https"}
        async with (
            self._in_time(),
            httpx.AsyncClient(timeout=TIMEOUT, **options) as stranger,  # type: ignore[arg-type]
            stranger.stream("GET", target) as response,
        ):
            if response.status_code == 404:
                return ""
            if not response.is_success:
                raise Unavailable(
                    f"{self.label}'s store of logs answered HTTP {response.status_code}. Try again later."
                )
            return await self._end(response)

    def end_of(self, log: str) -> str:
        masked: str = self._mask(_NOISE.sub("", log))
        return _last_lines(masked.encode(), LOG_END).decode()

    def rejection(self, response: httpx.Response) -> Rejected:
        status, setting = response.status_code, code(f"{self.label.lower()}.token")
        if status == 401:
            return Rejected(
                f"{self.label} does not accept {setting}. Run `patchbay setup {self.label.lower()}`.", response
            )
        if status == 404:
            asked = code(response.request.url.path.removeprefix(self.http.base_url.path).removeprefix("repos/"))
            return Missing(f"{self.label} has no {asked}, or {setting} may not see it.", response)
        if response.has_redirect_location:
            return Rejected(f"{self.label} says that it has moved elsewhere. Correct its address.", response)
        return super().rejection(response)

    async def _follow(self, request: httpx.Request) -> httpx.Response:
        response = await self.start(request)
        for _ in range(MOST_HOPS):
            if not (target := _target(response)) or not str(target).startswith(str(self.http.base_url)):
                break
            await response.aclose()
            request.url = target
            response = await self.start(request)
        return response

    @asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        try:
            with self.reaching("GET"):
                async with asyncio.timeout(DOWNLOAD_WITHIN):
                    yield
        except TimeoutError:
            raise Unavailable(f"{self.label} took too long to send it. Try again later.") from None

    @asynccontextmanager
    async def _download(self, path: str, accept: str = "*/*") -> AsyncIterator[httpx.Response]:
        request = self.http.build_request("GET", path, headers={"Accept": accept})
        async with self._in_time(), aclosing(await self._follow(request)) as response:
            yield response

    async def _require_success(self, response: httpx.Response) -> None:
        """A proxy's sign-in page must not pass for a diff with nothing in it."""
        if not response.is_success or "html" in response.headers.get("content-type", ""):
            await response.aread()
            raise self.failure(response)

    async def _end(self, response: httpx.Response) -> str:
        kept, size = bytearray(), 0
        async for chunk in response.aiter_bytes():
            if (size := size + len(chunk)) > LARGEST_LOG:
                raise Refused(f"That log is over the limit of {LARGEST_LOG // 1_000_000} MB. Read it on {self.label}.")
            kept += chunk
            del kept[: -3 * LOG_END]
        # More than is wanted, so that a secret of several lines is masked before it is cut.
        return self.end_of(_last_lines(bytes(kept), 2 * LOG_END).decode(errors="replace"))


def _target(response: httpx.Response) -> httpx.URL | None:
    return response.next_request.url if response.next_request else None


def _last_lines(text: bytes, most: int) -> bytes:
    return text if len(text) <= most else text[-most - 1 :].partition(b"\n")[2]


def each_once(items: Sequence[T], key: Callable[[T], object]) -> list[T]:
    """A list that changes while it is read can have one item on two pages."""
    first: dict[object, T] = {}
    for item in items:
        first.setdefault(key(item), item)
    return list(first.values())
