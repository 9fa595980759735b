"""OpenClaw's configuration on this machine. Every call blocks."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from bindings.builders import ChatAssignment
from bindings.openclaw import Wanted, is_bound, keep_up
from bindings.projects import ChatBinding, ProjectList
from bindings.projects.half_saved import REST
from gateway.contracts.errors import Refused
from gateway.toolkit.local_files import read_settled, read_text, rewrite

Chats = Sequence[ChatAssignment]
BACKUP = "openclaw.json.bak"


class OpenClawFile:
    def __init__(self, path: Path, state_dir: Path) -> None:
        self._path, self._backup = path, state_dir / BACKUP  # it holds secrets, and agents cannot see that folder

    def has_others(self, ours: Chats, theirs: Chats) -> bool:
        """Whether it binds projects' chats that are not in force, about which only the list can decide."""
        text, chats = self._read(), _wanted(ours, theirs, {})
        return keep_up(text, chats, None).text != keep_up(text, chats, ProjectList()).text

    def bound(self, theirs: Chats) -> list[ChatAssignment]:
        found = is_bound(self._read(), _wanted((), theirs, {}))
        return [chat for chat, is_there in zip(theirs, found, strict=True) if is_there]

    def update(
        self, ours: Chats, theirs: Chats, titles: Mapping[str, str], projects: ProjectList | None
    ) -> tuple[str, ...]:
        """Returns what only a person can mend."""
        chats = _wanted(ours, theirs, titles)

        def edit(text: str) -> str:
            if (new := keep_up(text, chats, projects).text) != text:
                with open(self._backup, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as backup:
                    backup.write(text.encode())
            return new

        result = keep_up(text := self._read(), chats, projects)
        if result.text != text:
            rewrite(self._path, edit, lambda target: read_settled(target, lambda _: REST))
        return result.by_hand

    def _read(self) -> str:
        if not os.path.lexists(self._path):
            raise Refused(f"There is no {self._path}. Correct [openclaw] config, or leave it out.")
        return read_text(self._path)


def _wanted(ours: Chats, theirs: Chats, titles: Mapping[str, str]) -> list[Wanted]:
    def wanted(chat: ChatAssignment, responder: str) -> Wanted:
        place = chat.conversation
        written = ChatBinding(platform=place.channel, channel_id=place.place, builder=chat.builder)
        return Wanted(written.but(responder=responder), chat.project, titles.get(chat.project, ""), chat.category)

    return [*(wanted(chat, "patchbay") for chat in ours), *(wanted(chat, "openclaw") for chat in theirs)]
