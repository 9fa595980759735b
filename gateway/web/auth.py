"""Who is behind a request."""

import secrets
from pathlib import Path

from aiohttp import web

from gateway.contracts.api import TOKEN_FILE
from gateway.contracts.people import Person
from gateway.core import Core
from gateway.tokens import Grant, new_token
from gateway.toolkit.files import write_private
from gateway.web.dashboard.guard import KEY_HEADER, cookie_name, require_our_page

CREDENTIAL = web.RequestKey("credential", str)
"""The id of the token or sign-in that a request came with."""


class Auth:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._local = _local_token(core.settings.state_dir / TOKEN_FILE)
        core.mask.add(self._local)

    async def grant(self, request: web.Request) -> Grant | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if secrets.compare_digest(token.strip().encode(errors="replace"), self._local.encode()):
            return Grant(id="local", scope="api", person=self._core.access.owners[0].name)
        grant = await self._core.tokens.grant(token.strip())
        return grant if grant and grant.scope != "browser" else None

    async def browser(self, request: web.Request) -> Grant | None:
        require_our_page(request, self._core.settings.http)
        token = request.cookies.get(cookie_name(request), "") + request.headers.get(KEY_HEADER, "")
        grant = await self._core.tokens.grant(token)
        return grant if grant and grant.scope == "browser" else None

    async def person(self, request: web.Request) -> Person | None:
        """For the API, which no agent's token opens."""
        grant = await (self.browser(request) if KEY_HEADER in request.headers else self.grant(request))
        if not grant or grant.scope == "mcp":
            return None
        request[CREDENTIAL] = grant.id
        return self._core.access.people.get(grant.person)


def _local_token(path: Path) -> str:
    if not path.exists() or not path.read_text().strip():
        write_private(path, f"{new_token()}\n")
    return path.read_text().strip()
