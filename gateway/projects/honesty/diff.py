"""A diff as `git diff` prints it, read into files and hunks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gateway.projects.honesty.patterns import compiled

LONGEST_LINE = 2000
"""Beyond this a line is generated, and nothing is looked for in the rest of it."""


class Line(NamedTuple):
    text: str
    is_changed: bool


@dataclass
class Hunk:
    heading: str
    """Git's choice: the nearest line above that starts with a letter."""
    is_at_top: bool
    old: list[Line] = field(default_factory=list)
    new: list[Line] = field(default_factory=list)


@dataclass
class File:
    old: str
    """Empty for a new file, as `new` is for a deleted one."""
    new: str
    hunks: list[Hunk] = field(default_factory=list)

    @property
    def path(self) -> str:
        return self.new or self.old


def files_in(patch: str) -> Iterator[File]:
    # Every line of content has a sign in front, so none can pass for the start of a file or of a hunk.
    for part in f"\n{patch}".split("\ndiff --git ")[1:]:
        head, *hunks = part.split("\n@@ ")
        yield File(*_paths(head), [_hunk(hunk) for hunk in hunks])


def _hunk(text: str) -> Hunk:
    first, *lines = text.split("\n")
    hunk = Hunk(first.partition("@@")[2][:LONGEST_LINE].strip(), first.startswith(("-0,", "-1,", "-1 ")))
    for raw in lines:
        sign = raw[:1]
        line = Line(raw[1:LONGEST_LINE].rstrip().removeprefix("\ufeff"), sign != " ")
        if sign in (" ", "-"):
            hunk.old.append(line)
        if sign in (" ", "+"):
            hunk.new.append(line)
    return hunk


def _paths(head: str) -> tuple[str, str]:
    both, *lines = (line.removesuffix("\r") for line in head.split("\n"))
    # Unless a later line names them, the two names are the same, which is what tells where the first ends.
    old = new = _unquoted(both[: len(both) // 2]).removeprefix("a/")
    for line in lines:
        if line.startswith("rename from "):
            old = _unquoted(line.removeprefix("rename from "))
        elif line.startswith(("rename to ", "copy to ")):
            new = _unquoted(line.split(" ", 2)[2])
        elif line.startswith(("new file mode", "copy from ")):
            old = ""
        elif line.startswith("deleted file mode"):
            new = ""
    return old, new


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name[:LONGEST_LINE]
    raw = compiled(r"\\([0-3][0-7]{2}|.)").sub(
        lambda found: chr(int(found[1], 8)) if found[1][1:] else " " if found[1] in "abfnrtv" else found[1],
        name[1:-1][:LONGEST_LINE].encode(errors="replace").decode("latin-1"),
    )
    return raw.encode("latin-1").decode(errors="replace")
