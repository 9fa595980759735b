"""Where pull requests live. A repository is named by its path there, such as `acme/web`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal

from bindings.records import Text, Value

PullState = Literal["open", "merged", "closed"]
MAX_LISTED = 500
"""Limit (pull-requests): A repository's latest pull requests that are searched for a builder's branch."""


class Listed(Value):
    """A pull request, as a list shows it."""

    number: int
    url: str
    state: PullState
    source: str
    """The repository that has its branch, which for a fork is another. Empty if that is gone."""
    branch: Text
    updated_at: float


class PullRequest(Listed):
    title: Text
    author: Text
    base: Text
    head: str
    """The commit that merging it would merge."""
    is_draft: bool = False
    conflicts: bool | None = None
    """None while the forge works it out. A forge that cannot tell those apart says True for a moment."""
    files: int = 0
    added: int = 0
    removed: int = 0
    opened_at: float
    ended_at: float = 0
    merged_by: Text = ""
    activity: str
    """It must change with each review and comment, since `feedback` is read again only then."""


class Check(Value):
    id: str
    """Another for each run."""
    name: Text
    state: Literal["passed", "failed", "pending"]
    """One that was skipped or is neutral has passed. One that was cancelled or timed out has failed."""
    description: Text = ""
    url: str = ""


class LineComment(Value):
    path: Text
    line: int = 0
    text: Text


class Feedback(Value):
    """A submitted review with its line comments, or a comment. All its words are its author's.

    `can_write` is asked about that author alone, so give another person's reply as one of its own.
    """

    id: str
    author: Text
    at: float
    verdict: Literal["approves", "asks for changes", "comments", "dismissed"]
    commit: str = ""
    """The one that was reviewed. Empty for a comment in the conversation."""
    text: Text = ""
    lines: tuple[LineComment, ...] = ()


class Commit(Value):
    id: str
    subject: Text


class Forge(ABC):
    """Calls raise Refused or Unavailable, with words for people. What cannot be read whole is never given in part."""

    label: str

    @abstractmethod
    def repo_at(self, address: str) -> str:
        """The repository that a git remote's address names. Empty if that is on another host.

        Give one spelling for each repository, the same as in `Listed.source`.
        """

    async def pace(self) -> None:  # noqa: B027 - optional
        """Wait until the forge's limits have room for one routine look: `recent`, or `pull` with `checks`.

        It is never called before a command. If the forge says stop, raise Unavailable with `retry_after`.
        """

    @abstractmethod
    async def login(self) -> str:
        """Whose token it is."""

    @abstractmethod
    async def recent(self, repo: str, since: float) -> Sequence[Listed]:
        """In any state, those whose `updated_at` is no earlier: the latest first, and at most `MAX_LISTED`."""

    @abstractmethod
    async def pull(self, repo: str, number: int) -> PullRequest: ...

    @abstractmethod
    async def checks(self, repo: str, ref: str) -> Sequence[Check]:
        """The latest run of each, on a commit or at the tip of a branch."""

    async def log(self, repo: str, check: Check) -> str:
        """Its end, in whole lines. Empty if there is none."""
        return ""

    @abstractmethod
    async def feedback(self, repo: str, number: int) -> Sequence[Feedback]:
        """The oldest first."""

    @abstractmethod
    async def can_write(self, repo: str, login: str) -> bool: ...

    @abstractmethod
    async def commits(self, repo: str, number: int) -> Sequence[Commit]:
        """The oldest first."""

    @abstractmethod
    async def diff(self, repo: str, number: int) -> str:
        """As `git diff` prints it. Raises Refused if it is too big."""

    @abstractmethod
    async def open(self, repo: str, source: str, branch: str, base: str, title: str, text: str) -> PullRequest:
        """If that branch has an open one into that base already, it is given instead."""

    @abstractmethod
    async def merge(self, repo: str, number: int, commit: str) -> None:
        """By a method that the repository allows, and only while that commit is its head. It overrides no rule.

        Have the forge itself compare the commit, and raise Uncertain if it may have merged.
        After an error, read the pull request to learn how it stands.
        """
