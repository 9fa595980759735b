"""The round that follows pull requests: find them, look at each, tell what is news, and see to what follows."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bindings.builders import Builder, BuilderStore
from bindings.store import Store
from gateway.contracts.settings import Settings
from gateway.projects.projects import Projects
from gateway.projects.pulls.aftermath import Aftermath
from gateway.projects.pulls.branches import Branch, Branches, Forges
from gateway.projects.pulls.finding import Finder
from gateway.projects.pulls.looking import Looker
from gateway.projects.pulls.news import PullNews
from gateway.projects.pulls.opening import Opener
from gateway.projects.pulls.records import TOPIC, Pull, Pulls
from gateway.projects.pulls.repairs import Repairs
from gateway.projects.pulls.through_git import GitMerges
from gateway.state.leases import Lease
from gateway.state.tasks import log_failure, together
from gateway.state.wakeups import Wakeups
from gateway.toolkit.components import Component
from gateway.toolkit.tasks import wait_for

AT_ONCE = 4
QUIET_AFTER = 3600
"""Limit (pull-requests, seconds): Time without a change, after which a pull request's checks are read less often."""
SLOW_ROUND = 5
"""One round in so many also reads what has not moved: quiet pull requests, and idle builders' branches."""
ABANDONED = "Its builder is gone and its project has moved on, so it is no longer followed."


class PullFollower(Component):
    _settings: Settings
    _store: Store
    _wakeups: Wakeups
    _forges: Forges
    _builders: BuilderStore
    _projects: Projects
    _pulls: Pulls
    _branches: Branches
    _finder: Finder
    _looker: Looker
    _news: PullNews
    _repairs: Repairs
    _opener: Opener
    _git_merges: GitMerges
    _aftermath: Aftermath
    _lease: Lease

    def __post_init__(self) -> None:
        self._known: dict[str, list[Branch]] = {}
        self._stirred, self._woken, self._room = set[str](), asyncio.Event(), asyncio.Semaphore(AT_ONCE)

    async def run(self) -> None:
        every, rounds = self._settings.projects.check_pulls_every, 0
        due = time.monotonic() + every
        with self._wakeups.listen(TOPIC, self._stir):
            while True:
                await wait_for(self._woken, due - time.monotonic())
                self._woken.clear()
                if is_due := time.monotonic() >= due:
                    rounds, due = rounds + 1, time.monotonic() + every
                with _contained("pull requests"):
                    await self._round(is_due=is_due, is_slow=is_due and rounds % SLOW_ROUND == 0)
                if is_due:  # after one that took longer than the interval, there is still a rest
                    due = max(due, time.monotonic() + every / 2)

    def _stir(self, builder: str | None) -> None:
        if builder is not None:
            self._stirred.add(builder)
            self._woken.set()

    async def _round(self, *, is_due: bool, is_slow: bool) -> None:
        """One that is not due is for the builders that have stirred."""
        builders = await self._builders.all()
        if not (is_due or self._forges or any(pull.branch for pull in await self._pulls.all())):
            return
        stirred, self._stirred = self._stirred, set()
        branches = await self._read_branches(builders, stirred, is_slow=is_slow)
        changed = await self._finder.find(branches)
        followed = await self._followed(builders)
        await together(
            *(
                self._follow(pull, branches)
                for pull in followed
                if pull.sight
                if pull.url in changed or pull.builder in stirred or is_slow or (is_due and not _is_quiet(pull))
            )
        )
        if is_due:
            with _contained("merges through git"):
                await self._git_merges.enlist(branches)
                await self._git_merges.look(
                    [*filter(self._git_merges.follows, await self._followed(builders))], branches
                )
        await self._see_to_the_rest(builders)

    async def _read_branches(self, builders: Sequence[Builder], stirred: set[str], *, is_slow: bool) -> list[Branch]:
        """While the workspace is away, the forge is still followed by the branches that were last known."""
        known = {each.name: self._known[each.name] for each in builders if each.name in self._known}
        stale = [each.name for each in builders if is_slow or each.name in stirred or each.name not in known]
        with _contained("builders' branches"):
            found = await self._branches.of(stale)
            known |= {name: [branch for branch in found if branch.builder == name] for name in stale}
        self._known = known
        return [branch for branches in known.values() for branch in branches]

    async def _followed(self, builders: Sequence[Builder]) -> list[Pull]:
        if not (pulls := [pull for pull in await self._pulls.all() if pull.state == "open"]):
            return []
        listed, names, followed = await self._projects.recall(), {builder.name for builder in builders}, []
        for pull in pulls:
            project = listed.get(pull.project) if listed else None
            if pull.builder in names or (project and project.status in ("implementing", "implemented")):
                followed.append(pull)
            elif pull.sight and pull.sight.problem != ABANDONED:
                await self._news.save(
                    tx := self._lease.transaction(), pull.but(sight=pull.sight.but(problem=ABANDONED))
                )
                await self._store.commit(tx)
        return followed

    async def _follow(self, pull: Pull, branches: Sequence[Branch]) -> None:
        branch = next((each for each in branches if each.is_home_of(pull)), None)
        async with self._room:
            with _contained(pull.url):
                if forge := self._forges.get(pull.seen.forge):
                    await forge.pace()
                before = await self._pulls.get(pull.url) or pull
                if (pull := await self._looker.look(before, branch)) != before or not pull.changed_at:
                    await self._news.save(tx := self._lease.transaction(), pull)
                    await self._store.commit(tx)
                    pull = await self._pulls.get(pull.url) or pull
                if (handed := await self._repairs.hand_over_if_due(tx := self._lease.transaction(), pull)) != pull:
                    await self._news.save(tx, handed)
                    await self._store.commit(tx)

    async def _see_to_the_rest(self, builders: Sequence[Builder]) -> None:
        pulls, groups = await self._pulls.all(), defaultdict[str, list[Pull]](list)
        for pull in pulls:
            groups[pull.project or pull.builder].append(pull)
        for name, group in groups.items():
            with _contained(f"what follows the merges of {name}"):
                await self._aftermath.see_to(group)
        for builder in builders if self._forges else ():
            with _contained(f"the offer to open for {builder.name}"):
                own, tx = [pull for pull in pulls if pull.builder == builder.name], self._lease.transaction()
                await self._opener.offer(tx, builder, self._known.get(builder.name, []), own)
                if tx.steps:
                    await self._store.commit(tx)


def _is_quiet(pull: Pull) -> bool:
    return time.time() - pull.changed_at > QUIET_AFTER and not (pull.sight and pull.sight.checks.pending)


@contextmanager
def _contained(work: str) -> Iterator[None]:
    """The next round does it again, and the rest of this one goes on."""
    try:
        yield
    except Exception as error:
        log_failure(error, work)
