"""Cards as Block Kit."""

import re
from collections.abc import Sequence
from typing import Literal

from adapters.slack.api import Json
from adapters.slack.markup import all_to_mrkdwn, escape, to_mrkdwn, to_plain, without_pings
from gateway.contracts.cards import Action, Card
from gateway.toolkit.markdown import shorten
from gateway.toolkit.splitting import split

FORM = "form"
"""The id of the modal that asks for an action's text, and of its one field."""
Dialect = Literal["markdown", "mrkdwn", "plain"]
"""Only a message that the Web API posts takes Markdown. `plain` is for when Slack has refused that."""

_SECTION = re.compile(r".{1,2999}(?:\n|\Z)|.{1,3000}", re.DOTALL)
_LONGEST_SECTION, _BUTTONS_PER_BLOCK, _MOST_MENTIONS = 3000, 25, 10


def render(card: Card, dialect: Dialect = "markdown", mentions: Sequence[str] = ()) -> Json:
    """The content of a post or an edit."""
    if dialect == "plain":
        blocks = [*_plain(card.text), *_plain(card.footer)]
    else:
        blocks = [*(_markdown if dialect == "markdown" else sections)(card.text), *small_print(card.footer)]
    notification = escape(shorten(to_plain((card.text.strip() or card.footer)[:1000]), 200)) or "…"
    if called := " ".join(f"<@{member}>" for member in mentions[:_MOST_MENTIONS]):
        blocks, notification = [*blocks, _section(called)], f"{called} {notification}"
    return {"text": notification, "blocks": [*blocks, *buttons(card.actions)]}


def form(caption: str, context: str) -> Json:
    return modal("Patchbay", [text_field(FORM, caption)], FORM, context)


def modal(title: str, blocks: list[Json], id: str = "", context: str = "") -> Json:
    """Without an `id`, it can only be closed."""
    sending = {"callback_id": id, "private_metadata": context, "submit": plain_text("Send")} if id else {}
    return {"type": "modal", "title": plain_text(title), "blocks": blocks, **sending}


def text_field(id: str, caption: str) -> Json:
    field = {"type": "plain_text_input", "action_id": id, "multiline": True, "focus_on_load": True}
    return {"type": "input", "block_id": id, "label": plain_text(caption), "element": field}


def caption_of(button: Json) -> str:
    """The `Action.asks` of a pressed button."""
    return str(button["action_id"]).partition(":")[2]


def sections(markdown: str) -> list[Json]:
    parts = split(markdown, _LONGEST_SECTION, lambda part: max(len(part), len(all_to_mrkdwn(part))))
    return [_section(text) for text in map(all_to_mrkdwn, parts) if text.strip()]


def small_print(markdown: str) -> list[Json]:
    return [{"type": "context", "elements": [_mrkdwn(to_mrkdwn(markdown))]}] if markdown.strip() else []


def _markdown(markdown: str) -> list[Json]:
    return [{"type": "markdown", "text": without_pings(markdown)}] if markdown.strip() else []


def _plain(markdown: str) -> list[Json]:
    parts = _SECTION.findall(without_pings(markdown))
    return [{"type": "section", "text": plain_text(part)} for part in parts if part.strip()]


def _section(mrkdwn: str) -> Json:
    return {"type": "section", "text": _mrkdwn(mrkdwn)}


def _mrkdwn(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def buttons(actions: Sequence[Action]) -> list[Json]:
    every = [_button(position, action) for position, action in enumerate(actions)]
    starts = range(0, len(every), _BUTTONS_PER_BLOCK)
    return [{"type": "actions", "elements": every[start : start + _BUTTONS_PER_BLOCK]} for start in starts]


def _button(position: int, action: Action) -> Json:
    return {
        "type": "button",
        "action_id": f"{position}:{shorten(action.asks, 200)}",
        "text": plain_text(shorten(action.label, 75) or "…"),
        "value": action.command,
        **({} if action.style == "default" else {"style": action.style}),
    }


def plain_text(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}
