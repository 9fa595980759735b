"""What people see, in no channel's format."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from bindings.records import Text, Value

Kind = Literal["notice", "status", "prompt", "request", "answer", "error"]
State = Literal["", "idle", "working", "asking", "done", "failed", "warning"]


class Action(Value):
    """A button. Pressing it sends `command` as if the person had typed it, so it grants nothing by itself."""

    label: Text
    command: str
    """Without the leading `!`."""
    style: Literal["default", "primary", "danger"] = "default"
    """In an editor or the dashboard, the command of a `danger` button is confirmed first: see `NewMessage.question`."""
    asks: str = ""
    """If set, the channel first asks for text under this caption, and appends it to the command after a space."""


class File(Value):
    name: Text
    mime: str
    content: bytes


class Remark(Value):
    """A comment on a line of a document."""

    line: int
    """Counted from 1."""
    author: Text
    text: Text


class Document(Value):
    """Something that an editor can open. Chat shows only its row. Commands are without the leading `!`."""

    name: Text
    """A path, whose ending picks the language."""
    read: str = ""
    """A `hidden` command whose card has the content as its one file. None for a file that was deleted."""
    before: str | None = None
    """The same for the old side, which makes it a diff. Empty for a file that is new."""
    patch: str = ""
    """A `hidden` command whose card has the difference as its one file, for `git apply`. Without it, the sides are
    compared."""
    save: str = ""
    """If it can be edited: the command to which a line break and the new content are added."""
    review: str = ""
    """If it takes comments: the command to which those of all documents with the same `review` are added, as one
    text that `toolkit.editing.read_review` reads."""
    remarks: tuple[Remark, ...] = ()
    session: str = ""
    """The session whose work it is. What is asked about it in an editor goes there."""
    whose: Text = ""
    """What that session is called, for the title of a tab."""


class Row(Value):
    text: Text
    """Markdown, on one line."""
    rows: tuple["Row", ...] = ()
    actions: tuple[Action, ...] = ()
    state: State = ""
    """For an icon. The text must make sense without it."""
    document: Document | None = None
    more: str = ""
    """A command that only reads, whose rows an editor shows beneath this one when it is unfolded."""
    menu: tuple[Action, ...] = ()
    """Actions that only an editor offers, since chat would show every row's buttons in one heap.
    The dashboard offers them too, and keeps those that are `primary` in sight."""
    session: str = ""
    """The session that an editor opens from this row."""


class Draft(Value):
    """A prompt that did not run. Sending `text` again in the same conversation asks for the same thing."""

    text: Text
    """Whole, and not Markdown. It starts with its command if one queued it, such as `!to 14`."""
    files: tuple[Text, ...] = ()
    """The names of those that came with it, which must be attached again."""
    later: bool = False
    """An earlier one was dropped with it. They come back in any order, and only the earliest belongs in the box."""


class Card(Value):
    text: Text = ""
    """Markdown."""
    kind: Kind = "notice"
    rows: tuple[Row, ...] = ()
    footer: Text = ""
    """One line of small print, in Markdown."""
    actions: tuple[Action, ...] = ()
    files: tuple[File, ...] = ()
    shell: Text = ""
    """A command line that the text tells the person to run themselves. An editor offers to put it in a terminal."""
    live: bool = False
    """A status that is still running, or a request that is still open: an edit will follow."""
    news: bool = False
    """A status that people must see, even where that takes a new message."""
    kept_current: bool = False
    """It is edited to stay true. Where it cannot be, a change to it is worth no new message."""
    draft: Draft | None = None
    """For a client to put back where it was typed. Only the conversation that it came from gets it."""


def row_lines(rows: Iterable[Row], depth: int = 0) -> Iterator[str]:
    """As a Markdown list."""
    for row in rows:
        yield f"{'  ' * depth}- {row.text}"
        yield from row_lines(row.rows, depth + 1)


def unexplained(card: Card, actions: Iterable[Action]) -> list[Action]:
    """Those that the card does not itself say how to type. `!inbox CODE` stands for every row's button.
    A numbered label, such as `2 allow`, and one that the footer quotes stand for their own."""
    explained = [words.split() for words in re.findall(r"`!([a-z][^`A-Z\[]*+)[^`]*+`", card.text + card.footer)]
    return [
        each
        for each in actions
        if f"`{each.label.lower()}`" not in card.text or not each.label[:1].isdigit()
        if f"“{each.label.lower()}”" not in card.footer
        if not any(_stands_for(words, each.command.split()) for words in explained)
    ]


def _stands_for(typed: list[str], command: list[str]) -> bool:
    """A person names the session where a button has the ids of a session and its turn."""
    has_ids = len(command) == 2 and re.fullmatch(r"[0-9a-f]{20}\.[0-9a-f]{20}", command[1])
    return typed[0] == command[0] if has_ids else command[: len(typed)] == typed
