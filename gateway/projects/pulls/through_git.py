"""Noticing merges where no forge can be asked: a pushed branch's work turns up in its base."""

import time
from collections.abc import Sequence

from bindings.builders import BuilderStore
from bindings.store import Store
from gateway.contracts.errors import Refused
from gateway.projects.orchestrator import Orchestrator, ScriptFailed
from gateway.projects.pulls.branches import Branch, Branches, Forges
from gateway.projects.pulls.news import PullNews
from gateway.projects.pulls.records import Pull, Pulls
from gateway.projects.pulls.troubles import Troubles
from gateway.state.leases import Lease
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code


class GitMerges(Component):
    _store: Store
    _forges: Forges
    _builders: BuilderStore
    _orchestrator: Orchestrator
    _pulls: Pulls
    _branches: Branches
    _news: PullNews
    _troubles: Troubles
    _lease: Lease

    def follows(self, pull: Pull) -> bool:
        return pull.state == "open" and bool(pull.tips) and not (pull.sight and pull.sight.forge in self._forges)

    async def enlist(self, branches: Sequence[Branch]) -> None:
        """Each pushed branch that nothing else speaks for."""
        tx, everything = self._lease.transaction(), await self._pulls.all()
        for branch in branches:
            own = [pull for pull in everything if pull.builder == branch.builder]
            here = [pull for pull in own if pull.is_in(branch.folder)]
            if self._branches.home_of(branch) or any(pull.branch for pull in own):
                for pull in here:
                    if pull.is_only_a_branch and pull.state == "open":
                        self._pulls.forget(tx, pull)
            elif followed := next((pull for pull in here if pull.state == "open"), None):
                if followed.is_only_a_branch and not branch.has_work:  # it was undone
                    self._pulls.forget(tx, followed)
                elif branch.has_work and branch.name and branch.tip not in followed.tips:
                    tips = tuple(branch.tip if tip.repo == branch.folder else tip for tip in followed.tips)
                    self._pulls.put(tx, followed.but(tips=tips))
            elif branch.pushed and (branch.ahead if here else branch.has_work) and branch.name in branch.names:
                url, builder = (
                    f"{branch.builder}/{branch.folder} {branch.commit}",
                    await self._builders.get(branch.builder),
                )
                is_known = any(tip.commit == branch.commit for pull in here for tip in pull.tips)
                if builder and not is_known and not await self._pulls.get(url):
                    pull = Pull(url=url, project=builder.project, builder=builder.name, at=time.time())
                    self._pulls.put(tx, pull.but(tips=(branch.tip,)))
        if tx.steps:
            await self._store.commit(tx)

    async def look(self, pulls: Sequence[Pull], branches: Sequence[Branch]) -> None:
        """Worktrees share their refs, so each repository is fetched once."""
        stores, fetched = {(each.builder, each.folder): each.store for each in branches}, dict[str, str]()
        for pull in pulls:
            try:
                are_merged = []
                for tip in pull.tips:
                    store = stores.get((pull.builder, tip.repo), tip.repo)
                    if store not in fetched:
                        fetched[store] = await self._fetch(pull.builder, tip.repo)
                    said = await self._orchestrator.run("merged", pull.builder, tip.repo, tip.commit, tip.base)
                    if said.strip() != "merged" and fetched[store]:
                        raise Refused(fetched[store])
                    are_merged.append(said.strip() == "merged")
            except Refused as error:
                now = pull.but(problem=str(error))
                await self._troubles.note(f"merges in {code(pull.tips[0].repo)}", error, may_pass=True)
            else:
                now = pull.but(problem="", **({"state": "merged", "is_newly_merged": True} if all(are_merged) else {}))
                self._troubles.clear(f"merges in {code(pull.tips[0].repo)}")
            if now != pull:
                await self._news.save(tx := self._lease.transaction(), now)
                await self._store.commit(tx)

    async def _fetch(self, builder: str, folder: str) -> str:
        """Why it failed, if it did."""
        try:
            await self._orchestrator.run("merged", builder, folder)
        except ScriptFailed as error:
            return f"Git cannot fetch it: {code(error.said[0], 200)}. Mend that where the agent runs."
        return ""
