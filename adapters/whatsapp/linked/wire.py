"""What the gateway and the child say to each other, a line of JSON at a time."""

import secrets
from typing import Literal

from pydantic import Field

from bindings.ids import derive_id
from bindings.records import Record, Text, Value
from gateway.contracts.cards import File
from gateway.contracts.channel import Attachment, Inbound
from gateway.contracts.errors import Refused, Unavailable, Uncertain

LONGEST_LINE = 256 * 2**20
_ERRORS = {error.__name__: error for error in (Refused, Unavailable, Uncertain)}


class Call(Value):
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    do: Literal["send", "edit", "download", "list_groups", "create_group", "invite_link", "pair"]
    chat: str = ""
    """An address, or a phone identity to look up."""
    text: Text = ""
    ref: str = ""
    file: File | None = None
    people: tuple[str, ...] = ()
    max_bytes: int = 0
    cause: str = ""
    """The `Inbound.id` that it responds to."""
    may_quote: bool = False
    typing: bool | None = None
    """Whether the chat should then show that we are typing. None leaves that as it is."""


class Group(Value):
    address: str
    name: Text
    ours: bool
    """The linked account made it."""
    members: frozenset[str]


class Reply(Value):
    id: str = ""
    text: Text = ""
    content: bytes = b""
    groups: tuple[Group, ...] = ()
    error: str = ""
    """The name of the error, whose words are then in `text`."""

    def result(self) -> "Reply":
        if self.error:
            raise _ERRORS[self.error](self.text)
        return self


Ending = Literal["logged out", "replaced", "banned", "outdated", "failed"]


class Report(Value):
    what: Literal["code", "connected", "caught up", "disconnected", "spooled", "stranger"] | Ending
    detail: Text = ""
    seconds: float = 0


class Output(Value):
    reply: Reply | None = None
    report: Report | None = None


class SpooledMessage(Record):
    """A message in the spool."""

    inbound: Inbound
    from_me: bool = False
    fingerprint: str = ""
    quoted: Text = ""
    quoted_files: tuple[Attachment, ...] = ()
    quoted_unread: tuple[Text, ...] = ()
    quoted_author: str = ""
    quotes_another: bool = False
    """If it quotes a message, that is neither the sender's own nor surely Patchbay's."""
    album: str = ""
    """For an album's parts: the `Inbound.id` of the one that announces it."""
    album_size: int = 0
    absorbed: tuple[str, ...] = ()
    """For a whole album: the spool's other files that it was made of."""
    is_placeholder: bool = False
    """It stands for a message that could not be had, which may still come under the same id."""


def fingerprint(text: str, file_size: int) -> str:
    """Tells the echo of a message whose id we do not have yet. A picture's has no name."""
    return derive_id(text, str(file_size or ""))
