"""All that we believe about a hub's API, which has no published schema.

A route marked `known` is in the design of the hub's own editor extension, though the `/repos/{owner}/{name}` and
`/runs/{run}` in front of it may be our guess. Every other route is assumed. So are the bearer token, paging, and every
field of a request or a reply except `draft`, `line` and a job's `approval`. Of `oxy`'s commands, the design names
`clone`, `seal` and `proposal land`.

A field has a default only where its absence cannot pass for good news.
"""

from dataclasses import dataclass
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import AliasChoices, AwareDatetime, BeforeValidator, Field, model_validator

from adapters.oxygenhub.settings import REPO_PATH
from bindings.records import Text, Value

T = TypeVar("T")

API = "/api/v1"
PAGE_SIZE = 50
FAILED = ("failing", "failed", "failure", "error")
PASSED = ("passed", "success")
ACTIVE = ("queued", "running")
ENDED = (*FAILED, *PASSED, "cancelled")

Words = Annotated[Text, BeforeValidator(lambda value: "" if value is None else value)]
Id = Annotated[str, Field(pattern=r"^\S+$"), BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Login = Annotated[Text, BeforeValidator(lambda value: value.get("login") if isinstance(value, dict) else value)]
RepoPath = Annotated[str, Field(pattern=f"^{REPO_PATH}$")]
_WRAPPERS = "items data proposals issues files comments notifications runs reports releases tags changes drops orgs"


class Page(Value, Generic[T]):
    """A bare list, or one wrapped in an object."""

    items: tuple[T, ...] = Field(validation_alias=AliasChoices(*_WRAPPERS.split()))
    unread: int | None = None

    @model_validator(mode="before")
    @classmethod
    def _wrapped(cls, reply: object) -> object:
        return {"items": reply} if isinstance(reply, list) else reply


class Account(Value):
    login: Text


class Approval(Value):
    user: Login
    sealed: bool


class Check(Value):
    name: Text
    state: Text
    summary: Words = ""


class Change(Value):
    hash: Text
    message: Text
    signature: Words = ""


class Proposal(Value):
    number: int
    title: Text
    state: Literal["open", "landed", "closed"]
    author: Login
    source: Text
    target: Text
    draft: bool
    approvals: tuple[Approval, ...]
    checks: tuple[Check, ...]
    landable: bool
    conflicted: bool = False
    description: Words = ""
    head: Words = ""
    """Of the projected state."""
    blockers: tuple[Text, ...] = ()
    changes: tuple[Change, ...] = ()
    url: Words = ""


class Landable(Value):
    repo: RepoPath
    number: int
    title: Text


class ChangedFile(Value):
    path: Text
    kind: Literal["added", "modified", "deleted", "renamed"]
    added: int
    removed: int
    old_path: Words = ""
    binary: bool = False


class Comment(Value):
    """Those on one line are a thread. One with a path and no line is outdated."""

    id: Id | None = None
    author: Login
    body: Text
    path: Words = ""
    line: int | None = None
    resolved: bool = False


class Issue(Value):
    number: int
    title: Text
    state: Literal["open", "closed"]
    author: Login
    assignees: tuple[Login, ...]
    body: Words = ""


class Event(Value):
    kind: Text
    author: Login
    body: Words = ""


class Notification(Value):
    id: Id
    title: Text
    unread: bool
    at: AwareDatetime
    reason: Words = ""
    kind: Words = ""
    repo: RepoPath | None = None
    number: int | None = None


class Job(Value):
    id: Id
    name: Text
    state: Text
    approval: Literal["waiting", "approved", "rejected"] | None = None
    decided_by: Login | None = None


class Run(Value):
    id: Id
    name: Text
    state: Text
    bookmark: Text
    jobs: tuple[Job, ...]


class Case(Value):
    name: Text
    result: Text
    seconds: float = 0
    message: Words = ""
    output: Words = ""


class Suite(Value):
    name: Text
    cases: tuple[Case, ...]


class Identified(Value):
    id: Id


class Report(Identified):
    bookmark: Text
    suites: tuple[Suite, ...]


class Asset(Value):
    name: Text
    size: int | None = None
    downloads: int | None = None
    url: Words = ""


class Release(Value):
    tag: Id
    title: Text
    prerelease: bool
    at: AwareDatetime
    notes: Words = ""
    assets: tuple[Asset, ...] = ()
    archives: tuple[Asset, ...] = ()


class Tag(Value):
    name: Id
    message: Words = ""


class Author(Value):
    login: Text
    signed: int
    sealed: int
    unsigned: int
    revoked: int
    invalid: int


class Build(Value):
    asset: Text
    run: Id | None
    built_tagged_state: bool


class Verdict(Value):
    name: Text
    verdict: Text


class Trust(Value):
    signature: Text
    signer: Login | None
    authors: tuple[Author, ...]
    builds: tuple[Build, ...]
    audit: tuple[Verdict, ...]


class Pin(Value):
    repo: RepoPath
    upstream: Text
    consumer: Text
    follows: bool
    behind: int
    bump: int | None = None
    """A proposal in the consumer's repository."""


class Diffusion(Value):
    takes_from: tuple[Pin, ...]
    diffuses_to: tuple[Pin, ...]


class DropFile(Value):
    name: Text
    content: str | None = None
    """Left out of lists, and above 512 KiB."""


class Drop(Identified):
    visibility: Literal["secret", "public"]
    files: tuple[DropFile, ...]
    title: Words = ""
    owner: Login | None = None
    stars: int = 0
    starred: bool = False
    fork: bool = False


class Starter(Value):
    available: bool


class Progress(Value):
    state: Literal["working", "committed", "failed"]
    message: Words = ""


@dataclass(frozen=True)
class Route(Generic[T]):
    path: str
    shape: type[T]
    method: str = "GET"


@dataclass(frozen=True)
class Write:
    """Its reply is not read."""

    path: str
    method: str = "POST"


USER = Route("/user", Account)
ORGS = Route("/user/orgs", Page[Account])  # known
LANDABLE = Route("/user/proposals", Page[Landable])  # known, with ?landable=true
HAS_STARTER = Route("/user/starter", Starter)  # known, with ?owner=
NOTIFICATIONS = Route("/notifications", Page[Notification])  # known
MARK_READ = Write("/notifications/{}/read")
MARK_ALL_READ = Write("/notifications/read")  # with `until`, the time of the newest that is meant
DROPS = Route("/drops", Page[Drop])  # known
DROP = Route("/drops/{}", Drop)  # known
RAW_DROP = "/drops/{}/raw/{}"
NEW_DROP = Route("/drops", Identified, "POST")  # known
EDIT_DROP = Write("/drops/{}", "PATCH")  # known; it leaves the files that it does not name
FORK_DROP = Route("/drops/{}/fork", Identified, "POST")  # known
STAR_DROP = Write("/drops/{}/star", "PUT")
UNSTAR_DROP = Write("/drops/{}/star", "DELETE")
DELETE_DROP = Write("/drops/{}", "DELETE")
NEW_REPO = Write("/repos")  # known

IN_REPO = "/repos/{}/{}"
"""In front of all that follow."""
PROPOSALS = Route("/proposals", Page[Proposal])  # with ?state=open or all; the newest first
PROPOSAL = Route("/proposals/{}", Proposal)
EDIT_PROPOSAL = Write("/proposals/{}", "PATCH")  # known with `draft`
FILES = Route("/proposals/{}/files", Page[ChangedFile])  # known
CONTENT = "/proposals/{}/content/{}"  # known; the path follows, and the reply is assumed to be the bare file
COMMENTS = Route("/proposals/{}/comments", Page[Comment])  # known
NEW_COMMENT = Write("/proposals/{}/comments")
EDIT_COMMENT = Write("/proposals/{}/comments/{}", "PATCH")  # with `resolved`
NEW_REVIEW = Write("/proposals/{}/reviews")
ISSUES = Route("/issues", Page[Issue])
ISSUE = Route("/issues/{}", Issue)
TIMELINE = Route("/issues/{}/timeline", Page[Event])
NEW_ISSUE = Route("/issues", Issue, "POST")
EDIT_ISSUE = Write("/issues/{}", "PATCH")
NEW_ISSUE_COMMENT = Write("/issues/{}/comments")
REPORTS = Route("/tests", Page[Identified])  # known, with ?bookmark=&limit=1
REPORT = Route("/tests/{}", Report)  # known
RUNS = Route("/runs", Page[Run])  # with ?state=active, or else the newest first
RUN = Route("/runs/{}", Run)
DECIDE_JOB = Write("/runs/{}/jobs/{}/{}")  # known, ending in approve or reject
EXPEDITE = Write("/runs/{}/expedite")  # known
CANCEL_RUN = Write("/runs/{}/cancel")
RELEASES = Route("/releases", Page[Release])  # known
NEW_RELEASE = Write("/releases")  # known
TRUST = Route("/releases/trust/{}", Trust)  # known
TAGS = Route("/tags", Page[Tag])  # known
CHANGES = Route("/changes", Page[Change])  # with ?tag=&since=; the newest first
DIFFUSION = Route("/diffusion", Diffusion)  # known
START = Write("/starter")  # known
STARTER = Route("/starter", Progress)  # known


def checking_out(url: str, bookmark: str, head: str) -> list[list[str]]:
    """For an empty folder. The design gives these steps, and their spelling is assumed."""
    return [["oxy", "clone", url, "."], ["oxy", "bookmark", "set", bookmark, head], ["oxy", "switch", bookmark]]
