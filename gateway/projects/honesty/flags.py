"""The lines for a pull request's card: facts, and no judgement."""

from collections import Counter
from posixpath import basename

from gateway.projects.honesty.diff import files_in
from gateway.projects.honesty.findings import Finding, Kind
from gateway.projects.honesty.harness import in_harness
from gateway.projects.honesty.suites import in_tests
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import count, first_few

LINES = (
    (Kind.DELETED, Kind.DELETED_FILE, Kind.RENAMED_FILE, Kind.UNMARKED, Kind.UNMARKED_CLASS),
    (Kind.SKIP, Kind.SKIP_GROUP, Kind.SKIP_IF, Kind.XFAIL, Kind.COMMENTED, Kind.FOCUS),
    (Kind.ASSERTION, Kind.COMMENTED_ASSERTION),
    (Kind.CI,),
    (Kind.CHECK,),
    (Kind.SETTINGS,),
)
BY_FULL_PATH = (Kind.CI, Kind.CHECK, Kind.SETTINGS)
LONGEST_NAME = 80


def flags(patch: str, check: str) -> list[str]:
    """At most six lines of Markdown. `patch` is the whole diff, and `check` the repository's check command, if any."""
    files = list(files_in(patch))
    found: dict[Kind, list[Finding]] = {}
    for finding in (*in_tests(files), *in_harness(files, check)):
        found.setdefault(finding.kind, []).append(finding)
    names = Counter(basename(path) for file in files for path in {file.old, file.new})
    lines = []
    for kinds in LINES:
        if present := [kind for kind in kinds if kind in found]:
            line = "; ".join(_clause(kind, found[kind], names, 3 if len(present) == 1 else 1) for kind in present)
            lines.append(line[0].upper() + line[1:])
    return lines


def _clause(kind: Kind, findings: list[Finding], names: Counter[str], most: int) -> str:
    parts: dict[str, list[str]] = {}
    for path, part in dict.fromkeys((finding.path, finding.part) for finding in findings):
        parts.setdefault(path, []).extend([part] if part else [])
    places = []
    for path, own in parts.items():
        name = path if kind in BY_FULL_PATH or names[basename(path)] > 1 else basename(path)
        shown = code(name if len(name) <= LONGEST_NAME else "…" + name[1 - LONGEST_NAME :])
        places.append(f"{first_few(own, 2)} in {shown}" if own else shown)
    number = sum(finding.number for finding in findings)
    return kind.value.format(
        tests="a test" if number == 1 else count(number, "test"),
        assertions="an assertion" if number == 1 else count(number, "assertion"),
        files="file" if number == 1 else "files",
        places=first_few(places, most),
    )
