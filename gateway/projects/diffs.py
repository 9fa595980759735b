"""What differs in a session's folder, from git: since the merge base, or since a turn began."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bindings.sessions import Session
from gateway.contracts.agent import FileChange
from gateway.contracts.errors import Refused
from gateway.projects.orchestrator import Orchestrator, ScriptFailed
from gateway.toolkit.markdown import code

MAX_MEGABYTES = 4
MAX_BYTES = MAX_MEGABYTES * 2**20
TURN_TIME = 10
"""A prompt, or an answer, waits for it."""
MAX_REPORTED = 200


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

    async def changes(self, folder: str, path: str = "") -> list[FileChange]:
        return _files(await self._since_base(folder, "files", path))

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
            raise Refused(f"{code(path)} is over the {MAX_MEGABYTES} MB limit. Open it in the workspace.")
        return content

    async def mark(self, session: Session, turn: str) -> None:
        await self._of_turn(session, turn, "now")

    async def since_mark(self, session: Session, turn: str, reported: Sequence[FileChange]) -> list[FileChange] | None:
        """None without a mark. Of what the agent reported, only files that git cannot see are taken on its word."""
        paths = "".join(f"{file.path}\n" for file in reported[:MAX_REPORTED])
        output = await self._of_turn(session, turn, "mark", paths.encode(errors="replace"))
        unseen = {path for kind, _, path in _records(output) if kind == "unseen"}
        return [*_files(output), *(file for file in reported if file.path in unseen)] if output else None

    async def _since_base(self, folder: str, show: str, path: str) -> bytes:
        try:
            return await self._orchestrator.output("diff", folder, "base", show, path, str(MAX_BYTES))
        except ScriptFailed as failure:
            if failure.said[-1] != "no repository":
                raise
            advice = "Have the agent run `git init` there and commit, to see what changes from then on."
            raise Refused(f"{code(folder, 200)} is not in a git repository. {advice}") from None

    async def _of_turn(self, session: Session, turn: str, since: str, input: bytes = b"") -> bytes:
        arguments = (session.folder, since, "files", "", str(MAX_BYTES), session.key, turn)
        return await self._orchestrator.output_beside(session, "diff", *arguments, input=input, seconds=TURN_TIME)


def _records(output: bytes) -> list[list[str]]:
    if len(output) >= MAX_BYTES:
        raise Refused("Too many files differ to list them. Add a path to `!diff`, or have git ignore some.")
    return [record.split("\t", 2) for record in output.decode(errors="replace").split("\0") if record]


def _files(output: bytes) -> list[FileChange]:
    files, prefix = [], ""
    for added, removed, path in _records(output):
        if added == "part":
            prefix = "" if path == "." else f"{path}/"
        elif added != "unseen":
            lines = (0, 0) if added == "-" else (int(added), int(removed))  # git counts none in a binary file
            files.append(FileChange(path=prefix + path, added=lines[0], removed=lines[1]))
    return files
