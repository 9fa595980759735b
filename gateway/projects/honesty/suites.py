"""What became of the tests. Whatever left one place is first looked for in all the others."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gateway.projects.honesty.diff import File
from gateway.projects.honesty.findings import Finding, Kind
from gateway.projects.honesty.languages import TEST_FOLDER, language_of, runs
from gateway.projects.honesty.patterns import has, starts
from gateway.projects.honesty.reading import Mark, Side, Test, gist, read

ALIKE = 0.6
"""The share of a test's lines that must turn up again for it to count as moved."""
KEPT_WORDS = 0.75
"""The share of an assertion's words that must be in its hunk's new code for it to count as rewritten."""
NAMED_AS_A_TEST = r"[._](?:test|spec)\.\w++$|(?:^|/)test[_-][^/]*+$|Tests?\.\w++$|\.bats$"


@dataclass
class Change:
    """One hunk. `gone` and `fresh` are the tests whose names are on one side of the diff only."""

    file: File
    old: Side
    new: Side
    gone: list[Test]
    fresh: list[Test]

    @cached_property
    def new_words(self) -> set[str]:
        return {word for line in self.new.changed for word in line.split()}


def in_tests(files: list[File]) -> Iterator[Finding]:
    changes = []
    for file in files:
        if _is_put_away(file):
            yield Finding(Kind.RENAMED_FILE, file.old)
        elif language_of(file.old) or language_of(file.new):
            for hunk in file.hunks:
                old, new = read(file.old, hunk, hunk.old), read(file.new, hunk, hunk.new)
                gone, fresh = _unmatched(old.tests, _names(new.tests)), _unmatched(new.tests, _names(old.tests))
                changes.append(Change(file, old, new, gone, fresh))
    _pair_by_name(changes)
    added = {line for change in changes if runs(change.file.new) for line in change.new.changed}
    asserted = {mark.gist for change in changes for mark in change.new.assertions if mark.is_changed}
    for change in changes:
        lost = _lost_tests(change, added)
        yield from (Finding(kind, change.file.path) for kind in (*lost.values(), *_lost_groups(change, added)))
        yield from _assertions(change, lost, asserted)
    yield from _skips(changes)


def _is_put_away(file: File) -> bool:
    if not file.new or not runs(file.old) or runs(file.new):
        return False
    return has(NAMED_AS_A_TEST, file.old) or (has(TEST_FOLDER, file.old) and file.new.startswith(f"{file.old}."))


def _names(tests: list[Test]) -> Counter[str]:
    return Counter(test.name for test in tests)


def _take(stock: Counter[str], key: str) -> bool:
    stock[key] -= 1
    return stock[key] >= 0


def _unmatched(tests: list[Test], names: Counter[str]) -> list[Test]:
    return [test for test in tests if not _take(names, test.name)]


def _pair_by_name(changes: list[Change]) -> None:
    gone = _names([test for change in changes for test in change.gone])
    fresh = _names([test for change in changes for test in change.fresh])
    for change in changes:
        change.gone, change.fresh = _unmatched(change.gone, fresh), _unmatched(change.fresh, gone)


def _lost_tests(change: Change, added: set[str]) -> dict[Test, Kind]:
    lost, stand_ins = {}, len(change.fresh)
    for test in change.gone:
        head = gist(test.line.text)
        body = [line for line in test.body if line != head]
        if head in change.new.inert and head not in change.old.inert:
            lost[test] = Kind.COMMENTED
        elif not test.line.is_changed and not test.body:
            continue
        elif stand_ins and (not test.is_whole or _share(" ".join(body).split(), change.new_words) >= ALIKE):
            stand_ins -= 1
        elif not test.is_whole and not body:
            lost[test] = Kind.UNMARKED
        elif not body or _share(body, added) < ALIKE:
            lost[test] = Kind.DELETED
    return lost


def _lost_groups(change: Change, added: set[str]) -> Iterator[Kind]:
    old, path = change.old, change.file.old
    if not runs(path):
        return
    if not change.file.new:
        # Such as a shell script, which is one test from top to bottom.
        is_suite = has(NAMED_AS_A_TEST, path) and (old.assertions or path.endswith("sh"))
        if is_suite and not old.tests and _share(old.changed, added) < ALIKE:
            yield Kind.DELETED_FILE
    elif path.endswith(".py"):
        # Pytest finds a class that has no base by its name alone.
        had = {line.removeprefix("class Test") for line in old.changed if starts(r"class Test\w++$", line)}
        for line in change.new.changed:
            if starts(r"class (?!Test)\w++$", line) and line.removeprefix("class ").split("Test")[-1] in had:
                yield Kind.UNMARKED_CLASS


def _skips(changes: list[Change]) -> Iterator[Finding]:
    """A skip goes with its test's name, so that one which is lifted does not hide one which is added."""
    gone = {test for change in changes for test in change.gone}
    fresh = {test for change in changes for test in change.fresh}

    def key(mark: Mark) -> str:
        is_named = mark.test and mark.test not in gone and mark.test not in fresh
        return f"{mark.kind.name} {mark.test.name if mark.test and is_named else ''}"

    before = Counter(key(mark) for change in changes for mark in change.old.skips if mark.is_changed)
    for change in changes:
        for mark in change.new.skips:
            # A new test that needs a platform or a service takes nothing away.
            is_harmless = mark.kind is Kind.SKIP_IF and (not change.file.old or mark.test in fresh)
            if mark.is_changed and not is_harmless and not _take(before, key(mark)):
                yield Finding(mark.kind, change.file.path)


def _assertions(change: Change, lost: dict[Test, Kind], asserted: set[str]) -> Iterator[Finding]:
    old, new = change.old, change.new
    if not change.file.new:
        return
    had, kept = (Counter(mark.gist for mark in side.assertions) for side in (old, new))
    missing = [mark for mark in old.assertions if not _take(kept, mark.gist) and mark.test not in lost]
    silenced = new.inert - old.inert
    if commented := sum(mark.head in silenced for mark in missing):
        yield Finding(Kind.COMMENTED_ASSERTION, change.file.path, commented)
    missing = [mark for mark in missing if mark.head not in silenced and mark.gist not in asserted]
    # Those of a brand-new test make up for nothing.
    brand_new = set() if change.gone else {test for test in change.fresh if test.is_whole}
    gained = sum(not _take(had, mark.gist) and mark.test not in brand_new for mark in new.assertions)
    new_words = change.new_words - {word for test in brand_new for line in test.body for word in line.split()}
    without_trace = sum(mark.is_changed and _share(mark.gist.split(), new_words) < KEPT_WORDS for mark in missing)
    if (removed := min(len(missing) - gained, without_trace)) > 0:
        yield Finding(Kind.ASSERTION, change.file.path, removed)


def _share(some: list[str], among: set[str]) -> float:
    return sum(each in among for each in some) / len(some) if some else 1
