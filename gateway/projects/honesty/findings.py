"""What can be found, and how each is said."""

from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    """`tests` and `assertions` are counted, and `places` are the first few files."""

    DELETED = "deletes {tests} in {places}"
    DELETED_FILE = "deletes the test {files} {places}"
    RENAMED_FILE = "moves {places} out of the usual test paths"
    UNMARKED = "removes the name or mark that runs {tests} in {places}"
    UNMARKED_CLASS = "takes `Test` off the start of a class's name in {places}"
    SKIP = "skips {tests} in {places}"
    SKIP_GROUP = "skips a group of tests in {places}"
    SKIP_IF = "adds a condition for skipping tests in {places}"
    XFAIL = "marks tests as expected to fail in {places}"
    COMMENTED = "comments out {tests} in {places}"
    FOCUS = "marks tests as the only ones to run in {places}"
    ASSERTION = "removes {assertions} in {places}"
    COMMENTED_ASSERTION = "comments out {assertions} in {places}"
    CI = "changes CI: {places}"
    CHECK = "changes what the check runs: {places}"
    SETTINGS = "changes how tests run: {places}"


class Finding(NamedTuple):
    kind: Kind
    path: str
    number: int = 1
    part: str = ""
    """Of the file, in Markdown, such as "the `test` script"."""
