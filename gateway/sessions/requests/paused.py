"""Commands that wait for a confirmation or an answer, and go back into the inbox once they have it."""

from collections.abc import Iterable, Sequence

from bindings.ids import Conversation, derive_id
from bindings.store import Store, Transaction
from gateway.contracts.channel import Inbound
from gateway.contracts.requests import Ask, Decision
from gateway.sessions.requests.request import Request
from gateway.sessions.requests.store import KEEP_OPEN, Desk
from gateway.state.inbox import Entry, Errand, Inbox

SOURCE = "command"


class PausedCommands:
    def __init__(self, store: Store, desk: Desk, inbox: Inbox) -> None:
        self._store, self._desk, self._inbox = store, desk, inbox

    async def pause(
        self, tx: Transaction, entry: Entry, ask: Ask, places: Iterable[Conversation], turn: str = ""
    ) -> Request:
        draft = await self._desk.draft(SOURCE, ask, turn=turn, scope=entry.id)
        tx.put(_key(entry.message), draft.id, KEEP_OPEN)
        return await self._desk.get(draft.id) or self._desk.open(tx, draft.but(paused=entry), places)

    async def holding(self, message: Inbound) -> Request | None:
        """The open request that the message waits for."""
        id = await self._store.redis.get(_key(message))
        request = await self._desk.get(id) if id else None
        return request if request and not request.outcome else None

    async def propose(self, tx: Transaction, id: str, title: str, command: str, places: Sequence[Conversation]) -> None:
        """Ask the owners, once per id. The command runs in the first place, as if whoever confirms had typed it."""
        message = Inbound(id=id, conversation=places[0], sender="", text=f"!{command}")
        ask = Ask(id=id, kind="confirmation", title=title)
        await self.pause(tx, Entry(id=id, message=message, errand=Errand()), ask, places)

    async def resume(self, request: Request, decision: Decision) -> None:
        assert request.paused and request.outcome and request.outcome.person
        errand = request.paused.errand or Errand()
        errand = errand.but(
            person=errand.person or request.outcome.person.id, replies=errand.replies | {request.ask.id: decision}
        )
        tx = Transaction()
        self._inbox.add(
            tx,
            Entry(
                id=derive_id(request.id, "resumed"),
                message=request.paused.message,
                errand=errand,
                trace=request.paused.trace or request.paused.id,
                changed_at=request.paused.changed_at,
            ),
        )
        await self._store.commit(tx)


def _key(message: Inbound) -> str:
    return f"paused:{message.conversation.channel}:{message.id}"
