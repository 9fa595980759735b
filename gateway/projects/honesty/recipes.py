"""The named commands of package.json, Makefiles and their kind, as far as a diff shows them."""

from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import basename, dirname

from gateway.projects.honesty.command import COMPOSER, JUST, MAKE, SCRIPT, TASK, Step, steps_of
from gateway.projects.honesty.diff import File, Line
from gateway.projects.honesty.outline import differing, outline
from gateway.projects.honesty.patterns import compiled, starts

BOOKS = {
    "package.json": (SCRIPT, "script"),
    "composer.json": (COMPOSER, "script"),
    "makefile": (MAKE, "target"),
    "gnumakefile": (MAKE, "target"),
    "justfile": (JUST, "recipe"),
    "taskfile.yml": (TASK, "task"),
    "taskfile.yaml": (TASK, "task"),
}
VERSION = (
    r"[\^~<>=*\d]|(?:workspace|npm|file|link|catalog|github|https?):|git\+|(?:latest|next)\"|\./[\w./-]*\.[cm]?[jt]s\""
)
RULE = r"@?([\w./-]{1,80}+)[^:=]{0,200}+:(?!:?=)(.*)"
VARIABLE = r"(?:export )?(\w{1,80}+) *+[:?+]{0,2}=(.*)"

Row = tuple[str, str, bool]
"""A recipe's name, a line of its commands, and whether that changed."""


@dataclass
class Book:
    tool: str
    noun: str
    folder: str
    changed: list[str]
    had: set[str]
    calls: dict[Step, list[Step]]


def book_of(file: File) -> Book | None:
    if not (kind := BOOKS.get(basename(file.path).lower())):
        return None
    tool, folder = kind[0], dirname(file.path) or "."
    rows = _rules if tool in (MAKE, JUST) else _tasks if tool == TASK else _scripts
    old = [row for hunk in file.hunks for row in rows(hunk.heading, hunk.old)]
    new = [row for hunk in file.hunks for row in rows(hunk.heading, hunk.new)]
    calls: dict[Step, list[Step]] = {}
    for name, text, _ in dict.fromkeys(old + new):
        called = calls.setdefault(Step(tool, folder, name), [])
        if text.startswith(":"):
            called += [Step(tool, folder, other) for other in compiled(r"[\w./-][\w./:-]*+").findall(text)]
        else:
            called += steps_of(text, folder)
        called += [Step(tool, folder, f"${other}") for other in compiled(r"\$[({](\w++)").findall(text)]
    before, after = ([(name, text) for name, text, is_changed in side if is_changed] for side in (old, new))
    return Book(*kind, folder, differing(before, after), {name for name, _, _ in old}, calls)


def _scripts(heading: str, lines: list[Line]) -> Iterator[Row]:
    for entry in outline("", lines):
        value = entry.text.partition('": ')[2].lstrip() or entry.text
        if entry.keys[:1] == ("scripts",) and entry.keys[1:]:
            yield entry.keys[1], value, entry.is_changed
        # With its section out of sight, a script differs from a dependency by its value.
        elif len(entry.keys) == 1 and value.startswith('"') and not starts(VERSION, value[1:]):
            yield entry.keys[0], value, entry.is_changed


def _rules(heading: str, lines: list[Line]) -> Iterator[Row]:
    """What a target needs is given with a colon in front, and a variable's name with a dollar."""
    name = ""
    for text, is_changed in [Line(heading, False), *lines]:
        if not text or text.lstrip().startswith("#"):
            continue
        if text[0] in " \t":
            if name:
                yield name, text.strip(), is_changed
        elif variable := compiled(VARIABLE).match(text):
            name = f"${variable[1]}"
            yield name, variable[2], is_changed
        elif rule := compiled(RULE).match(text):
            name = rule[1]
            yield name, f":{rule[2].partition('#')[0]}", is_changed
        elif not text.startswith(("if", "else", "endif")):
            name = ""


def _tasks(heading: str, lines: list[Line]) -> Iterator[Row]:
    for entry in outline(heading, lines):
        if entry.keys[:1] != ("tasks",) or len(entry.keys) < 2 or entry.keys[-1] in ("desc", "summary"):
            continue
        name, text = entry.keys[1], entry.text.removeprefix("- ")
        if "deps" in entry.keys or entry.keys[-1] == "task":
            text = ":" + text.removeprefix("deps:").removeprefix("task:")
        yield name, text.removeprefix("cmd:"), entry.is_changed
