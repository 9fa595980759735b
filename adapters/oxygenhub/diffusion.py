"""Which repositories one pins, and which pin it."""

from adapters.oxygenhub import wire
from adapters.oxygenhub.cards import group, listing
from adapters.oxygenhub.client import ItemRef, Repo
from adapters.oxygenhub.hubs import Hubs
from gateway.contracts.cards import Action, Card, Row, State
from gateway.contracts.commands import Call
from gateway.toolkit.markdown import plain
from gateway.toolkit.wording import dotted

_URGENCY = ("failing", "untested", "waiting")
_ICONS: tuple[State, ...] = ("failed", "warning", "idle", "done")


async def diffusion(hubs: Hubs, call: Call) -> Card:
    async def read(repo: Repo) -> list[Row]:
        found, rows = await repo.get(wire.DIFFUSION), []
        for pins, title, is_consumer in (
            (found.takes_from, "takes from", True),
            (found.diffuses_to, "diffuses to", False),
        ):
            others = [(pin, hubs.repo(repo.hub, pin.repo)) for pin in sorted(pins, key=_urgency)]
            rows += group(
                f"{repo.link} {title}", [_row(p, other, repo if is_consumer else other) for p, other in others]
            )
        return rows

    footer = "Each reads upstream │ consumer"
    return await listing(hubs.scope(call.text), read, "No repository pins another, or is pinned.", footer)


def _urgency(pin: wire.Pin) -> int:
    halves = (pin.upstream, pin.consumer) if pin.follows else (pin.upstream,)
    return next((rank for rank, state in enumerate(_URGENCY) if state in halves), len(_URGENCY))


def _row(pin: wire.Pin, other: Repo, consumer: Repo) -> Row:
    bump = ItemRef(consumer, pin.bump) if pin.bump else None
    pill = f"{plain(pin.upstream)} │ {plain(pin.consumer) if pin.follows else 'does not follow'}"
    lag = f"{pin.behind:,} behind" if pin.behind else "up to date"
    return Row(
        text=dotted(other.link, pill, lag, f"bump {bump.link()}" if bump else ""),
        state=_ICONS[_urgency(pin)],
        actions=(Action(label=f"Show {bump.label}", command=f"hub proposal {bump.key}"),) if bump else (),
    )
