"""What forges say in the same way, as the contract wants it."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from secrets import token_hex
from urllib.parse import quote

import httpx

from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.forge import MAX_LISTED, Listed
from gateway.toolkit.forge_service import each_once
from gateway.toolkit.paging import Page, pages

HEAD_MOVED = "Its branch has moved since that commit was shown, so nothing was merged. Look at it again."
CONFLICTS = "It conflicts with its base. Have the conflict fixed, then merge it."
IS_BEHIND = "Its branch must be up to date with its base. Sync it, then merge it."
IS_DRAFT = "It is a draft. Mark it as ready, then merge it."
IS_MERGED = "It is merged already."
IS_CLOSED = "It is closed. Reopen it, then merge it."
NEEDS_APPROVAL = "It needs more approvals. Ask for a review, then merge it."
NEEDS_CHANGES = "A reviewer has asked for changes. Get their approval, then merge it."
NEEDS_CHECKS = "A check that its base requires has not passed. Merge it once that has."
NO_RIGHT = "Patchbay's token may not merge there. Give it that right, or have someone else merge it."


async def updated_since(since: float, read: Callable[[int | None], Awaitable[Page[Listed, int]]]) -> list[Listed]:
    """From a list that has the latest first, reading no more of it than is needed."""
    found: list[Listed] = []
    async for page in pages(read, MAX_LISTED):
        found += (pull for pull in page if pull.updated_at >= since)
        if len(found) >= MAX_LISTED or any(pull.updated_at < since for pull in page):
            break
    return each_once(sorted(found, key=lambda pull: -pull.updated_at), lambda pull: pull.number)[:MAX_LISTED]


def answered_at(response: httpx.Response) -> float:
    """By the forge's clock, which may not be ours."""
    try:
        return parsedate_to_datetime(response.headers.get("date", "")).timestamp()
    except ValueError:
        return time.time()


def activity(updated_at: float, now: float, *counts: int) -> str:
    """Forges count in whole seconds, so a second change can hide behind a fresh one. Until then, no two are alike."""
    return "/".join([f"{updated_at:.0f}", *map(str, counts), *([token_hex(4)] if 0 <= now - updated_at < 2 else [])])


def link(url: str | None) -> str:
    """Anyone who reports a check chooses its link. This one is a web address, and cannot break out of Markdown."""
    is_web = url and url.lower().startswith(("http://", "https://"))
    return quote(url, safe="%/:?#&=+,;@!$") if url and is_web else ""


@contextmanager
def reading_checks() -> Iterator[None]:
    try:
        yield
    except Unavailable as error:
        raise Unavailable(f"Checks unavailable: {error}", error.retry_after) from error
    except Refused as error:
        raise Refused(f"Checks unavailable: {error}") from error
