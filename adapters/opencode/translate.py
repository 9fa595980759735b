"""Turning OpenCode's events into ours. Most are of no interest, and are dropped without being parsed."""

import json
import re
from collections.abc import Callable

from adapters.opencode import wire
from adapters.opencode.client import Json
from gateway.contracts.events import Asked, Busy, Failed, Idle, Planned, Retrying, SessionEvent, Settled, Spent, Stepped
from gateway.contracts.requests import Decision

_FIRST_TYPE = re.compile(r'"type": ?"([^"]*)"')
_IGNORED = {"sync", "message.part.delta", "message.updated", "session.updated", "session.diff", "server.heartbeat"}


def parse(data: str) -> tuple[str, Json, str] | None:
    """The event's type, properties and folder."""
    if (kind := _FIRST_TYPE.search(data)) and kind[1] in _IGNORED:
        return None
    event = json.loads(data)
    payload = event["payload"]
    return payload["type"], payload.get("properties", {}), event.get("directory", "")


def matters(kind: str, properties: Json) -> bool:
    return kind in _TRANSLATIONS and "sessionID" in properties


def translate(kind: str, properties: Json, folder: str, root: str) -> SessionEvent | None:
    """`root` is the top session of the one that the event is about."""
    return _TRANSLATIONS[kind](properties, folder, root, properties["sessionID"] != root)


def _status(properties: Json, _folder: str, root: str, by_subagent: bool) -> SessionEvent | None:
    status = properties["status"]
    if status["type"] == "retry":
        return Retrying(root, status["attempt"], status["message"], status.get("next", 0) / 1000)
    return None if by_subagent else Idle(root) if status["type"] == "idle" else Busy(root)


def _error(properties: Json, _folder: str, root: str, by_subagent: bool) -> SessionEvent | None:
    error = properties.get("error") or {}
    return None if by_subagent or wire.is_abort(error) or wire.is_limit(error) else Failed(root, wire.explain(error))


def _part(properties: Json, folder: str, root: str, by_subagent: bool) -> SessionEvent | None:
    part = properties["part"]
    if part["type"] == "step-finish":
        # Not for the call that brings the answer: stopping the turn then would save nothing, and lose that.
        spent = Spent(root, part["messageID"], float(part["cost"]), wire.unpriced(part))
        return spent if by_subagent or part["reason"] != "stop" else None
    step = wire.step(part, folder) if part["type"] == "tool" else None
    return Stepped(root, step) if step else None


def _todos(properties: Json, _folder: str, root: str, by_subagent: bool) -> SessionEvent | None:
    todos = [todo for todo in properties["todos"] if todo["status"] != "cancelled"]
    current = next((todo["content"] for todo in todos if todo["status"] == "in_progress"), "")
    done = sum(todo["status"] == "completed" for todo in todos)
    return None if by_subagent else Planned(root, done, len(todos), current)


def _settled(decide: Callable[[Json], Decision]) -> Callable[[Json, str, str, bool], SessionEvent]:
    return lambda properties, _folder, root, _by_subagent: Settled(root, properties["requestID"], decide(properties))


_TRANSLATIONS: dict[str, Callable[[Json, str, str, bool], SessionEvent | None]] = {
    "session.status": _status,
    "session.error": _error,
    "message.part.updated": _part,
    "todo.updated": _todos,
    "permission.asked": lambda asked, folder, root, sub: Asked(root, wire.permission(asked, folder, by_subagent=sub)),
    "question.asked": lambda asked, _folder, root, sub: Asked(root, wire.question(asked, by_subagent=sub)),
    "permission.replied": _settled(lambda replied: Decision(accepted=replied["reply"] != "reject")),
    "question.replied": _settled(lambda replied: Decision(accepted=True, answers=replied["answers"])),
    "question.rejected": _settled(lambda _: Decision(accepted=False)),
}
