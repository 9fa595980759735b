"""The parts of GitHub's replies that are used."""

from pydantic import AwareDatetime

from bindings.records import Value


class User(Value):
    login: str
    type: str = "User"


class Id(Value):
    id: int


class RepoName(Id):
    full_name: str


class Repo(Value):
    """A token that may not see these is left to try."""

    allow_merge_commit: bool = True
    allow_squash_merge: bool = True
    allow_rebase_merge: bool = True


class Side(Value):
    ref: str
    sha: str
    repo: RepoName | None


class Listed(Value):
    number: int
    html_url: str
    state: str
    head: Side
    base: Side
    updated_at: AwareDatetime
    merged_at: AwareDatetime | None


class Pull(Listed):
    title: str
    user: User | None
    draft: bool = False
    mergeable: bool | None
    mergeable_state: str
    merged_by: User | None
    comments: int
    review_comments: int
    commits: int
    changed_files: int
    additions: int
    deletions: int
    created_at: AwareDatetime
    closed_at: AwareDatetime | None


class Status(Id):
    context: str
    state: str
    description: str | None
    target_url: str | None


class Statuses(Value):
    sha: str
    statuses: tuple[Status, ...]


class Title(Value):
    title: str | None


class App(Value):
    slug: str = ""


class CheckRun(Id):
    name: str
    status: str
    conclusion: str | None
    html_url: str | None
    output: Title
    check_suite: Id | None


class CheckRuns(Value):
    check_runs: tuple[CheckRun, ...]


class Output(Title):
    summary: str | None
    text: str | None


class Report(Value):
    """A check run, for what it printed."""

    app: App | None
    output: Output


class WorkflowRun(Value):
    name: str | None = None
    workflow_id: int
    event: str
    check_suite_id: int = 0


class WorkflowRuns(Value):
    workflow_runs: tuple[WorkflowRun, ...]


class Review(Id):
    user: User | None
    state: str
    body: str | None
    commit_id: str | None
    submitted_at: AwareDatetime | None = None


class Comment(Id):
    user: User | None
    body: str | None = None
    created_at: AwareDatetime


class LineComment(Comment):
    pull_request_review_id: int | None
    original_commit_id: str
    path: str
    line: int | None = None
    original_line: int | None = None


class Message(Value):
    message: str


class Commit(Value):
    sha: str
    commit: Message


class Permission(Value):
    permission: str
    user: User | None


class Merged(Value):
    merged: bool
    message: str


class Detail(Value):
    message: str = ""
    field: str = ""
    code: str = ""


class Problem(Value):
    errors: tuple[Detail | str, ...] = ()


def login(user: User | None) -> str:
    return user.login if user else ""
