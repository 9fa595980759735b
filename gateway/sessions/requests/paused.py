"""Commands that wait for a confirmation or an answer, and go back into the inbox once they have it."""

from collections.abc import Iterable, Sequence

from bindings.ids import Conversation, derive_id
from bindings.store import Store, Transaction
from gateway.contracts.channel import Inbound
from gateway.contracts.requests import Ask, Decision
from gateway.sessions.requests.request import Request
from gateway.sessions.requests.store import KEEP_OPEN, RequestStore
from gateway.state.inbox import Deferred, Inbox, InboxEntry, RunAs
from gateway.toolkit.components import Component

SOURCE = "command"


class PausedCommands(Component):
    _store: Store
    _inbox: Inbox
    _requests: RequestStore

    async def pause(
        self, tx: Transaction, entry: InboxEntry, ask: Ask, places: Iterable[Conversation], turn: str = ""
    ) -> Request:
        draft = await self._requests.draft(SOURCE, ask, turn=turn, scope=entry.id)
        tx.put(_key(entry.message), draft.id, KEEP_OPEN)
        return await self._requests.get(draft.id) or self._requests.open(tx, draft.but(paused=entry), places)

    async def holding(self, message: Inbound) -> Request | None:
        """The open request that the message waits for."""
        id = await self._store.redis.get(_key(message))
        request = await self._requests.get(id) if id else None
        return request if request and not request.outcome else None

    async def propose(
        self, tx: Transaction, id: str, title: str, function: Deferred, places: Sequence[Conversation]
    ) -> None:
        """Ask the owners, once per id. The function is called in the first place, as whoever confirms."""
        ask = Ask(id=id, kind="confirmation", title=title)
        await self.pause(tx, InboxEntry.calling(id, function, places[0]), ask, places)

    async def resume(self, request: Request, decision: Decision) -> None:
        assert request.paused and request.outcome and request.outcome.person
        run_as = request.paused.run_as or RunAs()
        run_as = run_as.but(
            person=run_as.person or request.outcome.person.id, replies=run_as.replies | {request.ask.id: decision}
        )
        tx = Transaction()
        self._inbox.add(
            tx,
            InboxEntry(
                id=derive_id(request.id, "resumed"),
                message=request.paused.message,
                run_as=run_as,
                trace=request.paused.trace or request.paused.id,
                changed_at=request.paused.changed_at,
            ),
        )
        await self._store.commit(tx)


def _key(message: Inbound) -> str:
    return f"paused:{message.conversation.channel}:{message.id}"
