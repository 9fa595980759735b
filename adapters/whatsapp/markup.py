"""From Markdown to WhatsApp's formatting, which has no escapes, headings, link labels or tables."""

import re
from collections.abc import Sequence

from markdown_it.tree import SyntaxTreeNode as Node

from gateway.toolkit.markdown_parser import Parser

PHONE_COLUMNS = 30
"""A wider monospace line wraps on a phone."""
MOST_GROWTH = 5
"""How many times longer a table may get by having its headings repeated in every row."""

_PARSER = Parser()
_MARKS = {"strong": "*", "em": "_", "s": "~"}
_WOULD_FORMAT = re.compile(r"(?<![\w/`])([*_~])(?=\S)[^`\n]{0,200}?[^\s`]\1{1,3}(?![\w`])", re.ASCII)
_INVISIBLE = "\N{ZERO WIDTH SPACE}"


def to_whatsapp(markdown: str) -> str:
    return _blocks(Node(_PARSER.blocks(markdown)).children)


def units(text: str) -> int:
    """Its length where an emoji counts twice, which is the stricter way to read WhatsApp's limits."""
    return len(text.encode("utf-16-le", errors="replace")) // 2


def _blocks(nodes: Sequence[Node], between: str = "\n\n") -> str:
    return between.join(filter(None, map(_block, nodes)))


def _block(node: Node) -> str:
    match node.type:
        case "fence" | "code_block":
            return _monospace(node.content.removesuffix("\n"))
        case "heading":
            return _marked("*", node.children[0].children, "")
        case "bullet_list" | "ordered_list":
            start = int(node.attrs.get("start", 1))
            bullets = (f"{start + n}. " if node.type == "ordered_list" else "- " for n in range(len(node.children)))
            return "\n".join(map(_item, bullets, node.children))
        case "blockquote":
            return _prefixed(_blocks(node.children, "\n"), "> ", "> ")
        case "table":
            return _table([[cell.children[0] for cell in row.children] for row in node.walk() if row.type == "tr"])
        case "hr":
            return "———"
    return _inline(node.children[0].children, "")


def _item(bullet: str, item: Node) -> str:
    return _prefixed(_blocks(item.children, "\n"), bullet, "   ")


def _prefixed(text: str, first: str, others: str) -> str:
    """Code stays at the margin, so that it is copied as it was written."""
    lines, in_code = [], False
    for number, line in enumerate(text.split("\n")):
        if in_code or line == "```":
            lines += [first.rstrip(), line] if number == 0 else [line]
        else:
            lines.append((others if number else first) + line)
        in_code ^= line == "```"
    return "\n".join(lines)


def _monospace(text: str) -> str:
    return f"```\n{_without_fences(text)}\n```" if text.strip() else ""


def _without_fences(text: str) -> str:
    """Three backticks would end the block, and what follows could pass for words of ours."""
    return re.sub("``(?=`)", f"``{_INVISIBLE}", text)


def _table(rows: list[list[Node]]) -> str:
    """A grid if it fits a phone; else each row as a short list."""
    grid = [[_inline(cell.children, "*_~`") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    if len(rows) == 1 or sum(widths) + 2 * (len(widths) - 1) <= PHONE_COLUMNS:
        return _monospace("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in grid))
    lines = [" | ".join(row) for row in grid]
    if len(rows) * len(lines[0]) > MOST_GROWTH * sum(map(len, lines)):
        return _monospace("\n".join(lines))
    return "\n\n".join(_record(grid[0], row, every_name=row is rows[1]) for row in rows[1:])


def _record(names: list[str], cells: list[Node], *, every_name: bool) -> str:
    values = [_marked("*", cells[0].children, ""), *(_inline(cell.children, "") for cell in cells[1:])]
    named = (
        f"{name}: {value}" if name and (value or every_name) else value
        for name, value in zip(names, values, strict=True)
    )
    first, *others = map(str.rstrip, named)
    return "\n".join(filter(None, [first, *(f"- {line}" for line in others if line)]))


def _inline(nodes: Sequence[Node], off: str) -> str:
    """`off` holds the marks that must not be written: they are open already, or this is inside a grid."""
    edges = ["", *(node.content if node.type == "text" else "" for node in nodes), ""]
    return "".join(
        _emphasis(node, off, in_a_word=before[-1:].isalnum() or after[:1].isalnum())
        if node.type in _MARKS
        else _span(node, off)
        for before, node, after in zip(edges, nodes, edges[2:], strict=False)
    )


def _span(node: Node, off: str) -> str:
    match node.type:
        case "code_inline" if "`" not in off:
            if "`" in node.content:
                return f"```{_INVISIBLE}{_without_fences(node.content)}{_INVISIBLE}```"
            return f"`{node.content}`"
        case "link" | "image":
            url = _PARSER.normalizeLinkText(str(node.attrs.get("href") or node.attrs.get("src") or ""))
            url, label = url.replace(" ", "%20"), _inline(node.children, off)
            if label in ("", url.partition("://")[2]):
                return url
            return f"{label} ({url})" if url and label not in (url, url.removeprefix("mailto:")) else label
        case "softbreak" | "hardbreak":
            return "\n"
        case "text" if "`" not in off:  # code is the only place where WhatsApp leaves `*these*` alone
            return _WOULD_FORMAT.sub(r"`\g<0>`", node.content)
    return node.content


def _emphasis(node: Node, off: str, *, in_a_word: bool) -> str:
    """Markdown also finds emphasis in `__init__` and `2*3*4`, where dropping the marks would change the meaning."""
    first, *others = node.children
    if node.markup == "__" and not others and re.fullmatch("[a-z_]+", first.content):
        return f"__{first.content}__" if "`" in off else f"`__{first.content}__`"
    if in_a_word:  # where WhatsApp formats nothing
        text = _inline(node.children, off)
        return f"{node.markup}{text}{node.markup}" if node.type == "em" or text[:1].isdigit() else text
    return _marked(_MARKS[node.type], node.children, off)


def _marked(mark: str, nodes: Sequence[Node], off: str) -> str:
    """Marks must touch their text and stay on one line."""
    text = _inline(nodes, off + mark)
    return text if mark in off else re.sub(r"\S(?:.*\S)?", lambda line: f"{mark}{line[0]}{mark}", text)
