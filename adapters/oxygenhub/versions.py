"""A yes is for the version of a proposal that was shown: the one on its button, or else the one last read."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from adapters.oxygenhub import proposals
from adapters.oxygenhub.client import ItemRef
from adapters.oxygenhub.hubs import Hubs
from adapters.oxygenhub.proposals import ProposalView
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.toolkit.editing import read_review
from gateway.toolkit.markdown import code, paragraphs
from gateway.toolkit.operations import Change
from gateway.toolkit.service import Missing

Plan = Callable[[Hubs, Call], Awaitable[Card | Change]]
KEEP = 90 * DAY
_PINNED = re.compile(r"^(\S+#[0-9]+)@(\S+)")


async def reading(host: Host, plan: Plan, hubs: Hubs, call: Call) -> Card | Change:
    """The version is read first, so that it is never newer than what the plan shows."""
    seen = await ProposalView.read(hubs.ref(call)[0])
    shown = await plan(hubs, call)
    if not call.by_agent:
        await _note(host, call, seen)
    return shown


async def deciding(host: Host, plan: Plan, hubs: Hubs, call: Call) -> Card | Change:
    """The version is read last, so that it is never older than what the plan acts on."""
    pinned, call = _PINNED.match(call.text), replace(call, text=_PINNED.sub(r"\1", call.text))
    planned = await plan(hubs, call)
    seen = await ProposalView.read(hubs.ref(call)[0])
    if pinned and pinned[2] != seen.version:
        card = await proposals.proposal(hubs, call)
        await _note(host, call, seen)
        return card.but(text=paragraphs("⚠️ It has changed since, so nothing was done. This is it now:", card.text))
    if await host.recall(_key(call, seen.ref)) not in (None, seen.version):
        call.confirm(
            f"{seen.name} has changed since you read it, to version {code(seen.version)}. "
            f"Go on all the same? Or read it again with {code(f'!hub diff {seen.ref.label}')}."
        )
    return planned


async def commenting(host: Host, plan: Plan, hubs: Hubs, call: Call) -> Card | Change:
    """Only line numbers go out of date. An issue has no versions."""
    if read_review(hubs.ref(call)[1])[1]:
        with suppress(Missing):
            return await deciding(host, plan, hubs, call)
    return await plan(hubs, call)


async def _note(host: Host, call: Call, seen: ProposalView) -> None:
    await host.remember(_key(call, seen.ref), seen.version, KEEP)


def _key(call: Call, ref: ItemRef) -> str:
    return f"read:{call.person.id}:{ref.key.lower()}"
