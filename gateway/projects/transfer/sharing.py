"""The one road by which a file leaves a session's folder, and the guard on it."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from posixpath import basename

from bindings.sessions import Session
from gateway.contracts.cards import File
from gateway.contracts.settings import Settings
from gateway.projects.orchestrator import Orchestrator, Place
from gateway.projects.transfer.file_kinds import is_secret, mime_of, without_secrets
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import count

_OBSTACLES = {
    "outside": "is outside the session's folder",
    "folder": "is a folder",
    "special": "is not an ordinary file",
    "linked": "is a hard link, which may lead out of the session's folder",
    "unreadable": "cannot be read",
    "copied": "is private: `.worktreeinclude` names it",
}
NOT_FOUND, _EMPTY, _HIDDEN = "was not found", "is empty", "is a dot file, or in a dot folder"
CANNOT_BE_MASKED = "holds a secret, which cannot be masked in such a file"
_ADVICE = {
    _OBSTACLES["folder"]: "Name a file in it, or have the agent zip it.",
    _OBSTACLES["linked"]: "Have the agent make a copy.",
    NOT_FOUND: "It may have been moved: ask for it by name, with `!file NAME`.",
    _EMPTY: "",
}


@dataclass(frozen=True)
class Found:
    asked: str
    path: str
    """With links followed, and from the session's folder if it is inside."""
    obstacle: str = ""
    """Why it is not sent, as words that follow its name."""
    size: int = 0
    age: float = 0
    """Seconds since it was written, by that machine's own clock."""
    standing: str = ""
    """`old` if it was committed before the session's work began, `new` if not, `unseen` if git does not look at it."""
    file: File | None = None
    """Once it has been read, and masked."""
    is_masked: bool = False

    @property
    def refusal(self) -> str:
        return f"{code(self.asked if self.path.startswith('/') else self.path)} {self.obstacle}."

    @property
    def is_misplaced(self) -> bool:
        return self.obstacle in (_OBSTACLES["outside"], _HIDDEN)

    @property
    def advice(self) -> str:
        return _ADVICE.get(self.obstacle, "Open it in the workspace.")


class Sharing(Component):
    _settings: Settings
    _mask: Masker
    _orchestrator: Orchestrator

    async def look(self, session: Session, paths: Sequence[str], since: float = 0) -> list[Found]:
        """In the folder, or else in each of its repositories. `since` is how many seconds ago its work began."""
        return await self._run(session, "look", int(since), paths)

    async def find(self, session: Session, path: str) -> list[Found]:
        """The same, or else those whose path ends so. The newest first."""
        found = list({each.path: each for each in await self._run(session, "find", 0, [path])}.values())
        in_that_case = [each for each in found if each.path.endswith(path)]
        return sorted(in_that_case or found, key=lambda each: (bool(each.obstacle), each.age, each.path))

    async def read(self, session: Session, wanted: Sequence[Found]) -> list[Found]:
        """In the same order, each with its file or an obstacle. They must fit in one message together."""
        wanted = list(self._within_limits(wanted))
        paths = [each.path for each in wanted if not each.obstacle]
        read = {each.asked: each for each in await self._run(session, "read", self._most_bytes, paths)} if paths else {}
        now = [each if each.obstacle else read.get(each.path, replace(each, obstacle=NOT_FOUND)) for each in wanted]
        return await asyncio.to_thread(lambda: [self._masked(each) for each in self._within_limits(now)])

    @property
    def _most_bytes(self) -> int:
        return self._settings.limits.attachment_mb * 2**20

    def _within_limits(self, wanted: Sequence[Found]) -> Iterator[Found]:
        limits, sizes = self._settings.limits, list[int]()
        for each in wanted:
            if each.obstacle:
                yield each
            elif len(sizes) == limits.attachments:
                yield replace(each, obstacle=f"is past the limit of {count(limits.attachments, 'file')} a message")
            elif sum(sizes) + each.size > self._most_bytes:
                yield replace(each, obstacle=f"is past the limit of {limits.attachment_mb} MB a message")
            else:
                sizes.append(each.size)
                yield each

    async def _run(self, session: Session, action: str, number: int, paths: Sequence[str]) -> list[Found]:
        place = Place(session.folder, session)
        output = await self._orchestrator.output_in(place, "share", action, str(number), *paths)
        found = []
        while output:
            *fields, output = output.split(b"\0", 6)
            asked, path, obstacle, size, age, standing = (field.decode(errors="replace") for field in fields)
            each = Found(asked, path, _OBSTACLES.get(obstacle, ""), int(size), int(age), standing)
            if action == "read":
                content, output = output[: each.size], output[each.size :]
                each = replace(each, file=File(name=basename(path), mime="", content=content))
            found.append(replace(each, obstacle=self._obstacle(session, each)))
        return found

    def _obstacle(self, session: Session, found: Found) -> str:
        if found.path.startswith("/"):
            return found.obstacle  # it is outside, or the folder itself
        # Both names count, since either can be a link. A full path may pass through `.builders`.
        asked = found.asked.removeprefix(f"{session.folder}/")
        paths = (found.path, basename(asked) if asked.startswith(("/", "~/")) else asked)
        if any(map(is_secret, paths)):
            return "may hold secrets"
        if any(part.startswith(".") and part not in (".", "..") for path in paths for part in path.split("/")):
            return _HIDDEN
        if found.obstacle:
            return found.obstacle
        if found.size > self._most_bytes:
            return f"is over the {self._settings.limits.attachment_mb} MB limit"
        return "" if found.size else _EMPTY

    def _masked(self, found: Found) -> Found:
        if found.obstacle or not (file := found.file):
            return replace(found, file=None)
        if (content := without_secrets(self._mask, file.content)) is None:
            return replace(found, file=None, obstacle=CANNOT_BE_MASKED)
        masked = file.but(mime=mime_of(file.name, content), content=content)
        return replace(found, file=masked, is_masked=content != file.content)
