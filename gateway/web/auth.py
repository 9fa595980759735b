"""Who is behind a request."""

import secrets

from aiohttp import web

from gateway.contracts.api import TOKEN_FILE
from gateway.contracts.people import Person
from gateway.contracts.settings import Settings
from gateway.sessions.access import Access
from gateway.state.tokens import Grant, Tokens, new_token
from gateway.toolkit.components import Component
from gateway.toolkit.files import write_private
from gateway.toolkit.masking import Masker
from gateway.web.same_origin import KEY_HEADER, cookie_name, require_our_page

CREDENTIAL = web.RequestKey("credential", str)
"""The id of the token or sign-in that a request came with."""


class Auth(Component):
    _settings: Settings
    _mask: Masker
    _tokens: Tokens
    _access: Access

    def __post_init__(self) -> None:
        path = self._settings.state_dir / TOKEN_FILE
        self._is_new = not path.exists() or not path.read_text().strip()
        if self._is_new:
            write_private(path, f"{new_token()}\n")
        self._local = path.read_text().strip()
        self._mask.add(self._local)

    async def end_what_the_old_token_began(self) -> None:
        if self._is_new:
            await self._tokens.revoke(self._tokens.local_id)

    async def grant(self, request: web.Request) -> Grant | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        await self._access.know_everyone()
        if secrets.compare_digest(token.strip().encode(errors="replace"), self._local.encode()):
            return Grant(id=self._tokens.local_id, scope="api", person=self._access.owners[0].id)
        grant = await self._tokens.grant(token.strip())
        return grant if grant and grant.scope != "browser" else None

    async def browser(self, request: web.Request) -> Grant | None:
        require_our_page(request, self._settings.http)
        await self._access.know_everyone()
        token = request.cookies.get(cookie_name(request), "") + request.headers.get(KEY_HEADER, "")
        grant = await self._tokens.grant(token)
        return grant if grant and grant.scope == "browser" else None

    async def person(self, request: web.Request) -> Person | None:
        """For the API, which no agent's token opens."""
        grant = await (self.browser(request) if KEY_HEADER in request.headers else self.grant(request))
        if not grant or grant.scope == "mcp":
            return None
        request[CREDENTIAL] = grant.id
        return self._access.people.get(grant.person)
