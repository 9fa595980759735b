"""Cards as the Cloud API's messages, within its limits."""

from collections.abc import Sequence

from adapters.whatsapp.channel import text_of
from adapters.whatsapp.cloud.graph import Json
from adapters.whatsapp.markup import to_whatsapp, units
from gateway.contracts.cards import Action, Card, File
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, shorten

MAX_TEXT, MAX_INTERACTIVE = 4096, 1024
"""Limit (whatsapp, characters): One message on the Cloud API. A longer text is split.
Limit (whatsapp, characters): The same, with buttons."""
MAX_BUTTONS, BUTTON_TITLE = 3, 20
"""Limit (whatsapp): Buttons on the Cloud API. More become a list."""
MAX_ROWS, ROW_TITLE, ROW_DESCRIPTION = 10, 24, 72
"""Limit (whatsapp): Rows in that list. Further options are typed."""
MAX_COMMAND = 190
"""A row's id takes 200 characters, with its position."""

_MEDIA = {"image/jpeg": ("image", 5), "image/png": ("image", 5), "video/mp4": ("video", 16)}
_DOCUMENT = ("document", 100)
"""The kind of message, and its limit in megabytes."""
_INSTEAD = {"image": "a PNG or JPEG", "video": "an MP4", "audio": "an MP4"}
_ELSEWHERE = "or get it with `!file` in another channel."
_DOCUMENTS = ("application/pdf", "application/msword", "application/vnd.ms-", "application/vnd.openxmlformats-")


def of_card(card: Card) -> Json:
    tappable = _tappable(card.actions)
    text = text_of(card, [action for action in card.actions if action not in tappable])
    if tappable and units(text) <= MAX_INTERACTIVE:
        body = {"text": "Choose:" if text == "…" else text}
        return {"type": "interactive", "interactive": {"body": body, **_controls(tappable)}}
    # The last is the Markdown itself, which the core has made sure will fit.
    forms = (text_of(card, card.actions), text_of(card), f"{card.text}\n\n{card.footer}".strip())
    text = next((form for form in forms if units(form) <= MAX_TEXT), forms[-1])
    return {"type": "text", "text": {"body": text, "preview_url": False}}


def command_in(control_id: str) -> str:
    return control_id.partition(":")[2]


def cannot_carry(file: File) -> str:
    kind, megabytes = _MEDIA.get(file.mime, _DOCUMENT)
    if len(file.content) > megabytes * 2**20:
        limit = f"WhatsApp's {megabytes} MB limit for {kind}s"
        return f"{code(file.name)} is over {limit}. Ask for a smaller one, {_ELSEWHERE}"
    if not _has_its_own_type(file) and b"\0" in file.content:
        instead = _INSTEAD.get(file.mime.partition("/")[0], "its content as text, a PDF or an Office file")
        return f"WhatsApp does not take files such as {code(file.name)}. Ask for {instead}, {_ELSEWHERE}"
    return ""


def as_uploadable(file: File) -> File:
    """Meta takes few types, so a diff, Markdown or any other text goes as plain text."""
    if reason := cannot_carry(file):
        raise Refused(reason)
    return file if _has_its_own_type(file) else file.but(mime="text/plain")


def of_file(file: File, media_id: str, caption: str) -> Json:
    kind, _ = _MEDIA.get(file.mime, _DOCUMENT)
    name = {"filename": file.name} if kind == "document" else {}
    return {"type": kind, kind: {"id": media_id, **name, **({"caption": to_whatsapp(caption)} if caption else {})}}


def of_template(name: str, language: str) -> Json:
    return {"type": "template", "template": {"name": name, "language": {"code": language}}}


def _has_its_own_type(file: File) -> bool:
    return file.mime in _MEDIA or file.mime.startswith(_DOCUMENTS)


def _tappable(actions: Sequence[Action]) -> list[Action]:
    """WhatsApp cannot ask for text after a tap. Of too many, those that stand out are kept, such as Done."""
    fitting = [action for action in actions if not action.asks and units(action.command) <= MAX_COMMAND]
    kept = sorted(fitting, key=lambda action: action.style == "default")[:MAX_ROWS]
    return [action for action in fitting if action in kept][:MAX_ROWS]


def _controls(actions: Sequence[Action]) -> Json:
    ids = [f"{position}:{action.command}" for position, action in enumerate(actions)]
    labels = [" ".join(action.label.split()) or "…" for action in actions]
    if len(set(labels)) == len(labels) <= MAX_BUTTONS and max(map(units, labels)) <= BUTTON_TITLE:
        replies = [{"id": id, "title": label} for id, label in zip(ids, labels, strict=True)]
        return {"type": "button", "action": {"buttons": [{"type": "reply", "reply": reply} for reply in replies]}}
    return {"type": "list", "action": {"button": "Choose", "sections": [{"rows": list(map(_row, ids, labels))}]}}


def _row(id: str, label: str) -> Json:
    in_full = {"description": _within(label, ROW_DESCRIPTION)} if units(label) > ROW_TITLE else {}
    return {"id": id, "title": _within(label, ROW_TITLE), **in_full}


def _within(label: str, limit: int) -> str:
    return next(short for length in range(limit, 0, -1) if units(short := shorten(label, length)) <= limit)
