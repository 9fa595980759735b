"""The bodies of `/api/v1`, and how a local client finds it. `gateway.web.api` lists the routes."""

from typing import Literal

from pydantic import Field

from bindings.records import Text, Value
from gateway.contracts.cards import Action, Card, File
from gateway.contracts.people import Role

ADDRESS_FILE = "gateway.url"
"""In `state_dir`, while a gateway runs there (or after one was killed): its base URL."""
TOKEN_FILE = "token"
"""In `state_dir`: the owner's token."""
CONVERSATION_NAME = r"[A-Za-z0-9_.-]{1,80}"


class Problem(Value):
    """The body of every refusal, which is a 4xx or a 503."""

    error: str
    """Markdown: the cause and what to do."""


class Diagnostic(Value):
    severity: Literal["error", "warning"]
    line: int
    message: Text


class EditorContext(Value):
    """What the person is looking at. The gateway cuts it to size."""

    workspace: Text = ""
    file: Text = ""
    language: Text = ""
    selection: Text = ""
    first_line: int = 0
    last_line: int = 0
    diagnostics: tuple[Diagnostic, ...] = ()


class NewMessage(Value):
    id: str = Field(min_length=1, max_length=200)
    text: Text = ""
    """A prompt, or a command as `!name …`."""
    files: tuple[File, ...] = ()
    pressed: bool = False
    question: Text = Field("", max_length=1000)
    """For a `danger` button, such as `Delete? Note 3`. The gateway then asks once before it acts, so a client must
    not. It asks this, unless the command has a question of its own."""
    reply_to: str = Field("", max_length=200)
    """The `id` of a message that this replies to. A reply to a builder's goes to that builder."""
    context: EditorContext | None = None
    """Added to the prompt, if the message leads to one."""


class Accepted(Value):
    cause: str
    """The `cause` of the messages that respond to it."""


class MessageEvent(Value):
    """A new message, or, when its `id` was seen before, that message's new content.

    Each NewMessage gets exactly one last response: a card with its `cause` whose kind is `answer`, `error` or
    `notice`. Where there is nothing to say, as when an answer settles a request, that is an empty notice.
    """

    id: str
    conversation: str
    card: Card
    cause: str = ""
    session: str = ""
    """The session that it is from, which need not be the conversation's own."""


class ConversationState(Value):
    person: str
    folder: str
    """Where a prompt would run."""
    title: Text = ""
    """Of the bound session, if there is one."""
    cursor: str
    """The `Last-Event-ID` from which to follow."""
    live: tuple[MessageEvent, ...] = ()
    """Running statuses and open requests."""
    missed: tuple[MessageEvent, ...] = ()
    """Endings and notices that no client was connected for."""


class CommandInfo(Value):
    name: str
    usage: str
    summary: str
    selection: str = ""
    """The title under which an editor offers it for a selection."""


class View(Value):
    title: str
    """Those that start alike, as `Spectra: Tasks` and `Spectra: Agents` do, belong together."""
    command: str


class Opening(Value):
    """A session, as a row names it, or else a folder, as the editor sees it."""

    session: str = Field("", max_length=200)
    folder: Text = Field("", max_length=4096)


class Opened(Value):
    conversation: str
    folder: str
    """Where the agent sees the folder that was opened."""


class LoggingIn(Value):
    agent: str = ""
    """If not the default one."""
    method: str
    answers: dict[str, Text] = Field(default_factory=dict)
    """By the names of the method's questions."""
    secret: Text = Field("", repr=False, max_length=16_384)
    """The key to begin with, or the code to finish with."""


class Entry(Value):
    id: str
    author: str = ""
    """Of a prompt."""
    card: Card
    cause: str = ""
    """As in its MessageEvent, if this conversation had one."""
    speaker: Text = ""
    """The builder that it is from, if that is not the conversation's own session."""
    reply_to: str = ""
    """With a `speaker`: what a NewMessage for that builder has as its `reply_to`."""


class Transcript(Value):
    title: Text
    folder: str
    elsewhere: tuple[str, ...]
    """The other channels that follow this session."""
    entries: tuple[Entry, ...]


class TimelineTurn(Value):
    id: str
    author: str
    at: float
    prompt: Text
    """Plain text."""
    step_count: int
    steps: str
    """The command whose card has a row for each."""
    card: Card
    """Its ending, or else its status."""


class Timeline(Value):
    title: Text
    folder: str
    cost: float
    """Of all its ended turns, in dollars."""
    changes: str
    """The command whose card lists the changed files, if it has a folder."""
    checks: str = ""
    """The command whose card has its checks' results. That is empty if no repository has a check."""
    pulls: str = ""
    """For an owner: the command whose card has a builder's pull requests."""
    agent: Text = ""
    """Markdown. Empty unless there is a choice of agents."""
    actions: tuple[Action, ...] = ()
    has_earlier: bool
    turns: tuple[TimelineTurn, ...]
    """The oldest first."""


class Passage(Value):
    text: Text
    inline: bool = False
    """It is a row's text or a footer, and so has no blocks."""


class Markdown(Value):
    passages: tuple[Passage, ...]


class Markup(Value):
    """An element, or with no `tag` plain text. There are no images, and links are only to the web or to mail."""

    tag: str = ""
    """As in HTML."""
    text: Text = ""
    detail: Text = ""
    """A link's address, a code block's language or a list's first number."""
    children: tuple["Markup", ...] = ()


class WholeRequest(Value):
    id: str
    session: str
    title: Text
    """Of the session, if it has one."""
    at: float
    card: Card


class OpenRequest(Value):
    id: str
    cause: str
    """The message that raised it, if it belongs to a command."""
    text: Text
    """One line of Markdown."""
    actions: tuple[Action, ...]
    quiet: bool
    """It is posted nowhere, so it should interrupt nobody."""


class Overview(Value):
    """All that goes on in the sessions which the person may see."""

    person: str
    role: Role
    working: int
    requests: tuple[OpenRequest, ...]
    """Those that the person may answer, the oldest first."""


class ViewsEvent(Value):
    commands: tuple[str, ...]
    """What these commands and their subcommands show has changed."""
