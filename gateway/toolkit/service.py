"""Calling a service's JSON API, with its failures sorted into ours and its replies checked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import structlog
from pydantic import TypeAdapter, ValidationError

from gateway.contracts.errors import Gone, PatchbayError, Refused, Unavailable, Uncertain
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.network import LOOPBACK

log = structlog.get_logger()

T = TypeVar("T")
Mask = Callable[[Any], Any]
TIMEOUT = httpx.Timeout(20, connect=5)
NO_REUSE = httpx.Limits(max_connections=100, max_keepalive_connections=0)
"""A server may close an idle connection with our call unread on it, which would leave that call in doubt."""
_NO_ROUTE = ("", "404 page not found", "default backend - 404")


class Rejected(Refused):
    """The service said no, in its own words."""

    def __init__(self, text: str, response: httpx.Response) -> None:
        super().__init__(text)
        self.response = response


class Missing(Rejected, Gone):
    pass


class UnexpectedShape(Refused):
    pass


def route(template: str, *parts: object) -> str:
    """Each part fills one `{}` and stays one segment, whatever it holds."""
    if any(str(part) in ("", ".", "..") for part in parts):
        raise Refused("A name is missing, or is only dots. Give the name.")
    return template.format(*(quote(str(part), safe="") for part in parts))


class Service:
    """It never retries, and follows no redirect, so the token goes to this address alone.

    Shapes and refusals are masked at once, since a card that shortens them could cut a secret in two. Masking looks
    into tuples, but not into lists.
    """

    def __init__(self, label: str, url: str, token: str, mask: Mask) -> None:
        self.label, self.url, self._mask = label, url.rstrip("/"), mask
        self.http = httpx.AsyncClient(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=TIMEOUT,
            limits=NO_REUSE,
            trust_env=httpx.URL(url).host not in LOOPBACK,
            verify=url.lower().startswith("https"),  # certificates are slow to load
        )

    async def close(self) -> None:
        await self.http.aclose()

    async def read(self, shape: type[T], method: str, path: str, body: object = None, **query: Any) -> T:
        return self.parse(shape, await self.call(method, path, body, **query), path)

    def parse(self, shape: type[T], response: httpx.Response, path: str) -> T:
        method = response.request.method
        try:
            checked: T = self._mask(_adapter(shape).validate_json(response.content))  # type: ignore[arg-type]
        except ValidationError as error:
            if _is_a_page(response):
                raise self.failure(response) from None
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"])) or "the body"
            advice = "" if method == "GET" else "It took the request, so look before you repeat it. "
            raise UnexpectedShape(
                f"{self.label} answered {code(f'{method} {path}')} in an unexpected shape, at {code(field)}: "
                f"{plain(problem['msg'])}. {advice}Upgrade it or Patchbay, whichever is older."
            ) from None
        return checked

    async def call(self, method: str, path: str, body: object = None, **query: Any) -> httpx.Response:
        """Anything but a GET raises Uncertain if it may have been done."""
        with self.reaching(method):
            params = {name: value for name, value in query.items() if value is not None}
            response = await self.send(self.http.build_request(method, path, json=body, params=params))
        status = response.status_code
        log.debug(
            "call",
            service=self.label,
            route=f"{method} {path}",
            status=status,
            seconds=response.elapsed.total_seconds(),
        )
        if status >= 300 or (method != "GET" and _is_a_page(response)):  # a file that is read may be a page
            raise self.failure(response)
        return response

    async def send(self, request: httpx.Request) -> httpx.Response:
        return await self.http.send(request)

    @contextmanager
    def reaching(self, method: str) -> Iterator[None]:
        """Turns the network's failures into ours."""
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout) as error:
            raise Unavailable(f"{self.label} cannot be reached. Try again shortly.") from error
        except httpx.RequestError as error:
            raise _in_doubt(method, f"{self.label} stopped answering.") from error

    def words(self, response: httpx.Response) -> str:
        """What a refusal says, masked."""
        said: str = self._mask(_words(response))
        return said

    def failure(self, response: httpx.Response) -> PatchbayError:
        """Only the service's own words can refuse for good: a proxy's say nothing about the call."""
        status, method, words = response.status_code, response.request.method, self.words(response)
        if status == 429:
            wait = response.headers.get("Retry-After", "")
            return Unavailable(f"{self.label} is busy. Try again shortly.", int(wait) if wait.isdecimal() else 0)
        said = f"HTTP {status}: {plain(words, 300).rstrip('.')}" if words else f"HTTP {status}"
        if status >= 500 or status == 408:
            return _in_doubt(method, f"{self.label} had a fault ({said}).")
        if not _is_its_own(response):
            text = f"Something other than {self.label} answered ({said}). Check its address and any proxy."
            return _in_doubt(method, text) if response.is_success else Unavailable(text)
        return self.rejection(response)

    def rejection(self, response: httpx.Response) -> Rejected:
        words = plain(self.words(response), 1000) or f"HTTP {response.status_code}"
        return (Missing if response.status_code == 404 else Rejected)(f"{self.label} says: {words}", response)


@cache
def _adapter(shape: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _in_doubt(method: str, cause: str) -> Unavailable:
    if method == "GET":
        return Unavailable(f"{cause} Try again shortly.")
    return Uncertain(f"{cause} Look at what it shows before you try again.")


def _is_a_page(response: httpx.Response) -> bool:
    return "html" in response.headers.get("content-type", "") and response.content.lstrip().startswith(b"<")


def _is_its_own(response: httpx.Response) -> bool:
    """JSON, or plain words that are not what proxies block with, or what routers say while the service is away."""
    kind, status = response.headers.get("content-type", ""), response.status_code
    is_in_words = "text/plain" in kind and status >= 400 and status != 403 and response.text.strip() not in _NO_ROUTE
    return status != 407 and ("json" in kind or is_in_words)


def _words(response: httpx.Response) -> str:
    with suppress(ValueError, AttributeError, RecursionError):
        said = response.json()
        said = said["error"] if isinstance(said.get("error"), dict) else said
        return next(
            (said[key] for key in ("error", "message", "detail", "title") if isinstance(said.get(key), str)),
            response.text,
        )
    return response.text if "text/plain" in response.headers.get("content-type", "") else ""
