"""Finding the entries in the Markdown, by their indentation.

Fences are ignored, because real entries sit outside them and real files have an odd number of them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bindings.projects.nodes import MAX_DEPTH
from bindings.projects.spelling import QUOTES, bare, read_id

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_DASH = re.compile(r"-(?:\s+|$)")
_KEY = re.compile(r"""["']?([\w-]+)["']?\s*:(.*)""")
_FLOW_ID = re.compile(r"""[{,]\s*["']?id["']?\s*:([^,}]*)""", re.IGNORECASE)
_STRAY_ID = re.compile(rf"[^\w#|`]{{0,8}}id\s*:\s*[{QUOTES}]?(\d+)", re.IGNORECASE)
# A value that goes on below: none yet, a block of text, or a quote that is still open.
_GOES_ON = re.compile(r"""|[#|>].*|"(?:[^"\\]|\\.)*+\\?|'(?:[^']|'')*+""")
_TEMPLATE = re.compile(r"[NX#?]{3,}|<.*>", re.IGNORECASE)  # the id of the entry that shows the format
_CONFLICT = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")
_USUAL_KEYS = {"title", "summary", "status", "priority", "files", "folder", "repos", "chat_binding", "tags", "notes"}


@dataclass(frozen=True)
class Entry:
    source: str
    """Whole lines, without the last one's ending."""
    start: int
    first_line: int
    line: int
    """That of the id."""
    label: str
    """The id as it is written. It is known even when the rest cannot be read."""
    fault: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.source)

    @property
    def id(self) -> str:
        return read_id(self.label) or ""


@dataclass(frozen=True, slots=True)
class _Line:
    number: int
    start: int
    end: int
    indent: int
    text: str


def find_entries(text: str) -> Iterator[Entry]:
    lines = list(_lines(text))
    last_comment_end = text.rfind("-->")
    at = 0
    enclosing: list[int] = []  # the indents of the list items around this line, each of which has read it once
    while at < len(lines):
        line, after = lines[at], at + 1
        while enclosing and enclosing[-1] >= line.indent and not line.text.startswith("#"):
            enclosing.pop()
        is_item = bool(_DASH.match(line.text)) and len(enclosing) < MAX_DEPTH
        enclosing += [line.indent] if is_item else []
        if line.text.startswith("<!--") and line.start < last_comment_end:
            after = next((index for index in range(at, len(lines)) if "-->" in lines[index].text), at) + 1
        elif is_item and (found := _entry_at(text, lines, at)):
            entry, after = found
            if not _TEMPLATE.fullmatch(entry.label):
                yield entry
        elif stray := _STRAY_ID.match(line.text):
            yield Entry("", line.start, line.number, line.number, stray[1], 'Start its first line with "- id:".')
        at = after


def conflict_lines(text: str) -> list[int]:
    return [line.number for line in _lines(text) if line.text.startswith("<<<<<<< ")] if "<<<<<<< " in text else []


def _lines(text: str) -> Iterator[_Line]:
    """All but the blank ones."""
    for number, match in enumerate(_LINE.finditer(text, int(text.startswith("\ufeff"))), 1):
        whole = match[0].rstrip("\r\n")
        content = whole.lstrip()
        if content:
            indent = len(whole[: -len(content)].expandtabs())
            yield _Line(number, match.start(), match.start() + len(whole), indent, content)


def _entry_at(text: str, lines: list[_Line], at: int) -> tuple[Entry, int] | None:
    """The list item that starts there, if it is meant as a project, and the index of the line after it."""
    first = lines[at]
    keys, after = _own_keys(lines, at)
    source = text[first.start : lines[after - 1].end]
    if "id" in keys:
        line, label = keys["id"]
    elif first.text[1:].lstrip().startswith("{") and (flow := _FLOW_ID.search(source)):
        line, label = first.number, flow[1]
    elif {"title", "status"} <= keys.keys() and "version" not in keys:
        return Entry(source, first.start, first.number, first.number, "", "Give it an id."), after
    else:
        return None
    label = bare(re.split(r"""(?<=\S)\s+#|(?<=\d["'])#""", label.strip(), maxsplit=1)[0])
    return Entry(source, first.start, first.number, line, label, _cut_short(lines, after)), after


def _own_keys(lines: list[_Line], at: int) -> tuple[dict[str, tuple[int, str]], int]:
    """The item's outermost keys, each with its line and the rest of that line; and where the item ends."""
    first = lines[at]
    content = first.text[1:].lstrip()
    column = first.indent + len(first.text) - len(content) if content else None
    keys: dict[str, tuple[int, str]] = {}
    may_nest, after = True, at + 1
    for index in range(at, len(lines)):
        line = lines[index]
        if index > at:
            content = line.text
            if content.startswith("#"):
                # Deeper than the keys, it may be a heading in a block of notes.
                after = index + 1 if column and line.indent > column and after == index else after
                continue
            if line.indent <= first.indent or (not may_nest and content[0] == "-" and _STRAY_ID.match(content)):
                break
            column, after = column or line.indent, index + 1
        if (index == at or line.indent == column) and (key := _KEY.match(content)):
            keys.setdefault(key[1].lower(), (line.number, key[2]))
            may_nest = bool(_GOES_ON.fullmatch(key[2].strip()))
    return keys, after


def _cut_short(lines: list[_Line], after: int) -> str:
    """Reading only the top of an entry would silently lose the keys below."""
    for index in range(after, len(lines)):
        line = lines[index]
        if line.text.startswith(("#", *_CONFLICT)):
            continue
        key = _KEY.match(line.text)
        if not key or key[1] not in _USUAL_KEYS:
            break
        if any(above.text.startswith(_CONFLICT) for above in lines[after:index]):
            return "Resolve the merge conflict in it."
        return f"Indent line {line.number} like the keys above it."
    return ""
