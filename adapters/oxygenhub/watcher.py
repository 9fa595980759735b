"""Polling one hub, and turning what has changed into notices, requests and reports.

Each step tells first and remembers afterwards, under keys that come out the same if it is cut off in between.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal

import structlog

from adapters.oxygenhub import inbox, jobs, wire
from adapters.oxygenhub.cards import capped
from adapters.oxygenhub.client import Hub, ItemRef, Repo
from adapters.oxygenhub.hubs import Hubs
from adapters.oxygenhub.proposals import ProposalView, check_row, open_in
from adapters.oxygenhub.settings import OxygenHubSettings
from bindings.ids import derive_id
from bindings.records import Record, Value
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Action, Card
from gateway.contracts.errors import Refused, Unavailable
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.service import Missing, Rejected
from gateway.toolkit.wording import count

log = structlog.get_logger()

KEEP = 90 * DAY
MAX_SINGLY = 3
"""Limit (oxygenhub): New notifications that are told one by one. More become one message."""
TELL_AFTER_FAILURES = 5
"""Limit (oxygenhub): Polls that fail in a row before the owners are told, once a day at most."""
LONGEST_PAUSE = 3600
_AS_PULL: dict[str, Literal["open", "merged", "closed"]] = {"open": "open", "landed": "merged", "closed": "closed"}


class _TrackedProposal(Value):
    source: str
    failing: tuple[str, ...] = ()
    awaits_seal: bool = False


class _Proposals(Record):
    round: int = 0
    """Tells a check that fails again from the same failure seen twice."""
    highest: int = 0
    open: dict[int, _TrackedProposal]


class _AnnouncedKeys(Record):
    keys: tuple[str, ...] = ()


class Watcher:
    def __init__(self, host: Host, settings: OxygenHubSettings, hubs: Hubs, hub: Hub) -> None:
        self._host, self._settings, self._hubs, self._hub = host, settings, hubs, hub
        self._failures = 0
        self._shown: dict[str, str] = {}

    async def run(self) -> None:
        while True:
            pause = await self._poll()
            await asyncio.sleep(max(pause, self._settings.poll_every))

    async def _poll(self) -> float:
        """Returns how long the hub asks to be left alone. One step's trouble does not stop the next."""
        steps: dict[str, Callable[[], Awaitable[object]]] = {}
        if self._settings.notifications:
            steps["notifications"] = self._notifications
        for repo in self._hubs.on(self._hub):
            steps[f"the proposals of {repo.link}"] = partial(self._proposals, repo)
            steps[f"the runs of {repo.link}"] = partial(self._jobs, repo)
        shown, outage = dict(self._shown), None
        for name, step in steps.items():
            try:
                shown[name] = derive_id(await step())
            except Unavailable as error:
                outage = error
                if error.retry_after:
                    break
            except Refused as error:
                await self._complain(name, error)
        if shown != self._shown:
            await self._host.changed("hub")
            self._shown = shown
        await self._note(outage)
        return min(outage.retry_after, LONGEST_PAUSE) if outage else 0

    async def _complain(self, step: str, error: Refused) -> None:
        if isinstance(error, Rejected) and error.response.status_code == 401:
            step, text = "token", f"⚠️ {error}\n\nPut a new token in the settings, and restart Patchbay."
        elif isinstance(error, inbox.NoScope):
            text = f"⚠️ {error}"
        else:
            text = f"⚠️ Patchbay cannot watch {step}. {error}"
        # Not by its words, which may hold a time or a request's id.
        await self._host.notify(f"trouble {self._hub.name} {step} {type(error).__name__}", Card(text=text))

    async def _note(self, outage: Unavailable | None) -> None:
        self._failures = self._failures + 1 if outage else 0
        if self._failures == 1:
            log.warning("will retry", work=f"watching {self._hub.label}", cause=str(outage))
        if self._failures == TELL_AFTER_FAILURES:
            card = Card(text=f"⚠️ {outage}", footer="Patchbay keeps trying, and will catch up. See `patchbay doctor`")
            await self._host.notify(f"down {self._hub.name} {time.time() // DAY}", card)

    async def _notifications(self) -> object:
        host, hubs, hub = self._host, self._hubs, self._hub
        unread = {f"{hub.name} {each.id} {each.at.timestamp()}": each for each in (await inbox.unread_on(hub))[0]}
        stored = await host.recall(memory := f"notifications:{hub.name}")
        told = _AnnouncedKeys.from_json(stored).keys if stored else ()
        new = {key: entry for key, entry in unread.items() if key not in told}
        if len(new) > MAX_SINGLY:
            rows = tuple(inbox.row(hubs, hub, entry) for entry in list(new.values())[:MAX_SINGLY])
            text = f"🔔 {count(len(new), 'new notification')} on {hub.label}. The newest:"
            actions = (inbox.mark_all(hubs, hub, list(new.values())),)
            card = Card(text=text, rows=rows, actions=actions, footer="See all with `!hub notifications`")
            await host.notify(derive_id(*new), card)
        else:
            for key, entry in reversed(new.items()):
                row, ref = inbox.row(hubs, hub, entry), inbox.subject_of(hubs, hub, entry)
                footer = "A reply to this is posted there as your comment" if ref else ""
                card = Card(text=f"🔔 {row.text}", actions=(*row.actions, *row.menu), footer=footer)
                await host.notify(key, card, replies=f"hub comment {ref.key}" if ref else "")
        await host.remember(memory, _AnnouncedKeys(keys=(*new, *told)[: wire.PAGE_SIZE * 10]).to_json(), KEEP)
        return list(unread)

    async def _proposals(self, repo: Repo) -> object:
        stored = await self._host.recall(memory := f"proposals:{repo.key}")
        before = _Proposals.from_json(stored) if stored else _Proposals(open={})
        # The latest in any state, for one that was opened and landed between two looks.
        latest = (await repo.get(wire.PROPOSALS, state="all", limit=wire.PAGE_SIZE)).items
        found = {seen.ref.number: seen for seen in await open_in(repo)}
        unseen = [each.number for each in latest if stored and each.number > before.highest]
        for number in sorted({*before.open, *unseen} - set(found)):
            ref = ItemRef(repo, number)
            try:
                found[number] = await ProposalView.read(ref)
            except Missing:
                if number in before.open:
                    await self._host.report_pull(ref.url(), "closed", before.open[number].source)
        now = {}
        # Open ones first, so that a landing does not pass for the end of a project that has another proposal.
        for number, seen in sorted(found.items(), key=lambda item: (item[1].proposal.state != "open", item[0])):
            proposal, was = seen.proposal, before.open.get(number)
            if not was or proposal.state != "open":
                await self._host.report_pull(seen.ref.url(), _AS_PULL[proposal.state], proposal.source)
            if proposal.state == "open":
                now[number] = await self._announce(seen, was or _TrackedProposal(source=proposal.source), before.round)
        highest = max([before.highest, *found, *(each.number for each in latest)])
        await self._host.remember(memory, _Proposals(round=before.round + 1, highest=highest, open=now).to_json(), KEEP)
        return [seen.proposal for seen in found.values()]

    async def _announce(self, seen: ProposalView, was: _TrackedProposal, round: int) -> _TrackedProposal:
        ref, level = seen.ref, self._settings.failing_checks
        failing = {derive_id(seen.proposal.head, check.name): check for check in seen.failing}
        new = {key: check for key, check in failing.items() if key not in was.failing}
        if new and (level == "all" or (level == "mine" and seen.is_mine)):
            card = Card(
                text=f"❌ Checks fail on {seen.name}",
                rows=capped([check_row(check) for check in failing.values()], 5),
                actions=(
                    Action(label="Tests", command=f"hub tests {ref.key}"),
                    Action(label="Show", command=f"hub proposal {ref.key}"),
                ),
                footer=f"See why with {code(f'!hub tests {ref.label}')}",
            )
            await self._host.notify(derive_id("checks", ref.key, round, *new), card)
        if was.awaits_seal and seen.my_approval and seen.my_approval.sealed:
            card = Card(text=f"🔏 The approval by {plain(seen.me)} is sealed: {seen.name}")
            await self._host.notify(f"sealed {ref.key} {round}", card)
        return _TrackedProposal(source=seen.proposal.source, failing=tuple(failing), awaits_seal=seen.awaits_my_seal)

    async def _jobs(self, repo: Repo) -> object:
        """Here remembering comes first, so that no request is raised that could not be withdrawn."""
        host, runs = self._host, await repo.all(wire.RUNS, state="active")
        waiting = {each.key: each for each in jobs.waiting_among(repo, runs)}
        stored = await host.recall(memory := f"jobs:{repo.key}")
        asked = {id.rpartition(" ")[0]: id for id in (_AnnouncedKeys.from_json(stored).keys if stored else ())}
        for key in set(asked) - set(waiting):
            if await jobs.settle_elsewhere(host, self._hubs, asked[key]):
                del asked[key]
        # With the time, since a job that is run again waits under the same id.
        asked = {key: f"{key} {time.time()}" for key in waiting} | asked
        await host.remember(memory, _AnnouncedKeys(keys=tuple(asked.values())).to_json(), KEEP)
        for key, job in waiting.items():
            await host.remember(f"job:{key}", asked[key], DAY)
            await host.ask(job.question(asked[key]))
        return runs
