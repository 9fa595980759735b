"""Reading a provider's limit from OpenCode's retries and errors. No I/O."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime

from adapters.opencode import transcript, wire
from adapters.opencode.client import Json
from gateway.contracts.agent import Limit
from gateway.toolkit.markdown import shorten

_HANDOVER = (
    "A sub-agent was cut off too: {}. Do not start it afresh. Call the task tool with that task_id, and tell it to "
    "continue from where it was."
)


def awaited(remote_id: str, statuses: Json, messages: Sequence[Json]) -> Limit | None:
    """The retry that the whole turn waits for. `messages` are the turn's, with its sub-agents'."""
    latest = {each["info"]["sessionID"]: each for each in messages if each["info"]["role"] == "assistant"}

    def waiters(session: str) -> list[str]:
        """Empty if anything there is still at work."""
        if session not in latest or session not in statuses:
            return []
        if statuses[session]["type"] == "retry":
            return [session]
        below = [waiters(_child(part)) for part in _unfinished(latest[session])]
        return [each for found in below for each in found] if all(below) else []

    if not (waiting := waiters(remote_id)):
        return None
    session = min(waiting, key=lambda each: statuses[each].get("next", 0))
    status, model = statuses[session], _model(latest[session])
    if not status.get("next"):
        return None
    return Limit(
        cause=wire.first_line(status["message"]),
        ends_at=status["next"] / 1000,
        model=model,
        is_pinned=model != _model(latest[remote_id]),
        handover=_handover(_unfinished(latest[remote_id])),
    )


def given_up_on(messages: Sequence[Json]) -> Limit | None:
    """The one that ended these messages. A sub-agent that gives up fails its task, and its parent then meets it."""
    info = messages[-1]["info"]
    if not wire.is_limit(error := info.get("error") or {}):
        return None
    failed_at = info["time"].get("completed", info["time"]["created"]) / 1000
    tasks = [part for part in transcript.parts(messages[-2:], "tool") if part["state"]["status"] == "error"]
    return Limit(
        cause=wire.cause(error),
        ends_at=_end(error["data"], failed_at),
        model=_model(messages[-1]),
        handover=_handover(tasks),
    )


def _end(data: Json, failed_at: float) -> float:
    headers = {name.lower(): value for name, value in (data.get("responseHeaders") or {}).items()}
    with suppress(KeyError, ValueError):
        return failed_at + float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return failed_at + float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp()
    with suppress(LookupError, ValueError, TypeError):  # a ChatGPT plan's
        return float(json.loads(data["responseBody"])["error"]["resets_at"])
    if delay := re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"', data.get("responseBody") or ""):  # Google's
        return failed_at + float(delay[1])
    return 0


def _model(message: Json) -> str:
    return f"{message['info']['providerID']}/{message['info']['modelID']}"


def _unfinished(message: Json) -> list[Json]:
    return [part for part in transcript.parts([message], "tool") if part["state"]["status"] in ("pending", "running")]


def _child(part: Json) -> str:
    return str((part["state"].get("metadata") or {}).get("sessionId", "")) if part["tool"] == "task" else ""


def _handover(parts: Sequence[Json]) -> str:
    """OpenCode tells the parent only that the task was aborted."""
    tasks = [(shorten(str(it["state"]["input"].get("description", "")), 100), _child(it)) for it in parts if _child(it)]
    return "\n".join(_HANDOVER.format(f'"{name}", task_id {child}') for name, child in tasks)
