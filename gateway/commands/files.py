"""Sending a file from a session's folder."""

from gateway.commands.paths import SessionPaths
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.transfer.linked_files import file_command
from gateway.projects.transfer.sharing import Found, Sharing
from gateway.sessions.finder import SessionFinder
from gateway.sessions.history import History
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import dotted


class FileCommands(Component):
    _finder: SessionFinder
    _history: History
    _paths: SessionPaths
    _sharing: Sharing

    def commands(self) -> list[Command]:
        # A member could as well ask the agent for the file. A viewer reads only what the work itself shows.
        return [
            Command("file", "Send a file from the session's folder", self.file, "[BUILDER] PATH", "member", slow=True),
            Command("linked", "A file of an answer", self.linked, "SESSION TURN N", "viewer", slow=True, hidden=True),
        ]

    async def file(self, call: Call) -> Card:
        session, spellings = await self._paths.named_in(call, "file BUILDER PATH", "member")
        if not spellings:
            raise Refused(f"Add the file's name or path: {file_command(session, 'PATH')}.")
        path = spellings[0]
        if not (found := await self._paths.choose(call, session, spellings)):
            raise Refused(f"There is no {code(path)} in the session's folder. Check the name, or give its whole path.")
        card = _card(*await self._sharing.read(session, [found]))
        return card if found.path == path else card.but(text=dotted(code(found.path), card.text))

    async def linked(self, call: Call) -> Card:
        """As it is now, for whoever reads that turn later."""
        key, turn, number = [*call.text.split(), "", "", ""][:3]
        session = await self._finder.by_key(call, key, "viewer")
        past = await self._history.turn(key, turn) if session else None
        if not (session and past and (path := {str(n): path for n, path in enumerate(past.files)}.get(number))):
            raise Refused("That answer has no such file. Get any file with `!file PATH`.")
        return _card(*await self._sharing.read(session, [Found(path, path)]))


def _card(found: Found) -> Card:
    if not found.file:
        raise Refused(f"Not sent: {found.refusal} {found.advice}".strip())
    return Card(text="Secrets in it are masked." if found.is_masked else "", files=(found.file,))
