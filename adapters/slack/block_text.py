"""Block Kit as the text that a reader sees, in Slack's own markup."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from adapters.slack.api import Json

_SHOWN = ("title", "subtitle", "label", "text", "body", "description", "alt_text", "details", "output")
_ADDRESSES = ("url", "title_url", "image_url", "video_url")
_HIDDEN = {"confirm", "options", "option_groups", "placeholder", "icon", "style", "slack_file"}
_MARKS = {"code": "`", "strike": "~"}
"""The styles that change what words mean."""


def text_of(blocks: object) -> str:
    return "\n".join(filter(None, map(_block, _dicts(blocks))))


def elements_in(value: object) -> Iterator[Json]:
    """Every object at any depth."""
    for each in _dicts(value):
        yield each
        for inner in each.values():
            yield from elements_in(inner)


def emoji_in(blocks: object) -> dict[str, str]:
    """By the names that stand for them in `text`, the longest first."""
    found = {}
    for each in elements_in(blocks):
        if each.get("type") == "emoji" and each.get("unicode"):
            tone = f":skin-tone-{each['skin_tone']}:" if each.get("skin_tone") else ""
            with suppress(ValueError):
                found[f":{each.get('name')}:{tone}"] = "".join(chr(int(it, 16)) for it in each["unicode"].split("-"))
    return dict(sorted(found.items(), key=lambda pair: -len(pair[0])))


def _block(block: Json) -> str:
    match block.get("type"):
        case "rich_text":
            return "\n".join(_block(each).removesuffix("\n") for each in _dicts(block.get("elements")))
        case "rich_text_section":
            return _spans(block)
        case "rich_text_preformatted":
            return f"```{_spans(block)}```"
        case "rich_text_quote":
            return "\n".join(f"&gt; {line}" for line in _spans(block).splitlines())
        case "rich_text_list":
            indent, is_ordered = "  " * block.get("indent", 0), block.get("style") == "ordered"
            items = enumerate(_dicts(block.get("elements")), block.get("offset", 0) + 1)
            return "\n".join(f"{indent}{f'{number}.' if is_ordered else '-'} {_block(item)}" for number, item in items)
        case "table" | "data_table":
            rows = ([" ".join(_block(cell).split()) for cell in row] for row in _rows(block))
            return "\n".join(" | ".join(cells) for cells in rows)
        case "plain_text" | "raw_text" | "markdown":
            return _literal(block.get("text"))
        case "raw_number":
            return _literal(block.get("text") or block.get("value"))
        case "actions" | "context":
            return " · ".join(filter(None, map(_block, _dicts(block.get("elements")))))
        case "button" | "image":
            return f"[{block['type']}: {' '.join(_parts(block))}]"
    return "\n".join(_parts(block))


def _parts(block: Json) -> list[str]:
    """Slack keeps adding kinds of block, so one is read by its fields and not by its name."""
    keys = [*_SHOWN, *(key for key in block if key not in (*_SHOWN, *_ADDRESSES)), *_ADDRESSES]
    parts = (
        (value if key in (*_SHOWN, *_ADDRESSES) else "") if isinstance(value := block.get(key), str) else text_of(value)
        for key in keys
        if key not in _HIDDEN
    )
    return [part for part in parts if part]


def _rows(table: Json) -> Iterator[list[Json]]:
    """An empty cell comes as null."""
    for row in table.get("rows") or ():
        yield [cell if isinstance(cell, dict) else {} for cell in row]


def _spans(section: Json) -> str:
    return "".join(map(_span, _dicts(section.get("elements"))))


def _span(span: Json) -> str:
    text = _literal(span.get("text"))
    match span:
        case {"type": "user", "user_id": id}:
            return f"<@{id}>"
        case {"type": "channel", "channel_id": id}:
            return f"<#{id}>"
        case {"type": "usergroup", "usergroup_id": id}:
            return f"<!subteam^{id}>"
        case {"type": "broadcast", "range": everyone}:
            return f"<!{everyone}>"
        case {"type": "emoji", "name": name}:
            return f":{name}:"
        case {"url": url} if url:
            return f"<{_literal(url)}{'|' + text if text else ''}>"
    mark = "".join(mark for style, mark in _MARKS.items() if (span.get("style") or {}).get(style))
    return f"{mark}{text}{mark[::-1]}" if text else _literal(span.get("fallback") or span.get("value"))


def _literal(text: Any) -> str:
    return "" if text is None else str(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _dicts(value: object) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _dicts(each)
