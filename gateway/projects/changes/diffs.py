"""What differs in a session's folder since the merge base."""

import codecs
import posixpath
import re
from dataclasses import dataclass, field

from gateway.contracts.agent import FileChange
from gateway.contracts.errors import Refused
from gateway.projects.changes.snapshots import (
    MAX_BYTES,
    MAX_FILE_MEGABYTES,
    MAX_MEGABYTES,
    files_in,
    named,
    paths_in,
    read_records,
    snapshot_of,
    untracked_limit,
)
from gateway.projects.orchestrator import Orchestrator, ScriptFailed
from gateway.projects.transfer.file_kinds import is_secret
from gateway.toolkit.markdown import code


@dataclass(frozen=True)
class Changes:
    files: list[FileChange]
    caveat: str
    """What no snapshot could hold, in Markdown."""
    generated: dict[str, bool] = field(default_factory=dict)
    """For the paths that have `linguist-generated` set, either way."""


@dataclass(frozen=True)
class Patches:
    by_repo: dict[str, bytes]
    """Each applies in that repository. `.` is the folder itself."""
    hunks: dict[str, bytes]
    """Each file's patch from its first `@@`, under the path that `Changes` has for it."""
    private: list[str]
    """The files that are left out since they may hold secrets."""
    binaries: int
    """How many files are left out for not being text."""
    is_cut: bool


class Diffs:
    def __init__(self, orchestrator: Orchestrator) -> None:
        self._orchestrator = orchestrator

    async def changes(self, folder: str, path: str = "", *, by_name: bool = False) -> Changes:
        """With `by_name`, the path can start in any folder, and case does not matter."""
        records = read_records(await self._since_base(folder, "files", _by_name(path) if by_name else path))
        files, caveats = files_in(records), []
        if too_big := paths_in(records, "too big"):
            advice = "They are left out: have git ignore some."
            caveats += [f"{named(too_big)} too big to snapshot, with {untracked_limit()}. {advice}"]
        if big := sorted({file.path for file in files}.intersection(paths_in(records, "big"))):
            caveats += [f"{named(big)} untracked and over {MAX_FILE_MEGABYTES} MB, which is too big to snapshot."]
        marked = {path: kind == "generated" for kind, _, path in records if kind in ("generated", "written")}
        return Changes(files, " ".join(caveats), marked)

    async def patches(self, folder: str, path: str = "", *, exactly: bool = False, by_name: bool = False) -> Patches:
        """Of whole files only, so that they apply. Without `exactly`, the path is looked for in every repository."""
        output = await self._since_base(folder, "patch" if exactly else "patches", _by_name(path) if by_name else path)
        is_cut = len(output) >= MAX_BYTES
        pieces = re.split(rb"(?m)^(?=diff --git |patchbay-(?:part|copied) )", output)
        by_repo: dict[str, list[bytes]] = {}
        hunks: dict[str, bytes] = {}
        repo, copied, private, binaries = ".", set(), [], 0
        for piece in filter(None, pieces[:-1] if is_cut else pieces):
            kind, _, rest = piece.removesuffix(b"\n").partition(b" ")
            if kind == b"patchbay-part":
                repo = rest.decode(errors="replace")
            elif kind == b"patchbay-copied":
                copied.add(_path_in(repo, _unquoted(rest)))
            elif is_secret(file := _path_in(repo, _name_in(piece))) or file in copied:
                private.append(file)
            elif b"\nBinary files " in piece:
                binaries += 1
            else:
                by_repo.setdefault(repo, []).append(piece)
                hunks[file] = hunks.get(file, b"") + b"".join(piece.partition(b"\n@@")[1:]).removeprefix(b"\n")
        return Patches({repo: b"".join(files) for repo, files in by_repo.items()}, hunks, private, binaries, is_cut)

    async def side(self, folder: str, path: str, which: str) -> bytes:
        """A changed file, `old` or `new`. It is empty where the file does not exist, and for one that is unchanged."""
        if is_secret(posixpath.normpath(path)):
            raise withheld(path)
        content = await self._since_base(folder, which, path)
        if len(content) >= MAX_BYTES:
            raise _over_the_limit(path)
        return content

    async def _since_base(self, folder: str, show: str, path: str) -> bytes:
        try:
            return await self._orchestrator.output("diff", *snapshot_of(folder), show, path, str(MAX_BYTES))
        except ScriptFailed as failure:
            if failure.said[-1] == "too big":
                raise _over_the_limit(path) from None
            if failure.said[-1] == "copied":
                raise withheld(path) from None
            if failure.said[-1] != "no repository":
                raise
            advice = "Have the agent run `git init` there and commit, to see what changes from then on."
            raise Refused(f"{code(folder, 200)} is not in a git repository. {advice}") from None


def withheld(path: str, why: str = "may hold secrets") -> Refused:
    return Refused(f"{code(path)} {why}. Open it in the workspace.")


def _name_in(patch: bytes) -> bytes:
    """Its first line has the same one twice, since renames are not looked for."""
    names = patch.partition(b"\n")[0].removeprefix(b"diff --git ")
    return _unquoted(names[: len(names) // 2]).removeprefix(b"a/")


def _unquoted(name: bytes) -> bytes:
    return codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name


def _path_in(repo: str, name: bytes) -> str:
    return ("" if repo == "." else f"{repo}/") + name.decode(errors="replace")


def _by_name(path: str) -> str:
    """A pattern for diff.sh, which tells it from a path by the slash in front."""
    return "/**/" + re.sub(r"[][*?\\]", r"\\\g<0>", path)


def _over_the_limit(path: str) -> Refused:
    return withheld(path, f"is over the {MAX_MEGABYTES} MB limit")
