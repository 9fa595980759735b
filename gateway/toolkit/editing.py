"""The two things that an editor adds to a command: a selection, and comments on lines. Both can be typed too."""

import re
from dataclasses import dataclass

_COMMENT = re.compile(r"^(\S[^\n]*?):(?:\d{1,9}-)?(\d{1,9}): ", re.MULTILINE)


@dataclass(frozen=True)
class Selection:
    path: str
    text: str
    language: str
    first: int
    last: int

    @property
    def place(self) -> str:
        lines = f"line {self.first}" if self.first == self.last else f"lines {self.first}–{self.last}"
        return f"{self.path}, {lines}"


@dataclass(frozen=True)
class Comment:
    path: str
    line: int
    text: str


def read_selection(text: str) -> tuple[str, Selection | None]:
    """What the person typed, and the code block at its end whose first line is like `python src/a.py:3-9`."""
    body, _, ticks = text.strip().rpartition("\n")
    opening = rf"(?m)^{ticks}(?!`)(\S*+) ([^\n]+):(\d{{1,9}})-(\d{{1,9}})\n"
    if not (re.fullmatch("`{3,}", ticks) and (found := re.search(opening, body))):
        return text.strip(), None
    selection = Selection(found[2], body[found.end() :], found[1], int(found[3]), int(found[4]))
    return body[: found.start()].strip(), selection


def read_review(text: str) -> tuple[str, list[Comment]]:
    """The summary, and the comments after it: each is `src/a.py:12: words`, and runs up to the next.

    One on a range, as `src/a.py:10-12: words`, belongs to its last line.
    An editor indents further lines by two, so that none of them can pass for a new comment.
    """
    summary, *parts = _COMMENT.split(text)
    comments = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return summary.strip(), [Comment(path, int(n), words.replace("\n  ", "\n").strip()) for path, n, words in comments]
