"""The files that a person has lately sent an assistant, so that it can pass them on by name.

Only the channel's reference is kept. A file is fetched again once the person has confirmed.
"""

import re
from collections.abc import Sequence

from bindings.ids import Conversation, derive_id
from bindings.sessions import Session
from bindings.store import DAY, Store, Transaction
from gateway.contracts.channel import Attachment
from gateway.contracts.requests import Ask
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import Turn
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code

KEEP = 7 * DAY
"""Limit (assistant, seconds): How long after your latest file it can still pass your files on."""
MAX_REMEMBERED = 20
"""Limit (assistant): Files of yours that it can pass on."""


class PassingOn(Component):
    _store: Store
    _queue: TurnQueue

    async def remember(self, session: Session, turn: Turn) -> None:
        if message := await self._queue.message_of(turn):
            key, tx = _key(session, turn.person, message.conversation), Transaction()
            for attachment in message.all_files:
                tx.rank(key, attachment.to_json(), turn.prompt.at, highest=MAX_REMEMBERED)
            tx.do("EXPIRE", key, KEEP)
            await self._store.commit(tx)

    async def named_in(self, text: str, session: Session, turn: Turn) -> tuple[Attachment, ...]:
        """Of those that the turn's author sent, or else the turn's own: a model often forgets to name them.

        Phones reuse names, so a name means the latest message that had it.
        """
        if not turn.origin:
            return ()
        stored = await self._store.redis.zrange(_key(session, turn.person, turn.origin), 0, -1, withscores=True)
        sent = [(Attachment.from_json(each), at) for each, at in stored]
        latest = {file.name: at for file, at in sent}
        named = tuple(file for file, at in sent if at == latest[file.name] and _names(text, file.name))
        return named or tuple(file for file, at in sent if at == turn.prompt.at)


def with_files(ask: Ask, files: Sequence[Attachment]) -> Ask:
    """A yes is for what was shown."""
    names = ", ".join(code(file.name, 80) for file in files)
    return ask.but(title=f"{ask.title}\nWith {names}.") if files and ask.kind == "confirmation" else ask


def _names(text: str, name: str) -> bool:
    words = r"\s+".join(map(re.escape, name.split()))
    return bool(words and re.search(rf"(?<![\w.-]){words}(?![\w-]|\.\w)", text, re.IGNORECASE))


def _key(session: Session, person: str, place: Conversation) -> str:
    return f"assistant-files:{derive_id(session.key, person, place.channel)}"
