"""Adding a project where a person would have put it."""

import re

from bindings.projects.entries import Entry, find_entries
from bindings.projects.errors import ListError, shown
from bindings.projects.lifecycle import FINISHED
from bindings.projects.parsing import NEXT_NUMBER, read
from bindings.projects.spelling import read_id
from bindings.projects.splicing import newline_of, quoted

MAX_TITLE = 200
"""Limit (project-list, characters): A new project's title."""
# A `projects:` key with nothing but comments between it and the end of its block.
_EMPTY_LIST = re.compile(r"(?m)^projects:( *\[ *\])?( *#[^\r\n]*+|)(?=(?:\s|#[^\r\n]*+)*+(?:```|~~~|\Z))")


def read_title(typed: str) -> str:
    title = typed.encode(errors="replace").decode().strip()
    if not title:
        raise ListError("A project needs a title. Give it a few words.")
    if len(title) > MAX_TITLE:
        raise ListError(f"A title can have {MAX_TITLE} characters, and this one has {len(title):,}. Shorten it.")
    return title


def add_project(text: str, id: str, title: str) -> str:
    title = read_title(title)
    if not (number := read_id(id)):
        raise ListError(f"{shown(id)} is not a project's number. Use one such as 0014.")
    entries = list(find_entries(text))
    if taken := next((entry for entry in entries if entry.id == number), None):
        raise ListError(f"The number {number} is taken, on line {taken.line}. Use the next free one.")

    lines = [f'- id: "{number}"', f"  title: {quoted(title)}", "  status: conceived"]
    edited = _insert(text, [entry for entry in entries if entry.source and entry.id and not entry.fault], lines)

    after = list(find_entries(edited))
    added = [read(entry, []) for entry in after if entry.id == number]
    others_same = [entry.source for entry in after if entry.id != number] == [entry.source for entry in entries]
    if not others_same or [project and project.title for project in added] != [title]:
        raise ListError("A project cannot be added to this list safely. Add it by hand.")
    return _advance_number(edited, max(int(entry.id) for entry in after if entry.id) + 1)


def _insert(text: str, entries: list[Entry], lines: list[str]) -> str:
    newline = newline_of(text)

    def indented(indent: int) -> str:
        return "".join(f"{newline}{' ' * indent}{line}" for line in lines)

    if entries:
        last = _end_of_active_block(text, entries)
        return text[: last.end] + newline + indented(last.source.index("-")) + text[last.end :]
    if empty := _EMPTY_LIST.search(text):
        return f"{text[: empty.start()]}projects:{empty[2]}{indented(2)}{text[empty.end() :]}"
    gap = newline * (2 - text[-2 * len(newline) :].count(newline)) if text.strip("\ufeff") else ""
    return f"{text}{gap}```yaml{newline}projects:{indented(2)}{newline}```{newline}"


def _end_of_active_block(text: str, entries: list[Entry]) -> Entry:
    """The last entry of the first block that has unfinished work, since other blocks hold past releases."""
    unfinished = (index for index, entry in enumerate(entries) if (it := read(entry, [])) and it.status not in FINISHED)
    at = next(unfinished, 0)
    while at + 1 < len(entries):
        between = text[entries[at].end : entries[at + 1].start].splitlines()
        if any(line.strip() and not re.match(r"\s*#(?!#)", line) for line in between):
            break
        at += 1
    return entries[at]


def _advance_number(text: str, free: int) -> str:
    def advance(stated: re.Match[str]) -> str:
        return stated[0] if int(stated[1]) >= free else stated[0].removesuffix(stated[1]) + f"{free:04}"

    return NEXT_NUMBER.sub(advance, text)
