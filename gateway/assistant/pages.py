"""Reading a page of the public web as text."""

import asyncio
import re
import socket
from collections.abc import Callable
from contextlib import suppress
from html.parser import HTMLParser

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from gateway.assistant.addresses import address_in, is_public, web_address
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code

MAX_BYTES, MAX_CHARACTERS, MAX_REDIRECTS, SECONDS = 1_000_000, 20_000, 5, 30
"""Limit (assistant, bytes): What is downloaded of a web page.
Limit (assistant, characters): What the assistant reads of it.
Limit (assistant): Redirects in one fetch.
Limit (assistant, seconds): Time for one fetch."""
_REDIRECTS = (301, 302, 303, 307, 308)
_UNSHOWN = ("script", "style", "template", "svg")
_INLINE = ("a", "b", "code", "em", "i", "span", "strong", "sub", "sup")


class Pages:
    def __init__(self, may_reach: Callable[[str], bool] = is_public, resolver: AbstractResolver | None = None) -> None:
        self._may_reach, self._resolver = may_reach, resolver

    def check(self, url: URL) -> None:
        """What can be told without a look-up, which would itself carry the name's text out."""
        if address := address_in(url):
            self._require_public(address)

    async def read(self, url: URL) -> str:
        """Raises Refused, with the cause."""
        connector = aiohttp.TCPConnector(
            resolver=self._resolver, socket_factory=self._socket_for, use_dns_cache=False, force_close=True
        )
        try:
            # It uses no proxy, since that would look the name up itself.
            async with asyncio.timeout(SECONDS), aiohttp.ClientSession(connector=connector) as http:
                for _ in range(MAX_REDIRECTS + 1):
                    self.check(url)
                    async with http.get(url, allow_redirects=False) as response:
                        if response.status not in _REDIRECTS:
                            return await _text_of(response)
                        url = web_address(str(url.join(URL(response.headers.get("Location", "")))))
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise Refused(f"{code(url.raw_host or '')} gave no page. Check the address, or try again later.") from error
        raise Refused(f"That address redirects more than {MAX_REDIRECTS} times. Give the page's own address.")

    def _socket_for(self, target: aiohttp.AddrInfoType) -> socket.socket:
        """The check is on the address being connected to, so a name that changes its answer gains nothing."""
        family, kind, protocol, _, (address, *_) = target
        self._require_public(address)
        return socket.socket(family, kind, protocol)

    def _require_public(self, address: str) -> None:
        if not self._may_reach(address):
            raise Refused("That leads to a private address, which an assistant never fetches. Paste the text instead.")


async def _text_of(response: aiohttp.ClientResponse) -> str:
    if not response.ok:
        raise Refused(f"That page answered with HTTP {response.status}. Check the address, or try again later.")
    if not re.search(r"^text/|json$|xml$", response.content_type):
        raise Refused(f"That is {code(response.content_type, 60)}, and only text can be fetched.")
    try:
        body = await response.content.readexactly(MAX_BYTES)
    except asyncio.IncompleteReadError as shorter:
        body = shorter.partial
    try:
        text = body.decode(response.charset or "utf-8", errors="replace")
    except LookupError:
        text = body.decode(errors="replace")
    if "html" in response.content_type:
        text = await asyncio.to_thread(_Words().of, text)
    is_cut = len(text) > MAX_CHARACTERS or len(body) == MAX_BYTES
    return text[:MAX_CHARACTERS] + ("\n[The rest is cut off.]" if is_cut else "")


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._hidden_by = ""

    def of(self, html: str) -> str:
        # It asserts on a malformed declaration. It is not closed, which takes quadratic time on unfinished tags.
        with suppress(AssertionError):
            self.feed(html + "\n<p>")
        lines = (" ".join(line.split()) for line in "".join(self._pieces).splitlines())
        return "\n".join(filter(None, lines))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._hidden_by = self._hidden_by or (tag if tag in _UNSHOWN else "")
        self.handle_data("" if tag in _INLINE else "\n")

    def handle_endtag(self, tag: str) -> None:
        self._hidden_by = "" if tag == self._hidden_by else self._hidden_by
        self.handle_data("" if tag in _INLINE else "\n")

    def handle_data(self, data: str) -> None:
        if not self._hidden_by:
            self._pieces.append(data)
