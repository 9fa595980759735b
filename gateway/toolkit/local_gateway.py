"""Looking at this machine's gateway from a command."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from gateway.contracts.api import ADDRESS_FILE, TOKEN_FILE
from gateway.contracts.checks import Finding
from gateway.contracts.settings import Settings
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.network import LOOPBACK

_ANY_ROUTE = "/api/v1/commands"


def running_at(state_dir: Path) -> str | None:
    """Asked with the token, since a killed gateway leaves its address behind and another may have the port now."""
    with suppress(OSError, httpx.HTTPError):
        response = _get(state_dir, _ANY_ROUTE)
        lacks_redis = response.status_code == 503 and "json" in response.headers.get("Content-Type", "")
        if response.is_success or lacks_redis:
            return str(response.url).removesuffix(_ANY_ROUTE)
    return None


def readiness(state_dir: Path) -> dict[str, Any] | None:
    """The body of `/readyz`, if a gateway runs."""
    with suppress(OSError, httpx.HTTPError):
        if running_at(state_dir):
            return dict(_get(state_dir, "/readyz").json())
    return None


def is_stuck(state_dir: Path) -> bool:
    """Its port takes a connection, and nothing answers."""
    try:
        _get(state_dir, "/healthz")
    except (OSError, httpx.HTTPError) as error:
        return isinstance(error, httpx.ReadTimeout)
    return False


def _get(state_dir: Path, path: str) -> httpx.Response:
    address, token = ((state_dir / name).read_text().strip() for name in (ADDRESS_FILE, TOKEN_FILE))
    # It speaks plain HTTP, and certificates are slow to load.
    with httpx.Client(headers={"Authorization": f"Bearer {token}"}, trust_env=False, verify=False) as http:
        return http.get(address + path)


async def check_webhook(
    subject: str, settings: Settings, path: str, knock: Callable[[httpx.AsyncClient, str], Awaitable[bool]]
) -> Finding:
    """`knock` makes the platform's own harmless test of an address, and says whether the answer was right."""
    if not (public_url := settings.http.public_url):
        return Finding(subject, "warning", f"Not tried. Set `[http] public_url` to where {code(path)} is served.")
    url = public_url.rstrip("/") + path
    if not await asyncio.to_thread(running_at, settings.state_dir):
        return Finding(subject, "warning", f"{code(url)} was not tried. Start Patchbay, then run the doctor again.")
    try:
        async with httpx.AsyncClient(timeout=10, trust_env=urlsplit(url).hostname not in LOOPBACK) as http:
            if await knock(http, url):
                return Finding(subject, "ok", f"{code(url)} leads to this gateway.")
        trouble = "answers, but not as this gateway would"
    except httpx.HTTPError as error:
        trouble = f"cannot be reached ({plain(str(error) or 'no answer')})"
    advice = "Route it to the gateway, and restart that if its secrets have changed."
    return Finding(subject, "fault", f"{code(url)} {trouble}. {advice}")
