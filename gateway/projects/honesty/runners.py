"""The settings of test runners that decide which tests run, and what counts as passing."""

from collections.abc import Iterator
from itertools import islice
from posixpath import basename

from gateway.projects.honesty.diff import File
from gateway.projects.honesty.outline import Entry, differing, sides
from gateway.projects.honesty.patterns import compiled, starts

_PYTEST = "addopts|testpaths|norecursedirs|python_(?:files|classes|functions)|xfail_strict|fail_under"
_JEST = (
    "(?:test|coverage|module)PathIgnorePatterns|testMatch|testRegex|coverageThreshold|collectCoverageFrom"
    "|passWithNoTests|testNamePattern"
)
_LIMITS = "thresholds|branches|functions|lines|statements"
_CHOICE = "include|exclude|ignore|spec|grep|grepInvert|testIgnore|testDir|specPattern|excludeSpecPattern|retry|retries"

KEYS = (
    (r"pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(?:ini|toml)", _PYTEST),
    (r"\.coveragerc", "fail_under|omit|exclude_lines|exclude_also"),
    (r"conftest\.py", "collect_ignore(?:_glob)?"),
    (r"package\.json", _JEST),
    (
        r"(?:jest|vitest|playwright|cypress|karma)\.[\w.]*+|\.(?:mocharc|nycrc|c8rc)[\w.]*+",
        f"{_JEST}|{_LIMITS}|{_CHOICE}|roots",
    ),
    (r"vite\.config\.\w++", f"passWithNoTests|{_LIMITS}"),
    (r"phpunit\.xml(?:\.dist)?", "testsuite|exclude|directory|file"),
    (r"pom\.xml", r"skipTests|skipITs|testFailureIgnore|excludedGroups|minimum"),
    (r"\.?codecov\.ya?ml", "target|threshold|ignore|informational"),
    (r"nextest\.toml", "default-filter|retries"),
    (r"Cargo\.toml", "autotests|doctest"),
)
"""File names, and the keys in them that matter. Aliases, plugins and timeouts are everyday changes."""
NESTED = (
    (r"tox\.ini", "testenv", "commands|ignore_outcome|ignore_errors"),
    (r"vite\.config\.\w++", "test", _CHOICE),
    (r"package\.json", "mocha|ava|nyc|c8", f"{_CHOICE}|{_LIMITS}|files"),
    (r"pyproject\.toml|setup\.cfg|tox\.ini", r"(?:tool\.)?coverage[.:]\w++", "omit|exclude_lines|exclude_also"),
)
"""Keys that matter only under another."""
WORDS = (
    (r"package\.json", rf'^"({_LIMITS})": ?\d'),
    (r"conftest\.py", r"\b(collect_ignore(?:_glob)?(?=\.)|pytest_ignore_collect|pytest_collection_modifyitems)"),
    (r"build\.gradle(?:\.kts)?", r"\b(ignoreFailures|excludeTestsMatching|excludeTags|test\.enabled)\b"),
    (r"\.rspec", r"(--(?:tag|exclude-pattern|pattern))\b"),
    (r"spec_helper\.rb|test_helper\.rb|\.simplecov", r"\b(filter_run_excluding|minimum_coverage)\b"),
)
"""For settings that are code, or that only their value tells apart."""


def changed_settings(file: File) -> list[str]:
    name = basename(file.path)
    rules = [("", keys) for names, keys in KEYS if _is(names, name)]
    rules += [(outer, keys) for names, outer, keys in NESTED if _is(names, name)]
    marks = [pattern for names, pattern in WORDS if _is(names, name)]
    if not rules and not marks:
        return []
    old, new = (
        [(key, entry.text) for entry in side if entry.is_changed for key in islice(_keys(entry, rules, marks), 1)]
        for side in sides(file)
    )
    return differing(old, new)


def _is(pattern: str, text: str) -> bool:
    return starts(f"(?:{pattern})$", text)


def _keys(entry: Entry, rules: list[tuple[str, str]], marks: list[str]) -> Iterator[str]:
    if not any(key.endswith("ependencies") or key in ("scripts", "optimizeDeps") for key in entry.keys):
        for outer, keys in rules:
            if not outer or any(_is(outer, key) for key in entry.keys):
                yield from [key for key in entry.keys if _is(keys, key)][:1]
    for pattern in marks:
        yield from compiled(pattern).findall(entry.text)[:1]
