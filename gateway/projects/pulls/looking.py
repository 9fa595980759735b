"""One look at a pull request on its forge. It stores nothing, and what cannot be read comes back as unknown."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress

from bindings.ids import derive_id
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.forge import Check, Forge, PullRequest
from gateway.contracts.settings import Settings
from gateway.projects.checks.standing import Standings
from gateway.projects.pulls.authorship import Authorship
from gateway.projects.pulls.branches import Branch, Branches, Forges
from gateway.projects.pulls.records import Checks, Local, Pull, Sight
from gateway.projects.ready.repos import RepoStore
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import shorten
from gateway.toolkit.masking import Masker

MAX_FAILURES, MOST_COMMITS = 20, 30
"""Limit (pull-requests): Failed checks in one repair."""
WAIT_FOR_A_CHECK = 600
"""Limit (pull-requests, seconds): The wait for a first check, before you are told that none came."""
TIME_TO_WORK_OUT = 5
"""Seconds for which a forge may report a conflict while it is still looking for one."""
NOT_SCANNED = "Its diff could not be read, so deleted tests would go unnoticed"


class Looker(Component):
    _settings: Settings
    _mask: Masker
    _forges: Forges
    _repos: RepoStore
    _standings: Standings
    _branches: Branches
    _authorship: Authorship

    def forge_of(self, sight: Sight) -> Forge:
        if not (forge := self._forges.get(sight.forge)):
            raise Refused(f"{sight.forge} is no longer set up. Add its token with `patchbay setup`.")
        return forge

    async def look(self, pull: Pull, branch: Branch | None, *, is_thorough: bool = False) -> Pull:
        """`branch` is its builder's, if that is still there. A thorough look reads the feedback in any case."""
        before = pull.seen
        try:
            forge = self.forge_of(before)
            request = self._mask(await forge.pull(before.repo, before.request.number))
        except PatchbayError as error:
            return pull.but(sight=before.but(problem=str(error), checks=before.checks.but(digest="")))
        sight = before.but(request=request, problem="")
        if request.state == "open":
            sight = await self._with_checks(forge, self._with_conflict(sight, before.request))
            sight = await self._with_opinions(forge, sight, pull.builder, is_thorough=is_thorough)
            sight = await self._with_flags(forge, sight, branch)
            sight = sight.but(local=await self._local(sight, before.request, branch))
        elif request.state == "merged" and branch and branch.commit != request.head:
            with suppress(PatchbayError):
                commits = await forge.commits(sight.repo, request.number)
                sight = sight.but(merged_commits=tuple(each.id for each in commits[-MOST_COMMITS:]))
        is_newly_merged = pull.is_newly_merged or (request.state == "merged" and pull.state != "merged")
        tips = (branch.tip,) if branch and branch.name == request.branch else pull.tips
        return pull.but(sight=sight, state=request.state, is_newly_merged=is_newly_merged, tips=tips)

    def _has_lasted(self, since: float) -> bool:
        """A look that a command or a turn's end brings forward is too soon to count as the second."""
        return time.time() - since >= 0.8 * self._settings.projects.check_pulls_every

    def _with_conflict(self, sight: Sight, before: PullRequest) -> Sight:
        conflicts, is_same = sight.request.conflicts, sight.request.head == before.head
        if conflicts is None:
            return sight if is_same and sight.conflict == "yes" else sight.but(conflict="maybe", conflict_since=0)
        if not conflicts:
            return sight.but(conflict="no", conflict_since=0)
        since = (is_same and sight.conflict_since) or time.time()
        is_sure = self._has_lasted(since) and time.time() - since >= TIME_TO_WORK_OUT
        return sight.but(conflict="yes" if is_sure else "maybe", conflict_since=since)

    async def _with_checks(self, forge: Forge, sight: Sight) -> Sight:
        try:
            found = self._mask(tuple(await forge.checks(sight.repo, sight.request.head)))
        except PatchbayError as error:
            return sight.but(checks=Checks(problem=str(error), are_expected=sight.checks.are_expected))
        checks, is_base_red = self._summed_up(found, sight), False
        if checks.failed:
            is_base_red = sight.is_base_red
            with suppress(PatchbayError):
                is_base_red = any(each.state == "failed" for each in await forge.checks(sight.repo, sight.request.base))
        return sight.but(checks=checks, is_base_red=is_base_red)

    def _summed_up(self, found: Sequence[Check], sight: Sight) -> Checks:
        before, states = sight.checks, [check.state for check in found]
        digest = derive_id(sight.request.head, *sorted(f"{check.name} {check.state}" for check in found))
        since = before.same_since if digest == before.digest else time.time()
        failures = sorted((check for check in found if check.state == "failed"), key=lambda check: check.name)
        return Checks(
            passed=states.count("passed"),
            pending=states.count("pending"),
            failed=len(failures),
            failures=tuple(each.but(description=shorten(each.description, 500)) for each in failures[:MAX_FAILURES]),
            digest=digest,
            same_since=since,
            are_settled=digest == before.digest and self._has_lasted(since),
            are_expected=before.are_expected or bool(found),
            are_absent=not found and time.time() - since >= WAIT_FOR_A_CHECK,
        )

    async def _with_opinions(self, forge: Forge, sight: Sight, builder: str, *, is_thorough: bool) -> Sight:
        activity = derive_id(sight.request.activity)
        if sight.readings == (activity, activity) and not (is_thorough or sight.reviews_problem):
            return sight
        try:
            feedback = self._mask(tuple(await forge.feedback(sight.repo, sight.request.number)))
            opinions = await self._authorship.opinions(forge, sight, builder, feedback)
        except PatchbayError as error:
            return sight.but(reviews_problem=str(error))
        return sight.but(opinions=opinions, reviews_problem="", readings=(activity, sight.readings[0]))

    async def _with_flags(self, forge: Forge, sight: Sight, branch: Branch | None) -> Sight:
        from gateway.projects.honesty.flags import flags

        request = sight.request
        check = (await self._repos.get(branch.repo if branch else sight.repo.rpartition("/")[2])).check
        version = derive_id(request.head, request.base, request.files, request.added, request.removed, check)
        if sight.diffs == (version, version):
            return sight
        try:
            patch = await forge.diff(sight.repo, request.number)
            found = await asyncio.to_thread(lambda: tuple(flags(self._mask(patch), check)))
        except Refused:
            found = (NOT_SCANNED,)
        except PatchbayError:
            return sight if sight.diffs[0] == version else sight.but(flags=(NOT_SCANNED,), diffs=("", ""))
        return sight.but(flags=found, diffs=(version, sight.diffs[0]))

    async def _local(self, sight: Sight, before: PullRequest, branch: Branch | None) -> Local:
        request = sight.request
        local = sight.local if request.head == before.head else Local()
        if not branch:
            return local
        if local.compared != (compared := derive_id(request.head, branch.commit)):
            with suppress(PatchbayError):
                relation, tree = await self._branches.compare(branch, request.branch, request.head)
                local = local.but(compared=compared, relation=relation, tree=tree)
        return local.but(check=await self._standings.of_files(branch.repo, branch.path, local.tree))
