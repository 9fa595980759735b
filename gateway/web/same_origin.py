"""Telling our own page's requests from those that another site makes a browser send."""

import ipaddress
from contextlib import suppress

from aiohttp import web
from yarl import URL

from bindings.ids import derive_id
from gateway.contracts.settings import Http
from gateway.web.replies import Forbidden

KEY_HEADER = "X-Patchbay-Key"
"""The half of a sign-in that the page keeps. A cookie alone would not do: every port of a host is sent it."""


def cookie_name(request: web.Request) -> str:
    """One for each port, so that two gateways on a machine do not sign each other out."""
    return f"patchbay-{derive_id(request.host)[:8]}"


def require_our_host(request: web.Request, http: Http) -> None:
    """Any other name could be a stranger's, pointed at our address."""
    with suppress(ValueError):
        host = URL(f"//{request.host}").host or ""
        if host in ("localhost", http.host.lower()) or (http.public_url and host == URL(http.public_url).host):
            return
        ipaddress.ip_address(host)
        return
    raise Forbidden(
        "The dashboard is not served under this name. Set http.public_url to the address that you opened, "
        "and have any proxy pass on the Host header."
    )


def require_our_page(request: web.Request, http: Http) -> None:
    require_our_host(request, http)
    ours = [f"{scheme}://{request.host}" for scheme in ("http", "https")]
    ours += [str(URL(http.public_url).origin())] if http.public_url else []
    headers = request.headers
    if headers.get("Origin", ours[0]) not in ours or headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        raise Forbidden("That request came from another site. Open the dashboard itself, and try again.")


def is_from_our_page(request: web.Request, http: Http) -> bool:
    with suppress(Forbidden):
        require_our_page(request, http)
        return True
    return False
