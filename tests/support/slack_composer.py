"""What Slack's own apps add to a person's words: the same again as rich text, and a forward's attachment."""

import html
import re

EMOJI = {"+1": "1f44d", "-1": "1f44e", "pray": "1f64f", "white_check_mark": "2705"}
_PARTS = re.compile(r"(<[^<>]+>|:[\w+-]+:(?::skin-tone-\d:)?)")


def rich_text(text):
    spans = [_span(part) for part in _PARTS.split(text) if part]
    return {"type": "rich_text", "block_id": "b1", "elements": [{"type": "rich_text_section", "elements": spans}]}


def permalink(channel, ts):
    return f"https://acme.slack.com/archives/{channel}/p{ts.replace('.', '')}"


def forward(wired, channel, author, channel_name):
    """The entry in `attachments` for a message as it is on the wire."""
    shared = {"team": wired["team"], "channel": channel, "ts": wired["ts"], "message": {"blocks": wired.get("blocks")}}
    return {
        **{key: wired[key] for key in ("text", "ts", "files", "attachments") if key in wired},
        "is_share": True,
        "is_msg_unfurl": True,
        "from_url": permalink(channel, wired["ts"]),
        "author_id": wired["user"],
        "author_name": author,
        "channel_id": channel,
        "channel_name": channel_name,
        "fallback": f"[Today] {author}: {wired.get('text')}",
        "footer": "Slack Conversation",
        "message_blocks": [shared],
    }


def _span(part):
    target, _, label = html.unescape(part[1:-1]).partition("|")
    name, _, tone = part.strip(":").partition("::skin-tone-")
    if part[0] == ":" and name in EMOJI:
        emoji = {"type": "emoji", "name": name, "unicode": EMOJI[name]}
        return emoji | ({"skin_tone": int(tone), "unicode": f"{EMOJI[name]}-{0x1F3F9 + int(tone):x}"} if tone else {})
    if part[0] != "<" or part[-1] != ">":
        return {"type": "text", "text": html.unescape(part)}
    if kind := {"@": "user", "#": "channel"}.get(target[0]):
        return {"type": kind, f"{kind}_id": target[1:]}
    return (
        {"type": "broadcast", "range": target[1:]}
        if target[0] == "!"
        else {"type": "link", "url": target, "text": label}
    )
