"""What each event is a reason to read again. No I/O."""

from dataclasses import dataclass

from pydantic import ValidationError

from adapters.spectra import wire

_VIEWS = {
    "message": ("channels", "inbox", "status"),
    "task": ("tasks", "inbox", "status"),
    "relay": ("inbox", "status"),
    "inbox": ("channels", "inbox", "status"),
    "agent": ("agents", "status"),
    "channel": ("channels",),
    "project": ("channels", "briefs"),
    "decision": ("decisions",),
    "brief": ("briefs",),
    "rule": ("rules",),
    "schedule": ("schedules",),
}
_ONLY_FOR_VIEWS = {"task.progress": ("tasks",)}


@dataclass(frozen=True)
class EventHint:
    views: tuple[str, ...] = ("spectra",)
    inbox: bool = True
    news: tuple[str, wire.EventSubject, float] | None = None
    """The message or task that it names, and when."""
    unreadable: bool = False
    """It could have been about anything, so it counts as a gap."""


def hint_in(data: str) -> EventHint:
    try:
        event = wire.Event.from_json(data)
        fragment = event.kind.partition(".")[0]
        if fragment not in _VIEWS:
            return EventHint()
        views = _ONLY_FOR_VIEWS.get(event.kind, _VIEWS[fragment])
        is_news = fragment in ("message", "task") and event.kind not in _ONLY_FOR_VIEWS
        news = (fragment, wire.EventSubject.from_json(event.payload), event.at.timestamp()) if is_news else None
    except ValidationError:
        return EventHint(unreadable=True)
    return EventHint(tuple(f"spectra {view}" for view in (*views, "log")), "inbox" in views, news)
