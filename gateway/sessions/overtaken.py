"""A stop also drops the prompts that were written before it and have not reached a session's queue yet."""

from bindings.ids import Conversation
from bindings.records import Record
from bindings.sessions import Session
from bindings.store import DAY, Transaction
from gateway.app.core import Core
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.sessions.stopping import dropped_by
from gateway.state.inbox import Entry


class Dropped(Refused):
    """A prompt that a stop has overtaken."""


class _Stopped(Record):
    person: str
    at: float
    """For messages that the platform delivers late."""
    overtaken: tuple[str, ...]


async def overtaken_by(core: Core, call: Call) -> list[Entry]:
    waiting = await core.inbox.waiting(call.conversation)
    return next((waiting[:position] for position, entry in enumerate(waiting) if entry.id == call.id), [])


def note_stop(tx: Transaction, call: Call, overtaken: list[Entry], session: Session | None) -> None:
    """Without a session, it is for whichever the conversation has when each prompt is dealt with."""
    stopped = _Stopped(person=call.person.id, at=call.message.at, overtaken=tuple(entry.id for entry in overtaken))
    tx.put(_key(call.conversation, session), stopped, DAY)


async def refuse_if_stopped(core: Core, call: Call, session: Session | None, *, is_named: bool) -> None:
    """`is_named` says that the prompt chose its session, which need not be the conversation's."""
    if not call.message.id:  # nobody wrote it
        return
    is_agreed_since = bool(call.replies or call.occasion)
    keys = list({_key(call.conversation, session), _key(call.conversation, session if is_named else None)})
    for key, stored in zip(keys, await core.store.redis.mget(keys), strict=True):
        call.tx.expect("GET", key, equals=stored or "")
        if not stored:
            continue
        stopped = _Stopped.from_json(stored)
        is_earlier = call.id in stopped.overtaken or (call.message.at < stopped.at and not is_agreed_since)
        person = core.access.people.get(stopped.person) if is_earlier else None
        if person and (person == call.person or await core.access.may_see(person, session, call.conversation)):
            raise Dropped(dropped_by(person.name).text)


def _key(conversation: Conversation, session: Session | None) -> str:
    return f"stopped:{conversation.key}:{session.key if session else ''}"
