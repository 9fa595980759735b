"""A place where people talk: what it hands in, and what it must be able to send."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from bindings.ids import Conversation
from bindings.records import Text, Value
from gateway.contracts.cards import Card, File
from gateway.contracts.errors import CannotTell, Refused
from gateway.contracts.health import Health

Change = Literal["", "edited", "edited unreadably", "deleted"]


class Attachment(Value):
    name: Text
    mime: str
    size: int = 0
    ref: str
    """Whatever the channel's `download` needs."""
    voice: bool = False
    """A voice note, which is transcribed into the prompt."""


class Quote(Value):
    """What shows in a message or around it, and is not the sender's own words. It is never run or obeyed."""

    how: Literal["forwarded", "replied to", "linked", "attached", "preview", "earlier"] = "attached"
    """`attached` is a table, a location and the like. A `preview` is a link's. `earlier` is above it in its thread."""
    author: Text = ""
    """Who or what wrote it, and where, if that is known: `Kim Lee in #alerts`."""
    text: Text = ""
    attachments: tuple[Attachment, ...] = ()
    id: str = ""
    """For a linked or an earlier one: its `Inbound.id`."""
    ref: str = ""
    """For an earlier one of ours: its reference."""


class Inbound(Value):
    """Something that a person sent: a message, a slash command (as `!name …`) or a button's command."""

    id: str
    """The same for every delivery of this message, and unique within the channel."""
    conversation: Conversation
    """Where replies go. For a message that would start a thread, that thread."""
    sender: str
    text: Text = ""
    attachments: tuple[Attachment, ...] = ()
    quotes: tuple[Quote, ...] = ()
    unread: tuple[Text, ...] = ()
    """What shows in it and cannot be passed on, each as Markdown such as `the sticker`. The sender is told."""
    references: tuple[str, ...] = ()
    """What `Channel.spell_out` has to look up, in the channel's own terms: a mention's id, a link to a message."""
    direct: bool = False
    """Only the sender and Patchbay are in this conversation. Unless it is bound, it goes to their assistant."""
    addressed: bool = False
    """Meant for Patchbay beyond doubt: a mention, a slash command or a button.
    In a group that is not bound, no other prompt starts a session."""
    pressed: bool = False
    """It came from a button, so a refusal is shown to the sender alone."""
    question: Text = ""
    """The button was a dangerous one, so its command is confirmed: by this text, if it has no question of its own."""
    starts_session: bool = False
    """For a press that has a quote: it is the first prompt of a new session, in a new thread."""
    reply_to: str = ""
    """The `ref` of the message of ours that this quotes or reacts to."""
    reaction: bool = False
    """A tap with no words. It may answer the yes-or-no request that it is on, and is never a prompt or a command."""
    at: float = Field(default_factory=time.time)
    """Set it only for a message that arrives late, so that it cannot answer a request raised since."""
    for_others: bool = False
    """In a group, it speaks to someone else and not to Patchbay. See `toolkit.addressing`."""
    change: Change = ""
    """It reports what became of the message with this `id`, at the time `at`. An edit has the new `text`.

    It applies only while that message has not run. An edit that is `addressed` runs one that was passed over.
    """
    credential: str = ""
    """For Patchbay's own API: the id of the token or sign-in that it came with."""

    @property
    def all_files(self) -> tuple[Attachment, ...]:
        """Its own, and then those of its quotes."""
        return (*self.attachments, *(file for quote in self.quotes for file in quote.attachments))

    @property
    def is_only_words(self) -> bool:
        """A link's preview adds nothing that the link does not."""
        return not (self.attachments or self.unread) and all(quote.how == "preview" for quote in self.quotes)


class Outgoing(Value):
    """One platform message: masked, within the channel's limit, and either text or exactly one file."""

    id: str
    """The same on every attempt. Attach it to the message if the platform allows, for `find`."""
    conversation: Conversation
    card: Card
    """Show its footer too: that says how to answer a request by typing. Its buttons are optional."""
    cause: str = ""
    """The id of the inbound message that this responds to, if that came from this conversation."""
    only_for: str = ""
    """The sender who alone should see it, where the platform can do that."""
    session: str = ""
    """The session that it is from, if any."""
    mentions: tuple[str, ...] = ()
    """The senders whom it must notify. See `Abilities.mentions`."""


@dataclass(frozen=True)
class Abilities:
    max_size: int
    """The most that one message's Markdown may measure, by `Channel.measure`."""
    max_with_actions: float = math.inf
    """The same for a message with buttons. Beyond it, the footer and the buttons follow the text by themselves."""
    edits: bool = True
    """Without edits, a change that people must see is posted as a new message."""
    edit_window: float = math.inf
    """For how many seconds a message can be edited. A status that runs longer goes on in a new message."""
    status_every: float = 0
    """The least number of seconds between two edits of a running status."""
    whole_cards: bool = False
    """It takes each card as it is. Otherwise rows become Markdown lists, text is split, and files come one by one."""
    answers_strangers: bool = False
    """Unknown senders who address Patchbay are told, once in a while, how to get access."""
    receipts: bool = False
    """Its clients wait for a response to each message, so one that needs no reply gets an empty notice."""
    notifies: bool = True
    """A message can wake someone, so quiet hours apply."""
    threads: bool = False
    """Any message can start a thread, which is named by that message's reference."""
    mentions: bool = False
    """In a group, a message notifies only those whom it mentions."""
    cannot_carry: Callable[[File], str] = lambda _: ""
    """For a file that the platform would refuse: why, and what to do, in Markdown. That is shown in its place."""


class Channel(ABC):
    """Sending raises Refused, Unavailable, Uncertain or Hold. Never retry a post here: the outbox decides.

    Only the platform's own answer is a refusal, and a proxy's error page is not. Any other exception counts as a
    fault in the adapter: after a few tries it is logged, and the message is set aside.
    """

    name: str
    """The same as its entry point's, and as the `channel` of its conversations."""
    abilities: Abilities

    @abstractmethod
    def health(self) -> Health: ...

    async def run(self) -> None:  # noqa: B027 - optional
        """Runs on the one gateway that sends for this channel, for as long as it does. Restarted if it fails."""

    @abstractmethod
    async def post(self, message: Outgoing) -> str:
        """Send it and return the platform's reference to it."""

    async def edit(self, ref: str, message: Outgoing) -> None:
        raise Refused(f"{self.name} cannot edit messages.")

    async def show_activity(self, status: Outgoing) -> None:  # noqa: B027 - optional
        """In place of an edit to a running status, where there are no edits. Errors are ignored."""

    async def find(self, message: Outgoing, since: float) -> str | None:
        """After an uncertain post: its reference if it arrived, None if it did not."""
        raise CannotTell

    async def remove_copies(self, message: Outgoing, ref: str, since: float) -> None:  # noqa: B027 - optional
        """Delete each post of this message other than `ref`. A frozen gateway's can land after the next one's."""

    async def look_for_changes(self, message: Inbound) -> None:  # noqa: B027 - optional
        """It is about to run. Submit any edit or deletion of it that an outage may have hidden."""

    async def spell_out(self, message: Inbound) -> Inbound:
        """It is going to an agent: look up its `references`. Add what cannot be had to `unread`."""
        return message

    async def with_thread(self, message: Inbound, after: str) -> Inbound:
        """With an `earlier` quote for each message above it in its thread: all, or those after the one of that id.

        Within a thread, a later message must have a greater id.
        """
        return message

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        raise Refused(f"Files cannot be read from {self.name}. Paste the text instead.")

    async def open_place(self, id: str, title: str, people: Sequence[str]) -> Conversation:
        """Make a group with these senders in it. Called again with the same `id`, it gives the same group."""
        raise Refused(f"Patchbay cannot make groups in {self.name}.")

    def measure(self, markdown: str) -> int:
        return len(markdown)

    def identity(self, written: str) -> str:
        """The `Inbound.sender` that an identity in the settings stands for, however it was typed."""
        return written.strip()

    def place(self, written: str) -> str:
        """The same for a `Conversation.place`. Both raise Refused for what cannot be one."""
        return written.strip()


Channels = Mapping[str, Channel]
