"""An answer's links to files, which no channel can follow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from html import unescape
from itertools import pairwise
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

_BRACKETS = re.compile(
    r"""\\. | (?P<ticks>`++)(?:[^\n]{1,300}?(?<!`)(?P=ticks)(?!`))? | (?P<opens>!?\[)
      | \](?:\((?P<target>(?:\\.|[^\\()\n]|\([^()\n]{0,200}+\)){1,1000}+)\))?""",
    re.VERBOSE,
)
_DEFINITION = re.compile(r"^ {0,3}\[(?P<label>[^][\n^]{1,200})(?P<closing>\]:[ \t]*+(?P<target>.{1,1000}))$", re.M)
_LABEL = re.compile(r"\[([^][\n]{1,200})\](?![:(])")
_FILE_NAME = re.compile(r"[^\s/]*+/\S*+|.*\.\w++(?:[#?]\S{0,200}+)?")
_TITLE = re.compile(r"""\s("[^"]*"|'[^']*')$""")
_ON_DISK = re.compile(r"(?:file|sandbox):(?://(?:localhost)?(?=/)|//)?", re.IGNORECASE)
_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|//|[#?]|www\.|$", re.IGNORECASE)
_LINE = re.compile(r"(?::|#L)(\d{1,9})(?:[:C]\d+)?(?:[-–]L?(\d{1,9})(?:[:C]\d+)?)?$")
_BLOCK_MARKER = re.compile(r"\d{1,9}(?=[.)] )|(?=#+ |[-+*] |>)")
"""Where a label needs a backslash, or without its bracket it could start a list, a heading or a quote."""
_PROBE = "probe:"


@dataclass(frozen=True, eq=False)
class FileLink:
    written: str
    """The path, with any `%20` or `#heading` still in it, since those can be part of a name."""
    lines: str
    """Such as `:12-14`."""
    opening: slice | None
    closing: slice
    """Where `![` and `](target)` are in the text. A reference link has only the `]: target` of its definition."""
    is_doubtful: bool
    """It may be code or prose, such as `handlers[name](event.data)`, unless there is such a file."""

    @property
    def spellings(self) -> tuple[str, ...]:
        """The likeliest first."""
        paths = (unquote(re.split("[#?]", self.written)[0]), unquote(self.written), self.written)
        return tuple(dict.fromkeys(path for path in paths if "\0" not in path))


def file_links(markdown: str) -> list[FileLink]:
    """The parser keeps no positions and takes no space in a target. So it is shown numbers in place of the targets."""
    if not (candidates := [*_inline_links(markdown), *_reference_links(markdown)]):
        return []
    probes = [(link.closing, f"]({_PROBE}{number})") for number, link in enumerate(candidates)]
    spans = [span for block in _parser().blocks(_edited(markdown, probes)) for span in block.children or ()]
    targets = {span.attrs.get("href") or span.attrs.get("src") for span in spans}
    return [link for number, link in enumerate(candidates) if f"{_PROBE}{number}" in targets]


def as_words(markdown: str, paths: dict[FileLink, str]) -> str:
    """Each link as its label and the path that is given for it. A reference link shows its path already."""
    edits = []
    for link, path in paths.items():
        if not link.opening:
            continue
        label = as_text(markdown[link.opening.stop : link.closing.start]).strip().removeprefix("./")
        named = without_line(label)
        if not named or named in link.spellings or f"/{path}".endswith(f"/{named}"):
            place = code(path + (link.lines or label.removeprefix(named)), LONGEST_PATH)
            edits.append((slice(link.opening.start, link.closing.stop), place))
        else:
            marker = _BLOCK_MARKER.match(markdown, link.opening.stop)
            start = slice(link.opening.start, marker.end() if marker else link.opening.stop)
            edits += [
                (start, f"{marker[0]}\\" if marker else ""),
                (link.closing, f" ({code(path + link.lines, LONGEST_PATH)})"),
            ]
    return _edited(markdown, edits)


def without_line(path: str) -> str:
    """As it is copied from an answer: `app.py:12`."""
    return _LINE.sub("", path)


def _inline_links(markdown: str) -> Iterator[FileLink]:
    openings: list[slice] = []
    for mark in _BRACKETS.finditer(markdown) if "](" in markdown else ():
        if mark["opens"]:
            openings.append(slice(*mark.span()))
        elif mark[0][0] == "]" and openings:
            opening = openings.pop()
            before = markdown[max(0, opening.start - 1) : opening.start]
            is_indexed = markdown[opening.start] == "[" and bool(re.match(r"[\w\])]", before))
            yield from _link(mark["target"] or "", opening, slice(*mark.span()), is_indexed=is_indexed)


def _reference_links(markdown: str) -> Iterator[FileLink]:
    used = {label.casefold() for label in _LABEL.findall(markdown)} if "]:" in markdown else ()
    for definition in _DEFINITION.finditer(markdown) if used else ():
        if definition["label"].casefold() in used:
            yield from _link(definition["target"], None, slice(*definition.span("closing")))


def _link(target: str, opening: slice | None, closing: slice, *, is_indexed: bool = False) -> Iterator[FileLink]:
    """If the target can be a file."""
    target = _TITLE.sub("", target.strip()).strip().removeprefix("<").removesuffix(">")
    target = unescape(re.sub(r"\\([^\w]|_)", r"\1", target))
    line = _LINE.search(target)
    path = target[: line.start()] if line else target
    is_named_so = bool(_FILE_NAME.fullmatch(path))
    is_no_file = _ELSEWHERE.match(path) or target[:4] == "tel:" or ((is_indexed or not opening) and not is_named_so)
    if (scheme := _ON_DISK.match(path)) or not is_no_file:
        lines = ":" + "-".join(filter(None, line.groups())) if line else ""
        yield FileLink(path[scheme.end() if scheme else 0 :], lines, opening, closing, is_indexed or not is_named_so)


def _edited(text: str, edits: list[tuple[slice, str]]) -> str:
    pieces, done = [], 0
    for place, replacement in sorted(edits, key=lambda edit: edit[0].start):
        if place.start >= done:
            pieces += [text[done : place.start], replacement]
            done = place.stop
    pieces = list(filter(None, [*pieces, text[done:]]))
    # Two spans of code that touch would be read as one.
    return "".join(f" {each}" if last[-1:] == each[0] == "`" else each for last, each in pairwise(["", *pieces]))


@cache
def _parser() -> "Parser":
    from gateway.toolkit.markdown_parser import Parser

    return Parser()
