"""All that shows in a Slack message. Its `text` is only a part: forwards, tables and most of an alert are not in it."""

import re
from dataclasses import dataclass, field

from adapters.slack.api import Json
from adapters.slack.block_text import elements_in, emoji_in, text_of
from adapters.slack.markup import as_typed
from gateway.contracts.channel import Attachment, Quote
from gateway.toolkit.markdown import code

STUB = "file:"
"""Before the id of a file of which Slack has told nothing else."""
MESSAGE_LINK = re.compile(r"https://[\w.-]+\.slack\.com/archives/([CDG][A-Z0-9]+)/p(\d{10})(\d{6})\b")
_ID = re.compile(r"<([@#][A-Z0-9]+)\|?>")
_NO_WORDS = {"divider", "rich_text"}


@dataclass
class Reader:
    """It gathers what must be looked up, and what cannot be read, over all the messages that it is given."""

    references: dict[str, None] = field(default_factory=dict)  # an ordered set
    unread: list[str] = field(default_factory=list)

    def own_words(self, message: Json) -> str:
        """In Slack's markup. What a person types is `text`, and its rich text is the same words again."""
        if not ((rich := _typed_blocks(message)) and (text := message.get("text"))):
            return text_of(rich or message.get("blocks")) or message.get("text") or ""
        linked = (each["url"] for each in elements_in(rich) if isinstance(each.get("url"), str))
        hidden = dict.fromkeys(url for url in linked if url not in text.replace("&amp;", "&"))
        return " ".join([text, *(f"<{url}>" for url in hidden)])

    def typed(self, markup: str, blocks: object = None) -> str:
        for name, emoji in emoji_in(blocks).items():
            markup = markup.replace(name, emoji)
        self.references |= dict.fromkeys(_ID.findall(markup))
        return as_typed(markup).strip()

    def beside_the_words(self, message: Json) -> list[Quote]:
        blocks = message.get("blocks") or []
        others = [block for block in blocks if block.get("type") != "rich_text"]
        self._note_unreadable(others)
        rest = self.typed(text_of(others)) if _typed_blocks(message) else ""
        quotes = [Quote(text=rest), *(quote for each in message.get("attachments") or () for quote in self._card(each))]
        return [quote for quote in quotes if quote.text or quote.attachments]

    def quote(self, message: Json, **about: str) -> Quote:
        """Someone else's message, whole."""
        words, beside = self.typed(self.own_words(message), message.get("blocks")), self.beside_the_words(message)
        parts = [f"({each.how}, from {each.author})\n{each.text}" if each.author else each.text for each in beside]
        files = (*self.files(message), *(file for each in beside for file in each.attachments))
        text = "\n\n".join(filter(None, [words, *parts]))
        return Quote.model_validate({"author": self.author(message), "text": text, "attachments": files} | about)

    def author(self, message: Json) -> str:
        app = message.get("username") or (message.get("bot_profile") or {}).get("name")
        return f"{app} (an app)" if app else self.typed(f"<@{message['user']}>") if message.get("user") else "an app"

    def files(self, message: Json) -> tuple[Attachment, ...]:
        pictures = (each["slack_file"] for each in elements_in(message.get("blocks")) if "slack_file" in each)
        shared = [file for file in (*(message.get("files") or ()), *pictures) if file.get("mode") != "tombstone"]
        files = tuple(map(attachment_of, shared))
        self.references |= dict.fromkeys(file.ref for file in files if file.ref.startswith(STUB))
        return files

    def note_links(self, words: str) -> None:
        self.references |= dict.fromkeys(links_in(words))

    def _card(self, card: Json) -> list[Quote]:
        """One of `attachments`, and those inside it."""
        shared = [each.get("message") or {} for each in card.get("message_blocks") or ()]
        blocks = [*(block for each in shared for block in each.get("blocks") or ()), *(card.get("blocks") or ())]
        self._note_unreadable(blocks)
        is_message = card.get("is_share") or card.get("is_msg_unfurl")
        body = text_of(list({str(block): block for block in blocks}.values()))
        lines = [
            card.get("pretext"),
            " ".join(filter(None, [card.get("title"), card.get("title_link")])),
            "" if is_message and body else card.get("text"),
            *(f"{each.get('title') or ''}: {each.get('value') or ''}".strip(": ") for each in card.get("fields") or ()),
            body,
            text_of({"type": "actions", "elements": card.get("actions")}),
            card.get("image_url") and f"[image: {card['image_url']}]",
            "" if is_message else card.get("footer"),
        ]
        text = self.typed("\n".join(filter(None, lines)), blocks)
        files = self.files({"files": card.get("files"), "blocks": blocks})
        inner = [quote for each in card.get("attachments") or () for quote in self._card(each)]
        if not (text or files or inner):
            text = self.typed(card.get("fallback") or "")
        link = MESSAGE_LINK.match(card.get("from_url") or "")
        how = "forwarded" if card.get("is_share") else "linked" if is_message else _how_it_came(card)
        about = {"how": how, "author": self._source(card), "id": message_id(link) if link else ""}
        return [Quote.model_validate({"text": text, "attachments": files} | about), *inner]

    def _source(self, card: Json) -> str:
        who = card.get("author_name") or card.get("author_subname") or card.get("service_name") or ""
        who = who or (self.typed(f"<@{card['author_id']}>") if card.get("author_id") else "")
        return f"{who} in #{card['channel_name']}" if who and card.get("channel_name") else str(who)

    def _note_unreadable(self, blocks: list[Json]) -> None:
        kinds = (str(block.get("type")) for block in blocks if not text_of(block))
        self.unread += [f"Slack's {code(kind, 40)} block" for kind in kinds if kind not in _NO_WORDS]


def links_in(words: str) -> tuple[str, ...]:
    return tuple(link[0] for link in MESSAGE_LINK.finditer(words))


def message_id(link: re.Match[str]) -> str:
    return f"{link[1]}:{link[2]}.{link[3]}"


def attachment_of(file: Json) -> Attachment:
    """Of a file in a Slack Connect channel, an event has only the id."""
    address = file.get("url_private_download") or file.get("url_private") or file.get("url")
    return Attachment(
        name=file.get("name") or file.get("title") or "file",
        mime=file.get("mimetype") or "application/octet-stream",
        size=file.get("size") or 0,
        ref=address or f"{STUB}{file.get('id', '')}",
        voice=file.get("subtype") == "slack_audio" or (file.get("mimetype") or "").startswith("audio/"),
    )


def _typed_blocks(message: Json) -> list[Json]:
    """None for an app's message, whose `text` is only for notifications."""
    is_an_apps = message.get("bot_id") or message.get("app_id") or message.get("subtype") == "bot_message"
    return [] if is_an_apps else [block for block in message.get("blocks") or () if block.get("type") == "rich_text"]


def _how_it_came(card: Json) -> str:
    return "preview" if card.keys() & {"from_url", "original_url", "app_unfurl_url"} else "attached"
