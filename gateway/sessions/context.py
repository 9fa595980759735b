"""The `[CONTEXT]` block. It is kept beside its message, so that a command or a bare `yes` still reads as one."""

from bindings.store import DAY, Store, Transaction
from gateway.contracts.api import EditorContext
from gateway.contracts.channel import Inbound
from gateway.state.whereabouts import API_CHANNEL
from gateway.toolkit.markdown import fence, shorten
from gateway.toolkit.wording import count

LONGEST_SELECTION = 4000
"""Limit (vscode, characters): A selection in the `[CONTEXT]` block. You are told if it was cut."""
LONGEST_LINE = 300
MAX_DIAGNOSTICS = 10
"""Limit (vscode): Problems in that block."""
_START, _END = "[CONTEXT]", "[/CONTEXT]"


def context_block(context: EditorContext) -> str:
    lines = [f"Workspace: {shorten(context.workspace, LONGEST_LINE)}"] if context.workspace else []
    if context.file:
        language = f" ({shorten(context.language, 40)})" if context.language else ""
        lines.append(f"File: {shorten(context.file, LONGEST_LINE)}{language}")
    if context.selection.strip():
        cut = ", cut short" if len(context.selection) > LONGEST_SELECTION else ""
        lines.append(f"Selection (lines {context.first_line}-{context.last_line}{cut}):")
        lines.append(fence(context.selection[:LONGEST_SELECTION]))
    if found := sorted(context.diagnostics, key=lambda each: (each.severity, each.line)):
        errors = sum(each.severity == "error" for each in found)
        lines.append(f"Diagnostics: {count(errors, 'error')}, {count(len(found) - errors, 'warning')}")
        for each in found[:MAX_DIAGNOSTICS]:
            lines.append(f"- {each.severity.capitalize()} L{each.line}: {shorten(each.message, LONGEST_LINE)}")
    return "\n".join([_START, *lines, _END]) if lines else ""


def keep_context(tx: Transaction, message_id: str, context: EditorContext) -> None:
    tx.put(f"context:{message_id}", context_block(context), DAY)
    if len(context.selection) > LONGEST_SELECTION:
        tx.put(f"context-cut:{message_id}", "1", DAY)


async def context_of(store: Store, message: Inbound | None) -> tuple[str, list[str]]:
    """The block, and what the sender must be told that it lacks."""
    if not message or message.conversation.channel != API_CHANNEL:
        return "", []
    block, is_cut = await store.redis.mget(f"context:{message.id}", f"context-cut:{message.id}")
    return block or "", [f"the end of your selection (the limit is {LONGEST_SELECTION:,} characters)"] * bool(is_cut)
