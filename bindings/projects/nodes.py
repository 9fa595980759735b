"""One entry's YAML as a tree that knows where each value is.

Every scalar stays text, since YAML would read an unquoted 0014 as twelve.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

from bindings.projects.errors import ListError

MAX_DEPTH = 20
"""Limit (project-list): Levels of nesting in an entry."""
LONGEST_ENTRY = 100_000
"""Limit (project-list, characters): One entry."""
_ALIAS = "Put quotes around the value that starts with *. YAML aliases are not followed."
_NULLS = ("", "~", "null", "Null", "NULL")


@dataclass(slots=True)
class Node:
    kind: Literal["text", "list", "mapping"]
    start: int
    end: int
    line: int
    """Counted from 0, like the column."""
    column: int
    text: str = ""
    """Empty for null and for collections."""
    style: str = ""
    """A scalar's quote or block sign, or "flow" for a collection in brackets."""
    children: list["Node"] = field(default_factory=list)
    """A mapping's keys and values take turns."""

    @property
    def pairs(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True)) if self.kind == "mapping" else []

    @property
    def fields(self) -> dict[str, "Node"]:
        """Of a repeated key the last counts, as in other YAML readers."""
        return {key.name: value for key, value in self.pairs}

    @property
    def name(self) -> str:
        return self.text.lower().replace("-", "_")

    @property
    def is_null(self) -> bool:
        return self.kind == "text" and not self.text


def read_entry(source: str, first_line: int = 1) -> Node:
    """The mapping in a list of one item."""
    if len(source) > LONGEST_ENTRY:
        raise ListError(f"An entry can have {LONGEST_ENTRY:,} characters. Move its notes to a file of their own.")
    events = yaml.parse(source, yaml.CBaseLoader)
    try:
        start = next(event for event in events if isinstance(event, yaml.NodeEvent))
        items = _build(start, events, source, 0).children
        list(events)  # an error may lie after the list's end
    except yaml.MarkedYAMLError as error:
        raise ListError(_advice(error, source, first_line)) from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise ListError("Remove the control characters from it.") from error
    if len(items) != 1 or items[0].kind != "mapping":
        raise ListError('Write each line as "key: value", with plain spaces after the dash and the colon.')
    return items[0]


def _build(event: Any, events: Iterator[Any], source: str, depth: int) -> Node:
    """Not yaml.compose, whose C code crashes on deep nesting and whose blocks end at the next key."""
    start, end = event.start_mark.index, event.end_mark.index
    line, column = event.start_mark.line, event.start_mark.column
    if isinstance(event, yaml.ScalarEvent):
        style = event.style or ""
        if style in ("|", ">"):
            end = start + len(source[start:end].rstrip())
        text = "" if not style and event.value in _NULLS else event.value
        return Node("text", start, end, line, column, text, style)
    if isinstance(event, yaml.AliasEvent):
        raise ListError(_ALIAS)
    if depth > MAX_DEPTH:
        raise ListError(f"Nest its values no more than {MAX_DEPTH} deep.")
    node = Node("list" if isinstance(event, yaml.SequenceStartEvent) else "mapping", start, end, line, column)
    while not isinstance(inner := next(events), yaml.CollectionEndEvent):
        node.children.append(_build(inner, events, source, depth + 1))
    if event.flow_style:
        node.style, node.end = "flow", inner.end_mark.index  # type: ignore[union-attr]
    else:
        node.end = node.children[-1].end
    return node


def _advice(error: yaml.MarkedYAMLError, source: str, first_line: int) -> str:
    context = error.context or ""
    unclosed = any(kind in context for kind in ("quoted scalar", "flow", "simple key"))
    mark = error.context_mark if unclosed else error.problem_mark
    line = first_line + (mark.line if mark else 0)
    indents = "".join(text[: len(text) - len(text.lstrip())] for text in source.splitlines() if text.strip())
    if indents.strip(" "):
        return "Indent it with plain spaces, not tabs or non-breaking spaces."
    if ":\xa0" in source:
        return "Put a plain space after each colon, not a non-breaking one."
    if "escape" in (error.problem or "") or "hexdecimal" in (error.problem or ""):
        return f"On line {line}, double each backslash or use single quotes."
    if "quoted scalar" in context:
        return f"Close the quote on line {line}, and indent any further lines of that value."
    if "alias" in context:
        return _ALIAS
    if "flow" in context:
        return f"Check the brackets and commas on line {line}."
    if "mapping values" in (error.problem or ""):
        return f"Check the indentation of line {line}, and put quotes around a value that has a colon in it."
    return f"Check the quotes, colon and indentation on line {line}."
