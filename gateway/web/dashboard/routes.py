"""Serving the page, which holds nobody's data, and signing a browser in and out."""

from pathlib import Path

from aiohttp import web

from bindings.records import Value
from bindings.store import Store, Transaction
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.sessions.access import Access
from gateway.state.audit import Audit
from gateway.state.tickets import Tickets
from gateway.state.tokens import KEEP_BROWSERS, Tokens, new_token
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.web.auth import Auth
from gateway.web.replies import Forbidden, json_reply, refusing
from gateway.web.same_origin import cookie_name, require_our_host, require_our_page

PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Link(Value):
    code: str


class Dashboard(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _tokens: Tokens
    _tickets: Tickets
    _audit: Audit
    _access: Access
    _auth: Auth

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._file),
            web.get(r"/dashboard/{name:[a-z-]+\.(?:js|css|svg)}", self._file),
            web.post("/sign-in", refusing(self._mask, self._sign_in)),
            web.post("/sign-out", refusing(self._mask, self._sign_out)),
        ]

    async def _file(self, request: web.Request) -> web.StreamResponse:
        try:
            require_our_host(request, self._settings.http)
        except Forbidden as error:
            return web.Response(status=403, text=str(error), headers=_HEADERS)
        path = PAGE / request.match_info.get("name", "index.html")
        return web.FileResponse(path, headers=_HEADERS | {"Content-Type": f"{_TYPES[path.suffix]}; charset=utf-8"})

    async def _sign_in(self, request: web.Request) -> web.StreamResponse:
        require_our_page(request, self._settings.http)
        code, tx = _Link.model_validate_json(await request.read()).code, Transaction()
        link, replaced = await self._tickets.spend(tx, "link", code), await self._auth.browser(request)
        if not link or link.person not in self._access.people:
            raise Refused("That link has been used, or has expired. Get a new one.")
        if replaced:
            await self._tokens.end(tx, replaced)
        cookie, key = new_token(), new_token()
        await self._tokens.add_browser(tx, link, cookie + key)
        self._audit.note(tx, self._access.name_of(link.person), "signed in to the dashboard")
        await self._store.commit(tx)
        response = json_reply(200, {"key": key})
        response.set_cookie(
            cookie_name(request),
            cookie,
            max_age=KEEP_BROWSERS,
            path="",  # the page's own folder, wherever a proxy has put that
            httponly=True,
            samesite="Strict",
            secure=request.headers.get("Origin", "").startswith("https:"),
        )
        return response

    async def _sign_out(self, request: web.Request) -> web.StreamResponse:
        response = json_reply(204, None)
        if grant := await self._auth.browser(request):
            await self._tokens.end(tx := Transaction(), grant)
            await self._store.commit(tx)
            response.del_cookie(cookie_name(request), path="")
        return response
