"""Giving a prompt that did not run back to whoever wrote it."""

from collections.abc import Sequence

from gateway.contracts.cards import Card, Draft, File
from gateway.contracts.channel import Inbound
from gateway.toolkit.markdown import code, fence, paragraphs

LONGEST_SHOWN = 3000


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
