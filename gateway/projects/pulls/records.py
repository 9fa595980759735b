"""What is remembered of each pull request."""

import re
from collections.abc import Iterable
from typing import Literal
from urllib.parse import quote

from bindings.ids import Conversation, derive_id
from bindings.records import Guarded, Text, Value
from bindings.sessions import KEEP_UNUSED
from bindings.store import Store, Transaction
from gateway.contracts.forge import Check, Feedback, PullRequest, PullState
from gateway.state.wakeups import wake
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, escape

MAX_PULLS = 500
"""Limit (pull-requests): Pull requests that are remembered. Closed ones make way first."""
TOPIC = "pulls-due"
_NUMBERED = re.compile(r"https?://[\w.:/~-]+?/([\w.-]+)(?:/-)?/\w+/(\d+)")
_AFTER_ALL_OTHERS = 1e10


class Tip(Value):
    """A branch as it last was, by which git can tell that it was merged."""

    repo: str
    """Its folder in the builder's."""
    branch: str
    commit: str
    base: str


class Opinion(Feedback):
    """Without its words, which are read again when they are passed on."""

    source: Literal["writer", "outsider", "builder"]
    line_count: int = 0


class Checks(Value):
    """The forge's, on one commit."""

    passed: int = 0
    pending: int = 0
    failed: int = 0
    failures: tuple[Check, ...] = ()
    """The first few."""
    problem: Text = ""
    """Why they could not be read."""
    digest: str = ""
    same_since: float = 0
    are_settled: bool = False
    """Two looks in a row showed the same."""
    are_expected: bool = False
    """The pull request has had some before."""
    are_absent: bool = False
    """This commit has had none for so long that none will come."""

    @property
    def are_awaited(self) -> bool:
        return self.are_expected and not self.are_absent


class Local(Value):
    """How the forge's head stands to the builder's branch."""

    compared: str = ""
    relation: Literal["", "same", "unpushed", "foreign"] = ""
    tree: str = ""
    check: str = ""
    """What Patchbay's own check came to for that tree. Empty if the repository has none."""


class Sight(Value):
    """What the forge showed at the last look."""

    forge: str
    repo: str
    request: PullRequest
    problem: Text = ""
    """Why that look failed, so that all the rest is older."""
    checks: Checks = Checks()
    conflict: Literal["no", "maybe", "yes"] = "maybe"
    conflict_since: float = 0
    opinions: tuple[Opinion, ...] = ()
    reviews_problem: Text = ""
    flags: tuple[Text, ...] = ()
    readings: tuple[str, str] = ("", "")
    """What the feedback was last read for, and before that. A forge can lag, so each change is read twice."""
    diffs: tuple[str, str] = ("", "")
    local: Local = Local()
    is_base_red: bool = False
    merged_commits: tuple[str, ...] = ()
    """Its last few, if it was merged at another than the builder's. After a squash, git cannot tell them."""


class Pull(Guarded):
    """One on a forge, a proposal that a service reports, or a pushed branch that only git can follow."""

    url: str
    """For a branch, a name in its place."""
    project: str
    builder: str
    at: float
    state: PullState = "open"
    tips: tuple[Tip, ...] = ()
    branch: str = ""
    """Set for one that a service reports. That is then the only source of its state, and it may have no builder."""
    sight: Sight | None = None
    problem: Text = ""
    """Why git cannot tell whether it is merged."""
    changed_at: float = 0
    cards: tuple[Conversation, ...] = ()
    undo: str = ""
    """The change of its project's status that it caused, while its card offers to take that back."""
    told: tuple[str, ...] = ()
    """The news that has been told, and is still true."""
    messages: int = 0
    handed: tuple[str, ...] = ()
    rounds: int = 0
    is_newly_merged: bool = False

    @property
    def id(self) -> str:
        return derive_id(self.url)[:8]

    @property
    def seen(self) -> Sight:
        """Of one that is known to be on a forge."""
        assert self.sight
        return self.sight

    @property
    def is_only_a_branch(self) -> bool:
        return "://" not in self.url

    @property
    def name(self) -> str:
        if self.sight:
            return f"{self.sight.repo.rpartition('/')[2]}#{self.sight.request.number}"
        address = _NUMBERED.fullmatch(self.url)
        return f"{address[1]}#{address[2]}" if address else ""

    @property
    def link(self) -> str:
        if self.is_only_a_branch:
            tip = self.tips[0]
            return code(tip.branch) + ("" if tip.repo == "." else f" of {code(tip.repo)}")
        return linked(escape(self.name), self.url) if self.name else code(self.url)

    def is_in(self, folder: str) -> bool:
        return any(tip.repo == folder for tip in self.tips)


def linked(markdown: str, url: str) -> str:
    is_a_page = url.lower().startswith(("http://", "https://")) and len(url) < 500
    return f"[{markdown}]({quote(url, safe=':/?#&=%+@,;')})" if is_a_page else markdown


def version_of_pulls(pulls: Iterable[Pull]) -> str:
    return derive_id(*sorted(f"{pull.url} {pull.state}" for pull in pulls if pull.state != "closed"))[:12]


def look_soon(tx: Transaction, builder: str) -> None:
    """Its branches or its pull requests may have changed."""
    wake(tx, TOPIC, builder)


class Pulls(Component):
    _store: Store

    async def all(self, project: str | None = None) -> list[Pull]:
        """The oldest first."""
        pulls = await self._store.get_members(Pull, "pulls", "pull:")
        return sorted((pull for pull in pulls if project in (None, pull.project)), key=lambda pull: pull.at)

    async def of_builder(self, name: str) -> list[Pull]:
        return [pull for pull in await self.all() if pull.builder == name]

    async def get(self, url: str) -> Pull | None:
        return await self._store.get(Pull, f"pull:{url}")

    def put(self, tx: Transaction, pull: Pull) -> None:
        """Provided that it is still as it was read."""
        tx.expect("GET", f"pull:{pull.url}", equals=pull.stored)
        tx.put(f"pull:{pull.url}", pull, KEEP_UNUSED)
        tx.rank("pulls", pull.url, pull.at + _AFTER_ALL_OTHERS * (pull.state == "open"), highest=MAX_PULLS)
        for view in ("builders", "project", "needs", "pr"):
            wake(tx, "views", view)

    def forget(self, tx: Transaction, pull: Pull) -> None:
        tx.do("DEL", f"pull:{pull.url}")
        tx.do("ZREM", "pulls", pull.url)
