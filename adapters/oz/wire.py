"""What Oz sends and takes, as far as we use it. None of it has met the real service or binary.

Each part says where its shapes come from. Fields that we do not name are ignored.
"""

from datetime import datetime
from typing import Any

from bindings.records import Text, Value

# As in `warp-platform-sdk`, against whose models the tests check them. Warp may add to any list of values.

NOT_STARTED = ("QUEUED", "PENDING", "CLAIMED")
ACTIVE = (*NOT_STARTED, "INPROGRESS")
ENDED = ("SUCCEEDED", "FAILED", "BLOCKED", "ERROR", "CANCELLED")
# A follow-up joins the first prompt, goes to the live session, starts the run again, or waits until it can be taken.
QUEUED_PROMPT, LIVE, HANDOFF, HELD = "queued_prompt", "live_session", "handoff_execution", "queue_pending"


def has_ended(state: str, finished_at: datetime | None) -> bool:
    """For a state that is new to us, the time tells: an active run has none."""
    return state in ENDED or (state not in ACTIVE and finished_at is not None)


class AgentConfig(Value):
    environment_id: str | None = None
    model_id: str | None = None
    skill_spec: str | None = None
    """`owner/repo:PATH`."""


class Launch(Value):
    prompt: str
    title: str
    config: AgentConfig
    metadata: dict[str, str]
    skill: str | None = None
    """`owner/repo:NAME` or `owner/repo:PATH`."""


class Launched(Value):
    run_id: str


class FollowUp(Value):
    message: str


class FollowedUp(Value):
    outcome: str


class StatusMessage(Value):
    message: Text
    error_code: str | None = None
    retryable: bool | None = None
    debug_agent_active: bool | None = None


class Usage(Value):
    compute_cost_usd: float | None = None
    inference_cost_usd: float | None = None
    platform_cost_usd: float | None = None


class ArtifactData(Value):
    url: str | None = None


class Artifact(Value):
    artifact_type: str
    data: ArtifactData | None = None


class Run(Value):
    run_id: str
    title: Text
    state: Text
    updated_at: datetime
    finished_at: datetime | None = None
    session_link: str | None = None
    status_message: StatusMessage | None = None
    artifacts: tuple[Artifact, ...] | None = None
    request_usage: Usage | None = None
    is_run_type_cancellable: bool | None = None
    metadata: dict[str, str] | None = None
    debug_agent_available: bool | None = None

    @property
    def is_active(self) -> bool:
        return not has_ended(self.state, self.finished_at)

    @property
    def dollars(self) -> float:
        return float(sum(cost or 0 for _, cost in self.request_usage or ()))

    @property
    def pulls(self) -> tuple[str, ...]:
        pulls = (each.data for each in self.artifacts or () if each.artifact_type == "PULL_REQUEST")
        return tuple(pull.url for pull in pulls if pull and pull.url)


class PageInfo(Value):
    has_next_page: bool | None = None
    next_cursor: str | None = None


class Runs(Value):
    runs: tuple[Run, ...]
    page_info: PageInfo | None = None

    @property
    def next_cursor(self) -> str | None:
        page = self.page_info or PageInfo()
        return None if page.has_next_page is False else page.next_cursor or None


class NewSchedule(Value):
    name: str
    cron_schedule: str
    prompt: str
    enabled: bool
    agent_config: AgentConfig


class Schedule(Value):
    id: str
    name: Text
    cron_schedule: str
    enabled: bool
    prompt: Text
    last_spawn_error: Text | None = None


class Schedules(Value):
    schedules: tuple[Schedule, ...]


class Repository(Value):
    owner: str
    repo: str


class EnvironmentConfig(Value):
    name: Text | None = None
    github_repos: tuple[Repository, ...] | None = None


class Environment(Value):
    uid: str
    config: EnvironmentConfig
    setup_failed: bool

    @property
    def name(self) -> str:
        return self.config.name or self.uid

    @property
    def repositories(self) -> list[str]:
        return [f"{each.owner}/{each.repo}" for each in self.config.github_repos or ()]


class Environments(Value):
    environments: tuple[Environment, ...]


class Model(Value):
    id: str
    display_name: Text
    disable_reason: Text | None = None


class Models(Value):
    default_model_id: str
    models: tuple[Model, ...]


class Block(Value):
    type: str
    text: Text = ""


class Message(Value):
    role: str
    content: tuple[Block, ...]

    @property
    def text(self) -> str:
        return "\n\n".join(block.text for block in self.content if block.type == "text").strip()


class ConversationStep(Value):
    messages: tuple[Message, ...]
    steps: tuple["ConversationStep", ...]
    """Delegated work, whose words count only if the step has none of its own. Its prompts are not a person's."""

    @property
    def spoken(self) -> list[Message]:
        if any(message.role == "assistant" and message.text for message in self.messages):
            return list(self.messages)
        return [*self.messages, *(message for step in self.steps for message in step.spoken if message.role != "user")]


class Conversation(Value):
    steps: tuple[ConversationStep, ...]
    """Assumed: the oldest first, and a follow-up only adds to the end."""

    @property
    def messages(self) -> list[Message]:
        return [message for step in self.steps for message in step.spoken]


# From Warp's API reference. The SDK has no model for it.


class Problem(Value):
    type: str
    """An address whose last segment is the error's code."""


# What the CLI prints, from the source of Warp's client.


class Todo(Value):
    title: Text


class FileRead(Value):
    path: Text


class Line(Value):
    """One line of `oz agent run`. Assumed: results come in the order of their calls, since neither has an id."""

    type: str
    text: Text = ""
    event_type: str = ""
    conversation_id: str | None = None
    tool: str = ""
    command: Text = ""
    files: list[FileRead] | None = None
    file_paths: tuple[Text, ...] = ()
    query: Text = ""
    queries: tuple[Text, ...] = ()
    patterns: tuple[Text, ...] = ()
    name: Text = ""
    status: str = ""
    exit_code: int | None = None
    output: Text = ""
    diff: Text = ""
    """Assumed: a unified diff."""
    error: Text = ""
    todo_list: tuple[Todo, ...] = ()
    completed_todos: tuple[Todo, ...] = ()
    artifact_type: str = ""
    url: str = ""


class Profile(Value):
    id: str
    name: Text


UNSYNCED = "Unsynced"
"""Listed in place of a profile's id while it has none."""


class McpServer(Value):
    uuid: str
    name: Text


class Integration(Value):
    provider: Text
    status: Text


SIGNED_OUT = r"not logged in"
OUT_OF_CREDITS = r"insufficient.credits|out of (?:\w+ )?credits|no (?:\w+ )?credits"  # assumed
EMPTY_LISTING = r"No [\w ]+ found\."


def body(shape: Value) -> dict[str, Any]:
    return shape.model_dump(exclude_none=True)
