"""Gathering the core's own sections of one person's digest."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from bindings.builders import Builder, BuilderStore
from bindings.ids import derive_id
from bindings.projects import LIST_PATH, ProjectList
from bindings.sessions import Session, SessionStore
from bindings.store import DAY
from gateway.contracts.commands import Call
from gateway.contracts.digest import DigestSection, Item
from gateway.contracts.errors import PatchbayError
from gateway.projects.checks.cards import typed
from gateway.projects.checks.standing import Standing, Standings
from gateway.projects.drafts.drafters import Drafters
from gateway.projects.drafts.words import says_nothing
from gateway.projects.git import Git
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import GATES, Projects, label
from gateway.projects.pulls import cards as pull_cards
from gateway.projects.pulls.records import Pulls
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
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
STALLED_WORKING = 3 * 3600
REPEAT_FAILURES_FOR = DAY
WAIT_FOR_THE_WORKSPACE = 20
_TOO_SLOW = "The agent did not answer in time. Try `!digest` again later."


class DigestGatherer(Component):
    _mask: Masker
    _agents: Agents
    _outbox: Outbox
    _sessions: SessionStore
    _builders: BuilderStore
    _finder: SessionFinder
    _queue: TurnQueue
    _history: History
    _requests: RequestStore
    _health: HealthReport
    _orchestrator: Orchestrator
    _git: Git
    _projects: Projects
    _drafters: Drafters
    _pulls: Pulls
    _standings: Standings
    _call: Call
    _since: float

    def __post_init__(self) -> None:
        self._is_owner, self._now = self._call.person.role == "owner", time.time()
        self._seen: dict[str, Session | None] = {}
        self._troubles: list[Item] = []

    async def gather(self) -> tuple[list[DigestSection], str]:
        """The sections, and a line about cost."""
        everything = await self._history.ended()
        recent = [ended for ended in everything if ended.at > self._since]
        mine = [ended for ended in recent if await self._visible(ended.session)]
        latest = {ended.session: ended for ended in everything}
        projects = await self._project_list()
        sections = {
            "Requests": [item async for item in self._open_requests()],
            "Gates": await self._gates(projects),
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

    async def _visible(self, key: str) -> Session | None:
        if key not in self._seen:
            self._seen[key] = await self._finder.visible(self._call.person, key, self._call.conversation)
        return self._seen[key]

    async def _project_list(self) -> ProjectList | None:
        if not self._is_owner:
            return None
        try:
            async with asyncio.timeout(WAIT_FOR_THE_WORKSPACE):
                if not await self._has_a_list():
                    return None
                loaded = await self._projects.load_or_recall()
        except (PatchbayError, TimeoutError) as error:
            self._workspace_failed(f"The project list cannot be read. {str(error) or _TOO_SLOW}")
            return await self._projects.recall()
        if loaded.caveat:
            self._workspace_failed(loaded.caveat)
        return loaded.list

    async def _has_a_list(self) -> bool:
        """An agent that nobody has needed yet is not started for a list that may not exist."""
        if await self._projects.recall():
            return True
        orchestrator, is_up = self._orchestrator, self._agents.default.health().state == "up"
        return is_up and bool(await orchestrator.workspace.glance(await orchestrator.root(), LIST_PATH))

    def _workspace_failed(self, text: str) -> None:
        self._troubles = self._troubles or [Item(text=text, standing="the workspace cannot be read")]

    async def _open_requests(self) -> AsyncIterator[Item]:
        for request in await self._requests.waiting():
            session = await self._visible(request.session) if request.session else None
            if session or request.is_open_to(self._call.person):
                text = headline(self._mask(request.ask))
                yield Item(text=f"{_name(session)}: {text}" if session else text, replies=_replies_to(request))

    async def _gates(self, projects: ProjectList | None) -> list[Item]:
        current = [project for project in projects.projects if not project.archived] if projects else []
        items, drafted = [], set()
        with suppress(PatchbayError):
            drafted = await self._drafters.kinds_of(current) if current and not self._troubles else set()
        for project in current:
            kind, approved = GATES.get(project.status, ("", ""))
            if project.status == "implementing" and (project.id, "rules") in drafted:
                replies = tuple((word, f"project {project.id} {word} rules") for word in ("show", "approve"))
                text = f"{label(project)} has a builder that waits for its rules"
                items.append(Item(text=text, replies=replies, standing=f"{project.id} rules"))
            if approved and (kind in project.files or approved == "integrated"):
                waits = "is merged, and waits to be checked" if approved == "integrated" else f"has a {kind} to approve"
                show = f"project {project.id}{' show' if project.files else ''}"
                # As the draft's own button does, so that what follows it is drafted too.
                approve = f"approve {kind}" if (project.id, kind) in drafted else f"status {approved}"
                replies = (("show", show), ("approve", f"project {project.id} {approve}"))
                standing = f"{project.id} {approved}"
                items.append(Item(text=f"{label(project)} {waits}", replies=replies, standing=standing))
        return items

    async def _endings(self, latest: dict[str, Ended], recent: list[Ended]) -> AsyncIterator[Item]:
        for last in sorted(latest.values(), key=lambda ended: -ended.at):
            key, is_new = last.session, last.at > self._since
            session = await self._visible(key) if is_new or self._now - last.at < REPEAT_FAILURES_FOR else None
            if not session or session.kind == "assistant":
                continue
            if last.kind in ("failed", "interrupted") and not (session.closed or await self._queue.turns(session)):
                what = f"failed: {plain(last.gist, 80)}" if last.kind == "failed" else "was interrupted"
                replies = (("continue", f"continue {key}.{last.turn}"),)
                yield Item(text=f"{_name(session)} {what}", replies=replies, standing=last.turn)
            elif is_new and not (session.kind == "drafter" and last.kind == "answered" and says_nothing(last.gist)):
                gist = plain(last.gist, 80) if last.kind == "answered" else last.kind
                turns = sum(ended.session == key for ended in recent)
                several = count(turns, "turn") if turns > 1 else ""
                yield Item(text=dotted(f"{_name(session)}: {gist or 'done'}", several))

    async def _idle_builders(self, projects: ProjectList | None, latest: dict[str, Ended]) -> AsyncIterator[Item]:
        builders = await self._builders.all() if self._is_owner else []
        try:
            async with asyncio.timeout(WAIT_FOR_THE_WORKSPACE):
                states = await self._git.states(builder.name for builder in builders) if builders else []
        except (PatchbayError, TimeoutError) as error:
            states = []
            self._workspace_failed(f"The builders' repositories cannot be read. {str(error) or _TOO_SLOW}")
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
        sessions = {each: await self._visible(each.session) for each in await self._builders.all() if not each.stopped}
        standings = await self._standings.of_builders([builder for builder, session in sessions.items() if session])
        if standings is None:
            return [Item(text="Unknown, as the workspace cannot be read", standing="the checks cannot be read")]
        return [
            _check_item(session, each)
            for builder, session in sessions.items()
            for each in standings.get(builder.name, ())
            if session and each.state != "not run"
        ]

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
                text = f"{_name(session)} did not finish a turn, and has {count(len(turns), 'prompt')} on hold"
                replies = (("continue", f"continue {handle}"), ("skip", f"skip {handle}"))
                yield Item(text=text, replies=replies, standing=handle)
            elif is_working and (turn := next(iter(turns), None)):
                age = self._now - (turn.started_at or turn.prompt.at)
                how_long = f"{'waiting ' if turn.state == 'queued' or turn.wait else ''}for {duration(age)}"
                text = f"{_name(session)}, {how_long}: {plain(self._mask(turn.prompt.text), 60)}"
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
        items, builders = [], {builder.name: builder for builder in await self._builders.all()}
        for pull in reversed(await self._pulls.all()):
            builder, is_open = builders.get(pull.builder), pull.state == "open"
            is_current = bool(builder and (pull.name or pull.problem)) if is_open else pull.changed_at > self._since
            if is_current and (self._is_owner or (builder and await self._visible(builder.session))):
                text = f"{pull.link} from {code(pull.builder)}: {pull_cards.summary(pull)}"
                actions = pull_cards.actions(pull, may_merge=self._is_owner)
                replies = [(each.label.split()[0].lower(), each.command) for each in actions]
                replies += [("show", f"pr {pull.name} @{pull.id}.now")] * bool(replies)
                items.append(Item(text=text, replies=tuple(replies), standing=derive_id(text) if is_open else ""))
        return items

    async def _trouble(self) -> list[Item]:
        if self._is_owner:
            for name, health in self._health.read()["channels"].items():
                if health.state == "down":
                    self._troubles.append(Item(text=f"{name} is down. {health.detail}", standing=f"channel {name}"))
            if set_aside := await self._outbox.count_set_aside():
                text = f"{count(set_aside, 'message')} could not be sent"
                self._troubles.append(Item(text=text, replies=(("show", "outbox"),), standing=text))
        return self._troubles


def _name(session: Session) -> str:
    return code(session.name) if session.name else f"**{plain(session.title, 30)}**"


def _check_item(session: Session, check: Standing) -> Item:
    version = f" @{session.key}.{check.result.id}" if check.result else ""
    show = ("show", typed(session))
    replies = {"failed": (("fix", typed(session, "fix") + version), show), "unknown": (show,)}.get(check.state, ())
    standing = derive_id(check.tree.folder, check.state, version)
    return Item(text=f"{code(check.tree.repo)} of {_name(session)}: {check.label}", replies=replies, standing=standing)


def _replies_to(request: Request) -> tuple[tuple[str, str], ...]:
    show, deny = ("show", f"inbox {request.id}"), ("deny", f"deny {request.id}")
    if request.ask.kind == "question":
        return show, deny, ("answer", f"answer {request.id}")
    if not headline_is_whole(request.ask):  # nobody should allow what they have not seen
        return show, deny, ("allow", show[1])
    return ("allow", f"allow {request.id}"), deny, show
