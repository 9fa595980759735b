"""What differs in a session's folder, from git: since the merge base, or since a turn began."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from bindings.sessions import Session
from bindings.store import DAY
from gateway.contracts.agent import FileChange
from gateway.contracts.errors import Refused
from gateway.projects.orchestrator import Orchestrator, ScriptFailed
from gateway.toolkit.markdown import code

MAX_MEGABYTES = 4
MAX_BYTES = MAX_MEGABYTES * 2**20
MAX_REPORTED = 200
MAX_FILE_MEGABYTES, MAX_UNTRACKED_MEGABYTES, MAX_UNTRACKED_FILES = 8, 500, 25_000
"""What a snapshot copies of a repository's untracked files: each, and in all."""
AS_REPORTED = "to snapshot, so changes there are as the agent reports"
Records = list[tuple[str, str, str]]
"""Lines added, lines removed and a path, or else a kind of remark, nothing and a path."""


@dataclass(frozen=True)
class Changes:
    files: list[FileChange]
    caveat: str
    """What no snapshot could hold, in Markdown."""


@dataclass(frozen=True)
class Patches:
    by_repo: dict[str, bytes]
    """Each applies in that repository. `.` is the folder itself."""
    binaries: int
    """How many files are left out for not being text."""
    is_cut: bool


class Diffs:
    def __init__(self, orchestrator: Orchestrator) -> None:
        self._orchestrator = orchestrator

    async def changes(self, folder: str, path: str = "") -> Changes:
        records = _records(await self._since_base(folder, "files", path))
        files, caveats = _files(records), []
        if too_big := _paths(records, "too big"):
            limit = f"over {MAX_UNTRACKED_FILES:,} untracked files, or {MAX_UNTRACKED_MEGABYTES} MB of them"
            caveats += [
                f"{_named(too_big)} too big to snapshot, with {limit}. They are left out: have git ignore some."
            ]
        if big := sorted({file.path for file in files}.intersection(_paths(records, "big"))):
            caveats += [f"{_named(big)} untracked and over {MAX_FILE_MEGABYTES} MB, which is too big to snapshot."]
        return Changes(files, " ".join(caveats))

    async def patches(self, folder: str, path: str = "", *, exactly: bool = False) -> Patches:
        """Of whole files only, so that they apply. Without `exactly`, the path is looked for in every repository."""
        output = await self._since_base(folder, "patch" if exactly else "patches", path)
        is_cut = len(output) >= MAX_BYTES
        pieces = re.split(rb"(?m)^(?=diff --git |patchbay-part )", output)
        by_repo: dict[str, list[bytes]] = {}
        repo, binaries = ".", 0
        for piece in filter(None, pieces[:-1] if is_cut else pieces):
            if piece.startswith(b"patchbay-part "):
                repo = piece.partition(b" ")[2].decode(errors="replace").removesuffix("\n")
            elif b"\nBinary files " in piece:
                binaries += 1
            else:
                by_repo.setdefault(repo, []).append(piece)
        return Patches({repo: b"".join(files) for repo, files in by_repo.items()}, binaries, is_cut)

    async def side(self, folder: str, path: str, which: str) -> bytes:
        """A changed file, `old` or `new`. It is empty where the file does not exist, and for one that is unchanged."""
        content = await self._since_base(folder, which, path)
        if len(content) >= MAX_BYTES:
            raise _over_the_limit(path)
        return content

    async def mark(self, session: Session, turn: str) -> None:
        arguments = (*_snapshot_of(session.folder), session.key, turn, str(int(time.time() // DAY)))
        await self._orchestrator.output_beside(session, "mark", *arguments)

    async def since_mark(self, session: Session, turn: str, reported: Sequence[FileChange]) -> Changes:
        """Of what the agent reported, only files that git cannot see are taken on its word: all, without a mark."""
        paths = "".join(f"{file.path}\n" for file in reported[:MAX_REPORTED]).encode(errors="replace")
        arguments = (*_snapshot_of(session.folder), "files", "", str(MAX_BYTES), session.key, turn)
        records = _records(await self._orchestrator.output_beside(session, "diff", *arguments, input=paths))
        unseen = [file for file in reported if not _paths(records, "part") or file.path in _paths(records, "unseen")]
        too_big = _paths(records, "too big")
        return Changes([*_files(records), *unseen], f"{_named(too_big)} too big {AS_REPORTED}" if too_big else "")

    async def _since_base(self, folder: str, show: str, path: str) -> bytes:
        try:
            return await self._orchestrator.output("diff", *_snapshot_of(folder), show, path, str(MAX_BYTES))
        except ScriptFailed as failure:
            if failure.said[-1] == "too big":
                raise _over_the_limit(path) from None
            if failure.said[-1] != "no repository":
                raise
            advice = "Have the agent run `git init` there and commit, to see what changes from then on."
            raise Refused(f"{code(folder, 200)} is not in a git repository. {advice}") from None


def _snapshot_of(folder: str) -> tuple[str, ...]:
    return folder, str(MAX_FILE_MEGABYTES * 2**20), str(MAX_UNTRACKED_MEGABYTES * 2**20), str(MAX_UNTRACKED_FILES)


def _over_the_limit(path: str) -> Refused:
    return Refused(f"{code(path)} is over the {MAX_MEGABYTES} MB limit. Open it in the workspace.")


def _records(output: bytes) -> Records:
    if len(output) >= MAX_BYTES:
        raise Refused("Too many files differ to list them. Add a path to `!diff`, or have git ignore some.")
    records, prefix = [], ""
    for record in filter(None, output.decode(errors="replace").split("\0")):
        kind, removed, path = record.split("\t", 2)
        if kind == "part":
            prefix = "" if path == "." else f"{path}/"
        records.append((kind, removed, prefix + path if removed or kind == "big" else path))
    return records


def _files(records: Records) -> list[FileChange]:
    """Git counts no lines in a binary file."""
    return [
        FileChange(path=path, added=int(added.strip("-") or 0), removed=int(removed.strip("-") or 0))
        for added, removed, path in records
        if removed
    ]


def _paths(records: Records, kind: str) -> list[str]:
    return [path for each, _, path in records if each == kind]


def _named(paths: Sequence[str]) -> str:
    first = "This folder" if paths[0] == "." else code(paths[0])
    return f"{first} and {len(paths) - 1:,} more are" if paths[1:] else f"{first} is"
