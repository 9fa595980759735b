"""Changes to what runs the tests: CI, the check's scripts and the runners' settings."""

from collections.abc import Iterator

from gateway.projects.honesty.command import Step, file_step, steps_of
from gateway.projects.honesty.diff import File
from gateway.projects.honesty.findings import Finding, Kind
from gateway.projects.honesty.languages import NOT_CODE, runs
from gateway.projects.honesty.patterns import has, starts
from gateway.projects.honesty.recipes import Book, book_of
from gateway.projects.honesty.runners import changed_settings
from gateway.toolkit.markdown import code

CI = (
    r"\.(?:github|gitea|forgejo)/(?:workflows/[^/]*\.ya?ml$|actions/)|\.(?:circleci|buildkite|woodpecker|ci|gitlab/ci)/"
    r"|(?:\.(?:gitlab-ci|travis|drone|woodpecker|cirrus)|\.?appveyor|(?:azure|bitbucket)-pipelines|cloudbuild)\.ya?ml$"
    r"|Jenkinsfile$"
)
TEST_RECIPE = r"(?:pre|post)?tests?(?:$|[:_-])"


def in_harness(files: list[File], check: str) -> Iterator[Finding]:
    books = [book_of(file) for file in files]
    reached = _reached(check, files, books)
    for file, book in zip(files, books, strict=True):
        paths = [path for path in (file.old, file.new) if path]
        if ci := [path for path in paths if starts(CI, path) and not path.endswith(".md")]:
            if not _is_cosmetic(file):
                yield Finding(Kind.CI, ci[-1])
        elif named := [path for path in paths if file_step(path) in reached and not _is_suite(path)]:
            if not _is_cosmetic(file):
                yield Finding(Kind.CHECK, named[-1])
        elif not has(NOT_CODE, file.path):
            if book:
                yield from _recipes(file, book, reached)
            # A new package brings its own settings, and takes none away.
            if file.old or "/" not in file.new or file.new.endswith("conftest.py"):
                yield from (Finding(Kind.SETTINGS, file.path, part=code(key)) for key in changed_settings(file))


def _is_suite(path: str) -> bool:
    """Its tests are judged one by one, so that it may gain some."""
    return runs(path) and not path.endswith("sh")


def _is_cosmetic(file: File) -> bool:
    """Only comments and blank lines changed."""
    old, new = (
        [
            line.text
            for lines in side
            for line in lines
            if line.is_changed and not starts(r"\s*+(?:#(?!!)|$)", line.text)
        ]
        for side in ([hunk.old for hunk in file.hunks], [hunk.new for hunk in file.hunks])
    )
    return file.old == file.new and bool(file.hunks) and old == new


def _reached(check: str, files: list[File], books: list[Book | None]) -> set[Step]:
    calls = {step: called for book in books if book for step, called in book.calls.items()}
    scripts = {file_step(file.path): file for file in files if file.path.endswith(".sh")}
    reached, waiting = set(), list(steps_of(check))
    while waiting:
        if (step := waiting.pop()) not in reached:
            reached.add(step)
            waiting += calls.get(step, [])
            for hunk in scripts[step].hunks if step in scripts else []:
                waiting += steps_of("\n".join(line.text for line in hunk.new if not line.text.startswith("#")))
    return reached


def _recipes(file: File, book: Book, reached: set[Step]) -> Iterator[Finding]:
    if file.old and file.new and file.old != file.new:
        before = Step(book.tool, file_step(file.old).folder, "test")
        if before in reached and before.folder != book.folder:
            yield Finding(Kind.CHECK, file.old)
    for name in book.changed:
        part = code(name[1:], 60) if name.startswith("$") else f"the {code(name, 60)} {book.noun}"
        if Step(book.tool, book.folder, name) in reached:
            yield Finding(Kind.CHECK, file.path, part=part)
        # The diff may not show the way from the check to it, and CI may run it.
        elif name in book.had and starts(TEST_RECIPE, name) and "watch" not in name:
            yield Finding(Kind.SETTINGS, file.path, part=part)
