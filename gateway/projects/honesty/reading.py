"""The tests, skips and assertions on one side of a hunk."""

from dataclasses import dataclass, field

from gateway.projects.honesty.diff import Hunk, Line
from gateway.projects.honesty.findings import Kind
from gateway.projects.honesty.languages import TEST_FOLDER, Language, language_of, runs
from gateway.projects.honesty.patterns import compiled, has, starts, words
from gateway.projects.honesty.source import code_of

NAME_WITHIN = 12
"""Lines from a test's annotation to its name."""
LONGEST_STATEMENT = 12
FIRST_STRING = r"""["'`](.{1,200}?)["'`](?:,|\)|$)"""
GROUP = r"(?:(?:public|internal|final|open|abstract) ){0,3}class "
GUARD = r"(?:\} ?)?(?:(?:if|elif|else|elsif|unless|except|catch|rescue|guard|case|default|when)\b|\))"
DECORATION = ("@", "#[", "[")


@dataclass(eq=False)
class Test:
    name: str
    line: Line
    body: list[str] = field(default_factory=list)
    """The lines of it that changed, each as its `gist`."""
    is_whole: bool = True
    """Every line of it that can be seen has changed."""


@dataclass(frozen=True)
class Mark:
    """An assertion or a skip."""

    kind: Kind
    gist: str
    head: str
    """The gist of its first line."""
    test: Test | None
    is_changed: bool


@dataclass
class Side:
    tests: list[Test] = field(default_factory=list)
    assertions: list[Mark] = field(default_factory=list)
    skips: list[Mark] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    """The gists of the changed lines of code."""
    inert: set[str] = field(default_factory=set)
    """The gists of lines that hold only comment."""


def gist(text: str) -> str:
    """What a formatter leaves alone."""
    return " ".join(words(text))


def read(path: str, hunk: Hunk, lines: list[Line]) -> Side:
    side, language = Side(), language_of(path)
    if language is None or not lines:
        return side
    codes, is_run = code_of(lines, language, hunk.is_at_top), runs(path)
    owners = _owners(lines, codes, language) if is_run else [None] * len(lines)
    side.tests = [test for test in dict.fromkeys(owners) if test]
    is_test_code = not language.is_inline or has(rf"{TEST_FOLDER}|[tT]ests?\.\w++$|Tests/", path)
    is_test_code |= starts(r"mod tests?\b", hunk.heading)
    for at, (line, code, test) in enumerate(zip(lines, codes, owners, strict=True)):
        if not code:
            side.inert.add(gist(line.text))
            continue
        if line.is_changed and (essence := gist(line.text)):
            side.changed.append(essence)
            if test:
                test.body.append(essence)
        elif test and not line.is_changed and has(r"\w", code) and code != "end":
            test.is_whole = False
        is_test_code |= code == "#[cfg(test)]"
        if (is_test_code or test) and has(language.assertion, code) and not starts(r"(?:def|import|use|fn) ", code):
            whole = _statement(lines, codes, at)
            side.assertions.append(Mark(Kind.ASSERTION, whole, gist(line.text), test, line.is_changed))
        if kind := _skip(lines, codes, at, language, is_run):
            side.skips.append(Mark(kind, "", "", test, line.is_changed))
    return side


def _indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())


def _owners(lines: list[Line], codes: list[str], language: Language) -> list[Test | None]:
    """For each line, the test that it is part of, going by indents."""
    owners: list[Test | None] = []
    test, named_at, decorated_from = None, -1, None
    for at, (line, code) in enumerate(zip(lines, codes, strict=True)):
        if code and at > named_at:
            is_inside = test is not None and _indent(line) > _indent(test.line)
            if not is_inside and starts(language.test, code):
                name, named_at = _name(lines, at, language)
                test = Test(name, line)
                if decorated_from is not None:
                    owners[decorated_from:] = [test] * (at - decorated_from)
                decorated_from = None
            elif not is_inside and code[0] not in "{})]":
                test = None
                if code.startswith(DECORATION):
                    decorated_from = at if decorated_from is None else decorated_from
                elif decorated_from is not None and _indent(line) <= _indent(lines[decorated_from]):
                    decorated_from = None
        owners.append(test)
    return owners


def _name(lines: list[Line], start: int, language: Language) -> tuple[str, int]:
    for at, line in enumerate(lines[start : start + NAME_WITHIN], start):
        if found := compiled(language.name or FIRST_STRING).search(line.text.lstrip()[:300]):
            return gist(found[found.lastindex or 0]), at
    return "", start


def _statement(lines: list[Line], codes: list[str], start: int) -> str:
    depth, parts = 0, []
    for at in range(start, min(len(lines), start + LONGEST_STATEMENT)):
        parts.append(lines[at].text[:300])
        depth += codes[at].count("(") - codes[at].count(")")
        if depth <= 0:
            break
    return gist(" ".join(parts))


def _skip(lines: list[Line], codes: list[str], at: int, language: Language, is_run: bool) -> Kind | None:
    code = codes[at]
    if starts(language.focus, code):
        return Kind.FOCUS
    if starts(language.xfail, code):
        return Kind.XFAIL
    if starts(language.skip_group, code):
        return Kind.SKIP_GROUP
    if starts(language.skip, code):
        below = next((code for code in codes[at : at + NAME_WITHIN] if not code.startswith(DECORATION)), "")
        return Kind.SKIP_GROUP if starts(GROUP, below) else Kind.SKIP
    if starts(language.skip_call, code):
        return Kind.SKIP if is_run and not _is_guarded(lines, codes, at) else Kind.SKIP_IF
    return Kind.SKIP_IF if starts(language.skip_if, code) else None


def _is_guarded(lines: list[Line], codes: list[str], at: int) -> bool:
    indent = _indent(lines[at])
    for up in reversed(range(max(0, at - LONGEST_STATEMENT), at)):
        if codes[up] and _indent(lines[up]) < indent:
            return starts(GUARD, codes[up])
    return False
