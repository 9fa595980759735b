"""The signals on which clients draw the core's views again. A turn's start and end come as its queue's wake-ups."""

from dataclasses import replace

from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.state.wakeups import wake

TOPIC = "activity"
STEPS_TOPIC = "steps"
CORE_VIEWS = (
    *("inbox", "sessions", "projects", "project", "builders", "schedule", "log", "files", "side"),
    *("history", "cost", "budget", "status", "outbox", "needs", "check", "pr"),
)


def note_activity(tx: Transaction, *, session: str = "", person: str = "") -> None:
    """Besides owners, only that person and whoever started that session hear of it. With neither, everyone does."""
    wake(tx, TOPIC, f"{session} {person}")


def note_progress(tx: Transaction, session: str, turn: str) -> None:
    """Far more frequent than activity, so it concerns only that turn's steps."""
    wake(tx, STEPS_TOPIC, f"{session} {turn}")


def note_touched(tx: Transaction, by: str, session: str = "") -> None:
    """What has that id may have changed the session's files outside a turn. With no session, anyone's."""
    tx.put(f"touched:{session}", by, DAY)


async def last_touched_by(store: Store, session: str = "") -> str:
    return str(await store.redis.get(f"touched:{session}") or "")


def steps_command(session: str, turn: str) -> str:
    return f"history steps {session} {turn}"


def noticed(command: Command) -> Command:
    """Editors look again after any command. Their own reading is never committed, so it sets nothing off."""

    async def run(call: Call) -> Card | None:
        note_activity(call.tx, person=call.person.id)
        if command.slow:  # as all are that change the workspace
            note_touched(call.tx, call.id)
        return await command.run(call)

    return replace(command, run=run)
