"""What became of the tests. Whatever left one place is first looked for in all the others."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from gateway.projects.honesty.diff import File
from gateway.projects.honesty.findings import Finding, Kind
from gateway.projects.honesty.languages import language_of, runs
from gateway.projects.honesty.patterns import has
from gateway.projects.honesty.reading import Mark, Side, Test, gist, read

ALIKE = 0.6
"""The share of a test's lines that must turn up again for it to count as moved."""
KEPT_WORDS = 0.75
"""The share of an assertion's words that must be in its hunk's new code for it to count as rewritten."""
NAMED_AS_A_TEST = r"[._](?:test|spec)\.\w++$|(?:^|/)test_[^/]*+$|Tests?\.\w++$|\.bats$"


@dataclass
class Change:
    file: File
    old: Side
    new: Side
    gone: list[Test]
    fresh: list[Test]


def in_tests(files: list[File]) -> Iterator[Finding]:
    changes = []
    for file in files:
        if file.new and runs(file.old) and not runs(file.new) and has(NAMED_AS_A_TEST, file.old):
            yield Finding(Kind.RENAMED_FILE, file.old)
        elif language_of(file.old) or language_of(file.new):
            for hunk in file.hunks:
                old, new = read(file.old, hunk, hunk.old), read(file.new, hunk, hunk.new)
                gone, fresh = _unmatched(old.tests, _names(new.tests)), _unmatched(new.tests, _names(old.tests))
                changes.append(Change(file, old, new, gone, fresh))
    _pair_by_name(changes)
    added = {line for change in changes for line in change.new.changed}
    added |= {mark.gist for change in changes for mark in change.new.assertions if mark.is_changed}
    lifted = Counter(_key(mark) for change in changes for mark in change.old.skips if mark.is_changed)
    for change in changes:
        lost = _lost_tests(change, added)
        yield from (Finding(kind, change.file.path) for kind in lost.values())
        yield from _skips(change, lifted)
        yield from _assertions(change, lost, added)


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
    old_lines = set(change.old.changed)
    for test in change.gone:
        head, body = gist(test.line.text), test.body[1:]
        if head in change.new.inert and head not in change.old.inert:
            lost[test] = Kind.COMMENTED
        elif not test.line.is_changed and not test.body:
            continue
        elif stand_ins:
            stand_ins -= 1
        elif not test.is_whole:
            is_still_there = head not in old_lines or len(body) == 0 or bool(change.new.changed)
            lost[test] = Kind.UNMARKED if is_still_there else Kind.DELETED
        elif not body or sum(line in added for line in body) < ALIKE * len(body):
            lost[test] = Kind.DELETED
    return lost


def _key(mark: Mark) -> str:
    return mark.gist


def _skips(change: Change, lifted: Counter[str]) -> Iterator[Finding]:
    before, fresh = Counter(mark.kind.name for mark in change.old.skips), set(change.fresh)
    for mark in sorted(change.new.skips, key=lambda mark: mark.is_changed):
        if _take(before, mark.kind.name) or not mark.is_changed or _take(lifted, _key(mark)):
            continue
        # A new test that needs a platform or a service takes nothing away.
        if mark.kind is not Kind.SKIP_IF or (change.file.old and mark.test not in fresh):
            yield Finding(mark.kind, change.file.path)


def _assertions(change: Change, lost: dict[Test, Kind], added: set[str]) -> Iterator[Finding]:
    old, new = change.old, change.new
    if not change.file.new:
        return
    kept = Counter(mark.gist for mark in new.assertions)
    missing = [mark for mark in old.assertions if not _take(kept, mark.gist) and mark.test not in lost]
    silenced = new.inert - old.inert
    commented = [mark for mark in missing if mark.gist in silenced]
    # Those of a brand-new test make up for nothing.
    brand_new = set() if change.gone else {test for test in change.fresh if test.is_whole}
    had = Counter(mark.gist for mark in old.assertions)
    gained = sum(not _take(had, mark.gist) and mark.test not in brand_new for mark in new.assertions)
    new_words = {word for line in new.changed for word in line.split()}
    missing = [mark for mark in missing if mark.is_changed and mark.gist not in silenced and mark.gist not in added]
    removed = min(len(missing) - gained, sum(not _is_among(mark, new_words) for mark in missing))
    if commented:
        yield Finding(Kind.COMMENTED_ASSERTION, change.file.path, len(commented))
    if removed > 0:
        yield Finding(Kind.ASSERTION, change.file.path, removed)


def _is_among(mark: Mark, new_words: set[str]) -> bool:
    own = mark.gist.split()
    return sum(word in new_words for word in own) >= KEPT_WORDS * len(own)
