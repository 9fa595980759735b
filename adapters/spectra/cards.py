"""How Spectra's messages and tasks look. No I/O."""

import time
from collections.abc import Sequence
from datetime import datetime

from adapters.spectra import wire
from gateway.contracts.cards import Action, Card, Document, File, Row
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.paging import capped
from gateway.toolkit.wording import dotted, duration

MAX_ROWS = 40
"""Limit (spectra): Rows shown in a list."""
LONGEST_INLINE = 3000
"""Limit (spectra, characters): A message, task or brief in chat. The whole is attached."""


def listing(rows: Sequence[Row], empty: str, footer: str = "", limit: int = MAX_ROWS) -> Card:
    return Card(rows=capped(rows, limit), footer=footer) if rows else Card(text=empty)


def argument(name: str) -> str:
    """A name, as one argument of a command."""
    return f'"{name}"' if len(name.split()) > 1 else name


def document(kind: str, name: str) -> Document:
    return Document(
        name=f"spectra/{kind}/{name.replace('/', '-')}.md", read=f"spectra document {kind} {argument(name)}"
    )


def address(channel: str) -> str:
    return channel if channel.startswith(wire.DIRECT) else f"#{channel}"


def ago(moment: datetime) -> str:
    seconds = time.time() - moment.timestamp()
    return f"{duration(seconds // 60 * 60)} ago" if seconds >= 60 else "just now"


def quoted(markdown: str) -> str:
    """Every line is inside the quote, so that nobody's words can pass for another author's or for ours."""
    return "\n".join(f"> {line}".rstrip() for line in markdown.strip().splitlines())


def fitted(card: Card, name: str) -> Card:
    """A long card's start, with the whole attached."""
    if len(card.text) <= LONGEST_INLINE:
        return card
    whole = File(name=name, mime="text/markdown", content=card.text.encode())
    return card.but(text=f"{card.text[:LONGEST_INLINE]}…\n\nThe whole is attached.", files=(whole,))


def reply_command(root: str) -> str:
    return f"spectra reply {argument(root)}"


def reply_action(root: str) -> Action:
    return Action(label="Reply…", command=reply_command(root), asks="Your reply")


def message_text(message: wire.Message, aside: str = "") -> str:
    kind = "" if message.kind in ("", "message") else code(message.kind)
    files = ", ".join(code(file.name) for file in message.attachments)
    extras = [code(message.payload, 300) if message.payload else "", f"📎 {files}" if files else ""]
    words = paragraphs(message.body, *extras)
    return f"{dotted(f'**{plain(message.author)}**', kind, aside)}\n{quoted(words)}"


def message_card(message: wire.Message, root: wire.Message | None = None) -> Card:
    where = "direct message" if message.channel.startswith(wire.DIRECT) else code(address(message.channel))
    context = f"re {plain(root.author)}: {plain(root.body, 40)}" if root and message.thread else ""
    footer = dotted("Spectra", context, f"thread {code(message.root)}")
    return fitted(Card(text=message_text(message, where), footer=footer), "message.md")


def message_row(message: wire.Message, *asides: str) -> Row:
    return Row(
        text=dotted(f"**{plain(message.author)}**: {plain(message.body, 160)}", *asides, code(message.root)),
        menu=(reply_action(message.root),),
        document=document("thread", message.root),
    )


def task_line(task: wire.Task) -> str:
    return dotted(f"{code(task.id)} {plain(task.title, 100)}", plain(task.assignee), plain(task.project))


def task_actions(task: wire.Task) -> tuple[Action, ...]:
    if task.ending or task.kind == wire.HUMAN:
        return ()
    id = argument(task.id)
    return (
        Action(label="Accept", command=f"spectra task accept {id}"),
        Action(label="Complete…", command=f"spectra task complete {id}", asks="The result"),
        Action(label="Reassign…", command=f"spectra task reassign {id}"),
        Action(label="Cancel task…", command=f"spectra task cancel {id}"),
    )


def task_card(task: wire.Task) -> Card:
    parts = {"Contract": task.contract, "Input": task.input, "Progress": task.progress, "Result": task.result}
    blocks = [f"**{name}**\n{quoted(words)}" for name, words in parts.items() if words]
    return Card(
        text="\n\n".join([dotted(task_line(task), f"**{plain(task.state)}**"), *blocks]),
        footer=f"Its thread: {code(f'!spectra thread {argument(task.thread)}')}" if task.thread else "",
        actions=task_actions(task),
    )


def has_news(task: wire.Task) -> bool:
    """A question that was answered, or a task that was cancelled, is news to nobody."""
    return task.ending in ("done", "failed") and task.kind != wire.HUMAN


def ending_line(task: wire.Task) -> str:
    mark, verb = ("✅", "finished") if task.ending == "done" else ("❌", "failed")
    return f"{mark} **{plain(task.assignee) or 'Someone'}** {verb}: {plain(task.title, 100)}"


def ending_card(task: wire.Task) -> Card:
    footer = dotted("Spectra", code(f"!spectra task {argument(task.id)}"))
    return fitted(Card(text=f"{ending_line(task)}\n{quoted(task.result)}".strip(), footer=footer), "result.md")


def summary_line(summary: wire.Summary) -> str:
    return dotted(f"{summary.agents_online} online", f"{summary.unread} unread", f"{summary.open_requests} asking")
