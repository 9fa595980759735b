"""Slack's payloads as Inbound messages."""

import json
import re

from adapters.slack.api import Json
from adapters.slack.blocks import FORM
from adapters.slack.content import Reader, links_in
from bindings.ids import Conversation
from bindings.store import DAY
from gateway.contracts.channel import Inbound
from gateway.toolkit.addressing import speaks_to_someone

NAME = "slack"

_WRITTEN_BY_PEOPLE = {None, "file_share", "me_message", "thread_broadcast"}
_SLACK_ITSELF = ("USLACKBOT", "USLACK")
_THUMBS = {"+1": "👍", "thumbsup": "👍", "-1": "👎", "thumbsdown": "👎", "white_check_mark": "✅", "x": "❌"}
_OUR_BUTTON = re.compile(r"\d+:")
_MENTION = re.compile(r"<(?:@|!(?:subteam\^|here|channel|everyone))[^<>]*>")


def conversation(place: str, thread: str = "") -> Conversation:
    return Conversation(channel=NAME, place=place, thread=thread)


def is_direct(place: str) -> bool:
    return place.startswith("D")


def thread_of(message: Json) -> str:
    """The thread that it replies in. A root that has replies names itself as `thread_ts`, and is in none."""
    thread: str = message.get("thread_ts", "")
    return "" if thread == message.get("ts") else thread


def without_mention(markup: str, bot_user: str) -> tuple[str, int]:
    return re.subn(rf"<@{bot_user}(\|[^>]*)?>[:,]?[^\S\n]*", "", markup)


def from_message(message: Json, place: str, bot_user: str, *, late: bool) -> Inbound | None:
    """The same for a `message` event, an `app_mention` and an item of history."""
    sender, thread = message.get("user"), thread_of(message)
    id, where = f"{place}:{message['ts']}", _replied_in(place, message["ts"], thread)
    if sender == bot_user:
        return None
    if sender in (None, *_SLACK_ITSELF) or message.get("bot_id") or message.get("subtype") not in _WRITTEN_BY_PEOPLE:
        # It prompts nothing, and only says that its thread has news.
        return Inbound(id=id, conversation=where, sender="app", for_others=True) if thread else None
    reader = Reader()
    text, mentions = without_mention(reader.own_words(message), bot_user)
    reader.note_links(words := reader.typed(text, message.get("blocks")))
    files, quotes = reader.files(message), tuple(reader.beside_the_words(message))
    inbound = Inbound(
        id=id,
        conversation=where,
        sender=message["user"],
        text=words,
        attachments=files,
        quotes=quotes,
        unread=tuple(reader.unread),
        references=tuple(reader.references),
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
    is_edited = message.get("edited") and not message.get("bot_id")
    inbound = from_message(message, place, bot_user, late=True) if is_edited else None
    return inbound and inbound.but(change="edited", at=float(message["edited"]["ts"]))


def gained_a_mention(event: Json, change: Inbound, bot_user: str) -> bool:
    """By this edit, and young enough for the inbox to know whether it has been seen before."""
    before = event.get("previous_message")
    if not (before and change.change == "edited" and change.addressed):
        return False
    return not without_mention(before.get("text") or "", bot_user)[1] and change.at - float(before["ts"]) < 7 * DAY


def deletion(place: str, ts: str, thread: str) -> Inbound:
    return Inbound(id=f"{place}:{ts}", conversation=_replied_in(place, ts, thread), sender="", change="deleted")


def from_slash_command(body: Json) -> Inbound:
    reader = Reader()
    reader.note_links(words := reader.typed(body.get("text", "")).removeprefix("!"))
    command = _command(
        f"slash:{body['trigger_id']}", conversation(body["channel_id"]), body["user_id"], words or "help"
    )
    return command.but(references=tuple(reader.references))


def from_stop_button(event: Json) -> Inbound:
    """Slack's own, beside its status line."""
    where = conversation(event["channel"], event.get("thread_ts", ""))
    return _command(f"stop:{event['user']}:{event['event_ts']}", where, event["user"], "stop").but(pressed=True)


def thumb_in(event: Json, bot_user: str) -> str:
    """The yes or no that a reaction to a message of ours stands for, if any."""
    is_on_ours = event.get("item_user") == bot_user and event["item"].get("type") == "message"
    return _THUMBS.get(event["reaction"].partition("::")[0], "") if is_on_ours else ""


def from_reaction(event: Json, thumb: str, thread: str) -> Inbound:
    where = conversation(event["item"]["channel"], thread)
    reaction = _command(f"reaction:{event['user']}:{event['event_ts']}", where, event["user"], "")
    return reaction.but(text=thumb, reaction=True, pressed=True, reply_to=event["item"]["ts"])


def from_press(body: Json) -> Inbound | None:
    """None for any control but our buttons."""
    button, sender = body["actions"][0], body["user"]["id"]
    if not (_OUR_BUTTON.match(button.get("action_id", "")) and button.get("value")):
        return None
    # A press on an ephemeral message comes without the message.
    thread = thread_of(body["message"]) if "message" in body else body["container"].get("thread_ts", "")
    where = conversation(home_dm(body) or body["channel"]["id"], thread)
    return _command(f"press:{sender}:{button['action_ts']}", where, sender, button["value"]).but(pressed=True)


def home_dm(press: Json) -> str:
    """If it was on the Home tab: the DM where that is answered."""
    view = press.get("view") or {}
    return str(view.get("private_metadata", "")) if view.get("type") == "home" else ""


def form_context(press: Inbound) -> str:
    """What a form must carry from the press that opens it to `from_form`."""
    return json.dumps([press.conversation.key, press.text.removeprefix("!")], ensure_ascii=False)


def from_form(body: Json) -> Inbound:
    view = body["view"]
    key, command = json.loads(view["private_metadata"])
    words = f"{command} {view['state']['values'][FORM][FORM]['value'] or ''}".strip()
    filled = _command(f"form:{view['id']}", Conversation.from_key(key), body["user"]["id"], words)
    return filled.but(pressed=True, references=links_in(words))


def _replied_in(place: str, ts: str, thread: str) -> Conversation:
    return conversation(place, thread or ("" if is_direct(place) else ts))


def _command(id: str, where: Conversation, sender: str, words: str) -> Inbound:
    direct = is_direct(where.place)
    return Inbound(id=id, conversation=where, sender=sender, text=f"!{words}", direct=direct, addressed=True)
