"""Giving a prompt that did not run back to whoever wrote it."""

from gateway.commands.registry import parse_command
from gateway.contracts.cards import Card, Draft, File
from gateway.contracts.channel import Inbound
from gateway.core import Core
from gateway.toolkit.markdown import code, fence, paragraphs
from gateway.turns.turn import Turn

LONGEST_SHOWN = 3000


async def given_back(core: Core, turn: Turn, card: Card) -> Card:
    """The card that says why it did not run, for the conversation that it came from. Call it while it is queued."""
    message, prompt = await core.queue.message_of(turn), turn.prompt
    if message and parse_command(message.text):
        return with_draft(card, draft_of(message))
    text = {"command": f"!{prompt.text}", "compact": "!compact"}.get(prompt.kind, prompt.text)
    files = message.attachments if message else await core.queue.files(turn)
    return with_draft(card, Draft(text=text, files=tuple(file.name for file in files)))


def draft_of(message: Inbound) -> Draft:
    return Draft(text=message.text, files=tuple(attachment.name for attachment in message.attachments))


def with_draft(card: Card, draft: Draft) -> Card:
    words, files = fence(draft.text) if draft.text.strip() else "", card.files
    if len(draft.text) > LONGEST_SHOWN:
        words = "Its text is attached."
        files = (*files, File(name="prompt.txt", mime="text/plain", content=draft.text.encode()))
    names = f"It came with {', '.join(code(name, 255) for name in draft.files)}." if draft.files else ""
    return card.but(text=paragraphs(card.text, words, names), files=files, draft=draft)
