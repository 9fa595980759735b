"""Pull requests, and proposals that a service reports: that one was opened, and later that it was merged."""

import asyncio
import re
import time
from collections.abc import Iterable
from contextlib import suppress

from bindings.builders import BuilderStore
from bindings.ids import Conversation, derive_id
from bindings.projects import Project
from bindings.records import Record
from bindings.sessions import KEEP_UNUSED, Session
from bindings.store import Store, Transaction
from gateway.contracts.cards import Action, Card
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.events import Step
from gateway.contracts.settings import Settings
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.checks.standing import Standings
from gateway.projects.git import Git, Tip
from gateway.projects.projects import Projects, label
from gateway.sessions.history import PastTurn
from gateway.sessions.notices import Notices
from gateway.sessions.requests.paused import PausedCommands
from gateway.state.inbox import Deferred
from gateway.state.leases import Lease
from gateway.state.queues import Queue
from gateway.state.tasks import log_failure
from gateway.state.wakeups import Wakeups
from gateway.toolkit import shell
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, escape, paragraphs

MAX_PULLS = 500
_CREATES = {("gh", "pr", "create"), ("gh", "pr", "new"), ("glab", "mr", "create"), ("glab", "mr", "new")}
_ADDRESS = re.compile(r"^ *(https?://[\w.:-]+/([\w./-]+?)(?:/-)?/(?:pulls?|merge_requests)/(\d+))\s*$", re.MULTILINE)
_NUMBERED = re.compile(r"https?://[\w.:/~-]+?/([\w.-]+)(?:/-)?/\w+/(\d+)")
_PROJECT_ID = re.compile(r"(?:.*/)?([0-9]+)(?:[-_][^/]*)?")
_REPORTS = "reports"
"""One lane for all of them, since they count in the order in which they were made."""


class Pull(Record):
    url: str
    project: str
    builder: str
    at: float
    state: str = "open"
    tips: tuple[Tip, ...] = ()
    branch: str = ""
    """Set for one that a service reports. That is then the only source of its state, and it may have no builder."""

    @property
    def link(self) -> str:
        address = _NUMBERED.fullmatch(self.url)
        return f"[{escape(address[1])}#{address[2]}]({self.url})" if address else code(self.url)


def opened_in(steps: Iterable[Step]) -> list[str]:
    """From what a tool printed when it made one, never from what the model says."""
    found = []
    for step in steps:
        parts = shell.parse(step.target).parts if step.exit_code == 0 else ()
        commands = {tuple(word for word in words if not re.match(r"\w+=", word))[:3] for words in parts}
        if commands & _CREATES or (step.kind == "other" and step.state == "done"):
            found += [address[1] for address in _ADDRESS.finditer(step.output)]
    return list(dict.fromkeys(found))


def version_of_pulls(pulls: Iterable[Pull]) -> str:
    return derive_id(*sorted(f"{pull.url} {pull.state}" for pull in pulls if pull.state != "closed"))[:12]


class Pulls(Component):
    _settings: Settings
    _store: Store
    _wakeups: Wakeups
    _builders: BuilderStore
    _paused: PausedCommands
    _notices: Notices
    _git: Git
    _standings: Standings
    _projects: Projects
    _builder_sessions: BuilderSessions

    def __post_init__(self) -> None:
        self._opened = Queue(self._store, "pulls")

    async def all(self, project: str | None = None) -> list[Pull]:
        pulls = await self._store.get_members(Pull, "pulls", "pull:")
        return [pull for pull in pulls if project in (None, pull.project)]

    async def notice(self, tx: Transaction, session: Session, turn: PastTurn) -> None:
        for url in opened_in(turn.steps) if session.project else ():
            with tx.once(f"pull:{url}", KEEP_UNUSED):
                pull = Pull(url=url, project=session.project, builder=session.name, at=time.time())
                self._opened.push(tx, session.project, pull.to_json())

    async def report(self, tx: Transaction, url: str, state: str, branch: str) -> None:
        pull = Pull(url=url, project="", builder="", at=time.time(), state=state, branch=branch)
        self._opened.push(tx, _REPORTS, pull.to_json())

    async def follow(self, lease: Lease) -> None:
        async def record(lane: str, stored: str) -> None:
            tx = lease.transaction()
            self._opened.remove(tx, lane, stored)
            await (self._take_report if lane == _REPORTS else self._record)(tx, Pull.from_json(stored))
            await self._store.commit(tx)

        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._opened.serve(self._wakeups, record))
            while True:
                await asyncio.sleep(self._settings.projects.check_pulls_every)
                await self.check(lease)

    async def check(self, lease: Lease) -> None:
        listed = await self._projects.recall()
        for id in {pull.project for pull in await self.all() if pull.state != "closed"}:
            if (project := listed and listed.get(id)) and project.status in ("implementing", "implemented"):
                try:
                    await self._check(lease.transaction(), project)
                except PatchbayError as error:
                    log_failure(error, f"pull requests of {id}")

    async def _take_report(self, tx: Transaction, report: Pull) -> None:
        if known := await self._store.get(Pull, f"pull:{report.url}"):
            pull = known.but(state=report.state)
            tx.put(f"pull:{pull.url}", pull, KEEP_UNUSED)
        elif report.state != "closed" and (placed := await self._placed(report)):
            await self._record(tx, pull := placed)
        else:
            return
        with suppress(Refused):  # its project has left the list
            if pull.state != "open":
                pulls = {each.url: each for each in (*await self.all(pull.project), pull)}
                project = (await self._projects.load()).find(pull.project)
                await self._ask_if_merged(tx, project, pulls.values())

    async def _placed(self, report: Pull) -> Pull | None:
        """With the project whose builder or id its branch names. `12-fix` names an issue, and not project 0012."""
        builder = await self._builders.get(report.branch.removeprefix("builder/"))
        if builder and builder.project:
            return report.but(project=builder.project, builder=builder.name)
        if id := _PROJECT_ID.fullmatch(report.branch):
            with suppress(Refused):
                listed = await self._projects.recall() or (await self._projects.load()).list
                if any(project.id == id[1] for project in listed.projects):
                    return report.but(project=id[1])
        return None

    async def _record(self, tx: Transaction, pull: Pull) -> None:
        card, author = None, pull.builder or pull.branch
        by = f"{author}, opening {pull.url}"
        try:
            tips = [] if pull.branch else await self._git.tips(pull.builder)
            pull = pull.but(tips=tuple([tip for tip in tips if _is_of(tip, pull.url)] or tips))
            project = (await self._projects.load()).find(pull.project)
            if project.status == "implementing":
                await self._projects.move(project, "implemented", by)
            # Found in the record, so that it is announced even if we died just after making it.
            if change := next((c for c in await self._projects.changes(project.id) if c.by == by), None):
                news = f"📬 {code(author)} opened {pull.link}, so {label(project)} is now implemented."
                card = Card(
                    text=paragraphs(news, await self._standings.for_a_gate(project=project.id)),
                    footer=f"Not finished? Use `!project {project.id} undo`",
                    actions=(Action(label="Undo", command=f"project {project.id} undo {change.id}"),),
                )
        except Refused as error:
            card = Card(text=f"⚠️ {code(author)} opened {pull.link}, but its project was left as it is. {error}")
        tx.put(f"pull:{pull.url}", pull, KEEP_UNUSED)
        tx.rank("pulls", pull.url, pull.at, highest=MAX_PULLS)
        if card:
            await self._notices.tell(tx, f"opened {pull.url}", card, await self._places(pull))

    async def _check(self, tx: Transaction, project: Project) -> None:
        pulls = []
        for pull in await self.all(project.id):
            if pull.state == "open" and not pull.branch:
                pull = pull.but(state=await self._git.pull_state(pull.url, pull.builder, pull.tips))
                tx.put(f"pull:{pull.url}", pull, KEEP_UNUSED)
            pulls.append(pull)
        await self._ask_if_merged(tx, project, pulls)
        await self._store.commit(tx)

    async def _ask_if_merged(self, tx: Transaction, project: Project, every: Iterable[Pull]) -> None:
        pulls = [pull for pull in every if pull.state != "closed"]
        if project.status == "implemented" and pulls and all(pull.state == "merged" for pull in pulls):
            places = await self._places(pulls[-1])
            id = derive_id("merged", *(pull.url for pull in pulls))
            title = f"{', '.join(pull.link for pull in pulls)}: merged. Mark {label(project)} as committed?"
            if places:
                title = paragraphs(title, await self._standings.for_a_gate(project=project.id))
                with tx.once(id, KEEP_UNUSED):
                    function = Deferred(name="mark committed", arguments=(project.id, version_of_pulls(pulls)))
                    await self._paused.propose(tx, id, title, function, places)

    async def _places(self, pull: Pull) -> list[Conversation]:
        builder = await self._builders.get(pull.builder)
        return await self._builder_sessions.places_of(builder) if builder else await self._notices.owners_homes()


def _is_of(tip: Tip, url: str) -> bool:
    address = _ADDRESS.match(url)
    return address is not None and tip.address.lower().removesuffix(".git").endswith(address[2].lower())
