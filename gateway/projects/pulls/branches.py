"""Builders' branches as git has them, and the repositories on a forge that they belong to."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bindings.records import Text, Value
from gateway.contracts.forge import Forge
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.pulls.records import Pull, Tip
from gateway.toolkit.components import Component

Forges = Mapping[str, Forge]
"""By label."""
BUILDERS_A_SCRIPT = 20


class Branch(Value):
    builder: Text
    folder: Text
    """In the builder's."""
    path: Text
    repo: Text
    """Its name in `repos/`."""
    store: Text
    """The same for worktrees that share their refs."""
    name: Text
    commit: str
    base: Text
    """As git names it here, such as `origin/main`."""
    base_branch: Text
    """As its remote names it."""
    ahead: int
    behind: int
    has_work: bool
    """It has commits of its own, also if the base has them by now."""
    is_borrowed: bool
    """The agent went over to it, and made none of it."""
    pushed: str
    """The commit that its remote is known to have."""
    made_at: float
    own_addresses: Text
    base_addresses: Text
    """They can hold credentials, so they are neither stored nor shown."""

    @property
    def tip(self) -> Tip:
        return Tip(repo=self.folder, branch=self.name, commit=self.commit, base=self.base)

    @property
    def names(self) -> set[str]:
        """Those that its pull requests can have. An agent may have left the branch that it was given."""
        return {"" if self.is_borrowed else self.name, f"builder/{self.builder}"} - {"", self.base_branch}

    def is_home_of(self, pull: Pull) -> bool:
        return pull.builder == self.builder and pull.is_in(self.folder)

    def is_proposed_in(self, pull: Pull) -> bool:
        """It is open for this branch, or was merged with all that the branch has now."""
        if not self.is_home_of(pull) or pull.state == "closed":
            return False
        if not (sight := pull.sight):
            return pull.state == "open" or any(tip.commit == self.commit for tip in pull.tips)
        if pull.state == "open":
            return sight.request.branch == self.name
        return self.commit in (sight.request.head, *sight.merged_commits)


class Home(NamedTuple):
    forge: Forge
    source: str
    """The repository that it is pushed to."""
    targets: tuple[str, ...]
    """Those where its pull requests can be, with that of its base first."""


class Branches(Component):
    _forges: Forges
    _orchestrator: Orchestrator

    async def of(self, builders: Iterable[str]) -> list[Branch]:
        names, found = list(builders), list[Branch]()
        for start in range(0, len(names), BUILDERS_A_SCRIPT):
            rows = await self._orchestrator.rows("branches", *names[start : start + BUILDERS_A_SCRIPT])
            # A folder with a tab or a line break in its name gives no whole row.
            whole = (row for row in rows if len(row) == len(Branch.model_fields))
            found += (Branch.model_validate(dict(zip(Branch.model_fields, row, strict=True))) for row in whole)
        return found

    def home_of(self, branch: Branch) -> Home | None:
        for forge in self._forges.values():
            if source := next(_repos(forge, branch.own_addresses), ""):
                return Home(forge, source, tuple(dict.fromkeys([*_repos(forge, branch.base_addresses), source])))
        return None

    async def compare(self, branch: Branch, name: str, commit: str) -> tuple[str, str]:
        """How a commit stands to the worktree's branch of that name, and its tree if the branch has had it."""
        [(relation, tree)] = await self._orchestrator.rows("compare", branch.path, name, commit)
        return relation, tree


def _repos(forge: Forge, addresses: str) -> Iterator[str]:
    return filter(None, map(forge.repo_at, addresses.split()))
