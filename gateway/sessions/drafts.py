"""Giving a prompt that did not run back to whoever wrote it."""

from collections.abc import Sequence

from gateway.app.core import Core
from gateway.contracts.cards import Card, Draft, File
from gateway.contracts.channel import Inbound
from gateway.sessions.turn import Turn
from gateway.toolkit.commands import parse_command
from gateway.toolkit.markdown import code, fence, paragraphs

LONGEST_SHOWN = 3000


async def given_back(core: Core, turn: Turn, card: Card) -> Card:
    """The card that says why it did not run, for the conversation that it came from. Call it while it is queued."""
    return with_draft(card, await draft_of_turn(core, turn))


async def draft_of_turn(core: Core, turn: Turn) -> Draft:
    message, prompt = await core.queue.message_of(turn), turn.prompt
    if message and parse_command(message.text):
        return draft_of(message)
    text = {"command": f"!{prompt.text}", "compact": "!compact"}.get(prompt.kind, prompt.text)
    files = message.attachments if message else await core.queue.files(turn)
    return Draft(text=text, files=tuple(file.name for file in files))


def draft_of(message: Inbound) -> Draft:
    return Draft(text=message.text, files=tuple(attachment.name for attachment in message.attachments))


def with_draft(card: Card, draft: Draft) -> Card:
    return with_drafts(card, [draft]).but(draft=draft)


def with_drafts(card: Card, drafts: Sequence[Draft]) -> Card:
    """For people to read."""
    is_long = sum(len(draft.text) for draft in drafts) > LONGEST_SHOWN
    blocks, files = [card.text], card.files
    for draft in drafts:
        blocks.append(fence(draft.text) if draft.text.strip() and not is_long else "")
        blocks.append(f"Sent with {', '.join(code(name, 255) for name in draft.files)}." if draft.files else "")
    if is_long:
        blocks.append("The text is attached.")
        content = "\n\n---\n\n".join(draft.text for draft in drafts).encode()
        files = (*files, File(name="prompt.txt", mime="text/plain", content=content))
    return card.but(text=paragraphs(*blocks), files=files)
