"""Something that does coding work in sessions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Literal

from bindings.records import Text, Value
from bindings.sessions import Session, SessionSummary
from gateway.contracts.cards import File
from gateway.contracts.errors import Refused
from gateway.contracts.events import Event, Step, Tokens
from gateway.contracts.health import Health
from gateway.contracts.login import Login
from gateway.contracts.requests import Ask, Decision
from gateway.contracts.workspace import Workspace


class Prompt(Value):
    id: str
    at: float
    """With `id`, the same on every attempt, so that the agent's ids can be derived from them."""
    text: Text = ""
    kind: Literal["text", "command", "compact", "outside"] = "text"
    """For `command`, the text is `name arguments`. An `outside` prompt was given in the agent's own interface."""
    by_owner: bool = False
    """For an agent that only owners may prompt, since members can write wherever an owner has bound a session."""


class FileChange(Value):
    path: Text
    added: int = 0
    removed: int = 0


class Limit(Value):
    """A provider will not serve a model for now: a rate limit, a used-up quota, no credit.

    The core tells people, stops the agent if that is waiting, and goes on when a model is free: it sends the same
    session a prompt with a new id, which says to continue. `session.model` is then the model to use, which may be a
    fallback. The core adds up what the snapshots of a turn's prompts report.
    """

    cause: Text
    """The provider's own words, on one line. It is not Markdown."""
    ends_at: float = 0
    """In seconds since the epoch, or 0 if that is not known."""
    model: str = ""
    """As `models` names it. Without it, the one that the prompt was sent with."""
    is_pinned: bool = False
    """It is a sub-agent's own model, which `session.model` does not replace. The turn can then only wait."""
    handover: Text = ""
    """For the model that goes on: what it cannot see in the session, such as how to pick up a sub-agent's work."""


class Snapshot(Value):
    """The truth about one prompt, from what the agent has stored. It covers nothing from before that prompt."""

    state: Literal["absent", "working", "answered", "failed", "stopped", "denied", "unfinished"]
    """`absent`: the prompt never arrived. `denied`: a refused request ended the work.
    `unfinished`: the agent is idle, yet there is no ending.
    An absent prompt is sent again if `send` never returned, or the agent `tells_repeats`. Else it is interrupted."""
    answer: Text = ""
    error: Text = ""
    """Markdown: the cause and what to do."""
    limit: Limit | None = None
    """With `working`: the agent waits for it to end, and does nothing else, so a stop would cut no work short.
    With `failed`: the agent gave up on it. Its words about that belong in `error`, and not in `answer`.
    Emit no Failed event for it."""
    is_taken_over: bool = False
    """With `working`: the work was cut off, and goes on because somebody prompted in the agent's own interface."""
    after_stop: Text = ""
    """Markdown: what people should know about work that was stopped, such as that it could not be called off."""
    asks: tuple[Ask, ...] = ()
    steps: tuple[Step, ...] = ()
    changes: tuple[FileChange, ...] = ()
    caveat: Text = ""
    """Markdown, for the footer: why `changes` may not be all."""
    remark: Text = ""
    """Markdown, for the footer: what the agent could not do for this prompt."""
    cost: float = 0
    """In US dollars, sub-agents included."""
    calls: tuple[tuple[str, float], ...] = ()
    """While it is working: what each model call so far cost, by the ids that Spent uses."""
    unpriced: tuple[tuple[str, Tokens], ...] = ()
    """The model calls that the agent has no price for, by the same ids. Patchbay estimates their cost."""
    context: int = 0
    """How many tokens the last model call took."""
    cursor: str = ""


class Said(Value):
    """One message of a session's transcript."""

    by_agent: bool
    at: float
    text: Text = ""
    steps: tuple[Step, ...] = ()


class Choice(Value):
    name: str
    description: Text = ""
    for_owners: bool = False
    """Choosing it may loosen what the agent asks about."""


class Agent(ABC):
    """Every call may raise Refused or Unavailable. Anything else fails the turn, and its work is stopped."""

    name: str
    """That of its adapter's section, so that `default_agent` and `--with` can choose it."""
    label: str
    """What people call it."""
    only_through: str = ""
    """The command that starts its sessions, if no other can. It is then no default, and `--with` does not take it."""
    lists_sessions: bool = True
    """If not, a session that `sessions` leaves out does not count as lost."""
    reports_cost: bool = True
    """In dollars or in tokens. If not, `!cost` and `!budget` say that its work is not counted."""
    workspace: Workspace | None = None
    """The way to the disk that it works on. Without one, its builders are made on this machine."""
    login: Login | None = None
    """The way for an owner to log it in without a terminal."""
    tells_repeats: bool = False
    """It would not run a prompt twice, so one that it took and has forgotten may be sent again."""
    fallback: Sequence[str] = ()
    """The models that stand in, in this order, for one that is at a limit."""

    @abstractmethod
    def health(self) -> Health: ...

    @abstractmethod
    async def watch(self, emit: Callable[[Event], None]) -> None:
        """Report events until cancelled, reconnecting as needed, with Connected first on each connection."""

    @abstractmethod
    async def create(self, session: Session, *, again: bool) -> str:
        """Create the session and return its id. With `again`, an earlier attempt may have done it already."""

    @abstractmethod
    async def send(self, session: Session, prompt: Prompt, files: Sequence[File]) -> None:
        """Start the work without waiting for it to end."""

    @abstractmethod
    async def inspect(self, session: Session, prompt: Prompt) -> Snapshot: ...

    @abstractmethod
    async def stop(self, session: Session) -> None: ...

    async def answer(self, session: Session, ask: Ask, decision: Decision) -> None:
        """Raises Gone if the request is no longer open."""
        raise Refused(f"{self.label} takes no answers.")

    async def steer(self, session: Session, prompt: Prompt) -> None:
        """Add to the work in progress. Repeating it must not add it twice. Raises Gone if that work has ended."""
        raise Refused(f"{self.label} cannot be steered. Use `!stop`, then send a new prompt.")

    def accept(self, file: File) -> File:
        """The file as `send` can take it. Raises Refused if it cannot.

        Where files are saved on the agent's disk, it is offered only small ones, and a refusal leaves it the path.
        With no disk, it is offered every file, and a refusal stops the prompt.
        """
        raise Refused(f"{self.label} takes no files. Paste the text instead.")

    async def check_folder(self, folder: str) -> str:
        """The folder's full path on the agent's side. Raises Refused if it is not there."""
        return folder

    async def sessions(self, since: float = 0, folder: str = "") -> list[SessionSummary]:
        """Top sessions that changed since then, in one folder or all, whoever started them, the latest first."""
        return []

    async def join(self, session: Session) -> str:
        """The cursor from which to follow a session: before its running turn if any, else its end."""
        return ""

    async def outside_prompt(self, session: Session) -> Prompt | None:
        """The first prompt after the session's cursor that Patchbay did not send."""
        return None

    async def has_tools(self, session: Session) -> bool:
        """Whether what `give_tools` did still holds."""
        return False

    async def give_tools(self, session: Session, gateway_url: str, token: str) -> None:
        """Connect an assistant's session, which has a folder to itself, to the gateway's `/mcp`."""
        raise Refused(f"{self.label} cannot be an assistant. An owner can set `[assistant] enabled = false`.")

    async def transcript(self, session: Session) -> list[Said]:
        """All of it, the oldest first, without the model's reasoning."""
        return []

    async def models(self, folder: str) -> list[Choice]:
        return []

    async def default_model(self, session: Session) -> str:
        """The one that its next prompt would get if `session.model` were empty, if that can be told.

        It is asked only while some model is at a limit. After a fallback, the core asks for it again by this name.
        An agent that cannot tell must go back to its default by itself when `session.model` is empty again.
        """
        return ""

    async def modes(self, folder: str) -> list[Choice]:
        return []

    async def commands(self, folder: str) -> list[Choice]:
        return []

    async def warnings(self, folder: str) -> list[str]:
        """What an owner should know about how the agent is set up, in Markdown, each with its fix."""
        return []
