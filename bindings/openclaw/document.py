"""Editing JSON5 in place. Its libraries keep neither comments nor positions."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import json5

from bindings.projects.splicing import newline_of

KeyPath = tuple[str | int, ...]

_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_TOKEN = re.compile(rf"""{_COMMENT}|("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[][{{}}:,]|[^][{{}}:,\s/\ufeff]+)""", re.S)
_LINE_COMMENTS = re.compile(rf"(?:[ \t]*(?:{_COMMENT}))*", re.S)


@dataclass(frozen=True)
class Edit:
    """`put` sets a key, and `first` and `last` add to an array. All three make the objects that lead there."""

    action: Literal["put", "first", "last", "remove"]
    place: KeyPath
    value: Any = None


@dataclass
class _Span:
    lead: int
    """Where its key starts, or in an array the value itself."""
    start: int
    end: int
    key: str | int = ""
    comma: int | None = None
    members: list["_Span"] = field(default_factory=list)

    def member(self, key: str | int) -> "_Span | None":
        return next((member for member in reversed(self.members) if member.key == key), None)


def apply(text: str, edit: Edit) -> str:
    """The text must be valid JSON5."""
    tokens = (token for token in _TOKEN.finditer(text) if token[1])
    parent = span = _span(next(tokens), tokens)
    for depth, key in enumerate(edit.place):
        if not (member := span.member(key)):
            value = edit.value if edit.action == "put" else [edit.value]
            for inner in reversed(edit.place[depth + 1 :]):
                value = {inner: value}
            return _add(text, span, f"{json.dumps(key)}: {_json(value)}", first=False)
        parent, span = span, member
    if edit.action == "put":
        return text[: span.start] + json.dumps(edit.value, ensure_ascii=False) + text[span.end :]
    if edit.action == "remove":
        return _remove(text, parent, span)
    return _add(text, span, _json(edit.value), first=edit.action == "first")


def apply_to_value(config: dict[str, Any], edit: Edit) -> None:
    """What `apply` should amount to."""
    *parents, key = edit.place
    holder: Any = config
    for parent in parents:
        holder = holder[parent] if isinstance(parent, int) else holder.setdefault(parent, {})
    if edit.action == "put":
        holder[key] = edit.value
    elif edit.action == "remove":
        del holder[key]
    else:
        items = holder.setdefault(key, [])
        items.insert(0 if edit.action == "first" else len(items), edit.value)


def _span(opening: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Span:
    span = _Span(opening.start(), opening.start(), opening.end())
    if opening[0] not in ("{", "["):
        return span
    while (token := next(tokens))[0] not in ("}", "]"):
        if token[0] == ",":
            span.members[-1].comma = token.start()
            continue
        if opening[0] == "[":
            member = _span(token, tokens)
            member.key = len(span.members)
        else:
            next(tokens)  # the colon
            member = _span(next(tokens), tokens)
            member.lead, member.key = token.start(), _key(token[0])
        span.members.append(member)
    span.end = token.end()
    return span


def _key(written: str) -> str:
    return str(next(iter(json5.loads(f"{{{written}: 0}}")))) if "\\" in written else written.strip("\"'")


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _add(text: str, holder: _Span, written: str, first: bool) -> str:
    """Writes strict JSON unless the file already has trailing commas there."""
    newline, outer = newline_of(text), _indent(text, holder.start)
    last = holder.members[-1] if holder.members else None
    inner = _indent(text, last.lead) if last and "\n" in text[holder.start : last.lead] else f"{outer}  "
    block = f"\n{written}".replace("\n", newline + inner)
    if first and last:
        at = next(_LINE_COMMENTS.finditer(text, holder.start + 1)).end()
        return f"{text[:at]}{block},{text[at:]}"
    at = len(text[: holder.end - 1].rstrip())
    closing = text[at : holder.end - 1] if "\n" in text[at : holder.end] else newline + outer
    if last and last.comma is None:
        return f"{text[: last.end]},{text[last.end : at]}{block}{closing}{text[holder.end - 1 :]}"
    return f"{text[:at]}{block}{',' if last else ''}{closing}{text[holder.end - 1 :]}"


def _remove(text: str, holder: _Span, member: _Span) -> str:
    if member.comma is not None:
        text = text[: member.comma] + text[member.comma + 1 :]
    before, after = text[: member.lead], text[member.end :]
    # The line break before it may be all that ends a comment, so it goes only if another follows.
    if re.match(r"[ \t]*[\r\n]", after):
        before = re.sub(r"\r?\n\Z", "", before.rstrip(" \t"))
    comma = holder.members[-2].comma if member.comma is None and len(holder.members) > 1 else None
    return (before if comma is None else before[:comma] + before[comma + 1 :]) + after


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]
