"""Slack's failures, sorted by what the core should do about them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import aiohttp

from adapters.slack.ids import MEMBER_ID_SOURCE
from adapters.slack.settings import APP_TOKEN_SOURCE, BOT_TOKEN_SOURCE
from gateway.contracts.errors import Gone, PatchbayError, Refused, Unavailable, Uncertain


class BadToken(Refused):
    """No call with this token can work."""


class NotInChannel(Refused):
    """The bot is not in that channel."""


class NoSuchMember(Refused):
    """Nobody in the workspace has that id."""


class NoSuchThread(Refused):
    """The message that starts it is not there."""


class ResponseUrlExpired(Refused):
    """A slash command's address takes no more replies."""


class AlreadyExists(Refused):
    """The channel's name is taken, or the person is in it."""


class BadBlocks(Refused):
    """The same text may pass in plainer blocks."""


_BAD_TOKEN = {
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}
_BAD_BLOCKS = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_blocks_too_many", "msg_too_long"}
_NOT_DONE = {"ratelimited", "rate_limited", "request_timeout", "service_unavailable"}
_PERHAPS_DONE = {"fatal_error", "internal_error"}
_CODE = re.compile(r'([a-z]+(?:_[a-z]+)+)|\{\s*"ok":\s*false,\s*"error":\s*"(\w+)".*', re.DOTALL)
_ADVICE = {
    "is_archived": "Unarchive the channel, or use another.",
    "restricted_action": "Ask a Slack admin to let Patchbay do that.",
}


def failure(method: str, status: int, headers: Mapping[str, str], body: Mapping[str, Any]) -> PatchbayError:
    """Only Slack's own words can refuse for good. Whatever else answered may have passed the call on, or will later."""
    said = body.get("error") if body.get("ok") is False else None
    code = said if isinstance(said, str) else f"HTTP {status}"
    if status == 429 or code in _NOT_DONE:
        wait = _seconds(headers.get("Retry-After", ""), default=5 if status == 429 else 0)
        return Unavailable(f"Slack is busy ({code}). Try again shortly.", wait)
    if status >= 500 or code in _PERHAPS_DONE:
        return Uncertain(f"Slack had a fault ({code}). Try again shortly.")
    if code != said:
        return Uncertain(f"Something other than Slack answered ({code}). Check `api_url` and any proxy.")
    if method == "apps.connections.open" and (code in _BAD_TOKEN or code == "missing_scope"):
        return Refused(f"Slack refused app_token ({code}). Set it to {APP_TOKEN_SOURCE}, then restart.")
    if code in _BAD_TOKEN:
        return BadToken(f"Slack refused bot_token ({code}). Set it to {BOT_TOKEN_SOURCE}, then restart.")
    if code == "missing_scope":
        scope = f"the scope {body['needed']}" if body.get("needed") else f"a scope for {method}"
        return Refused(f"The Slack app lacks {scope}. Add it and reinstall.")
    if code in ("not_in_channel", "channel_not_found"):
        return NotInChannel(f"Patchbay is not in that Slack channel ({code}). Run `/invite @Patchbay` there.")
    if code in ("name_taken", "already_in_channel"):
        return AlreadyExists(f"Slack has that already ({code}).")
    if code == "user_not_found":
        return NoSuchMember(f"Nobody in this Slack workspace has that ID. {MEMBER_ID_SOURCE}.")
    if code in ("used_url", "expired_url"):
        return ResponseUrlExpired("That slash command is too old to answer. Send it again.")
    if code == "thread_not_found":
        return NoSuchThread("That Slack thread was deleted.")
    if code in ("file_not_found", "file_deleted", "access_denied", "not_visible") and method == "files.info":
        return Refused("Slack would not hand over that file. Upload a copy instead.")
    if code == "message_not_found":
        return Gone("That Slack message was deleted.")
    advice = _ADVICE.get(code, "Check the Slack app against `patchbay slack manifest`.")
    return (BadBlocks if code in _BAD_BLOCKS else Refused)(f"Slack refused {method} ({code}). {advice}")


async def check_reply(what: str, response: aiohttp.ClientResponse) -> None:
    """For Slack's hosts outside the Web API, which answer in a bare word or in JSON, and never with a page."""
    text = (await response.text(errors="replace")).strip()
    if response.status != 200 or text.startswith("<"):
        code = _CODE.fullmatch(text)
        raise failure(what, response.status, response.headers, {"ok": False, "error": code and (code[1] or code[2])})


@contextmanager
def network_errors() -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        raise Unavailable("Slack cannot be reached. Check the network and any proxy.") from error
    except (aiohttp.ClientError, OSError) as error:
        raise Uncertain("The connection to Slack failed. If this goes on, check the network and any proxy.") from error


def _seconds(header: str, default: float) -> float:
    return float(header) if header.replace(".", "", 1).isdecimal() else default
