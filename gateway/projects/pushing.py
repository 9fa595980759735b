"""Pushing a builder's branches. One that it has rewritten replaces the remote's only with a lease, on Confirm."""

from typing import Literal

from bindings.ids import derive_id
from bindings.records import Record, Text, Value
from bindings.store import DAY, Store
from gateway.contracts.cards import Row
from gateway.contracts.commands import Call
from gateway.projects.git import Git, Push
from gateway.projects.names import as_argument, repo_name
from gateway.projects.orchestrator import Orchestrator
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import count

_RESULTS = {
    "pushed": "pushed",
    "replaced": "pushed, in place of the commits that it had rewritten",
    "current": "was pushed already",
    "empty": "has no commits of its own",
    "local": "has no remote, so its commits stay in the workspace",
    "detached": "is on no branch. Have the builder make one",
    "unreadable": "cannot be read by git. Have the builder look at it",
    "behind": "was not pushed, as the remote has other commits. Have the builder pull first",
}


class Rewrite(Value):
    """A branch whose remote still holds commits that it has rebased, amended or dropped."""

    repo: Text
    branch: Text
    remote: Text
    verdict: Literal["own", "shared", "foreign"]
    """`shared`: it is not the builder's own branch. `foreign`: the remote also has others' work that it lacks."""
    old: str
    new: str
    added: int
    replaced: int
    lost: int
    """How many of those have no copy in the branch. If any are foreign, only those count."""
    first_lost: tuple[Text, ...] = ()

    @property
    def losses(self) -> str:
        more = f" and {self.lost - len(self.first_lost):,} more" if self.lost > len(self.first_lost) else ""
        return ", ".join(code(line, 100) for line in self.first_lost) + more


class _Agreed(Record):
    rewrites: tuple[Rewrite, ...]


class Pusher(Component):
    _store: Store
    _mask: Masker
    _orchestrator: Orchestrator
    _git: Git

    async def agree(self, call: Call, builder: str, question: str = "", version: str = "") -> tuple[Rewrite, ...]:
        """Asks if a branch would be replaced. `question` is for any push, and typing the command answers it."""
        # Stored, so that a gateway which dies half-way goes on with what was shown.
        if agreed := await self._store.get(_Agreed, key := f"pushing:{call.id}"):
            return agreed.rewrites
        rewrites = tuple(map(self._read, await self._orchestrator.rows("rewritten", builder)))
        own = [each for each in rewrites if each.verdict == "own"]
        call.confirm(
            paragraphs(*(_offer(builder, each) for each in own), question),
            implied=not own,
            version=derive_id(version, *(each.old + each.new for each in own)),
        )
        if own:
            (tx := call.tx.sibling()).put(key, _Agreed(rewrites=rewrites), 30 * DAY)
            await self._store.commit(tx)
        return rewrites

    async def push(self, builder: str, rewrites: tuple[Rewrite, ...]) -> dict[str, Row]:
        """What became of each repository."""
        replaced = {each.repo: await self._replace(builder, each) for each in rewrites if each.verdict == "own"}
        by_repo, rows = {each.repo: each for each in rewrites}, {}
        for push in await self._git.sync(builder):
            push = self._mask(push.but(**replaced.get(push.repo, {})))
            left = f" {count(push.uncommitted, 'file')} uncommitted, and so not included." if push.uncommitted else ""
            result = _result(builder, push, by_repo.get(push.repo))
            rows[push.repo] = Row(text=f"{repo_name(push.repo, builder)} {result}.{left}")
        return rows

    async def _replace(self, builder: str, rewrite: Rewrite) -> dict[str, str]:
        arguments = builder, rewrite.repo, rewrite.remote, rewrite.branch, rewrite.old, rewrite.new
        [(result, said)] = await self._orchestrator.rows("replace", *arguments, lane=builder)
        return {"result": result, "said": said}

    def _read(self, row: list[str]) -> Rewrite:
        first_lost = tuple(self._mask(line) for line in row[9:] if line)
        return Rewrite.model_validate(dict(zip(Rewrite.model_fields, [*row[:9], first_lost], strict=True)))


def _offer(builder: str, rewrite: Rewrite) -> str:
    lost = f"Dropped, squashed or reworded: {rewrite.losses}" if rewrite.lost else "Each has a new version"
    return (
        f"{code(builder)} has rewritten {code(rewrite.branch)} in {repo_name(rewrite.repo, builder)} since it was "
        f"pushed. Push {code(rewrite.new[:7])} by force, with a lease? That goes through only while the remote is "
        f"at {code(rewrite.old[:7])}. It replaces {count(rewrite.replaced, 'commit')} with {rewrite.added:,}. {lost}."
    )


def _result(builder: str, push: Push, rewrite: Rewrite | None) -> str:
    again = code(f"!builder sync {as_argument(builder)}")
    if push.result == "moved":
        return f"was not pushed, as the remote changed just now. Look again with {again}"
    if push.result != "behind" or not rewrite:
        return _RESULTS.get(push.result) or f"was not pushed: {code(push.said, 300)}"
    if rewrite.verdict == "foreign":
        return (
            f"was not pushed: it was rewritten, and the remote would lose {count(rewrite.lost, 'commit')} made "
            f"elsewhere, {rewrite.losses}. Have the builder fetch, and take that work with `git cherry-pick -x`, as a "
            f"pull would bring its old commits back. Then use {again}"
        )
    return (
        f"was not pushed: {code(rewrite.branch)} was rewritten, and only a builder's own branch is ever replaced. "
        "Have the builder move its work to a new branch, or push it yourself"
    )
