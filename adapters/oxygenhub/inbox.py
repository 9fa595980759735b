"""The hubs' notifications."""

from adapters.oxygenhub import wire
from adapters.oxygenhub.cards import capped, listing
from adapters.oxygenhub.client import Hub, ItemRef
from adapters.oxygenhub.hubs import Hubs
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import plain
from gateway.toolkit.service import Rejected
from gateway.toolkit.wording import dotted


class NoScope(Refused):
    pass


async def unread_on(hub: Hub) -> tuple[list[wire.Notification], int]:
    """The latest that are unread, the newest first, and how many there are in all."""
    try:
        page = await hub.get(wire.NOTIFICATIONS, limit=wire.PAGE_SIZE)
    except Rejected as error:
        if error.response.status_code != 403:
            raise
        advice = "Its notifications are skipped until its token has the scope `user:read`."
        raise NoScope(f"{str(error).rstrip('.')}. {advice}") from error
    unread = sorted((each for each in page.items if each.unread), key=lambda each: each.at, reverse=True)
    return unread, page.unread or len(unread)


def subject_of(hubs: Hubs, hub: Hub, entry: wire.Notification) -> ItemRef | None:
    if entry.repo and entry.number and entry.kind in ("proposal", "issue"):
        return ItemRef(hubs.repo(hub, entry.repo), entry.number)
    return None


def row(hubs: Hubs, hub: Hub, entry: wire.Notification) -> Row:
    ref, words = subject_of(hubs, hub, entry), dotted(plain(entry.title), plain(entry.reason.replace("_", " ")))
    if not ref:
        return Row(text=f"{hubs.repo(hub, entry.repo).link if entry.repo else hub.label}: {words}")
    show = Action(label=f"Show {ref.label}", command=f"hub {entry.kind} {ref.key}")
    return Row(text=f"{ref.link(entry.kind)} {words}", actions=(show,))


async def notifications(hubs: Hubs, _: Call) -> Card:
    async def read(hub: Hub) -> list[Row]:
        return list(capped([row(hubs, hub, entry) for entry in (await unread_on(hub))[0]]))

    return await listing(hubs.all, read, "No notifications are unread.", "Mark them as read on the hub")
