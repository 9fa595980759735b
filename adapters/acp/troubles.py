"""Reading an agent's errors. The protocol has codes for a login and a quota, but most agents use their own words."""

import json
import re
from contextlib import suppress
from datetime import datetime, timedelta

from adapters.acp.rpc import LOGIN_NEEDED, NOT_FOUND, QUOTA_EXCEEDED, Json, dig
from gateway.contracts.agent import Limit
from gateway.toolkit.markdown import shorten
from gateway.toolkit.provider_errors import OUT_OF_QUOTA, STALE_LOGIN

# Agents put the provider's status into their words.
_LOGIN = re.compile(rf"\b401\b|/login|{STALE_LOGIN.pattern}", re.I)
_LIMIT = re.compile(rf"\b(402|429)\b|{OUT_OF_QUOTA.pattern}", re.I)
_MISSING = re.compile(r"no rollout found|invalid session identifier|(session|thread)\b.{0,200} not found", re.I)
_CRASH = re.compile(r"(process|server) (has |was )?(exited|terminated|killed)|connection (is|was) disposed", re.I)
_WAIT = re.compile(r"(?:after|in) ((?:\d+(?:\.\d+)? ?(?:[dhs]|m(?!s))[a-z]*,? ?)+)", re.I)
_AMOUNT = re.compile(r"(?<![\d.])([\d.]++) ?([dhms])")
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_CLOCK = re.compile(r"again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)")


def cause_of(error: Json) -> str:
    """On one line, and long enough that a key quoted in it stays whole, for the mask to find."""
    details = dig(error, "data", "message") or dig(error, "data", "details")
    said = str(details or error.get("message") or "no reason given").removeprefix("Internal error: ")
    with suppress(ValueError):  # a provider's whole response
        said = str(dig(json.loads(said), "error", "message") or said)
    return shorten(said.strip().partition("\n")[0], 1000).rstrip(".")


def is_about_the_login(error: Json) -> bool:
    return error.get("code") in (LOGIN_NEEDED, 401) or bool(_LOGIN.search(_all_it_says(error)))


def is_about_a_lost_session(error: Json) -> bool:
    return error.get("code") == NOT_FOUND or bool(_MISSING.search(_all_it_says(error)))


def is_a_crash(error: Json) -> bool:
    """Some agents are a bridge to a second process, and outlive it."""
    return bool(_CRASH.search(_all_it_says(error)))


def limit_in(error: Json, at: float) -> Limit | None:
    """`at` is when the agent said it."""
    if error.get("code") in (QUOTA_EXCEEDED, 429) or _LIMIT.search(_all_it_says(error)):
        return Limit(cause=cause_of(error), ends_at=_end_of(error, at))
    return None


def _all_it_says(error: Json) -> str:
    named = (dig(error, "data", key) for key in ("message", "details", "errorKind", "codexErrorInfo"))
    return " ".join(str(each) for each in (error.get("message"), *named) if each)


def _end_of(error: Json, at: float) -> float:
    """0 if it does not say, as Claude Code with an API key does not."""
    said = _all_it_says(error)
    with suppress(ValueError, TypeError):
        if resets_at := dig(error, "data", "resetsAt"):
            return datetime.fromisoformat(resets_at).timestamp()
        if wait := _WAIT.search(said):
            return at + sum(float(n) * _SECONDS[unit] for n, unit in _AMOUNT.findall(wait[1].lower()))
        if clock := _CLOCK.search(said):  # by this machine's clock, and cut to the minute
            day = f"{clock[1]} {clock[2]}" if clock[1] else f"{datetime.fromtimestamp(at):%b %d %Y}"
            return (datetime.strptime(f"{day} {clock[3]}", "%b %d %Y %I:%M %p") + timedelta(minutes=1)).timestamp()
    return 0
