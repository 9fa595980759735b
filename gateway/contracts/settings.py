"""The core's settings. Each adapter brings the model of its own section."""

import dataclasses
import os
import re
import shlex
from collections.abc import Callable
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    SecretStr,
    WrapValidator,
    field_validator,
    model_validator,
)

from gateway.contracts import typed
from gateway.contracts.people import Role

BUILT_IN_AGENT = "opencode"
"""The one that needs no section."""

Url = Annotated[str, AfterValidator(typed.web_address)]
LocalPath = Annotated[Path, AfterValidator(typed.local_path)]
"""The sandbox hides what a setting of this type names from agents."""
LocalFile = Annotated[LocalPath, AfterValidator(typed.existing_file)]
Secret = Annotated[SecretStr, BeforeValidator(lambda value: value.strip() if isinstance(value, str) else value)]
"""A setting of this type is masked in every message, file and log."""
Token = Annotated[Secret, AfterValidator(typed.token)]
"""A secret that fits in an HTTP header."""
Names = Annotated[tuple[str, ...], BeforeValidator(typed.names)]


def user_folder(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or default)) / "patchbay"  # noqa: PTH111 - never raises


class Section(BaseModel):
    """A field `env: dict[str, str]` holds another program's variables.

    Their names are kept as they are written, and values that look like secrets are masked.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, written: object) -> object:
        """As an empty variable is. A key that must be given, or whose default is text, keeps its blank."""
        if not isinstance(written, dict):
            return written
        optional = [
            key
            for key, field in cls.model_fields.items()
            if not field.is_required() and not isinstance(field.default, str)
        ]
        return {key: value for key, value in written.items() if key not in optional or str(value).strip()}


class Http(Section):
    host: Annotated[str, AfterValidator(typed.host)] = Field(
        "127.0.0.1",
        description="The address to listen on. The server speaks plain HTTP, so put TLS in front of any but loopback.",
    )
    port: int = Field(8470, ge=0, le=65535, description="The port to listen on. 0 takes any free one.")
    public_url: Url | None = Field(
        None,
        description="The address at which others reach the gateway. Dashboard links, answers' links to their timeline "
        "and OpenClaw's `/mcp` use it.",
    )


class PersonSettings(Section):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str | list[str]]

    role: Annotated[Role, BeforeValidator(typed.lower)] = Field("member", description="`owner`, `member` or `viewer`.")
    quiet_hours: Annotated[tuple[time, time], BeforeValidator(typed.hours)] | None = Field(
        None, description="A span such as `22:00-7:00`, during which new messages to them wait."
    )


class Limits(Section):
    message_chars: int = Field(40_000, gt=0, description="Characters in one incoming message.")
    answer_chars: int = Field(
        5_000, ge=200, description="Characters of an answer that are shown. A longer one is also attached whole."
    )
    attachment_mb: int = Field(
        10, gt=0, description="Megabytes in one file. An API request's body may be twice that, plus one."
    )
    attachments: int = Field(5, gt=0, description="Files in one message.")
    queue: int = Field(20, gt=0, description="Prompts waiting behind a session's running turn.")
    prompts_per_minute: int = Field(120, gt=0, description="Prompts from one person in a clock minute.")


class Timing(Section):
    remind_after: float = Field(600, gt=0, description="Seconds until an open request's one reminder.")
    editor_first: float = Field(
        60, ge=0, description="Seconds that a request stays off the phone of someone who is active in an editor."
    )
    status_every: float = Field(3, gt=0, description="The fewest seconds between two changes of a status.")
    check_after_silence: float = Field(
        20, gt=0, description="Seconds between looks at a running turn's stored messages, in case an event was lost."
    )
    interrupted_after: float = Field(
        6, gt=0, description="Seconds that the agent may be idle with no ending before the turn counts as interrupted."
    )
    stop_within: float = Field(
        10, gt=0, description="Seconds after which a stopped turn ends, though the agent has not confirmed the stop."
    )
    long_wait: float = Field(
        60, gt=0, description="Seconds from which a wait for a provider is told, and a fallback model is used."
    )
    limit_retry: float = Field(
        300,
        gt=0,
        description="Seconds until a model is tried again whose limit has no known end. Each try doubles it, up to "
        "12 times as long.",
    )
    lease: float = Field(10, ge=1, description="Seconds until another gateway takes over from one that died.")
    stale_after: float = Field(
        24 * 3600,
        gt=0,
        description="A message that arrives more than this many seconds late needs a confirmation before it runs.",
    )


class Retention(Section):
    history_days: int = Field(
        90,
        gt=0,
        le=36_500,
        description="Days that a session's prompts, answers and steps are kept after its last turn.",
    )
    history_turns: int = Field(200, gt=0, description="The most turns that are kept of one session.")
    upload_days: int = Field(14, gt=0, le=3650, description="Days that a prompt's files stay on the agent's disk.")
    audit_days: int = Field(
        400, gt=0, le=10_000, description="Days that audit entries are kept, up to 200,000 of them."
    )


class RedisTls(Section):
    ca_file: LocalFile | None = Field(None, description="The certificate of the authority that signed the server's.")
    cert_file: LocalFile | None = Field(None, description="The client certificate, if the server asks for one.")
    key_file: LocalFile | None = Field(None, description="The client certificate's key.")


class Projects(Section):
    servers: dict[str, Names] = Field(
        default_factory=dict,
        description="For each of `opencode.servers`, a list of the project ids and categories whose builders run "
        "there, whatever `default_agent` is.",
    )
    orchestrator: str = Field("Orchestrator", description="The title or id of the orchestrator's session.")
    init_arguments: str = Field(
        "PROJECT_ID={id} NAME={name} BUILDER={builder} REPOS={repos}",
        description="What follows `task builder:init`. For the builder `0012-search`, `{id}` is `0012` and `{name}` is "
        "`search`. `{repos}` is joined by commas.",
    )
    cleanup_arguments: str = Field(
        "PROJECT_ID={id} NAME={name} BUILDER={builder}", description="What follows `task builder:cleanup`."
    )
    time_limit: float = Field(
        600, gt=0, description="Seconds for an operation that changes something. Reading gets 60."
    )
    setup_time_limit: float = Field(1800, gt=0, description="Seconds for a repository's `setup`.")
    check_time_limit: float = Field(900, gt=0, description="Seconds for a repository's `check`.")
    checks_at_once: int = Field(2, gt=0, description="Checks that run at the same time. The rest wait their turn.")
    rehearse: bool = Field(True, description="Try builders' branches together when idle, and tell owners what clashes.")
    check_list_every: float = Field(30, gt=0, description="Seconds between looks at the project list.")
    check_pulls_every: float = Field(60, gt=0, description="Seconds between looks at pull requests.")
    repair: Annotated[Literal["ask", "auto"], BeforeValidator(lambda value: str(value).strip().lower())] = Field(
        "ask",
        description="With `auto`, a pull request's red checks, reviews and conflicts go to its builder without `Fix`.",
    )

    @field_validator("init_arguments", "cleanup_arguments")
    @classmethod
    def _can_be_filled(cls, arguments: str) -> str:
        shlex.split(arguments)
        if unknown := set(re.findall(r"{(\w*)}", arguments)) - {"id", "name", "builder", "repos"}:
            raise ValueError(f"{{{min(unknown)}}} is not one of {{id}}, {{name}}, {{builder}} and {{repos}}")
        return arguments


class RepoSettings(Section):
    base: str = Field("", description="The branch that builders start from. Without it, the remote's default branch.")
    setup: str = Field("", description="A shell command that runs once in each new worktree, such as `npm ci`.")
    check: str = Field(
        "", description="A shell command that runs after each turn that changed the repository, such as `npm test`."
    )


def _with_dotted_names(tables: dict[str, Any], start: str = "") -> dict[str, object]:
    """TOML reads `[repos.next.js]` as a table inside another."""
    flat: dict[str, object] = {}
    for name, table in tables.items():
        inner = {key: it for key, it in table.items() if isinstance(it, dict)} if isinstance(table, dict) else {}
        if not inner or len(inner) < len(table):
            flat[start + name] = {key: it for key, it in table.items() if key not in inner} if inner else table
        flat |= _with_dotted_names(inner, f"{start}{name}.")
    return flat


_DOTTED = BeforeValidator(lambda tables: _with_dotted_names(tables) if isinstance(tables, dict) else tables)


class Assistant(Section):
    enabled: bool = Field(
        True, description="With `false`, a direct message gets a coding session at the workspace root."
    )
    model: str = Field(
        "",
        description="One of those that `!model` lists. Without it, the agent's default.",
    )
    search: bool = Field(
        False, description="Lets it search the web without asking. With OpenCode, its queries go to Exa."
    )
    compact_at: int = Field(
        50_000,
        gt=0,
        description="After a turn that used this many tokens of context, the session is summarised, unseen.",
    )


Dollars = Annotated[float, BeforeValidator(lambda value: str(value).strip(" $")), Field(ge=0)]


class Budget(Section):
    turn: Dollars = Field(20, description="US dollars for one prompt, at which it pauses and asks. 0 is no cap.")
    project: Dollars = Field(0, description="US dollars for all that a project's builders ever spend. 0 is no cap.")
    day: Dollars = Field(0, description="US dollars for all sessions, until midnight in `timezone`. 0 is no cap.")
    unpriced_input: Dollars = Field(
        3,
        description="US dollars that a million input tokens count as, for a model with no price. Cached ones count "
        "a tenth of that.",
    )
    unpriced_output: Dollars = Field(
        15, description="The same for a million output tokens. Set both to 0 if such models cost you nothing."
    )


class ScheduleSettings(Section):
    when: str = Field(description="A time such as `weekdays 9:00`, or a cron expression.")
    run: str = Field("!digest", description="A prompt, or a command that an assistant may use.")
    person: Annotated[str, BeforeValidator(typed.lower)] = Field(
        "", description="Whose rights it runs with. Without it, the first owner's."
    )
    to: str = Field(
        "",
        description="A conversation, such as `slack/C0123`. Without it, where that person last wrote to Patchbay "
        "alone, or else anywhere.",
    )


class Transcription(Section):
    url: Url = Field(
        description="An OpenAI-compatible API, up to and including `/v1`. A local server keeps the audio on your "
        "machine."
    )
    api_key: Token | None = Field(None, description="Sent as a bearer token.")
    model: str = Field("whisper-1", description="The service's name for the model.")


class Voice(Section):
    model: str = Field(
        "openai/whisper-base",
        description="A Whisper model's name on Hugging Face, or the full path of a folder that holds one.",
    )
    language: Annotated[str, BeforeValidator(typed.lower)] = Field(
        "", description="The code of the language that is spoken, such as `de`. Without it, each note's is detected."
    )
    minutes: int = Field(5, gt=0, le=60, description="Minutes in one voice note.")

    @field_validator("model")
    @classmethod
    def _is_a_name_or_a_folder(cls, model: str) -> str:
        if model.startswith(("/", "~", "$")):
            return str(typed.local_path(model))
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model):
            raise ValueError("write a name such as openai/whisper-base, or the full path of a folder")
        return model

    @field_validator("language")
    @classmethod
    def _is_a_code(cls, language: str) -> str:
        if not re.fullmatch(r"([a-z]{2,3})?", language):
            raise ValueError("write a language's code, such as en or de")
        return language


class OpenClaw(Section):
    config: LocalPath | None = Field(
        None,
        description="OpenClaw's configuration, whose bindings the gateway then keeps right. Without it, only "
        "`patchbay openclaw sync` edits `~/.openclaw/openclaw.json`.",
    )


@dataclasses.dataclass(frozen=True)
class Protected:
    """What the sandbox keeps from agents. It is gathered from all sections when the settings are read."""

    paths: tuple[Path, ...] = ()
    secrets: frozenset[str] = dataclasses.field(default=frozenset(), repr=False)
    code: tuple[Path, ...] = ()
    """What the gateway runs outside the sandbox, and so no agent may change."""
    has_chat: Callable[[], bool] = bool
    """Asked only when it matters, since it loads the adapters' guides."""


class Settings(Section):
    workspace: str = Field(
        "", description="The folder where sessions start, as the agent sees it. The first run asks for it."
    )
    default_agent: Annotated[str, AfterValidator(lambda name: typed.spelled(name) or BUILT_IN_AGENT)] = Field(
        BUILT_IN_AGENT,
        description="The agent of new sessions, builders, assistants and the orchestrator: `opencode`, or the NAME of "
        "an `[acp.NAME]`.",
    )
    state_dir: LocalPath = Field(
        default_factory=lambda: user_folder("XDG_STATE_HOME", "~/.local/state"),
        description="Holds one gateway's private Redis, API token and logs. Without it, `patchbay` under "
        "`$XDG_STATE_HOME` (`~/.local/state`).",
    )
    timezone: Annotated[ZoneInfo, WrapValidator(typed.zone)] | None = Field(
        None,
        description="The zone of days, schedules and quiet hours, such as `Pacific/Auckland`. Without it, the "
        "machine's.",
    )
    redis_url: Annotated[Secret, AfterValidator(typed.redis_address)] | None = Field(
        None, description="`redis://`, `rediss://` or `unix://`. Without it, Patchbay runs a private Redis."
    )
    redis_tls: RedisTls = Field(RedisTls(), description="Files for a `rediss://` address.")
    retention: Retention = Field(Retention(), description="How long records are kept.")
    http: Http = Field(Http(), description="The server for the API, webhooks and probes.")
    people: dict[str, PersonSettings] = Field(
        default_factory=dict,
        description="Who may use Patchbay. Every further key names a channel, and holds the person's id there or a "
        'list of ids, as in `slack = "U012ABCDEF"`.',
    )
    limits: Limits = Field(
        Limits(), description="A message over a limit is refused at once, and the reply names the limit."
    )
    timing: Timing = Field(Timing(), description="How long Patchbay waits before it reminds, looks again or gives up.")
    projects: Projects = Field(Projects(), description="The orchestrator and builders.")
    repos: Annotated[dict[str, RepoSettings], _DOTTED] = Field(
        default_factory=dict, description="For `repos/NAME` in the workspace. What is set with `!repo` overrules it."
    )
    assistant: Assistant = Field(Assistant(), description="The session that answers direct messages.")
    budget: Budget = Field(Budget(), description="Spending caps. Those set with `!budget` overrule them.")
    schedules: dict[str, ScheduleSettings] = Field(
        default_factory=dict, description="Prompts and commands that run at set times."
    )
    voice: Voice | None = Field(None, description="Turns voice notes into prompts with Whisper, on this machine.")
    transcription: Transcription | None = Field(
        None, description="A service that turns voice notes into prompts. It is not used while there is `[voice]`."
    )
    openclaw: OpenClaw = Field(OpenClaw(), description="Keeping OpenClaw beside Patchbay.")

    _protected: Protected = PrivateAttr(Protected())

    @property
    def protected(self) -> Protected:
        return self._protected

    def protecting(self, protected: Protected) -> Self:
        copy = self.model_copy()
        copy._protected = protected
        return copy
