"""The signals on which clients draw the core's views again. A turn's start and end come as its queue's wake-ups."""

from bindings.store import Transaction
from gateway.state.wakeups import wake

TOPIC = "activity"
STEPS_TOPIC = "steps"
CORE_VIEWS = (
    *("inbox", "sessions", "projects", "project", "builders", "schedule", "log", "files", "file"),
    *("history", "cost", "budget", "status", "outbox"),
)


def note_activity(tx: Transaction, *, session: str = "", person: str = "") -> None:
    """Besides owners, only that person and whoever started that session hear of it. With neither, everyone does."""
    wake(tx, TOPIC, f"{session} {person}")


def note_progress(tx: Transaction, session: str, turn: str) -> None:
    """Far more frequent than activity, so it concerns only that turn's steps."""
    wake(tx, STEPS_TOPIC, f"{session} {turn}")


def steps_command(session: str, turn: str) -> str:
    return f"history steps {session} {turn}"
