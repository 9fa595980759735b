"""Proposals that a service reports as opened, landed or closed."""

import re
import time
from contextlib import suppress

from bindings.builders import BuilderStore
from bindings.store import Store, Transaction
from gateway.contracts.cards import Action, Card
from gateway.contracts.errors import Refused
from gateway.contracts.forge import PullState
from gateway.projects.checks.standing import Standings
from gateway.projects.projects import Projects, label
from gateway.projects.pulls.news import PullNews
from gateway.projects.pulls.records import Pull, Pulls, look_soon
from gateway.sessions.notices import Notices
from gateway.state.leases import Lease
from gateway.state.queues import Queue
from gateway.state.wakeups import Wakeups
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs

_PROJECT_ID = re.compile(r"(?:.*/)?([0-9]+)(?:[-_][^/]*)?")


class PullReports(Component):
    _store: Store
    _wakeups: Wakeups
    _builders: BuilderStore
    _notices: Notices
    _standings: Standings
    _projects: Projects
    _pulls: Pulls
    _news: PullNews

    def __post_init__(self) -> None:
        self._queue = Queue(self._store, "pulls")

    def report(self, tx: Transaction, url: str, state: PullState, branch: str) -> None:
        """All share a lane, since they count in the order in which they were made."""
        pull = Pull(url=url, project="", builder="", at=time.time(), state=state, branch=branch)
        self._queue.push(tx, "reports", pull.to_json())

    async def serve(self, lease: Lease) -> None:
        async def take(lane: str, stored: str) -> None:
            self._queue.remove(tx := lease.transaction(), lane, stored)
            await self._take(tx, Pull.model_validate_json(stored))
            await self._store.commit(tx)

        await self._queue.serve(self._wakeups, take)

    async def _take(self, tx: Transaction, report: Pull) -> None:
        if known := await self._pulls.get(report.url):
            pull = known.but(state=report.state)
        elif report.state != "closed" and (placed := await self._placed(report)):
            await self._announce(tx, pull := placed)
        else:
            return
        self._pulls.put(tx, pull)
        look_soon(tx, pull.builder)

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

    async def _announce(self, tx: Transaction, pull: Pull) -> None:
        change, warning = await self._news.mark_implemented(pull)
        news, listed = f"📬 {code(pull.builder or pull.branch)} opened {pull.link}", await self._projects.recall()
        card = Card(text=paragraphs(f"{news}.", warning))
        if change and listed and (project := listed.get(pull.project)):
            checks = await self._standings.for_a_gate(project=project.id)
            card = Card(
                text=paragraphs(f"{news}, so {label(project)} is now implemented.", checks),
                footer=f"Not finished? Use `!project {project.id} undo`",
                actions=(Action(label="Undo", command=f"project {project.id} undo {change}"),),
            )
        await self._notices.tell(tx, f"opened {pull.url}", card, await self._news.places(pull))
