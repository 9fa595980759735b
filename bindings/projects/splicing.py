"""Changing one value in an entry's YAML, and no other character.

New text is written with plain line feeds; `newline` is what the file uses.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from bindings.projects.errors import ListError
from bindings.projects.nodes import Node, read_entry

_WORD = re.compile(r"[A-Za-z_.][A-Za-z0-9_./-]*")
_NOT_TEXT = re.compile(r"y|n|yes|no|on|off|true|false|null|\.inf|\.nan|\.[\d_].*", re.IGNORECASE)
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
_REST_OF_LINE = re.compile(r"[^\r\n]*")


def newline_of(text: str) -> str:
    ending = re.search(r"\r\n|\r|\n", text)
    return ending[0] if ending else "\n"


def quoted(text: str) -> str:
    """Always one line, and never anything but text."""
    return '"' + "".join(_ESCAPES.get(char) or _visible(char) for char in text) + '"'


def _visible(char: str) -> str:
    if char.isprintable():
        return char
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"


def scalar(text: str, like: Node | None = None) -> str:
    """Quoted as the value that it replaces was, or else only if need be."""
    style = like.style if like else ""
    if not _WORD.fullmatch(text) or _NOT_TEXT.fullmatch(text):
        return quoted(text)
    return f"{style}{text}{style}" if style in ("'", '"') else text


class EntryEditor:
    """An entry that is being edited. Each change makes the nodes that were read before it stale."""

    def __init__(self, source: str, newline: str) -> None:
        self.source = source
        self._newline = newline

    @property
    def entry(self) -> Node:
        return read_entry(self.source)

    def put(self, mapping: Node, name: str, value: str) -> None:
        """Sets a key to a value of one line, or to a block that starts with a line feed."""
        pairs = [pair for pair in mapping.pairs if pair[0].name == name]
        block = value.replace("\n", "\n" + " " * (mapping.column + 2))
        spaced = block if value.startswith("\n") else f" {value}"
        if not pairs and mapping.style == "flow":
            self._insert(mapping.children[-1].end, f", {name}:{spaced}")
        elif not pairs:
            self._insert(self._line_end(mapping.end), f"\n{' ' * mapping.column}{name}:{spaced}")
        else:
            key, old = pairs[-1]
            if not (colon := self.source.find(":", key.end) + 1):
                raise ListError(f"Put a colon after {name}.")
            if value.startswith("\n") and old.line == key.line:
                # A comment after the old value stays on the key's line.
                self._insert(self._line_end(old.end), block)
                self._replace(colon, old.end, "")
            elif old.start < old.end and not value.startswith("\n") and (old.kind == "text" or old.style):
                self._replace(old.start, old.end, value)
            else:
                self._replace(colon, old.end, spaced)

    def remove(self, name: str) -> None:
        """Every time that it occurs, or an earlier one would take its place."""
        entry = self.entry
        pairs = entry.pairs
        first_kept = next(index for index, (key, _) in enumerate(pairs) if key.name != name)
        for (_, previous), (key, value) in reversed(list(pairwise(pairs[first_kept:]))):
            if key.name == name and entry.style == "flow":
                self._replace(previous.end, value.end, "")
            elif key.name == name:
                self._remove_lines(key.start, value.end)
        self._replace(pairs[0][0].start, pairs[first_kept][0].start, "")

    def change_items(self, items: Node, keep: Sequence[bool], added: Sequence[str]) -> None:
        """Drops items from a list and appends others. At least one must be left."""
        if items.style == "flow":
            kept = [
                self.source[item.start : item.end] for item, stays in zip(items.children, keep, strict=True) if stays
            ]
            self.source = f"{self.source[: items.start]}[{', '.join([*kept, *added])}]{self.source[items.end :]}"
            return
        dashes = [self._dash_of(item) for item in items.children]
        indent = "\n" + " " * (dashes[0] - self._line_start(dashes[0]))
        lines = "".join(f"{indent}- " + item.replace("\n", f"{indent}  ") for item in added)
        self._insert(self._line_end(items.end), lines)
        for dash, item, stays in reversed(list(zip(dashes, items.children, keep, strict=True))):
            if not stays:
                self._remove_lines(dash, item.end)

    def wrap_in_list(self, mapping: Node) -> None:
        text = self.source[mapping.start : mapping.end]
        wrapped = f"[{text}]" if mapping.style == "flow" else "- " + re.sub(r"([\r\n])(?= )", r"\1  ", text)
        self.source = self.source[: mapping.start] + wrapped + self.source[mapping.end :]

    def _dash_of(self, item: Node) -> int:
        return self.source.rindex("-", 0, item.start)

    def _remove_lines(self, start: int, end: int) -> None:
        start = self._line_start(start)
        self._replace(start - (2 if self.source.endswith("\r\n", 0, start) else 1), self._line_end(end), "")

    def _line_start(self, at: int) -> int:
        return max(self.source.rfind("\n", 0, at), self.source.rfind("\r", 0, at)) + 1

    def _line_end(self, at: int) -> int:
        return next(_REST_OF_LINE.finditer(self.source, at)).end()

    def _insert(self, at: int, text: str) -> None:
        self._replace(at, at, text)

    def _replace(self, start: int, end: int, text: str) -> None:
        self.source = self.source[:start] + text.replace("\n", self._newline) + self.source[end:]
