"""What an assistant has read with one person's rights stays in a context that only that person prompts.

People share one session of ours, with its queue and history. Behind it, each has a session of their own in the agent.
"""

from bindings.records import Record
from bindings.sessions import KEEP_UNUSED, Session, SessionStore
from bindings.store import Store, Transaction
from gateway.contracts.people import Person
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import Turn


class _Context(Record):
    remote_id: str = ""
    cursor: str = ""


async def enter_context(
    store: Store, sessions: SessionStore, queue: TurnQueue, session: Session, turn: Turn, person: Person
) -> Session:
    """A context is tied to a role too, so someone who is demoted leaves behind what they read before."""
    if session.context_of == (wanted := f"{person.id}:{person.role}"):
        return session
    tx, current = Transaction(), _Context(remote_id=session.remote_id, cursor=session.cursor)
    queue.expect_at(tx, session, 0, turn)
    if session.context_of:
        tx.put(_key(session, session.context_of), current, KEEP_UNUSED)
    # In a group, a context that is marked as nobody's may hold what was read for anyone.
    is_theirs = not session.context_of and session.started_by
    theirs = current if is_theirs else await store.get(_Context, _key(session, wanted)) or _Context()
    session = sessions.update(tx, session, context_of=wanted, remote_id=theirs.remote_id, cursor=theirs.cursor)
    await store.commit(tx)
    return session


def _key(session: Session, whose: str) -> str:
    return f"assistant-context:{session.key}:{whose}"
