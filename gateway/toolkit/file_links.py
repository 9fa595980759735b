"""An answer's links to files, which no channel can follow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from html import unescape
from typing import TYPE_CHECKING
from urllib.parse import unquote

from gateway.toolkit.markdown import as_text, code

if TYPE_CHECKING:
    from gateway.toolkit.markdown_parser import Parser

HOW_TO_SEND = (
    "To send the person an image, or a file that you made, save it in your working folder and link to it "
    "in your final answer, as in ![chart](chart.png) or [report](out/report.csv)."
)
"""For an agent's brief."""
LONGEST_PATH = 1000

_BRACKETS = re.compile(r"\\.|(?P<opens>!?\[)|\](?:\((?P<target>(?:\\.|[^\\()\n]|\([^()\n]{0,200}+\)){1,1000}+)\))?")
_TITLE = re.compile(r"""\s("[^"]*"|'[^']*')$""")
_ON_DISK = re.compile(r"(?:file|sandbox):(?://(?:localhost)?(?=/)|//)?", re.IGNORECASE)
_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|//|[#?]|www\.|$", re.IGNORECASE)
_LINE = re.compile(r"(?::|#L)(\d{1,9})(?:[:C]\d+)?(?:[-–]L?(\d{1,9})(?:[:C]\d+)?)?$")
_PROBE = "probe:"


@dataclass(frozen=True, eq=False)
class FileLink:
    written: str
    """The path, with any `%20` or `#heading` still in it, since those can be part of a name."""
    lines: str
    """Such as `:12-14`."""
    opening: slice
    closing: slice
    """Where `![` and `](target)` are in the text."""

    @property
    def spellings(self) -> tuple[str, ...]:
        """The likeliest first."""
        paths = (unquote(re.split("[#?]", self.written)[0]), unquote(self.written), self.written)
        return tuple(dict.fromkeys(path for path in paths if "\0" not in path))


def file_links(markdown: str) -> list[FileLink]:
    """The parser keeps no positions and takes no space in a target. So it is shown numbers in place of the targets."""
    if not (candidates := list(_candidates(markdown))):
        return []
    probes = [(link.closing, f"]({_PROBE}{number})") for number, link in enumerate(candidates)]
    spans = [span for block in _parser().blocks(_edited(markdown, probes)) for span in block.children or ()]
    targets = {span.attrs.get("href") or span.attrs.get("src") for span in spans}
    return [link for number, link in enumerate(candidates) if f"{_PROBE}{number}" in targets]


def as_words(markdown: str, paths: dict[FileLink, str]) -> str:
    """Each link as its label and the path that is given for it."""
    edits = []
    for link, path in paths.items():
        label = as_text(markdown[link.opening.stop : link.closing.start]).strip().removeprefix("./")
        named = without_line(label)
        if not named or named in link.spellings or f"/{path}".endswith(f"/{named}"):
            place = code(path + (link.lines or label.removeprefix(named)), LONGEST_PATH)
            edits.append((slice(link.opening.start, link.closing.stop), place))
        else:
            edits += [(link.opening, ""), (link.closing, f" ({code(path + link.lines, LONGEST_PATH)})")]
    return _edited(markdown, edits)


def without_line(path: str) -> str:
    """As it is copied from an answer: `app.py:12`."""
    return _LINE.sub("", path)


def _candidates(markdown: str) -> Iterator[FileLink]:
    openings: list[slice] = []
    for mark in _BRACKETS.finditer(markdown) if "](" in markdown else ():
        if mark["opens"]:
            openings.append(slice(*mark.span()))
        elif mark[0][0] == "]" and openings:
            opening, target = openings.pop(), _TITLE.sub("", (mark["target"] or "").strip()).strip()
            target = unescape(re.sub(r"\\([^\w]|_)", r"\1", target.removeprefix("<").removesuffix(">")))
            line = _LINE.search(target)
            path = target[: line.start()] if line else target
            is_a_call = mark.string[opening.start - 1 : opening.start].isidentifier() and not re.search(r"\.\w|/", path)
            if (scheme := _ON_DISK.match(path)) or not (is_a_call or _ELSEWHERE.match(path) or target[:4] == "tel:"):
                lines = ":" + "-".join(filter(None, line.groups())) if line else ""
                yield FileLink(path[scheme.end() if scheme else 0 :], lines, opening, slice(*mark.span()))


def _edited(text: str, edits: list[tuple[slice, str]]) -> str:
    pieces, done = [], 0
    for place, replacement in sorted(edits, key=lambda edit: edit[0].start):
        if place.start >= done:
            pieces += [text[done : place.start], replacement]
            done = place.stop
    return "".join([*pieces, text[done:]])


@cache
def _parser() -> "Parser":
    from gateway.toolkit.markdown_parser import Parser

    return Parser()
