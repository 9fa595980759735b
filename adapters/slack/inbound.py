"""Slack's payloads as Inbound messages."""

import json
import re

from adapters.slack.api import Json
from adapters.slack.blocks import FORM
from adapters.slack.markup import as_typed
from bindings.ids import Conversation
from gateway.contracts.channel import Attachment, Inbound
from gateway.toolkit.addressing import speaks_to_someone

NAME = "slack"

_WRITTEN_BY_PEOPLE = {None, "file_share", "me_message", "thread_broadcast"}
_SLACKBOT = "USLACKBOT"
_MENTION = re.compile(r"<(?:@|!(?:subteam\^|here|channel|everyone))[^<>]*>")


def conversation(place: str, thread: str = "") -> Conversation:
    return Conversation(channel=NAME, place=place, thread=thread)


def is_direct(place: str) -> bool:
    return place.startswith("D")


def thread_of(message: Json) -> str:
    """The thread that it replies in. A root that has replies names itself as `thread_ts`, and is in none."""
    thread: str = message.get("thread_ts", "")
    return "" if thread == message.get("ts") else thread


def from_message(message: Json, place: str, bot_user: str, *, late: bool) -> Inbound | None:
    """The same for a `message` event, an `app_mention` and an item of history. None unless a person wrote it."""
    sender = message.get("user")
    if sender in (None, bot_user, _SLACKBOT) or message.get("bot_id"):
        return None
    if message.get("subtype") not in _WRITTEN_BY_PEOPLE:
        return None
    text, mentions = re.subn(rf"<@{bot_user}(\|[^>]*)?>[:,]?[^\S\n]*", "", message.get("text") or "")
    inbound = Inbound(
        id=f"{place}:{message['ts']}",
        conversation=_replied_in(place, message["ts"], thread_of(message)),
        sender=sender,
        text=as_typed(text).strip(),
        attachments=tuple(map(_attachment, message.get("files") or ())),
        direct=is_direct(place),
        addressed=mentions > 0,
        for_others=not (mentions or is_direct(place)) and speaks_to_someone(text.replace("&gt;", ">"), _MENTION),
    )
    return inbound.but(at=float(message["ts"])) if late else inbound


def from_event(event: Json, bot_user: str, *, late: bool) -> Inbound | None:
    """A new message, or a change to one."""
    place, subtype = event["channel"], event.get("subtype")
    if subtype == "message_deleted":
        message = event.get("previous_message") or {}
        return None if message.get("bot_id") else deletion(place, event["deleted_ts"], thread_of(message))
    if subtype == "message_changed":
        return change_in(event.get("message") or {}, place, bot_user)
    if event.get("edited"):  # an edit that adds a mention comes as an `app_mention` too
        return change_in(event, place, bot_user)
    return from_message(event, place, bot_user, late=late)


def change_in(message: Json, place: str, bot_user: str) -> Inbound | None:
    """What has become of a message, given as it is now. A link's preview or a new reply is no change."""
    if message.get("subtype") == "tombstone":  # all that is left of a thread's root
        return deletion(place, message["ts"], "")
    inbound = from_message(message, place, bot_user, late=True) if message.get("edited") else None
    return inbound and inbound.but(change="edited", at=float(message["edited"]["ts"]), attachments=())


def deletion(place: str, ts: str, thread: str) -> Inbound:
    return Inbound(id=f"{place}:{ts}", conversation=_replied_in(place, ts, thread), sender="", change="deleted")


def from_slash_command(body: Json) -> Inbound:
    words = as_typed(body.get("text", "")).strip().removeprefix("!")
    return _command(f"slash:{body['trigger_id']}", conversation(body["channel_id"]), body["user_id"], words or "help")


def from_press(body: Json) -> Inbound:
    button, sender = body["actions"][0], body["user"]["id"]
    # A press on an ephemeral message comes without the message.
    thread = thread_of(body["message"]) if "message" in body else body["container"].get("thread_ts", "")
    where = conversation(body["channel"]["id"], thread)
    return _command(f"press:{sender}:{button['action_ts']}", where, sender, button["value"]).but(pressed=True)


def form_context(press: Inbound) -> str:
    """What a form must carry from the press that opens it to `from_form`."""
    return json.dumps([press.conversation.key, press.text.removeprefix("!")], ensure_ascii=False)


def from_form(body: Json) -> Inbound:
    view = body["view"]
    key, command = json.loads(view["private_metadata"])
    words = f"{command} {view['state']['values'][FORM][FORM]['value'] or ''}".strip()
    return _command(f"form:{view['id']}", Conversation.from_key(key), body["user"]["id"], words).but(pressed=True)


def _replied_in(place: str, ts: str, thread: str) -> Conversation:
    return conversation(place, thread or ("" if is_direct(place) else ts))


def _command(id: str, where: Conversation, sender: str, words: str) -> Inbound:
    direct = is_direct(where.place)
    return Inbound(id=id, conversation=where, sender=sender, text=f"!{words}", direct=direct, addressed=True)


def _attachment(file: Json) -> Attachment:
    return Attachment(
        name=file.get("name") or "file",
        mime=file.get("mimetype") or "application/octet-stream",
        size=file.get("size") or 0,
        ref=file.get("url_private_download") or file.get("url_private") or "",
        voice=file.get("subtype") == "slack_audio" or (file.get("mimetype") or "").startswith("audio/"),
    )
