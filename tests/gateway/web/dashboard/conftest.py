from contextlib import AsyncExitStack

import aiohttp
import pytest

from gateway.sessions.links import OwnAddress
from gateway.state.tokens import Tokens
from tests.adapters.vscode.conftest import connect  # noqa: F401
from tests.gateway.conftest import memory, shared_redis, start, store  # noqa: F401


class Browser:
    """What the page and a cookie jar send between them."""

    def __init__(self, http, url):
        self.http, self.url, self.headers = http, url, {}

    async def sign_in(self, code, **headers):
        async with self.http.post(f"{self.url}/sign-in", json={"code": code}, headers=headers) as response:
            if response.ok:
                [self.cookie] = response.cookies.values()
                key = (await response.json())["key"]
                self.headers = {"Cookie": f"{self.cookie.key}={self.cookie.value}", "X-Patchbay-Key": key}
            return response.status

    async def status(self, path="/api/v1/overview", method="GET", **changes):
        """A header that is changed to None is left out."""
        headers = self.headers | {name.replace("_", "-"): value for name, value in changes.items()}
        headers = {name: value for name, value in headers.items() if value is not None}
        body = {"id": "1", "text": "hello"} if method == "POST" else None
        async with self.http.request(method, self.url + path, headers=headers, json=body) as self.response:
            return self.response.status


@pytest.fixture
async def browser():
    """Gives a browser at that gateway, signed in if a person is named."""
    async with AsyncExitStack() as stack:

        async def browser(served, name=None):
            http = await stack.enter_async_context(aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()))
            made = Browser(http, served.parts[OwnAddress].url)
            if name:
                assert await made.sign_in(await served.parts[Tokens].create_link(name)) == 200
            return made

        yield browser
