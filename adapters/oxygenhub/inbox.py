"""The hubs' notifications, and marking them read."""

import re
from collections.abc import Sequence
from math import inf

from adapters.oxygenhub import wire
from adapters.oxygenhub.cards import capped, from_each, rows_card
from adapters.oxygenhub.client import Hub, ItemRef
from adapters.oxygenhub.hubs import Hubs
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import paragraphs, plain
from gateway.toolkit.operations import Change
from gateway.toolkit.service import Rejected
from gateway.toolkit.wording import count, dotted

_BUTTON = re.compile(r"(?P<hub>\w+)(?::(?P<id>\S+))?@(?P<until>[0-9]{1,20})")
"""One entry or all of a hub's, and the time of the newest that was shown: what came later stays unread."""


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
    mark = Action(label="Mark read", command=f"hub notifications read {hub.name}:{entry.id}@{_stamp(entry)}")
    if not ref:
        return Row(text=f"{hubs.repo(hub, entry.repo).link if entry.repo else hub.label}: {words}", menu=(mark,))
    show = Action(label=f"Show {ref.label}", command=f"hub {entry.kind} {ref.key}")
    return Row(text=f"{ref.link(entry.kind)} {words}", actions=(show,), menu=(mark,))


def mark_all(hubs: Hubs, hub: Hub, unread: Sequence[wire.Notification]) -> Action:
    label = "Mark all read" + (f" on {hub.name}" if len(hubs.all) > 1 else "")
    return Action(label=label, command=f"hub notifications read {hub.name}@{max(map(_stamp, unread))}")


async def notifications(hubs: Hubs, _: Call) -> Card:
    async def read(hub: Hub) -> list[tuple[Hub, list[wire.Notification]]]:
        unread = (await unread_on(hub))[0]
        return [(hub, unread)] if unread else []

    found, troubles = await from_each(hubs.all, read)
    rows = [each for hub, unread in found for each in capped([row(hubs, hub, entry) for entry in unread])]
    card = rows_card(rows, troubles, "No notifications are unread.", "Clear them with `!hub notifications read [N]`")
    return card.but(actions=tuple(mark_all(hubs, hub, unread) for hub, unread in found))


async def mark_read(hubs: Hubs, call: Call) -> Card | Change:
    places, id, until, ref = hubs.all, None, inf, None
    if button := _BUTTON.fullmatch(call.text):
        places, id, until = hubs.split(f"{button['hub']}:")[0], button["id"], int(button["until"])
    elif call.text.lower().strip(".") not in ("", "all"):
        ref = hubs.ref(call)[0]
        places = [ref.repo.hub]

    def is_meant(hub: Hub, entry: wire.Notification) -> bool:
        subject = subject_of(hubs, hub, entry)
        is_about_it = not ref or (subject is not None and subject.key.lower() == ref.key.lower())
        return is_about_it and id in (None, entry.id) and _stamp(entry) <= until

    async def read(hub: Hub) -> list[tuple[Hub, list[wire.Notification], int]]:
        unread, total = await unread_on(hub)
        meant = [entry for entry in unread if is_meant(hub, entry)]
        return [(hub, meant, len(meant) if id or ref else total - len(unread) + len(meant))] if meant else []

    found, troubles = await from_each(places, read)
    if not found:
        nothing = "That is read already, or has had news since." if button else "No such notification is unread."
        return Card(text=paragraphs(*troubles) or f"{nothing} See `!hub notifications`.")
    some = count(sum(number for *_, number in found), "notification")

    async def do() -> Card:
        for hub, meant, _ in found:
            if id or ref:
                for entry in meant:
                    await hub.send(wire.MARK_READ, entry.id)
            else:
                await hub.send(wire.MARK_ALL_READ, until=meant[0].at.isoformat())
        return Card(text=paragraphs(f"Marked {some} read.", *troubles))

    return Change(f"Mark {some}{f' about {plain(ref.label)}' if ref else ''} read on OxygenHub?", do)


def _stamp(entry: wire.Notification) -> int:
    return round(entry.at.timestamp() * 1000)
