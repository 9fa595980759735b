"""The parts of Gitea's replies that are used. Go writes an empty list as null."""

from pydantic import AwareDatetime

from bindings.records import Value


class User(Value):
    login: str


class RepoName(Value):
    full_name: str


class Repo(Value):
    default_merge_style: str = "merge"
    allow_merge_commits: bool = False
    allow_squash_merge: bool = False
    allow_rebase: bool = False
    allow_rebase_explicit: bool = False
    allow_fast_forward_only_merge: bool = False


class Side(Value):
    label: str
    """The branch. Unlike `ref`, it outlives the branch."""
    sha: str
    repo_id: int
    repo: RepoName | None = None


class Pull(Value):
    number: int
    html_url: str
    state: str
    title: str
    user: User | None = None
    head: Side
    base: Side
    draft: bool = False
    mergeable: bool
    merged: bool
    merged_by: User | None = None
    comments: int = 0
    review_comments: int = 0
    changed_files: int | None = None
    additions: int | None = None
    deletions: int | None = None
    created_at: AwareDatetime
    updated_at: AwareDatetime
    closed_at: AwareDatetime | None = None
    merged_at: AwareDatetime | None = None


class Status(Value):
    id: int
    context: str
    status: str
    description: str = ""
    target_url: str = ""


class Statuses(Value):
    sha: str
    statuses: tuple[Status, ...] | None


class Review(Value):
    id: int
    user: User | None = None
    state: str
    body: str = ""
    commit_id: str = ""
    dismissed: bool = False
    comments_count: int = 0
    submitted_at: AwareDatetime


class Comment(Value):
    id: int
    user: User | None = None
    body: str
    created_at: AwareDatetime


class LineComment(Comment):
    path: str
    position: int = 0
    original_position: int = 0
    """Its line, if it is on one that was removed."""


class Message(Value):
    message: str


class Commit(Value):
    sha: str
    commit: Message


class Permission(Value):
    permission: str


class Team(Value):
    id: int
    permission: str
    units_map: dict[str, str] | None = None


class Work(Value):
    """A run of a workflow, or one of its jobs."""

    id: int
    html_url: str


class Runs(Value):
    workflow_runs: tuple[Work, ...] | None


class Jobs(Value):
    jobs: tuple[Work, ...] | None


def login(user: User | None) -> str:
    return user.login if user else ""
