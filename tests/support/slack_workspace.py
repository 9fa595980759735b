"""What the Slack stand-in holds, and waiting for it to change."""

import asyncio
import html
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.support.slack_composer import rich_text

BOT_USER = "UBOT"
BOT_ID = "BBOT"
TEAM = "T1"


class SharedFile(NamedTuple):
    name: str
    content: bytes


@dataclass(eq=False)
class Message:
    channel: str
    ts: str
    user: str
    thread: str | None = None
    body: dict = field(default_factory=dict)
    """Its other fields on the wire: text, blocks, files, metadata, subtype."""
    edits: int = 0
    file: SharedFile | None = None
    only_for: str | None = None

    @property
    def blocks(self):
        return self.body.get("blocks") or []

    @property
    def text(self):
        """All that a reader sees but the buttons. With blocks, the `text` field shows only in notifications."""
        return "\n".join(texts_in(self.blocks)) if self.blocks else self.body.get("text", "")

    @property
    def buttons(self):
        return list(self.controls)

    @property
    def controls(self):
        rows = [block["elements"] for block in self.blocks if block["type"] == "actions"]
        return {button["text"]["text"]: button for row in rows for button in row}

    def __repr__(self):
        where = "/".join(filter(None, [self.channel, self.thread]))
        notes = [self.buttons, self.file and self.file.name, self.edits and f"{self.edits} edits", self.only_for]
        return " ".join(map(str, filter(None, [self.ts, where, f"{self.user}: {self.text!r}", *notes])))


def texts_in(blocks):
    for block in blocks:
        if block["type"] == "markdown":
            yield block["text"]
        elif block["type"] in ("section", "header"):
            yield block["text"]["text"]
        elif block["type"] == "context":
            yield from (element["text"] for element in block["elements"])


class Workspace:
    def __init__(self):
        self.messages = []
        self.ephemerals = []
        self.outside = set()
        """Channels that the bot is not in."""
        self.names = {}
        """Of members and channels, by id. Any other is called by its id in lower case."""
        self.private = {}
        """The members of each private channel."""
        self.guests = set()
        self._last_tick = 0
        self._watchers = defaultdict(asyncio.Event)

    def next_ts(self):
        self._last_tick = max(self._last_tick + 1, time.time_ns() // 1000)
        return f"{self._last_tick // 10**6}.{self._last_tick % 10**6:06}"

    def add(self, channel, user, thread, body, **details):
        message = Message(channel, self.next_ts(), user, thread, body, **details)
        root = self.get(channel, thread)
        if not (message.only_for and root and not self.replies(root)):  # nothing would lead to it
            (self.ephemerals if message.only_for else self.messages).append(message)
        self.changed()
        return message

    def get(self, channel, ts):
        return next((message for message in self.messages if (message.channel, message.ts) == (channel, ts)), None)

    def name_of(self, id):
        return self.names.get(id, id.lower())

    def replies(self, root):
        return [message for message in self.messages if (message.channel, message.thread) == (root.channel, root.ts)]

    def wire(self, message):
        fields = {"type": "message", "ts": message.ts, "user": message.user, "team": TEAM, **message.body}
        if message.user == BOT_USER:
            fields["bot_id"] = BOT_ID
            if blocks := message.blocks:  # Slack keeps Markdown as rich text
                fields["blocks"] = [
                    rich_text(html.escape(it["text"], False)) if it["type"] == "markdown" else it for it in blocks
                ]
        elif fields.get("text") and not fields.get("bot_id"):
            fields = {"client_msg_id": f"client-{message.ts}", "blocks": [rich_text(fields["text"])]} | fields
        if message.thread:
            fields["thread_ts"] = message.thread
        elif replies := self.replies(message):
            fields |= {"thread_ts": message.ts, "reply_count": len(replies), "latest_reply": replies[-1].ts}
        return fields

    def changed(self):
        for watcher in self._watchers.values():
            watcher.set()

    async def until(self, predicate, timeout=30):
        key = object()
        try:
            async with asyncio.timeout(timeout):
                while not (value := predicate()):
                    await self._watchers[key].wait()
                    self._watchers[key].clear()
                return value
        except TimeoutError:
            raise AssertionError(f"Still waiting after {timeout} s. Slack shows:\n{self.transcript()}") from None
        finally:
            self._watchers.pop(key, None)

    def transcript(self):
        everything = sorted(self.messages + self.ephemerals, key=lambda message: message.ts)
        return "\n".join(map(repr, everything)) or "(nothing)"
