"""Cards as styled lines. Nothing in a card can do more to the terminal than be read."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import ClassVar

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Markdown, MarkdownElement, TableElement
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from gateway.contracts.cards import Action, Card, Row, unexplained
from gateway.toolkit.markdown import code, escape, paragraphs
from gateway.toolkit.markdown_parser import Parser

# No backgrounds, so that it suits light and dark terminals alike.
THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none"})
_MARGINS = {"request": "yellow", "error": "red", "prompt": "blue"}
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
NARROWEST = 6
"""The fewest characters that a table's column, or what is left beside a list's indent, may be wide."""
LONGEST_COLOURED = 5_000
"""Some languages' lexers slow down with the square of the length."""


def harmless(text: str) -> str:
    """Control characters leave a mark, so that a command cannot look more innocent than it is."""
    return _CONTROLS.sub("�", _COLOURS.sub("", text.replace("\r\n", "\n")))


def as_markdown(card: Card) -> str:
    """All but the footer. A request says in its own words what to type, and Ctrl-C is a status's button."""
    hints = "" if card.kind in ("request", "status") else _hints(card, card.actions, by_label=True)
    return harmless(paragraphs(card.text, "\n".join(_list_items(card, card.rows)), hints))


def draw(console: Console, card: Card) -> Text:
    colour = _MARGINS.get(card.kind)
    margin = Text.assemble(("▌ ", colour)) if colour else Text()
    width = console.width - len(margin)
    lines = _lines(console, as_markdown(card), width)
    if _says_what_to_type(card):  # so it is no small print
        lines += [Text(), *_lines(console, harmless(card.footer), width)]
    else:
        lines += _lines(console, harmless(card.footer), width, "dim")
    return Text("\n").join(margin + line for line in lines)


def draw_settled(console: Console, request: Card) -> Text:
    """The request itself is already on the screen, so the line with its outcome is enough, after whose it was."""
    outcome = re.sub(r"^(\*\*.+\*\*)\n\n", r"\1 · ", request.text).partition("\n")[0]
    line = Text(" ", style="dim").join(_lines(console, harmless(outcome), 1000))
    line.truncate(console.width, overflow="ellipsis")
    return line


def _says_what_to_type(card: Card) -> bool:
    quotes_a_button = any(f"“{action.label.lower()}”" in card.footer for action in card.actions)
    return bool(card.footer) and (card.kind == "request" or quotes_a_button)


def _list_items(card: Card, rows: Sequence[Row], depth: int = 0) -> Iterator[str]:
    for row in rows:
        yield f"{'  ' * depth}- {' · '.join(filter(None, [row.text, _hints(card, row.actions)]))}"
        yield from _list_items(card, row.rows, depth + 1)


def _hints(card: Card, actions: Sequence[Action], *, by_label: bool = False) -> str:
    """Nobody would type a command that ends in a version. A card's own button is also pressed by its label."""

    def hint(action: Action) -> str:
        if by_label and not action.asks and re.search(r" @\S+$", action.command):
            return f"Reply {code(action.label.lower())}"
        return f"{escape(action.label)}: {code('/' + action.command + ' …' * bool(action.asks))}"

    return " · ".join(map(hint, unexplained(card, actions)))


def _lines(console: Console, markdown: str, width: int, style: str = "none") -> list[Text]:
    """Without rich's padding, which would be copied along with the text, and wrap when the window shrinks."""
    rendered = console.render_lines(_Markdown(markdown, style, width), console.options.update_width(width), pad=False)
    # Parsing can turn an entity such as &#13; into a control character.
    lines = [Text.assemble(*((harmless(part.text), part.style or "") for part in line)) for line in rendered]
    for line in lines:
        line.rstrip()
    return lines if lines and lines[0] else lines[1:]


@lru_cache(4)
def _parser(width: int) -> Parser:
    """Rich leaves out what has no room."""
    return Parser(columns=width // NARROWEST, depth=(width - NARROWEST) // 4, images=False)


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        source = str(self.text).rstrip()
        language = self.lexer_name if len(source) <= LONGEST_COLOURED else "text"
        yield Syntax(source, language, theme=self.theme, word_wrap=True, padding=(0, 0, 0, 2))


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            for column in table.columns:
                column.overflow = "fold"  # rich would cut a long path short
            yield table


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, markdown: str, style: str, width: int) -> None:
        super().__init__("", code_theme="ansi_dark", style=style, hyperlinks=False)
        self.parsed = _parser(width).blocks(markdown)
        for block in self.parsed:
            if block.tag == "h1":  # rich would centre it
                block.tag = "h2"
            for token in block.children or ():
                if token.type == "softbreak":  # as in any chat, a line ends where it was ended
                    token.type = "hardbreak"
