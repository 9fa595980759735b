"""Markdown as a tree of harmless elements, for a client that has no parser and must never be handed HTML."""

import asyncio
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from aiohttp import web

from gateway.contracts.api import Markdown, Markup, Passage
from gateway.contracts.people import Person

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

    from gateway.toolkit.markdown_parser import Parser

_SCHEMES = ("http://", "https://", "mailto:")


async def markup(request: web.Request, _: Person) -> list[tuple[Markup, ...]]:
    body = await request.read()
    return await asyncio.to_thread(lambda: list(map(parse, Markdown.model_validate_json(body).passages)))


def parse(passage: Passage) -> tuple[Markup, ...]:
    from markdown_it.tree import SyntaxTreeNode

    read = _parser().spans if passage.inline else _parser().blocks
    return _all(SyntaxTreeNode(read(passage.text)).children)


@cache
def _parser() -> "Parser":
    from gateway.toolkit.markdown_parser import Parser

    return Parser(images=False)


def _all(nodes: Iterable["SyntaxTreeNode"]) -> tuple[Markup, ...]:
    return tuple(each for node in nodes for each in _one(node))


def _one(node: "SyntaxTreeNode") -> tuple[Markup, ...]:
    children, href = _all(node.children), str(node.attrs.get("href", ""))
    match node.type:
        case "text":
            return (Markup(text=node.content),)
        case "fence" | "code_block":
            return (Markup(tag="pre", text=node.content, detail=node.info.strip()),)
        case "code_inline":
            return (Markup(tag="code", text=node.content),)
        case "link" if href.lower().startswith(_SCHEMES):
            return (Markup(tag="a", detail=href, children=children or (Markup(text=href),)),)
        case "link":  # such as to a file, which a browser could not open
            place = _parser().normalizeLinkText(href)
            return children if children == (Markup(text=place),) else (*children, Markup(text=f" ({place})"))
    if node.type == "inline" or node.hidden:
        return children
    return (Markup(tag=node.tag, detail=str(node.attrs.get("start", "")), children=children),)
