"""What the hubs hold for a person: a section of the digest, and `!hub`."""

import asyncio
from collections.abc import Iterator
from functools import partial

from adapters.oxygenhub import inbox, jobs
from adapters.oxygenhub.cards import from_each, rows_card
from adapters.oxygenhub.client import Hub
from adapters.oxygenhub.hubs import Hubs
from adapters.oxygenhub.proposals import GROUPS, ProposalView, open_in, ready_to_land
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.digest import DigestSection, Item
from gateway.contracts.people import Person
from gateway.toolkit.markdown import plain
from gateway.toolkit.wording import count


async def section(hubs: Hubs, person: Person, since: float) -> DigestSection | None:
    if person.role != "owner":
        return None
    items = await _gather(hubs, since)
    return DigestSection(title="OxygenHub", items=tuple(items)) if items else None


async def overview(hubs: Hubs, _: Call) -> Card:
    rows = [Row(text=item.text) for item in await _gather(hubs, since=0)]
    card = rows_card(rows[:20], [], "Nothing on OxygenHub needs you.")
    actions = tuple(Action(label=name.capitalize(), command=f"hub {name}") for name in ("proposals", "issues", "runs"))
    return card.but(actions=actions, footer="See all commands with `!help hub`")


async def _gather(hubs: Hubs, since: float) -> list[Item]:
    (seen, troubles), (waiting, more), (ready, others), (unread, last) = await asyncio.gather(
        from_each(hubs.repos, open_in),
        from_each(hubs.repos, jobs.waiting_in),
        from_each(hubs.all, partial(ready_to_land, hubs)),
        from_each(hubs.all, partial(_unread, since)),
    )
    needing = [each for each in seen if each.group == GROUPS[0] and not each.proposal.draft]
    # The items that take a reply move to the top of a digest, and waiting jobs are there as requests.
    todo = [
        (len(needing), "proposal", "review or seal"),
        (len(ready), "proposal", "land"),
        (len(waiting), "job", "decide"),
    ]
    tally = [f"{count(number, noun)} to {verb}" for number, noun, verb in todo if number]
    items = [Item(text=", ".join(tally), standing="hub tally")] if tally else []
    items += [Item(text=trouble, standing=trouble) for trouble in dict.fromkeys([*troubles, *more, *others, *last])]
    items += _failing(seen)
    for ref, title in ready:
        replies = (("land", f"hub land {ref.key}"), ("show", f"hub proposal {ref.key}"))
        items.append(Item(text=f"Ready to land: {ref.link()} {title}", replies=replies, standing=f"land {ref.key}"))
    return [*items, *map(_needing, needing), *unread]


def _needing(seen: ProposalView) -> Item:
    key, (need, word) = seen.ref.key, ("Pending seal", "seal") if seen.awaits_my_seal else ("Review", "diff")
    replies = (("show", f"hub proposal {key}"), (word, f"hub {word} {key}"))
    return Item(text=f"{need}: {seen.name}", replies=replies, standing=f"{need} {key} {seen.proposal.head}")


def _failing(seen: list[ProposalView]) -> Iterator[Item]:
    for each in seen:
        if each.is_mine and each.failing:
            names = plain(", ".join(check.name for check in each.failing), 60)
            yield Item(text=f"❌ {each.name}: {names}", standing=f"failing {each.ref.key} {each.proposal.head}")


async def _unread(since: float, hub: Hub) -> list[Item]:
    try:
        unread, total = await inbox.unread_on(hub)
    except inbox.NoScope:
        return [Item(text=f"The token for {hub.label} cannot read notifications", standing=f"no scope {hub.name}")]
    if not any(each.at.timestamp() > since for each in unread):
        return []
    return [Item(text=f"{count(total, 'unread notification')} on {hub.label}. See `!hub notifications`")]
