"""One prompt and all that follows from it, and the rule for when it has ended."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from bindings.ids import Conversation, derive_id
from bindings.records import Guarded, Record, Text, Value
from bindings.store import Transaction
from gateway.contracts.agent import Limit, Prompt, Snapshot
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call
from gateway.contracts.people import Role
from gateway.state.outbox import Envelope
from gateway.toolkit.markdown import paragraphs

MAX_SENDS = 3
LOOK_AGAIN_IN_DOUBT = 0.5
HANDLE = re.compile(r"([0-9a-f]{20})\.(\S+)")
"""How a button names a session and its turn."""
_GO_ON = "The model's provider cut you off with a usage limit. Continue from where you were, and repeat no work."
_ANSWER = "The model's provider cut you off with a usage limit before you could answer. This was the prompt:"


class Wait(Value):
    """A limit that a turn has met, and has not got past yet."""

    limit: Limit
    since: float
    until: float = 0
    """When a model will be free. It is 0 if one was free at once."""
    is_a_guess: bool = False
    next_model: str = ""
    """The one that will be free then, if there are several."""
    is_halted: bool = False
    """The agent was seen to have stopped."""
    is_told: bool = False
    """In a message of its own."""


class Sequel(Value):
    """The prompt with which a turn went on after a limit."""

    id: str
    at: float
    handover: Text = ""
    restates: bool = False
    """No work had been done, and some agents forget a prompt that got no reply."""


class Turn(Guarded):
    session: str
    author: str
    person: str = Field(default_factory=lambda fields: fields["author"])
    """The author's id."""
    by_owner: bool = False
    prompt: Prompt
    origin: Conversation | None = None
    """None for a prompt given in the agent's own interface."""
    cause: str = ""
    files: int = 0
    context: Text = ""
    """What an editor or a chat adds for the agent. People are shown only the prompt."""
    has_thread: bool = False
    """Its context has what was said in its thread, which is owed again if it never runs."""
    notes: tuple[str, ...] = ()
    """The ids of those that go with it, fixed when it is first sent."""
    trace: str = ""
    occasion: str = ""
    """Markdown: the schedule that it comes from."""
    unseen: bool = False
    """Housekeeping, which shows nowhere."""
    steers: bool = False
    """It joins the running turn if there still is one, and otherwise runs by itself."""
    hurried: bool = False
    """It was queued, and then sent now. If it cannot join the running turn, it is next."""
    parked_by: str = ""
    """The unfinished turn that it followed. It does not run until a person says how to go on."""
    state: Literal["queued", "sending", "running"] = "queued"
    """While `sending`, the prompt may or may not have arrived."""
    sends: int = 0
    started_at: float = 0
    places: tuple[Conversation, ...] = ()
    """Where it has been shown."""
    model: str = ""
    """What its latest prompt asked for."""
    fallback: str = ""
    """The model that stands in for its session's own."""
    wait: Wait | None = None
    sequel: Sequel | None = None
    """With one, `state` and `sends` are about that."""
    stalls: int = 0
    """The limits that it has met since it last got any work done."""
    notice: int = 0
    """Which message tells of its wait."""

    @field_validator("prompt")
    @classmethod
    def _with_its_authors_rank(cls, prompt: Prompt, info: ValidationInfo) -> Prompt:
        return prompt.but(by_owner=info.data.get("by_owner", False))

    @property
    def id(self) -> str:
        return self.prompt.id

    @property
    def told(self) -> Prompt:
        return self.prompt.but(text=paragraphs(self.prompt.text, self.context)) if self.context else self.prompt

    @property
    def latest(self) -> Prompt:
        """The one that the agent works on."""
        if not (sequel := self.sequel):
            return self.prompt
        if self.prompt.kind == "compact":
            return self.prompt.but(id=sequel.id, at=sequel.at)
        text = paragraphs(_ANSWER, self.told.text) if self.is_restated else paragraphs(_GO_ON, sequel.handover)
        return self.prompt.but(id=sequel.id, at=sequel.at, text=text, kind="text")

    @property
    def is_restated(self) -> bool:
        return bool(self.sequel and self.sequel.restates and self.prompt.kind == "text")

    @property
    def has_arrived(self) -> bool:
        """The agent is known to have had its own prompt."""
        return self.state == "running" or bool(self.sequel)

    @property
    def role(self) -> Role:
        """The one that it was sent with."""
        return "owner" if self.by_owner else "member"

    @property
    def handle(self) -> str:
        """How a button names it."""
        return f"{self.session}.{self.id}"

    def envelope(self, what: Literal["status", "ending", "afterword", "backlog"], place: Conversation) -> Envelope:
        cause = self.cause if place == self.origin else ""
        return Envelope(id=derive_id(self.id, what, place.key), conversation=place, cause=cause, session=self.session)


@dataclass(frozen=True)
class Cause:
    """What a prompt is queued for, and where it is answered."""

    id: str
    """The same if the step is done again. The turn's derives from it."""
    tx: Transaction
    conversation: Conversation
    occasion: str = ""
    message: Inbound | None = None
    """If the author wrote one. It brings its files, and an edit or a stop can still reach it."""
    is_agreed_since: bool = False
    """It was confirmed or fell due after it was written, so a stop from in between is not about it."""

    @classmethod
    def of(cls, call: Call) -> "Cause":
        is_agreed_since = bool(call.replies or call.occasion)
        return cls(call.id, call.tx, call.conversation, call.occasion, call.message, is_agreed_since)


class Stop(Record):
    by: str
    dropped: int = 0
    cap: str = ""
    """The kind of spending cap, if it was one."""
    withdrawn: bool = False
    """Its message was deleted or changed before the agent had it."""
    error: Text = ""
    """Markdown: why the turn cannot go on, if it is Patchbay that stops it."""


class Ending(Value):
    kind: Literal["answered", "failed", "stopped", "interrupted"]
    detail: Text = ""
    """Markdown: the error, or how it was stopped."""


DENIED = Ending(kind="stopped", detail="The agent stopped after the refusal.")


class Next(Enum):
    WAIT = auto()
    DOUBT = auto()
    """The agent is idle with no ending in sight. That is normal for a moment, so look again soon."""
    SEND = auto()
    ABORT = auto()
    LIMIT = auto()
    """A provider's limit holds the work up."""


def is_held_up(turn: Turn, snapshot: Snapshot, *, long_from: float) -> bool:
    """By a limit. The agent is left to sit out one that ends before `long_from`."""
    if snapshot.state == "answered":
        return False
    if turn.wait or not (limit := snapshot.limit):
        return bool(turn.wait)
    if snapshot.state == "failed":
        return turn.prompt.kind != "outside"
    return snapshot.state == "working" and not snapshot.asks and not 0 < limit.ends_at < long_from


def judge(
    turn: Turn, snapshot: Snapshot, *, error: str, stopping: bool, doubted_enough: bool, tells_repeats: bool = False
) -> Ending | Next:
    """What the agent's stored messages mean for the turn. `error` is the last one that its events reported."""
    match snapshot.state:
        case "working":
            return Next.ABORT if stopping else Next.WAIT
        case "answered":
            return Ending(kind="answered")
        case "failed" if not stopping:
            return Ending(kind="failed", detail=snapshot.error)
        case "denied" if not stopping:
            return DENIED
        case "stopped":
            return Ending(kind="stopped", detail=snapshot.after_stop)
        case "failed" | "denied":
            return Ending(kind="stopped")

    if error and not stopping:
        return Ending(kind="failed", detail=error)
    never_arrived = snapshot.state == "absent" and turn.prompt.kind != "outside"
    if not doubted_enough and not (never_arrived and turn.state == "sending" and turn.prompt.kind == "text"):
        return Next.DOUBT
    if stopping:
        return Ending(kind="stopped")
    if never_arrived and (turn.state == "sending" or (tells_repeats and turn.sends < MAX_SENDS)):
        return Next.SEND
    return Ending(kind="interrupted")


def turn_id(call_id: str) -> str:
    return derive_id(call_id, "turn")
