"""Reading Markdown that anyone may have written, in time that grows in line with its length."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, table
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

LONGEST = 200_000
"""Limit (measurements, characters): Markdown that is formatted. A longer text goes out as typed, in a code block."""
DEEPEST = 30
"""Limit (measurements): Levels of nesting that are formatted, of which a list takes two."""
MOST_COLUMNS = 30
"""Limit (measurements): Columns of a table that is formatted."""
MOST_CELLS = 5_000
"""Limit (measurements): Cells of a table that is formatted."""
STEPS_A_CHARACTER = 4
"""Steps of parsing for each character, past which a text goes out as typed.
They are counted and not timed, so that every gateway splits a message in the same places."""
_LANGUAGE = re.compile(r"\s*+[\w+#.-]{0,20}\s*", re.ASCII)


class Parser(MarkdownIt):
    """CommonMark with tables and without HTML. What is past a limit above comes back as typed, as code."""

    def __init__(self, *, columns: int = MOST_COLUMNS, depth: int = DEEPEST, images: bool = True) -> None:
        # At its own limit the library drops the rest of the text, so ours comes first.
        super().__init__("commonmark", {"html": False, "maxNesting": DEEPEST + 5})
        self._columns, self._depth = min(columns, MOST_COLUMNS), min(depth, DEEPEST)
        # A link's definition would be shown nowhere if it is unused, or in another message than its use.
        self.enable(["strikethrough", "table"]).disable(["reference"] if images else ["reference", "image"])
        self.block.ruler.at("table", self._table, {"alt": ["paragraph"]})
        self.block.ruler.before("table", "count", _count, {"alt": ["paragraph", "blockquote", "list"]})
        self.inline.ruler.before("text", "count", _count)
        look_ahead = self.inline.skipToken

        def counted_look_ahead(state: StateInline) -> None:
            _count(state)
            look_ahead(state)

        self.inline.skipToken = counted_look_ahead  # type: ignore[method-assign]

    def blocks(self, text: str) -> list[Token]:
        try:
            return self._read(text, inline=False)
        except _TooIntricate:
            return [_as_typed(text)]

    def spans(self, text: str) -> list[Token]:
        """For one line, in which nothing starts a block."""
        try:
            return self._read(text, inline=True)[0].children or []
        except _TooIntricate:
            return [Token("text", "", 0, content=text)]

    def _read(self, text: str, *, inline: bool) -> list[Token]:
        if len(text) > LONGEST:
            raise _TooIntricate
        tokens = _Metered(STEPS_A_CHARACTER * len(text) + 200)
        state = StateCore(text, self, {"meter": tokens})
        state.tokens, state.inlineMode = tokens, inline
        self.core.process(state)
        if _depth_of(tokens) > self._depth:
            raise _TooIntricate
        return list(map(_with_nothing_hidden, tokens))

    def _table(self, state: StateBlock, start: int, end: int, silent: bool) -> bool:
        """Markdown drops the cells that a row has too many, which one `|` in a cell's code is enough for."""
        first = len(state.tokens)
        found = table(state, start, end, silent)
        if found and not silent:
            typed = state.getLines(start, state.line, state.blkIndent, False)
            header, *rows = (len(escapedSplit(_without_edges(row))) for row in typed.split("\n"))
            if header > self._columns or header * len(rows) > MOST_CELLS or max(rows) > header:
                state.tokens[first:] = [_as_typed(typed)]
        return found


class _TooIntricate(Exception):
    pass


class _Metered(list[Token]):
    """Work is counted, not timed, so that every gateway splits a text in the same places."""

    def __init__(self, steps: int) -> None:
        self._steps_left = steps

    def append(self, token: Token) -> None:
        self.step()  # a table fills up its short rows, with no other step between the cells
        super().append(token)

    def step(self) -> None:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise _TooIntricate


def _count(state: StateBlock | StateInline, *_: Any) -> bool:
    """A rule that is tried before all others, and never matches."""
    state.env["meter"].step()
    if state.level > DEEPEST:
        raise _TooIntricate
    return False


def _depth_of(tokens: Sequence[Token]) -> int:
    """Emphasis is paired up afterwards, where `_count` does not see it."""
    levels = zip(tokens, accumulate(token.nesting for token in tokens), strict=True)
    return max((level + _depth_of(token.children) if token.children else level for token, level in levels), default=0)


def _with_nothing_hidden(token: Token) -> Token:
    """No screen shows a link's title, nor the words after a fence, where people often start their code."""
    if token.type == "fence" and not _LANGUAGE.fullmatch(token.info):
        token.content, token.info = f"{token.info.strip()}\n{token.content}", token.info.strip().partition(" ")[0]
    children = []
    for child in token.children or ():
        if title := child.attrs.get("title"):
            children.append(Token("text", "", 0, content=f"{title}: "))
        children.append(_with_nothing_hidden(child))
    token.children = children or token.children
    return token


def _without_edges(row: str) -> str:
    return row.strip().removeprefix("|").removesuffix("|")


def _as_typed(text: str) -> Token:
    return Token("fence", "code", 0, content=text.removesuffix("\n") + "\n", markup="```", block=True)
