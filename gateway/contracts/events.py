"""What an agent reports while it works. Events are hints: they can be lost or repeated.

`session` is the agent's id of the top session, also for what a sub-agent does.
"""

from dataclasses import dataclass
from typing import Literal

from bindings.records import Text, Value
from gateway.contracts.requests import Ask, Decision


class Step(Value):
    """One use of a tool."""

    id: str
    kind: Literal["command", "edit", "read", "search", "delegate", "other"]
    target: Text
    """The command, path, pattern or task."""
    state: Literal["running", "done", "failed"]
    exit_code: int | None = None
    output: Text = ""
    """The end of a command's output, or a tool's error."""


class Tokens(Value):
    """What one model call used."""

    input: int = 0
    output: int = 0
    """Reasoning included."""
    cached: int = 0
    """Input that was read from the provider's cache, beside `input`."""


@dataclass(frozen=True, slots=True)
class Connected:
    """The stream is open. Anything may have been missed before this."""


@dataclass(frozen=True, slots=True)
class SessionEvent:
    session: str


@dataclass(frozen=True, slots=True)
class Busy(SessionEvent):
    pass


@dataclass(frozen=True, slots=True)
class Idle(SessionEvent):
    pass


@dataclass(frozen=True, slots=True)
class Stepped(SessionEvent):
    step: Step


@dataclass(frozen=True, slots=True)
class Planned(SessionEvent):
    done: int
    total: int
    current: str


@dataclass(frozen=True, slots=True)
class Spent(SessionEvent):
    """A model call has ended, and the work goes on."""

    call: str
    dollars: float
    unpriced: Tokens | None = None
    """If the agent has no price for the model."""


@dataclass(frozen=True, slots=True)
class Retrying(SessionEvent):
    attempt: int
    cause: str
    at: float = 0
    """When the agent will try again, in seconds since the epoch. With it, the core looks for a `Snapshot.limit`."""


@dataclass(frozen=True, slots=True)
class Failed(SessionEvent):
    """Not for a limit, which is read from the snapshot: this can end the turn before that shows it."""

    error: str
    """Markdown: the cause and what to do."""


@dataclass(frozen=True, slots=True)
class Asked(SessionEvent):
    ask: Ask


@dataclass(frozen=True, slots=True)
class Settled(SessionEvent):
    """A request was answered, by us or in the agent's own interface."""

    ask_id: str
    decision: Decision


Event = Connected | SessionEvent
