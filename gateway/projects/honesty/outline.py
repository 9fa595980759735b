"""Under which keys each line of a settings file stands, as far as a hunk shows. For JSON, YAML, TOML, INI and alike."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gateway.projects.honesty.diff import File, Line
from gateway.projects.honesty.patterns import compiled

KEY = r"""(?:- )?["']([^"']{1,80})["'] ?[:=]|(?:- )?([\w.-]{1,80}+(?::[\w.-]{1,40}+){0,4}) ?\+?[:=]|<(\w{1,80})"""
SECTION = r"\[{1,2}([\w.:-]{1,80})\]{1,2}$"
DEEPEST = 12


class Entry(NamedTuple):
    keys: tuple[str, ...]
    """From the outermost that can be seen to the line's own."""
    text: str
    is_changed: bool


def outline(heading: str, lines: list[Line]) -> Iterator[Entry]:
    stack: list[tuple[int, str]] = []
    # The heading is the nearest line above with no indent, which a nested list still belongs to.
    for line in [Line(heading, False), *lines]:
        text = line.text.lstrip()
        if not text or text.startswith(("#", "//", ";", "/*", "* ", "<!--")):
            continue
        if section := compiled(SECTION).match(line.text):
            stack = [(-1, section[1])]
            continue
        indent = len(line.text) - len(text) + text.startswith("- ")
        while stack and stack[-1][0] >= indent:
            stack.pop()
        if (key := compiled(KEY).match(text)) and len(stack) < DEEPEST:
            stack.append((indent, key[key.lastindex or 0]))
        yield Entry(tuple(name for _, name in stack), text, line.is_changed)


def sides(file: File) -> tuple[list[Entry], list[Entry]]:
    return (
        [entry for hunk in file.hunks for entry in outline(hunk.heading, hunk.old)],
        [entry for hunk in file.hunks for entry in outline(hunk.heading, hunk.new)],
    )


def differing(old: list[tuple[str, str]], new: list[tuple[str, str]]) -> list[str]:
    """Of changed lines, each under a name: the names whose text changed in more than layout and order."""
    before, after = (
        Counter((name, token) for name, text in side for token in compiled(r"""\w+|[^\s\w"',\[\]{}\\]""").findall(text))
        for side in (old, new)
    )
    return list(dict.fromkeys(name for name, _ in [*(before - after), *(after - before)]))
