import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from tests.docs.pages import ROOT


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    """As GitHub makes them."""
    found = []
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            found.append(re.sub(r"[^\w -]", "", "".join(part.content for part in heading.children)).lower())
    return {
        text.replace(" ", "-") + (f"-{earlier}" if (earlier := found[:place].count(text)) else "")
        for place, text in enumerate(found)
    }


def relative_links(page):
    parts = (part for token in tokens(page) for part in token.children or ())
    targets = filter(None, (part.attrs.get("href") or part.attrs.get("src") for part in parts))
    return [link for link in map(urlsplit, targets) if not link.scheme]


def resolves(page, link):
    target = page.parent / unquote(link.path) if link.path else page
    return target.exists() and (not link.fragment or unquote(link.fragment) in anchors(target))


def test_every_relative_link_and_anchor_resolves():
    links = [(page, link) for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")) for link in relative_links(page)]
    assert links
    assert [f"{page.name}: {link.geturl()}" for page, link in links if not resolves(page, link)] == []
