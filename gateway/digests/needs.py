"""All that waits for one person, each with its buttons. A row goes once it is dealt with, wherever that is done."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from functools import partial

from bindings.builders import Builder
from bindings.projects import ProjectList
from bindings.sessions import Session
from bindings.store import DAY, Store
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError
from gateway.contracts.settings import Settings
from gateway.digests.findings import WAIT_FOR_THE_WORKSPACE, Findings, Gate, name_of
from gateway.digests.resting import RestingBuilders
from gateway.projects.checks import cards as check_cards
from gateway.projects.checks.results import Results
from gateway.projects.checks.standing import Standing
from gateway.projects.drafts.documents import next_step
from gateway.projects.drafts.drafters import Drafters
from gateway.projects.names import repo_name
from gateway.projects.projects import Projects, label
from gateway.projects.pulls import cards as pull_cards
from gateway.projects.pulls import judging
from gateway.projects.pulls.branches import Forges
from gateway.projects.pulls.opening import Opener, open_action
from gateway.projects.pulls.records import Pull
from gateway.projects.ready.setups import Setups
from gateway.projects.summary import parts_of, starts_on
from gateway.sessions.agents import Agents
from gateway.sessions.cards import continue_action
from gateway.sessions.history import Ended, History
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.listing import RequestList
from gateway.state.activity import last_touched_by
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain, shorten
from gateway.toolkit.paging import capped
from gateway.toolkit.wording import ago, count, dotted, first_few

MOST_OF_A_KIND, KEEP_FAILURES = 20, 7 * DAY
"""Limit (dashboard): Things of one kind that `!needs` and the page Now list.
Limit (dashboard, seconds): How long they list a failed turn that nobody has dealt with."""


class Needs(Component):
    _settings: Settings
    _store: Store
    _agents: Agents
    _forges: Forges
    _queue: TurnQueue
    _history: History
    _request_list: RequestList
    _projects: Projects
    _drafters: Drafters
    _results: Results
    _setups: Setups
    _resting: RestingBuilders
    _opener: Opener
    _new_findings: Callable[[Call, str], Findings]
    _call: Call

    def __post_init__(self) -> None:
        self._found = self._new_findings(self._call, "needs")

    async def card(self) -> Card:
        call, found = self._call, self._found
        asked = await self._request_list.answerable_by(call.person, call.conversation)
        kinds = {"requests": [self._request_list.row(*each, may_answer=True) for each in asked]}
        if call.person.is_at_least("member"):
            kinds |= await self._work()
        rows = tuple(row for kind, its in kinds.items() for row in capped(its, MOST_OF_A_KIND, f"more {kind}"))
        total = sum(map(len, kinds.values()))
        nothing = "Nothing that could be read needs you." if found.trouble else "Nothing needs you."
        heading = f"{count(total, 'thing')} {'needs' if total == 1 else 'need'} you:" if total else nothing
        return Card(text=heading, rows=rows, footer=found.trouble)

    async def _work(self) -> dict[str, list[Row]]:
        """What has gone wrong comes first."""
        found = self._found
        latest = {ended.session: ended for ended in await self._history.ended()}
        builders, pulls = await found.builders(), await found.pulls()
        # One that works may be mending it already, and its files are not worth reading.
        idle = {builder: session for builder, session in builders.items() if not await self._queue.turns(session)}
        # Files change by a command, a turn or a check. A `!needs` that is typed counts as such a command.
        command = await last_touched_by(self._store) if self._call.by_agent else self._call.id
        stamps = {it: (command, latest.get(it.session), await last_touched_by(self._store, it.session)) for it in idle}
        trees = partial(self._resting.trees, {idle[it].folder: stamp for it, stamp in stamps.items()})
        if (checks := await found.checks(idle, trees)) is None:
            found.trouble = "The checks are unknown, as the workspace cannot be read."
        # This is read again after every change, and the watcher keeps the copy current.
        projects = (found.is_owner and await self._projects.recall()) or await found.project_list()
        unsure = {session.key for session, each in checks or () if each.state in ("failed", "running", "waiting")}
        answered = {key for key, last in latest.items() if last.kind == "answered"} - unsure
        done = {it: stamp for it, stamp in stamps.items() if it.session in answered}
        return {
            "unfinished turns": [row async for row in self._unfinished(latest)],
            "failed setups": [row async for row in self._failed_setups(builders)],
            "red checks": [row async for row in self._red_checks(checks or ())],
            "pull requests": list(filter(None, (self._pull(*each, is_idle=each[1] in idle) for each in pulls))),
            "builders": await self._proposals(done, [it for it, _ in pulls]),
            "approvals": [_gate(gate) for gate in await found.gates(projects) if not await self._is_in_work(gate)],
            "projects to start": list(self._starts(projects, {builder.project for builder in builders})),
        }

    async def _unfinished(self, latest: dict[str, Ended]) -> AsyncIterator[Row]:
        for busy in await self._queue.busy():
            turns = await self._queue.turns(busy)
            if turns and turns[0].parked_by and (session := await self._found.visible(busy.key)):
                handle = f"{session.key}.{turns[0].parked_by}"
                skip = Action(label=f"Run {'them' if turns[1:] else 'it'} anyway", command=f"skip {handle}")
                text = f"{name_of(session)} did not finish a turn, and has {count(len(turns), 'prompt')} on hold"
                yield _about(session, text, continue_action(handle), skip)
        for last in sorted(latest.values(), key=lambda ended: -ended.at):
            if last.kind == "answered" or time.time() - last.at > KEEP_FAILURES:
                continue
            session = await self._found.visible(last.session)
            if session and session.kind != "assistant" and await self._found.is_left_unfinished(session, last):
                what, handle = "failed" if last.kind == "failed" else "was interrupted", f"{last.session}.{last.turn}"
                text = dotted(f"{name_of(session)} {what}", ago(last.at), plain(last.gist) * (what == "failed"))
                dismiss = Action(label="Dismiss", command=f"needs dismiss {handle}")
                yield _about(session, text, continue_action(handle), dismiss)

    async def _failed_setups(self, builders: dict[Builder, Session]) -> AsyncIterator[Row]:
        for builder, session in builders.items() if self._found.is_owner else ():
            if (setup := await self._setups.of(builder.name)) and setup.failed and not setup.left:
                yield _about(session, f"The setup of {name_of(session)} did not finish", *setup.choices)

    async def _red_checks(self, checks: Sequence[tuple[Session, Standing]]) -> AsyncIterator[Row]:
        for session, check in checks:
            if check.state == "failed" and (result := check.result):
                is_handed = bool(await self._results.handed_to(result))
                what = f"{code(check.tree.shown, 80)} in {code(check.tree.repo)}"
                text = dotted(f"The check of {name_of(session)} {'still fails' if is_handed else 'failed'}", what)
                actions = check_cards.actions(session, result, is_handed_over=is_handed)
                yield _about(session, text, *actions).but(more=check_cards.shown(session))

    def _pull(self, pull: Pull, builder: Builder | None, *, is_idle: bool) -> Row | None:
        if not (builder and pull.sight and pull.state == "open"):
            return None
        faults, is_owner = judging.faults_of(pull), self._found.is_owner
        reason_to_stop = judging.reason_to_stop(pull)
        goes_by_itself = self._settings.projects.repair == "auto" and not (builder.stopped or reason_to_stop)
        if faults.are_pressing and (goes_by_itself or (reason_to_stop and not is_owner)):
            return None
        if faults.are_pressing or (is_owner and judging.is_ready(pull)):
            actions = pull_cards.actions(pull, may_merge=is_owner)
        else:
            actions = pull_cards.ways_on(pull, may_merge=is_owner) if is_idle else ()
        row = pull_cards.row(pull, may_merge=is_owner)
        row = row.but(session=builder.session, state="failed" if row.state == "failed" else "asking")
        return _with(row, pull.name, actions) if actions else None

    async def _proposals(self, builders: Mapping[Builder, object], pulls: Sequence[Pull]) -> list[Row]:
        """Each builder comes with its stamp."""
        rows, branches = [], []
        try:
            async with asyncio.timeout(WAIT_FOR_THE_WORKSPACE):
                if self._forges and self._found.is_owner:
                    branches = await self._resting.branches({it.name: stamp for it, stamp in builders.items()})
        except (PatchbayError, TimeoutError) as error:
            self._found.note_unread("The builders' branches", error)
        for builder in builders:
            own = [pull for pull in pulls if pull.builder == builder.name]
            lacking = self._opener.lacking([each for each in branches if each.builder == builder.name], own)
            if any(not any(pull.is_in(each.folder) for pull in own) for each in lacking):
                work = [f"{count(each.ahead, 'commit')} in {repo_name(each.folder, builder.name)}" for each in lacking]
                text = dotted(f"{code(builder.name)} has work to propose", first_few(work, 5))
                opening = open_action(builder.name, lacking).but(label="Open a pull request")
                row = Row(text=text, state="asking", session=builder.session, more=f"files {builder.session}")
                rows.append(_with(row, builder.name, [opening], short="Open"))
        return rows

    def _starts(self, projects: ProjectList | None, built: set[str]) -> Iterator[Row]:
        for project in projects.projects if projects else ():
            is_due = project.status == "planned" and not project.archived and project.id not in built
            if is_due and (start := next_step(project)):
                row = Row(text=f"{label(project)} is ready to start", state="asking", more=parts_of(project))
                yield _with(row, project.id, [start, *starts_on(project, self._agents.choosable)])

    async def _is_in_work(self, gate: Gate) -> bool:
        return gate.is_drafted and await self._drafters.is_working(gate.project, gate.kind)


def _gate(gate: Gate) -> Row:
    """`Approve` is beneath the document, since it carries the version that was read."""
    id, kind, row = gate.project.id, gate.kind, Row(text=gate.text, state="asking")
    if kind == "review":
        checked = Action(label="Mark as integrated", command=f"project {id} status integrated", style="primary")
        return _with(row, id, [checked], short="Integrate")
    read = Action(label=f"Read the {kind}", command=f"project {id} show {kind}", style="primary")
    change = Action(label="Change…", command=f"amend {id} {kind}:", asks=f"What should change in the {kind}?")
    return _with(row.but(more=read.command), id, [read, change], short="Read")


def _about(session: Session, text: str, *actions: Action) -> Row:
    return _with(Row(text=text, state="failed", session=session.key), session.label, actions)


def _with(row: Row, name: str, actions: Sequence[Action], short: str = "") -> Row:
    """Chat shows the buttons of all rows together, so it gets only the first, with the name of what it is for."""
    first = actions[0]
    return row.but(actions=(first.but(label=shorten(f"{short or first.label} {name}", 40)),), menu=tuple(actions))
