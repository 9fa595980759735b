"""Finding builders' pull requests by their branches, with one list for each repository."""

from collections import defaultdict
from collections.abc import Iterable

from bindings.builders import BuilderStore
from bindings.store import Store
from gateway.contracts.errors import PatchbayError
from gateway.contracts.forge import Forge, Listed
from gateway.projects.pulls.branches import Branch, Branches
from gateway.projects.pulls.records import Pull, Pulls, Sight
from gateway.projects.pulls.troubles import Troubles
from gateway.state.leases import Lease
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.masking import Masker

_Wanted = dict[tuple[str, str], Branch]
"""By the repository that a branch is pushed to, in lower case, and its name."""


class Finder(Component):
    _store: Store
    _mask: Masker
    _builders: BuilderStore
    _pulls: Pulls
    _branches: Branches
    _troubles: Troubles
    _lease: Lease

    def __post_init__(self) -> None:
        self._read_until: dict[tuple[Forge, str], tuple[float, set[tuple[str, str]]]] = {}
        """With the branches that were looked for."""

    async def find(self, branches: Iterable[Branch]) -> list[str]:
        """Store those that are new or open again. Returns the addresses of all that have changed."""
        repos, changed = defaultdict[tuple[Forge, str], _Wanted](dict), []
        for branch in branches:
            if home := self._branches.home_of(branch):
                for target in home.targets:
                    repos[home.forge, target] |= {(home.source.lower(), name): branch for name in branch.names}
        for (forge, repo), wanted in repos.items():
            subject = f"the pull requests of {code(repo)}"
            try:
                changed += await self._find_in(forge, repo, wanted)
            except PatchbayError as error:
                await self._troubles.note(subject, error)
            else:
                self._troubles.clear(subject)
        return changed

    async def _find_in(self, forge: Forge, repo: str, wanted: _Wanted) -> list[str]:
        since, looked_for = self._read_until.get((forge, repo), (0, set()))
        since, changed = since if looked_for >= wanted.keys() else 0, []
        await forge.pace()
        listed = await forge.recent(repo, since)
        for each in reversed(listed):
            if branch := wanted.get((each.source.lower(), each.branch)):
                known = await self._pulls.get(each.url) or await self._before_a_rename(forge, repo, each, branch)
                is_new = await self._take(forge, repo, each, branch, known)
                changed += [(known or each).url] if is_new or each.updated_at > since else []
        self._read_until[forge, repo] = max((each.updated_at for each in listed), default=since), set(wanted)
        return changed

    async def _before_a_rename(self, forge: Forge, repo: str, listed: Listed, branch: Branch) -> Pull | None:
        """A repository that is renamed or moved gives its pull requests new addresses, and its remote may follow."""
        for pull in filter(branch.is_home_of, await self._pulls.all()):
            sight = pull.sight
            if not sight or (sight.forge, sight.request.number) != (forge.label, listed.number):
                continue
            if sight.repo == repo or sight.request.url == listed.url:
                return pull
            if sight.request.opened_at == (await forge.pull(repo, listed.number)).opened_at:
                return pull
        return None

    async def _take(self, forge: Forge, repo: str, listed: Listed, branch: Branch, known: Pull | None) -> bool:
        if known and known.sight:
            if known.state != "closed" or listed.state == "closed":
                return False
            pull = known.but(state="open")
        elif builder := await self._builders.get(branch.builder):
            request = self._mask(await forge.pull(repo, listed.number))
            # One that ended before the worktree was made is an earlier builder's, and no news.
            is_past = request.state != "open" and (
                request.ended_at < branch.made_at or (known and known.state != "open")
            )
            pull = (known or Pull(url=listed.url, project=builder.project, builder=builder.name, at=0)).but(
                at=request.opened_at,
                state=request.state if is_past else "open",
                tips=(branch.tip,),
                sight=Sight(forge=forge.label, repo=repo, request=request),
            )
        else:
            return False
        self._pulls.put(tx := self._lease.transaction(), pull)
        await self._store.commit(tx)
        return True
