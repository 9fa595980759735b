"""Slack's limits on sizes and rates, as the stand-in enforces them."""

import math
import re
import time

from tests.support.slack_workspace import texts_in

TIER_2 = (20, 20 / 60)
TIER_3 = (50, 50 / 60)
TIER_4 = (100, 100 / 60)
RATES = {
    "chat.postMessage": (10, 1),
    **dict.fromkeys(("conversations.create", "users.conversations"), TIER_2),
    **dict.fromkeys(("apps.connections.open", "chat.delete", "chat.update"), TIER_3),
    **{f"conversations.{verb}": TIER_3 for verb in ("history", "info", "invite", "open", "replies")},
}
"""The burst, and the calls a second after it."""
NEEDS = {
    "agents.sessions.setStatus": "assistant:write",
    "conversations.open": "im:write",
    "files.info": "files:read",
    "users.info": "users:read",
}
"""The scopes that are enforced."""


class Refusal(Exception):
    """Becomes `ok: false`, with its text as the error."""


def require(condition, error):
    if not condition:
        raise Refusal(error)


class Rates:
    def __init__(self, speed=1):
        self._left, self._speed = {}, speed

    def retry_after(self, method, args):
        """Counts a call. Zero if it is within the limit."""
        burst, rate = RATES.get(method, TIER_4)
        rate *= self._speed
        key = (method, args.get("channel") if method == "chat.postMessage" else None)
        now = time.monotonic()
        left, then = self._left.get(key, (burst, now))
        left = min(burst, left + (now - then) * rate)
        if left < 1:
            return math.ceil((1 - left) / rate)
        self._left[key] = (left - 1, now)
        return 0


def check_message(args, editing=False, takes_markdown=True):
    text, blocks = args.get("text") or "", args.get("blocks") or []
    require(text or blocks, "no_text")
    require(takes_markdown or all(block["type"] != "markdown" for block in blocks), "invalid_blocks")
    require(len(text.encode()) <= 4000 if editing else len(text) <= 40_000, "msg_too_long")
    require(sum(map(_expanded, blocks)) <= 50 and all(map(_is_valid, blocks)), "invalid_blocks")
    require(sum(len(block["text"]) for block in blocks if block["type"] == "markdown") <= 12_000, "msg_too_long")
    require(sum(map(len, texts_in(blocks))) <= 13_200, "msg_blocks_too_long")
    if metadata := args.get("metadata"):
        require(re.fullmatch(r"[\w-]+", metadata["event_type"]), "invalid_metadata_format")


def check_view(view):
    blocks = view["blocks"]
    require(view["type"] == "home" or 0 < len(view["title"]["text"]) <= 24, "invalid_arguments")
    require(len(blocks) <= 100 and all(map(_is_valid_in_a_view, blocks)), "invalid_arguments")
    require("submit" in view or all(block["type"] != "input" for block in blocks), "invalid_arguments")
    require(len(view.get("private_metadata", "")) <= 3000, "invalid_arguments")


def _expanded(block):
    """Slack makes a block of each heading and rule, and of the text between them."""
    if block["type"] != "markdown":
        return 1
    prose = re.sub(r"(?ms)^```.*?^```", "code", block["text"])
    return sum(bool(part.strip()) for part in re.split(r"(?m)^(#{1,6} .*|---+)$", prose))


def _is_valid(block):
    match block:
        case {"type": "markdown", "text": str(text)}:
            return bool(text.strip())
        case {"type": "section", "text": {"text": str(text)}}:
            return 0 < len(text) <= 3000
        case {"type": "context", "elements": elements}:
            return 0 < len(elements) <= 10 and all(0 < len(element["text"]) <= 3000 for element in elements)
        case {"type": "actions", "elements": buttons}:
            distinct = {button["action_id"] for button in buttons}
            return 0 < len(distinct) == len(buttons) <= 25 and all(map(_is_valid_button, buttons))
    return False


def _is_valid_in_a_view(block):
    match block:
        case {"type": "header", "text": {"text": text}}:
            return 0 < len(text) <= 150
        case {"type": "input", "element": {"type": "static_select", "options": options}}:
            return 0 < len(options) <= 100 and all(
                len(it["text"]["text"]) <= 75 and len(it["value"]) <= 150 for it in options
            )
    return block["type"] == "input" or (block["type"] != "markdown" and _is_valid(block))


def _is_valid_button(button):
    return (
        0 < len(button["text"]["text"]) <= 75
        and 0 < len(button["value"]) <= 2000
        and len(button["action_id"]) <= 255
        and button.get("style", "primary") in ("primary", "danger")
    )
