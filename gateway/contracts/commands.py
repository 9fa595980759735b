"""A command, declared once for every channel."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from bindings.ids import Conversation, derive_id
from bindings.store import Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Inbound
from gateway.contracts.people import Person, Role
from gateway.contracts.requests import Ask, Decision, Question

_VERSIONED = "version-"


class Pause(Exception):
    """The command waits for a person. It is run again from its start when they have answered."""

    def __init__(self, ask: Ask) -> None:
        self.ask = ask


@dataclass(frozen=True)
class Call:
    id: str
    """The same if the command is run again after a crash. Derive other ids from it."""
    person: Person
    message: Inbound
    text: str
    """All that follows the command's name, as typed."""
    tx: Transaction
    """Committed together with the reply, and dropped if the command raises."""
    by_agent: bool = False
    """An agent called it as a tool, so the person has agreed to nothing yet."""
    replies: Mapping[str, Decision] = field(default_factory=dict)
    occasion: str = ""
    """Markdown: the schedule that runs it, when nobody has just asked."""

    @property
    def conversation(self) -> Conversation:
        return self.message.conversation

    def confirm(self, what: str, *, implied: bool = False, version: str = "") -> None:
        """Go on only once a person has agreed to exactly this Markdown. Call it before changing anything.

        With `implied`, having typed the command is that agreement. `version` stands for what the text only sums up,
        such as a commit or a long list. If either changes before the answer, the person is told so and asked again.
        """
        if self.by_agent or self.message.question or not implied:
            id = _VERSIONED + derive_id(what, version) if version else derive_id(what)
            if version and any(earlier.startswith(_VERSIONED) for earlier in self.replies):
                what = f"That changed after you were asked, so nothing was done.\n\n{what}"
            self._reply_to(Ask(id=id, kind="confirmation", title=what))

    def ask(self, question: Question) -> tuple[str, ...]:
        """The chosen labels or the free text. Call it before changing anything."""
        return self._reply_to(Ask(id=derive_id(question.text), kind="question", questions=(question,))).answers[0]

    def _reply_to(self, ask: Ask) -> Decision:
        if ask.id not in self.replies:
            raise Pause(ask)
        return self.replies[ask.id]


@dataclass(frozen=True)
class Command:
    name: str
    """One word, or up to three for a subcommand such as `builder start`."""
    summary: str
    run: Callable[[Call], Awaitable[Card | None]]
    """Returns the reply. The text of a PatchbayError that it raises is shown instead."""
    usage: str = ""
    role: Role = "owner"
    slow: bool = False
    """It may take long, so later messages in the conversation do not wait for it."""
    prompts: bool = False
    """It queues a prompt, so the turn is its response."""
    aliases: tuple[str, ...] = ()
    tool: bool = False
    """Assistants may call it. It must then change nothing before `Call.confirm`."""
    confirms: bool = False
    """Like a tool, it changes nothing before `Call.confirm`, so a dangerous button needs no other question."""
    reads: bool = False
    """It changes nothing, whatever words follow it. A view, and a tool that a viewer may call, need not say so."""
    view: str = ""
    """The title under which editors keep showing its card, such as `Builders` or `Spectra: Tasks`. It only reads."""
    hidden: bool = False
    """It only reads, for an editor's documents and rows, and `!help` leaves it out."""
    selection: str = ""
    """The title under which editors offer it for a selection. See `toolkit.editing.read_selection`."""
    takes_files: bool = False
    """It uses its message's files, as one that `prompts` does. Otherwise the reply says that they were not used."""

    @property
    def only_reads(self) -> bool:
        return self.reads or bool(self.view) or (self.tool and self.role == "viewer")

    @property
    def is_safe_to_try(self) -> bool:
        """Whether it can be run outside the inbox, since it reads or else pauses."""
        return self.tool or self.hidden or bool(self.view)
