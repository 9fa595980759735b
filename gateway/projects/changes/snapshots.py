"""What the scripts that take snapshots are given, and how their lists of files are read."""

from collections.abc import Sequence

from gateway.contracts.agent import FileChange
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code

MAX_MEGABYTES = 4
"""Limit (reviewing, MB): The patches of one `!diff`."""
MAX_BYTES = MAX_MEGABYTES * 2**20
MAX_FILE_MEGABYTES, MAX_UNTRACKED_MEGABYTES, MAX_UNTRACKED_FILES = 8, 500, 25_000
"""Limit (reviewing, MB): One untracked file in a snapshot. A larger one has no diff, and cannot be undone.
Limit (reviewing, MB): All the untracked files of one repository in a snapshot.
Limit (reviewing): Untracked files of one repository in a snapshot."""
Records = list[tuple[str, str, str]]
"""Lines added, lines removed and a path, or else a kind of remark, nothing and a path."""
_NOT_INSIDE_A_PART = ("part", "too big", "missing", "unseen")


def snapshot_of(folder: str) -> tuple[str, ...]:
    """The first arguments of a script that uses snapshot.sh."""
    return folder, str(MAX_FILE_MEGABYTES * 2**20), str(MAX_UNTRACKED_MEGABYTES * 2**20), str(MAX_UNTRACKED_FILES)


def untracked_limit() -> str:
    return f"over {MAX_UNTRACKED_FILES:,} untracked files, or {MAX_UNTRACKED_MEGABYTES} MB of them"


def read_records(output: bytes) -> Records:
    if len(output) >= MAX_BYTES:
        raise Refused("Too many files differ to list them. Add a path to `!diff`, or have git ignore some.")
    records, prefix = [], ""
    for record in filter(None, output.decode(errors="replace").split("\0")):
        kind, removed, path = record.split("\t", 2)
        if kind == "part":
            prefix = "" if path == "." else f"{path}/"
        records.append((kind, removed, path if kind in _NOT_INSIDE_A_PART else prefix + path))
    return records


def files_in(records: Records) -> list[FileChange]:
    """Git counts no lines in a binary file."""
    return [
        FileChange(path=path, added=int(added.strip("-") or 0), removed=int(removed.strip("-") or 0))
        for added, removed, path in records
        if removed
    ]


def paths_in(records: Records, kind: str) -> list[str]:
    return [path for each, _, path in records if each == kind]


def named(paths: Sequence[str]) -> str:
    """The start of a sentence about them, with its verb."""
    first = "This folder" if paths[0] == "." else code(paths[0])
    return f"{first} and {len(paths) - 1:,} more are" if paths[1:] else f"{first} is"
