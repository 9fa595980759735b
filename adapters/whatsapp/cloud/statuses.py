"""What Meta reports about our messages after it has taken them."""

from adapters.whatsapp.cloud.account import AccountMonitor
from adapters.whatsapp.cloud.errors import AccountTrouble, Problem, WindowClosed, failure
from adapters.whatsapp.cloud.recent import RecentMessages
from adapters.whatsapp.cloud.setbacks import Setbacks
from adapters.whatsapp.cloud.window import ServiceWindows
from adapters.whatsapp.identities import address_of, conversation, phone_address
from bindings.records import Value
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.errors import PatchbayError, Unavailable


class CallbackData(Value):
    """Goes out with each message, and comes back in its statuses."""

    place: str
    id: str = ""
    """The `Outgoing.id`; empty for the template."""
    opening: str = ""


class Status(Value):
    id: str
    status: str
    recipient_id: str = ""
    recipient_user_id: str = ""
    biz_opaque_callback_data: str = ""
    errors: tuple[Problem, ...] = ()


class Statuses:
    def __init__(
        self, host: Host, windows: ServiceWindows, account: AccountMonitor, setbacks: Setbacks, recent: RecentMessages
    ) -> None:
        self._host, self._windows, self._account, self._setbacks = host, windows, account, setbacks
        self._recent = recent

    async def take(self, status: Status) -> None:
        try:
            note = CallbackData.from_json(status.biz_opaque_callback_data)
        except ValueError:
            await self._note_foreign(status)
            return
        problem = status.errors[0] if status.errors else Problem()
        where, error = conversation(note.place), failure(problem)
        is_setback = status.status == "failed" and isinstance(error, Unavailable)
        if is_setback:
            await self._setbacks.note(address_of(where), status.id, problem)
        elif note.id:
            await self._host.remember(f"ref:{note.id}", status.id, 2 * DAY)
            if await self._host.recall(f"looked-for:{note.id}"):
                await self._host.remember(f"late:{status.id}", note.id, 7 * DAY)
        if status.status == "sent":  # this gateway may have heard of the trouble, and not be the one that sends
            self._account.works()
        if status.status != "failed":
            return
        if isinstance(error, AccountTrouble):
            await self._account.fails(error)
        if not note.id:
            await self.template_failed(note.place, error)
        elif isinstance(error, WindowClosed):
            # Posting it again holds it and sends the template, unless the person has written meanwhile.
            await self._windows.close(address_of(where), note.opening)
            await self._host.undelivered(where, status.id, str(error), again=True)
        else:
            await self._host.undelivered(where, status.id, str(error), again=is_setback)

    async def _note_foreign(self, status: Status) -> None:
        """Other software sends from this number too. Only chats of ours are of interest."""
        for address in (phone_address(status.recipient_id), status.recipient_user_id):
            if (await self._windows.opening(address)).id:
                await self._recent.note_foreign(address, status.id)

    async def ref_of(self, outgoing_id: str) -> str | None:
        await self._host.remember(f"looked-for:{outgoing_id}", "1", 7 * DAY)
        return await self._host.recall(f"ref:{outgoing_id}")

    async def template_failed(self, address: str, error: PatchbayError) -> None:
        await self._windows.note_waiting(address, False)
        await self._account.warn(f"The WhatsApp template was not delivered, so messages wait unannounced. {error}")


async def known_as_ours(host: Host, ref: str) -> str:
    """A post whose first status came after it was looked for is known to the gateway only by its `Outgoing.id`."""
    return await host.recall(f"late:{ref}") or ref
