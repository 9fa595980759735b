"""Who is behind a request."""

import secrets

from aiohttp import web

from gateway.app.core import Core
from gateway.contracts.api import TOKEN_FILE
from gateway.contracts.people import Person
from gateway.state.tokens import Grant, new_token
from gateway.toolkit.files import write_private
from gateway.web.dashboard.same_origin import KEY_HEADER, cookie_name, require_our_page

CREDENTIAL = web.RequestKey("credential", str)
"""The id of the token or sign-in that a request came with."""


class Auth:
    def __init__(self, core: Core) -> None:
        self._core = core
        path = core.settings.state_dir / TOKEN_FILE
        self._is_new = not path.exists() or not path.read_text().strip()
        if self._is_new:
            write_private(path, f"{new_token()}\n")
        self._local = path.read_text().strip()
        core.mask.add(self._local)

    async def end_what_the_old_token_began(self) -> None:
        if self._is_new:
            await self._core.tokens.revoke(self._core.local_token_id)

    async def grant(self, request: web.Request) -> Grant | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        await self._core.access.know_everyone()
        if secrets.compare_digest(token.strip().encode(errors="replace"), self._local.encode()):
            return Grant(id=self._core.local_token_id, scope="api", person=self._core.access.owners[0].id)
        grant = await self._core.tokens.grant(token.strip())
        return grant if grant and grant.scope != "browser" else None

    async def browser(self, request: web.Request) -> Grant | None:
        require_our_page(request, self._core.settings.http)
        await self._core.access.know_everyone()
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
