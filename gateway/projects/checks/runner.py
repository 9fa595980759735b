"""Running the checks that are due: a few at a time, and never while their session has a turn.

An agent that edits or runs its own tests would spoil the result, and would be blamed for what the check writes.
"""

import asyncio

from bindings.sessions import Session, SessionStore
from bindings.store import Conflict, Store, Transaction
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.projects.checks.attempts import Attempts
from gateway.projects.checks.queue import CheckQueue, Job, last_turn
from gateway.projects.checks.reports import Finding, Reports
from gateway.projects.checks.results import Result, Results, result_for
from gateway.projects.checks.trees import Tree, Trees
from gateway.projects.orchestrator import Orchestrator
from gateway.sessions.agents import Agents
from gateway.sessions.queue import TurnQueue
from gateway.state.activity import note_activity, note_touched
from gateway.state.leases import Lease
from gateway.state.tasks import log_failure, together
from gateway.state.wakeups import Wakeups
from gateway.toolkit.components import Component
from gateway.toolkit.tasks import first_to_end


class CheckRunner(Component):
    _settings: Settings
    _store: Store
    _wakeups: Wakeups
    _agents: Agents
    _sessions: SessionStore
    _turns: TurnQueue
    _orchestrator: Orchestrator
    _trees: Trees
    _results: Results
    _checks: CheckQueue
    _attempts: Attempts
    _reports: Reports

    async def run(self, lease: Lease) -> None:
        self._lease = lease
        self._slots = asyncio.Semaphore(self._settings.projects.checks_at_once)  # first come, first served
        await self._checks.queue.serve(self._wakeups, self._serve)

    async def _serve(self, key: str, _: str) -> None:
        """Returns when the lane must be read again."""
        jobs, session = await together(self._checks.jobs(key), self._sessions.get(key))
        if not (jobs and session and self._agents.can_reach_files_of(session)):
            await self._finish(key, jobs)
            return
        is_busy = bool(await self._turns.going(session))
        work = [] if is_busy else [self._work_off(session, jobs)]
        await first_to_end(self._until_outdated(session, jobs, was_busy=is_busy), *work)

    async def _until_outdated(self, session: Session, jobs: list[Job], *, was_busy: bool) -> None:
        """Until a turn comes or has ended, or the jobs are dropped."""
        woken, known = asyncio.Event(), {job.id for job in jobs}

        def on_news(key: str | None) -> None:
            if key in (None, session.key):
                woken.set()

        with (
            self._wakeups.listen(self._turns.of_agent(session.agent).name, on_news),
            self._wakeups.listen(self._checks.queue.name, on_news),
        ):
            while await woken.wait():
                woken.clear()
                now, turns = await together(self._checks.jobs(session.key), self._turns.going(session))
                has_turn_ended = any(job.id not in known and not job.asker for job in now)
                if bool(turns) != was_busy or has_turn_ended or all(job.id != jobs[-1].id for job in now):
                    return

    async def _work_off(self, session: Session, jobs: list[Job]) -> None:
        try:
            trees = await self._trees.of(session.folder)
            for tree in trees:
                await self._settle(session, jobs, tree, is_alone=len(trees) == 1)
        except Refused as error:
            log_failure(error, f"check of {session.key}")
            await self._reports.tell_unread(tx := self._while_wanted(session, jobs), session, jobs, error)
            await self._store.commit(tx)
        await self._finish(session.key, jobs)

    async def _settle(self, session: Session, jobs: list[Job], answered: Tree, *, is_alone: bool) -> None:
        results, tx = await self._results.of(answered), self._while_wanted(session, jobs)
        tree, result = answered, result_for(answered, results)
        due = [job for job in jobs if job.concerns(session, tree, results)]
        if not (due := due or await self._after_a_fix(session, jobs, tree, results)):
            # The answer may claim to have mended it.
            if result and result.verdict == "failed" and session.kind == "builder":
                await self._reports.annotate(tx, jobs, Finding(tree, result, is_alone))
                await self._store.commit(tx)
            return
        if not (result and all(job.is_met_by(result) for job in due)):
            tree, result = await self._check(tx.sibling(), session, due, tree)
        is_as_answered = tree.id == answered.id or (await self._trees.movement(answered, tree)).only_adds
        await self._reports.tell(tx, session, due, Finding(tree, result, is_alone, is_as_answered))
        await self._store.commit(tx)

    async def _after_a_fix(self, session: Session, jobs: list[Job], tree: Tree, results: list[Result]) -> list[Job]:
        """A failure that was handed over may be mended in ignored files alone, as by an install."""
        turn = last_turn(jobs)
        failure = turn and result_for(tree, turn.before(results))
        is_ours = failure and await self._results.handed_to(failure) == session.key
        return [turn.but(again=True)] if turn and is_ours else []

    async def _check(self, tx: Transaction, session: Session, jobs: list[Job], tree: Tree) -> tuple[Tree, Result]:
        if self._slots.locked():
            await self._note_in_line(session, waits=True)
        async with self._orchestrator.one_at_a_time(f"check {tree.folder}"), self._slots:
            await self._note_in_line(session, waits=False)
            tree = await self._attempts.reread(session, tree)  # it may have waited for long, or for another session's
            if (result := result_for(tree, await self._results.of(tree))) and all(j.is_met_by(result) for j in jobs):
                return tree, result
            await self._store.commit(tx.sibling())  # a replica that has lost the lease would end its successor's run
            attempt = await self._attempts.run(session, tree)
            if await self._turns.going(session):  # its wake-up may have been lost
                raise Conflict("a turn has begun")
            self._results.add(tx, attempt.tree, attempt.result, attempt.output)
            note_activity(tx, session=session.key)
            note_touched(tx, attempt.result.id, session.key)
            await self._store.commit(tx)
        return attempt.tree, attempt.result

    async def _note_in_line(self, session: Session, *, waits: bool) -> None:
        self._checks.note_in_line(tx := self._lease.transaction(), session, waits=waits)
        await self._store.commit(tx)

    def _while_wanted(self, session: Session, jobs: list[Job]) -> Transaction:
        self._checks.queue.expect_in(tx := self._lease.transaction(), session.key, jobs[-1].stored)
        return tx

    async def _finish(self, lane: str, jobs: list[Job]) -> None:
        tx = self._lease.transaction()
        for job in jobs:
            self._checks.queue.remove(tx, lane, job.stored)
        await self._store.commit(tx)
