"""All that we take Spectra's API and command line to look like. None of it has met a real Spectra.

Its design fixes the routes, the version that brings each, the names of the set-up commands and the bridge's `url` and
`token`. ASSUMED: every other field, query and word here, and each route or option that is marked so.
"""

import json
from dataclasses import dataclass
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import AliasChoices, AwareDatetime, BeforeValidator, ConfigDict, Field, model_validator

from bindings.records import Text, Value
from gateway.contracts.settings import Url

T = TypeVar("T")
Version = tuple[int, int]
Body = dict[str, object]

PREFIX = "/api/v1"
OLDEST: Version = (0, 1)
HUMAN = "human"
OPEN = "open"
"""The state of a task that nobody has accepted."""
OVERALL = "overall"
DIRECT = "@"
"""A direct message is one in the channel `@agent`."""
ENDINGS = {"completed": "done", "done": "done", "failed": "failed", "cancelled": "cancelled"}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) if value not in (None, {}) else ""


Name = Annotated[str, Field(min_length=1)]
Loose = Annotated[Text, BeforeValidator(_as_text)]
"""Only ever shown, so any JSON will do."""


class Shape(Value):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Listing(Shape, Generic[T]):
    """A bare list, or one under a name that we know. Any other object is an error rather than an empty list."""

    items: tuple[T, ...] = Field(
        validation_alias=AliasChoices(
            *("items", "agents", "projects", "channels", "messages", "tasks", "decisions", "briefs", "rules"),
            *("schedules", "results", "events"),
        )
    )
    next_cursor: str | None = None
    """If Spectra pages another way, only the first page is read."""

    @model_validator(mode="before")
    @classmethod
    def _wrap(cls, value: object) -> object:
        return {"items": value} if isinstance(value, list) else value


class VersionInfo(Shape):
    version: str = Field(pattern=r"^v?[0-9]{1,6}\.[0-9]{1,6}([.+-].*)?$")


class Summary(Shape):
    agents_online: int
    unread: int
    open_requests: int


class Agent(Shape):
    name: Name
    kind: Loose = ""
    project: Loose = ""
    presence: Text
    status: Loose = ""
    last_tool_call: Loose = ""
    paused: bool = False


class Project(Shape):
    name: Name
    path: str
    channel: str | None = None
    """Otherwise it has the project's name."""


class Channel(Shape):
    name: Name
    unread: int = 0


class Attachment(Shape):
    name: Text


class Message(Shape):
    id: Name
    channel: Name
    author: Text
    author_kind: Loose = ""
    kind: Loose = ""
    body: Text
    payload: Loose = ""
    attachments: tuple[Attachment, ...] = ()
    at: AwareDatetime
    thread: str | None = None
    """The id of its root, if it is a reply."""
    reply_count: int = 0
    last_reply_at: AwareDatetime | None = None

    @property
    def root(self) -> str:
        return self.thread or self.id


class Thread(Shape):
    root: Message
    replies: tuple[Message, ...]


class HumanRequest(Shape):
    id: Name
    """That of the task which it is."""
    agent: Text
    title: Text
    body: Loose = ""
    options: tuple[Text, ...] = ()


class Permission(Shape):
    id: Name
    agent: Text
    tool: Text
    description: Text
    input: Loose = ""


class Inbox(Shape):
    requests: tuple[HumanRequest, ...]
    permissions: tuple[Permission, ...]
    mentions: tuple[Message, ...]
    """Direct messages too."""


class Task(Shape):
    id: Name
    title: Text
    state: Text
    kind: Loose = ""
    project: Loose = ""
    assignee: Loose = ""
    contract: Loose = ""
    input: Loose = ""
    progress: Loose = ""
    result: Loose = ""
    thread: str | None = None
    updated_at: AwareDatetime

    @property
    def ending(self) -> str:
        return ENDINGS.get(self.state, "")


class Decision(Shape):
    title: Text
    body: Loose = ""
    project: Loose = ""
    author: Loose = ""
    at: AwareDatetime


class Brief(Shape):
    name: Name
    """`overall`, or a project's."""
    version: int
    text: Text
    author: Loose = ""


class Rule(Shape):
    name: Name
    version: Loose = ""
    text: Text


class Schedule(Shape):
    name: Name
    when: Loose = ""
    enabled: bool = True
    next_at: AwareDatetime | None = None
    last_at: AwareDatetime | None = None


class SearchHit(Shape):
    kind: Loose = ""
    author: Loose = ""
    text: Text
    thread: str | None = None


class Event(Shape):
    kind: Text
    """Such as `task.completed`: the fragment, then what happened to it."""
    actor: Loose = ""
    project: Loose = ""
    payload: Loose = ""
    at: AwareDatetime


class EventSubject(Shape):
    """What the payload of an event about a message or a task names."""

    id: Name
    channel: str = ""
    thread: str | None = None


@dataclass(frozen=True)
class Route(Generic[T]):
    method: str
    path: str
    shape: type[T]
    needs: Version = OLDEST


VERSION = Route("GET", "/version", VersionInfo)
SUMMARY = Route("GET", "/brief", Summary)
AGENTS = Route("GET", "/agents", Listing[Agent])
PAUSE = Route("PATCH", "/agents/{}/pause", Shape)  # ASSUMED: the full path, and that it also unpauses
PROJECTS = Route("GET", "/projects", Listing[Project])
REGISTER = Route("POST", "/projects", Shape)
CHANNELS = Route("GET", "/channels", Listing[Channel])
MESSAGES = Route("GET", "/channels/{}/messages", Listing[Message])  # ASSUMED: it gives the latest roots
POST = Route("POST", "/channels/{}/messages", Message)
THREAD = Route("GET", "/threads/{}", Thread)
INBOX = Route("GET", "/inbox", Inbox)
ACK = Route("POST", "/inbox/ack", Shape)  # ASSUMED: the full path
EVENTS = Route("GET", "/events", Listing[Event])  # ASSUMED: without `follow` it gives the latest
SEARCH = Route("GET", "/search", Listing[SearchHit])
BRIEFS = Route("GET", "/briefs", Listing[Brief])
SET_BRIEF = Route("PUT", "/briefs/{}", Brief)  # ASSUMED: the verb and the path
TASKS = Route("GET", "/tasks", Listing[Task], (0, 2))
TASK = Route("GET", "/tasks/{}", Task, (0, 2))
NEW_TASK = Route("POST", "/tasks", Task, (0, 2))
MOVE_TASK = Route("POST", "/tasks/{}/{}", Shape, (0, 2))  # ASSUMED: all transitions but `complete`
DECISIONS = Route("GET", "/decisions", Listing[Decision], (0, 3))
DECIDE = Route("POST", "/decisions", Shape, (0, 3))
RULES = Route("GET", "/rules", Listing[Rule], (0, 3))
SCHEDULES = Route("GET", "/schedules", Listing[Schedule], (0, 4))
SWITCH_SCHEDULE = Route("PATCH", "/schedules/{}", Shape, (0, 4))  # ASSUMED: the route, and that a name is the id
DELETE_SCHEDULE = Route("DELETE", "/schedules/{}", Shape, (0, 4))  # ASSUMED: likewise
VERDICT = Route("POST", "/relay/verdict", Shape, (0, 4))

FOLLOW = {"follow": 1}
_TRANSITION_FIELDS = {"complete": "result", "cancel": "reason", "reassign": "assignee"}


def latest(count: int) -> Body:
    return {"limit": count}


def page_at(cursor: str) -> Body:
    return {"cursor": cursor}


def searching(words: str) -> Body:
    return {"q": words}


def pausing(paused: bool) -> Body:
    return {"paused": paused}


def enabling(enabled: bool) -> Body:
    return {"enabled": enabled}


def new_project(name: str, path: str, description: str) -> Body:
    return {"name": name, "path": path, "description": description}


def new_message(body: str, thread: str | None) -> Body:
    return {"body": body, "thread": thread}


def acknowledging(ids: list[str]) -> Body:
    return {"ids": ids}


def new_brief(text: str, replaces: int) -> Body:
    return {"text": text, "base_version": replaces}


def new_task(title: str, details: str, assignee: str | None, project: str | None) -> Body:
    return {"title": title, "input": details, "assignee": assignee, "project": project}


def moving(transition: str, words: str) -> Body:
    return {_TRANSITION_FIELDS[transition]: words} if words else {}


def new_decision(title: str, body: str, project: str | None) -> Body:
    return {"title": title, "body": body, "project": project}


def verdict(id: str, allowed: bool, reason: str) -> Body:
    return {"id": id, "verdict": "allow" if allowed else "deny", "reason": reason}


# The command line. ASSUMED: every option but `--json`, `--expect`, `-d` and `--yes`.

AGENT_KINDS = ("claude-code", "antigravity", "kimi-code", "codex", "other")
MANDATES = {"8 hours": "8h", "a day": "1d", "a week": "7d", "until disabled": "never"}


class BridgeLine(Shape):
    url: Url
    token: str = Field(pattern=r"^[!-~]+$")


class Identity(Shape):
    name: Text
    key: Text


class Server(Shape):
    name: Text
    key: str = Field(pattern=r"^\w[!-~]*$")
    owner: Literal["you", "nobody", "awaited", "other"]


class AddedAgent(Shape):
    mcp_command: Loose = ""


def create_identity(name: str, contact: str) -> list[str]:
    return ["identity", "create", f"--name={name}", *([f"--contact={contact}"] if contact else [])]


def add_agent(name: str, kind: str, project: str, mandate: str) -> list[str]:
    return ["agent", "add", name, f"--kind={kind}", f"--project={project}", f"--expires={MANDATES[mandate]}", "--yes"]
