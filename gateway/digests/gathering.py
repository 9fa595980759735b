"""Gathering the core's own sections of one person's digest."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable

from bindings.builders import Builder, BuilderStore
from bindings.ids import derive_id
from bindings.projects import ProjectList
from bindings.sessions import Session, SessionStore
from bindings.store import DAY
from gateway.contracts.commands import Call
from gateway.contracts.digest import DigestSection, Item
from gateway.contracts.errors import PatchbayError
from gateway.digests.findings import WAIT_FOR_THE_WORKSPACE, Findings, Gate, name_of
from gateway.projects.checks.cards import typed
from gateway.projects.checks.standing import Standing
from gateway.projects.drafts.words import says_nothing
from gateway.projects.git import Git
from gateway.projects.projects import GATES, Projects, label
from gateway.projects.pulls import cards as pull_cards
from gateway.sessions.health import HealthReport
from gateway.sessions.history import Ended, History
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.cards import headline, headline_is_whole
from gateway.sessions.requests.request import Request
from gateway.sessions.requests.store import RequestStore
from gateway.state.outbox import Outbox
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import count, dotted, duration, money

STALLED_IDLE = DAY
"""Limit (digests, seconds): Idle time after which a digest says that a builder needs you."""
STALLED_WORKING = 3 * 3600
"""Limit (digests, seconds): Running time after which a digest offers to stop a turn."""
REPEAT_FAILURES_FOR = DAY


class DigestGatherer(Component):
    _mask: Masker
    _outbox: Outbox
    _sessions: SessionStore
    _builders: BuilderStore
    _queue: TurnQueue
    _history: History
    _requests: RequestStore
    _health: HealthReport
    _git: Git
    _projects: Projects
    _new_findings: Callable[[Call, str], Findings]
    _call: Call
    _since: float

    def __post_init__(self) -> None:
        self._found, self._now = self._new_findings(self._call, "digest"), time.time()
        self._is_owner, self._visible = self._found.is_owner, self._found.visible

    async def gather(self) -> tuple[list[DigestSection], str]:
        """The sections, and a line about cost."""
        everything = await self._history.ended()
        recent = [ended for ended in everything if ended.at > self._since]
        mine = [ended for ended in recent if await self._visible(ended.session)]
        latest = {ended.session: ended for ended in everything}
        projects = await self._found.project_list()
        sections = {
            "Requests": [item async for item in self._open_requests()],
            "Gates": [_gate_item(gate) for gate in await self._found.gates(projects)],
            "Checks": await self._checks(),
            "Finished": [item async for item in self._endings(latest, mine)],
            "Builders": [item async for item in self._idle_builders(projects, latest)],
            "Changed": await self._changes(projects),
            "In progress": [*[item async for item in self._in_progress()], *await self._without_a_builder(projects)],
            "Pull requests": await self._pull_requests(),
            "Trouble": await self._trouble(),
        }
        spent = sum(ended.cost for ended in (recent if self._is_owner else mine))
        cost = f"{money(spent)} spent in {duration(self._now - self._since)}" if spent else ""
        return [DigestSection(title=title, items=tuple(items)) for title, items in sections.items()], cost

    async def _open_requests(self) -> AsyncIterator[Item]:
        for request in await self._requests.waiting():
            session = await self._visible(request.session) if request.session else None
            if session or request.is_open_to(self._call.person):
                text = headline(self._mask(request.remaining))
                yield Item(text=f"{name_of(session)}: {text}" if session else text, replies=_replies_to(request))

    async def _endings(self, latest: dict[str, Ended], recent: list[Ended]) -> AsyncIterator[Item]:
        for last in sorted(latest.values(), key=lambda ended: -ended.at):
            key, is_new = last.session, last.at > self._since
            session = await self._visible(key) if is_new or self._now - last.at < REPEAT_FAILURES_FOR else None
            if not session or session.kind == "assistant":
                continue
            if await self._found.is_left_unfinished(session, last):
                what = f"failed: {plain(last.gist, 80)}" if last.kind == "failed" else "was interrupted"
                replies = (("continue", f"continue {key}.{last.turn}"),)
                yield Item(text=f"{name_of(session)} {what}", replies=replies, standing=last.turn)
            elif is_new and not (session.kind == "drafter" and last.kind == "answered" and says_nothing(last.gist)):
                gist = plain(last.gist, 80) if last.kind == "answered" else last.kind
                turns = sum(ended.session == key for ended in recent)
                several = count(turns, "turn") if turns > 1 else ""
                yield Item(text=dotted(f"{name_of(session)}: {gist or 'done'}", several))

    async def _idle_builders(self, projects: ProjectList | None, latest: dict[str, Ended]) -> AsyncIterator[Item]:
        builders = await self._builders.all() if self._is_owner else []
        try:
            async with asyncio.timeout(WAIT_FOR_THE_WORKSPACE):
                states = await self._git.states(builder.name for builder in builders) if builders else []
        except (PatchbayError, TimeoutError) as error:
            states = []
            self._found.note_unread("The builders' repositories", error)
        for builder in builders:
            session, last = await self._sessions.get(builder.session), latest.get(builder.session)
            if session and not await self._queue.turns(session):
                project = projects.get(builder.project) if projects else None
                dirty = sum(state.uncommitted for state in states if state.builder == builder.name)
                is_due = project is not None and project.status == "implementing" and not builder.stopped
                if item := self._idle_builder(builder, last, dirty, is_due=is_due):
                    yield item

    def _idle_builder(self, builder: Builder, last: Ended | None, dirty: int, *, is_due: bool) -> Item | None:
        is_stalled = is_due and last is not None and self._now - last.at > STALLED_IDLE
        if not (is_stalled or dirty):
            return None
        replies = [("show", f'diff "{builder.name}"')]
        facts = [f"has {count(dirty, 'uncommitted file')}"] if dirty else []
        if last and is_stalled:
            facts.insert(0, f"has been idle for {duration(self._now - last.at)}")
        if last and not builder.stopped:
            replies.insert(0 if is_stalled else 1, ("continue", f"continue {builder.session}.{last.turn}"))
        standing = derive_id(builder.name, last.turn if last else "", dirty, is_stalled)
        return Item(text=f"{code(builder.name)} {' and '.join(facts)}", replies=tuple(replies), standing=standing)

    async def _checks(self) -> list[Item]:
        if (checks := await self._found.checks(await self._found.builders())) is None:
            return [Item(text="Unknown, as the workspace cannot be read", standing="the checks cannot be read")]
        return [_check_item(session, each) for session, each in checks if each.state != "not run"]

    async def _changes(self, projects: ProjectList | None) -> list[Item]:
        changes = await self._projects.changes() if projects else []
        moves = [change for change in changes if change.at > self._since and change.field == "status"]
        first = {move.project: move.old for move in reversed(moves)}
        items = []
        for id, now in {move.project: move.new for move in moves}.items():
            if now != first[id] and projects and (project := projects.get(id)):
                items.append(Item(text=f"{label(project)}: {plain(first[id]) or 'new'} → {plain(now)}"))
        return items[::-1]

    async def _in_progress(self) -> AsyncIterator[Item]:
        for session in await self._queue.busy():
            is_listed = await self._visible(session.key) and session.kind != "assistant"
            is_working = is_listed and not await self._requests.waiting(session.key)
            turns = await self._queue.turns(session)
            if turns and turns[0].parked_by and await self._visible(session.key):
                handle = f"{session.key}.{turns[0].parked_by}"
                text = f"{name_of(session)} did not finish a turn, and has {count(len(turns), 'prompt')} on hold"
                replies = (("continue", f"continue {handle}"), ("skip", f"skip {handle}"))
                yield Item(text=text, replies=replies, standing=handle)
            elif is_working and (turn := next(iter(turns), None)):
                age = self._now - (turn.started_at or turn.prompt.at)
                how_long = f"{'waiting ' if turn.state == 'queued' or turn.wait else ''}for {duration(age)}"
                text = f"{name_of(session)}, {how_long}: {plain(self._mask(turn.prompt.text), 60)}"
                stop = (("stop", f"stop {turn.handle}"),) if age > STALLED_WORKING else ()
                yield Item(text=text, replies=stop, standing=f"{turn.id} {'is long' if stop else 'runs'}")

    async def _without_a_builder(self, projects: ProjectList | None) -> list[Item]:
        """Someone is at work on them by hand or in an ordinary session, or else nobody is."""
        built = {builder.project for builder in await self._builders.all() if not builder.stopped}
        return [
            Item(text=f"{label(project)} is implementing, with no builder running", standing=f"{project.id} unbuilt")
            for project in (projects.projects if projects else ())
            if project.status == "implementing" and not project.archived and project.id not in built
        ]

    async def _pull_requests(self) -> list[Item]:
        items = []
        for pull, _ in await self._found.pulls():
            if (is_open := pull.state == "open") or pull.changed_at > self._since:
                text = f"{pull.link} from {code(pull.builder)}: {pull_cards.summary(pull)}"
                actions = pull_cards.actions(pull, may_merge=self._is_owner)
                replies = [(each.label.split()[0].lower(), each.command) for each in actions]
                replies += [("show", f"pr {pull.name} @{pull.id}.now")] * bool(replies)
                items.append(Item(text=text, replies=tuple(replies), standing=derive_id(text) if is_open else ""))
        return items

    async def _trouble(self) -> list[Item]:
        unread = self._found.trouble
        items = [Item(text=unread, standing="the workspace cannot be read")] if unread else []
        if self._is_owner:
            for name, health in self._health.read()["channels"].items():
                if health.state == "down":
                    items.append(Item(text=f"{name} is down. {health.detail}", standing=f"channel {name}"))
            if set_aside := await self._outbox.count_set_aside():
                text = f"{count(set_aside, 'message')} could not be sent"
                items.append(Item(text=text, replies=(("show", "outbox"),), standing=text))
        return items


def _gate_item(gate: Gate) -> Item:
    id = gate.project.id
    if gate.kind == "rules":
        replies = tuple((word, f"project {id} {word} rules") for word in ("show", "approve"))
        return Item(text=gate.text, replies=replies, standing=f"{id} rules")
    _, approved = GATES[gate.project.status]
    show = f"project {id}{' show' if gate.project.files else ''}"
    # As the draft's own button does, so that what follows it is drafted too.
    approve = f"approve {gate.kind}" if gate.is_drafted else f"status {approved}"
    replies = (("show", show), ("approve", f"project {id} {approve}"))
    return Item(text=gate.text, replies=replies, standing=f"{id} {approved}")


def _check_item(session: Session, check: Standing) -> Item:
    version = f" @{session.key}.{check.result.id}" if check.result else ""
    show = ("show", typed(session))
    replies = {"failed": (("fix", typed(session, "fix") + version), show), "unknown": (show,)}.get(check.state, ())
    standing = derive_id(check.tree.folder, check.state, version)
    return Item(
        text=f"{code(check.tree.repo)} of {name_of(session)}: {check.label}", replies=replies, standing=standing
    )


def _replies_to(request: Request) -> tuple[tuple[str, str], ...]:
    show, deny = ("show", f"inbox {request.id}"), ("deny", f"deny {request.id}")
    if request.ask.kind == "question":
        return show, deny, ("answer", f"answer {request.id}")
    if not headline_is_whole(request.ask):  # nobody should allow what they have not seen
        return show, deny, ("allow", show[1])
    return ("allow", f"allow {request.id}"), deny, show
