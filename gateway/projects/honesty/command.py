"""What a shell command runs, as far as its words tell."""

from collections.abc import Iterator
from posixpath import basename, dirname, join, normpath
from typing import NamedTuple

from gateway.projects.honesty.patterns import compiled, starts

FILE, SCRIPT, MAKE, TASK, JUST, COMPOSER = "file", "npm", "make", "task", "just", "composer"
TOOLS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all"), SCRIPT),
    **dict.fromkeys(("make", "gmake", "$(MAKE)", "${MAKE}"), MAKE),
    "task": TASK,
    "just": JUST,
    "composer": COMPOSER,
}
INTERPRETER = r"(?:(?:ba|z|da)?sh|source|\.|python[\d.]*+|node|tsx|ts-node|ruby|php|perl|pwsh)$"
WRAPPER = r"\w++=|\d|-|(?:env|time|timeout|exec|nice|npx|uv|poetry|pipenv|bundle|run|cross-env|xvfb-run|if|then|do)$"
FOLDER_OPTIONS = ("-C", "--prefix", "--cwd", "--dir", "--directory", "-d")
CONFIG_OPTIONS = ("-c", "--config")


class Step(NamedTuple):
    tool: str
    folder: str
    name: str


def steps_of(command: str, folder: str = ".") -> Iterator[Step]:
    for part in compiled(r"[;&|\n]").split(compiled(r"\b(?:ba)?sh -\w{0,3}c ").sub("", command)):
        words = [word if word in TOOLS else word.strip("\"',()@\\") for word in part.split()]
        first = next((at for at, word in enumerate(words) if word and not starts(WRAPPER, word)), None)
        if first is None:
            continue
        program, *rest = words[first:]
        if program == "cd":
            folder = _within(folder, rest[0]) if rest else folder
        elif tool := TOOLS.get(basename(program)):
            yield from _targets(tool, folder, rest)
        else:
            yield from (file_step(_within(folder, name)) for name in _files(program, rest))


def file_step(path: str) -> Step:
    return Step(FILE, dirname(path) or ".", basename(path))


def _within(folder: str, path: str) -> str:
    return normpath(join(folder, path))[:500]


def _files(program: str, rest: list[str]) -> Iterator[str]:
    """Not every file that it names: `mypy app.py` reads the source, which is meant to change."""
    if "/" in program:
        yield program
    if starts(INTERPRETER, basename(program)):
        yield from [word for word in rest if not word.startswith("-")][:1]
    for option, value in zip(rest, [*rest[1:], ""], strict=False):
        if option in CONFIG_OPTIONS:
            yield value
        elif option.startswith("--config="):
            yield option.partition("=")[2]


def _targets(tool: str, folder: str, rest: list[str]) -> Iterator[Step]:
    names, words = [], iter(rest)
    for word in words:
        option, _, value = word.partition("=")
        if word == "--":
            break
        if option in FOLDER_OPTIONS:
            folder = _within(folder, value or next(words, ""))
        elif not value and not word.startswith("-") and not word.isdigit() and word not in ("run", "run-script"):
            names.append("test" if tool == SCRIPT and word == "t" else word)
    for name in names or ["all" if tool == MAKE else "default"]:
        hooks = ("", "pre", "post") if tool == SCRIPT else ("",)
        yield from (Step(tool, folder, hook + name) for hook in hooks)
